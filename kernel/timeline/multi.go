package timeline

import (
	"math"
	"slices"
	"sort"

	"github.com/gridsched/gridsched/asm"
)

// Need is an amount of the resource in one row of a Multi.
type Need = asm.Need

// Multi is a step function for each of several resources, with steps in common, from the present until Forever.
// A free amount may be negative. Like a Ledger it is a row of tiles, and most have only one.
type Multi struct {
	tiles []multiTile
	rows  int
	simd  asm.Mode
}

// multiTile keeps its ends and then each row, stride elements apart, in one array.
// Element 0 of a row, which is no step, holds an upper bound of the row: for a lone tile, the greatest int32.
type multiTile struct {
	end    []int32 // its capacity takes in the rows and asm.Slack
	stride int
}

// NewMulti returns a Multi with each row's capacity free from time 0 on.
func NewMulti(capacity []int32, simd asm.Mode) Multi {
	m := Multi{tiles: []multiTile{newMultiTile(len(capacity), 8, 2)}, rows: len(capacity), simd: simd}
	m.tiles[0].end[1] = Forever
	for r, amount := range capacity {
		copy(m.tiles[0].row(r), []int32{math.MaxInt32, amount})
	}
	return m
}

func newMultiTile(rows, stride, n int) multiTile {
	return multiTile{make([]int32, n, (rows+1)*stride+asm.Slack), stride}
}

// row returns the free amounts of a resource. Row -1 is the ends.
func (t *multiTile) row(r int) []int32 { return t.end[(r+1)*t.stride : (r+1)*t.stride+len(t.end)] }

func (t *multiTile) stop() int32 { return t.end[len(t.end)-1] }

// Clone returns an independent copy.
func (m *Multi) Clone() Multi {
	clone := Multi{slices.Clone(m.tiles), m.rows, m.simd}
	for i := range m.tiles {
		clone.tiles[i] = m.part(&m.tiles[i], 0, len(m.tiles[i].end), m.tiles[i].stride)
	}
	return clone
}

// Gap returns the earliest start, not before from, at which the needs are free for duration seconds,
// or asm.NoGap. There must be at least one need.
func (m *Multi) Gap(needs []Need, duration, from int32) int32 {
	for i := m.tileAt(from); i < len(m.tiles); i++ {
		t := &m.tiles[i]
		if len(m.tiles) > 1 && t.lacks(needs, 0) {
			from = t.stop()
			continue
		}
		first := 0
		if len(m.tiles) > 1 { // a lone tile is seldom in the cache, and then a scan beats the leaps of a search
			first = stepAt(t.end, from) - 1
		}
		if start := m.simd.GapRows(t.end[first:], t.stride, needs, duration, from); start != asm.NoGap {
			return start
		}
		for k := len(t.end) - 1; k > first && i+1 < len(m.tiles); k-- {
			if t.lacks(needs, k) {
				from = max(from, t.end[k])
				break
			}
		}
	}
	return asm.NoGap
}

func (t *multiTile) lacks(needs []Need, step int) bool {
	for _, need := range needs {
		if t.row(int(need.Row))[step] < need.Amount {
			return true
		}
	}
	return false
}

// Holes sums up the stretches in which a row has an amount free: the length of the longest that ends,
// and the start of the one that does not. For a Multi of many steps it saves the time and returns Forever and 0.
func (m *Multi) Holes(row, amount int32) (longest, lastStart int32) {
	if len(m.tiles) > 1 {
		return Forever, 0
	}
	return m.simd.Holes(m.tiles[0].end, m.tiles[0].row(int(row)), amount)
}

// Least returns the least free amount of a row on [start, stop).
func (m *Multi) Least(row, start, stop int32) int32 {
	least := int32(math.MaxInt32)
	for i := m.tileAt(start); i < len(m.tiles) && m.tiles[i].end[0] < stop; i++ {
		t := &m.tiles[i]
		low, _ := m.simd.Bounds(t.row(int(row))[stepAt(t.end, start):min(stepAt(t.end, stop-1)+1, len(t.end))])
		least = min(least, low)
	}
	return least
}

