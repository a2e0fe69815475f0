package planner

import (
	"slices"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/nodeset"
)

// move takes the job at position from of one line to position to of the same or another.
type move struct {
	source, target *line
	from, to       int
	swap           bool // within a line, and with to < from: the job at to takes the place of the one at from
}

// trial is one worker's scratch for evaluating moves.
type trial struct {
	board  nodeset.Board
	filler filler
	starts []int32
	guest  order // a job from another line

	moved        int32
	delta, bound int64
	_            cpu.Pad
}

// evaluate returns the change in cost that m would make. It gives up once the jobs placed so far have reached bound:
// the rest could win that back, but so seldom do that trying more moves pays better.
func (t *trial) evaluate(m *move, bound int64) int64 {
	l, from, to := m.source, m.from, m.to
	t.delta, t.bound, t.moved = 0, bound, l.slots[from]
	var ok bool
	// Where the jobs that a move reorders keep their starts, so do all others, and the move is dropped.
	switch {
	case m.target != l:
		t.resume(m.target, to)
		ok = t.host(l, from, m.target.site) && t.place(m.target, to, m.target.len())
		if ok {
			t.resume(l, from)
			ok = t.place(l, from+1, l.len())
		}
	case to < from:
		t.resume(l, to)
		ok = t.place(l, from, from+1)
		if m.swap {
			ok = ok && t.place(l, to+1, from) && t.place(l, to, to+1) && t.delta != 0
		} else {
			ok = ok && t.delta != 0 && t.place(l, to, from)
		}
		ok = ok && t.place(l, from+1, l.len())
	case from < to:
		t.resume(l, from)
		ok = t.place(l, from+1, to+1) && t.delta != 0 && t.place(l, from, from+1) && t.place(l, to+1, l.len())
	}
	if !ok || t.delta == 0 {
		return inadmissible
	}
	return t.delta
}

// resume rebuilds the board as it stands before the job at first, from the nearest checkpoint.
func (t *trial) resume(l *line, first int) {
	t.starts = slices.Grow(t.starts[:0], l.len()+1)
	from := first - first%l.stride
	t.board.Copy(l.checkpoints[first/l.stride], l.until)
	t.filler.begin(l.site.planner, &l.order, first, t.moved, false)
	t.filler.replay(&t.board, &l.order, from, t.starts[:first-from])
}

// place books the jobs at [from, to), a few at a time so that a poor move is given up early.
func (t *trial) place(l *line, from, to int) bool {
	chunk := max(8, l.len()/32) // a vector of jobs, or enough to hide the calls
	if l.packed {
		chunk = 3 // each may take far longer than a call
	}
	for ; from < to; from += chunk {
		starts := t.starts[:min(chunk, to-from)]
		if !t.filler.fill(&t.board, &l.order, from, l.latest, starts) || !t.count(l, from, starts) {
			return false
		}
	}
	return true
}

// host books the job at one place of a line on the board of another site.
func (t *trial) host(l *line, at int, s *site) bool {
	j := &s.planner.jobs[l.slots[at]]
	t.guest.delete(0, t.guest.len())
	t.guest.append(l.slots[at], s.units(j), s.duration(j), 0)
	return t.filler.fill(&t.board, &t.guest, 0, l.latest[at:], t.starts[:1]) && t.count(l, at, t.starts[:1])
}

// count adds the change in cost of new starts for the jobs from first on, and reports whether the move is still of interest.
func (t *trial) count(l *line, first int, starts []int32) bool {
	t.delta += l.cost(first, starts) - (l.before[first+len(starts)] - l.before[first])
	return t.delta < t.bound
}

// apply makes an admissible move.
func (m *move) apply() {
	l, moved := m.source, m.source.slots[m.from]
	if m.target != l {
		l.give(m.from, m.target, m.to)
		l.decode(m.from, moved)
		m.target.decode(m.to, moved)
		return
	}
	l.move(m.from, m.to)
	if m.swap {
		l.move(m.to+1, m.from)
	}
	l.decode(min(m.from, m.to), moved)
}
