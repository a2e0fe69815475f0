package planner

import (
	"context"
	"time"

	"github.com/gridsched/gridsched/search"
)

const (
	shortPlan   = 256                  // jobs on nodes, few enough to go over all of them at any event
	movesPerJob = 64                   // in the default budget
	mostReach   = 2048                 // the most jobs of a cluster that a search moves
	jobMoves    = 4                    // the budget that each job needs to be worth taking
	moveTime    = 2 * time.Microsecond // sizes a search that has only a time budget
)

// Optimize improves the plan and keeps the best that it finds. An iteration evaluates one move, and a zero budget
// stands for the one in the options. The result gives the cost of the whole plan, except that a small budget covers only the front:
// fewer than four moves for each job on pooled clusters, or 64 in all on nodes.
func (p *Planner) Optimize(ctx context.Context, budget search.Budget) search.Result {
	options := p.options.Search
	if budget != (search.Budget{}) {
		options.Budget = budget
	}
	p.run = search.Begin(ctx, &options, p.board.defaultIterations())
	effort := p.run.Left()
	if options.Time > 0 {
		effort = min(effort, int64(options.Time/moveTime))
	}
	p.extendOverruns(p.now - 1)
	p.searches++
	p.board.optimize(&p.run, effort)
	return p.run.End()
}

// Contended reports whether Optimize could change what starts now.
func (p *Planner) Contended() bool { return p.waiting() >= 2 && p.board.contended() }

// QuickIterations is a budget small enough to spend at every event. Since the plan lasts from one event to the next,
// such searches add up.
func (p *Planner) QuickIterations() int64 { return p.board.quickIterations() }
