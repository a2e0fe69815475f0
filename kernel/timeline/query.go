package timeline

import (
	"math"

	"github.com/gridsched/gridsched/asm"
)

// Gap returns the earliest start, not before from, at which an amount is free for duration seconds, or asm.NoGap.
func (l *Ledger) Gap(amount, duration, from int32) int32 {
	first := &l.tiles[0]
	from = max(from, first.Begin())
	if len(l.tiles) == 1 {
		return first.simd.Gap(first.end, first.free, amount-first.offset, duration, from)
	}
	for i, found := l.tileAt(from), false; i < len(l.tiles); i++ {
		switch t := &l.tiles[i]; {
		case t.most < amount:
			from = t.stop
		case t.least >= amount:
			found = t.stop-from >= duration
		default:
			from, found = t.Gap(amount-t.offset, duration, from)
		}
		if found {
			return from
		}
	}
	return asm.NoGap
}

// LastGap returns the latest start, not after by, at which an amount is free for duration seconds.
// The start is before the present if there is no such gap.
func (l *Ledger) LastGap(amount, duration, by int32) (start int32) {
	stop := by + min(duration, Forever-by)
	for i := l.tileAt(stop - 1); i >= 0 && l.tiles[i].stop > stop-duration; i-- {
		switch t := &l.tiles[i]; {
		case t.most < amount:
			stop = t.Begin()
		case t.least < amount:
			for k := min(t.stepAt(stop-1), t.Len()); k > 0 && t.end[k] > stop-duration; k-- {
				if t.free[k]+t.offset < amount {
					stop = t.end[k-1]
				}
			}
		}
	}
	return stop - duration
}

// Least returns the least amount that is free within a span, which must not be empty or past.
func (l *Ledger) Least(span Span) int32 {
	least := int32(math.MaxInt32)
	for i := l.tileAt(span.From); i < len(l.tiles) && l.tiles[i].Begin() < span.Until; i++ {
		t := &l.tiles[i]
		if t.least < least {
			low, _ := t.simd.Bounds(t.free[t.stepAt(span.From):min(t.stepAt(span.Until-1)+1, len(t.free))])
			least = min(least, low+t.offset)
		}
	}
	return least
}

// Step is an amount that is free throughout a span.
type Step struct {
	Span
	Free int32
}

// NextBelow returns what is left, from the start of a span on, of the first step that meets it and has less than an amount free.
// If there is none, it returns an empty step at Forever.
func (l *Ledger) NextBelow(amount int32, span Span) Step {
	for i := l.tileAt(span.From); i < len(l.tiles) && l.tiles[i].Begin() < span.Until; i++ {
		t := &l.tiles[i]
		if t.least >= amount {
			continue
		}
		end, free := t.end, t.free[:len(t.end)]
		for k := t.stepAt(span.From); k < len(end) && end[k-1] < span.Until; k++ {
			if free[k]+t.offset < amount {
				return Step{Span{max(span.From, end[k-1]), end[k]}, free[k] + t.offset}
			}
		}
	}
	return Step{Span: Span{Forever, Forever}}
}

// NextChange returns the end of the step that holds a time.
func (l *Ledger) NextChange(time int32) int32 {
	t := &l.tiles[l.tileAt(time)]
	return t.end[t.stepAt(time)]
}
