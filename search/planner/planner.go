// Package planner keeps a live plan for a batch queue. Each job takes its earliest gap on arrival and is promised
// a latest start. Tabu search then reorders the plan and moves jobs between clusters without breaking a promise.
//
// The caller owns the clock. At each instant it calls Advance, reports ends with Finish and arrivals with Submit,
// may call Optimize, and then starts what Dispatch returns. It comes back at NextStart if nothing happens sooner.
// A Planner is not safe for concurrent use.
package planner

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// The errors that a Planner returns wrap one of these. A call that fails changes nothing.
var (
	ErrInvalid  = errors.New("invalid request")
	ErrNotFound = errors.New("no such job")
	ErrTooWide  = errors.New("no cluster is large enough")
	ErrHorizon  = errors.New("the plan would reach more than 60 years ahead")
)

// Job is a request for processors on one cluster.
type Job struct {
	ID       int64
	Procs    int32
	Estimate int32 // the most seconds that it may run at speed 1
	User     int32 // jobs of one user predict each other's run times
}

// Booking is a job's place in the plan.
type Booking struct {
	ID      int64
	Cluster int
	Start   int64 // as planned for now
	Promise int64 // the latest start
}

// job is a waiting or running job. Its slot, an index into Planner.jobs, stands for it in the plan's arrays.
type job struct {
	Job
	submit, promise int64
	forecast

	state state
	pool  *pool
	start int64 // once it runs, and as planned while it waits in a deep plan
	end   int64 // as booked, once it runs
}

type state uint8

const (
	waiting state = iota
	running
	finished
)

// Planner plans the jobs of one queue on one or more clusters.
type Planner struct {
	options Options
	clock
	pools   []*pool
	procs   float64 // of all clusters
	longest int32   // the limit on estimates

	jobs      []job
	slots     map[int64]int32
	vacant    []int32
	running   queue.Queue // by booked end
	predictor predictor

	tabu    tabu
	started []Booking
}

