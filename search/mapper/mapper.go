// Package mapper maps independent tasks to machines. Prices give a lower bound and a few good machines for each task,
// a beam search rounds them to assignments, and parallel tabu search improves those.
package mapper

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/radix"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
)

// Options steer Solve. The zero value minimises the makespan within a budget that suits the problem.
type Options struct {
	Search    search.Options // an iteration is a tabu move, or about as much work in the beam search
	Objective tasks.Objective
	// Start, if set, must pass tasks.Check. The answer is no worse.
	Start []int32
}

// Result is an assignment, and what is known about it. Cost is the objective's value, computed afresh from the problem.
type Result struct {
	search.Result
	Machine []int32 // of each task
	Bound   float64 // no assignment costs less
	// ShadowPrices, for the objective Cost, are what a further unit of each machine's time would save if tasks could be split.
	ShadowPrices []float64
}

// solver is one call of Solve or Bound.
type solver struct {
	*tasks.Problem
	ctx          context.Context // of the searches within this one
	run          engine.Run
	options      *Options
	soonest      []float64      // the earliest end of each task, if it were alone
	largestFirst func() []int32 // for tasks with sizes; it sorts them once

	best        []int32
	cost, bound float64
	closeEnough float64               // the gap at which the search ends
	pricers     [shards]*loads.Pricer // of each worker

	goal           float64 // for a search within another, a cost that is low enough; otherwise negative
	probe          bool    // nothing is wanted of it unless it reaches the goal
	shadow         []float64
	unmet, nearest *UnmetError // the first ends the search
}

// Solve returns the best assignment that it finds. It stops early if that meets the bound. When the context is done it
// returns what it has, and no error. If it has none within the problem's limits and budget, the error is an *UnmetError.
func Solve(ctx context.Context, p *tasks.Problem, options Options) (Result, error) {
	s, err := newSolver(ctx, p, &options)
	if err != nil {
		return Result{}, err
	}
	defer s.run.End() // also where it fails
	s.solve()
	if !s.tight() {
		s.interrupted() // also where no search has followed the first answer
	}
	if unmet := s.failure(); unmet != nil {
		return Result{}, unmet
	}
	if p.Budget != nil && options.Objective == tasks.Cost && !tasks.Within(s.cost, *p.Budget) {
		return Result{}, &UnmetError{Budget, *p.Budget, s.bound, s.cost}
	}
	return Result{s.run.End(), s.best, min(s.bound, s.cost), s.shadow}, nil
}

func (s *solver) solve() {
	switch {
	case s.options.Objective == tasks.Cost:
		s.lowerCost()
	case s.options.Objective == tasks.Flowtime:
		s.lowerFlowtime()
	case s.Limited():
		s.finishWithin()
	default:
		s.lowerMakespan()
	}
}

// Bound returns a makespan that no assignment beats: nearly that of the linear programme, unless time runs out.
func Bound(ctx context.Context, p *tasks.Problem, options search.Options) (float64, error) {
	s, err := newSolver(ctx, p, &Options{Search: options})
	if err != nil {
		return 0, err
	}
	defer s.run.End()
	if !s.manySizes() || s.Memory != nil && !s.vast() {
		s.price()
	}
	return s.bound, nil
}