// Add frees the needs times over, or books them if times is negative, on the part of [start, stop) that is not yet past.
func (m *Multi) Add(start, stop int32, needs []Need, times int32) {
	start = max(start, m.tiles[0].end[0])
	for i := m.tileAt(start); start < stop; i++ {
		t := &m.tiles[i]
		if len(t.end)+2 > t.stride {
			*t = m.part(t, 0, len(t.end), 2*t.stride)
		}
		first := m.split(t, start)
		last := m.split(t, min(stop, t.stop()))
		for _, need := range needs {
			row := t.row(int(need.Row))
			if m.simd.Add(row[first+1:last+1], need.Amount*times); len(m.tiles) > 1 {
				_, row[0] = m.simd.Bounds(row[1:])
			}
		}
		m.join(t, last)
		m.join(t, first)
		if start = t.stop(); len(t.end)+2 > tileSteps {
			half := len(t.end) / 2
			later := m.part(t, half, len(t.end), t.stride)
			t.end = t.end[:half+1]
			m.tiles = slices.Insert(m.tiles, i+1, later)
			i++
		}
	}
}

// Advance forgets the time before now, which must be before Forever.
func (m *Multi) Advance(now int32) {
	past := m.tileAt(now)
	m.tiles = slices.Delete(m.tiles, 0, past)
	t := &m.tiles[0]
	for r := 0; past > 0 && r < m.rows; r++ {
		t.row(r)[0] = math.MaxInt32
	}
	m.remove(t, 1, stepAt(t.end, now))
	t.end[0] = now
}

// Shift moves the origin to the present, so that m begins at time 0. From the old Forever on, capacity is free.
func (m *Multi) Shift(capacity []int32) {
	by := m.tiles[0].end[0]
	for i := range m.tiles {
		m.simd.Add(m.tiles[i].end, -by)
	}
	last := &m.tiles[len(m.tiles)-1]
	*last = m.part(last, 0, len(last.end), max(last.stride, len(last.end)+3))
	last.end = append(last.end, Forever)
	for r, amount := range capacity {
		last.row(r)[0], last.row(r)[len(last.end)-1] = math.MaxInt32, amount
	}
	m.join(last, len(last.end)-2)
}

func (m *Multi) tileAt(time int32) int {
	if len(m.tiles) == 1 || time < m.tiles[0].stop() {
		return 0
	}
	return sort.Search(len(m.tiles), func(i int) bool { return m.tiles[i].stop() > time })
}

// part copies the elements [from, to) of t to a new tile.
func (m *Multi) part(t *multiTile, from, to, stride int) multiTile {
	part := newMultiTile(m.rows, stride, to-from)
	copy(part.end, t.end[from:])
	for r := range m.rows {
		copy(part.row(r), t.row(r)[from:])
		part.row(r)[0] = t.row(r)[0]
	}
	return part
}

// split makes a step end at time, and returns its index.
func (m *Multi) split(t *multiTile, time int32) int {
	i := stepAt(t.end, time)
	if t.end[i-1] == time {
		return i - 1
	}
	t.end = t.end[:len(t.end)+1]
	for r := -1; r < m.rows; r++ {
		row := t.row(r)
		copy(row[i+1:], row[i:])
	}
	t.end[i] = time
	return i
}

// join merges step i with the next if they are level in every row.
func (m *Multi) join(t *multiTile, i int) {
	if i == 0 || i+1 >= len(t.end) {
		return
	}
	for r := range m.rows {
		if t.row(r)[i] != t.row(r)[i+1] {
			return
		}
	}
	m.remove(t, i, i+1)
}

func (m *Multi) remove(t *multiTile, from, to int) {
	for r := -1; r < m.rows && from < to; r++ {
		copy(t.row(r)[from:], t.row(r)[to:])
	}
	t.end = t.end[:len(t.end)-(to-from)]
}
