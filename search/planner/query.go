package planner

import (
	"maps"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Plan lists the waiting jobs in order of planned start, each with the reason that it waits, and on the nodes that it would get
// if all went as planned. Those that have no start come last.
func (p *Planner) Plan() []Booking { return p.bookings(func(*job) bool { return true }) }

// Broken lists the waiting jobs whose promise cannot be kept, because of a higher tier, a lost node, an overrun, a new reservation
// or a caller that came late. A job may leave the list when room opens.
func (p *Planner) Broken() []Booking {
	return p.bookings(func(j *job) bool {
		return j.state == waiting && j.start > j.promise() || j.state == blocked && j.promise() != batch.NoPromise
	})
}

func (p *Planner) bookings(wanted func(*job) bool) (list []Booking) {
	p.extendOverruns(p.fleet.Now - 1)
	p.settle()
	p.listing = true
	for p.fillHoles() {
		p.settle()
	}
	p.listing = false
	slots, e := p.booked(nil), p.newExplainer()
	if slices.ContainsFunc(slots, func(slot int32) bool { return wanted(&p.jobs[slot]) }) {
		p.name(slots)
		p.takeSurvey()
	}
	for _, slot := range slots {
		j := &p.jobs[slot]
		if wanted(j) {
			list = e.appendExplained(list, j, j.allocations)
		}
		j.allocations = nil
	}
	for slot := range p.jobs {
		if j := &p.jobs[slot]; j.state == blocked && wanted(j) {
			list = p.appendBookings(list, j, nil)
		}
	}
	return list
}

// WhatIf returns what Submit would, without adding the job.
func (p *Planner) WhatIf(s Job) (Booking, error) {
	if err := p.newJob(&s, &p.newcomer, false); err != nil {
		return Booking{}, err
	}
	host := p
	if p.unsettled() || !p.fleet.Suits(p.newcomer.Demand) || p.outranks(&p.newcomer) {
		host = p.Clone()
	}
	j, err := host.offerOne(&s)
	if err != nil {
		return Booking{}, err
	}
	if host.jumps(j) {
		slot := host.jump(j, s.User)
		j = &host.jobs[slot]
	}
	return host.newExplainer().appendExplained(nil, j, host.suggest(j))[0], nil
}

// Room is at least the CPU, or other main resource, that a job could get if it started now and ran until a time.
// It is a quick test for the jobs that are not worth a WhatIf.
func (p *Planner) Room(until int64) (most int64) {
	if p.unsettled() {
		return math.MaxInt64
	}
	p.settle()
	now := p.fleet.Now
	for _, s := range p.sites {
		most = max(most, s.board().Spare(p.fleet.Span(now, min(max(until, now+1), now+nodeset.Horizon))))
	}
	return most
}

// Clone returns a planner that shares nothing that changes, and that answers the same calls in the same way.
func (p *Planner) Clone() *Planner {
	c := new(*p)
	c.forecaster.classes, c.forecaster.fresh = maps.Clone(p.forecaster.classes), slices.Clone(p.forecaster.fresh)
	c.scratch, c.fleet, c.backlog, c.order = scratch{}, p.fleet.Clone(), p.backlog.Clone(), slices.Clone(p.order)
	c.jobs, c.slots, c.vacant, c.users = slices.Clone(p.jobs), maps.Clone(p.slots), slices.Clone(p.vacant), p.users.clone()
	c.gangs, c.ranks.waiting, c.ranks.left = maps.Clone(p.gangs), maps.Clone(p.ranks.waiting), slices.Clone(p.ranks.left)
	parts := 0
	for i := range c.jobs {
		parts += len(c.jobs[i].parts)
	}
	all := make([]nodeset.Part, 0, parts)
	for i := range c.jobs {
		j := &c.jobs[i]
		all = append(all, j.parts...)
		j.parts, j.draft = slices.Clip(all[len(all)-len(j.parts):]), nil
		if j.user != nil {
			j.user = c.users.named[j.user.name]
		}
		if j.ties != nil {
			j.ties = &ties{j.earliest, j.deadline, slices.Clone(j.after), slices.Clone(j.before), j.named}
		}
	}
	c.sites = nil
	for _, s := range p.sites {
		c.sites = append(c.sites, s.clone(c))
	}
	return c
}
