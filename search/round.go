package search

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Workers is the number of workers that Round would use for tasks that each take about the given nanoseconds.
func (r *Run) Workers(tasks int, nanoseconds int64) int { return r.tuning.Shards(tasks, nanoseconds) }

// Tasks is how many tasks a round should have if it needs n. Under a time budget they keep every worker busy.
func (r *Run) Tasks(n int) int {
	const mostWorkers = 256
	if r.budget.Time == 0 {
		return n
	}
	cores := min(r.tuning.Cores(), mostWorkers)
	return (n + cores - 1) / cores * cores
}

// Round calls do once for each task, spread over workers, and returns when all calls have.
// No two calls with the same worker number overlap, so it can index scratch space.
// For the answer to be reproducible, a task's result must not depend on its worker, and results must merge in task order.
func (r *Run) Round(workers, tasks int, do func(worker, task int)) {
	if workers <= 1 {
		for task := range tasks {
			do(0, task)
		}
		return
	}
	var next atomic.Int64
	work := func(worker int) {
		for task := int(next.Add(1)) - 1; task < tasks; task = int(next.Add(1)) - 1 {
			do(worker, task)
		}
	}
	var group errgroup.Group
	for worker := 1; worker < workers; worker++ {
		group.Go(func() error {
			work(worker)
			return nil
		})
	}
	work(0)
	_ = group.Wait() // tasks return no error
}
