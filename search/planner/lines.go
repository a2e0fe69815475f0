package planner

import "github.com/gridsched/gridsched/internal/engine"

// lines is the plan as the search sees it: one order for each site. It outlives a search so that its arrays are reused.
type lines struct {
	lines     []line
	jobs      int
	transfers bool // jobs may change lines
	effort    int  // of placing one job, as a board counts it
	curve     curve
	memory    engine.Memory // of jobs, by slot
	random    engine.Random
	ready     []position // jobs that might start now, and have not been tried since the last move
	aims      int        // how many more of them to try in order of gain

	run    *engine.Run
	trials []*trial // one for each worker
	moves  []move   // of the present round
	deltas []int64
	bound  int64
	task   func(worker, task int) // evaluates a move; kept because making it allocates
}

// load gives the search a line for each site, with its flat jobs, and a stream of random numbers of its own.
func (t *lines) load(p *Planner, curve curve) {
	if t.task == nil {
		t.lines, t.task = make([]line, len(p.sites)), t.evaluate
	}
	t.jobs, t.effort, t.curve, t.random = 0, p.effort(), curve, engine.NewRandom(p.options.Search.Seed, p.searches)
	t.memory.Reset(len(p.jobs))
	t.transfers = len(p.sites) > 1 && !p.mixed() && !p.fleet.Coupled()
	for i, s := range p.sites {
		t.lines[i].load(s, &t.curve)
		t.jobs += s.flat.len()
	}
	t.keep()
	t.findReady()
}

// round draws and evaluates moves, and returns the change in cost of each that it got to. It may give up on those that reach bound.
func (t *lines) round(run *engine.Run, moves int, bound int64) []int64 {
	const nanosecondsPerJob = 5 // of an evaluation, most of which end early
	t.run, t.moves, t.deltas, t.bound = run, t.moves[:0], t.deltas[:0], bound
	for range moves {
		t.moves, t.deltas = append(t.moves, t.propose()), append(t.deltas, untried)
	}
	workers := run.Workers(moves, int64(t.jobs*t.effort)*nanosecondsPerJob)
	for len(t.trials) < workers {
		t.trials = append(t.trials, &trial{})
	}
	run.Round(moves, int64(t.jobs*t.effort)*nanosecondsPerJob, t.task)
	return t.deltas
}

func (t *lines) evaluate(worker, task int) {
	const slow = 4096 // jobs × effort, from which a round may outlast a time budget
	if t.jobs*t.effort < slow || !t.run.Interrupted() {
		t.deltas[task] = t.trials[worker].evaluate(&t.moves[task], t.bound)
	}
}

// keep gives the sites the present order. The jobs keep their old times, by which other lines are bound, until the search ends.
func (t *lines) keep() {
	for i := range t.lines {
		if l := &t.lines[i]; l.changed {
			l.site.flat.set(&l.order)
			if l.packed {
				l.site.adoptParts()
			}
			l.changed = false
		}
	}
}

// cost is that of the present order, in the curve's scale.
func (t *lines) cost() (total float64) {
	for i := range t.lines {
		total += float64(t.lines[i].before[t.lines[i].len()])
	}
	return total
}
