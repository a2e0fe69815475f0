package planner

import (
	"math"

	"github.com/gridsched/gridsched/internal/engine"
)

const (
	// inadmissible is the change in cost of a move that breaks a promise, changes no start, or was given up on.
	inadmissible = math.MaxInt64 - 1
	// untried is that of a move for which there was no time.
	untried = math.MaxInt64
)

// Larger rounds keep more workers busy and choose among more moves. Smaller ones make more moves within a budget.
const (
	jobsPerRoundMove = 2   // a round has one move for so many jobs
	nodeRounds       = 6   // times as many on nodes, where the search reaches fewer jobs and workers would wait while each move is made
	leastRounds      = 128 // into which a budget is cut
)

// These trade the time spent near one plan against the chance to miss a better one.
const (
	neighbourhoodHalves   = 3  // the moves that must fail before a worse one is made, in halves of the number of jobs
	tenureDivisor         = 2  // a tenure is up to the square root of the number of jobs over this
	leastPatienceQuarters = 3  // of the moves that exist
	mostPatience          = 64 // times the moves that exist
	patienceParts         = 8  // between those two, patience is one of so many parts of the budget
)

// improve is the main loop, from a plan of the given cost. Each round evaluates a sample of moves, and the best is made if it lowers
// the cost. Once a whole neighbourhood has none that does, the best that is not tabu is made although it is worse.
// Rounds are sized by the plan and the budget, never by the workers, and a short search makes each good move at once.
// It tries about so many moves at most, and returns the least cost.
func (t *tabuSearch) improve(run *engine.Run, budget, most int64, cost float64) float64 {
	roundSize, patience := int64(t.jobs/jobsPerRoundMove), t.patience(run.Left())
	if t.effort > 1 {
		roundSize *= nodeRounds
	}
	roundSize = max(1, min(roundSize, budget/leastRounds))
	neighbourhood := max(roundSize, int64(t.jobs*neighbourhoodHalves/2))
	var change, best, tried int64 // the first two since the start
	chosen, least := move{}, int64(inadmissible)
	for fruitless := int64(0); fruitless < patience && most > 0 && !run.Stopped(); {
		cutoff := least
		if run.Left() < 2*neighbourhood-tried {
			cutoff = min(cutoff, 0) // too little budget is left to gain from a worse move
		}
		for i, delta := range t.round(run, int(min(roundSize, run.Left())), cutoff) {
			if delta < least && (delta < best-change || !t.forbidden(&t.moves[i])) {
				chosen, least = t.moves[i], delta
			}
			if delta != untried {
				run.Spend(1)
				tried, fruitless, most = tried+1, fruitless+1, most-1
			}
		}
		if least == inadmissible || least > 0 && tried < neighbourhood {
			continue
		}
		t.apply(&chosen)
		change += least
		if change < best {
			best, fruitless = change, 0
			t.keep()
			run.Improve(t.curve.unscaled(cost + float64(best)))
		}
		least, tried = inadmissible, 0
	}
	return cost + float64(best)
}

// apply makes a move, and makes its job tabu for a few more.
func (t *tabuSearch) apply(m *move) {
	t.memory.Tick()
	t.memory.Forbid(int(m.source.slots[m.from]), 1+t.random.Below(1+int(math.Sqrt(float64(t.jobs)))/tenureDivisor))
	m.apply()
	m.source.site.planner.counters.MovesMade++
	t.findReady()
}

// forbidden reports whether a move would move a job that is tabu.
func (t *tabuSearch) forbidden(m *move) bool {
	return t.memory.Forbidden(int(m.source.slots[m.from])) || m.swap && t.memory.Forbidden(int(m.source.slots[m.to]))
}

// patience is how many moves may fail to find a better plan: about as many as exist, and up to mostPatience times that if the budget is large.
func (t *tabuSearch) patience(budget int64) int64 {
	moves := int64(t.jobs) * int64(t.jobs+len(t.sequences)-2)
	return min(max(moves*leastPatienceQuarters/4, budget/patienceParts), mostPatience*moves)
}
