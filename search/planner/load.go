package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
)

// DefaultHalfLife is the fair-share half-life of a snapshot that has usage or shares, unless the options give one.
const DefaultHalfLife = 7 * 24 * 3600

// Result is a plan and the search that improved it.
type Result struct {
	batch.Plan
	search.Result
}

// Solve plans a snapshot and improves the plan within the budget of the options.
func Solve(ctx context.Context, s *batch.Snapshot, options Options) (Result, error) {
	began := time.Now()
	p, unplaceable, err := Load(s, options)
	if err != nil {
		return Result{}, err
	}
	budget := options.Search.Budget
	if budget.Time > 0 {
		budget.Time = max(1, budget.Time-time.Since(began))
	}
	r := Result{batch.Plan{Jobs: []Booking{}, Unplaceable: unplaceable, Broken: []string{}}, p.Optimize(ctx, budget)}
	for _, b := range p.Plan() {
		if b.Start == batch.Never {
			r.Unplaceable = append(r.Unplaceable, unplanned(b, len(s.Down) > 0))
		} else {
			r.Jobs = append(r.Jobs, b)
		}
		if b.Start > b.Promise {
			r.Broken = append(r.Broken, b.ID)
		}
	}
	return r, nil
}

func unplanned(b Booking, nodesAreDown bool) batch.Unplaceable {
	u := batch.Unplaceable{ID: b.ID, Reason: beyondHorizon}
	if nodesAreDown {
		u.Reason = "it, or a job that it depends on, needs nodes that are down"
	}
	if b.Promise != batch.NoPromise {
		u.Promise = &b.Promise
	}
	return u
}

// Load returns a planner in the state of a snapshot, and the queued jobs that can never run.
// Jobs keep the start, nodes and promise that the snapshot gives them where they can. The rest then take their gaps
// by priority, and then in order of submission.
func Load(s *batch.Snapshot, options Options) (*Planner, []batch.Unplaceable, error) {
	if len(s.Usage)+len(s.Shares) > 0 {
		options.HalfLife = cmp.Or(options.HalfLife, DefaultHalfLife)
	}
	p, err := New(s.Nodes, s.Now, options)
	if err != nil {
		return nil, nil, err
	}
	if err := p.loadMachine(s); err != nil {
		return nil, nil, err
	}
	order, err := p.queueOrder(s.Queue)
	if err != nil {
		return nil, nil, err
	}
	unplaceable, err := p.loadQueue(order)
	if err != nil {
		return nil, nil, err
	}
	return p, unplaceable, nil
}

func (p *Planner) loadMachine(s *batch.Snapshot) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.Usage)), slices.Sorted(maps.Keys(s.Shares))) {
		shares, given := s.Shares[name]
		if !given {
			shares = 1
		}
		if err := p.SetUser(name, shares, s.Usage[name]); err != nil {
			return err
		}
	}
	for _, r := range s.Running {
		if err := p.Started(r); err != nil {
			return err
		}
	}
	for _, r := range s.Reservations {
		if err := p.Reserve(r); err != nil {
			return err
		}
	}
	for _, name := range s.Down {
		if err := p.NodeDown(name); err != nil {
			return err
		}
	}
	p.extendOverruns(p.now)
	return nil
}

func (p *Planner) submitOf(q *batch.Queued) int64 {
	if q.Submit == nil {
		return p.now
	}
	return *q.Submit
}

// queueOrder sorts the queue by priority and submission, with each job after those that it depends on.
func (p *Planner) queueOrder(queue []batch.Queued) ([]*batch.Queued, error) {
	byID, sorted := make(map[string]*batch.Queued, len(queue)), make([]*batch.Queued, len(queue))
	for i := range queue {
		q := &queue[i]
		if q.ID == "" {
			return nil, &Error{ErrInvalid, fmt.Sprintf("job %d of the queue", i+1), "it has no id"}
		} else if byID[q.ID] != nil {
			return nil, jobError(ErrDuplicate, q.ID, "it is in the queue twice; give each job its own id")
		}
		byID[q.ID], sorted[i] = q, q
	}
	slices.SortStableFunc(sorted, func(a, b *batch.Queued) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(p.submitOf(a), p.submitOf(b)))
	})
	order, done := make([]*batch.Queued, 0, len(queue)), make(map[*batch.Queued]bool, len(queue))
	var visit func(q *batch.Queued) error
	visit = func(q *batch.Queued) error {
		if finished, seen := done[q]; seen && !finished {
			return jobError(ErrCycle, q.ID, "it is in a cycle of dependencies; remove one of them")
		} else if seen || q == nil {
			return nil
		}
		done[q] = false
		for _, id := range q.After {
			if err := visit(byID[id]); err != nil {
				return err
			}
		}
		done[q], order = true, append(order, q)
		return nil
	}
	for _, q := range sorted {
		if err := visit(q); err != nil {
			return nil, err
		}
	}
	return order, nil
}