// New returns an empty plan whose clock reads now.
func New(clusters batch.Clusters, now int64, options Options) (*Planner, error) {
	if err := errors.Join(clusters.Validate(), options.validate(), checkTime(now)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	p := &Planner{
		options: options, clock: clock{now, now}, procs: float64(clusters.Procs()), longest: clusters.LongestEstimate(),
		slots: map[int64]int32{}, predictor: newPredictor(),
	}
	for i, c := range clusters {
		p.pools = append(p.pools, newPool(p, c, i))
	}
	return p, nil
}

// Advance sets the clock, which never goes back.
func (p *Planner) Advance(now int64) error {
	if now == p.now {
		return nil
	}
	if now < p.now {
		return fmt.Errorf("%w: the clock goes back from %d to %d", ErrInvalid, p.now, now)
	}
	if err := checkTime(now); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	p.now = now
	rebase := now-p.origin > rebaseAfter
	for _, pool := range p.pools {
		pool.advance(rebase)
	}
	if rebase {
		p.origin = now
	}
	return nil
}

// Submit books a job in its earliest gap, on the fastest cluster if several tie.
// It promises the later of that start and the end of the grace period.
func (p *Planner) Submit(j Job) (Booking, error) {
	if j.Procs < 1 || j.Estimate < 1 || j.Estimate > p.longest {
		return Booking{}, fmt.Errorf("%w: job %d needs at least 1 processor and an estimate from 1 to %d s", ErrInvalid, j.ID, p.longest)
	}
	if _, taken := p.slots[j.ID]; taken {
		return Booking{}, fmt.Errorf("%w: job %d is already in the plan", ErrInvalid, j.ID)
	}
	p.extendOverruns()
	var best *pool
	start, cause := int32(math.MaxInt32), ErrTooWide
	for _, pool := range p.pools {
		if j.Procs > pool.Procs {
			continue
		}
		cause = ErrHorizon
		if gap, found := pool.gap(j.Procs, pool.duration(j.Estimate)); found && (gap < start || gap == start && pool.Speed > best.Speed) {
			best, start = pool, gap
		}
	}
	if best == nil {
		return Booking{}, fmt.Errorf("job %d: %w", j.ID, cause)
	}
	slot := p.admit(job{Job: j, submit: p.now, promise: max(p.absolute(start), p.now+p.options.Grace)})
	best.book(slot, start)
	return p.booking(slot, best, p.absolute(start)), nil
}

// Finish reports that a running job has ended, at its estimate or not.
func (p *Planner) Finish(id int64) error {
	slot, known := p.slots[id]
	if !known || p.jobs[slot].state != running {
		return fmt.Errorf("%w: job %d is not running", ErrNotFound, id)
	}
	j := &p.jobs[slot]
	p.running.Remove(p.running.Find(j.end, slot))
	j.pool.finish(j)
	j.state = finished
	p.predictor.observe(j, j.pool.Work(p.now-j.start))
	delete(p.slots, id)
	p.vacant = append(p.vacant, slot)
	return nil
}

// Dispatch returns the jobs that start now, and counts them as running. The next Dispatch reuses the slice.
func (p *Planner) Dispatch() []Booking {
	p.extendOverruns()
	p.started = p.started[:0]
	for again := true; again; {
		again = false
		for _, pool := range p.pools {
			pool.startDue()
		}
		for _, pool := range p.pools {
			again = pool.fillHole() || again
		}
	}
	return p.started
}

// NextStart is the earliest planned start, if any job waits.
func (p *Planner) NextStart() (start int64, waiting bool) {
	start = math.MaxInt64
	for _, pool := range p.pools {
		start = min(start, pool.firstStart())
	}
	return start, start != math.MaxInt64
}

// Plan lists the waiting jobs in order of planned start.
func (p *Planner) Plan() []Booking {
	p.extendOverruns()
	plan := make([]Booking, 0, p.waiting())
	for _, pool := range p.pools {
		pool.settle()
		for i, slot := range pool.flat.slots {
			plan = append(plan, p.booking(slot, pool, p.absolute(pool.flat.starts[i])))
		}
		for e := range pool.deep.All {
			plan = append(plan, p.booking(e.Job, pool, e.Key))
		}
	}
	slices.SortStableFunc(plan, func(a, b Booking) int { return cmp.Compare(a.Start, b.Start) })
	return plan
}

func (p *Planner) waiting() int { return len(p.slots) - p.running.Len() }

func (p *Planner) booking(slot int32, pool *pool, start int64) Booking {
	return Booking{p.jobs[slot].ID, pool.index, start, p.jobs[slot].promise}
}

func (p *Planner) admit(j job) (slot int32) {
	if last := len(p.vacant) - 1; last >= 0 {
		slot, p.vacant = p.vacant[last], p.vacant[:last]
		p.jobs[slot] = j
	} else {
		slot, p.jobs = int32(len(p.jobs)), append(p.jobs, j)
	}
	p.slots[j.ID] = slot
	return slot
}

// launch counts a job whose booking begins now as running.
func (p *Planner) launch(slot int32, pool *pool) {
	j := &p.jobs[slot]
	j.state, j.pool, j.start, j.end = running, pool, p.now, p.now+pool.Duration(j.Estimate)
	pool.idle -= j.Procs
	pool.running++
	p.running.Insert(queue.Entry{Key: j.end, Job: slot})
	p.started = append(p.started, p.booking(slot, pool, p.now))
}

// extendOverruns books more time for jobs that are still running at their booked end, and plans again around them.
func (p *Planner) extendOverruns() {
	const leastExtension = 60 // seconds; after that, each extension doubles the overrun
	for p.running.Len() > 0 && p.running.At(queue.Position{}).Key <= p.now {
		slot := p.running.At(queue.Position{}).Job
		j := &p.jobs[slot]
		overrun := p.now - j.start - j.pool.Duration(j.Estimate)
		j.end = p.now + min(max(overrun, leastExtension), batch.MaxDuration)
		p.running.Remove(queue.Position{})
		p.running.Insert(queue.Entry{Key: j.end, Job: slot})
		j.pool.ledger.Add(p.relative(p.now), p.relative(j.end), -j.Procs)
		j.pool.upset = true
	}
}
