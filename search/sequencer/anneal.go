package sequencer

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/smooth"
	"github.com/gridsched/gridsched/schedule/shop"
)

// course is the heat at the start and at the end of an annealing.
type course struct{ first, last smooth.Heat }

// courseOf serves all objectives and lengths: a softer start suits due dates a little better, and more noise the
// makespan. Noise breaks up families, and closed time and second resources make every path uncertain.
func courseOf(s *graph.Shop) course {
	switch p := s.Problem(); {
	case s.Timed && (p.HasCalendars() || p.HasNeeds()):
		return course{smooth.Heat{Softness: 4, Noise: 1}, smooth.Heat{Softness: 0.7, Noise: 0.45}}
	case s.Timed && p.HasSetups():
		return course{smooth.Heat{Softness: 0.5, Noise: 1}, smooth.Heat{Softness: 0.05, Noise: 0.5}}
	}
	return course{smooth.Heat{Softness: 0.5, Noise: 2.2}, smooth.Heat{Softness: 0.05, Noise: 1.2}}
}

// stages is how often the heat falls in one annealing.
const stages = 64

// at is the heat once a share of an annealing is done.
func (c course) at(done float64) smooth.Heat {
	return smooth.Heat{
		Softness: c.first.Softness * math.Pow(c.last.Softness/c.first.Softness, done),
		Noise:    c.first.Noise + float64((c.last.Noise-c.first.Noise)*done),
	}
}

// sweep anneals a solution in place at one heat, and keeps the best that it meets in w.best. It returns the sweeps made.
func (w *walker) sweep(s *graph.Solution, heat smooth.Heat, sweeps int64) (made int64) {
	if w.smooth == nil {
		w.smooth = smooth.New(w.shop, w.timer())
	}
	w.smooth.Load(*s, heat, w.random.Bits())
	clockEvery := 1 + int64(operationsPerClock/w.shop.Len())
	for made < sweeps && w.best.Cost > w.bound && (made%clockEvery != 0 || !w.run.Interrupted()) {
		s.Cost = w.smooth.Sweep(&w.best)
		made++
	}
	w.smooth.Store(s)
	return made
}

// founderSoftening is for the sums, where tabu search mends details well but seldom changes which jobs go first.
const founderSoftening = 3.5

// anneal cools a founder of a population down, and leaves the best that it meets in w.best.
func (w *walker) anneal(s graph.Solution, sweeps int64) (made int64) {
	const leastStage = 8 // sweeps, beside which loading costs little
	s.CopyTo(&w.best)
	s = s.Clone()
	course := courseOf(w.shop)
	if w.shop.IsSum() {
		course.first.Softness, course.last.Softness = founderSoftening*course.first.Softness, founderSoftening*course.last.Softness
	}
	n := max(1, min(stages, sweeps/leastStage))
	for stage := range n {
		made += w.sweep(&s, course.at(float64(stage+1)/float64(n)), sweeps*(stage+1)/n-sweeps*stage/n)
	}
	return made
}

// annealer improves a shop that does not suit a population. A few copies of one solution cool side by side, and
// after each stage the best replaces the others. Each annealing is many times as long as the last, so that an easy shop
// ends early, and the last one ends with the budget.
type annealer struct {
	*solver
	slicer   *slicer // or nil
	current  graph.Solution
	from, to float64 // the shares of the budget that are spent as this annealing begins and ends
	end      float64 // and as the last one ends
	listing  float64 // the last share of each annealing, in which it moves on the list and not on soft paths
	onList   bool
}

const (
	copies       = 2
	longestStage = 200e6 // nanoseconds, so that the heat follows the clock
	growth       = 12    // from one annealing to the next
	leastInRound = 4     // sweeps, beside which loading a copy costs little
	leastSweeps  = 300   // that are worth an annealing
)

// Under Makespan, tabu search on slices of time does better at the very end, and where only a little separates the
// solution from the bound.
const (
	nearBound            = 200       // the gap is one part in this many
	nearShare, lastShare = 0.5, 0.06 // of the budget
)

func (s *solver) newAnnealer() *annealer {
	a := &annealer{solver: s, end: 1}
	if s.Timed {
		a.listing = s.listShare()
	} else if s.Objective == shop.Makespan && s.Len() > smallestSlice {
		a.slicer, a.end = s.newSlicer(), 1-lastShare
	}
	return a
}

func (a *annealer) improve() {
	spent := a.run.Spent()
	if a.slicer != nil && (spent >= a.end || spent < nearShare && a.best.Cost-a.bound < a.bound/nearBound) {
		if a.to > 0 {
			a.slicer.current, a.to = a.best, 0
		}
		a.slicer.improve()
		return
	}
	tasks := a.run.Tasks(copies)
	sweeps := float64(a.run.Forecast(a.pace.move)) / float64(a.pace.sweep) / float64(tasks) // of each copy, in the whole budget
	if spent >= a.to {
		a.current, a.from, a.to, a.onList = a.best, spent, a.end, false
		for a.to/growth > 2*spent && sweeps*a.to/growth > leastSweeps {
			a.to /= growth
		}
	}
	cool := a.cooling(min(1, (spent-a.from)/(a.to-a.from)+1.0/stages))
	stage := int64(max(leastInRound, min(sweeps*(a.to-a.from)/stages/2, longestStage/float64(a.pace.sweep*a.pace.move))))
	results := make([][2]graph.Solution, tasks)
	a.round(tasks, func(w *walker, task int, limit int64) int64 {
		current := a.current.Clone()
		w.best.Cost = math.MaxInt64
		made := cool(w, &current, min(stage, 1+limit/a.pace.sweep))
		if w.best.Cost < math.MaxInt64 {
			results[task] = [2]graph.Solution{current, w.best.Clone()}
		}
		return min(limit, (made+1)*a.pace.sweep)
	})
	results = slices.DeleteFunc(results, func(r [2]graph.Solution) bool { return r[0].Order == nil })
	slices.SortStableFunc(results, func(x, y [2]graph.Solution) int { return cmp.Compare(x[1].Cost, y[1].Cost) })
	if len(results) > 0 {
		a.current = results[0][0]
		a.offer(results[0][1])
	}
}

// cooling returns what a copy does for about so many sweeps, once a share of this annealing is done.
func (a *annealer) cooling(done float64) func(w *walker, s *graph.Solution, sweeps int64) (made int64) {
	if listed := done - (1 - a.listing); listed > 0 {
		if !a.onList {
			a.current, a.onList = a.best, true
		}
		heat := a.listHeat(a.listing, listed/a.listing)
		return func(w *walker, s *graph.Solution, sweeps int64) int64 {
			return w.shuffle(s, heat, sweeps*a.pace.sweep) / a.pace.sweep
		}
	}
	heat, staffs := courseOf(a.Shop).at(done/(1-a.listing)), a.Problem().HasNeeds()
	return func(w *walker, s *graph.Solution, sweeps int64) int64 {
		made := w.sweep(s, heat, sweeps)
		if staffs && !w.run.Interrupted() {
			made += w.staff(*s)
		}
		return made
	}
}
