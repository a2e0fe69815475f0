package sequencer

import (
	"math"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

const (
	mostInstances = 4 // of one resource, that an operation tries in one move
	transferring  = 8 // operations try other machines in one move, where each try takes a lane
)

// survey returns the cost of the graph's solution and, under Makespan, finds a critical path.
func (w *walker) survey() (cost int64) {
	if w.Objective != shop.Makespan {
		w.RefreshEnds()
		return w.Cost()
	}
	w.Refresh()
	w.path, cost = w.CriticalPath(w.random.Bits())
	return cost
}

// listMoves lists the moves that may lower the cost, with their estimates.
func (w *walker) listMoves() {
	if w.Objective != shop.Makespan {
		w.listTrials()
		return
	}
	w.moves = w.Shifts(w.moves[:0], w.path)
	for i := 0; w.Flexible && i < len(w.path); i++ {
		op := w.path[i]
		own, _ := w.Place(op)
		worth, vacated := w.Takes(op)*w.Scarcity[own], w.Vacated(op)
		w.eachOther(op, func(machine int32, duration int64) {
			move := w.Transfer(op, machine, duration)
			// Added work delays others sooner or later, the more so on a scarce machine.
			move.Estimate = max(move.Estimate, vacated) + (duration*w.Scarcity[machine]-worth)*3/(2*graph.FullScarcity)
			w.moves = append(w.moves, move)
		})
	}
}

func (w *walker) listTrials() {
	w.moves, w.path = w.Hops(w.moves[:0], w.random.Bits())
	for i := 0; w.Flexible && i < min(transferring, len(w.path)); i++ {
		op := w.path[w.random.Below(len(w.path))]
		w.eachOther(op, func(machine int32, _ int64) { w.moves = w.Transfers(w.moves, op, machine) })
	}
	if w.trials == nil {
		w.trials = graph.NewTrials(w.Graph, w.run.Tuning().SIMD)
	}
	w.trials.Estimate(w.moves)
}

// eachOther visits the machines that op could go to.
func (w *walker) eachOther(op int32, visit func(machine int32, duration int64)) {
	own, _ := w.Place(op)
	for _, c := range w.Choices(op) {
		if c.To-c.From > mostInstances {
			c.From += int32(w.random.Below(int(c.To - c.From - mostInstances + 1)))
			c.To = c.From + mostInstances
		}
		for m := c.From; m < c.To; m++ {
			if m != own {
				visit(m, c.Duration)
			}
		}
	}
}

// choose returns the place of the best move that is allowed or promises a record, and a random one if there is none.
func (w *walker) choose() int {
	chosen, least, ties := -1, int64(math.MaxInt64), 0
	for i := range w.moves {
		m := &w.moves[i]
		if m.Estimate > least || m.Estimate >= w.best.Cost && w.isForbidden(m) {
			continue
		}
		if m.Estimate < least {
			chosen, least, ties = i, m.Estimate, 1
			continue
		}
		ties++
		if w.random.Below(ties) == 0 {
			chosen = i
		}
	}
	if chosen < 0 {
		chosen = w.random.Below(len(w.moves))
	}
	return chosen
}
