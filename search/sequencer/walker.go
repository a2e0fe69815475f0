package sequencer

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/serial"
	"github.com/gridsched/gridsched/kernel/smooth"
	"github.com/gridsched/gridsched/search/sequencer/internal/list"
)

// operationsPerClock is how much of a shop a worker passes over between two readings of the clock.
const operationsPerClock = 20_000

// walker is one worker's search. Its graphs are made when they are first needed.
type walker struct {
	_ cpu.Pad
	*graph.Graph
	shop    *graph.Shop
	pins    *serial.Pins
	decoder *serial.Decoder
	list    *list.Search
	trials  *graph.Trials
	smooth  *smooth.Graph
	run     *engine.Run
	bound   int64
	random  engine.Random
	memory  engine.Memory
	path    []int32
	moves   []graph.Move
	best    graph.Solution // of the last walk or annealing
	_       cpu.Pad
}

func (s *solver) newWalker() *walker {
	return &walker{shop: s.Shop, pins: s.pins, run: &s.run, best: graph.Solution{Order: make([]int32, s.Len()), Machine: make([]int32, s.Len())}}
}

func (w *walker) load(s graph.Solution) {
	if w.Graph == nil {
		w.Graph = graph.New(w.shop)
	}
	w.Load(s)
}

// walk makes up to limit tabu moves from the graph's solution, and returns how many.
func (w *walker) walk(limit int64) (made int64) {
	clockEvery := 1 + int64(operationsPerClock/w.Len())
	w.memory.Reset(attributes)
	for w.best.Cost = math.MaxInt64; ; made++ {
		cost := w.survey()
		if cost <= w.best.Cost {
			w.Store(&w.best)
			w.best.Cost = cost
		}
		if made == limit || cost <= w.bound || made%clockEvery == 0 && w.run.Interrupted() {
			return made
		}
		w.listMoves()
		if !w.step() {
			return made + 1
		}
		w.memory.Tick()
	}
}

// step makes the best listed move that closes no cycle, if there is one. Only arcs between jobs let a listed one do that.
func (w *walker) step() bool {
	for len(w.moves) > 0 {
		i := w.choose()
		w.forbidReturn(w.moves[i])
		if _, ok := w.Apply(w.moves[i]); ok {
			return true
		}
		w.moves = slices.Delete(w.moves, i, i+1)
	}
	return false
}

// timer returns the walker's decoder, or nil if the shop has no features.
func (w *walker) timer() *serial.Decoder {
	if w.decoder == nil && w.pins != nil {
		w.decoder = serial.NewDecoder(w.pins)
	}
	return w.decoder
}
