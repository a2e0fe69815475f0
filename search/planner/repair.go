package planner

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// shortPlan is few enough jobs to try every way of repair at any event.
const shortPlan = 256

// repairs is what is known to be wrong with the plan.
type repairs struct {
	invalid bool    // lateness has made the bookings invalid
	broken  int     // the promises that the last repair left broken
	lifted  bool    // the jobs are out of the sites
	order   []int32 // and these are they, by start
}

// The ways to book lifted jobs, in the order in which they are tried.
const (
	keepSpots = iota // each job keeps its parts, and slides if it must; those that have lost theirs come last
	inOrder          // the same, but those take their earliest gaps in turn
	byPromise        // every job takes its earliest gap, in order of promise
	ways
)

// lift takes the waiting jobs out of the sites.
func (p *Planner) lift() {
	p.order, p.lifted = p.booked(p.order[:0]), true
	p.emptySites()
}

// booked appends the jobs that have a spot by start, and brings those up to date.
func (p *Planner) booked(slots []int32) []int32 {
	for _, s := range p.sites {
		for i := range s.flat.slots {
			s.refreshAt(i)
		}
		slots = append(slots, s.flat.slots...)
		for e := range s.deep.All {
			slots = append(slots, e.Job)
		}
	}
	if len(p.sites) > 1 {
		slices.SortStableFunc(slots, func(a, b int32) int { return cmp.Compare(p.jobs[a].start, p.jobs[b].start) })
	}
	return slots
}

func (p *Planner) emptySites() {
	for _, s := range p.sites {
		for _, slot := range s.flat.slots {
			p.jobs[slot].flat = false
		}
		s.flat.delete(0, s.flat.len())
		s.deep.Clear()
		s.isDeep, s.current = true, false
	}
}

// liftNamed lifts the jobs and gives each its nodes, as any change that makes the fleet stale needs first.
func (p *Planner) liftNamed() {
	if p.lifted {
		return
	}
	if p.invalid {
		p.repair()
	}
	p.lift()
	p.name(p.order)
}

// name gives nodes to all jobs that have a spot, which come by start.
func (p *Planner) name(slots []int32) {
	if len(slots) == 0 {
		return
	}
	namer := p.fleet.Namer()
	for _, slot := range slots {
		j := &p.jobs[slot]
		j.allocations = nil
		for form, parts := range nodeset.Split(j.parts) {
			j.allocations = append(j.allocations, allocation{form, namer.Name(j.cluster, j.Form(form), parts, j.start, j.end)})
		}
	}
}

// repair books every waiting job afresh if the bookings are invalid, or if room has opened that may mend a promise.
func (p *Planner) repair() {
	mendable := p.broken > 0 && p.waiting() <= shortPlan && !p.settled()
	if !p.invalid && !p.lifted && !mendable && !p.unranked() {
		return
	}
	defer p.stopWatch(p.startWatch(), &p.counters.Repairing)
	named := p.lifted
	if !named {
		p.lift()
	}
	for slot := 0; len(p.order) < p.waiting() && slot < len(p.jobs); slot++ {
		if j := &p.jobs[slot]; j.state == blocked {
			j.spot, j.allocations, p.order = spot{start: j.latestStart, parts: j.parts[:0]}, nil, append(p.order, int32(slot))
		}
	}
	p.replan(named)
}

// replan books the lifted jobs. A short plan tries each way until one breaks no promise. Another way is kept only if it breaks
// fewer and none by more, so that lateness never grows.
func (p *Planner) replan(named bool) {
	if named {
		p.rebuild()
	} else {
		p.fleet.Clear()
	}
	p.invalid, p.lifted = false, false
	p.guessAgain()
	var old []savedBooking
	if len(p.order) <= shortPlan && p.promises.count > 0 {
		old = p.saveBookings()
	}
	best := p.bookAll(keepSpots)
	if best.broken > 0 && old != nil {
		bestBookings := p.saveBookings()
		for way := keepSpots + 1; way < ways && best.broken > 0; way++ {
			p.restore(old)
			if late := p.bookAll(way); late.broken < best.broken && late.worst <= best.worst {
				best, bestBookings = late, p.saveBookings()
			}
		}
		p.restore(bestBookings)
		p.bookAll(keepSpots)
	}
	p.broken, p.ranks.openings = best.broken, 0
	p.counters.Repairs++
	for _, s := range p.sites {
		s.credit = min(s.credit, int64(s.deep.Len())/2)
		s.loosen()
	}
}

