package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// The work that one event may cause in a deep plan, in jobs. Larger values bought little on the RICC and CTC logs.
const (
	eventCredit  = 12      // towards a pass over the whole plan
	modestCredit = 96      // the same in a plan of modest length
	frontMisses  = 4       // from the front, past the last that could start now
	mostWork     = 1 << 20 // jobs × effort, beyond which only Optimize goes over the whole plan
)

const (
	// doublingJobs is the length of plan at which a pass is charged twice for each job. A smaller one makes passes over long plans rarer.
	doublingJobs = 1 << 14
	// stopStride is the steps of a pass between two questions whether to stop. More read the clock less often, and stop later.
	stopStride = 32
)

// deepen books the flat jobs in the ledger.
func (s *site) deepen() {
	for i, slot := range slices.Backward(s.flat.slots) {
		e := queue.Entry{Key: s.clock.Absolute(s.flat.starts[i]), Job: slot, Procs: s.flat.units[i], Duration: s.flat.durations[i]}
		s.planner.jobs[slot].flat = false
		s.hold(e)
		s.enqueue(e)
	}
	s.flat.delete(0, s.flat.len())
	s.isDeep, s.current = true, false
}

// flatten takes the first n deep jobs out of the ledger.
func (s *site) flatten(n int) {
	for range n {
		e := s.dequeue(queue.Position{})
		j := &s.planner.jobs[e.Job]
		s.release(e)
		j.flat = true
		s.flat.append(e.Job, s.units(j), e.Duration, s.clock.Relative(e.Key))
	}
}

// compress moves deep jobs up. It takes the earliest each time, in a long plan after the most urgent, and the whole plan when enough
// credit has built up, so the work for an event stays the same however many jobs wait.
func (s *site) compress() {
	s.earn()
	n := int64(s.deep.Len())
	if !s.planner.listing && s.credit >= n+n*n/doublingJobs && n*int64(s.ledger.Effort()) <= mostWork { // the search for a gap lengthens with the plan
		s.compressAll()
		return
	}
	if !s.modest() {
		s.compressUrgent()
	}
	s.moving = s.moving[:0]
	for misses := 0; misses < frontMisses && s.deep.Len() > 0; misses++ {
		s.moving = append(s.moving, s.dequeue(queue.Position{}))
		if s.moveUp(len(s.moving)-1) == s.clock.Now {
			misses = -1
		}
	}
	for _, e := range slices.Backward(s.moving) {
		s.enqueue(e)
	}
}

// modest reports whether a plan would be flat if its jobs shared no nodes.
func (s *site) modest() bool { return s.work() <= flatWork }

func (s *site) earn() {
	if s.modest() {
		s.credit += modestCredit
	} else {
		s.credit += eventCredit
	}
}

func (s *site) compressAll() {
	pull := (*site).pullByUrgency
	if s.modest() {
		pull = (*site).pullLikeBackfill
	}
	short := s.planner.fleet.Coupled() && s.work()*int64(s.ledger.Effort()) <= flatWork // the search reorders it, as it would a flat one
	s.takeAll()
	if s.planner.options.Objective.steers() && len(s.moving) > 0 && !short {
		s.reorder(math.MaxInt64, pull, never)
	}
	s.moveAllUp(never)
	s.putAll()
}

func never() bool { return false }

func (s *site) moveAllUp(stop func() bool) {
	s.credit = 0
	for i := 0; i < len(s.moving) && !shouldStop(stop, i); i++ {
		s.moveUp(i)
	}
}

// shouldStop asks whether to stop at only some steps of a pass.
func shouldStop(stop func() bool, step int) bool { return step%stopStride == 0 && stop() }

// moveUp gives moving[i] its earliest gap, and returns its start. The job before it has just had the same.
func (s *site) moveUp(i int) int64 {
	e, from := &s.moving[i], s.clock.Now
	if before := &s.moving[max(i-1, 0)]; i > 0 && before.Key <= e.Key && s.within(before, e) {
		from = before.Key
	}
	s.pull(e, from, e.Key)
	return e.Key
}

