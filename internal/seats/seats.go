// Package seats says which of a pool's identical units, such as processors, each holder has. Schedules only count
// units; Gantt charts need their numbers.
package seats

import (
	"math"
	"slices"
	"sort"

	"github.com/gridsched/gridsched/internal/radix"
)

// Hold is the use of so many units of a pool from Start until End.
type Hold struct {
	Pool              int32
	Start, End, Units int64
}

// Range is the units From one To before another, counted from 0 in each pool.
type Range struct{ From, To int64 }

// Assign gives each hold the lowest units that are free at its start, so no pool uses more than it does at its peak.
// A hold of no duration gets none.
func Assign(holds []Hold) [][]Range {
	starts, ends, pools := make([]int64, len(holds)), make([]int64, len(holds)), 0
	for i, h := range holds {
		starts[i], ends[i], pools = h.Start, h.End, max(pools, int(h.Pool)+1)
	}
	given, free, byEnd := make([][]Range, len(holds)), make([]vacancies, pools), radix.Order(ends)
	for _, i := range radix.Order(starts) {
		if h := holds[i]; h.Start < h.End {
			for ; ends[byEnd[0]] <= h.Start; byEnd = byEnd[1:] {
				for _, r := range given[byEnd[0]] {
					free[holds[byEnd[0]].Pool].release(r)
				}
			}
			given[i] = free[h.Pool].take(h.Units)
		}
	}
	return given
}

// vacancies are the free ranges of a pool, from the highest, which has no end. Nil is a pool that is all free.
type vacancies []Range

func (v *vacancies) take(units int64) (taken []Range) {
	if *v == nil {
		*v = vacancies{{0, math.MaxInt64}}
	}
	for units > 0 {
		lowest := &(*v)[len(*v)-1]
		n := min(units, lowest.To-lowest.From)
		taken, units = append(taken, Range{lowest.From, lowest.From + n}), units-n
		lowest.From += n
		if lowest.From == lowest.To {
			*v = (*v)[:len(*v)-1]
		}
	}
	return taken
}

func (v *vacancies) release(r Range) {
	free := *v
	from := sort.Search(len(free), func(i int) bool { return free[i].From < r.From })
	to := from
	if to < len(free) && free[to].To == r.From {
		r.From, to = free[to].From, to+1
	}
	if free[from-1].From == r.To {
		r.To, from = free[from-1].To, from-1
	}
	*v = slices.Replace(free, from, to, r)
}
