package planner

import (
	"context"
	"math"
	"time"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/search"
)

// The search takes the whole of a flat plan, and the front of a deep one: as many jobs as its budget can serve.
const (
	leastReach, mostReach = 32, 2048
	movesPerJob           = 64                   // in the default budget
	jobMoves              = 4                    // the budget that each job needs to be worth taking
	moveTime              = 2 * time.Microsecond // sizes a search that has only a time budget
)

// Optimize improves the plan and keeps the best that it finds. An iteration evaluates one move, and a zero budget
// stands for the one in the options.
//
// With a budget of four moves or more for each waiting job, it first tries the whole plan in order of urgency, and the
// result gives the cost of the whole plan. With less, the costs cover only the jobs that were searched.
func (p *Planner) Optimize(ctx context.Context, budget search.Budget) search.Result {
	options := p.options.Search
	if budget != (search.Budget{}) {
		options.Budget = budget
	}
	run := search.Begin(ctx, &options, int64(max(movesPerJob*min(p.waiting(), mostReach), jobMoves*p.waiting())))
	effort := run.Left()
	if options.Time > 0 {
		effort = min(effort, int64(options.Time/moveTime))
	}
	p.extendOverruns()
	for _, pool := range p.pools {
		if pool.upset || pool.isDeep {
			pool.settle()
		}
	}
	reach := int(min(max(effort/jobMoves, leastReach), mostReach))
	if p.waiting() > leastReach && effort/jobMoves >= int64(p.waiting()) {
		p.optimizeWhole(&run, reach, effort)
	} else {
		p.flattenFront(reach)
		p.load(p.curve(p.longestWait()))
		run.Start(float64(p.tabu.cost()))
		p.tabu.search(&run, effort, 0)
	}
	p.store()
	return run.End()
}

func (p *Planner) optimizeWhole(run *search.Run, reach int, effort int64) {
	var longest float32
	for _, pool := range p.pools {
		pool.settle()
		pool.deepen()
		for e := range pool.deep.All {
			longest = max(longest, p.expectedWait(e.Job, e.Key))
		}
	}
	curve := p.curve(longest)
	var initial, reordered float64
	for _, pool := range p.pools {
		before, after := pool.tryReorder(&curve, !run.Stopped())
		initial, reordered = initial+before, reordered+after
	}
	p.flattenFront(reach)
	p.load(curve)
	run.Start(initial)
	if reordered < initial {
		run.Improve(reordered)
	}
	p.tabu.search(run, effort, reordered-float64(p.tabu.cost()))
}

// Contended reports whether Optimize could change what starts now.
func (p *Planner) Contended() bool {
	if p.waiting() < 2 {
		return false
	}
	var idle int32
	for _, pool := range p.pools {
		idle = max(idle, pool.idle)
	}
	for _, pool := range p.pools {
		if pool.fits(idle) {
			return true
		}
	}
	return false
}

// QuickIterations is a budget small enough to spend at every event. Since the plan lasts from one event to the next,
// such searches add up.
func (p *Planner) QuickIterations() int64 {
	const flatMoves, deepMoves = 5.5, 8 // a deep move costs more, and reorder does most of the work there
	flat, deep := 0, int64(0)
	for _, pool := range p.pools {
		if pool.isDeep {
			deep = deepMoves
		}
		flat += pool.flat.len()
	}
	return max(1, int64(flatMoves*math.Sqrt(float64(flat)))+deep)
}

func (p *Planner) flattenFront(reach int) {
	for _, pool := range p.pools {
		pool.flatten(min(reach, pool.deep.Len()))
	}
}

// longestWait is the longest wait that a flat job can expect, or that a deep one has had.
func (p *Planner) longestWait() (longest float32) {
	for _, pool := range p.pools {
		if pool.deep.Len() > 0 {
			longest = max(longest, float32(p.now-min(pool.oldest, p.now)))
		}
		for i, slot := range pool.flat.slots {
			longest = max(longest, p.expectedWait(slot, p.absolute(pool.flat.starts[i])))
		}
	}
	return longest
}

// load gives the search a line for each cluster.
func (p *Planner) load(curve asm.Curve) {
	t := &p.tabu
	t.reset(p.options.Search.Seed, len(p.pools), len(p.jobs), curve)
	for _, pool := range p.pools {
		if !t.addLine(pool, pool.searchEnd(), p.options.Search.Tuning) {
			pool.deepen() // an overrun has pushed a job's end past Forever, which only the ledger tolerates
		}
	}
}

// searchEnd is the time by which a searched job must end. Behind the front of a deep plan there is no room to speak of.
func (p *pool) searchEnd() (end int32) {
	if p.deep.Len() == 0 {
		return timeline.Forever
	}
	for i, start := range p.flat.starts {
		end = max(end, start+min(p.flat.durations[i], timeline.Forever-start))
	}
	return end
}

// store returns each pool, which has been given the best order, to its usual form.
func (p *Planner) store() {
	for i := range p.tabu.lines {
		pool := p.tabu.lines[i].pool
		pool.flat.sort(0)
		pool.loose, pool.current, pool.opened = false, false, true
		for _, slot := range pool.flat.slots {
			p.jobs[slot].pool = pool
		}
		if pool.isDeep {
			pool.deepen()
		}
	}
}
