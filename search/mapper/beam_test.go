package mapper

import (
	"slices"
	"testing"

	"github.com/gridsched/gridsched/internal/engine"
)

func TestNthLeastAgreesWithSorting(t *testing.T) {
	random := engine.NewRandom(1, 0)
	for size := 1; size < 60; size++ {
		values, kinds := make([]float32, size), 1+random.Below(2*size)
		for i := range values {
			values[i] = float32(random.Below(kinds))
		}
		for n, want := range slices.Sorted(slices.Values(values)) {
			if got := nthLeast(slices.Clone(values), n); got != want {
				t.Fatalf("value %d of %v is %v, want %v", n, values, got, want)
			}
		}
	}
}
