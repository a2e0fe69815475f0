package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/snapshot"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

var errNotSaved = errors.New("the state is not saved")

func lacks(q *request, argument string) error {
	return fmt.Errorf("%q needs %s", q.Op, argument)
}

// perform makes one call of the planner, which changes nothing if it fails.
func (s *Server) perform(ctx context.Context, q *request, r *reply) (err error) {
	p := s.planner
	switch q.Op {
	case "submit", "what_if", "update":
		return s.performOnJob(q, r)
	case "advance":
		if q.Now == nil {
			return lacks(q, `"now"`)
		}
		return p.Advance(*q.Now)
	case "submit_gang":
		if slices.ContainsFunc(q.Jobs, func(j planner.Job) bool { return j.ID == "" }) {
			return lacks(q, `"jobs" that each have an "id"`)
		}
		r.Jobs, err = p.SubmitGang(q.Jobs...)
	case "finish":
		return p.Finish(q.ID)
	case "cancel":
		return p.Cancel(q.ID)
	case "started":
		if q.Running.ID == "" {
			return lacks(q, `"running", with an "id"`)
		}
		return p.Started(q.Running)
	case "extend":
		return p.Extend(q.ID, q.End)
	case "optimize":
		return s.optimize(ctx, q, r)
	case "dispatch":
		r.Jobs = list(p.Dispatch())
		if next, set := p.NextStart(); set {
			r.NextStart = &next
		}
	case "victims":
		r.Victims, err = p.Victims(q.ID)
	case "preempt":
		return p.Preempt(q.ID, q.Victims)
	default:
		return s.performOnPlan(q, r)
	}
	return err
}

// list is never nil, so that it is written.
func list(bookings []planner.Booking) []planner.Booking {
	return append([]planner.Booking{}, bookings...)
}

func (s *Server) performOnJob(q *request, r *reply) (err error) {
	var booking planner.Booking
	switch {
	case q.Job.ID == "":
		return lacks(q, `a "job" with an "id"`)
	case q.Op == "update":
		return s.planner.Update(q.Job)
	case q.Op == "submit":
		booking, err = s.planner.Submit(q.Job)
	default:
		booking, err = s.planner.WhatIf(q.Job)
	}
	r.Job = &booking
	return err
}

func (s *Server) optimize(ctx context.Context, q *request, r *reply) error {
	const longest = 24 * 3600
	if q.Iterations < 0 || q.Seconds < 0 || q.Seconds > longest {
		return lacks(q, `"iterations" and "seconds" that are not negative, and no more than a day`)
	}
	budget := search.Budget{Iterations: q.Iterations, Time: time.Duration(q.Seconds * float64(time.Second))}
	if budget == (search.Budget{}) {
		budget.Iterations = s.planner.QuickIterations()
	}
	r.Cost = new(s.planner.Optimize(ctx, budget).Cost)
	return nil
}

func (s *Server) performOnPlan(q *request, r *reply) error {
	switch p := s.planner; q.Op {
	case "plan":
		r.Jobs = list(p.Plan())
	case "broken":
		r.Jobs = list(p.Broken())
	case "forecast":
		forecast, waits := p.Forecast(q.ID)
		if !waits {
			return &planner.Error{Kind: planner.ErrNotFound, Item: fmt.Sprintf("job %q", q.ID), Cause: "it is not waiting"}
		}
		r.Forecast = &forecast
	case "counters":
		r.Counters = new(p.Counters())
	case "snapshot":
		r.Snapshot = p.Snapshot()
	case "load":
		return s.load(q, r)
	case "save":
		if s.store == nil {
			return fmt.Errorf("%w: start the server with a file for it", errNotSaved)
		}
		if err := s.store(p); err != nil {
			return fmt.Errorf("%w: %w", errNotSaved, err)
		}
	default:
		return s.performOnMachine(q, r)
	}
	return nil
}

func (s *Server) load(q *request, r *reply) error {
	if len(q.Snapshot) == 0 {
		return lacks(q, `a "snapshot"`)
	}
	state, err := snapshot.Read(bytes.NewReader(q.Snapshot))
	if err != nil {
		return err
	}
	p, unplaceable, err := planner.Load(state, s.options)
	if err != nil {
		return err
	}
	s.planner, r.Unplaceable, r.Warnings = p, unplaceable, append([]batch.Warning{}, p.Warnings()...)
	return nil
}

func (s *Server) performOnMachine(q *request, r *reply) error {
	switch p := s.planner; q.Op {
	case "add_nodes":
		if len(q.Nodes) == 0 {
			return lacks(q, `"nodes"`)
		}
		return p.AddNodes(q.Nodes...)
	case "remove_nodes":
		if len(q.Names) == 0 {
			return lacks(q, `"names"`)
		}
		return p.RemoveNodes(q.Names...)
	case "node_down":
		return p.NodeDown(q.Name)
	case "node_up":
		return p.NodeUp(q.Name)
	case "set_limits":
		if q.Limits == nil {
			return lacks(q, `"limits", which may be an empty list`)
		}
		err := p.SetLimits(q.Limits)
		r.Warnings = p.Warnings()
		return err
	case "reserve":
		if q.Reservation == nil {
			return lacks(q, `a "reservation"`)
		}
		return p.Reserve(*q.Reservation)
	case "unreserve":
		return p.Unreserve(q.Name)
	case "set_user":
		return p.SetUser(q.Name, q.Shares, q.Usage)
	}
	return fmt.Errorf(`the operation %.40q is unknown; give an "op" such as "submit" or "dispatch"`, q.Op)
}
