package graph

import (
	"slices"
	"unsafe"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/shop"
)

// vertex is an operation as seen from one end of time. Its links lead towards that end, and reach is the longest path
// along them, its own duration included.
type vertex struct {
	reach, duration int64
	job, machine    int32
}

// A direction has a vertex for each operation, then one for the end of each job, and a last one for the end of any machine.
type direction []vertex

// Graph is one solution under change. It serves one goroutine at a time.
type Graph struct {
	_ cpu.Pad
	*Shop
	before, after direction // reach is the operation's end in before, and its tail in after
	none          int32

	order, rank    []int32   // topological, and its inverse
	sequences      [][]int32 // of each machine
	machine, index []int32   // of each operation, and its place in that sequence

	lo, hi           int32   // the ranks in focus
	entries          []int32 // the operations in focus whose job predecessor is not
	firsts           []int32 // for each machine, its index at which the focus begins
	visited          []int32 // the machines that have had an operation in focus
	isVisited        []bool
	staleLo, staleHi int32 // ends from rank staleLo on, and tails below rank staleHi, await Refresh

	marked  []bool
	exits   []uint8 // scratch of Hops
	shifted []int32
	path    []int32
	ends    []int64
	_       cpu.Pad
}

// New returns a graph that awaits Load.
func New(s *Shop) *Graph {
	n, nodes := s.Len(), s.Len()+s.Jobs()+1
	g := &Graph{
		Shop: s, before: make(direction, nodes), after: make(direction, nodes), none: int32(nodes - 1),
		order: make([]int32, n), rank: make([]int32, nodes), machine: make([]int32, n), index: make([]int32, n),
		sequences: make([][]int32, s.Machines()), firsts: make([]int32, s.Machines()), isVisited: make([]bool, s.Machines()),
		marked: make([]bool, nodes), exits: make([]uint8, nodes), ends: make([]int64, s.Jobs()),
	}
	for j, release := range s.Release {
		end := int32(n + j)
		for op := s.First[j]; op < s.First[j+1]; op++ {
			g.before[op].job, g.after[op].job = op-1, op+1
		}
		g.before[end].reach = release
		if s.First[j] < s.First[j+1] {
			g.before[s.First[j]].job, g.after[s.First[j+1]-1].job = end, end
		}
	}
	for end := n; end < nodes; end++ {
		g.rank[end] = -1
	}
	return g
}

// Load replaces the graph's solution, and puts all of it in focus.
func (g *Graph) Load(s Solution) {
	copy(g.order, s.Order)
	copy(g.machine, s.Machine)
	for m := range g.sequences {
		g.sequences[m] = g.sequences[m][:0]
	}
	for rank, op := range g.order {
		m := g.machine[op]
		g.rank[op], g.index[op] = int32(rank), int32(len(g.sequences[m]))
		g.link(g.at(m, g.index[op]-1), op)
		g.link(op, g.none)
		g.sequences[m] = append(g.sequences[m], op)
		g.setDuration(op, g.Duration(op, m))
	}
	g.Focus(0, len(g.order))
	g.staleLo, g.staleHi = g.lo, g.hi
	g.Refresh()
}

// Focus confines moves, and the cost of each, to the operations of rank lo to hi-1. Makespan then counts only the paths
// through them. It may follow only Load.
func (g *Graph) Focus(lo, hi int) {
	g.lo, g.hi, g.staleLo, g.staleHi, g.entries = int32(lo), int32(hi), int32(hi), int32(lo), g.entries[:0]
	g.visited = g.visited[:0]
	clear(g.isVisited)
	for _, op := range g.order[lo:hi] {
		g.visit(g.machine[op])
		if op == g.First[g.Job[op]] || !g.inFocus(op-1) {
			g.entries = append(g.entries, op)
		}
	}
	clear(g.firsts)
	for _, op := range g.order[:lo] {
		g.firsts[g.machine[op]]++
	}
}

func (g *Graph) visit(machine int32) {
	if !g.isVisited[machine] {
		g.isVisited[machine], g.visited = true, append(g.visited, machine)
	}
}

// Store copies the operations in focus to s, which must have room for all operations. It leaves the cost alone.
func (g *Graph) Store(s *Solution) {
	copy(s.Order[g.lo:], g.order[g.lo:g.hi])
	if int(g.hi-g.lo) == len(g.order) {
		copy(s.Machine, g.machine)
		return
	}
	for _, op := range g.order[g.lo:g.hi] {
		s.Machine[op] = g.machine[op]
	}
}

