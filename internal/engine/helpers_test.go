package engine

import (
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
