package radix

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOrderIsThatOfAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sorter Sorter
	for range 500 {
		keys, shift := make([]int64, random.IntN(600)), random.IntN(64)
		want := make([]int32, len(keys))
		for i := range keys {
			keys[i], want[i] = int64(random.Uint64())>>shift, int32(i)
			if i > 0 && random.IntN(3) == 0 {
				keys[i] = keys[random.IntN(i)] ^ random.Int64N(2)
			}
		}
		slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
		if got := sorter.Order(keys); !slices.Equal(got, want) {
			t.Fatalf("%v: got %v", keys, got)
		}
	}
}
