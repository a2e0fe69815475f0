package graph

import (
	"slices"
)

// How a longest path to a costly job leaves an operation.
const (
	byMachine = 1 << iota
	byJob
)

const (
	longestHop = 3 // operations that one move passes; 1 and 4 did about as well
	paths      = 3 // at most 4, as each takes 16 random bits
)

// Hops appends moves on the longest paths to some jobs that add to the cost, from the last operation to the first.
// An operation at which a path leaves its machine goes earlier, and one at which a path enters goes later. None closes
// a cycle. It also returns the operations on those paths, valid until the next call. It needs only the ends to be fresh.
func (g *Graph) Hops(moves []Move, randomBits uint64) ([]Move, []int32) {
	g.markCostly(randomBits)
	before, exits := g.before, g.exits
	g.path = g.path[:0]
	for _, op := range slices.Backward(g.order) {
		if exits[op] == 0 {
			continue
		}
		g.path = append(g.path, op)
		n := &before[op]
		randomBits = randomBits>>1 | randomBits<<63
		if before[n.machine].reach+int64(randomBits&1) > before[n.job].reach && n.machine != g.none {
			exits[n.machine] |= byMachine
			if exits[op]&byJob != 0 {
				moves = g.hopsEarlier(moves, op)
			}
		} else {
			exits[n.job] |= byJob
			moves = g.hopsLater(moves, op)
		}
	}
	return moves, g.path
}

// markCostly starts paths at a few of the jobs that add to the cost by waiting. The last job is among those where the
// makespan breaks ties. Trying all at each move did worse, as there is then always some move that changes next to nothing.
func (g *Graph) markCostly(randomBits uint64) {
	clear(g.exits)
	for j := range g.ends {
		g.ends[j] = g.JobEnd(j)
	}
	least, last, costly := int64(1), slices.Max(g.ends), g.path[:0]
	if !g.IsSum() {
		least = g.Score(g.ends)
	}
	for j, end := range g.ends {
		first := g.First[j]
		if first < g.First[j+1] && end > g.Release[j]+g.Least[first]+g.Rest[first] && (g.JobScore(j, end) >= least || end == last && g.Tie > 1) {
			costly = append(costly, g.First[j+1]-1)
		}
	}
	for i := 0; i < paths && len(costly) > 0; i++ {
		g.exits[costly[randomBits>>(16*i)&0xffff*uint64(len(costly))>>16]] = byJob
	}
	g.path = costly
}

// mayLead is false only if no path leads from the job successor of one operation to the job predecessor of another.
func (g *Graph) mayLead(from, to int32) bool {
	a, b := g.after[from].job, g.before[to].job
	return a == to || int(max(a, b)) < g.Len() && (a == b || g.before[a].reach <= g.Start(b))
}

func (g *Graph) hopsEarlier(moves []Move, op int32) []Move {
	passed := op
	for hop := int32(1); hop <= longestHop; hop++ {
		start := g.Start(passed)
		passed = g.before[passed].machine
		if passed == g.none || g.before[passed].reach < start || g.mayLead(passed, op) {
			break
		}
		moves = append(moves, Move{Op: op, Machine: g.machine[op], Index: g.index[op] - hop})
	}
	return moves
}

func (g *Graph) hopsLater(moves []Move, op int32) []Move {
	passed := op
	for hop := int32(1); hop <= longestHop && g.exits[passed]&byMachine != 0; hop++ {
		passed = g.after[passed].machine
		if g.mayLead(op, passed) {
			break
		}
		if hop > 1 || g.exits[passed]&byJob == 0 { // the swap is listed already
			moves = append(moves, Move{Op: op, Machine: g.machine[op], Index: g.index[op] + hop})
		}
	}
	return moves
}

// Transfers appends the moves of op to another machine: before the first operation there that ends after op is ready,
// and after it. Neither closes a cycle. It needs only the ends to be fresh.
func (g *Graph) Transfers(moves []Move, op, machine int32) []Move {
	ready := g.before[g.before[op].job].reach
	index, _ := slices.BinarySearchFunc(g.sequences[machine], ready, func(other int32, ready int64) int {
		if g.before[other].reach <= ready {
			return -1
		}
		return 1
	})
	moves = append(moves, Move{Op: op, Machine: machine, Index: int32(index)})
	if next := g.at(machine, int32(index)); next != g.none && g.Start(next) < g.before[op].reach {
		moves = append(moves, Move{Op: op, Machine: machine, Index: int32(index) + 1})
	}
	return moves
}