// rebuild gives the named jobs their parts in a new layout, or none if their nodes are no longer to be had.
func (p *Planner) rebuild() {
	p.fleet.Rebuild()
	for _, slot := range p.order {
		j := &p.jobs[slot]
		parts, all := j.parts[:0], true
		for i := 0; i < len(j.allocations) && all; i++ {
			parts, all = p.fleet.PartsOn(parts, j.Demand, j.allocations[i].form, j.allocations[i].nodes)
		}
		if s := p.sites[j.cluster]; !all || s.ledger.Closed(parts, s.span(j)) || !p.fleet.HoldsParts(j.cluster, j.Demand, parts) {
			parts = parts[:0]
		}
		j.parts, j.allocations = parts, nil
	}
}

// savedBooking is what booking a lifted job may change.
type savedBooking struct {
	spot
	latestStart int64
	promised    bool
}

func (p *Planner) saveBookings() []savedBooking {
	saved := make([]savedBooking, len(p.order))
	for i, slot := range p.order {
		j := &p.jobs[slot]
		saved[i] = savedBooking{j.spot, j.latestStart, j.promised}
		saved[i].parts = slices.Clone(j.parts)
	}
	return saved
}

// restore lifts the jobs again, with the spots of some drafts.
func (p *Planner) restore(saved []savedBooking) {
	p.emptySites()
	p.fleet.Clear()
	for i, slot := range p.order {
		j := &p.jobs[slot]
		p.clearLatestStart(j)
		j.spot, j.latestStart, j.promised = saved[i].spot, saved[i].latestStart, saved[i].promised
		if j.promised {
			p.promises.add(j.latestStart)
		}
		j.parts = slices.Clone(j.parts)
	}
}

// lateness counts broken promises, and the most seconds by which one is.
type lateness struct {
	broken int
	worst  int64
}

func (p *Planner) bookAll(way int) (late lateness) {
	order, tried := slices.Clone(p.order), make([]bool, len(p.jobs))
	turn := func(slot int32) (group int, time int64) {
		j := &p.jobs[slot]
		if way == byPromise || way == keepSpots && len(j.parts) == 0 {
			return 1, j.latestStart
		}
		if slot == p.guarded {
			return -1, 0
		}
		return 0, j.start
	}
	slices.SortStableFunc(order, func(a, b int32) int {
		groupA, timeA := turn(a)
		groupB, timeB := turn(b)
		return cmp.Or(cmp.Compare(p.jobs[b].rank, p.jobs[a].rank), groupA-groupB, cmp.Compare(timeA, timeB))
	})
	var was []spot // by slot, where ranks are mixed
	if p.mixed() {
		was = make([]spot, len(p.jobs))
	}
	for _, slot := range order {
		p.jobs[slot].state = blocked
		if was != nil {
			was[slot] = p.jobs[slot].spot
		}
	}
	var movers []int32
	for first, i := 0, 0; i < len(order); i++ {
		j := &p.jobs[order[i]]
		if j.rank != p.jobs[order[first]].rank {
			movers, first = p.advanceRank(order[first:i], movers, was), i
		}
		p.rebook(order[i], tried, way != byPromise)
		if j.state == waiting && j.start > j.promise() {
			late = lateness{late.broken + 1, max(late.worst, j.start-j.latestStart)}
			if was != nil {
				p.blame(j, movers, was[order[i]])
			}
		}
	}
	return late
}

// searchFrom is where a lifted job looks for a new spot. A long plan has little room before the one that it lost.
func (p *Planner) searchFrom(j *job) int64 {
	if len(p.order) > shortPlan && j.end > j.start {
		return j.start
	}
	return p.fleet.Now
}

// rebook books a lifted job after those that it waits for. If it may stay, it keeps its parts, and its start where it can.
// Since jobs that stay are taken in order of start, none slides by more than the lateness that pushes it.
func (p *Planner) rebook(slot int32, tried []bool, stay bool) {
	j := &p.jobs[slot]
	if j.state != blocked || tried[slot] {
		return
	}
	tried[slot] = true
	for i := 0; j.ties != nil && i < len(j.after); i++ {
		p.rebook(j.after[i], tried, stay)
	}
	s, start := p.sites[j.cluster], int32(asm.NoGap)
	if ready := p.readyAt(j); stay && len(j.parts) > 0 && ready != batch.Never {
		start = s.ledger.Earliest(j.Demand, j.parts, s.duration(j), s.clock.Relative(max(ready, j.start)))
	}
	if start != asm.NoGap {
		j.state = waiting
		s.assign(j, s.clock.Absolute(start))
		p.setLatestStart(j)
	} else if !p.locate(j, p.searchFrom(j), j.rank == preemptor) {
		j.state, j.parts = blocked, j.parts[:0]
		return
	}
	s = p.sites[j.cluster]
	s.ledger.Book(j.Demand, j.parts, s.span(j))
	s.deep.Insert(s.entry(slot))
}