func (p *Planner) loadQueue(order []*batch.Queued) ([]batch.Unplaceable, error) {
	if slices.ContainsFunc(order, func(q *batch.Queued) bool { return q.Promise != nil || q.Start != nil }) {
		p.byNode()
	}
	unplaceable, left := []batch.Unplaceable{}, map[string]bool{}
	var lifted []int32
	for _, q := range order {
		slot, err := p.loadJob(q, left)
		if fault, ok := errors.AsType[*Error](err); ok && (errors.Is(err, ErrUnplaceable) || errors.Is(err, ErrHorizon)) {
			unplaceable, left[q.ID] = append(unplaceable, batch.Unplaceable{ID: q.ID, Reason: fault.Cause, Promise: q.Promise}), true
		} else if err != nil {
			return nil, err
		} else if p.jobs[slot].state == blocked {
			lifted = append(lifted, slot)
		}
	}
	if len(lifted) > 0 {
		b := p.byNode()
		planned := func(slot int32) int64 {
			if j := &p.jobs[slot]; j.parts != nil {
				return j.start
			}
			return p.jobs[slot].promise
		}
		slices.SortStableFunc(lifted, func(x, y int32) int { return cmp.Compare(planned(x), planned(y)) })
		b.replanInOrder(append(slices.Collect(b.booked()), lifted...))
	}
	return unplaceable, nil
}

// loadJob books a job on the pooled board. On the node board it only admits it, to be booked with the others.
func (p *Planner) loadJob(q *batch.Queued, left map[string]bool) (int32, error) {
	j := &p.newcomer
	if err := p.newJob(&q.Submission, j); err != nil {
		return 0, err
	}
	if q.Held {
		return 0, jobError(ErrUnplaceable, q.ID, "it is held")
	}
	if i := slices.IndexFunc(q.After, func(id string) bool { return left[id] }); i >= 0 {
		return 0, jobError(ErrUnplaceable, q.ID, fmt.Sprintf("it depends on %q, which is not planned", q.After[i]))
	}
	for _, time := range []*int64{q.Submit, q.Start, q.Promise} {
		if time != nil && (*time < p.now-horizon || *time > p.now+horizon) {
			return 0, jobError(ErrInvalid, q.ID, fmt.Sprintf("the time %d is more than 60 years from now, %d; give times in seconds", *time, p.now))
		}
	}
	j.submit = min(p.submitOf(q), p.now)
	if j.constraints == nil && p.submitOf(q) > p.now {
		p.byNode()
		return p.loadJob(q, left)
	}
	if j.constraints == nil {
		if err := p.locate(j); err != nil {
			return 0, err
		}
		return p.enter(j, q.User), nil
	}
	p.byNode()
	if j.state, j.earliest = blocked, max(j.earliest, p.submitOf(q)); q.Promise != nil {
		j.promise = *q.Promise
	}
	if err := errors.Join(p.resolve(j, q.After), p.recall(j, q)); err != nil {
		return 0, err
	}
	return p.admit(j, q.User), nil
}

// recall gives a job the spot of an earlier plan, if that still suits it.
func (p *Planner) recall(j *job, q *batch.Queued) error {
	nodes, err := p.numbersOf(fmt.Sprintf("job %q", q.ID), q.Nodes)
	if err != nil || q.Start == nil || len(nodes) == 0 {
		return err
	}
	var parts []part
	lack, cluster := int64(j.shape.shares), p.classOf[nodes[0]].cluster
	for i, node := range nodes {
		c, shares := p.classOf[node], int32(1)
		if i < len(q.Shares) {
			shares = q.Shares[i]
		}
		if !slices.Contains(j.shape.classes, c) || c.cluster != cluster || shares < 1 || shares > j.shape.room(c, c.capacity) {
			return nil
		}
		parts, lack = append(parts, part{node, shares}), lack-int64(shares)
	}
	if lack == 0 {
		j.spot = spot{*q.Start, *q.Start + p.clusters[cluster].Duration(j.estimate), parts}
	}
	return nil
}
