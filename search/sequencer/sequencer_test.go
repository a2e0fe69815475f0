package sequencer_test

import (
	"context"
	"fmt"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestSmallShopsComeBackWithTheOptimumOfBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.Draw(t, 4, 8)
		want, makespan := reference.ShopOptimum(p, objective)
		for _, proof := range []bool{false, true} {
			result := testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Objective: objective, Exact: proof}))(t)
			shoptest.CheckAnswer(t, p, objective, result.Answer)
			if result.Value != want || !result.Optimal() {
				t.Fatalf("got %d with bound %d, want %d", result.Value, result.Bound, want)
			}
			// Times near the limit leave a cost no room for all of the makespan.
			if got := shop.Measure(p, result.Schedule).Makespan; objective.UsesDueDates() && got != makespan && got < 1<<30 {
				t.Fatalf("the makespan is %d, but %d is possible at the same value", got, makespan)
			}
		}
	})
}

func TestEveryMethodGivesValidSchedulesAndAStartIsNeverWorsened(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.Draw(t, 12, 48)
		options := trp.Options{Objective: objective, Score: trp.Score(rapid.IntRange(0, 1).Draw(t, "score")), Contenders: rapid.IntRange(1, 7).Draw(t, "contenders")}
		start := testkit.Must(trp.Solve(t.Context(), p, options))(t)
		shoptest.CheckAnswer(t, p, objective, start.Answer)
		for _, budget := range []search.Options{testkit.Iterations(search.NoIterations), testkit.Iterations(600)} {
			result := testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: budget, Objective: objective, Start: start.Schedule}))(t)
			shoptest.CheckAnswer(t, p, objective, result.Answer)
			if result.Value > start.Value || start.Bound > result.Value {
				t.Fatalf("%d became %d; the bound was %d", start.Value, result.Value, start.Bound)
			}
			start.Answer = result.Answer
		}
	})
}

// The shapes reach the tree, the population, the slices, annealing, the lanes and the prices.
func TestTheAnswerDoesNotDependOnTheMachineOrTheUnitOfTime(t *testing.T) {
	for _, c := range []struct {
		jobs, machines, instances int
		objective                 shop.Objective
		iterations                int64
	}{{9, 9, 1, shop.Makespan, 30_000}, {18, 18, 1, shop.Makespan, 30_000}, {75, 75, 1, shop.Makespan, 3000}, {120, 30, 3, shop.Makespan, 1000}, {8, 8, 2, shop.Completion, 30_000}, {60, 30, 1, shop.Completion, 2000}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			p := testkit.Must(workload.Shop{Jobs: c.jobs, Machines: c.machines, Longest: 99, Seed: 1}.Generate())(t)
			for r := range p.Resources.Instances {
				p.Resources.Instances[r] = int32(c.instances)
			}
			solve := func(tuning cpu.Tuning) sequencer.Result {
				options := search.Options{Budget: search.Budget{Iterations: c.iterations}, Tuning: tuning}
				return testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: options, Objective: c.objective}))(t)
			}
			want := solve(testkit.Tunings()[0])
			shoptest.CheckAnswer(t, p, c.objective, want.Answer)
			if want.Cost >= want.InitialCost {
				t.Errorf("the search left the cost at %v", want.Cost)
			}
			if got := solve(testkit.Tunings()[1]); !reflect.DeepEqual(got.Answer, want.Answer) || got.Iterations != want.Iterations {
				t.Errorf("other workers give %d in %d iterations, not %d in %d", got.Value, got.Iterations, want.Value, want.Iterations)
			}
			for i := range p.Choices.Duration {
				p.Choices.Duration[i] *= 1000
			}
			if got := solve(testkit.Tunings()[2]); got.Value != 1000*want.Value || got.Bound != 1000*want.Bound {
				t.Errorf("durations times 1000 give %d, not 1000 times %d", got.Value, want.Value)
			}
		})
	}
}

// Prices get a share of the budget, and must close most of the gap that the work of each machine leaves.
func TestPricesRaiseTheBoundOfASum(t *testing.T) {
	p := testkit.Must(workload.Shop{Jobs: 15, Machines: 10, Longest: 9, Seed: 1}.Generate())(t)
	solve := func(n int64) sequencer.Result {
		return testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: testkit.Iterations(n), Objective: shop.Completion}))(t)
	}
	first, priced := solve(search.NoIterations), solve(150_000)
	if priced.Bound > priced.Value || 2*(priced.Value-priced.Bound) > priced.Value-first.Bound {
		t.Errorf("the bound went from %d to %d, below %d", first.Bound, priced.Bound, priced.Value)
	}
}

func TestACancelledShopSearchStillAnswers(t *testing.T) {
	p := testkit.Must(workload.Shop{Jobs: 30, Machines: 20, Longest: 99}.Generate())(t)
	ctx, cancel := context.WithCancel(t.Context())
	options := sequencer.Options{Exact: true, Search: search.Options{Progress: func(search.Progress) { cancel() }}}
	during, before := testkit.Must(sequencer.Solve(ctx, p, options))(t), testkit.Must(sequencer.Solve(ctx, p, options))(t)
	for _, result := range []sequencer.Result{during, before} {
		shoptest.CheckAnswer(t, p, shop.Makespan, result.Answer)
		if result.Stopped != search.Cancelled || result.Optimal() {
			t.Errorf("stopped for %q at %d, with bound %d", result.Stopped, result.Value, result.Bound)
		}
	}
}
