package planner

import (
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// filler turns an order into bookings. Runs of jobs that have units go to the vector routine whole.
type filler struct {
	planner *Planner
	repack  int32 // the slot of a job that is packed afresh, or everyJob, or noJob. The others keep their drafts unless that delays them.
	drafts  bool  // it writes the jobs' drafts, as only one filler at a time may
	found   bool  // it has placed a job without units since it began
	parts   []nodeset.Part
	ends    []int32 // by slot, of the tied jobs in the order; asm.NoGap until one is placed
}

// The values of a filler's repack that are no slot.
const everyJob, noJob = -1, -2

// begin prepares to place the jobs of an order from first on.
func (f *filler) begin(p *Planner, o *order, first int, repack int32, drafts bool) {
	f.planner, f.repack, f.drafts, f.found = p, repack, drafts, false
	if p.tied == 0 {
		return
	}
	f.ends = slices.Grow(f.ends[:0], len(p.jobs))[:len(p.jobs)]
	for i, slot := range o.slots {
		f.ends[slot] = asm.NoGap
		if i < first {
			f.ends[slot] = o.starts[i] + o.durations[i]
		}
	}
}

// fill books one job for each of starts, from first on, in its earliest gap. It reports whether each starts by its latest.
func (f *filler) fill(b *nodeset.Board, o *order, first int, latest, starts []int32) bool {
	for i, end := first, first+len(starts); i < end; i++ {
		if o.units[i] > 0 {
			i += b.Ledger().Fill(o.units[i:end], o.durations[i:], latest[i:], starts[i-first:])
			if i == end {
				break
			}
			if o.units[i] > 0 {
				return false
			}
		}
		starts[i-first] = f.bookOne(b, o.slots[i], o.durations[i], o.starts[i], latest[i])
		if starts[i-first] == asm.NoGap {
			return false
		}
	}
	return true
}

// bookOne books one job that has no units, and returns its start or asm.NoGap.
func (f *filler) bookOne(b *nodeset.Board, slot, duration, planned, latest int32) int32 {
	j := &f.planner.jobs[slot]
	from, start, parts := f.readyAt(j), int32(asm.NoGap), j.draft
	if f.repack != everyJob && f.repack != slot && from != asm.NoGap {
		start = b.Earliest(j.Demand, parts, duration, from)
	}
	by := int32(-1) // a job looks for other parts if its own make it late, or if a move may have freed room for it now
	if start > planned {
		by = min(latest, start-1)
	} else if start > from && j.mayRun && f.repack >= 0 {
		by = from
	}
	if from <= by {
		var sooner int32
		sooner, f.parts = b.Find(f.parts[:0], j.Demand, duration, from, by)
		if sooner < start {
			start, parts = sooner, f.parts
		}
	}
	if start > latest || start == asm.NoGap {
		return asm.NoGap
	}
	span := timeline.Span{From: start, Until: start + duration}
	if f.repack == everyJob && j.ties == nil {
		b.BookEarliest(j.Demand, parts, span)
	} else {
		b.Book(j.Demand, parts, span)
	}
	f.found = true
	if f.drafts {
		j.draft = append(j.draft[:0], parts...)
	}
	if j.ties != nil {
		f.ends[slot] = start + duration
	}
	return start
}

// readyAt is that of the planner, with the ends that this filler has given.
func (f *filler) readyAt(j *job) int32 {
	p := f.planner
	if j.ties == nil {
		return p.fleet.Relative(p.fleet.Now)
	}
	ready := p.fleet.Relative(max(p.fleet.Now, j.earliest))
	for _, slot := range j.after {
		if other := &p.jobs[slot]; other.flat && other.cluster == j.cluster {
			ready = max(ready, f.ends[slot])
		} else {
			ready = max(ready, p.fleet.Relative(other.end))
		}
	}
	return ready
}

// replay books the jobs from first on as their drafts say. Those that have units take their earliest gaps, which it writes to starts.
func (f *filler) replay(b *nodeset.Board, o *order, first int, starts []int32) {
	for i, end := first, first+len(starts); i < end; i++ {
		if o.units[i] > 0 {
			i += b.Ledger().Fill(o.units[i:end], o.durations[i:], o.starts[i:], starts[i-first:])
			if i == end {
				break
			}
		}
		j := &f.planner.jobs[o.slots[i]]
		starts[i-first] = o.starts[i]
		b.Book(j.Demand, j.draft, timeline.Span{From: o.starts[i], Until: o.starts[i] + o.durations[i]})
	}
}
