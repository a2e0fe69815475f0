package planner

import (
	"math"

	"github.com/gridsched/gridsched/search"
)

// inadmissible is the change in cost of a move that breaks a promise, changes no start, or was given up on.
const inadmissible = math.MaxInt64

// space is a plan as the tabu search sees it.
type space interface {
	// round draws and evaluates moves, and returns the change in cost of each. It may give up on those that reach bound.
	round(run *search.Run, moves int, bound int64) []int64
	// forbidden reports whether a move of the last round would move a job that is tabu.
	forbidden(move int) bool
	choose(move int)
	// apply makes the move that was chosen last.
	apply()
	// keep marks the present plan as the best.
	keep()
}

// tabu is the state of a search, whatever its space.
type tabu struct {
	jobs   int
	memory search.Memory // of jobs, by slot
	random search.Random
}

// reset begins a search with a stream of random numbers of its own.
func (t *tabu) reset(p *Planner) {
	t.jobs, t.random = 0, search.NewRandom(p.options.Search.Seed, p.searches)
	t.memory.Reset(len(p.jobs))
}

// search is the main loop. Each round evaluates a sample of moves, and the best is made if it lowers the cost.
// Once a whole neighbourhood has none that does, the best that is not tabu is made although it is worse.
// It ends when patience moves have failed to find a better plan.
func (t *tabu) search(run *search.Run, s space, cost float64, roundSize int, patience int64) {
	neighbourhood := max(roundSize, t.jobs*3/2)
	var change, best int64 // since the start
	chosen, tried := int64(inadmissible), 0
	for fruitless := int64(0); fruitless < patience && !run.Stopped(); {
		bound := chosen
		if run.Left() < int64(2*neighbourhood-tried) {
			bound = min(bound, 0) // too little budget is left to gain from a worse move
		}
		deltas := s.round(run, int(min(int64(roundSize), run.Left())), bound)
		for move, delta := range deltas {
			if delta < chosen && (delta < best-change || !s.forbidden(move)) {
				chosen = delta
				s.choose(move)
			}
		}
		run.Spend(int64(len(deltas)))
		tried, fruitless = tried+len(deltas), fruitless+int64(len(deltas))
		if chosen == inadmissible || chosen > 0 && tried < neighbourhood {
			continue
		}
		t.memory.Tick()
		s.apply()
		if change += chosen; change < best {
			best, fruitless = change, 0
			s.keep()
			run.Improve(cost + float64(best))
		}
		chosen, tried = inadmissible, 0
	}
}

// forbid makes a job that has just moved tabu for a few moves.
func (t *tabu) forbid(slot int32) {
	t.memory.Forbid(int(slot), 1+t.random.Below(1+int(math.Sqrt(float64(t.jobs)))/2))
}

// patience is about as many moves as exist among the given number of clusters, and up to 64 times that if the budget is large.
func (t *tabu) patience(clusters int, budget int64) int64 {
	moves := int64(t.jobs) * int64(t.jobs+clusters-2)
	return min(max(moves*3/4, budget/8), 64*moves)
}

// early draws a number below n, with a lean to the small.
func (t *tabu) early(n int) int { return t.random.Below(1 + t.random.Below(n)) }
