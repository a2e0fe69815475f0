// Package planner keeps a live plan for a batch queue. Each job takes its earliest gap on arrival and is promised
// a latest start. Tabu search then reorders the plan without breaking a promise. A job's nodes are settled when it starts.
//
// The caller owns the clock. At each instant it calls Advance, reports what has happened, may call Optimize,
// and then starts what Dispatch returns. It comes back at NextStart if nothing happens sooner.
// A Planner is not safe for concurrent use, even to read it. A Clone is independent.
package planner

import (
	"errors"
	"fmt"
	"math"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

type (
	// Job is what Submit takes.
	Job = batch.Submission
	// Booking is a job's place in the plan.
	Booking = batch.Booking
)

// Planner plans the jobs of one queue.
type Planner struct {
	options Options
	fleet   *nodeset.Fleet
	longest int32   // the limit on estimates
	sites   []*site // by cluster
	backlog nodeset.Backlog
	repairs
	guesses

	jobs       []job
	slots      map[string]int32
	gangs      map[string]int32 // that wait, by name
	ranks      rankCounts
	warnings   []batch.Warning
	counters   Counters
	vacant     []int32
	tied       int     // jobs that have ties
	mostBoost  float64 // of any job since there was none
	users      users
	predictor  predictor
	workload   workload
	promises   promises
	survey     survey
	forecaster forecaster
	searches   uint64

	scratch
}

// scratch is kept only so that its memory is used again.
type scratch struct {
	listing     bool // the plan is being listed, so no job may be put back
	run         engine.Run
	tabu        tabuSearch
	filler      filler
	one         curves
	newcomer    job
	started     []Booking
	parts       []nodeset.Part
	nodes       []batch.Part
	allocations []allocation
	answer      []Booking
	freed       bool // a job that has just started was booked for longer than it may run
	boards      []*nodeset.Board
	taken       []int32
}

// New returns an empty plan whose clock reads now. Clusters.Nodes describes pooled clusters. With no nodes, jobs can wait for some.
func New(nodes []batch.Node, now int64, options Options) (*Planner, error) {
	return newPlanner(nodes, nil, now, options)
}

func newPlanner(nodes []batch.Node, limits []batch.Limit, now int64, options Options) (*Planner, error) {
	if err := options.validate(); err != nil {
		return nil, &Error{ErrInvalid, "options", err.Error()}
	}
	if len(nodes) > batch.MaxNodes {
		return nil, errNodeCount(len(nodes))
	}
	m, err := nodeset.NewMachine(nodes, limits)
	switch fault, _ := errors.AsType[*nodeset.NodeError](err); {
	case fault != nil && fault.Duplicate:
		return nil, nodeError(ErrDuplicate, fault.Node, fault.Cause)
	case fault != nil:
		return nil, nodeError(ErrInvalid, fault.Node, fault.Cause)
	case err != nil:
		return nil, &Error{ErrInvalid, "limits", err.Error()}
	case !inRange(now):
		return nil, errTimeRange(now)
	}
	p := &Planner{
		options: options, fleet: nodeset.NewFleet(m, now, options.Search.SIMD), longest: m.Clusters.LongestEstimate(),
		slots: map[string]int32{}, gangs: map[string]int32{}, users: newUsers(options.HalfLife), predictor: newPredictor(), forecaster: newForecaster(),
		guarded: noJob, survey: survey{at: math.MinInt64 / 2}, ranks: rankCounts{waiting: map[int64]int{}, left: m.Guarantees()},
	}
	for i := range m.Clusters {
		p.sites = append(p.sites, newSite(p, i))
	}
	return p, nil
}

func errNodeCount(nodes int) error {
	return &Error{ErrInvalid, "nodes", fmt.Sprintf("there are %d; give from 1 to %d", nodes, batch.MaxNodes)}
}

// Advance sets the clock, which never goes back.
func (p *Planner) Advance(now int64) error {
	switch {
	case now == p.fleet.Now:
		return nil
	case now < p.fleet.Now:
		return &Error{ErrClock, "clock", fmt.Sprintf("it goes back from %d to %d", p.fleet.Now, now)}
	case !inRange(now):
		return errTimeRange(now)
	}
	if p.fleet.Outdates(now) {
		p.liftNamed()
	}
	p.fleet.Advance(now)
	for _, s := range p.sites {
		p.invalid = p.invalid || s.firstStart() < now
		s.opened = s.opened || p.tied > 0 // an earliest start may have come
		if s.unpacked && !s.isDeep {
			s.loosen()
		}
		if s.current {
			s.filled.Advance(s.now())
		}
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
	case p.jobs[slot].gang != nil && len(p.jobs[slot].gang.members) > 1:
		return p.leaveGang(id)
	default:
		p.withdraw(slot)
	}
	p.forget(slot)
	return nil
}

// Dispatch returns the jobs that start now, and counts them as running. The next Dispatch reuses the slice.
func (p *Planner) Dispatch() []Booking {
	defer p.stopWatch(p.startWatch(), &p.counters.Dispatching)
	p.extendOverruns(p.fleet.Now)
	p.started = p.started[:0]
	for again := true; again; {
		p.repair()
		for _, s := range p.sites {
			s.startDue()
		}
		p.fillHoles()
		next, _ := p.NextStart()
		again, p.freed = next == p.fleet.Now || p.freed, false
	}
	p.noteFirstForecasts()
	return p.started
}

// NextStart is the earliest planned start. It is not set if no job has one.
func (p *Planner) NextStart() (time int64, set bool) {
	if p.lifted {
		p.settle()
	}
	time = math.MaxInt64
	for _, s := range p.sites {
		time = min(time, s.firstStart())
	}
	return time, time != math.MaxInt64
}

// settle makes the bookings valid, and moves jobs up into any room that has opened.
func (p *Planner) settle() {
	p.repair()
	for again := true; again; {
		for _, s := range p.sites {
			s.settle()
		}
		again = p.tied > 0 && !p.settled() // a job that moves up lets its dependants in other clusters follow
	}
}

func (p *Planner) settled() bool {
	for _, s := range p.sites {
		if s.loose {
			return false
		}
	}
	return !p.invalid && !p.lifted && !p.unranked()
}

func (p *Planner) waiting() int { return len(p.jobs) - len(p.vacant) - p.fleet.Running() }

// inRange reports whether sums of a time and any duration are safe.
func inRange(time int64) bool { return time >= -1<<60 && time <= 1<<60 }

func errTimeRange(now int64) error {
	return &Error{ErrInvalid, "clock", fmt.Sprintf("the time %d is beyond ±2^60; give times in seconds", now)}
}
