package bench

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/sequencer/internal/exact"
	"github.com/gridsched/gridsched/search/trp"
)

// drawShop has instances, choices, revisits, zero durations, empty jobs, releases, due dates and weights.
func drawShop(t *rapid.T, mostJobs, mostOps int) (*shop.Problem, shop.Objective) {
	var b shop.Builder
	number := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "") }
	unit, resources, flexible := int64(rapid.SampledFrom([]int{1, 1, 1000, 1 << 36}).Draw(t, "unit")), number(1, 4), number(0, 1)
	time := func(most int) int64 { return unit*int64(number(0, most)) + min(unit-1, int64(number(0, 1))) }
	for r := range resources {
		b.Resource(strconv.Itoa(r), 1+flexible*number(0, 2)/2)
	}
	jobs := number(2, mostJobs)
	for j := range jobs {
		b.Job(strconv.Itoa(j)).Release(time(9)).Weight(int64(number(0, 4)))
		if j == 0 || number(0, 3) > 0 {
			b.Due(time(30))
		}
		for range mostOps/jobs - number(0, 4)/4 {
			r := number(0, resources-1)
			b.Stage(strconv.Itoa(r), time(12))
			if resources > 1 && flexible*number(0, 1) > 0 {
				b.Or(strconv.Itoa((r+1)%resources), time(12))
			}
		}
	}
	return must(b.Build())(t), shop.Objective(number(0, 4))
}

// checkAnswer holds an answer to the independent check and metrics.
func checkAnswer(t rapid.TB, p *shop.Problem, objective shop.Objective, a shop.Answer) {
	t.Helper()
	if err := shop.Check(p, a.Schedule); err != nil {
		t.Fatal(err)
	}
	if want := reference.ShopValue(p, objective, a.Schedule.JobEnds(p)); a.Value != want || a.Bound > a.Value {
		t.Fatalf("%v: the value is %d and the bound %d, but the schedule measures %v", objective, a.Value, a.Bound, want)
	}
}

func TestSmallShopsComeBackWithTheOptimumOfBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := drawShop(t, 4, 8)
		want, makespan := reference.ShopOptimum(p, objective)
		for _, proof := range []bool{false, true} {
			result := must(sequencer.Solve(t.Context(), p, sequencer.Options{Objective: objective, Exact: proof}))(t)
			checkAnswer(t, p, objective, result.Answer)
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

// Without the tabu search's help, the tree must find the optimum as well as prove it.
func TestTheTreeAloneMatchesBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := drawShop(t, 4, 9)
		s, run := must(graph.NewShop(p, objective))(t), engine.Begin(t.Context(), &search.Options{}, 1<<40)
		tree, best := exact.NewTree(s, &run), dispatch.Rules(s)[0].Solve(s)
		best.Cost++
		bound := tree.Bound(s.Bound(), best.Cost)
		for !tree.Exhausted() {
			if solution, found, _ := tree.Round(best.Cost); found {
				best = solution
			}
		}
		answer := s.Answer(best, bound)
		want, _ := reference.ShopOptimum(p, objective)
		checkAnswer(t, p, objective, answer)
		if answer.Value != want {
			t.Fatalf("got %d, want %d", answer.Value, want)
		}
	})
}

func TestEveryMethodGivesValidSchedulesAndAStartIsNeverWorsened(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := drawShop(t, 12, 48)
		options := trp.Options{Objective: objective, Score: trp.Score(rapid.IntRange(0, 1).Draw(t, "score")), Contenders: rapid.IntRange(1, 7).Draw(t, "contenders")}
		start := must(trp.Solve(t.Context(), p, options))(t)
		checkAnswer(t, p, objective, start.Answer)
		for _, budget := range []search.Options{iterations(search.NoIterations), iterations(600)} {
			result := must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: budget, Objective: objective, Start: start.Schedule}))(t)
			checkAnswer(t, p, objective, result.Answer)
			if result.Value > start.Value || start.Bound > result.Value {
				t.Fatalf("%d became %d; the bound was %d", start.Value, result.Value, start.Bound)
			}
			start.Answer = result.Answer
		}
	})
}

func TestTheWinnerOfARoundIsThatOfBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		time := rapid.Int64Range(0, rapid.SampledFrom([]int64{1, 5, 100, 1e6}).Draw(t, "longest"))
		contenders := make([]trp.Contender, rapid.IntRange(1, 9).Draw(t, "n"))
		free := rapid.SliceOfN(time, 4, 4).Draw(t, "free")
		for i := range contenders {
			second := rapid.Int32Range(0, 3).Draw(t, "second")
			contenders[i] = trp.Contender{Ready: time.Draw(t, "ready"), Hold: 1 + time.Draw(t, "hold"), After: time.Draw(t, "after"), SecondFree: free[second], Second: second}
		}
		score := trp.Score(rapid.IntRange(0, 1).Draw(t, "score"))
		want := reference.BestOrder(contenders, score)
		for i, tuning := range tunings() {
			got, _, err := trp.Best(t.Context(), contenders, trp.Options{Score: score, Unpruned: i == 1, Search: search.Options{Tuning: tuning}})
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%+v: got %v and %v, want %v", tuning, got, err, want)
			}
		}
	})
}

// Ten contenders are the fewest that have the longest suffix.
func TestALargeRoundMatchesBruteForce(t *testing.T) {
	contenders := workload.BusyRound(10)
	want := reference.BestOrder(contenders, trp.Product)
	for _, unpruned := range []bool{false, true} {
		if got, _, err := trp.Best(t.Context(), contenders, trp.Options{Unpruned: unpruned}); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
	}
}

// The shapes reach the tree, the population, the slices, annealing, the lanes and the prices.
func TestTheAnswerDoesNotDependOnTheMachineOrTheUnitOfTime(t *testing.T) {
	for _, c := range []struct {
		jobs, machines, instances int
		objective                 shop.Objective
		iterations                int64
	}{{9, 9, 1, shop.Makespan, 30_000}, {18, 18, 1, shop.Makespan, 30_000}, {75, 75, 1, shop.Makespan, 3000}, {120, 30, 3, shop.Makespan, 1000}, {8, 8, 2, shop.Completion, 30_000}, {60, 30, 1, shop.Completion, 2000}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			p := must(workload.Shop{Jobs: c.jobs, Machines: c.machines, Longest: 99, Seed: 1}.Generate())(t)
			for r := range p.Resources.Instances {
				p.Resources.Instances[r] = int32(c.instances)
			}
			solve := func(tuning cpu.Tuning) sequencer.Result {
				options := search.Options{Budget: search.Budget{Iterations: c.iterations}, Tuning: tuning}
				return must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: options, Objective: c.objective}))(t)
			}
			want := solve(tunings()[0])
			checkAnswer(t, p, c.objective, want.Answer)
			if want.Cost >= want.InitialCost {
				t.Errorf("the search left the cost at %v", want.Cost)
			}
			if got := solve(tunings()[1]); !reflect.DeepEqual(got.Answer, want.Answer) || got.Iterations != want.Iterations {
				t.Errorf("other workers give %d in %d iterations, not %d in %d", got.Value, got.Iterations, want.Value, want.Iterations)
			}
			for i := range p.Choices.Duration {
				p.Choices.Duration[i] *= 1000
			}
			if got := solve(tunings()[2]); got.Value != 1000*want.Value || got.Bound != 1000*want.Bound {
				t.Errorf("durations times 1000 give %d, not 1000 times %d", got.Value, want.Value)
			}
		})
	}
}

// Prices get a share of the budget, and must close most of the gap that the work of each machine leaves.
func TestPricesRaiseTheBoundOfASum(t *testing.T) {
	p := must(workload.Shop{Jobs: 15, Machines: 10, Longest: 9, Seed: 1}.Generate())(t)
	solve := func(n int64) sequencer.Result {
		return must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: iterations(n), Objective: shop.Completion}))(t)
	}
	first, priced := solve(search.NoIterations), solve(150_000)
	if priced.Bound > priced.Value || 2*(priced.Value-priced.Bound) > priced.Value-first.Bound {
		t.Errorf("the bound went from %d to %d, below %d", first.Bound, priced.Bound, priced.Value)
	}
}

func TestACancelledShopSearchStillAnswers(t *testing.T) {
	p := must(workload.Shop{Jobs: 30, Machines: 20, Longest: 99}.Generate())(t)
	ctx, cancel := context.WithCancel(t.Context())
	options := sequencer.Options{Exact: true, Search: search.Options{Progress: func(search.Progress) { cancel() }}}
	during, before, enumerated := must(sequencer.Solve(ctx, p, options))(t), must(sequencer.Solve(ctx, p, options))(t), must(trp.Solve(ctx, p, trp.Options{}))(t)
	for _, result := range []sequencer.Result{during, before, {Result: enumerated.Result, Answer: enumerated.Answer}} {
		checkAnswer(t, p, shop.Makespan, result.Answer)
		if result.Stopped != search.Cancelled || result.Optimal() {
			t.Errorf("stopped for %q at %d, with bound %d", result.Stopped, result.Value, result.Bound)
		}
	}
}
