package sequencer

import (
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
)

// mostInstances is how many instances of one resource an operation tries in one move.
const mostInstances = 4

// listMoves lists the moves that may shorten a critical path, with their estimates.
func (w *walker) listMoves(path []int32) {
	w.moves = w.Shifts(w.moves[:0], path)
	for i := 0; w.Flexible && i < len(path); i++ {
		w.listTransfers(path[i])
	}
}

func (w *walker) listTransfers(op int32) {
	own, _ := w.Place(op)
	takes, vacated := w.Takes(op), w.Vacated(op)
	for _, c := range w.Choices(op) {
		if c.To-c.From > mostInstances {
			c.From += int32(w.random.Below(int(c.To - c.From - mostInstances + 1)))
			c.To = c.From + mostInstances
		}
		for m := c.From; m < c.To; m++ {
			if m != own {
				move := w.Transfer(op, m, c.Duration)
				// Added work delays others sooner or later. Counting from half to all of it did best.
				move.Estimate = max(move.Estimate, vacated) + (c.Duration-takes)*3/4
				w.moves = append(w.moves, move)
			}
		}
	}
}

// samples is how many moves a weighted objective tries before it takes one.
const samples = 16

// sampleMoves lists moves that may bring costly jobs forward, each with its exact cost.
func (w *walker) sampleMoves() {
	const paths = 3
	w.moves = w.moves[:0]
	for range paths {
		path := w.PathTo(w.costlyEnd(), w.random.Bits())
		w.moves = w.Shifts(w.moves, path)
		if w.Flexible {
			w.listTransfers(path[w.random.Below(len(path))])
		}
	}
	n := min(samples, len(w.moves))
	for i := range n {
		other := i + w.random.Below(len(w.moves)-i)
		w.moves[i], w.moves[other] = w.moves[other], w.moves[i]
		w.moves[i].Estimate = w.Try(w.moves[i])
	}
	w.moves = slices.DeleteFunc(w.moves[:n], func(m graph.Move) bool { return m.Estimate < 0 })
}

// costlyEnd draws a job in proportion to the cost of its waiting, and returns its last operation.
func (w *walker) costlyEnd() int32 {
	var total int64
	w.lots = w.lots[:0]
	for j := range w.Jobs() {
		if first := w.First[j]; first < w.First[j+1] {
			total += w.JobCost(j, w.JobEnd(j)) - w.JobCost(j, w.Release[j]+w.Least[first]+w.Rest[first])
		}
		w.lots = append(w.lots, total)
	}
	j, _ := slices.BinarySearch(w.lots, 1+int64(w.random.Bits()%uint64(total)))
	return w.First[j+1] - 1
}
