package timeline

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
)

// Gap returns the earliest start, not before from, at which the needs are free for duration seconds,
// or asm.NoGap. There must be at least one need.
func (m *Track) Gap(needs []Need, duration, from int32) int32 {
	if len(m.tiles) == 1 {
		return m.simd.GapRows(m.tiles[0].end, m.tiles[0].stride, needs, duration, from)
	}
	for i := m.tileAt(from); i < len(m.tiles); i++ {
		t := &m.tiles[i]
		if t.lacks(needs, 0) {
			from = t.stop()
			continue
		}
		first := stepAt(t.end, from) - 1
		if start := m.simd.GapRows(t.end[first:], t.stride, needs, duration, from); start != asm.NoGap {
			return start
		}
		for k := len(t.end) - 1; k > first; k-- {
			if t.lacks(needs, k) {
				from = max(from, t.end[k])
				break
			}
		}
	}
	return asm.NoGap
}

func (t *trackTile) lacks(needs []Need, step int) bool {
	for _, need := range needs {
		if t.free(need.Row, step) < need.Amount {
			return true
		}
	}
	return false
}

// idle reports whether nothing is booked in a step.
func (m *Track) idle(t *trackTile, step int) bool {
	for r, amount := range m.capacity {
		if t.free(int32(r), step) != amount {
			return false
		}
	}
	return true
}

// within yields the steps that meet a span.
func (m *Track) within(span Span, yield func(t *trackTile, step int) bool) {
	for i := m.tileAt(span.From); i < len(m.tiles); i++ {
		t := &m.tiles[i]
		for k := t.stepAt(span.From); k < len(t.end); k++ {
			if !yield(t, k) || t.end[k] >= span.Until {
				return
			}
		}
	}
}

// manySteps is how many are first judged together, by the bounds of a row. A pool's jobs span hundreds, and a node's a few.
const manySteps = 32

// meeting returns the first and the last of a tile's steps that meet a span.
func (t *trackTile) meeting(span Span) (first, last int) {
	return t.stepAt(span.From), t.stepAt(min(span.Until, t.stop()) - 1)
}

// Idle appends the parts of a span in which nothing is booked.
func (m *Track) Idle(spans []Span, span Span) []Span {
	for i := m.tileAt(span.From); i < len(m.tiles); i++ {
		t := &m.tiles[i]
		if len(t.end) > manySteps && m.isBusy(t, span) {
			if t.stop() >= span.Until {
				return spans
			}
			continue
		}
		for k := t.stepAt(span.From); k < len(t.end); k++ {
			if m.idle(t, k) {
				spans = append(spans, Span{max(t.end[k-1], span.From), min(t.end[k], span.Until)})
			}
			if t.end[k] >= span.Until {
				return spans
			}
		}
	}
	return spans
}

// isBusy reports whether some row is booked in all of a tile's steps that meet a span.
func (m *Track) isBusy(t *trackTile, span Span) bool {
	first, last := t.meeting(span)
	for r := 0; r < len(m.capacity) && first <= last; r++ {
		if _, most := m.simd.Bounds(t.row(r)[first : last+1]); most < m.capacity[r] {
			return true
		}
	}
	return false
}

// Times returns how many times over the needs are free throughout a span.
func (m *Track) Times(needs []Need, span Span) int32 {
	times := int32(math.MaxInt32)
	m.within(span, func(t *trackTile, step int) bool {
		for _, need := range needs {
			times = min(times, t.free(need.Row, step)/need.Amount)
		}
		return times > 0
	})
	return max(times, 0)
}

// Lacking returns the first step that meets a span and lacks the needs, or an empty span.
func (m *Track) Lacking(needs []Need, span Span) Span {
	for i := m.tileAt(span.From); i < len(m.tiles); i++ {
		t := &m.tiles[i]
		if len(t.end) > manySteps && m.suffices(t, needs, span) {
			if t.stop() >= span.Until {
				break
			}
			continue
		}
		for k := t.stepAt(span.From); k < len(t.end); k++ {
			if t.lacks(needs, k) {
				return Span{t.end[k-1], t.end[k]}
			}
			if t.end[k] >= span.Until {
				return Span{}
			}
		}
	}
	return Span{}
}

// suffices reports whether the needs are free in all of a tile's steps that meet a span.
func (m *Track) suffices(t *trackTile, needs []Need, span Span) bool {
	first, last := t.meeting(span)
	return first <= last && !slices.ContainsFunc(needs, func(need Need) bool {
		least, _ := m.simd.Bounds(t.row(int(need.Row))[first : last+1])
		return least < need.Amount
	})
}

// Last is the end of the last booking, or else a time that is not after the present. The track must reach to Forever.
func (m *Track) Last() int32 {
	for i := len(m.tiles) - 1; i >= 0; i-- {
		t := &m.tiles[i]
		for k := len(t.end) - 1; k > 0; k-- {
			if !m.idle(t, k) {
				return t.end[k]
			}
		}
	}
	return 0
}

// NextBusy returns the first time from a given one at which something is booked, or Forever.
func (m *Track) NextBusy(from int32) int32 {
	busy := int32(Forever)
	m.within(Span{from, Forever}, func(t *trackTile, step int) bool {
		if !m.idle(t, step) {
			busy = max(from, t.end[step-1])
		}
		return busy == Forever
	})
	return busy
}

// Opening sums up the steps in which something is booked and some of one row is still free.
type Opening struct {
	First int32 // no such step begins earlier
	Most  int32 // and none has more of the row free
	// AfterIdle says that the time before First may be idle, so that a job could begin there and run on into it.
	AfterIdle bool
}

// Opening looks only at the first steps, and assumes the best of the rest.
func (m *Track) Opening(row int32) Opening {
	const looked = 24
	o, t, idle := Opening{First: Forever}, &m.tiles[0], false
	n := min(len(t.end), looked)
	for k, free := range t.row(int(row))[1:n] {
		afterIdle := idle
		idle = free == m.capacity[row] && m.idle(t, k+1)
		if free > 0 && !idle {
			if o.Most == 0 {
				o.First, o.AfterIdle = t.end[k], afterIdle
			}
			o.Most = max(o.Most, free)
		}
	}
	if t.end[n-1] < Forever {
		if o.Most == 0 {
			o.First, o.AfterIdle = t.end[n-1], idle
		}
		o.Most = m.capacity[row]
	}
	return o
}

// NextChange returns the end of the step that holds a time.
func (m *Track) NextChange(time int32) int32 {
	t := &m.tiles[m.tileAt(time)]
	return t.end[stepAt(t.end, time)]
}

// Steps is how many steps the track has.
func (m *Track) Steps() (steps int) {
	for i := range m.tiles {
		steps += len(m.tiles[i].end) - 1
	}
	return steps
}
