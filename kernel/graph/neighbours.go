package graph

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/shop"
)

// CriticalPath returns a longest path through the focus of a fresh graph, and its length. Its randomBits break ties.
// The path is valid until the next call.
func (g *Graph) CriticalPath(randomBits uint64) ([]int32, int64) {
	op, length := g.longest(uint32(randomBits) | 1)
	g.PathTo(op, randomBits>>32)
	g.walk(g.after, op, randomBits>>16)
	return g.path, length
}

// PathTo returns a longest path that ends with op, as CriticalPath does.
func (g *Graph) PathTo(op int32, randomBits uint64) []int32 {
	g.path = append(g.path[:0], op)
	g.walk(g.before, op, randomBits)
	slices.Reverse(g.path)
	return g.path
}

func (g *Graph) walk(s direction, op int32, randomBits uint64) {
	path := g.path
	for {
		job, machine := s[op].job, s[op].machine
		randomBits = randomBits>>1 | randomBits<<63
		op = job
		if s[machine].reach+int64(randomBits&1) > s[job].reach {
			op = machine
		}
		if !g.inFocus(op) {
			break
		}
		path = append(path, op)
	}
	g.path = path
}

// longestShift bounds the operations that a shift passes, so that long blocks do not make a move cost their square.
const longestShift = 128

// Shifts appends the N7 moves on a path: in each block of operations on one machine, any goes to either end, and
// either end goes anywhere. Only moves that surely close no cycle are listed, each in constant time.
func (g *Graph) Shifts(moves []Move, path []int32) []Move {
	for len(path) > 0 {
		n := int32(1)
		for int(n) < len(path) && g.after[path[n-1]].machine == path[n] {
			n++
		}
		// Where the path starts or stops with the machine's own, a new operation at that end cannot shorten it.
		first, last := path[0], path[n-1]
		front := g.Start(first) > g.before[g.before[first].machine].reach
		back := g.Tail(last)-g.Takes(last) > g.Tail(g.after[last].machine) || g.Objective != shop.Makespan
		if front && n > 1 {
			moves = g.shiftsAtEnd(moves, g.before, g.after, first, n, 1)
			n-- // the moves from end to end are listed
		}
		if back && n > 1 {
			moves = g.shiftsAtEnd(moves, g.after, g.before, last, n, -1)
		}
		path = path[g.index[last]-g.index[first]+1:]
	}
	return moves
}

// segment sums up operations that follow each other on a machine, as the longest paths through them: from and to the
// machine neighbours or the job neighbours of any of them.
type segment struct{ machineToMachine, machineToJob, jobToMachine, jobToJob int64 }

// shiftsAtEnd lists the moves to and from one end of a block of n. It is written for the front; for the back, time is
// reversed by swapping the sides.
func (g *Graph) shiftsAtEnd(moves []Move, in, out direction, first, n, step int32) []Move {
	machine, index := g.machine[first], g.index[first]
	entry, firstTakes := in[in[first].machine].reach, in[first].duration
	firstReady, firstLeaves := in[in[first].job].reach, out[out[first].job].reach
	var inner segment // the operations after first, so far
	op := first
	for i := int32(1); i < min(n, longestShift); i++ {
		op = out[op].machine
		takes, ready, leaves, exit := in[op].duration, in[in[op].job].reach, out[out[op].job].reach, out[out[op].machine].reach
		if i > 1 && !mayPrecede(in, out, first, in[op].job) {
			end := max(entry, ready) + takes
			firstEnd := max(end, firstReady) + firstTakes
			estimate := max(end+leaves, firstEnd+firstLeaves, inner.longest(firstEnd, exit))
			moves = append(moves, Move{op, machine, index, estimate})
		}
		inner.machineToMachine += takes
		inner.jobToMachine = max(inner.jobToMachine, ready) + takes
		inner.machineToJob = max(inner.machineToJob, inner.machineToMachine+leaves)
		inner.jobToJob = max(inner.jobToJob, inner.jobToMachine+leaves)
		if !mayPrecede(in, out, out[first].job, op) {
			tail := firstTakes + max(firstLeaves, exit)
			moves = append(moves, Move{first, machine, index + step*i, max(firstReady+tail, inner.longest(entry, tail))})
		}
	}
	return moves
}

// longest is the longest path through a run that its machine enters and leaves by paths of the given lengths.
func (r *segment) longest(entry, exit int64) int64 {
	return max(entry+r.machineToMachine+exit, entry+r.machineToJob, r.jobToMachine+exit, r.jobToJob)
}

// mayPrecede is false only if no path leads from a to b.
func mayPrecede(in, out direction, a, b int32) bool {
	return out[a].reach-out[a].duration >= out[b].reach && in[a].reach <= in[b].reach-in[b].duration && min(in[a].duration, in[b].duration) > 0 || a == b
}

// Transfer returns the best move of op to another machine, on which it takes the given time. It closes no cycle.
func (g *Graph) Transfer(op, machine int32, duration int64) Move {
	before, after, sequence := g.before, g.after, g.sequences[machine]
	pred, succ := before[op].job, after[op].job
	ready, leaves := before[pred].reach, after[succ].reach
	// Nothing is gained by going before an operation that ends by the time the job is ready, unless op must.
	index, end := int(g.firsts[machine]), len(sequence)
	for index < end {
		if middle := (index + end) / 2; before[sequence[middle]].reach <= ready && after[sequence[middle]].reach > leaves && g.inFocus(sequence[middle]) {
			index = middle + 1
		} else {
			end = middle
		}
	}
	best := Move{Estimate: math.MaxInt64}
	for a := g.at(machine, int32(index-1)); ; index++ {
		b := g.at(machine, int32(index))
		estimate := max(ready, before[a].reach) + duration + max(leaves, after[b].reach)
		if estimate < best.Estimate {
			best = Move{op, machine, int32(index), estimate}
		}
		if after[b].reach <= leaves || !g.inFocus(b) {
			return best
		}
		a = b
	}
}

// Vacated is the longest path over the gap that op would leave on its machine.
func (g *Graph) Vacated(op int32) int64 {
	return g.before[g.before[op].machine].reach + g.after[g.after[op].machine].reach
}

// Takes is the duration of op on its machine.
func (g *Graph) Takes(op int32) int64 { return g.before[op].duration }
