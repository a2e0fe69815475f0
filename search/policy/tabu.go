package policy

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

// tabu improves the plan before each pass in which that could change what starts.
type tabu struct {
	planned
	ctx    context.Context
	budget search.Budget

	began               time.Time
	jobs, finished      int
	submitted, foreseen int32 // jobs
}

func newTabu(ctx context.Context, clusters batch.Clusters, options Options) (Policy, error) {
	if options.Planner.Search.Iterations == search.NoIterations {
		options.Planner.Objective = planner.Objective{} // so that a deep plan is not reordered either
	}
	p, err := newPlanned(clusters, options)
	p.guesses = true
	return &tabu{planned: p, ctx: ctx, budget: options.Planner.Search.Budget, began: time.Now(), jobs: max(1, options.Jobs)}, err
}

func (t *tabu) Submit(grid Grid, job Job) error {
	t.submitted++
	return t.planned.Submit(grid, job)
}

func (t *tabu) Finish(grid Grid, job Job, cluster int, start int64) error {
	t.finished++
	return t.planned.Finish(grid, job, cluster, start)
}

func (t *tabu) Schedule(grid Grid) error {
	if err := t.planner.Advance(grid.Now()); err != nil {
		return err
	}
	if t.planner.Contended() && t.ctx.Err() == nil {
		if budget := t.passBudget(); budget.Iterations != search.NoIterations {
			t.planner.Optimize(t.ctx, budget)
		}
	}
	err := t.planned.Schedule(grid)
	if recorder, records := grid.(ForecastGrid); records {
		t.foresee(recorder)
	}
	return err
}

// foresee gives a forecast to each job that has come since the last pass.
func (t *tabu) foresee(grid ForecastGrid) {
	for ; t.foreseen < t.submitted; t.foreseen++ {
		f, waits := t.planner.Forecast(t.names.ofJob(t.foreseen))
		if !waits {
			f = batch.Forecast{Median: grid.Now(), P90: grid.Now()}
		}
		grid.Forecast(t.foreseen, f)
	}
}

// passBudget turns a time budget into iterations: more than the default while the replay is ahead of an even pace
// over its jobs, and fewer when it is behind.
func (t *tabu) passBudget() search.Budget {
	iterations := cmp.Or(t.budget.Iterations, t.planner.QuickIterations())
	if t.budget.Time == 0 || iterations == search.NoIterations {
		return search.Budget{Iterations: iterations}
	}
	const steepness, tooLate = 6, 0.7 // a quarter ahead gives four times the search
	const leastSearches = 8           // one search gets at most this part of the time that is left, so that later ones have some
	left := t.budget.Time - time.Since(t.began)
	lead := float64(left) / float64(t.budget.Time) * float64(t.jobs) / float64(max(1, t.jobs-t.finished))
	paced := int64(min(float64(iterations)*math.Pow(lead, steepness), math.MaxInt32))
	if t.budget.Iterations > 0 {
		paced = min(paced, iterations)
	}
	if lead < tooLate || paced < 1 {
		return search.Budget{Iterations: search.NoIterations}
	}
	return search.Budget{Iterations: paced, Time: max(1, left/leastSearches)}
}
