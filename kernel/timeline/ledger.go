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
type Ledger struct {
	procs int32
	tiles []tile
	spare []*Timeline // of tiles that were dropped
}

type tile struct {
	*Timeline
	stop        int32 // the timeline's end
	offset      int32 // to add to each of its steps
	least, most int32 // the bounds of its steps, offset included
}

// NewLedger returns a ledger with procs free from time 0 on.
func NewLedger(procs int32, simd asm.Mode) *Ledger {
	t := &Timeline{simd: simd}
	t.extend([]int32{0, Forever}, []int32{0, procs})
	return &Ledger{procs: procs, tiles: []tile{{Timeline: t, stop: Forever, least: procs, most: procs}}}
}

// Clone returns an independent copy.
func (l *Ledger) Clone() *Ledger {
	clone := &Ledger{procs: l.procs, tiles: slices.Clone(l.tiles)}
	for i, t := range l.tiles {
		clone.tiles[i].Timeline = new(Timeline)
		clone.tiles[i].Copy(t.Timeline)
	}
	return clone
}

// Shortage returns the first time at which fewer than procs are free, and how many are free then.
// If there is none, it returns Forever and 0.
func (l *Ledger) Shortage(procs int32) (time, free int32) {
	for i := range l.tiles {
		if t := &l.tiles[i]; t.least < procs {
			if time, free = t.Shortage(procs - t.offset); time < t.stop {
				return time, free + t.offset
			}
		}
	}
	return Forever, 0
}

// Gap returns the earliest start, not before from, at which procs are free for duration seconds.
// It returns false if the job cannot end by Forever.
func (l *Ledger) Gap(procs, duration, from int32) (start int32, found bool) {
	from = max(from, l.tiles[0].Begin())
	for i := l.tileAt(from); i < len(l.tiles) && !found; i++ {
		switch t := &l.tiles[i]; {
		case t.most < procs:
			from = t.stop
		case t.least >= procs:
			found = t.stop-from >= duration
		default:
			from, found = t.Gap(procs-t.offset, duration, from)
		}
	}
	return from, found
}

// LastGap returns the latest start, not after by, at which procs are free for duration seconds.
// The start is before the present if there is no such gap.
func (l *Ledger) LastGap(procs, duration, by int32) (start int32) {
	stop := by + min(duration, Forever-by)
	for i := l.tileAt(stop - 1); i >= 0 && l.tiles[i].stop > stop-duration; i-- {
		switch t := &l.tiles[i]; {
		case t.most < procs:
			stop = t.Begin()
		case t.least < procs:
			for k := min(t.stepAt(stop-1), t.Steps()); k > 0 && t.end[k] > stop-duration; k-- {
				if t.free[k]+t.offset < procs {
					stop = t.end[k-1]
				}
			}
		}
	}
	return stop - duration
}

// Add frees amount processors, or books them if it is negative, on the part of [start, stop) that is not yet past.
func (l *Ledger) Add(start, stop, amount int32) {
	start = max(start, l.tiles[0].Begin())
	for i := l.tileAt(start); start < stop; i++ {
		t := &l.tiles[i]
		next := t.stop
		if stop >= t.stop && start == t.Begin() && len(l.tiles) > 1 {
			t.offset, t.least, t.most = t.offset+amount, t.least+amount, t.most+amount
		} else {
			t.Add(start, stop, amount)
			if len(l.tiles) == 1 && t.Steps() < tileSteps {
				t.least, t.most = math.MinInt32, math.MaxInt32 // a lone tile is scanned anyway
				return
			}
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

// Shift moves the origin to the present, so that the ledger begins at time 0.
func (l *Ledger) Shift() {
	by := l.tiles[0].Begin()
	if by == 0 {
		return
	}
	for i := range l.tiles {
		t := &l.tiles[i]
		t.simd.Add(t.end, -by)
		t.stop -= by
	}
	last := &l.tiles[len(l.tiles)-1]
	last.extend([]int32{Forever}, []int32{l.procs - last.offset})
	last.join(last.Steps() - 1)
	last.stop = Forever
	last.measure()
}

// CopyTo makes dst a copy of the ledger that reaches at least to until.
func (l *Ledger) CopyTo(dst *Timeline, until int32) {
	first := l.tiles[0].Timeline
	dst.simd, dst.end, dst.free = first.simd, dst.end[:0], dst.free[:0]
	dst.reserve(1)
	dst.end, dst.free = append(dst.end, first.Begin()), append(dst.free, 0)
	for i := 0; i == 0 || dst.End() < until; i++ {
		t, n := &l.tiles[i], len(dst.end)
		dst.extend(t.end[1:], t.free[1:])
		if t.offset != 0 {
			dst.simd.Add(dst.free[n:], t.offset)
		}
	}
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
	t := &l.tiles[i]
	if t.Steps() >= tileSteps {
		half, later := t.Steps()/2, *t
		later.Timeline = l.blank(t.simd)
		later.extend(t.end[half:], t.free[half:])
		t.end, t.free, t.stop = t.end[:half+1], t.free[:half+1], t.end[half]
		t.measure()
		later.measure()
		l.tiles = slices.Insert(l.tiles, i+1, later)
		return 1
	}
	if i == 0 || l.tiles[i-1].Steps()+t.Steps() > tileSteps/4 {
		return 0
	}
	earlier := &l.tiles[i-1]
	seam := earlier.Steps()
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
		l.spare = append(l.spare, t.Timeline)
	}
	l.tiles = slices.Delete(l.tiles, from, to)
}

func (l *Ledger) blank(simd asm.Mode) *Timeline {
	if len(l.spare) == 0 {
		return &Timeline{simd: simd}
	}
	t := l.spare[len(l.spare)-1]
	l.spare, t.end, t.free = l.spare[:len(l.spare)-1], t.end[:0], t.free[:0]
	return t
}

func (t *tile) measure() {
	least, most := t.simd.Bounds(t.free[1:])
	t.least, t.most = least+t.offset, most+t.offset
}
