package planner

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/nodeset"
)

// Checkpoints that are closer than leastStride jobs, or more than mostCheckpoints, cost as much to keep as they save.
const leastStride, mostCheckpoints = 8, 64

// sequence is one site's order as the search changes it, with what is needed to cost a change quickly.
type sequence struct {
	order
	site   *site
	simd   asm.Mode
	latest []int32 // the promise, or the planned start if lateness has broken it
	curves curves

	before      []int64          // before[i] is the cost of the first i jobs
	checkpoints []*nodeset.Board // checkpoints[k] holds the fixed bookings and the first k × stride jobs
	until       int32
	stride      int
	changed     bool // since the site was given the best order
	ranked      bool // the jobs are in order of rank
	packed      bool // some job has had no units
}

// load copies the site's flat jobs, whose starts may be stale, and places them. Jobs of several ranks are put in order of rank,
// and keep to it. If that breaks a promise or a dependency they stay in order of start, and those of higher ranks may only move up.
func (seq *sequence) load(s *site, curve *curve) {
	p := s.planner
	seq.site, seq.simd, seq.until = s, p.options.Search.SIMD, s.searchEnd()
	seq.set(&s.flat)
	seq.ranked = p.mixed()
	if seq.ranked {
		seq.sortBy(func(a, b int32) int { return cmp.Compare(p.jobs[b].rank, p.jobs[a].rank) })
	}
	if !seq.prepare(curve, preemptor) && seq.ranked {
		seq.set(&s.flat)
		seq.ranked = false
		seq.prepare(curve, p.lowestRank())
	}
}

// prepare reports whether the order keeps every promise. Jobs above a rank may not be delayed.
func (seq *sequence) prepare(curve *curve, movable int64) bool {
	s, p := seq.site, seq.site.planner
	seq.before, seq.latest, seq.packed = append(seq.before[:0], 0), seq.latest[:0], false
	seq.curves.reset(s.now())
	for i, slot := range seq.slots {
		j := &p.jobs[slot]
		seq.latest = append(seq.latest, seq.starts[i])
		if j.rank <= movable {
			seq.latest[i] = max(s.clock.Relative(p.latestInSequence(slot)), seq.starts[i])
		}
		seq.curves.append(p.terms(j, curve).scaled(curve))
		if seq.units[i] == 0 {
			j.mayRun = p.fleet.FitsIdle(s.index, j.Demand) && p.readyAt(j) == s.clock.Now
			seq.packed = true
		}
	}
	seq.growCheckpoints(1)
	seq.checkpoints[0].Copy(s.ledger, seq.until)
	seq.stride = max(leastStride, seq.len()/mostCheckpoints)
	if seq.packed {
		s.draftParts()
	}
	return seq.decode(0, noJob)
}

// withinRank returns the nearest position to one at which the job at from stays among those of its rank.
func (seq *sequence) withinRank(from, to int) int {
	rank := func(i int) int64 { return seq.site.planner.jobs[seq.slots[i]].rank }
	first := sort.Search(from, func(i int) bool { return rank(i) <= rank(from) })
	end := sort.Search(seq.len(), func(i int) bool { return rank(i) < rank(from) })
	return min(max(to, first), end-1)
}

// latestInSequence is a job's promise, unless a job that its sequence does not hold waits for it.
func (p *Planner) latestInSequence(slot int32) int64 {
	j := &p.jobs[slot]
	for i := 0; j.ties != nil && i < len(j.before); i++ {
		if next := &p.jobs[j.before[i]]; next.state == waiting && (!next.flat || next.cluster != j.cluster) {
			return math.MinInt64 / 2
		}
	}
	return p.latest(slot)
}

// decode places the jobs again after an admissible change at first or later, which has moved the job in one slot.
func (seq *sequence) decode(first int, moved int32) (admissible bool) {
	n, f := seq.len(), &seq.site.planner.filler
	seq.changed = true
	seq.growCheckpoints(n/seq.stride + 2)
	f.begin(seq.site.planner, &seq.order, first, moved, true)
	for from := first - first%seq.stride; from < n; from += seq.stride {
		b, kept, to := seq.checkpoints[from/seq.stride+1], max(first, from), min(from+seq.stride, n)
		b.Copy(seq.checkpoints[from/seq.stride], seq.until)
		f.replay(b, &seq.order, from, seq.starts[from:kept])
		if !f.fill(b, &seq.order, kept, seq.latest, seq.starts[kept:to]) && moved == noJob && seq.ranked {
			return false
		}
	}
	seq.before = seq.before[:first+1]
	for i := first; i < n; i++ {
		seq.before = append(seq.before, seq.before[i]+seq.cost(i, seq.starts[i:i+1]))
	}
	return true
}

// cost is that of giving these starts to the jobs from first on.
func (seq *sequence) cost(first int, starts []int32) int64 {
	return seq.simd.Cost(&seq.curves.Curves, first, starts)
}

func (seq *sequence) growCheckpoints(n int) {
	for len(seq.checkpoints) < n {
		seq.checkpoints = append(seq.checkpoints, new(nodeset.Board))
	}
}

func (seq *sequence) move(from, to int) {
	seq.order.move(from, to)
	shift(seq.latest, from, to)
	seq.curves.move(from, to)
}

// give moves the job at from to position to of another sequence.
func (seq *sequence) give(from int, other *sequence, to int) {
	slot := seq.slots[from]
	j := &seq.site.planner.jobs[slot]
	other.append(slot, other.site.units(j), other.site.duration(j), 0)
	other.latest, other.packed = append(other.latest, seq.latest[from]), other.packed || other.site.units(j) == 0
	other.curves.append(seq.curves.take(from))
	other.move(other.len()-1, to)

	seq.delete(from, from+1)
	seq.latest = slices.Delete(seq.latest, from, from+1)
}
