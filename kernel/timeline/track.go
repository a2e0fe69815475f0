package timeline

import (
	"math"
	"slices"
	"sort"

	"github.com/gridsched/gridsched/asm"
)

// Need is an amount of the resource in one row of a Track.
type Need = asm.Need

// Track is a step function for each resource of a node, with steps in common, from the present until Forever.
// A free amount may be negative. Most tracks have only one tile. The zero value is ready for Reset or Copy.
type Track struct {
	tiles    []trackTile
	lone     [1]trackTile // holds the tiles while there is one
	capacity []int32      // by row
	simd     asm.Mode
}

// trackTile keeps its ends and then each row, stride elements apart, in one array.
// Element 0 of a row, which is no step, holds an upper bound of the row: for a lone tile, the greatest int32.
type trackTile struct {
	end    []int32 // its capacity takes in the rows and asm.Slack
	stride int
}

// row returns the free amounts of a resource. Row -1 is the ends.
func (t *trackTile) row(r int) []int32 { return t.end[(r+1)*t.stride : (r+1)*t.stride+len(t.end)] }

// free is the amount of a row in one step.
func (t *trackTile) free(row int32, step int) int32 {
	return t.end[:cap(t.end)][int(row+1)*t.stride+step]
}

func (t *trackTile) stop() int32 { return t.end[len(t.end)-1] }

// stepAt is the function of that name. Most tiles are too short for halving to pay.
func (t *trackTile) stepAt(time int32) int {
	const short = 12
	if len(t.end) > short {
		return stepAt(t.end, time)
	}
	i := 1
	for _, end := range t.end[1:] {
		i += int(uint32(end-time-1) >> 31)
	}
	return i
}

// shape gives the tile n elements in rows that are stride apart. Their values are not defined.
func (t *trackTile) shape(rows, stride, n int) {
	if size := (rows+1)*stride + asm.Slack; cap(t.end) < size {
		t.end = make([]int32, size)
	}
	t.end, t.stride = t.end[:n], stride
}

func (m *Track) keepFirstTile() {
	if m.tiles != nil {
		m.lone[0] = m.tiles[0]
	}
	m.tiles = m.lone[:]
}

// Reset frees each row's capacity from now on. The track keeps the slice.
func (m *Track) Reset(capacity []int32, now int32, simd asm.Mode) {
	const firstStride = 16
	m.keepFirstTile()
	m.capacity, m.simd = capacity, simd
	t := &m.tiles[0]
	t.shape(len(capacity), firstStride, 2)
	t.end[0], t.end[1] = now, Forever
	for r, amount := range capacity {
		row := t.row(r)
		row[0], row[1] = math.MaxInt32, amount
	}
}

// Copy makes m a copy of other that reaches at least to until.
func (m *Track) Copy(other *Track, until int32) {
	m.keepFirstTile()
	m.capacity, m.simd = other.capacity, other.simd
	for i := range other.tiles {
		if i > 0 {
			m.tiles = append(m.tiles, trackTile{})
		}
		from, size := &other.tiles[i], len(m.capacity)*other.tiles[i].stride+len(other.tiles[i].end)
		m.tiles[i].shape(len(m.capacity), from.stride, len(from.end))
		copy(m.tiles[i].end[:size], from.end[:size])
		if from.stop() >= until {
			return
		}
	}
}

// Add frees the needs times over, or books them if times is negative, on the part of [start, stop) that is not yet past.
func (m *Track) Add(start, stop int32, needs []Need, times int32) {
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
			for k := first + 1; k <= last; k++ {
				row[k] += need.Amount * times
			}
			row[0] = math.MaxInt32
			if len(m.tiles) > 1 {
				_, row[0] = m.simd.Bounds(row[1:])
			}
		}
		m.join(t, last)
		m.join(t, first)
		start = t.stop()
		if len(t.end)+2 > tileSteps {
			half := len(t.end) / 2
			later := m.part(t, half, len(t.end), t.stride)
			t.end = t.end[:half+1]
			m.tiles = slices.Insert(m.tiles, i+1, later)
			i++
		}
	}
}

// Advance forgets the time before now, which must be before Forever.
func (m *Track) Advance(now int32) {
	if m.tiles[0].end[1] <= now {
		m.tiles = slices.Delete(m.tiles, 0, m.tileAt(now))
		m.remove(&m.tiles[0], 1, stepAt(m.tiles[0].end, now))
	}
	m.tiles[0].end[0] = now
}

func (m *Track) tileAt(time int32) int {
	if len(m.tiles) == 1 || time < m.tiles[0].stop() {
		return 0
	}
	return sort.Search(len(m.tiles), func(i int) bool { return m.tiles[i].stop() > time })
}

// part copies the elements [from, to) of t to a new tile.
func (m *Track) part(t *trackTile, from, to, stride int) (part trackTile) {
	part.shape(len(m.capacity), stride, to-from)
	copy(part.end, t.end[from:])
	for r := range m.capacity {
		copy(part.row(r), t.row(r)[from:])
		part.row(r)[0] = t.row(r)[0]
	}
	return part
}

// split makes a step end at time, and returns its index.
func (m *Track) split(t *trackTile, time int32) int {
	i := t.stepAt(time)
	if t.end[i-1] == time {
		return i - 1
	}
	t.end = t.end[:len(t.end)+1]
	for r := -1; r < len(m.capacity); r++ {
		row := t.row(r)
		copy(row[i+1:], row[i:])
	}
	t.end[i] = time
	return i
}

// join merges step i with the next if they are level in every row.
func (m *Track) join(t *trackTile, i int) {
	if i == 0 || i+1 >= len(t.end) {
		return
	}
	for r := range int32(len(m.capacity)) {
		if t.free(r, i) != t.free(r, i+1) {
			return
		}
	}
	m.remove(t, i, i+1)
}

func (m *Track) remove(t *trackTile, from, to int) {
	for r := -1; r < len(m.capacity) && from < to; r++ {
		copy(t.row(r)[from:], t.row(r)[to:])
	}
	t.end = t.end[:len(t.end)-(to-from)]
}
