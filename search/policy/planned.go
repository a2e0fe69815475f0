package policy

import (
	"context"
	"errors"
	"fmt"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner"
)

// planned follows a planner. Alone it is conservative backfilling: every job is promised its first gap.
type planned struct {
	planner *planner.Planner
	onNodes bool
	guesses bool // the planner is told of jobs that have no limit, and not of the one that stands in
	names   names
	ruleOf  func(job int32) *batch.Rule // nil unless there are tiers
}

func newPlanned(clusters batch.Clusters, o Options) (p planned, err error) {
	p.onNodes = o.Nodes != nil
	if !p.onNodes {
		o.Nodes = clusters.Nodes()
	}
	if o.HasTiers {
		p.ruleOf = o.RuleOf
	}
	p.planner, err = planner.New(o.Nodes, -batch.MaxTime, o.Planner)
	if err == nil && len(o.Limits) > 0 {
		err = p.planner.SetLimits(o.Limits)
	}
	return p, err
}

func newConservative(_ context.Context, clusters batch.Clusters, options Options) (Policy, error) {
	options.Planner = planner.Options{Search: options.Planner.Search}
	p, err := newPlanned(clusters, options)
	return &p, err
}

func (p *planned) submission(grid Grid, job Job) planner.Job {
	s := planner.Job{ID: p.names.ofJob(job.ID), Procs: job.Procs, Estimate: job.Estimate, User: p.names.ofUser(job.User)}
	if job.Unlimited && p.guesses {
		s.Estimate = 0
	}
	if p.ruleOf != nil {
		s.Tier = p.ruleOf(job.ID).Tier
	}
	if p.onNodes {
		s.Procs, s.Request = 0, grid.Request(job.ID)
	}
	return s
}

func (p *planned) Submit(grid Grid, job Job) error {
	if err := p.planner.Advance(grid.Now()); err != nil {
		return err
	}
	booking, err := p.planner.Submit(p.submission(grid, job))
	if err == nil {
		grid.Promise(job.ID, booking.Promise)
	} else if fault, ok := errors.AsType[*planner.Error](err); ok {
		return fmt.Errorf("%w: %s", fault.Kind, fault.Cause) // the simulator knows the job by another name
	}
	return err
}

func (p *planned) NodeDown(grid Grid, node string, killed []Job) error {
	err := errors.Join(p.planner.Advance(grid.Now()), p.planner.NodeDown(node))
	for _, job := range killed {
		err = errors.Join(err, p.planner.Cancel(p.names.ofJob(job.ID)))
	}
	for i := 0; i < len(killed) && err == nil; i++ {
		_, err = p.planner.Submit(p.submission(grid, killed[i]))
	}
	return err
}

func (p *planned) NodeUp(grid Grid, node string) error {
	return errors.Join(p.planner.Advance(grid.Now()), p.planner.NodeUp(node))
}

func (p *planned) Finish(grid Grid, job Job, _ int, _ int64) error {
	if err := p.planner.Advance(grid.Now()); err != nil {
		return err
	}
	return p.planner.Finish(p.names.ofJob(job.ID))
}

func (p *planned) Schedule(grid Grid) error {
	if err := p.planner.Advance(grid.Now()); err != nil {
		return err
	}
	for _, booking := range p.planner.Dispatch() {
		job := number(booking.ID)
		if booking.Start > booking.Promise {
			grid.Withdraw(job)
		}
		if p.onNodes {
			grid.Place(job, booking.Nodes, booking.Shares)
		} else {
			grid.Start(job, booking.Cluster)
		}
	}
	if next, waiting := p.planner.NextStart(); waiting {
		grid.WakeAt(next)
	}
	return nil
}
