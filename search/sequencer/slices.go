package sequencer

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/graph"
)

const (
	smallestSlice = 1200              // operations; half as many leave a large shop too little freedom
	mostSlices    = 64                // each task loads the whole shop, so more would cost more than they save
	countedSlice  = 2 * smallestSlice // a move counts one iteration for each so many operations in its slice
	loadedPerMove = 200               // and loading so many counts one too
	sliceMoves    = 4000              // in a slice of the mean size; 1,500 and 10,000 both did worse
)

// slicer improves a large shop. Each round cuts the schedule into slices of time, searches each while the others stand,
// and joins the results. A move then costs only as much as its slice is long, and all workers improve one schedule.
type slicer struct {
	*solver
	current graph.Solution
	random  engine.Random
	// gains has what the last round with 2, 4, 8 ... slices gained. Rounds cost alike, so the greatest goes next.
	gains []int64
}

// slice is the result of one task.
type slice struct {
	order, machine []int32
	cost           int64
}

func (s *solver) newSlicer() *slicer {
	levels := 1
	for n := 4; n <= mostSlices && s.Len()/n >= smallestSlice; n *= 2 {
		levels++
	}
	return &slicer{s, s.best, engine.NewRandom(s.run.Seed(), math.MaxUint32), slices.Repeat([]int64{math.MaxInt64}, levels)}
}

func (s *slicer) improve() {
	level := len(s.gains) - 1
	for l := level; l >= 0; l-- {
		if s.gains[l] > s.gains[level] {
			level = l
		}
	}
	n := 2 << level
	size := s.Len() / n
	shift := s.random.Below(size) - size/2
	cut := func(i int) int {
		if i == 0 || i == n {
			return i / n * s.Len()
		}
		return i*size + shift
	}
	results := make([]slice, s.run.Tasks(n)) // workers beyond n search the same slices with other luck
	s.round(len(results), func(w *walker, task int, limit int64) int64 {
		lo, hi := cut(task%n), cut(task%n+1)
		w.load(s.current)
		w.Focus(lo, hi)
		weight := int64(max(1, (hi-lo)/countedSlice))
		made := w.walk(min((limit+weight-1)/weight, sliceMoves*int64(size)/int64(hi-lo)))
		results[task] = slice{order: slices.Clone(w.best.Order[lo:hi]), cost: w.best.Cost}
		for _, op := range results[task].order {
			results[task].machine = append(results[task].machine, w.best.Machine[op])
		}
		return min(limit, made*weight+int64(s.Len()/loadedPerMove))
	})
	before := s.current.Cost
	s.join(results, n, cut)
	s.gains[level] = before - s.current.Cost
	if s.gains[level] <= 0 {
		s.gains[level] = min(0, slices.Min(s.gains)) - 1 // last in line
	}
	s.offer(s.current)
}

// join puts the best result for each slice in its place. Two slices may have used the same slack, so the whole can be worse.
func (s *slicer) join(results []slice, n int, cut func(int) int) {
	joined := graph.Solution{Order: slices.Clone(s.current.Order), Machine: slices.Clone(s.current.Machine)}
	for task, r := range results {
		if first := &results[task%n]; r.order != nil && (first.order == nil || r.cost <= first.cost) {
			*first = r
			copy(joined.Order[cut(task%n):], r.order)
			for i, op := range r.order {
				joined.Machine[op] = r.machine[i]
			}
		}
	}
	if i := slices.IndexFunc(s.walkers, func(w *walker) bool { return w != nil }); i >= 0 {
		s.walkers[i].load(joined)
		s.current = s.walkers[i].Solution()
	}
}
