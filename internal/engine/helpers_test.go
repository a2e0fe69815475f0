package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/gridsched/gridsched/search"
)

// Each task waits for all the others, so a round ends only if every worker takes part: those that lingered after the last
// round, and those that had left. The bubble fails the test if a goroutine outlives End.
func TestEveryRoundGetsItsWorkersWhetherTheyLingeredOrLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, rounds = 5, 60
		run := Begin(t.Context(), &search.Options{Workers: workers}, 1)
		var done, want atomic.Int64
		for round := range rounds {
			tasks := 2 + round%(workers-1)
			var arrived sync.WaitGroup
			arrived.Add(tasks)
			run.Round(tasks, 1e6, func(worker, _ int) {
				if worker >= tasks {
					t.Errorf("worker %d is in a round for %d", worker, tasks)
				}
				arrived.Done()
				arrived.Wait()
				done.Add(1)
			})
			if done.Load() != want.Add(int64(tasks)) {
				t.Fatalf("round %d returned before its tasks", round)
			}
			if round%10 == 0 {
				synctest.Wait() // until the helpers have left
			}
		}
		run.End()
	})
}

// Solvers size their scratch by Workers before a round. The runtime may raise GOMAXPROCS in between, as a container's limit changes.
func TestARunKeepsTheWorkersThatItBeganWith(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	run := Begin(t.Context(), &search.Options{}, 1)
	defer run.End()
	runtime.GOMAXPROCS(4)
	if workers := run.Workers(8, 1e6); workers != 2 {
		t.Errorf("the run has %d workers", workers)
	}
}
