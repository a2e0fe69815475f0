package prices_test

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer/internal/prices"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// bounds returns the bound after each of some steps, which aim at the score of the first rule.
func bounds(ctx context.Context, s *graph.Shop, slots int64, steps int) (scores []int64) {
	run, first := engine.Begin(ctx, &search.Options{}, 1<<40), dispatch.Rules(s)[0].Solve(s)
	makespan := slices.Max(append(s.Answer(first, 0).Schedule.End, 0)) / s.Unit
	market := prices.New(s, 1+makespan/slots, makespan)
	for range steps {
		scores = append(scores, market.Step(&run, first.Cost/s.Tie))
	}
	return scores
}

func TestTheBoundNeverFallsAndNeverPassesTheOptimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, _ := shoptest.Draw(t, 4, 7)
		objective := rapid.SampledFrom([]shop.Objective{shop.Completion, shop.Tardiness, shop.LateJobs}).Draw(t, "objective")
		s := testkit.Must(graph.NewShop(p, objective))(t)
		scores := bounds(t.Context(), s, rapid.SampledFrom([]int64{3, 20, 100}).Draw(t, "slots"), 40)
		optimum, _ := reference.ShopOptimum(p, objective)
		if !slices.IsSorted(scores) || s.Value(slices.Max(scores)*s.Tie) > optimum {
			t.Fatalf("the bounds are %v in units of %d, and the optimum is %d", scores, s.Unit, optimum)
		}
	})
}

// Jobs of 1, 2, 3 and 4 would end at a sum of 10 if each had the machine alone. Shortest first, they end at a sum of 20.
func TestOnOneMachineThePricesProveTheShortestFirst(t *testing.T) {
	var b shop.Builder
	b.Resource("m", 1)
	for j := range 4 {
		b.Job(strconv.Itoa(j)).Stage("m", int64(1+j))
	}
	s := testkit.Must(graph.NewShop(testkit.Must(b.Build())(t), shop.Completion))(t)
	if scores := bounds(t.Context(), s, 100, 200); scores[0] != 10 || slices.Max(scores) != 20 {
		t.Errorf("got %v", scores)
	}
}
