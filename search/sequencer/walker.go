package sequencer

import (
	"math"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
)

// walker is one worker's tabu search.
type walker struct {
	_ cpu.Pad
	*graph.Graph
	run    *search.Run
	bound  int64
	random search.Random
	memory search.Memory
	moves  []graph.Move
	lots   []int64        // scratch of costlyEnd
	best   graph.Solution // of the last walk, and only for the operations in focus
	_      cpu.Pad
}

func newWalker(s *graph.Shop, run *search.Run) *walker {
	return &walker{Graph: graph.New(s), run: run, best: graph.Solution{Order: make([]int32, s.Len()), Machine: make([]int32, s.Len())}}
}

// walk makes up to limit moves from the graph's solution, and returns how many.
func (w *walker) walk(limit int64) (made int64) {
	const operationsPerClock = 20_000
	clockEvery := 1 + int64(operationsPerClock/w.Len())
	w.memory.Reset(attributes)
	for w.best.Cost = math.MaxInt64; ; made++ {
		var path []int32
		var cost int64
		if w.Objective == shop.Makespan {
			path, cost = w.CriticalPath(w.random.Bits())
		} else {
			cost = w.Cost()
		}
		if cost <= w.best.Cost {
			w.Store(&w.best)
			w.best.Cost = cost
		}
		if made == limit || cost <= w.bound || made%clockEvery == 0 && w.run.Interrupted() {
			return made
		}
		if w.Objective == shop.Makespan {
			w.listMoves(path)
		} else {
			w.sampleMoves()
		}
		if len(w.moves) == 0 {
			return made + 1
		}
		move := w.choose()
		w.forbidReturn(move)
		w.Apply(move)
		w.Refresh()
		w.memory.Tick()
	}
}

// choose takes the best move that is allowed or promises a record, and a random one if there is none.
func (w *walker) choose() graph.Move {
	chosen, least, ties := -1, int64(math.MaxInt64), 0
	for i := range w.moves {
		m := &w.moves[i]
		if m.Estimate > least || m.Estimate >= w.best.Cost && w.isForbidden(m) {
			continue
		}
		if m.Estimate < least {
			chosen, least, ties = i, m.Estimate, 1
		} else if ties++; w.random.Below(ties) == 0 {
			chosen = i
		}
	}
	if chosen < 0 {
		chosen = w.random.Below(len(w.moves))
	}
	return w.moves[chosen]
}
