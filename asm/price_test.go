package asm

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Pass after pass, the keys must list a row's finite prices in order, and then stay at NoKey.
func TestCheapestListsEachRowInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, n := rapid.IntRange(1, 5).Draw(t, "rows"), rapid.IntRange(1, 27).Draw(t, "columns")
		time := rapid.OneOf(rapid.Float64Range(0, 1e100), rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, math.Inf(1)}))
		times, weights := rapid.SliceOfN(time, rows*n, rows*n).Draw(t, "times"), rapid.SliceOfN(rapid.Float64Range(1e-30, 1), n, n).Draw(t, "weights")
		turn, tags := rapid.IntRange(0, n-1).Draw(t, "turn"), make([]int64, 2*n)
		for i := range tags {
			tags[i] = int64(i % n)
		}
		for _, mode := range modes {
			keys := slices.Repeat([]Key{FirstKey}, rows+1)
			for place := range n + 1 {
				mode.Cheapest(keys[:rows], times, weights, tags, turn)
				for row, got := range keys[:rows] {
					want := []Key{NoKey}
					for i, weight := range weights {
						want = append(want, min(NoKey, Key(math.Float64bits(math.Abs(weight*times[row*n+i])))&^TagMask|Key((turn+row+i)%n)))
					}
					slices.Sort(want)
					if got != want[place] || keys[rows] != FirstKey {
						t.Fatalf("%v, row %d, place %d: got %x, want %x", mode, row, place, got, want[place])
					}
				}
			}
		}
	})
}

func TestEarliestAgreesWithItsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 70).Draw(t, "machines")
		values := rapid.SliceOfN(rapid.OneOf(rapid.Float64Range(0, 9), rapid.SampledFrom([]float64{1, 2, math.Inf(1)})), n, n)
		times, free := append(values.Draw(t, "times"), -9, -9, -9, -9), append(values.Draw(t, "free"), 0, 0, 0, 0)[:n]
		if got, want := drawVectors(t).Earliest(times, free), Plain.Earliest(times, free); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

func TestExtendAgreesWithItsTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.IntRange(1, 4)
		states, dims, squares, options := BeamLanes*count.Draw(t, "blocks"), Terms*count.Draw(t, "dims"), count.Draw(t, "squares"), count.Draw(t, "options")
		floats := func(n int) []float32 { return rapid.SliceOfN(rapid.Float32Range(-1e4, 1e4), n, n).Draw(t, "values") }
		scores, points, forms := floats(states), floats(states*dims), floats((squares+options)*(dims+1))
		got, want := make([]float32, states*options+BeamLanes), make([]float32, states*options+BeamLanes)
		drawVectors(t).Extend(got, scores, points, forms, dims, squares)
		Plain.Extend(want, scores, points, forms, dims, squares)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