// within reports whether one job fits wherever another does.
func (s *site) within(a, b *queue.Entry) bool {
	if a.Duration > b.Duration || a.Procs > b.Procs {
		return false
	}
	x, y := &s.planner.jobs[a.Job], &s.planner.jobs[b.Job]
	return a.Procs > 0 && s.planner.tied == 0 || x.ties == nil && x.Within(y.Demand)
}

// pull gives a job that is booked its earliest gap from from to by, if it has one that is no later than its start.
func (s *site) pull(e *queue.Entry, from, by int64) {
	p := s.planner
	j := &p.jobs[e.Job]
	if p.tied > 0 {
		from = max(from, p.readyAt(j))
	}
	if from >= e.Key || from > by {
		return
	}
	s.release(*e)
	first, last := s.clock.Relative(from), s.clock.Relative(min(by, e.Key))
	var start int32
	if e.Procs > 0 {
		start = s.ledger.Ledger().Gap(e.Procs, e.Duration, first)
	} else {
		start = s.find(j, first, last, false)
		if start <= last {
			j.parts, p.parts = p.parts, j.parts
		}
	}
	moved := start <= last && s.clock.Absolute(start) < e.Key
	if moved {
		e.Key = s.clock.Absolute(start)
	}
	s.hold(*e)
	if moved && p.tied > 0 && j.ties != nil {
		s.assign(j, e.Key)
	}
}

func (s *site) spanOf(e queue.Entry) timeline.Span {
	return s.clock.Span(e.Key, e.Key+int64(e.Duration))
}

func (s *site) hold(e queue.Entry) {
	if e.Procs > 0 {
		s.ledger.Count(s.spanOf(e), -e.Procs)
		return
	}
	j := &s.planner.jobs[e.Job]
	s.ledger.Book(j.Demand, j.parts, s.spanOf(e))
}

func (s *site) release(e queue.Entry) {
	if e.Procs > 0 {
		s.ledger.Count(s.spanOf(e), e.Procs)
		return
	}
	j := &s.planner.jobs[e.Job]
	s.ledger.Release(j.Demand, j.parts, s.spanOf(e))
}

// pullQueued is pull from now for a job that is in the deep queue. It returns the job's start.
func (s *site) pullQueued(e queue.Entry, by int64) int64 {
	old := e.Key
	s.pull(&e, s.clock.Now, by)
	if e.Key != old {
		s.deep.Remove(s.deep.Find(old, e.Job))
		s.enqueue(e)
	}
	return e.Key
}

// entry is a job's spot as the deep queue holds it.
func (s *site) entry(slot int32) queue.Entry {
	j := &s.planner.jobs[slot]
	return queue.Entry{Key: j.start, Job: slot, Procs: s.units(j), Duration: s.duration(j)}
}

func (s *site) enqueue(e queue.Entry) {
	s.assignUnits(&s.planner.jobs[e.Job], e.Key, e.Procs)
	s.deep.Insert(e)
}

func (s *site) dequeue(at queue.Position) queue.Entry {
	e := s.deep.At(at)
	s.deep.Remove(at)
	return e
}

// takeAll empties the deep queue into moving. The jobs keep their time in the ledger.
func (s *site) takeAll() {
	s.moving = slices.AppendSeq(s.moving[:0], s.deep.All)
	s.deep.Clear()
}

func (s *site) putAll() {
	sortByStart(s.moving)
	for _, e := range s.moving {
		s.enqueue(e)
	}
}

func sortByStart(jobs []queue.Entry) {
	slices.SortFunc(jobs, func(a, b queue.Entry) int {
		if a.Key != b.Key {
			return cmp.Compare(a.Key, b.Key)
		}
		return int(a.Job - b.Job)
	})
}
