package planner

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// flatWork bounds a site's work times its board's effort, for a plan that is kept flat.
// At the bound a refill takes some 20 µs, about what an event costs in a deep plan.
const flatWork = 1 << 17

// refillOverhead is the fixed cost of a refill, counted in waiting jobs. A larger one makes plans with many running jobs deep sooner.
const refillOverhead = 32

// site is the plan of one cluster. Its waiting jobs are kept in one of two forms.
//
// A short plan is flat: the ledger holds only the running jobs, and the waiting ones are filled into a copy of it
// whenever room opens. A long plan is deep: every job is booked in the ledger, and they move up a few at a time.
// Either way the bookings are valid, and moving them up never delays one.
type site struct {
	batch.Cluster
	planner *Planner
	clock   *nodeset.Clock
	index   int
	ledger  *nodeset.Board
	running int

	isDeep bool
	flat   order         // by start
	filled nodeset.Board // the ledger and the flat jobs, if current
	starts []int32       // scratch

	deep       queue.Queue   // by start; each Procs is the job's units
	moving     []queue.Entry // deep jobs that are out of the queue while they move
	credit     int64         // jobs that a pass over the whole plan may take
	urgent     []urgentJob   // valid from nextUrgent on
	nextUrgent int
	turns      []urgentJob // scratch
	oldest     int64       // the earliest submission at the last reorder

	current  bool // filled is up to date
	unpacked bool // the last refill kept the parts, so a job may have missed an earlier gap on others
	loose    bool // room has opened, so jobs may move up
	opened   bool // a job from deep in the plan or from another cluster may now fit
}

func newSite(p *Planner, index int) *site {
	return &site{
		Cluster: p.fleet.Clusters[index], planner: p, clock: &p.fleet.Clock, index: index, ledger: p.fleet.Boards[index],
		oldest: math.MaxInt64, deep: queue.Queue{SIMD: p.options.Search.SIMD},
	}
}

func (s *site) clone(p *Planner) *site {
	c := newSite(p, s.index)
	c.running, c.isDeep, c.deep, c.credit = s.running, s.isDeep, s.deep.Clone(), s.credit
	c.urgent, c.nextUrgent, c.oldest = slices.Clone(s.urgent), s.nextUrgent, s.oldest
	c.current, c.unpacked, c.loose, c.opened = s.current, s.unpacked, s.loose, s.opened
	c.flat.set(&s.flat)
	if s.current {
		c.filled.Clone(&s.filled)
	}
	return c
}

func (s *site) duration(j *job) int32 { return int32(s.Duration(j.estimate)) }

// units is what a job takes of the site's one ledger, or 0 if placing it takes more than finding a gap in that.
func (s *site) units(j *job) int32 {
	if j.ties != nil {
		return 0
	}
	return s.ledger.Units(j.Demand)
}

func (s *site) now() int32 { return s.clock.Relative(s.clock.Now) }

func (s *site) span(j *job) timeline.Span { return s.clock.Span(j.start, j.end) }

func (s *site) waiting() int { return s.flat.len() + s.deep.Len() }

// work is what the cost of a refill follows.
func (s *site) work() int64 { return int64(s.waiting()+refillOverhead) * int64(s.waiting()+s.running) }

// board has every booking of a settled site.
func (s *site) board() *nodeset.Board {
	if s.isDeep {
		return s.ledger
	}
	return &s.filled
}

func (s *site) firstStart() int64 {
	switch {
	case s.flat.len() > 0:
		return s.clock.Absolute(s.flat.starts[0])
	case s.deep.Len() > 0:
		return s.deep.At(queue.Position{}).Key
	}
	return math.MaxInt64
}

func (s *site) loosen() {
	s.loose, s.opened, s.current = true, true, false
	for i, sites := 0, s.planner.sites; i < len(sites) && s.planner.fleet.Coupled(); i++ {
		sites[i].loose, sites[i].opened = true, true
	}
}

// find returns the earliest start of a job on a settled site, or asm.NoGap, and leaves its parts in the planner's.
func (s *site) find(j *job, from, by int32, thorough bool) (start int32) {
	b, p, now := s.board(), s.planner, s.now()
	if units := b.Units(j.Demand); units > 0 {
		start, p.parts = b.Ledger().Gap(units, s.duration(j), from), nodeset.CountedParts(p.parts[:0], j.Demand, units)
		if start > by {
			return asm.NoGap
		}
		return start
	}
	start, p.parts = b.Find(p.parts[:0], j.Demand, s.duration(j), from, by)
	if thorough && b.Hurried() && from == now && start != now {
		if at, parts := b.Find(nil, j.Demand, s.duration(j), now, now); at != asm.NoGap {
			start, p.parts = at, parts
		}
	}
	return start
}

// assign records a job's time.
func (s *site) assign(j *job, start int64) {
	j.cluster, j.start, j.end = s.index, start, start+s.Duration(j.estimate)
}

// assignUnits is assign for a job whose parts follow from its units, unless those are 0.
func (s *site) assignUnits(j *job, start int64, units int32) {
	s.assign(j, start)
	if units > 0 {
		j.parts = nodeset.CountedParts(j.parts[:0], j.Demand, units)
	}
}

// refresh brings the spot of a flat job up to date, and returns its position.
func (s *site) refresh(slot int32) int {
	i := slices.Index(s.flat.slots, slot)
	s.refreshAt(i)
	return i
}

func (s *site) refreshAt(i int) {
	s.assignUnits(&s.planner.jobs[s.flat.slots[i]], s.clock.Absolute(s.flat.starts[i]), s.flat.units[i])
}

