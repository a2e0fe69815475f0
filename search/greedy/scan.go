package greedy

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/internal/ceil"
)

// A look at one task costs about as much as a scan of this many, at 16 machines and at 256. Where a heuristic has to look
// again at more than that share of the tasks, as on a consistent matrix, it scans them all in vector lanes.
const scansPerLook = 24

// lookBudget is how many more tasks a heuristic may look at before a scan would have been faster.
type lookBudget struct{ looks, left int }

func newLookBudget(tasks int) lookBudget { return lookBudget{2 * tasks, tasks} }

// countRound counts a round.
func (p *lookBudget) countRound() {
	p.left--
	p.looks = min(p.looks+p.left/scansPerLook, 2*p.left)
}

// mayScan reports whether a copy of the times that are left is small enough to be worth reading in every round.
func (m *mapping) mayScan(left int) bool {
	const mostPairs = 1 << 24
	return int64(left)*int64(m.Machines) <= mostPairs
}

// scan places the tasks that are left. Each round finds the two earliest ends of all of them.
func (m *mapping) scan(h Heuristic) {
	const lanes, wasted = asm.UrgencyLanes, 16 // the copy is made afresh when one task in so many has been placed
	const leastRounds = 8 * lanes              // on one copy; fewer would scan fewer placed tasks, but copy more often
	var times, late, suffered, gone []float64
	for round := 0; ; {
		left := m.left()
		n := ceil.Div(len(left), lanes) * lanes
		if n == 0 {
			return
		}
		times, gone = append(times[:0], make([]float64, n*m.Machines)...), slices.Repeat([]float64{math.Inf(1)}, n)
		late, suffered = slices.Grow(late[:0], n)[:n], slices.Grow(suffered[:0], n)[:n]
		for i, task := range left {
			gone[i] = 0
			for machine, time := range m.row(int(task)) {
				times[(i/lanes*m.Machines+machine)*lanes+i%lanes] = time
			}
		}
		urgencies := late
		if h == Sufferage {
			urgencies = suffered
		}
		for range min(len(left), max(leastRounds, len(left)/wasted)) {
			if !m.goOn(round) {
				return
			}
			m.simd.Urgencies(late, suffered, times, m.load)
			next := m.simd.Earliest(urgencies, gone)
			m.assignEarliest(int(left[next]))
			gone[next], round = math.Inf(1), round+1
		}
	}
}
