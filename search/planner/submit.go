package planner

import (
	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Submit books a job in its earliest gap, on the fastest cluster if several tie, as if jobs of lower tiers were not there.
// It promises the later of that start and the end of the grace period. A job that needs nodes that are down waits with
// a Start of batch.Never, and gets its promise when it gets a start. Only Plan and WhatIf give a Reason.
//
// The Nodes suit the job, but unless it starts now they only stand for their kind. Plan names nodes that are free then.
func (p *Planner) Submit(s Job) (Booking, error) {
	defer p.stopWatch(p.startWatch(), &p.counters.Booking)
	j, err := p.offerOne(&s)
	if err != nil {
		return Booking{}, err
	}
	return p.enter(j, s.User)[0], nil
}

func (p *Planner) offerOne(s *Job) (*job, error) {
	j := &p.newcomer
	if s.Gang != "" {
		return nil, jobError(ErrInvalid, s.ID, "it is in a gang; give all of the gang's jobs to SubmitGang")
	}
	if err := p.newJob(s, j, false); err != nil {
		return nil, err
	}
	return j, p.offer(j, s.After)
}

// offer finds the spot and the promise that a new job would get behind all others.
func (p *Planner) offer(j *job, after []string) error {
	if err := p.resolve(j, after); err != nil {
		return err
	}
	p.refine(j.Demand)
	switch {
	case p.locate(j, p.fleet.Now, true):
		return nil
	case j.state != blocked:
		return jobError(ErrHorizon, j.id, beyondHorizon)
	}
	return p.refuse(j)
}

// refine settles the plan on a layout that suits a demand.
func (p *Planner) refine(d nodeset.Demand) {
	if !p.fleet.Suits(d) {
		p.liftNamed()
		p.fleet.Refine(d, false)
	}
	p.extendOverruns(p.fleet.Now - 1)
	p.settle()
}

// refuse returns the error of a job that no nodes could hold, unless it is to wait for some.
func (p *Planner) refuse(j *job) error {
	if j.waitsForNodes || p.fleet.AnyDown() || p.fleet.Holds(j.Demand) {
		return nil
	}
	return jobError(ErrUnplaceable, j.id, misfit(j))
}

func misfit(j *job) string {
	if j.gang != nil {
		return "no way was found to fit the jobs of its gang together, in one cluster and under any limits"
	}
	return "no nodes fit it that its lists of nodes and its level of the topology allow"
}

// jumps reports whether a job that has been offered a spot may get a better one ahead of others.
func (p *Planner) jumps(j *job) bool {
	return j.state == waiting && p.outranks(j) && j.start > p.readyAt(j)
}

// enter adds a job that has been offered a spot, and returns its bookings until it is called again.
func (p *Planner) enter(j *job, user string) []Booking {
	var slot int32
	if p.jumps(j) {
		slot = p.jump(j, user)
		j = &p.jobs[slot]
		p.answer = p.appendBookings(p.answer[:0], j, p.suggest(j))
	} else {
		p.answer = p.appendBookings(p.answer[:0], j, p.suggest(j))
		slot = p.admit(j, user)
		if j.state == waiting {
			p.sites[j.cluster].book(slot, p.readyAt(j) == p.fleet.Now)
		}
	}
	p.counters.Submitted += int64(len(p.answer))
	if p.options.Objective.steers() {
		p.forecaster.fresh = append(p.forecaster.fresh, slot)
	}
	return p.answer
}

// jump admits a job and books all again by rank.
func (p *Planner) jump(j *job, user string) (slot int32) {
	j.state, j.latestStart, j.promised = blocked, batch.NoPromise, false
	slot, p.invalid = p.admit(j, user), true
	p.settle()
	if j := &p.jobs[slot]; j.flat {
		p.sites[j.cluster].refresh(slot)
	}
	return slot
}

// locate gives a job that has no booking its earliest spot from a time on, and a promise if it has none. If there is no spot for want of nodes,
// it marks the job blocked. Unless it is thorough, it may miss room that is idle now on a large machine.
func (p *Planner) locate(j *job, from int64, thorough bool) (found bool) {
	from, best := max(from, p.readyAt(j)), int32(asm.NoGap)
	j.state = blocked
	if from == batch.Never || j.gang != nil && !p.fleet.Holds(j.Demand) {
		return false
	}
	for _, s := range p.sites {
		if !j.FitsOn(s.index) {
			continue
		}
		by := min(best, p.fleet.Relative(p.fleet.Now+nodeset.Horizon-s.Duration(j.estimate)))
		start := s.find(j, p.fleet.Relative(from), by, thorough)
		if start < best || start != asm.NoGap && s.Speed > p.sites[j.cluster].Speed {
			best, j.parts, p.parts = start, p.parts, j.parts
			s.assign(j, p.fleet.Absolute(start))
		}
	}
	if best != asm.NoGap || p.fleet.Holds(j.Demand) {
		j.state = waiting
	}
	if best != asm.NoGap {
		p.setLatestStart(j)
	}
	return best != asm.NoGap
}
