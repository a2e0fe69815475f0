package planner

import "github.com/gridsched/gridsched/internal/engine"

// tabuSearch is the plan as the search sees it: one order for each site. It outlives a search so that its arrays are reused.
type tabuSearch struct {
	sequences []sequence
	jobs      int
	transfers bool // jobs may change sequences
	effort    int  // of placing one job, as a board counts it
	curve     curve
	memory    engine.Memory // of jobs, by slot
	random    engine.Random
	ready     []position // jobs that might start now, and have not been tried since the last move
	aimedLeft int        // how many more of them to try in order of gain

	run        *engine.Run
	evaluators []*evaluator // one for each worker
	moves      []move       // of the present round
	deltas     []int64
	cutoff     int64
	task       func(worker, task int) // evaluates a move; kept because making it allocates
}

// load gives the search a sequence for each site, with its flat jobs, and a stream of random numbers of its own.
func (t *tabuSearch) load(p *Planner, curve curve) {
	if t.task == nil {
		t.sequences, t.task = make([]sequence, len(p.sites)), t.evaluate
	}
	t.jobs, t.effort, t.curve, t.random = 0, p.effort(), curve, engine.NewRandom(p.options.Search.Seed, p.searches)
	t.memory.Reset(len(p.jobs))
	t.transfers = len(p.sites) > 1 && !p.mixed() && !p.fleet.Coupled()
	for i, s := range p.sites {
		t.sequences[i].load(s, &t.curve)
		t.jobs += s.flat.len()
	}
	t.keep()
	t.findReady()
}

// round draws and evaluates moves, and returns the change in cost of each that it got to. It may give up on those that reach cutoff.
func (t *tabuSearch) round(run *engine.Run, moves int, cutoff int64) []int64 {
	const nanosecondsPerJob = 5 // of an evaluation, most of which end early
	t.run, t.moves, t.deltas, t.cutoff = run, t.moves[:0], t.deltas[:0], cutoff
	for range moves {
		t.moves, t.deltas = append(t.moves, t.propose()), append(t.deltas, untried)
	}
	each := int64(t.jobs*t.effort) * nanosecondsPerJob
	workers := run.Workers(moves, each)
	for len(t.evaluators) < workers {
		t.evaluators = append(t.evaluators, &evaluator{})
	}
	run.Round(moves, each, t.task)
	return t.deltas
}

func (t *tabuSearch) evaluate(worker, task int) {
	const slow = 4096 // jobs × effort, from which a round may outlast a time budget
	if t.jobs*t.effort < slow || !t.run.Interrupted() {
		t.deltas[task] = t.evaluators[worker].evaluate(&t.moves[task], t.cutoff)
	}
}

// keep gives the sites the present order. The jobs keep their old times, by which other sequences are bound, until the search ends.
func (t *tabuSearch) keep() {
	for i := range t.sequences {
		if seq := &t.sequences[i]; seq.changed {
			seq.site.flat.set(&seq.order)
			if seq.packed {
				seq.site.adoptParts()
			}
			seq.changed = false
		}
	}
}

// cost is that of the present order, in the curve's scale.
func (t *tabuSearch) cost() (total float64) {
	for i := range t.sequences {
		total += float64(t.sequences[i].before[t.sequences[i].len()])
	}
	return total
}
