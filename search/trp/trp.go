// Package trp schedules a shop by Indhumathi's TRP maximisation. Whenever a resource is free and contended, every order
// of its contenders is played out over two hops and scored by throughput, resource utilisation and process execution.
// The first contender of the best order takes the resource.
package trp

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
)

// The number of contenders that a round enumerates. On one core, 8 take microseconds and 14 most of a minute.
const (
	DefaultContenders = 8
	MaxContenders     = 14
)

// Score is what the best order maximises.
type Score uint8

// The scores.
const (
	// Product is the product of the Terms.
	Product Score = iota
	// Literal is the paper's formula with 1 added to each denominator. Between the orders of one round it varies as
	// the last end over (1 + the resource's idle time)².
	Literal
)

// Options steer Solve and Best. The zero value is a good default.
type Options struct {
	// An iteration is an order, scored or pruned. There is no default budget: once a budget is spent, each resource
	// goes to its most urgent contender.
	Search search.Options
	// Objective decides which contenders are most urgent, and what Result.Value measures. It does not enter the score.
	Objective shop.Objective
	Score     Score
	// Contenders is the most that a round enumerates; past that it takes the most urgent. 0 means DefaultContenders.
	Contenders int
	// Unpruned scores even the orders that cannot win. The answer is the same.
	Unpruned bool
	// Observe, if set, is told of each round.
	Observe func(Round)
}

// Round is one decision.
type Round struct {
	Time     int64
	Resource int32
	Order    []int32 // jobs
	Cut      bool    // less urgent contenders were left out
	Terms
}

// Result is a schedule, and what it took.
type Result struct {
	search.Result
	shop.Answer
	Rounds, CutRounds int
}

// Solve builds one schedule. When the context is done it finishes quickly, and returns no error.
func Solve(ctx context.Context, p *shop.Problem, options Options) (Result, error) {
	e, err := newEnumerator(ctx, &options)
	if err != nil {
		return Result{}, err
	}
	s, err := graph.NewShop(p, options.Objective)
	if err == nil {
		err = s.Refuse("trp")
	}
	if err != nil {
		return Result{}, err
	}
	bound, f := s.Bound(), newSimulation(s, e)
	e.run.Raise(float64(s.Value(bound)))
	solution := f.simulate()
	e.run.Start(float64(s.Value(solution.Cost)))
	answer := s.Answer(solution, bound)
	return Result{e.run.End(), answer, f.rounds, f.cutRounds}, nil
}

// Best returns the order of the contenders that has the highest score, and among equals the first in a dictionary.
// Scores are compared in float32.
func Best(ctx context.Context, contenders []Contender, options Options) ([]int, Terms, error) {
	e, err := newEnumerator(ctx, &options)
	err = cmp.Or(err, checkContenders(contenders))
	if err != nil {
		return nil, Terms{}, err
	}
	defer e.run.End()
	e.set(contenders, 1, options.Score)
	best, places := e.best(), make([]int, len(contenders))
	for place := range places {
		places[place] = best.at(place, len(places))
	}
	return places, e.terms(best), nil
}

func newEnumerator(ctx context.Context, options *Options) (*enumerator, error) {
	options.Contenders = cmp.Or(options.Contenders, DefaultContenders)
	if options.Contenders < 1 || options.Contenders > MaxContenders {
		return nil, fmt.Errorf("a round may have from 1 to %d contenders, not %d", MaxContenders, options.Contenders)
	}
	if options.Score > Literal {
		return nil, fmt.Errorf("score %d is unknown", options.Score)
	}
	run := engine.Begin(ctx, &options.Search, math.MaxInt64)
	return &enumerator{run: &run, options: options}, nil
}