// book adds a job whose spot is free. earliest says that no gap since now would have held it.
func (s *site) book(slot int32, earliest bool) {
	j := &s.planner.jobs[slot]
	if earliest {
		s.board().BookEarliest(j.Demand, j.parts, s.span(j))
	} else {
		s.board().Book(j.Demand, j.parts, s.span(j))
	}
	j.flat = !s.isDeep
	if s.isDeep {
		s.deep.Insert(s.entry(slot))
		s.earn()
		return
	}
	s.flat.append(slot, s.units(j), s.duration(j), s.clock.Relative(j.start))
	s.flat.sort(s.flat.len() - 1)
}

func (s *site) unbook(slot int32) {
	j := &s.planner.jobs[slot]
	if s.isDeep {
		s.release(s.dequeue(s.deep.Find(j.start, slot)))
	} else {
		i := slices.Index(s.flat.slots, slot)
		s.flat.delete(i, i+1)
	}
	j.flat = false
	s.loosen()
}

// settle chooses the plan's form, and moves jobs up into any room that has opened. The bookings must be valid.
func (s *site) settle() {
	loose := s.loose
	s.loose = false
	work := s.work() * int64(s.ledger.Effort())
	if work > flatWork || s.planner.fleet.Coupled() { // only the ledgers share the limits
		s.deepen()
	} else if s.isDeep && work < flatWork/2 {
		s.flatten(s.deep.Len())
		s.isDeep, s.urgent, s.nextUrgent, s.oldest = false, s.urgent[:0], 0, math.MaxInt64
	}
	if !s.isDeep && !s.current {
		s.refill()
	}
	if s.isDeep && loose {
		s.compress()
	}
}

// refill places the flat jobs again in order of start. Jobs that share nodes are packed afresh, unless that would delay one.
func (s *site) refill() {
	p, f := s.planner, &s.flat
	s.starts = slices.Grow(s.starts[:0], f.len())[:f.len()]
	fill := func(loose int32) bool {
		s.filled.Copy(s.ledger, timeline.Forever)
		p.filler.begin(p, f, 0, loose, true)
		return p.filler.fill(&s.filled, f, 0, f.starts, s.starts)
	}
	s.unpacked = !fill(everyJob)
	if s.unpacked {
		s.draftParts()
		fill(noJob)
	}
	f.starts, s.starts = s.starts, f.starts
	if p.filler.found {
		s.adoptParts()
		s.adoptStarts()
	}
	if s.unpacked {
		s.startOnOtherParts()
	}
	f.sort(0)
	s.current = true
}

// startOnOtherParts books for now the flat jobs that have kept their parts, if others are free beside all bookings.
func (s *site) startOnOtherParts() {
	p, now := s.planner, s.now()
	for again := true; again; {
		again = false
		for i, slot := range s.flat.slots {
			j := &p.jobs[slot]
			if s.flat.starts[i] == now || p.readyAt(j) > s.clock.Now || !p.fleet.FitsIdle(s.index, j.Demand) {
				continue
			}
			s.refreshAt(i)
			s.filled.Release(j.Demand, j.parts, s.span(j))
			if s.find(j, now, now, false) != asm.NoGap {
				j.parts, p.parts, s.flat.starts[i], again = p.parts, j.parts, now, true
				s.assign(j, s.clock.Now)
			}
			s.filled.Book(j.Demand, j.parts, s.span(j))
		}
	}
}

// draftParts makes the parts of each flat job that has no units its draft.
func (s *site) draftParts() {
	for i, slot := range s.flat.slots {
		if j := &s.planner.jobs[slot]; s.flat.units[i] == 0 {
			j.draft = append(j.draft[:0], j.parts...)
		}
	}
}

// adoptParts gives the flat jobs that have no units the parts of their drafts.
func (s *site) adoptParts() {
	for i, slot := range s.flat.slots {
		if j := &s.planner.jobs[slot]; s.flat.units[i] == 0 {
			j.parts = append(j.parts[:0], j.draft...)
		}
	}
}

// adoptStarts gives them their starts in the order.
func (s *site) adoptStarts() {
	for i, slot := range s.flat.slots {
		if s.flat.units[i] > 0 {
			continue
		}
		j := &s.planner.jobs[slot]
		end := j.end
		s.assign(j, s.clock.Absolute(s.flat.starts[i]))
		if j.ties != nil && j.end < end {
			s.tellElsewhere(j)
		}
	}
}

// tellElsewhere lets the dependants of a job that has moved up follow it, if they are planned on other sites.
func (s *site) tellElsewhere(j *job) {
	for _, slot := range j.before {
		if other := &s.planner.jobs[slot]; other.state == waiting && other.cluster != s.index {
			s.planner.sites[other.cluster].loosen()
		}
	}
}

// startDue launches the jobs that are planned for now.
func (s *site) startDue() {
	p := s.planner
	// Moving jobs up can wait while none of them fits the idle nodes.
	if s.loose && p.backlog.FitsIdleIn(p.fleet, s.index) {
		s.settle()
	}
	due, now := 0, s.now()
	for f := &s.flat; due < f.len() && f.starts[due] == now; due++ {
		j := &p.jobs[f.slots[due]]
		s.assignUnits(j, s.clock.Now, f.units[due])
		s.ledger.Book(j.Demand, j.parts, s.span(j))
		j.flat = false
		p.launch(f.slots[due])
	}
	s.flat.delete(0, due)
	for s.isDeep && s.firstStart() == s.clock.Now {
		p.launch(s.dequeue(queue.Position{}).Job)
	}
}
