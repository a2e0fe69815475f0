package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/kernel/queue"
)

// urgentMisses is how many of the most urgent jobs an event tries to move up, besides those that it starts.
const urgentMisses = 4

// urgentJob is a job in the order of urgency that the last reorder found.
type urgentJob struct {
	id          string
	slot, index int32 // index is its place in moving at that time
	urgency     float32
}

// reorder is the one move that is big enough for a deep plan. It pushes every job in moving as late as its promise allows,
// up to the time last, and then has pull bring them back. Each step sees every other booking, so no promise can break.
// It reports whether it got to the end before it was told to stop.
func (s *site) reorder(last int64, pull func(*site, func() bool) bool, stop func() bool) (done bool) {
	p := s.planner
	s.oldest = s.clock.Now
	lowest := p.lowestRank()
	for i := range slices.Backward(s.moving) {
		if shouldStop(stop, i) {
			return false
		}
		s.oldest = min(s.oldest, p.jobs[s.moving[i].Job].submit)
		if p.jobs[s.moving[i].Job].rank == lowest {
			s.push(&s.moving[i], last)
		}
	}

	curve := p.curve(float32(s.clock.Now - s.oldest))
	s.urgent, s.nextUrgent = s.urgent[:0], 0
	for i, e := range s.moving {
		j := &p.jobs[e.Job]
		s.urgent = append(s.urgent, urgentJob{j.id, e.Job, int32(i), p.urgency(j, &curve)})
	}
	slices.SortFunc(s.urgent, func(a, b urgentJob) int { return cmp.Or(cmp.Compare(b.urgency, a.urgency), int(a.index-b.index)) })
	done = pull(s, stop)
	sortByStart(s.moving)
	return done
}

// pullByUrgency gives each job its earliest gap, from the most urgent on.
func (s *site) pullByUrgency(stop func() bool) (done bool) {
	for i, r := range s.urgent {
		if shouldStop(stop, i) {
			return false
		}
		e, from := &s.moving[r.index], s.clock.Now
		if before := &s.moving[s.urgent[max(i-1, 0)].index]; i > 0 && e.Procs == 0 && s.within(before, e) {
			from = before.Key
		}
		s.pull(e, from, e.Key)
	}
	return true
}

// pullLikeBackfill gives the oldest job its earliest gap. It starts whatever then fits, wide jobs by width and the others by urgency,
// and pulls the rest by age. In a modest plan that leaves less room idle than pullByUrgency, which puts all wide jobs last.
func (s *site) pullLikeBackfill(func() bool) (done bool) {
	p, now := s.planner, s.clock.Now
	byAge := func(a, b urgentJob) int { return cmp.Compare(p.jobs[a.slot].submit, p.jobs[b.slot].submit) }
	s.turns = append(s.turns[:0], s.urgent...)
	s.pull(&s.moving[slices.MinFunc(s.turns, byAge).index], now, math.MaxInt64)
	slices.SortStableFunc(s.turns, func(a, b urgentJob) int {
		return cmp.Compare(max(p.jobs[b.slot].fraction, wideFraction), max(p.jobs[a.slot].fraction, wideFraction))
	})
	for _, r := range s.turns {
		if p.fleet.FitsIdle(s.index, p.jobs[r.slot].Demand) {
			s.pull(&s.moving[r.index], now, now)
		}
	}
	slices.SortStableFunc(s.turns, byAge)
	for _, r := range s.turns {
		s.pull(&s.moving[r.index], now, math.MaxInt64)
	}
	return true
}

// push gives a job that is booked the last gap on its own parts, up to a time, that its promise and its ties allow.
func (s *site) push(e *queue.Entry, last int64) {
	j := &s.planner.jobs[e.Job]
	by := min(last, s.planner.latest(e.Job), s.planner.dueBy(j)-int64(e.Duration))
	if by <= e.Key {
		return
	}
	s.release(*e)
	e.Key = s.clock.Absolute(s.ledger.Latest(j.Demand, j.parts, e.Duration, s.clock.Relative(e.Key), s.clock.Relative(by)))
	s.hold(*e)
	s.assign(j, e.Key)
}

// mildReach is the part of a plan's length to which a mild reorder pushes jobs. On generated queues, 1 was often still too far.
const mildReach = 0.8

// tryReorder returns the cost of a deep plan before and after a reorder, which it keeps only if it is cheaper.
// Where a full one makes the last jobs wait too long, it tries a mild one.
func (s *site) tryReorder(curve *curve, stop func() bool) (before, after float64) {
	s.takeAll()
	defer s.putAll()
	before = s.movingCost(curve)
	after = s.reorderIfCheaper(math.MaxInt64, curve, before, stop)
	if after == before && len(s.moving) > leastReach {
		length := s.moving[len(s.moving)-1].Key - s.clock.Now
		after = s.reorderIfCheaper(s.clock.Now+int64(mildReach*float64(length)), curve, before, stop)
	}
	return before, after
}

func (s *site) movingCost(curve *curve) (total float64) {
	for _, e := range s.moving {
		total += float64(s.planner.cost(e.Job, e.Key, curve))
	}
	return total
}

// reorderIfCheaper undoes a reorder that does not lower the given cost, and returns the cost that stands.
func (s *site) reorderIfCheaper(last int64, curve *curve, cost float64, stop func() bool) float64 {
	if stop() {
		return cost
	}
	p := s.planner
	old, oldParts := slices.Clone(s.moving), make([][]nodeset.Part, len(s.moving))
	for i, e := range old {
		oldParts[i] = slices.Clone(p.jobs[e.Job].parts)
	}
	if s.reorder(last, (*site).pullByUrgency, stop) {
		s.moveAllUp(stop)
		if after := s.movingCost(curve); after < cost {
			return after
		}
	}
	for _, e := range s.moving {
		s.release(e)
	}
	for i, e := range old {
		p.jobs[e.Job].parts = oldParts[i]
		s.hold(e)
		s.assign(&p.jobs[e.Job], e.Key)
	}
	copy(s.moving, old)
	return cost
}

// compressUrgent offers new room to the most urgent jobs first. Without it, the room that one job of an array leaves
// goes to whatever is planned earliest, and not to the next job of the array.
func (s *site) compressUrgent() {
	for i, misses := s.nextUrgent, 0; i < len(s.urgent) && misses < urgentMisses; i++ {
		r := s.urgent[i]
		j := &s.planner.jobs[r.slot]
		if j.id != r.id || j.state != waiting || j.cluster != s.index || j.start == s.clock.Now {
			copy(s.urgent[s.nextUrgent+1:], s.urgent[s.nextUrgent:i])
			s.nextUrgent++
			continue
		}
		if s.pullQueued(s.entry(r.slot), j.start) != s.clock.Now {
			misses++
		}
	}
}
