package planner

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// Plan lists the waiting jobs in order of planned start, each with the reason that it waits.
// Those that have no start come last.
func (p *Planner) Plan() []Booking { return p.list(func(*job) bool { return true }) }

// Broken lists the waiting jobs whose promise cannot be kept, because of a lost node, an overrun, a new reservation
// or a caller that came late. A job may leave the list when room opens.
func (p *Planner) Broken() []Booking {
	return p.list(func(j *job) bool { return j.start > j.promise || j.state == blocked && j.promise != batch.NoPromise })
}

func (p *Planner) list(wanted func(*job) bool) (list []Booking) {
	p.extendOverruns(p.now - 1)
	p.board.settle()
	for slot := range p.board.booked() {
		if j := &p.jobs[slot]; wanted(j) {
			list = append(list, p.explained(j))
		}
	}
	for slot := range p.jobs {
		if j := &p.jobs[slot]; j.state == blocked && wanted(j) {
			list = append(list, p.booking(j))
		}
	}
	slices.SortStableFunc(list, func(a, b Booking) int { return cmp.Compare(a.Start, b.Start) })
	return list
}

// WhatIf returns what Submit would, without adding the job.
func (p *Planner) WhatIf(s Job) (Booking, error) {
	// It asks a clone if the question would move jobs up before the caller has reported all, or end the fast board.
	host := p
	_, isPooled := p.board.(*pooled)
	if !p.board.settled() || p.overdue(p.now-1) || isPooled && p.newJob(&s, &p.newcomer) == nil && p.newcomer.constraints != nil {
		host = p.Clone()
	}
	j, err := host.offer(&s)
	if err != nil {
		return Booking{}, err
	}
	return host.explained(j), nil
}

// Room is at least the CPU, or other main resource, that a job could get if it started now and ran until a time.
// It is a quick test for the jobs that are not worth a WhatIf.
func (p *Planner) Room(until int64) int64 {
	if !p.board.settled() || p.overdue(p.now-1) {
		return math.MaxInt64
	}
	return p.board.room(min(max(until, p.now+1), p.now+horizon))
}

func (p *Planner) explained(j *job) Booking {
	b := p.booking(j)
	switch {
	case j.state == blocked:
	case j.start == p.now:
		b.Reason = batch.Ready
	case j.constraints != nil && len(j.after) > 0:
		b.Reason = batch.ForDependency
	case j.constraints != nil && j.earliest > p.now:
		b.Reason = batch.ForEarliest
	default:
		b.Reason = p.board.obstacle(j)
	}
	return b
}

// Clone returns a planner that shares nothing that changes, and that answers the same calls in the same way.
func (p *Planner) Clone() *Planner {
	c := &Planner{
		machine: p.machine, options: p.options, clock: p.clock, usage: p.usage, shares: p.shares, predictor: p.predictor, searches: p.searches,
		jobs: slices.Clone(p.jobs), slots: maps.Clone(p.slots), vacant: slices.Clone(p.vacant), running: p.running.Clone(),
		users: make(map[string]*user, len(p.users)),
	}
	for name, u := range p.users {
		c.users[name] = new(*u)
	}
	for i := range c.jobs {
		j := &c.jobs[i]
		if j.user = c.users[j.user.name]; j.constraints != nil {
			j.constraints = new(*j.constraints)
			j.after, j.before = slices.Clone(j.after), slices.Clone(j.before)
		}
	}
	c.board = p.board.clone(c)
	return c
}
