package planner

import (
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// Checkpoints that are closer than leastStride jobs, or more than mostCheckpoints, cost as much to keep as they save.
const leastStride, mostCheckpoints = 8, 64

// line is one cluster's order as the search changes it, with what is needed to cost a change quickly.
type line struct {
	order
	pool          *pool
	simd          asm.Mode
	latest        []int32 // the promise, or the planned start if an overrun has broken it
	ages, weights []float32

	rest        []int64             // rest[i] is the cost of the jobs from i on
	checkpoints []timeline.Timeline // checkpoints[k] holds the fixed bookings and the first k × stride jobs
	stride      int
	changed     bool // since the pool was given the best order
}

// load copies the pool's flat jobs, whose starts may be stale, and places them.
func (l *line) load(pool *pool, until int32, curve *asm.Curve, scratch *timeline.Timeline, simd asm.Mode) bool {
	p := pool.planner
	l.pool, l.simd = pool, simd
	l.set(&pool.flat)
	l.latest, l.ages, l.weights = l.latest[:0], l.ages[:0], l.weights[:0]
	for i, slot := range l.slots {
		j := &p.jobs[slot]
		l.latest = append(l.latest, max(p.relative(j.promise), l.starts[i]))
		l.ages, l.weights = append(l.ages, float32(p.now-j.submit)), append(l.weights, p.weight(j))
	}
	l.growCheckpoints(1)
	pool.ledger.CopyTo(&l.checkpoints[0], until)
	l.stride = max(leastStride, l.len()/mostCheckpoints)
	return l.decode(0, curve, scratch)
}

// decode places the jobs again after a change at first or later. It reports whether every job found a gap in time.
func (l *line) decode(first int, curve *asm.Curve, scratch *timeline.Timeline) bool {
	n := l.len()
	l.changed = true
	l.growCheckpoints(n/l.stride + 1)
	scratch.Copy(&l.checkpoints[first/l.stride])
	for from := first - first%l.stride; from < n; from += l.stride {
		to := min(from+l.stride, n)
		if scratch.Fill(l.procs[from:to], l.durations[from:], l.latest[from:], l.starts[from:]) < to-from {
			return false
		}
		if to%l.stride == 0 {
			l.checkpoints[to/l.stride].Copy(scratch)
		}
	}
	l.rest = slices.Grow(l.rest[:0], n+1)[:n+1]
	l.rest[n] = 0
	for i := n - 1; i >= 0; i-- {
		l.rest[i] = l.rest[i+1] + l.cost(i, l.starts[i:i+1], curve)
	}
	return true
}

// cost is that of giving these starts to the jobs from first on.
func (l *line) cost(first int, starts []int32, curve *asm.Curve) int64 {
	return l.simd.Cost(starts, l.ages[first:], l.weights[first:], curve)
}

func (l *line) growCheckpoints(n int) {
	for len(l.checkpoints) < n {
		l.checkpoints = append(l.checkpoints, timeline.Timeline{})
	}
}

func (l *line) move(from, to int) {
	l.order.move(from, to)
	shift(l.latest, from, to)
	shift(l.ages, from, to)
	shift(l.weights, from, to)
}

// give moves the job at from to position to of another line.
func (l *line) give(from int, other *line, to int) {
	slot := l.slots[from]
	other.append(slot, l.procs[from], other.pool.duration(l.pool.planner.jobs[slot].estimate), 0)
	other.latest = append(other.latest, l.latest[from])
	other.ages, other.weights = append(other.ages, l.ages[from]), append(other.weights, l.weights[from])
	other.move(other.len()-1, to)

	l.delete(from, from+1)
	l.latest = slices.Delete(l.latest, from, from+1)
	l.ages, l.weights = slices.Delete(l.ages, from, from+1), slices.Delete(l.weights, from, from+1)
}