func newSolver(ctx context.Context, p *tasks.Problem, options *Options) (*solver, error) {
	run := engine.Begin(ctx, &options.Search, 0)
	switch {
	case options.Objective > tasks.Cost:
		return nil, fmt.Errorf("objective %d is unknown", options.Objective)
	case options.Objective == tasks.Cost && !p.Priced():
		return nil, errors.New("nothing has a cost; give the machines a price, or each pair a cost")
	case options.Objective == tasks.Flowtime && p.Limited():
		return nil, errors.New("the search for flowtime knows no limits, deadline or budget; leave them out")
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if options.Start != nil {
		if err := tasks.Check(p, options.Start); err != nil {
			return nil, fmt.Errorf("the starting assignment is invalid: %w", err)
		}
	}
	return begin(ctx, run, p, options), nil
}

// begin takes a valid problem.
func begin(ctx context.Context, run engine.Run, p *tasks.Problem, options *Options) *solver {
	s := &solver{Problem: p, ctx: ctx, run: run, options: options, cost: math.Inf(1), goal: -1}
	s.largestFirst = sync.OnceValue(func() []int32 { return descending(p.Size) })
	// A few seconds' work for one core, or up to 20 s for a cost. A small problem gets less.
	const most, forEachTask = 600_000, 600
	s.run.Default(min(most, forEachTask*int64(p.Tasks)))
	// On many tasks the last hundredth of a percent would take nearly all of that, so only a given budget goes after it.
	s.closeEnough = 1e-8
	if options.Search.Budget == (search.Budget{}) && p.Tasks >= manyTasks {
		s.closeEnough = 1e-4
	}
	if options.Objective == tasks.Cost {
		return s
	}
	s.findSoonest()
	s.bound = slices.Max(s.soonest)
	if s.manySizes() {
		s.bound = max(s.bound, loads.SizeBound(p))
	}
	return s
}

// findSoonest starts tasks with sizes from a lower bound, which stands where the pass is left out or given up.
func (s *solver) findSoonest() {
	ready := s.ReadyTimes()
	s.soonest = make([]float64, s.Tasks)
	if s.Size != nil {
		first, fastest := slices.Min(ready), slices.Max(s.Speed)
		for task, size := range s.Size {
			s.soonest[task] = first + size/fastest
		}
		if s.Ready == nil && s.Memory == nil || s.vast() {
			return
		}
	}
	s.eachShard(func(_, _, from, to int) {
		var scratch []float64
		for task := from; task < to && (task%rowsPerClock != 0 || !s.stopsPass()); task++ {
			row := s.Rows(task, task+1, &scratch)
			m := s.run.Tuning().SIMD.Earliest(row, ready)
			s.soonest[task] = ready[m] + row[m]
		}
	})
}

// rowsPerClock is how many rows of a full pass lie between two looks at the clock.
const rowsPerClock = 64

// manyTasks is a size from which rounding the prices leaves little to gain.
const manyTasks = 5000

// shards is how many parts a full pass has. It is fixed, so that sums do not depend on the workers.
const shards = 32

// eachShard runs a full pass over the tasks.
func (s *solver) eachShard(do func(worker, shard, from, to int)) {
	s.run.Round(shards, s.pairs()/shards, func(worker, shard int) {
		edge := func(shard int) int { return int(int64(s.Tasks) * int64(shard) / shards) }
		do(worker, shard, edge(shard), edge(shard+1))
	})
}

// longestFirst lists the tasks by their earliest end, from the latest.
func (s *solver) longestFirst() []int32 { return descending(s.soonest) }

// start takes the better of a first assignment and the one that was given. Any further one is only offered.
func (s *solver) start(first []int32) {
	if s.best == nil && s.options.Start != nil && s.costOf(s.options.Start) <= s.costOf(first) {
		first = s.options.Start
	}
	s.offer(s.find(slices.Clone(first)))
}

func (s *solver) raise(bound float64) {
	s.bound = max(s.bound, bound)
	s.run.Raise(s.bound)
}

// tryMinMin makes sure that the answer is no worse than Min-min's, where that costs little.
func (s *solver) tryMinMin() {
	if s.pairs() <= cheapPass && !s.tight() {
		s.offer(s.find(greedy.MinMin.Map(&s.run, s.Problem)))
	}
}

// costOf is infinite if there is no assignment, or it breaks a limit, or a budget under which it is to finish early.
func (s *solver) costOf(machine []int32) float64 {
	switch {
	case machine == nil || !s.fitsLimits(machine):
		return math.Inf(1)
	case s.options.Objective == tasks.Cost:
		return tasks.TotalCost(s.Problem, machine)
	case s.options.Objective == tasks.Flowtime:
		return tasks.Measure(s.Problem, machine).Flowtime
	case s.Budget != nil && !tasks.Within(tasks.TotalCost(s.Problem, machine), *s.Budget):
		return math.Inf(1)
	}
	_, makespan := tasks.Loads(s.Problem, machine)
	return makespan
}

// found is an assignment and its cost, or nothing.
type found struct {
	machine []int32
	cost    float64
}

func (s *solver) find(machine []int32) found { return found{machine, s.costOf(machine)} }

func (s *solver) offer(f found) {
	if f.machine == nil || !(f.cost < s.cost) {
		return
	}
	if s.best == nil {
		s.run.Start(f.cost)
		s.run.Raise(s.bound)
	} else {
		s.run.Improve(f.cost)
	}
	s.best, s.cost = f.machine, f.cost
}

// isClose reports whether a cost is close enough to the bound: at best, as near as rounding lets it be shown.
func (s *solver) isClose(cost float64) bool {
	return cost*loads.Safety(s.Problem)*(1-s.closeEnough) <= s.bound
}

func (s *solver) tight() bool { return s.isClose(s.cost) }

// interrupted reports whether the time is up or the context is done, and makes that the reason for stopping.
func (s *solver) interrupted() bool { return s.run.Interrupted() && s.run.Stopped() }

// isEnough reports whether a cost is close to the bound, or within the goal.
func (s *solver) isEnough(cost float64) bool {
	return !math.IsInf(cost, 1) && (s.isClose(cost) || tasks.Within(cost, s.goal))
}

func (s *solver) enough() bool { return s.isEnough(s.cost) }

// hopeless reports whether the bound is past the goal. The search then ends once it has something to show.
func (s *solver) hopeless() bool {
	return s.goal >= 0 && !tasks.Within(s.bound, s.goal) && (s.best != nil || s.probe)
}

func (s *solver) done() bool { return s.enough() || s.hopeless() || s.run.Stopped() }

// round runs tasks that each return what they found and the iterations that they used, and takes the best.
func (s *solver) round(n int, do func(t engine.Task) (found, int64)) {
	results := make([]found, n)
	s.run.Share(n, int64(s.Tasks)*10_000, func(t engine.Task) (used int64) {
		results[t.Number], used = do(t)
		return used
	})
	for _, f := range results {
		s.offer(f)
	}
}

func ascending(values []float64) []int32 { return new(radix.Sorter).OrderFloats(values) }

func descending(values []float64) []int32 {
	order := ascending(values)
	slices.Reverse(order)
	return order
}