// Refresh brings ends and tails up to date after moves.
func (g *Graph) Refresh() {
	g.RefreshEnds()
	ops, after := g.order[g.lo:g.staleHi], &g.after[0]
	if g.Joined {
		g.refreshJoined(g.after, &g.After, ops, true)
		ops = nil
	}
	for i := len(ops) - 1; i >= 0; i-- {
		update(after, ops[i])
	}
	g.staleHi = g.lo
}

// RefreshEnds leaves the tails stale.
func (g *Graph) RefreshEnds() {
	ops, before := g.order[g.staleLo:g.hi], &g.before[0]
	if g.Joined {
		g.refreshJoined(g.before, &g.Before, ops, false)
		ops = nil
	}
	for _, op := range ops {
		update(before, op)
	}
	g.staleLo = g.hi
}

// update is half of all the work of a tabu search. It is given the first vertex of a direction, as links never lead out of that.
func update(first *vertex, op int32) {
	n := first.plus(op)
	n.reach = max(first.plus(n.job).reach, first.plus(n.machine).reach) + n.duration
}

func (n *vertex) plus(i int32) *vertex {
	return (*vertex)(unsafe.Add(unsafe.Pointer(n), uintptr(uint32(i))*unsafe.Sizeof(*n)))
}

// Cost is the objective's value. The graph must be fresh.
func (g *Graph) Cost() int64 {
	if g.Objective == shop.Makespan {
		_, longest := g.longest(0)
		return max(longest, g.idleEnd)
	}
	for j := range g.ends {
		g.ends[j] = g.JobEnd(j)
	}
	return g.Shop.Cost(g.ends)
}

// longest returns the longest path through the focus, and an operation on it. randomBits break ties.
func (g *Graph) longest(randomBits uint32) (op int32, length int64) {
	var draw uint32
	try := func(entry int32) {
		through, lot := g.Start(entry)+g.after[entry].reach, uint32(entry+1)*randomBits
		if through > length || through == length && lot > draw {
			op, length, draw = entry, through, lot
		}
	}
	for _, entry := range g.entries {
		try(entry)
	}
	for i := 0; g.lo > 0 && i < len(g.visited); i++ {
		if first := g.at(g.visited[i], g.firsts[g.visited[i]]); g.inFocus(first) {
			try(first)
		}
	}
	return op, length
}

// Start is the earliest start of op: its head.
func (g *Graph) Start(op int32) int64 { return g.before[op].reach - g.before[op].duration }

// Tail is the longest path from the start of op.
func (g *Graph) Tail(op int32) int64 { return g.after[op].reach }

// JobEnd is the end of a job's last operation.
func (g *Graph) JobEnd(j int) int64 {
	if g.First[j] == g.First[j+1] {
		return g.Release[j]
	}
	return g.before[g.First[j+1]-1].reach
}

// Place returns the machine of op, and its index there.
func (g *Graph) Place(op int32) (machine, index int32) { return g.machine[op], g.index[op] }

// Sequence lists the operations of a machine. It is valid until the next move.
func (g *Graph) Sequence(machine int32) []int32 { return g.sequences[machine] }

// Solution returns a copy of the graph's solution, which must be fresh and all in focus. The order is by the middle of
// the time in which each operation could start, so that any stretch of it is a slice of time.
func (g *Graph) Solution() Solution {
	type keyed struct {
		key int64
		op  int32
	}
	ops := make([]keyed, len(g.order))
	for i, op := range g.order {
		ops[i] = keyed{g.Start(op) - g.Tail(op), op}
	}
	slices.SortFunc(ops, func(a, b keyed) int {
		if a.key < b.key || a.key == b.key && g.rank[a.op] < g.rank[b.op] {
			return -1
		}
		return 1
	})
	s := Solution{Order: make([]int32, len(ops)), Machine: slices.Clone(g.machine), Cost: g.Cost()}
	for i := range ops {
		s.Order[i] = ops[i].op
	}
	return s
}

func (g *Graph) inFocus(op int32) bool { return uint32(g.rank[op]-g.lo) < uint32(g.hi-g.lo) }

// at is the operation at an index of a machine, or none.
func (g *Graph) at(machine, index int32) int32 {
	if sequence := g.sequences[machine]; uint(index) < uint(len(sequence)) {
		return sequence[index]
	}
	return g.none
}

func (g *Graph) link(first, second int32) {
	g.after[first].machine, g.before[second].machine = second, first
}

func (g *Graph) setDuration(op int32, duration int64) {
	g.before[op].duration, g.after[op].duration = duration, duration
}
