package engine

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/gridsched/gridsched/kernel/cpu"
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

// Task is one seeded part of a round.
type Task struct {
	Worker, Number int
	Limit          int64 // its share of the iterations that are left
	Random         *Random
}

// Share is a Round of tasks that each take about the given nanoseconds, and return the iterations that they used.
// Every task of a run has its own generator. Those that have not begun when the run is interrupted are left out.
func (r *Run) Share(tasks int, nanoseconds int64, do func(Task) int64) {
	used, left := make([]int64, tasks), r.Left()
	r.Round(r.Workers(tasks, nanoseconds), tasks, func(worker, task int) {
		if r.Interrupted() {
			return
		}
		own := struct {
			_ cpu.Pad
			Random
			_ cpu.Pad
		}{Random: NewRandom(r.seed, r.shared+uint64(task))}
		limit := left / int64(tasks)
		if int64(task) < left%int64(tasks) {
			limit++
		}
		used[task] = do(Task{worker, task, limit, &own.Random})
	})
	for _, iterations := range used {
		r.Spend(iterations)
	}
	r.shared += uint64(tasks)
}
