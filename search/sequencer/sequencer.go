// Package sequencer solves shops. Dispatching rules give a start, annealing improves it at any size, parallel tabu
// search with path relinking goes further where the budget allows, and branch and bound proves it optimal where that is within reach.
package sequencer

import (
	"context"
	"errors"
	"fmt"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/serial"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer/internal/exact"
	"github.com/gridsched/gridsched/search/sequencer/internal/project"
)

// MaxProofPairs is the most pairs of operations that may share a resource in a shop that is to be proven.
const MaxProofPairs = exact.MaxPairs

// Options steer Solve. The zero value minimises the makespan within a budget that suits the shop.
type Options struct {
	Search    search.Options // an iteration is a tabu move or other work as long, or a node of the tree
	Objective shop.Objective
	// Exact gives most of the budget to the proof, whatever the size of the shop. Of its features, that models only precedence.
	Exact bool
	// Start, if set, must pass shop.Check. The answer is no worse.
	Start *shop.Schedule
	// Guide, if set, gives the order and the machines of one more first schedule. It may leave operations
	// shop.Unplanned, and need not be valid.
	Guide *shop.Schedule
}

// Result is a schedule, and what is known about it.
type Result struct {
	search.Result
	shop.Answer
	// TooLargeToProve says that Exact was set but had to be ignored, as the shop is past MaxProofPairs.
	TooLargeToProve bool
}

// solver is one call of Solve.
type solver struct {
	*graph.Shop
	run     engine.Run
	walkers []*walker
	pace    pace
	// If the shop has features:
	pins    *serial.Pins
	decoder *serial.Decoder

	best  graph.Solution
	bound int64
}

// Solve returns the best schedule that it finds. It stops early once that is proven optimal. When the context is done
// it returns what it has, and no error, unless that misses a deadline or a fixed start.
func Solve(ctx context.Context, p *shop.Problem, options Options) (Result, error) {
	s := &solver{run: engine.Begin(ctx, &options.Search, 0)}
	if err := s.prepare(p, &options); err != nil {
		return Result{}, err
	}
	s.search(options.Guide, options.Start)
	answer, err := s.conclude(options.Start)
	result := s.run.End()
	if err != nil {
		return Result{}, err
	}
	return Result{result, answer, options.Exact && s.pace.proofShare == 0 && !answer.Optimal()}, nil
}

func (s *solver) prepare(p *shop.Problem, options *Options) (err error) {
	s.Shop, err = graph.NewShop(p, options.Objective)
	if err == nil && options.Exact {
		err = exact.Refuse(s.Shop)
	}
	if err == nil && s.Features != nil {
		s.pins, err = serial.Pin(s.Shop)
	}
	if err != nil {
		return err
	}
	if s.pins != nil {
		s.decoder = serial.NewDecoder(s.pins)
	}
	s.pace = newPace(s.Shop, options.Exact)
	s.run.Default(s.pace.defaultIterations())
	if options.Guide != nil && !options.Guide.Fits(p) {
		return errors.New("the guide does not have one element for each operation")
	}
	if options.Start != nil {
		if err := shop.Check(p, options.Start); err != nil {
			return fmt.Errorf("the starting schedule is invalid: %w", err)
		}
	}
	return nil
}

func (s *solver) search(given ...*shop.Schedule) {
	rules := dispatch.Rules(s.Shop)
	starts := s.dispatch(rules, given)
	if s.done() {
		return
	}
	if project.Suits(s.Shop) {
		s.evolve()
		return
	}
	s.flow()
	s.price()
	improve := s.newAnnealer().improve
	if s.suitsPopulation() {
		improve = s.newPopulation(rules, starts).generation
	}
	proof := proof{solver: s}
	for !s.done() {
		if proof.isDue() {
			proof.round()
		} else {
			improve()
		}
	}
}

// dispatch finds the bound, and a solution by each rule for which there is time. It returns them, and then one after
// each schedule that is given.
func (s *solver) dispatch(rules []dispatch.Rule, given []*shop.Schedule) []graph.Solution {
	const nanosecondsEach = 200 // for an operation
	starts, tasks := make([]graph.Solution, len(rules)), 1+len(rules)
	s.run.Round(tasks, int64(s.Len())*nanosecondsEach, func(_, task int) {
		if task == 0 {
			s.bound = s.Bound()
		} else if task == 1 || !s.run.Interrupted() {
			starts[task-1] = rules[task-1].Solve(s.Shop)
			if s.Timed {
				starts[task-1].Cost = serial.NewDecoder(s.pins).Decode(starts[task-1])
			}
		}
	})
	s.best = starts[0]
	for _, schedule := range given {
		if schedule != nil {
			starts = append(starts, s.follow(schedule, s.answer().Schedule))
		}
	}
	for _, start := range starts {
		if start.Order != nil && start.Cost <= s.best.Cost {
			s.best = start
		}
	}
	if s.isFeasible() {
		s.run.Start(float64(s.Value(s.best.Cost)))
	}
	s.raise(s.bound)
	return starts
}

// follow is Follow, with the cost.
func (s *solver) follow(schedule, otherwise *shop.Schedule) graph.Solution {
	solution := s.Follow(schedule, otherwise)
	if s.decoder != nil {
		solution.Cost = s.decoder.Decode(solution)
		return solution
	}
	g := graph.New(s.Shop)
	g.Load(solution)
	solution.Cost = g.Cost()
	return solution
}

// isFeasible reports whether the best solution keeps all deadlines and fixed starts.
func (s *solver) isFeasible() bool { return s.best.Cost < serial.Infeasible }

func (s *solver) answer() shop.Answer {
	if s.decoder != nil {
		return s.decoder.Answer(s.best, s.bound)
	}
	return s.Answer(s.best, s.bound)
}

// conclude returns the best schedule. Around fixed starts, a decoder cannot follow every valid one, so that may be the start.
func (s *solver) conclude(start *shop.Schedule) (shop.Answer, error) {
	if start != nil && s.Timed {
		if cost := s.Cost(start.JobEnds(s.Problem())); cost < s.best.Cost {
			s.run.Improve(float64(s.Value(cost)))
			return shop.Answer{Schedule: start, Value: s.Value(cost), Bound: s.Value(s.bound)}, nil
		}
	}
	if !s.isFeasible() {
		return shop.Answer{}, s.decoder.Explain(s.best)
	}
	return s.answer(), nil
}

func (s *solver) raise(bound int64) {
	s.bound = max(s.bound, bound)
	s.run.Raise(float64(s.Value(s.bound)))
}

func (s *solver) done() bool { return s.best.Cost <= s.bound || s.run.Stopped() }

func (s *solver) offer(solution graph.Solution) {
	switch value := s.Value(solution.Cost); {
	case solution.Cost >= serial.Infeasible:
	case !s.isFeasible():
		s.run.Start(float64(value))
	case value < s.Value(s.best.Cost):
		s.run.Improve(float64(value))
	}
	if solution.Cost < s.best.Cost {
		s.best = solution
	}
}

// round runs tasks that each get a seeded walker and a share of the iterations left, and return those that they used.
func (s *solver) round(tasks int, do func(w *walker, task int, limit int64) int64) {
	s.walkers = append(s.walkers, make([]*walker, max(0, tasks-len(s.walkers)))...)
	s.run.Share(tasks, s.pace.move*int64(s.Len()), func(t engine.Task) int64 {
		if s.walkers[t.Worker] == nil {
			s.walkers[t.Worker] = s.newWalker()
		}
		w := s.walkers[t.Worker]
		w.random, w.bound = *t.Random, s.bound
		return do(w, t.Number, t.Limit)
	})
}
