// Package mapper maps independent tasks to machines. Prices give a lower bound and a few good machines for each task,
// a beam search rounds them to assignments, and parallel tabu search improves those.
package mapper

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/radix"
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
}

// solver is one call of Solve or Bound.
type solver struct {
	*tasks.Problem
	run     search.Run
	options *Options
	soonest []float64 // the earliest end of each task, if it were alone

	best        []int32
	cost, bound float64
	closeEnough float64         // the gap at which the search ends
	pricers     []*loads.Pricer // of each worker
}

// Solve returns the best assignment that it finds. It stops early if that meets the bound. When the context is done it
// returns what it has, and no error.
func Solve(ctx context.Context, p *tasks.Problem, options Options) (Result, error) {
	s, err := newSolver(ctx, p, &options)
	if err != nil {
		return Result{}, err
	}
	if options.Objective == tasks.Flowtime {
		s.lowerFlowtime()
	} else {
		s.lowerMakespan()
	}
	return Result{s.run.End(), s.best, s.bound}, nil
}

// Bound returns a makespan that no assignment beats: nearly that of the linear programme, unless time runs out.
func Bound(ctx context.Context, p *tasks.Problem, options search.Options) (float64, error) {
	s, err := newSolver(ctx, p, &Options{Search: options})
	if err != nil {
		return 0, err
	}
	s.price()
	return s.bound, nil
}

func newSolver(ctx context.Context, p *tasks.Problem, options *Options) (*solver, error) {
	s := &solver{Problem: p, run: search.Begin(ctx, &options.Search, 0), options: options, cost: math.Inf(1)}
	if options.Objective > tasks.Flowtime {
		return nil, fmt.Errorf("objective %d is unknown", options.Objective)
	}
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if options.Start != nil {
		if err := tasks.Check(p, options.Start); err != nil {
			return nil, fmt.Errorf("the starting assignment is invalid: %w", err)
		}
	}
	// A few seconds' work for one core. A small problem gets less.
	const most, forEachTask = 600_000, 600
	s.run.Default(min(most, forEachTask*int64(p.Tasks)))
	// On many tasks the last hundredth of a percent would take nearly all of that, so only a given budget goes after it.
	if s.closeEnough = 1e-8; options.Search.Budget == (search.Budget{}) && p.Tasks >= manyTasks {
		s.closeEnough = 1e-4
	}
	ready := p.ReadyTimes()
	s.soonest = make([]float64, p.Tasks)
	s.eachShard(func(_, _, from, to int) {
		var scratch []float64
		for task := from; task < to; task++ {
			row := p.Rows(task, task+1, &scratch)
			m := s.run.Tuning().SIMD.Earliest(row, ready)
			s.soonest[task] = ready[m] + row[m]
		}
	})
	s.bound = slices.Max(s.soonest)
	return s, nil
}

// manyTasks is a size from which rounding the prices leaves little to gain.
const manyTasks = 5000

// shards is how many parts a full pass has. It is fixed, so that sums do not depend on the workers.
const shards = 32

// eachShard runs a full pass over the tasks.
func (s *solver) eachShard(do func(worker, shard, from, to int)) {
	s.run.Round(s.run.Workers(shards, int64(s.Tasks)*int64(s.Machines)/shards), shards, func(worker, shard int) {
		edge := func(shard int) int { return int(int64(s.Tasks) * int64(shard) / shards) }
		do(worker, shard, edge(shard), edge(shard+1))
	})
}

// longestFirst lists the tasks by their earliest end, from the latest.
func (s *solver) longestFirst() []int32 {
	order := ascending(s.soonest)
	slices.Reverse(order)
	return order
}

// start takes the better of a first assignment and the one that was given.
func (s *solver) start(first []int32) {
	if s.best, s.cost = first, s.costOf(first); s.options.Start != nil && s.costOf(s.options.Start) <= s.cost {
		s.best, s.cost = slices.Clone(s.options.Start), s.costOf(s.options.Start)
	}
	s.run.Start(s.cost)
	s.run.Raise(s.bound)
}

func (s *solver) raise(bound float64) {
	s.bound = max(s.bound, bound)
	s.run.Raise(s.bound)
}

// tryMinMin makes sure that the answer is no worse than Min-min's, where that costs little.
func (s *solver) tryMinMin() {
	const cheap = 1 << 22 // pairs
	if int64(s.Tasks)*int64(s.Machines) <= cheap && !s.tight() {
		s.offer(s.find(greedy.MinMin.Map(&s.run, s.Problem)))
	}
}

func (s *solver) costOf(machine []int32) float64 {
	if s.options.Objective == tasks.Flowtime {
		return tasks.Measure(s.Problem, machine).Flowtime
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
	if f.machine != nil && f.cost < s.cost {
		s.best, s.cost = f.machine, f.cost
		s.run.Improve(f.cost)
	}
}

// isClose reports whether a cost is close enough to the bound: at best, as near as rounding lets it be shown.
func (s *solver) isClose(cost float64) bool {
	return cost*loads.Safety(s.Problem)*(1-s.closeEnough) <= s.bound
}

func (s *solver) tight() bool { return s.isClose(s.cost) }

func (s *solver) done() bool { return s.tight() || s.run.Stopped() }

// round runs tasks that each return what they found and the iterations that they used, and takes the best.
func (s *solver) round(n int, do func(t search.Task) (found, int64)) {
	results := make([]found, n)
	s.run.Share(n, int64(s.Tasks)*10_000, func(t search.Task) (used int64) {
		results[t.Number], used = do(t)
		return used
	})
	for _, f := range results {
		s.offer(f)
	}
}

func ascending(values []float64) []int32 { return new(radix.Sorter).OrderFloats(values) }
