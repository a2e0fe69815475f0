// Package list anneals a shop with any features on the order in which a decoder takes its operations. Each move is
// judged by timing the whole shop, so it is exact and slow. Most aim at what a costly job has waited for.
package list

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/serial"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Weights in the energy, beside that of the objective.
const (
	firmWeight = 10.0 // of the time by which deadlines and fixed starts are missed
	tieWeight  = 0.02 // of the makespan, where it breaks ties
	meanWeight = 0.5  // of the mean end, where the score is a greatest value and so seldom changes
)

// Under LateJobs, a late job counts for so many mean durations, and for half as much again once it is so many late.
const lateWeight, patience = 2, 4

// Search is one solution under change. It serves one goroutine at a time.
type Search struct {
	_ cpu.Pad
	*serial.Decoder
	random       *engine.Random
	now, next    graph.Solution
	energy, heat float64
	jobWeight    float64 // the mean

	// Of now: its times, each operation's place, and the operations that hold some costly job up, from the last.
	starts []int64
	rank   []int32
	chain  []int32

	marked, markedMachine []bool
	moved, costly         []int32
	_                     cpu.Pad
}

// New returns a search that awaits Load.
func New(d *serial.Decoder, random *engine.Random) *Search {
	n := d.Len()
	blank := graph.Solution{Order: make([]int32, n), Machine: make([]int32, n)}
	s := &Search{
		Decoder: d, random: random, now: blank, next: blank.Clone(), starts: make([]int64, n), rank: make([]int32, n),
		marked: make([]bool, n), markedMachine: make([]bool, d.Machines()),
	}
	for _, weight := range d.Weight {
		s.jobWeight += float64(weight)
	}
	s.jobWeight = max(1, s.jobWeight/float64(d.Jobs()))
	return s
}

// Load replaces the solution, and the temperature in mean durations. If the solution costs no more
// than best, it replaces that.
func (s *Search) Load(solution graph.Solution, heat float64, best *graph.Solution) {
	s.heat = float64(s.Typical) * heat
	solution.CopyTo(&s.next)
	s.try(math.Inf(1), best)
}

// Store copies the solution to one that has room for it.
func (s *Search) Store(solution *graph.Solution) { s.now.CopyTo(solution) }

// Move tries one change, and keeps it or not. A solution that costs no more than best replaces that.
func (s *Search) Move(best *graph.Solution) {
	const mostDraws = 8
	s.now.CopyTo(&s.next)
	for range mostDraws {
		if s.change() {
			s.try(s.energy-float64(s.heat*math.Log(1-s.random.Uniform())), best)
			return
		}
	}
}

// try times next, and goes there unless its energy is above a limit.
func (s *Search) try(limit float64, best *graph.Solution) {
	s.next.Cost = s.Decode(s.next)
	if s.next.Cost <= best.Cost {
		s.next.CopyTo(best)
	}
	energy := s.measure()
	if energy > limit {
		return
	}
	s.now, s.next, s.energy = s.next, s.now, energy
	copy(s.starts, s.Start)
	if s.Overrun == 0 { // or else the starts may be against the precedences
		s.sortByStart()
	}
	for i, op := range s.now.Order {
		s.rank[op] = int32(i)
	}
	s.chain = s.Chain(s.chain[:0], s.costlyEnd())
}

// measure is the cost of the last timing as a length of time, with slopes where the cost has steps or is flat.
func (s *Search) measure() (energy float64) {
	var sum float64
	for j, end := range s.Ends {
		sum += float64(end)
		if s.Objective == shop.LateJobs && end > s.Due[j] {
			late, typical := float64(end-s.Due[j]), float64(s.Typical)
			energy += float64(lateWeight * typical * (1 + late/(late+float64(patience*typical))))
		}
	}
	switch {
	case !s.IsSum():
		energy = float64(s.Score(s.Ends)) + meanWeight*sum/float64(s.Jobs())
	case s.Objective != shop.LateJobs:
		energy = float64(s.Score(s.Ends)) / s.jobWeight
	}
	if s.Tie > 1 {
		energy += float64(tieWeight * float64(slices.Max(s.Ends)))
	}
	if s.Overrun > 0 {
		energy += float64(firmWeight * float64(s.Overrun+s.Typical))
	}
	return energy
}

// sortByStart takes linear time, as a move changes the order little.
func (s *Search) sortByStart() {
	order, budget := s.now.Order, 16*s.Len()
	for i, op := range order {
		for ; i > 0 && s.starts[order[i-1]] > s.starts[op]; i-- {
			order[i] = order[i-1]
			budget--
		}
		order[i] = op
		if budget < 0 {
			slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(s.starts[a], s.starts[b]) })
			return
		}
	}
}

// costlyEnd draws an operation that misses its time or, if there is none, the last of a job that adds to the cost.
func (s *Search) costlyEnd() int32 {
	s.costly = append(s.costly[:0], s.Missed...)
	least, last := int64(1), slices.Max(s.Ends)
	if !s.IsSum() {
		least = s.Score(s.Ends)
	}
	for j := 0; j < s.Jobs() && s.Overrun == 0; j++ {
		if end := s.Ends[j]; s.First[j] < s.First[j+1] && (s.JobScore(j, end) >= least || end == last) {
			s.costly = append(s.costly, s.First[j+1]-1)
		}
	}
	if len(s.costly) == 0 {
		return s.now.Order[s.Len()-1]
	}
	return s.costly[s.random.Below(len(s.costly))]
}
