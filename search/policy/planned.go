package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

// planned follows a planner. Alone it is conservative backfilling: every job is promised its first gap.
type planned struct{ planner *planner.Planner }

// name and number convert between the simulator's numbers and the planner's names.
func name(number int32) string { return strconv.Itoa(int(number)) }

func number(name string) int32 {
	n, _ := strconv.Atoi(name) // name made it
	return int32(n)
}

func newConservative(_ context.Context, clusters batch.Clusters, options Options) (Policy, error) {
	p, err := planner.New(clusters.Nodes(), -batch.MaxTime, planner.Options{Search: options.Planner.Search})
	return &planned{p}, err
}

func (p *planned) Submit(grid Grid, job Job) error {
	if err := p.planner.Advance(grid.Now()); err != nil {
		return err
	}
	booking, err := p.planner.Submit(planner.Job{ID: name(job.ID), Procs: job.Procs, Estimate: job.Estimate, User: name(job.User)})
	if fault, ok := errors.AsType[*planner.Error](err); ok {
		return fmt.Errorf("%w: %s", fault.Kind, fault.Cause) // the simulator knows the job by another name
	}
	grid.Promise(job.ID, booking.Promise)
	return nil
}

func (p *planned) Finish(grid Grid, job Job, _ int, _ int64) error {
	if err := p.planner.Advance(grid.Now()); err != nil {
		return err
	}
	return p.planner.Finish(name(job.ID))
}

func (p *planned) Schedule(grid Grid) error {
	if err := p.planner.Advance(grid.Now()); err != nil {
		return err
	}
	for _, booking := range p.planner.Dispatch() {
		grid.Start(number(booking.ID), booking.Cluster)
	}
	if next, waiting := p.planner.NextStart(); waiting {
		grid.WakeAt(next)
	}
	return nil
}

// tabu improves the plan before each pass in which that could change what starts.
type tabu struct {
	planned
	ctx    context.Context
	budget search.Budget

	began          time.Time
	jobs, finished int
}

func newTabu(ctx context.Context, clusters batch.Clusters, options Options) (Policy, error) {
	if options.Planner.Search.Iterations == search.NoIterations {
		options.Planner.Objective = planner.Objective{} // so that a deep plan is not reordered either
	}
	p, err := planner.New(clusters.Nodes(), -batch.MaxTime, options.Planner)
	return &tabu{planned: planned{p}, ctx: ctx, budget: options.Planner.Search.Budget, began: time.Now(), jobs: max(1, options.Jobs)}, err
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
	return t.planned.Schedule(grid)
}

// passBudget turns a time budget into iterations: more than the default while the replay is ahead of an even pace
// over its jobs, and fewer when it is behind.
func (t *tabu) passBudget() search.Budget {
	iterations := cmp.Or(t.budget.Iterations, t.planner.QuickIterations())
	if t.budget.Time == 0 || iterations == search.NoIterations {
		return search.Budget{Iterations: iterations}
	}
	const steepness, tooLate = 6, 0.7 // a quarter ahead gives four times the search
	left := t.budget.Time - time.Since(t.began)
	lead := float64(left) / float64(t.budget.Time) * float64(t.jobs) / float64(max(1, t.jobs-t.finished))
	paced := int64(min(float64(iterations)*math.Pow(lead, steepness), math.MaxInt32))
	if t.budget.Iterations > 0 {
		paced = min(paced, iterations)
	}
	if lead < tooLate || paced < 1 {
		return search.Budget{Iterations: search.NoIterations}
	}
	return search.Budget{Iterations: paced, Time: max(1, left/8)}
}
