package planner

import (
	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/search"
)

// lines is the space of the pooled board: one order for each cluster. It outlives a search so that its arrays are reused.
type lines struct {
	tabu
	lines []line
	ready []place // jobs that might start now, and have not been tried since the last move
	aims  int     // how many more of them to try in order of gain

	trials []*trial // one for each worker
	moves  []move   // of the present round
	deltas []int64
	chosen move
	bound  int64
	task   func(worker, task int) // evaluates a move; kept because making it allocates
}

// load gives the search a line for each cluster, with the pools' flat jobs.
func (t *lines) load(b *pooled, curve asm.Curve) {
	if t.task == nil {
		t.lines, t.trials = make([]line, 0, len(b.pools)), []*trial{{}}
		t.task = func(worker, task int) { t.deltas[task] = t.trials[worker].evaluate(&t.moves[task], t.bound) }
	}
	t.reset(b.Planner)
	first := t.trials[0]
	t.lines, first.curve = t.lines[:0], curve
	for _, pool := range b.pools {
		lines := t.lines[:len(t.lines)+1]
		if lines[len(t.lines)].load(pool, pool.searchEnd(), &first.curve, &first.timeline, b.options.Search.SIMD) {
			t.lines, t.jobs = lines, t.jobs+pool.flat.len()
		} else {
			pool.deepen() // an overrun has pushed a job's end past Forever, which only the ledger tolerates
		}
	}
	t.keep()
	t.findReady()
}

// improve searches from a plan of the given cost. Rounds are sized by the plan and the budget, never by the workers,
// and a short search makes each good move at once.
func (t *lines) improve(run *search.Run, effort int64, cost float64) {
	t.search(run, t, cost, int(max(1, min(int64(t.jobs/2), effort/128))), t.patience(len(t.lines), effort))
}

func (t *lines) round(run *search.Run, moves int, bound int64) []int64 {
	const nanosecondsPerJob = 5 // of an evaluation, most of which end early
	t.moves, t.deltas, t.bound = t.moves[:0], t.deltas[:0], bound
	for range moves {
		t.moves, t.deltas = append(t.moves, t.propose()), append(t.deltas, 0)
	}
	workers := run.Workers(moves, int64(t.jobs)*nanosecondsPerJob)
	for worker := 1; worker < workers; worker++ {
		if worker == len(t.trials) {
			t.trials = append(t.trials, &trial{})
		}
		t.trials[worker].curve = t.trials[0].curve
	}
	run.Round(workers, moves, t.task)
	return t.deltas
}

func (t *lines) forbidden(move int) bool {
	m := &t.moves[move]
	return t.memory.Forbidden(int(m.source.slots[m.from])) || m.swap && t.memory.Forbidden(int(m.source.slots[m.to]))
}

func (t *lines) choose(move int) { t.chosen = t.moves[move] }

func (t *lines) apply() {
	t.forbid(t.chosen.source.slots[t.chosen.from])
	t.trials[0].apply(&t.chosen)
	t.findReady()
}

// keep gives the pools the present order.
func (t *lines) keep() {
	for i := range t.lines {
		if l := &t.lines[i]; l.changed {
			l.pool.flat.set(&l.order)
			l.changed = false
		}
	}
}

func (t *lines) cost() (total int64) {
	for i := range t.lines {
		total += t.lines[i].rest[0]
	}
	return total
}
