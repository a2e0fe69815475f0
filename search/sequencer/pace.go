package sequencer

import (
	"time"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/sequencer/internal/exact"
)

// Sizes, in operations, at which the method changes.
const (
	provable    = 100  // a proof is likely, and gets most of the budget
	largestMove = 2400 // an iteration takes no longer beyond this
	worthATry   = 300  // a proof is possible
)

// The share of the time that goes to a proof.
const likelyProof, askedProof, possibleProof = 0.8, 0.5, 0.15

// About what steps take, in nanoseconds. They weigh one kind of step against another, and size the default budget.
const (
	moveTime, moveTimeEach       = 400, 3   // of a tabu move, and further for each operation
	dueMoveTime, dueMoveTimeEach = 1000, 12 // the same under the other objectives
	flexibleMoves                = 3        // times as long
	listMoveTime                 = 300      // without its decoding
	swapTime, swapTimeEach       = 100, 20  // of a step of relinking, and further for each machine

	// For each operation:
	sweepTime, flexibleSweepTime, setupSweepTime = 60, 110, 90
	decodeTime, calendarTime                     = 40, 20
	crewTime, needTime                           = 60, 40 // to decode one with second resources, and further for each
)

// pace guesses what the steps of a search will cost. It reads no clock, so it sizes a search the same way everywhere.
type pace struct {
	ops              int64
	move, node, swap int64   // nanoseconds
	sweep            int64   // in moves
	proofShare       float64 // of the time
	slowness         float64 // how many times longer than the above a step takes, for the default budget
	exact            bool
}

func newPace(s *graph.Shop, proof bool) pace {
	p := pace{ops: int64(s.Len()), node: 1 + exact.NodeTime(s), swap: swapTime + swapTimeEach*int64(s.Machines()), exact: proof}
	p.move = moveTime + moveTimeEach*min(p.ops, largestMove)
	switch {
	case s.Objective != shop.Makespan:
		p.move = dueMoveTime + dueMoveTimeEach*min(p.ops, largestMove)
	case s.Flexible:
		p.move *= flexibleMoves
	}
	sweep := sweepTime * p.ops
	if s.Flexible {
		sweep = flexibleSweepTime * p.ops
	}
	if s.Timed { // a move times the whole shop, and so does a sweep
		p.move = listMoveTime + decoding(s)*p.ops
		sweep += p.move
	}
	if s.Problem().HasSetups() {
		sweep += setupSweepTime * p.ops
	}
	p.slowness = slowness(s)
	p.sweep = 1 + sweep/p.move
	switch {
	case !exact.Suits(s):
	case proof && p.ops <= worthATry, p.ops <= provable && s.Objective == shop.Makespan:
		p.proofShare = likelyProof
	case proof:
		p.proofShare = askedProof
	case p.ops <= worthATry && s.Objective == shop.Makespan, p.ops <= provable:
		p.proofShare = possibleProof
	}
	return p
}

// slowness grows as a shop outgrows the caches, and as each move tries more machines in lanes.
func slowness(s *graph.Shop) float64 {
	const uncached, doubling = 50_000, 16 // operations that take three times as long; further choices that take twice
	factor := 1 + 2*float64(min(s.Len(), uncached))/uncached
	if choices := float64(len(s.Problem().Choices.Resource)) / float64(max(1, s.Len())); s.Objective != shop.Makespan && s.Flexible && !s.Timed {
		factor *= 1 + (choices-1)/doubling
	}
	return factor
}

// decoding is the nanoseconds that a decoder takes for an operation.
func decoding(s *graph.Shop) int64 {
	p, each := s.Problem(), int64(decodeTime)
	if p.HasCalendars() {
		each += calendarTime
	}
	for c := range int32(len(p.Choices.Needs)) {
		each = max(each, crewTime+needTime*int64(len(p.Needs(c))))
	}
	return each
}

// swaps is the most steps of a relinking path. They count as no iterations, so they must not outlast the walk that follows.
func (p *pace) swaps(walk int64) int {
	const mostForEach = 50 // operation
	return int(min(mostForEach*p.ops, walk*p.move/p.swap))
}

// defaultIterations is a few seconds' work for one core, or minutes' for a proof. A small shop gets less.
func (p *pace) defaultIterations() int64 {
	const mostForEach = 10_000 // operation
	perNanosecond := float64(p.proofShare/float64(p.node)) + float64((1-p.proofShare)/float64(p.move))
	if p.exact {
		return 1 + int64(perNanosecond*float64(2*time.Minute))
	}
	return 1 + min(mostForEach*p.ops, int64(perNanosecond*float64(5*time.Second)/p.slowness))
}
