package search

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridsched/gridsched/kernel/cpu"
)

// Each iteration takes one second on the test's own clock, and the default budget is 7.
func TestARunSaysWhyItStopped(t *testing.T) {
	for _, c := range []struct {
		name        string
		budget      Budget
		cancelAfter time.Duration
		iterations  int64
		reason      Reason
	}{
		{"default", Budget{}, time.Hour, 7, IterationLimit},
		{"none", Budget{Iterations: NoIterations}, time.Hour, 0, IterationLimit},
		{"time lifts the default", Budget{Time: 10 * time.Second}, time.Hour, 10, TimeLimit},
		{"the first limit wins", Budget{Iterations: 3, Time: time.Minute}, time.Hour, 3, IterationLimit},
		{"cancelled", Budget{}, 1500 * time.Millisecond, 2, Cancelled},
		{"solver gives up", Budget{Iterations: 100}, time.Hour, 20, Converged},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.cancelAfter)
			defer cancel()
			run := Begin(ctx, &Options{Budget: c.budget}, 7)
			for i := 0; i < 20 && !run.Stopped(); i++ {
				time.Sleep(time.Second)
				run.Spend(1)
			}
			if r := run.End(); r.Iterations != c.iterations || r.Stopped != c.reason || r.Elapsed != time.Duration(c.iterations)*time.Second {
				t.Errorf("%s: %+v", c.name, r)
			}
		})
	}
}

func TestARoundRunsEachTaskOnceAndWorkersDoNotOverlap(t *testing.T) {
	for _, workers := range []int{1, 2, 9} {
		run := Begin(t.Context(), &Options{}, 1)
		done, busy := make([]int, 1000), make([]atomic.Bool, workers)
		run.Round(workers, len(done), func(worker, task int) {
			if busy[worker].Swap(true) {
				t.Errorf("worker %d runs two tasks at once", worker)
			}
			done[task]++
			busy[worker].Store(false)
		})
		if slices.Min(done) != 1 || slices.Max(done) != 1 {
			t.Errorf("%d workers: tasks ran from %d to %d times", workers, slices.Min(done), slices.Max(done))
		}
	}
}

func TestMemoryForbidsForTheTenure(t *testing.T) {
	var m Memory
	m.Reset(3)
	m.Forbid(1, 2)
	for move, want := range []bool{true, true, false} {
		if m.Forbidden(1) != want || m.Forbidden(0) {
			t.Errorf("after %d moves: forbidden is %v", move, m.Forbidden(1))
		}
		m.Tick()
	}
	m.Forbid(2, 50)
	if m.Reset(4); m.Forbidden(2) || m.Forbidden(3) {
		t.Error("Reset leaves an attribute forbidden")
	}
}

// A random search for the smallest number. Each task has its own stream and results merge in task order,
// so the number of workers does not matter.
func Example() {
	solve := func(workers int) Result {
		options := Options{Seed: 1, Tuning: cpu.Tuning{Workers: workers}}
		run := Begin(context.Background(), &options, 64)
		best, found := 1000, make([]int, 16)
		run.Start(float64(best))
		for round := 0; !run.Stopped(); round++ {
			run.Round(run.Workers(len(found), 1e6), len(found), func(_, task int) {
				random := NewRandom(options.Seed, uint64(round*len(found)+task))
				found[task] = random.Below(1000)
			})
			if run.Spend(int64(len(found))); slices.Min(found) < best {
				best = slices.Min(found)
				run.Improve(float64(best))
			}
		}
		return run.End()
	}
	one, four := solve(1), solve(4)
	fmt.Println(one.Cost == four.Cost, one.Cost < one.InitialCost, one.Iterations, one.Stopped)
	// Output: true true 64 iterations
}
