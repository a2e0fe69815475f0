// Package planner keeps a live plan for a batch queue. Each job takes its earliest gap on arrival and is promised
// a latest start. Tabu search then reorders the plan and moves jobs between nodes without breaking a promise.
//
// The caller owns the clock. At each instant it calls Advance, reports what has happened, may call Optimize,
// and then starts what Dispatch returns. It comes back at NextStart if nothing happens sooner.
// A Planner is not safe for concurrent use, even to read it. A Clone is independent.
package planner

import (
	"fmt"
	"iter"
	"math"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
)

type (
	// Job is what Submit takes.
	Job = batch.Submission
	// Booking is a job's place in the plan.
	Booking = batch.Booking
)

// board keeps the bookings. The pooled board is the fast one, for plain jobs on pools of one resource.
// The node board does everything, and takes over for good when something calls for it.
type board interface {
	advance(rebase bool)
	// settle makes the bookings valid, and moves jobs up into any room that has opened.
	settle()
	settled() bool
	// find gives a job that has no booking the earliest spot there is.
	find(j *job) (found bool)
	book(slot int32)
	cancel(slot int32)
	// occupy gives a running job [from, to), whatever else is booked then. It frees the time if to is before from.
	occupy(j *job, from, to int64)
	// use counts a job as running, or for -1 as ended.
	use(j *job, sign int32)
	dispatch()
	firstStart() int64
	// booked yields the waiting jobs that have a spot, and brings that spot up to date.
	booked() iter.Seq[int32]
	// obstacle tells what keeps a job that is free to start from doing so.
	obstacle(j *job) batch.Reason
	// room bounds from above what one cluster has free of the main resource from now until a time.
	room(until int64) int64

	contended() bool
	quickIterations() int64
	defaultIterations() int64
	optimize(run *search.Run, effort int64)
	clone(p *Planner) board
}

// Planner plans the jobs of one queue.
type Planner struct {
	*machine
	options Options
	clock
	board board

	jobs      []job
	slots     map[string]int32
	vacant    []int32
	running   queue.Queue // by booked end
	users     map[string]*user
	usage     decayed // of all users
	shares    float64 // of all users
	predictor predictor

	searches uint64
	run      search.Run
	newcomer job
	started  []Booking
}

// New returns an empty plan whose clock reads now. Clusters.Nodes describes pooled clusters.
func New(nodes []batch.Node, now int64, options Options) (*Planner, error) {
	if err := options.validate(); err != nil {
		return nil, &Error{ErrInvalid, "options", err.Error()}
	}
	m, err := newMachine(nodes)
	if err != nil {
		return nil, err
	}
	p := &Planner{machine: m, options: options, slots: map[string]int32{}, users: map[string]*user{}, predictor: newPredictor()}
	if p.clock = (clock{now, now}); !inRange(now) {
		return nil, errTimeRange(now)
	}
	if m.pooled() {
		p.board = newPooled(p)
	} else {
		p.board = newPlaced(p)
	}
	return p, nil
}

// Advance sets the clock, which never goes back.
func (p *Planner) Advance(now int64) error {
	switch {
	case now == p.now:
		return nil
	case now < p.now:
		return &Error{ErrClock, "clock", fmt.Sprintf("it goes back from %d to %d", p.now, now)}
	case !inRange(now):
		return errTimeRange(now)
	}
	p.now = now
	rebase := now-p.origin > rebaseAfter
	if p.board.advance(rebase); rebase {
		p.origin = now
	}
	return nil
}

// Submit books a job in its earliest gap, on the fastest cluster if several tie. It promises the later of that start
// and the end of the grace period. A job that needs nodes that are down waits with a Start of batch.Never,
// and gets its promise when it gets a start. Only Plan and WhatIf give a Reason.
func (p *Planner) Submit(s Job) (Booking, error) {
	j, err := p.offer(&s)
	if err != nil {
		return Booking{}, err
	}
	p.enter(j, s.User)
	return p.booking(j), nil
}

// enter admits a job that has been located, and books its spot.
func (p *Planner) enter(j *job, user string) (slot int32) {
	slot = p.admit(j, user)
	p.board.book(slot)
	return slot
}

// offer finds the spot and the promise that a new job would get.
func (p *Planner) offer(s *Job) (*job, error) {
	j := &p.newcomer
	if err := p.newJob(s, j); err != nil {
		return nil, err
	}
	if j.constraints != nil {
		if err := p.resolve(j, s.After); err != nil {
			return nil, err
		}
		p.byNode()
	}
	p.extendOverruns(p.now - 1)
	return j, p.locate(j)
}

// locate gives a new job its earliest spot and its promise, unless it is blocked.
func (p *Planner) locate(j *job) error {
	if p.board.find(j) {
		j.promise = p.promiseFor(j, j.start)
	} else if j.state != blocked {
		return jobError(ErrHorizon, j.id, beyondHorizon)
	}
	return nil
}

// Cancel removes a waiting or running job. Jobs that depend on it no longer wait for it.
func (p *Planner) Cancel(id string) error {
	slot, known := p.slots[id]
	switch {
	case !known:
		return jobError(ErrNotFound, id, "it neither waits nor runs")
	case p.jobs[slot].state == running:
		p.stop(slot)
	default:
		p.board.cancel(slot)
	}
	p.forget(slot)
	return nil
}

// Dispatch returns the jobs that start now, and counts them as running. The next Dispatch reuses the slice.
func (p *Planner) Dispatch() []Booking {
	p.extendOverruns(p.now)
	p.started = p.started[:0]
	p.board.dispatch()
	return p.started
}

// NextStart is the earliest planned start. It is not set if no job has one.
func (p *Planner) NextStart() (time int64, set bool) {
	time = p.board.firstStart()
	return time, time != math.MaxInt64
}

func (p *Planner) waiting() int { return len(p.slots) - p.running.Len() }

func (p *Planner) booking(j *job) Booking {
	b := Booking{ID: j.id, Start: j.start, End: j.end, Promise: j.promise}
	switch {
	case j.state == blocked:
		b.Start, b.End, b.Reason = batch.Never, batch.Never, batch.ForDownNodes
	case j.constraints == nil:
		i := j.pool.index
		b.Cluster, b.Nodes = i, p.names[i:i+1:i+1]
	default:
		b.Cluster = p.classOf[j.parts[0].node].cluster
		for _, part := range j.parts {
			if b.Nodes = append(b.Nodes, p.names[part.node]); j.shape.spread {
				b.Shares = append(b.Shares, part.shares)
			}
		}
	}
	return b
}
