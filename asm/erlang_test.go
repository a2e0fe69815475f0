package asm

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestErlangSumsAgreeWithTheirTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(0, 3*ErlangLanes).Draw(t, "queues")
		perLoad, servers := rapid.SliceOfN(rapid.Float64Range(1e-9, 1e150), n, n).Draw(t, "loads"), make([]float64, n)
		for i, count := range ints(t, n, 0, 70) {
			servers[i] = float64(count)
		}
		got, want := make([]float64, n+ErlangLanes), make([]float64, n+ErlangLanes)
		drawVectors(t).ErlangSums(got[:n], servers, perLoad)
		Plain.ErlangSums(want[:n], servers, perLoad)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
