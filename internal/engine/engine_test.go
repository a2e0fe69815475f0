package engine

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridsched/gridsched/search"
)

// Each iteration takes one second on the test's own clock, and the default budget is 7.
func TestARunSaysWhyItStopped(t *testing.T) {
	for _, c := range []struct {
		name        string
		budget      search.Budget
		cancelAfter time.Duration
		iterations  int64
		reason      search.Reason
	}{
		{"default", search.Budget{}, time.Hour, 7, search.IterationLimit},
		{"none", search.Budget{Iterations: search.NoIterations}, time.Hour, 0, search.IterationLimit},
		{"time lifts the default", search.Budget{Time: 10 * time.Second}, time.Hour, 10, search.TimeLimit},
		{"the first limit wins", search.Budget{Iterations: 3, Time: time.Minute}, time.Hour, 3, search.IterationLimit},
		{"cancelled", search.Budget{}, 1500 * time.Millisecond, 2, search.Cancelled},
		{"solver gives up", search.Budget{Iterations: 100}, time.Hour, 20, search.Converged},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.cancelAfter)
			defer cancel()
			run := Begin(ctx, &search.Options{Budget: c.budget}, 7)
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
		run := Begin(t.Context(), &search.Options{Workers: workers}, 1)
		done, busy := make([]int, 1000), make([]atomic.Bool, workers)
		run.Round(len(done), 1e6, func(worker, task int) {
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
	m.Reset(4)
	if m.Forbidden(2) || m.Forbidden(3) {
		t.Error("Reset leaves an attribute forbidden")
	}
}

// A random search for the smallest number. Each task has its own stream and results merge in task order,
// so the number of workers does not matter.
func Example() {
	solve := func(workers int) search.Result {
		options := search.Options{Seed: 1, Workers: workers}
		run := Begin(context.Background(), &options, 64)
		best, found := 1000, make([]int, 16)
		run.Start(float64(best))
		for round := 0; !run.Stopped(); round++ {
			run.Round(len(found), 1e6, func(_, task int) {
				random := NewRandom(options.Seed, uint64(round*len(found)+task))
				found[task] = random.Below(1000)
			})
			run.Spend(int64(len(found)))
			if slices.Min(found) < best {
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
