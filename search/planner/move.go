package planner

import (
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// move takes the job at position from of one line to position to of the same or another.
type move struct {
	source, target *line
	from, to       int
	swap           bool // within a line, and with to < from: the job at to takes the place of the one at from
}

// trial is one worker's scratch for evaluating moves.
type trial struct {
	curve    asm.Curve
	timeline timeline.Timeline
	starts   []int32
	guest    [1]int32 // the duration of a job from another line

	delta, bound int64
	_            cpu.Pad
}

// evaluate returns the change in cost that m would make. It gives up once the jobs placed so far have reached bound:
// the rest could win that back, but so seldom do that trying more moves pays better.
func (t *trial) evaluate(m *move, bound int64) int64 {
	l, from, to := m.source, m.from, m.to
	t.delta, t.bound = 0, bound
	var ok bool
	// Where the jobs that a move reorders keep their starts, so do all others, and the move is dropped.
	switch {
	case m.target != l:
		other := m.target
		t.guest[0] = other.pool.duration(l.pool.planner.jobs[l.slots[from]].estimate)
		ok = t.resume(other, to) && t.book(l, from, t.guest[:]) && t.place(other, to, other.len()) &&
			t.resume(l, from) && t.place(l, from+1, l.len())
	case to < from:
		ok = t.resume(l, to) && t.place(l, from, from+1)
		if m.swap {
			ok = ok && t.place(l, to+1, from) && t.place(l, to, to+1) && t.delta != 0
		} else {
			ok = ok && t.delta != 0 && t.place(l, to, from)
		}
		ok = ok && t.place(l, from+1, l.len())
	case from < to:
		ok = t.resume(l, from) && t.place(l, from+1, to+1) && t.delta != 0 && t.place(l, from, from+1) && t.place(l, to+1, l.len())
	}
	if !ok || t.delta == 0 {
		return inadmissible
	}
	return t.delta
}

// resume rebuilds the timeline as it stands before the job at first, from the nearest checkpoint.
func (t *trial) resume(l *line, first int) bool {
	t.starts = slices.Grow(t.starts[:0], l.len()+1)
	from := first - first%l.stride
	t.timeline.Copy(&l.checkpoints[first/l.stride])
	return from == first || t.timeline.Fill(l.procs[from:first], l.durations[from:], l.latest[from:], t.starts[:first-from]) == first-from
}

// place books the jobs at [from, to), a few at a time so that a poor move is given up early.
func (t *trial) place(l *line, from, to int) bool {
	chunk := max(8, l.len()/32) // a vector of jobs, or enough to hide the calls
	for ; from < to; from += chunk {
		if !t.book(l, from, l.durations[from:min(from+chunk, to)]) {
			return false
		}
	}
	return true
}

// book places one job for each duration, from first on.
func (t *trial) book(l *line, first int, durations []int32) bool {
	n := len(durations)
	starts := t.starts[:n]
	if t.timeline.Fill(l.procs[first:first+n], durations, l.latest[first:], starts) < n {
		return false
	}
	t.delta += l.cost(first, starts, &t.curve) - (l.rest[first] - l.rest[first+n])
	return t.delta < t.bound
}

// apply makes an admissible move.
func (t *trial) apply(m *move) {
	l := m.source
	if m.target != l {
		l.give(m.from, m.target, m.to)
		l.decode(m.from, &t.curve, &t.timeline)
		m.target.decode(m.to, &t.curve, &t.timeline)
		return
	}
	l.move(m.from, m.to)
	if m.swap {
		l.move(m.to+1, m.from)
	}
	l.decode(min(m.from, m.to), &t.curve, &t.timeline)
}
