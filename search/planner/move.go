package planner

import (
	"slices"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/nodeset"
)

// A move is evaluated in chunks of jobs. Smaller ones give up on a poor move sooner, and take more calls.
const (
	leastChunk  = 8  // a vector of jobs
	mostChunks  = 32 // in a long sequence, which hides the calls
	packedChunk = 3  // on nodes, where each job may take far longer than a call
)

// move takes the job at position from of one sequence to position to of the same or another.
type move struct {
	source, target *sequence
	from, to       int
	swap           bool // within a sequence, and with to < from: the job at to takes the place of the one at from
}

// evaluator is one worker's scratch for evaluating moves.
type evaluator struct {
	board  nodeset.Board
	filler filler
	starts []int32
	guest  order // a job from another sequence

	moved         int32
	delta, cutoff int64
	_             cpu.Pad
}

// evaluate returns the change in cost that m would make. It gives up once the jobs placed so far have reached cutoff:
// the rest could win that back, but so seldom do that trying more moves pays better.
func (e *evaluator) evaluate(m *move, cutoff int64) int64 {
	seq, from, to := m.source, m.from, m.to
	e.delta, e.cutoff, e.moved = 0, cutoff, seq.slots[from]
	var ok bool
	// Where the jobs that a move reorders keep their starts, so do all others, and the move is dropped.
	switch {
	case m.target != seq:
		e.resume(m.target, to)
		ok = e.bookGuest(seq, from, m.target.site) && e.book(m.target, to, m.target.len())
		if ok {
			e.resume(seq, from)
			ok = e.book(seq, from+1, seq.len())
		}
	case to < from:
		e.resume(seq, to)
		ok = e.book(seq, from, from+1)
		if m.swap {
			ok = ok && e.book(seq, to+1, from) && e.book(seq, to, to+1) && e.delta != 0
		} else {
			ok = ok && e.delta != 0 && e.book(seq, to, from)
		}
		ok = ok && e.book(seq, from+1, seq.len())
	case from < to:
		e.resume(seq, from)
		ok = e.book(seq, from+1, to+1) && e.delta != 0 && e.book(seq, from, from+1) && e.book(seq, to+1, seq.len())
	}
	if !ok || e.delta == 0 {
		return inadmissible
	}
	return e.delta
}

// resume rebuilds the board as it stands before the job at first, from the nearest checkpoint.
func (e *evaluator) resume(seq *sequence, first int) {
	e.starts = slices.Grow(e.starts[:0], seq.len()+1)
	from := first - first%seq.stride
	e.board.Copy(seq.checkpoints[first/seq.stride], seq.until)
	e.filler.begin(seq.site.planner, &seq.order, first, e.moved, false)
	e.filler.replay(&e.board, &seq.order, from, e.starts[:first-from])
}

// book books the jobs at [from, to), a few at a time so that a poor move is given up early.
func (e *evaluator) book(seq *sequence, from, to int) bool {
	chunk := max(leastChunk, seq.len()/mostChunks)
	if seq.packed {
		chunk = packedChunk
	}
	for ; from < to; from += chunk {
		starts := e.starts[:min(chunk, to-from)]
		if !e.filler.fill(&e.board, &seq.order, from, seq.latest, starts) || !e.count(seq, from, starts) {
			return false
		}
	}
	return true
}

// bookGuest books the job at one position of a sequence on the board of another site.
func (e *evaluator) bookGuest(seq *sequence, at int, s *site) bool {
	j := &s.planner.jobs[seq.slots[at]]
	e.guest.delete(0, e.guest.len())
	e.guest.append(seq.slots[at], s.units(j), s.duration(j), 0)
	return e.filler.fill(&e.board, &e.guest, 0, seq.latest[at:], e.starts[:1]) && e.count(seq, at, e.starts[:1])
}

// count adds the change in cost of new starts for the jobs from first on, and reports whether the move is still of interest.
func (e *evaluator) count(seq *sequence, first int, starts []int32) bool {
	e.delta += seq.cost(first, starts) - (seq.before[first+len(starts)] - seq.before[first])
	return e.delta < e.cutoff
}

// apply makes an admissible move.
func (m *move) apply() {
	seq, moved := m.source, m.source.slots[m.from]
	if m.target != seq {
		seq.give(m.from, m.target, m.to)
		seq.decode(m.from, moved)
		m.target.decode(m.to, moved)
		return
	}
	seq.move(m.from, m.to)
	if m.swap {
		seq.move(m.to+1, m.from)
	}
	seq.decode(min(m.from, m.to), moved)
}
