package timeline

import (
	"math"
	"slices"
	"sort"

	"github.com/gridsched/gridsched/asm"
)

// tileSteps is the length at which a tile splits. A change scans two tiles and the bounds of those between.
const tileSteps = 256

// Ledger is a step function from the present until Forever, kept as a row of tiles.
// A search passes over a tile by its bounds where it can, and a booking that covers a tile changes only its offset.
// The zero value is ready for Reset or Copy.
type Ledger struct {
	tiles []tile
	spare []*steps // of tiles that were dropped
	flat  bool     // it is a Copy, which stays in one tile
}

type tile struct {
	*steps
	stop        int32 // the end of its steps
	offset      int32 // to add to each of them
	least, most int32 // their bounds, offset included
}

// unmeasured is a lone tile, which is scanned whatever its bounds.
func unmeasured(s *steps) tile { return tile{s, s.End(), 0, math.MinInt32, math.MaxInt32} }

// Reset frees an amount from now on.
func (l *Ledger) Reset(amount, now int32, simd asm.Mode) {
	l.drop(0, len(l.tiles))
	s := l.blank(simd)
	s.extend([]int32{now, Forever}, []int32{0, amount})
	l.tiles, l.flat = append(l.tiles, unmeasured(s)), false
}

// Clone returns an independent ledger.
func (l *Ledger) Clone() Ledger {
	clone := Ledger{tiles: slices.Clone(l.tiles), flat: l.flat}
	for i, t := range l.tiles {
		clone.tiles[i].steps = &steps{simd: t.simd}
		clone.tiles[i].extend(t.end, t.free)
	}
	return clone
}

// Copy makes l a copy of other that covers at least a span, in the one flat array that Fill needs.
func (l *Ledger) Copy(other *Ledger, span Span) {
	if !l.flat {
		l.Reset(0, 0, other.tiles[0].simd)
		l.flat = true
	}
	s, i := l.tiles[0].steps, other.tileAt(span.From)
	s.end, s.free = s.end[:0], s.free[:0]
	for skip := 0; skip == 0 || s.End() < span.Until && i < len(other.tiles); i, skip = i+1, 1 {
		t, n := &other.tiles[i], len(s.end)
		s.extend(t.end[skip:], t.free[skip:])
		if t.offset != 0 {
			s.simd.Add(s.free[n:], t.offset)
		}
	}
	l.tiles[0].stop = s.End()
}

// Fill books jobs on a Copy in order, each in its earliest gap, and writes their starts. It stops at the first job that has
// an amount of 0 or no gap by its latest start, and returns the number booked. latest and starts may be the same slice.
func (l *Ledger) Fill(amounts, durations, latest, starts []int32) int {
	s := l.tiles[0].steps
	s.reserve(len(amounts))
	n, placed := s.simd.Fill(s.end, s.free, amounts, durations, latest, starts)
	s.end, s.free = s.end[:n], s.free[:n]
	return placed
}

// Add frees an amount, or books it if it is negative, on the part of [start, stop) that l covers.
func (l *Ledger) Add(start, stop, amount int32) {
	if t := &l.tiles[0]; len(l.tiles) == 1 && (l.flat || t.Len() < tileSteps) {
		t.Add(start, stop, amount)
		t.least, t.most = math.MinInt32, math.MaxInt32
		return
	}
	start = max(start, l.tiles[0].Begin())
	for i := l.tileAt(start); start < stop; i++ {
		t := &l.tiles[i]
		next := t.stop
		if stop >= t.stop && start == t.Begin() && len(l.tiles) > 1 {
			t.offset, t.least, t.most = t.offset+amount, t.least+amount, t.most+amount
		} else {
			t.Add(start, stop, amount)
			t.measure()
			i += l.balance(i)
		}
		start = next
	}
}

// Advance forgets the time before now.
func (l *Ledger) Advance(now int32) {
	if l.tiles[0].stop <= now {
		l.drop(0, l.tileAt(now))
	}
	l.tiles[0].Advance(now) // its bounds may now be loose, which is safe
}

// tileAt returns the index of the tile that holds time.
func (l *Ledger) tileAt(time int32) int {
	if time < l.tiles[0].stop {
		return 0
	}
	return sort.Search(len(l.tiles), func(i int) bool { return l.tiles[i].stop > time })
}

// balance splits tile i if it is long, or merges it into the one before if both are short.
// It returns the change in the number of tiles.
func (l *Ledger) balance(i int) int {
	const worthJoining = tileSteps / 4 // joining fuller tiles would leave fewer, but they would soon split again
	t := &l.tiles[i]
	if t.Len() >= tileSteps {
		half, later := t.Len()/2, *t
		later.steps = l.blank(t.simd)
		later.extend(t.end[half:], t.free[half:])
		t.end, t.free, t.stop = t.end[:half+1], t.free[:half+1], t.end[half]
		t.measure()
		later.measure()
		l.tiles = slices.Insert(l.tiles, i+1, later)
		return 1
	}
	if i == 0 || l.tiles[i-1].Len()+t.Len() > worthJoining {
		return 0
	}
	earlier := &l.tiles[i-1]
	seam := earlier.Len()
	t.simd.Add(t.free, t.offset-earlier.offset)
	earlier.extend(t.end[1:], t.free[1:])
	earlier.join(seam)
	earlier.stop = t.stop
	earlier.measure()
	l.drop(i, i+1)
	return -1
}

func (l *Ledger) drop(from, to int) {
	for _, t := range l.tiles[from:to] {
		l.spare = append(l.spare, t.steps)
	}
	l.tiles = slices.Delete(l.tiles, from, to)
}

func (l *Ledger) blank(simd asm.Mode) *steps {
	if len(l.spare) == 0 {
		return &steps{simd: simd}
	}
	t := l.spare[len(l.spare)-1]
	l.spare, t.end, t.free = l.spare[:len(l.spare)-1], t.end[:0], t.free[:0]
	return t
}

func (t *tile) measure() {
	least, most := t.simd.Bounds(t.free[1:])
	t.least, t.most = least+t.offset, most+t.offset
}
