package steer

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRankGivesFallingPrioritiesWithinTheBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		present := make([]int64, random.IntN(12))
		highest := 101 + int64(len(present)) + random.Int64N(1<<random.IntN(20))
		for i := range present {
			present[i] = random.Int64N(highest + 50)
		}
		all := slices.Concat([]int64{highest}, spreadPriorities(present, highest, 100), []int64{100})
		for i := 1; i < len(all); i++ {
			if all[i] >= all[i-1] {
				t.Fatalf("%v becomes %v", present, all)
			}
		}
	}
}

// Always at the same place, an insertion halves the same gap, which is the worst case.
func TestRankChangesFewJobsForEachThatMoves(t *testing.T) {
	const jobs, moves = 200, 1000
	for _, to := range []int{0, jobs / 2, jobs - 1} {
		priorities, changed := spreadPriorities(make([]int64, jobs), 2e9, 1000), 0
		if again := spreadPriorities(priorities, 2e9, 1000); !slices.Equal(again, priorities) {
			t.Fatal("an order that holds is changed")
		}
		for range moves {
			present := slices.Insert(slices.Clone(priorities[1:]), to, 0)
			priorities = spreadPriorities(present, 2e9, 1000)
			for i := range present {
				if present[i] != priorities[i] {
					changed++
				}
			}
		}
		if changed > 25*moves {
			t.Errorf("%d moves to place %d change %d jobs", moves, to, changed)
		}
	}
}
