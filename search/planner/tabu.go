package planner

import (
	"math"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/search"
)

// tabu is the state of the search. It outlives a call so that its arrays are reused.
type tabu struct {
	lines  []line
	jobs   int
	memory search.Memory // of jobs, by slot
	random search.Random
	calls  uint64
	ready  []place // jobs that might start now, and have not been tried since the last move
	aims   int     // how many more of them to try in order of gain

	trials []*trial // one for each worker
	moves  []move   // of the present round
	bound  int64
	task   func(worker, task int) // evaluates a move; kept because making it allocates
}

// search is the main loop. Each round evaluates a sample of moves, and the best is made if it lowers the cost.
// Once a whole neighbourhood has none that does, the best that is not tabu is made although it is worse.
// effort is the budget in moves, and others the cost of the jobs that are not in the lines.
func (t *tabu) search(run *search.Run, effort int64, others float64) {
	t.keep()
	t.findReady()
	cost := t.cost()
	best := cost

	// Rounds are sized by the plan and the budget, never by the workers. A short search makes each good move at once.
	roundSize := int(max(1, min(int64(t.jobs/2), effort/128)))
	neighbourhood := max(roundSize, t.jobs*3/2)
	patience := t.patience(effort)

	chosen, tried := move{delta: inadmissible}, 0
	for fruitless := int64(0); fruitless < patience && !run.Stopped(); {
		if t.bound = chosen.delta; run.Left() < int64(2*neighbourhood-tried) {
			t.bound = min(t.bound, 0) // too little budget is left to gain from a worse move
		}
		t.evaluateRound(run, int(min(int64(roundSize), run.Left())))
		for i := range t.moves {
			if m := &t.moves[i]; m.delta < chosen.delta && (m.delta < best-cost || !t.forbidden(m)) {
				chosen = *m
			}
		}
		tried, fruitless = tried+len(t.moves), fruitless+int64(len(t.moves))
		if chosen.delta == inadmissible || chosen.delta > 0 && tried < neighbourhood {
			continue
		}
		t.apply(&chosen)
		if cost += chosen.delta; cost < best {
			best, fruitless = cost, 0
			t.keep()
			run.Improve(others + float64(cost))
		}
		chosen, tried = move{delta: inadmissible}, 0
	}
}

// patience is how many moves may fail to find a better plan before the search has converged: about as many as exist,
// and up to 64 times that if the budget is large.
func (t *tabu) patience(budget int64) int64 {
	moves := int64(t.jobs) * int64(t.jobs+len(t.lines)-2)
	return min(max(moves*3/4, budget/8), 64*moves)
}

func (t *tabu) evaluateRound(run *search.Run, size int) {
	const nanosecondsPerJob = 5 // of an evaluation, most of which end early
	t.moves = t.moves[:0]
	for range size {
		t.moves = append(t.moves, t.propose())
	}
	workers := run.Workers(size, int64(t.jobs)*nanosecondsPerJob)
	for worker := 1; worker < workers; worker++ {
		if worker == len(t.trials) {
			t.trials = append(t.trials, &trial{})
		}
		t.trials[worker].curve = t.trials[0].curve
	}
	run.Round(workers, size, t.task)
	run.Spend(int64(size))
}

// forbidden reports whether m would move a job that has moved lately.
func (t *tabu) forbidden(m *move) bool {
	return t.memory.Forbidden(int(m.source.slots[m.from])) || m.swap && t.memory.Forbidden(int(m.source.slots[m.to]))
}

func (t *tabu) apply(m *move) {
	t.memory.Tick()
	tenure := 1 + t.random.Below(1+int(math.Sqrt(float64(t.jobs)))/2)
	t.memory.Forbid(int(m.source.slots[m.from]), tenure)
	t.trials[0].apply(m)
	t.findReady()
}

func (t *tabu) cost() (total int64) {
	for i := range t.lines {
		total += t.lines[i].rest[0]
	}
	return total
}

// keep gives the pools the present order.
func (t *tabu) keep() {
	for i := range t.lines {
		if l := &t.lines[i]; l.changed {
			l.pool.flat.set(&l.order)
			l.changed = false
		}
	}
}

// reset begins a new search, with no lines and a stream of random numbers of its own.
func (t *tabu) reset(seed uint64, clusters, slots int, curve asm.Curve) {
	if t.task == nil {
		t.lines, t.trials = make([]line, 0, clusters), []*trial{{}}
		t.task = func(worker, task int) { t.moves[task].delta = t.trials[worker].evaluate(&t.moves[task], t.bound) }
	}
	t.calls++
	t.random = search.NewRandom(seed, t.calls)
	t.memory.Reset(slots)
	t.lines, t.jobs, t.trials[0].curve = t.lines[:0], 0, curve
}

// addLine adds a pool's flat jobs, unless they cannot all end by until.
func (t *tabu) addLine(pool *pool, until int32, tuning cpu.Tuning) bool {
	lines := t.lines[:len(t.lines)+1]
	if !lines[len(t.lines)].load(pool, until, &t.trials[0].curve, &t.trials[0].timeline, tuning) {
		return false
	}
	t.lines, t.jobs = lines, t.jobs+pool.flat.len()
	return true
}
