package mapper_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/tasktest"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
)

// drawCosts has prices or costs, and limits near the loads of some assignment, so that some problems have no answer.
func drawCosts(t *rapid.T, mostTasks, mostMachines int) *tasks.Problem {
	p := tasktest.Draw(t, mostTasks, mostMachines)
	amounts := func(n int) (values []float64) {
		for _, value := range rapid.SliceOfN(rapid.IntRange(0, 20), n, n).Draw(t, "amounts") {
			values = append(values, float64(value))
		}
		return values
	}
	if p.Times != nil && rapid.Bool().Draw(t, "pairs") {
		p.Costs = amounts(len(p.Times))
	} else {
		p.Price = amounts(p.Machines)
	}
	ends, makespan := tasks.Loads(p, reference.Textbook(p, greedy.MCT))
	factor := rapid.SampledFrom([]float64{0.5, 0.75, 1, 1.5, math.Inf(1)})
	if rapid.Bool().Draw(t, "deadline") {
		return p.WithDeadline(max(makespan, 0x1p-70) * factor.Draw(t, "factor"))
	}
	for _, end := range ends {
		p.Limit = append(p.Limit, max(end, 0x1p-70)*factor.Draw(t, "factor"))
	}
	return p
}

// The search proves nothing, but on so few tasks it should not miss. No refusal may claim a proof that is false.
func TestSmallProblemsWithCostsReachTheOptimumOrAreRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawCosts(t, 6, 4)
		cheapest := reference.MappingOptimum(p, tasks.Cost)
		for _, objective := range []tasks.Objective{tasks.Cost, tasks.Makespan} {
			if objective == tasks.Makespan && !math.IsInf(cheapest, 1) {
				p.Budget = new(cheapest * rapid.SampledFrom([]float64{0.75, 1, 1.25}).Draw(t, "budget"))
			}
			want := reference.MappingOptimum(p, objective)
			result, err := mapper.Solve(t.Context(), p, mapper.Options{Objective: objective})
			if unmet, is := errors.AsType[*mapper.UnmetError](err); is && math.IsInf(want, 1) {
				if unmet.Least > unmet.Found || unmet.What == mapper.Budget && unmet.Least > cheapest {
					t.Fatalf("%+v; the cheapest costs %v", unmet, cheapest)
				}
				continue
			}
			if err != nil || result.Cost != want {
				t.Fatalf("objective %d: got %v and %v, want %v", objective, result.Cost, err, want)
			}
			checkMapping(t, p, objective, result)
		}
	})
}

func TestACheapestMappingDoesNotDependOnTheMachine(t *testing.T) {
	for seed := range testkit.Seeds(8) {
		p, options := workload.Costs(60, 3+2*int(seed), seed), mapper.Options{Search: testkit.Iterations(3000), Objective: tasks.Cost}
		if seed%2 == 1 {
			p.Limit, p.Budget, options.Objective = nil, new(60*70.0), tasks.Makespan
		}
		var want mapper.Result
		for i, tuning := range testkit.Tunings() {
			options.Search.Tuning = tuning
			got := testkit.Must(mapper.Solve(t.Context(), p, options))(t)
			checkMapping(t, p, options.Objective, got)
			if i == 0 {
				want = got
			}
			if !slices.Equal(got.Machine, want.Machine) || got.Bound != want.Bound || !slices.Equal(got.ShadowPrices, want.ShadowPrices) {
				t.Fatalf("%+v gives %v above %v, want %v above %v", tuning, got.Cost, got.Bound, want.Cost, want.Bound)
			}
		}
	}
}

// The bound is convex in the limits, so a shadow price lies between what a unit more saves and what a unit less costs.
func TestShadowPricesAreTheSlopesOfTheBoundWhichIsNearTheAnswer(t *testing.T) {
	p := workload.Costs(300, 12, 1)
	p.Costs[0] += 0.5 // or the bound would be rounded up
	solve := func(budget int64) mapper.Result {
		return testkit.Must(mapper.Solve(t.Context(), p, mapper.Options{Search: testkit.Iterations(budget), Objective: tasks.Cost}))(t)
	}
	base := solve(20_000)
	if base.Cost > 1.002*base.Bound {
		t.Errorf("%v is far above %v", base.Cost, base.Bound)
	}
	for m, price := range base.ShadowPrices[:4] {
		const step, tolerance = 20, 1e-3
		p.Limit[m] += step
		saved := (base.Bound - solve(search.NoIterations).Bound) / step
		p.Limit[m] -= 2 * step
		added := (solve(search.NoIterations).Bound - base.Bound) / step
		p.Limit[m] += step
		if price < saved-tolerance || price > added+tolerance {
			t.Errorf("machine %d has the shadow price %v, not from %v to %v", m, price, saved, added)
		}
	}
}

// These have more pairs than any matrix may, so a single full pass would outlast the test.
func TestVastProblemsWithSizesAreSolvedWithoutAFullPass(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	p := workload.Sizes(250_000, 10_000, 1)
	fastest := testkit.Must(mapper.Solve(t.Context(), p, mapper.Options{}))(t)
	checkMapping(t, p, tasks.Makespan, fastest)
	timely := p.WithDeadline(2 * fastest.Cost)
	cheapest := testkit.Must(mapper.Solve(t.Context(), timely, mapper.Options{Objective: tasks.Cost}))(t)
	checkMapping(t, timely, tasks.Cost, cheapest)
	if fastest.Cost > 1.02*fastest.Bound || cheapest.Cost > 1.02*cheapest.Bound {
		t.Errorf("a makespan of %v above %v, and a cost of %v above %v", fastest.Cost, fastest.Bound, cheapest.Cost, cheapest.Bound)
	}
	thrifty := *p
	thrifty.Budget = new(cheapest.Cost)
	hurried := testkit.Must(mapper.Solve(cancelled, &thrifty, mapper.Options{}))(t)
	checkMapping(t, &thrifty, tasks.Makespan, hurried)
	if hurried.Cost > 1.25*2*fastest.Cost {
		t.Errorf("the first answer within the budget ends at %v, though %v is enough", hurried.Cost, 2*fastest.Cost)
	}
	p.Memory, p.Capacity = slices.Repeat([]float64{1, 1, 1, 8, 1}, p.Tasks/5), slices.Repeat([]float64{2, 8}, p.Machines/2)
	for _, objective := range []tasks.Objective{tasks.Makespan, tasks.Flowtime, tasks.Cost} {
		checkMapping(t, p, objective, testkit.Must(mapper.Solve(cancelled, p, mapper.Options{Objective: objective}))(t))
	}
}
