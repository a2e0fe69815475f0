package sequencer

import (
	"math"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/search/sequencer/internal/list"
	"github.com/gridsched/gridsched/search/sequencer/internal/project"
)

// listShare is the part of an annealing in which a Timed shop moves on its list. That beats soft paths once each
// operation gets thousands of moves, and only polishes their result with a few dozen.
func (s *solver) listShare() float64 {
	each := float64(s.run.Forecast(s.pace.move)) / float64(s.Len())
	const least, most = 0.1, 0.85
	const fewMoves, decades = 10, 3.5 // the share grows from 0 to 1 over so many tenfolds of those
	return max(least, min(most, math.Log10(1+each/fewMoves)/decades))
}

// listHeat is the temperature, in mean durations, once a part of the moves on a list is done. A longer share may start hotter.
func (s *solver) listHeat(share, done float64) float64 {
	const forSums, forGreatest, lastPart = 0.9, 0.15, 0.12
	if s.IsSum() {
		return forSums * share * math.Pow(lastPart, done)
	}
	return forGreatest * share * math.Pow(lastPart, done)
}

// staff dispatches in the order of a solution that has not seen the second resources, so that no machine waits for
// one while it has other work. If that is better than w.best, it replaces it. It returns the sweeps
// that take as long.
func (w *walker) staff(s graph.Solution) int64 {
	const sweepsAsLong = 3
	staffed := dispatch.Following(s).Solve(w.shop)
	staffed.Cost = w.timer().Decode(staffed)
	if staffed.Cost < w.best.Cost {
		staffed.CopyTo(&w.best)
	}
	return sweepsAsLong
}

// shuffle anneals a solution in place on its list at one heat, and keeps the best that it meets in
// w.best. It returns the moves made.
func (w *walker) shuffle(s *graph.Solution, heat float64, moves int64) (made int64) {
	if w.list == nil {
		w.list = list.New(w.timer(), &w.random)
	}
	w.list.Load(*s, heat, &w.best)
	clockEvery := 1 + int64(operationsPerClock/w.shop.Len())
	for made < moves && w.best.Cost > w.bound && (made%clockEvery != 0 || !w.run.Interrupted()) {
		w.list.Move(&w.best)
		made++
	}
	w.list.Store(s)
	return made
}

// evolve spends the budget on a shop that suits package project.
func (s *solver) evolve() {
	population := project.New(s.Shop, &s.run, s.pace.move)
	for !s.done() {
		if schedule := population.Generation(s.best.Cost); schedule != nil {
			s.offer(s.follow(schedule, schedule))
		}
	}
}
