// Package search is the engine under every solver: budgets, stopping, seeds, parallel rounds and tabu memory.
//
// A search that is bounded by iterations alone gives the same answer for the same seed, whatever the number of
// workers, the cache size or the instruction set.
package search

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/gridsched/gridsched/kernel/cpu"
)

// Budget bounds a search. With both fields set, the first to run out stops it.
// With neither, the solver chooses a number of iterations that suits its input.
type Budget struct {
	Iterations int64 // each solver says what it counts; NoIterations asks for no search
	Time       time.Duration
}

// NoIterations is the budget that leaves a solver's first answer as it is.
const NoIterations = -1

// Options are the settings that all solvers share. The zero value is a good default.
type Options struct {
	Budget
	cpu.Tuning
	Seed uint64
	// Progress, if set, is called after each improvement, on the goroutine that called the solver.
	Progress func(Progress)
	// History, if set, is added to whenever the cost or the bound changes. Read it once the solver has returned.
	History *History
}

// History is the course of a search: the cost of its best answer, and its lower bound if it has one.
type History struct{ Costs, Bounds []Point }

// Point is a value, and when it was reached.
type Point struct {
	Elapsed time.Duration
	Value   float64
}

// Progress describes the best answer so far.
type Progress struct {
	Cost       float64
	Iterations int64
	Elapsed    time.Duration
}

// Reason says why a search stopped.
type Reason string

// The reasons.
const (
	IterationLimit Reason = "iterations"
	TimeLimit      Reason = "time"
	Cancelled      Reason = "cancelled"
	Converged      Reason = "converged" // the solver has nothing left to try
)

// Result is the part of an answer that all solvers share.
type Result struct {
	Progress
	InitialCost float64
	Stopped     Reason
}

// Run is one search in progress. Only the goroutine that began it may call its methods, but for Interrupted.
type Run struct {
	ctx          context.Context
	tuning       cpu.Tuning
	progress     func(Progress)
	history      *History
	budget       Budget
	began        time.Time
	result       Result
	seed, shared uint64 // shared counts the tasks that Share has seeded
}

// Begin starts the clock. defaultIterations applies if the options set no budget.
func Begin(ctx context.Context, options *Options, defaultIterations int64) Run {
	run := Run{
		ctx: ctx, tuning: options.Tuning, progress: options.Progress, history: options.History, budget: options.Budget, seed: options.Seed, began: time.Now(),
	}
	if run.budget.Iterations == 0 && run.budget.Time != 0 {
		run.budget.Iterations = math.MaxInt64
	}
	run.Default(defaultIterations)
	return run
}

// Default sets the iterations of a run that has no budget yet, for a solver that must first look at its input.
func (r *Run) Default(iterations int64) {
	if r.budget == (Budget{}) {
		r.budget.Iterations = iterations
	}
}

// Tuning is that of the options.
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
	if r.result.Cost = cost; r.history != nil {
		r.history.Costs = append(r.history.Costs, Point{time.Since(r.began), cost})
	}
}

// Raise records a lower bound on the cost, if it is the best so far.
func (r *Run) Raise(bound float64) {
	if h := r.history; h != nil && (len(h.Bounds) == 0 || bound > h.Bounds[len(h.Bounds)-1].Value) {
		h.Bounds = append(h.Bounds, Point{time.Since(r.began), bound})
	}
}

// Improve records a better answer and reports it.
func (r *Run) Improve(cost float64) {
	if r.setCost(cost); r.progress != nil {
		r.result.Elapsed = time.Since(r.began)
		r.progress(r.result.Progress)
	}
}

// Stopped reports whether the budget is spent or the context is done.
func (r *Run) Stopped() bool {
	if r.result.Stopped == "" {
		if r.result.Stopped = r.interruption(); r.result.Stopped == "" && r.Left() == 0 {
			r.result.Stopped = IterationLimit
		}
	}
	return r.result.Stopped != ""
}

// Interrupted reports whether the time is up or the context is done, whatever iterations are left.
func (r *Run) Interrupted() bool { return r.interruption() != "" }

func (r *Run) interruption() Reason {
	switch {
	case r.ctx.Err() != nil:
		return Cancelled
	case r.budget.Time != 0 && time.Since(r.began) >= r.budget.Time:
		return TimeLimit
	}
	return ""
}

// End stops the clock. A search that ends before Stopped says so has converged.
func (r *Run) End() Result {
	if r.result.Stopped == "" {
		r.result.Stopped = Converged
	}
	r.result.Elapsed = time.Since(r.began)
	return r.result
}

// Random is a seeded generator that can be held by value.
type Random struct{ source rand.PCG }

// NewRandom returns the generator of one logical task. Different tasks get unrelated streams.
func NewRandom(seed, task uint64) Random {
	const golden = 0x9e3779b97f4a7c15 // spreads neighbouring numbers over all bits
	return Random{*rand.NewPCG((seed+1)*golden, (task+1)*golden)}
}

// Below returns a number from 0 to n-1, for n below 2^32.
func (r *Random) Below(n int) int { return int(r.source.Uint64() >> 32 * uint64(n) >> 32) }

// Bits returns 64 random bits.
func (r *Random) Bits() uint64 { return r.source.Uint64() }

// Uniform returns a number from 0 to below 1.
func (r *Random) Uniform() float64 { return float64(r.source.Uint64()>>11) / (1 << 53) }
