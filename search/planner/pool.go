package planner

import (
	"math"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// flatWork bounds (waiting + 32) × (waiting + running), which a refill's cost follows, for a plan that is kept flat.
// At the bound a refill takes some 20 µs, about what an event costs in a deep plan.
const flatWork = 1 << 17

// pool is the plan of one cluster. Its waiting jobs are kept in one of two forms.
//
// A short plan is flat: the ledger holds only the running jobs, and the waiting ones are filled into a copy of it
// whenever room opens. A long plan is deep: every job is booked in the ledger, and they move up a few at a time.
// Either way the bookings are always valid, and moving them up in order of start never delays one.
type pool struct {
	batch.Cluster
	planner *pooled
	index   int
	ledger  *timeline.Ledger
	idle    int32
	running int

	isDeep bool
	flat   order             // by start
	filled timeline.Timeline // the ledger and the flat jobs, if current

	deep       queue.Queue   // by start; each Duration is an estimate
	moving     []queue.Entry // deep jobs that are out of the queue while they move
	credit     int64         // jobs that a pass over the whole plan may take
	urgent     []ranked      // valid from nextUrgent on
	nextUrgent int
	oldest     int64 // the earliest submission at the last reorder

	current bool // filled is up to date
	loose   bool // room has opened, so jobs may move up
	upset   bool // an overrun or a missed start has made the bookings invalid
	opened  bool // a job from deep in the plan or from another cluster may now fit
}

func newPool(p *pooled, c batch.Cluster, index int) *pool {
	simd := p.options.Search.SIMD
	return &pool{Cluster: c, planner: p, index: index, ledger: timeline.NewLedger(c.Procs, simd), idle: c.Procs, oldest: math.MaxInt64, deep: queue.Queue{SIMD: simd}}
}

func (p *pool) duration(estimate int32) int32 { return int32(p.Duration(estimate)) }

func (p *pool) now() int32 { return p.planner.relative(p.planner.now) }

func (p *pool) waiting() int { return p.flat.len() + p.deep.Len() }

func (p *pool) firstStart() int64 {
	switch {
	case p.flat.len() > 0:
		return p.planner.absolute(p.flat.starts[0])
	case p.deep.Len() > 0:
		return p.deep.At(queue.Position{}).Key
	}
	return math.MaxInt64
}

// advance follows the planner's clock. With rebase it also moves the ledger's origin to the present.
func (p *pool) advance(rebase bool) {
	p.upset = p.upset || p.firstStart() < p.planner.now
	if rebase {
		p.deepen()
	}
	now := min(p.now(), timeline.Forever-1)
	p.ledger.Advance(now)
	if rebase {
		p.ledger.Shift()
	} else if p.current {
		p.filled.Advance(now)
	}
}

// gap finds the earliest gap for a new job.
func (p *pool) gap(procs, duration int32) (start int32, found bool) {
	if p.settle(); p.isDeep {
		start, found = p.ledger.Gap(procs, duration, p.now())
	} else {
		start, found = p.filled.Gap(procs, duration, p.now())
	}
	return start, found && start+duration-p.now() <= horizon
}

// book adds a waiting job, in a gap of a settled plan.
func (p *pool) book(slot, start int32) {
	if p.isDeep {
		e := p.entry(slot, p.planner.absolute(start))
		p.hold(e)
		p.enqueue(e)
		p.credit += eventCredit
		return
	}
	j := &p.planner.jobs[slot]
	j.pool = p
	duration := p.duration(j.estimate)
	p.filled.Add(start, start+duration, -j.procs)
	p.flat.append(slot, j.procs, duration, start)
	p.flat.sort(p.flat.len() - 1)
}

// assign records a job's spot.
func (p *pool) assign(j *job, start int64) {
	j.pool, j.start, j.end = p, start, start+p.Duration(j.estimate)
}

// settle makes the bookings valid, chooses the plan's form, and moves jobs up into any room that has opened.
func (p *pool) settle() {
	if p.upset {
		p.replan()
	}
	if work := int64(p.waiting()+32) * int64(p.waiting()+p.running); work > flatWork {
		p.deepen()
	} else if p.isDeep && work < flatWork/2 {
		p.flatten(p.deep.Len())
		p.isDeep, p.urgent, p.nextUrgent, p.oldest = false, p.urgent[:0], 0, math.MaxInt64
	}
	if !p.isDeep && !p.current {
		p.refill()
	}
	if p.isDeep && p.loose {
		p.compress()
	}
	p.loose = false
}

// refill places the flat jobs again in order of start.
func (p *pool) refill() {
	p.ledger.CopyTo(&p.filled, timeline.Forever)
	f := &p.flat
	p.current = p.filled.Fill(f.procs, f.durations, f.starts, f.starts) == f.len()
	f.sort(0)
	if !p.current {
		p.deepen() // an overrun has pushed a job's end past Forever, which only the ledger tolerates
	}
}

// startDue launches the jobs that are planned for now.
func (p *pool) startDue() {
	// Moving jobs up can wait while none of them fits the idle processors.
	if p.upset || p.loose && p.fits(p.idle) {
		p.settle()
	}
	due, now := 0, p.now()
	for f := &p.flat; due < f.len() && f.starts[due] == now; due++ {
		p.ledger.Add(now, now+f.durations[due], -f.procs[due])
		p.assign(&p.planner.jobs[f.slots[due]], p.planner.now)
		p.planner.launch(f.slots[due])
	}
	p.flat.delete(0, due)
	for p.isDeep && p.firstStart() == p.planner.now {
		p.planner.launch(p.dequeue(queue.Position{}).Job)
	}
}

// fits reports whether any waiting job is at most procs wide.
func (p *pool) fits(procs int32) bool {
	if procs == 0 {
		return false
	}
	if p.isDeep {
		_, found := p.deep.FirstFit(queue.Position{}, queue.Hole{Narrow: procs})
		return found
	}
	return p.planner.options.Search.SIMD.FirstFit(p.flat.procs, p.flat.durations, procs, 0, 0) < p.flat.len()
}
