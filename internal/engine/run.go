// Package engine is what every solver runs on: stopping, seeds, parallel rounds and tabu memory.
package engine

import (
	"context"
	"math"
	"time"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/search"
)

// Run is one search in progress. Only the goroutine that began it may call its methods, but for Interrupted.
type Run struct {
	ctx          context.Context
	tuning       cpu.Tuning
	progress     func(search.Progress)
	history      *search.History
	budget       search.Budget
	began        time.Time
	result       search.Result
	helpers      *helpers // once a round has needed one
	trace        *Trace
	seed, shared uint64 // shared counts the tasks that Share has seeded
}

// Begin starts the clock. defaultIterations applies if the options set no budget.
func Begin(ctx context.Context, options *search.Options, defaultIterations int64) Run {
	run := Run{
		ctx: ctx, tuning: options.Tuning, progress: options.Progress, history: options.History, budget: options.Budget, seed: options.Seed, began: time.Now(),
	}
	if run.budget.Iterations == 0 && run.budget.Time != 0 {
		run.budget.Iterations = math.MaxInt64
	}
	run.Default(defaultIterations)
	run.tuning.Workers = run.tuning.Cores() // GOMAXPROCS may change, and solvers size their scratch before a round
	if options.Workers == 1 {
		run.trace, _ = ctx.Value(traceKey{}).(*Trace)
	}
	return run
}

// Default sets the iterations of a run that has no budget yet, for a solver that must first look at its input.
func (r *Run) Default(iterations int64) {
	if r.budget == (search.Budget{}) {
		r.budget.Iterations = iterations
	}
}

// Tuning is that of the options, with the number of workers fixed.
func (r *Run) Tuning() cpu.Tuning { return r.tuning }

// Seed is that of the options.
func (r *Run) Seed() uint64 { return r.seed }

// Iterations is the work done so far.
func (r *Run) Iterations() int64 { return r.result.Iterations }

// Forecast is how many iterations the whole budget allows, if each takes a worker the given nanoseconds.
func (r *Run) Forecast(nanoseconds int64) int64 {
	if r.budget.Time == 0 {
		return r.budget.Iterations
	}
	return int64(min(float64(r.budget.Iterations), float64(r.budget.Time)*float64(r.tuning.Cores())/float64(nanoseconds), 1<<62))
}

// Left is the number of iterations that the budget still allows.
func (r *Run) Left() int64 { return max(0, r.budget.Iterations-r.result.Iterations) }

// Spent is the share of the budget that is gone, from 0 to 1.
func (r *Run) Spent() float64 {
	return min(1, max(r.TimeSpent(), float64(r.result.Iterations)/float64(max(1, r.budget.Iterations))))
}

// TimeSpent is the share of the time budget that is gone, or 0 if there is none.
func (r *Run) TimeSpent() float64 {
	if r.budget.Time == 0 {
		return 0
	}
	return float64(time.Since(r.began)) / float64(r.budget.Time)
}

// Spend counts work.
func (r *Run) Spend(iterations int64) { r.result.Iterations += iterations }

// Start records the cost of the first answer.
func (r *Run) Start(cost float64) {
	r.result.InitialCost = cost
	r.setCost(cost)
}

func (r *Run) setCost(cost float64) {
	r.result.Cost = cost
	if r.history != nil {
		r.history.Costs = append(r.history.Costs, search.Point{Elapsed: time.Since(r.began), Value: cost})
	}
}

// Raise records a lower bound on the cost, if it is the best so far.
func (r *Run) Raise(bound float64) {
	if h := r.history; h != nil && (len(h.Bounds) == 0 || bound > h.Bounds[len(h.Bounds)-1].Value) {
		h.Bounds = append(h.Bounds, search.Point{Elapsed: time.Since(r.began), Value: bound})
	}
}

// Improve records a better answer and reports it.
func (r *Run) Improve(cost float64) {
	r.setCost(cost)
	if r.progress != nil {
		r.result.Elapsed = time.Since(r.began)
		r.progress(r.result.Progress)
	}
}

// Stopped reports whether the budget is spent or the context is done.
func (r *Run) Stopped() bool {
	if r.result.Stopped == "" {
		r.result.Stopped = r.interruption()
		if r.result.Stopped == "" && r.Left() == 0 {
			r.result.Stopped = search.IterationLimit
		}
	}
	return r.result.Stopped != ""
}

// Interrupted reports whether the time is up or the context is done, whatever iterations are left.
func (r *Run) Interrupted() bool { return r.interruption() != "" }

func (r *Run) interruption() search.Reason {
	switch {
	case r.ctx.Err() != nil:
		return search.Cancelled
	case r.budget.Time != 0 && time.Since(r.began) >= r.budget.Time:
		return search.TimeLimit
	}
	return ""
}

// End stops the clock and the workers. A search that ends before Stopped says so has converged.
func (r *Run) End() search.Result {
	if r.helpers != nil {
		r.helpers.dismiss()
	}
	r.helpers, r.trace = nil, nil
	if r.result.Stopped == "" {
		r.result.Stopped = search.Converged
	}
	r.result.Elapsed = time.Since(r.began)
	return r.result
}
