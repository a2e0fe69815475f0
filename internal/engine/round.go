package engine

import (
	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/cpu"
)

// Workers is the number of workers that Round uses for tasks that each take about the given nanoseconds.
func (r *Run) Workers(tasks int, nanoseconds int64) int { return r.tuning.Shards(tasks, nanoseconds) }

// Tasks is how many tasks a round should have if it needs n. Under a time budget they keep every worker busy.
func (r *Run) Tasks(n int) int {
	const mostWorkers = 256
	if r.budget.Time == 0 {
		return n
	}
	cores := min(r.tuning.Cores(), mostWorkers)
	return ceil.Div(n, cores) * cores
}

// evenWidth is the number of workers that rounds under a budget of iterations are cut for. They cannot follow the
// real number, as the answer must not.
const evenWidth = 16

// EvenTasks is Tasks for a round that loses nothing by having more: it also keeps workers busy under a budget of iterations.
func (r *Run) EvenTasks(n int) int {
	if r.budget.Time == 0 {
		return ceil.Div(n, evenWidth) * evenWidth
	}
	return r.Tasks(n)
}

// Round calls do once for each task, spread over Workers, and returns when all calls have. Tasks begin in order, so long
// ones should go first. No two calls with the same worker number overlap, so it can index scratch space.
// For the answer to be reproducible, a task's result must not depend on its worker, and results must merge in task order.
func (r *Run) Round(tasks int, nanoseconds int64, do func(worker, task int)) {
	switch workers := r.Workers(tasks, nanoseconds); {
	case workers > 1:
		if r.helpers == nil {
			r.helpers = new(helpers)
		}
		r.helpers.run(&taskRound{do: do, workers: workers, tasks: tasks, finished: make(chan struct{})})
	case r.trace != nil && !r.trace.inRound && (cpu.Tuning{Workers: 2}).Shards(tasks, nanoseconds) > 1:
		r.trace.record(tasks, nanoseconds, do)
	default:
		for task := range tasks {
			do(0, task)
		}
	}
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
	r.Round(tasks, nanoseconds, func(worker, task int) {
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
