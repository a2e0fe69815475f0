package sequencer

import (
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
)

// pathParts is the length of the path between two parents, over the way that a child goes.
const pathParts = 3

// relink loads a solution a third of the way from one to another. It takes that share of
// the machines from the second, and then swaps neighbours that the second has the other way round, in random order.
// What the two agree on stays.
func (w *walker) relink(from, to *member, mostSwaps int) {
	start := graph.Solution{Order: from.Order, Machine: slices.Clone(from.Machine)}
	for op := 0; w.shop.Flexible && op < w.shop.Len(); op++ {
		if w.random.Below(pathParts) == 0 {
			start.Machine[op] = to.Machine[op]
		}
	}
	w.load(start)
	rank, goal := make([]int32, w.Len()), make([]int32, w.Machines())
	apart := 0 // twice the pairs to swap, if no operation passes others in both directions
	for i, op := range to.Order {
		machine, index := w.Place(op)
		apart += int(max(index-goal[machine], goal[machine]-index))
		rank[op], goal[machine] = int32(i), goal[machine]+1
	}
	swaps := min(apart/2/pathParts, mostSwaps)
	for misses := 0; swaps > 0 && misses < w.Len(); misses++ {
		op := int32(w.random.Below(w.Len()))
		if machine, index := w.Place(op); index > 0 && rank[w.Sequence(machine)[index-1]] > rank[op] {
			if _, ok := w.Apply(graph.Move{Op: op, Machine: machine, Index: index - 1}); ok {
				swaps, misses = swaps-1, 0
			}
		}
	}
}
