package planner

import (
	"context"
	"math"
	"time"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/search"
)

const (
	movesPerJob = 64                   // in the default budget
	jobMoves    = 4                    // the budget that each job needs to be worth taking
	leastReach  = 32                   // the fewest jobs that a search takes from the front of a deep plan; it takes all of a flat one
	mostReach   = 2048                 // the most jobs of a pool that a search moves
	moveTime    = 2 * time.Microsecond // sizes a search that has only a time budget
)

// Optimize improves the plan and keeps the best that it finds. An iteration evaluates one move, and a zero budget
// stands for the one in the options. The result gives the cost of the whole plan, except that a budget of fewer than
// four moves for each job covers only the front.
func (p *Planner) Optimize(ctx context.Context, budget search.Budget) search.Result {
	options := p.options.Search
	if budget != (search.Budget{}) {
		options.Budget = budget
	}
	defer p.stopWatch(p.startWatch(), &p.counters.Searching)
	p.run = engine.Begin(ctx, &options, 0)
	p.extendOverruns(p.fleet.Now - 1)
	p.repair()
	for _, s := range p.sites {
		if s.isDeep || p.fleet.Coupled() {
			s.settle()
		}
	}
	p.searches++

	// A search of so many moves for each job takes as long on nodes as on a pool, if it reaches this far.
	reach := max(leastReach, int(mostReach/math.Sqrt(float64(p.effort()))))
	p.run.Default(int64(movesPerJob * min(p.waiting(), reach)))
	moves, whole := p.run.Left(), options.Budget == search.Budget{}
	if options.Time > 0 {
		const fillsPerMove = 16 // the effort that adds one moveTime to a move
		moves = min(moves, int64(options.Time/moveTime)/int64(1+p.effort()/fillsPerMove))
	}
	reach = int(min(max(moves/jobMoves, leastReach), int64(reach)))
	if moves == 0 && options.Time == 0 || p.waiting() > leastReach && (whole || moves/jobMoves >= int64(p.waiting())) ||
		p.waiting() <= leastReach && p.fleet.Coupled() {
		p.optimizeWhole(reach, moves)
	} else {
		p.flattenFront(reach, int(p.searches))
		p.tabu.load(p, p.curve(p.longestWait()))
		p.run.Start(p.tabu.curve.unscaled(p.tabu.cost()))
		p.tabu.improve(&p.run, moves, math.MaxInt64, p.tabu.cost())
	}
	p.endSearch()
	result := p.run.End()
	p.counters.MovesTried += result.Iterations
	return result
}

// optimizeWhole first tries the whole plan in order of urgency.
func (p *Planner) optimizeWhole(reach int, moves int64) {
	p.settle()
	var longest float32
	for _, s := range p.sites {
		s.deepen()
		for e := range s.deep.All {
			longest = max(longest, p.expectedWait(e.Job, e.Key))
		}
	}
	curve := p.curve(longest)
	var initial, cost float64
	for _, s := range p.sites {
		before, after := s.tryReorder(&curve, func() bool { return moves == 0 || p.run.Interrupted() })
		initial, cost = initial+before, cost+after
	}
	p.run.Start(curve.unscaled(initial))
	if cost < initial {
		p.run.Improve(curve.unscaled(cost))
	}
	turns, most := 1, int64(math.MaxInt64)
	if p.fleet.Coupled() {
		turns, most = len(p.sites), max(1, moves/int64(len(p.sites)))
	}
	for turn := 0; turn < turns && !p.run.Stopped(); turn++ {
		p.endSearch()
		p.flattenFront(reach, turn)
		before := cost
		cost -= p.flatCost(&curve)
		p.tabu.load(p, curve)
		cost += p.tabu.cost()
		if cost < min(before, initial) {
			p.run.Improve(curve.unscaled(cost))
		}
		cost = p.tabu.improve(&p.run, moves, most, cost)
	}
}

func (p *Planner) flatCost(curve *curve) (total float64) {
	for _, s := range p.sites {
		for i, slot := range s.flat.slots {
			total += float64(p.cost(slot, s.clock.Absolute(s.flat.starts[i]), curve))
		}
	}
	return total
}

// effort is about how many times as long placing a job takes as on a pool.
func (p *Planner) effort() (most int) {
	for _, s := range p.sites {
		most = max(most, s.ledger.Effort())
	}
	return most
}

// Contended reports whether Optimize could change what starts now.
func (p *Planner) Contended() bool {
	if p.waiting() < 2 {
		return false
	}
	if p.lifted {
		p.repair()
	}
	return p.backlog.FitsIdle(p.fleet)
}

// QuickIterations is a budget small enough to spend at every event. Since the plan lasts from one event to the next,
// such searches add up.
func (p *Planner) QuickIterations() int64 {
	const flatMoves, deepMoves = 5.5, 8 // a deep move costs more, and reorder does most of the work there
	flat, deep := 0, int64(0)
	for _, s := range p.sites {
		if s.isDeep {
			deep = deepMoves
		}
		flat += s.flat.len()
	}
	return max(1, int64(flatMoves*math.Sqrt(float64(flat)))+deep)
}

// flattenFront takes the first jobs of each site for the search. Sites that share limits take turns.
func (p *Planner) flattenFront(reach, turn int) {
	for _, s := range p.sites {
		if !p.fleet.Coupled() || s.index == turn%len(p.sites) {
			s.flatten(min(reach, s.deep.Len()))
		}
	}
}

// longestWait is the longest wait that a flat job can expect, or that a deep one has had.
func (p *Planner) longestWait() (longest float32) {
	for _, s := range p.sites {
		if s.deep.Len() > 0 {
			longest = max(longest, float32(s.clock.Now-min(s.oldest, s.clock.Now)))
		}
		for i, slot := range s.flat.slots {
			longest = max(longest, p.expectedWait(slot, s.clock.Absolute(s.flat.starts[i])))
		}
	}
	return longest
}

// searchEnd is the time by which a searched job must end. Behind the front of a deep plan there is no room to speak of.
func (s *site) searchEnd() (end int32) {
	if s.deep.Len() == 0 {
		return timeline.Forever
	}
	for i, start := range s.flat.starts {
		end = max(end, start+s.flat.durations[i])
	}
	return end
}

// endSearch returns each site, which has been given the best order, to its usual form.
func (p *Planner) endSearch() {
	for _, s := range p.sites {
		s.flat.sort(0)
		s.adoptStarts()
		s.loose, s.current, s.opened = p.tied > 0 && s.loose, false, true
		for i := 0; len(p.sites) > 1 && i < s.flat.len(); i++ {
			p.jobs[s.flat.slots[i]].cluster = s.index
		}
		if s.isDeep {
			s.deepen()
		}
	}
}
