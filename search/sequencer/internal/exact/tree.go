// Package exact is parallel branch and bound for shops. It assigns operations to machines and orders pairs of them,
// and prunes by edge finding. Package sequencer drives it.
package exact

import (
	"slices"
	"sort"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/graph"
)

const (
	// lanes is the number of depth-first searches that share a tree. It is fixed, so that the workers change nothing.
	lanes = 16
	// A round is short while lanes lack work, and long once all have some, because each begins by propagating afresh.
	shortRound, longRound = 16, 512 // nodes of each lane
	mostIdle              = 12      // rounds shorten when lanes lack work for one node in this many
	longestRound          = 20e6    // nanoseconds of each lane, unless a short round takes more
)

// MaxPairs is the most pairs of operations that may share a resource in a tree's shop. It keeps a node below a second.
const MaxPairs = 10_000_000

// Suits reports whether a shop is small enough for a tree, and has no feature that it refuses.
func Suits(s *graph.Shop) bool { return !s.Timed && pairs(s) <= 2*MaxPairs }

// Refuse names the features of a shop that a tree does not model, if it has any.
func Refuse(s *graph.Shop) error {
	return s.Refuse("exact", "precedence", "operations without a machine")
}

// NodeTime is a guess at the nanoseconds that one node takes.
func NodeTime(s *graph.Shop) int64 { return 20 * pairs(s) }

// pairs counts the ordered pairs of operations that may share a resource.
func pairs(s *graph.Shop) (n int64) {
	users := make([]int64, s.Machines())
	for op := range int32(s.Len()) {
		for _, c := range s.Choices(op) {
			n += 2*users[c.From] + int64(c.To-c.From)
			users[c.From]++
		}
	}
	return n
}

// Tree is a search for solutions that cost less than some limit, which may only fall.
type Tree struct {
	shop     *graph.Shop
	run      *engine.Run
	nodeTime int64
	open     [lanes][]*branch // the subtrees that are left; each lane takes its last first
	failures []int32
	states   []*state // of each worker
	nodes    int64    // of each lane in the next round
	idled    int64    // the nodes that lanes had no work for in the last one
}

// NewTree returns a tree of which nothing has been searched.
func NewTree(s *graph.Shop, run *engine.Run) *Tree {
	t := &Tree{shop: s, run: run, nodeTime: NodeTime(s), failures: make([]int32, s.Len()), states: []*state{newState(s, run)}}
	t.Restart()
	return t
}

// Restart opens the whole tree again, so that the limit may rise.
func (t *Tree) Restart() { t.open, t.nodes = [lanes][]*branch{{nil}}, shortRound }

// Exhausted reports whether there is no solution below the last limit, but for those that Round has returned.
func (t *Tree) Exhausted() bool {
	return !slices.ContainsFunc(t.open[:], func(open []*branch) bool { return len(open) > 0 })
}

// Bound returns the least cost, from lower to upper, that propagation at the root does not rule out.
func (t *Tree) Bound(lower, upper int64) int64 {
	st := t.states[0]
	return lower + int64(sort.Search(int(upper-lower), func(i int) bool {
		defer st.rewind(0)
		st.setUpper(lower + int64(i) + 1)
		return st.propagateAll() || st.halted
	}))
}

// Round searches on for solutions that cost less than limit. It returns the best that it finds, if any, and spends an
// iteration for each node.
func (t *Tree) Round(limit int64) (best graph.Solution, found bool, nodes int64) {
	t.balance()
	workers := t.run.Workers(lanes, t.nodes*t.nodeTime)
	for len(t.states) < workers {
		t.states = append(t.states, newState(t.shop, t.run))
	}
	var dives [lanes]descent
	var failures [lanes][]int32
	budget := min(t.nodes, (t.run.Left()+lanes-1)/lanes)
	t.run.Round(lanes, t.nodes*t.nodeTime, func(worker, lane int) {
		d := descent{state: t.states[worker], left: budget}
		d.setUpper(limit)
		copy(d.failures, t.failures)
		t.open[lane] = d.search(t.open[lane])
		dives[lane], failures[lane] = d, slices.Clone(d.failures)
	})
	best.Cost = limit
	for _, d := range dives {
		nodes += budget - d.left
		if d.found && d.best.Cost < best.Cost {
			best, found = d.best, true
		}
	}
	t.idled = lanes*budget - nodes
	for op, before := range t.failures {
		for lane := range lanes {
			t.failures[op] += failures[lane][op] - before
		}
		t.failures[op] -= t.failures[op] >> 6 // old failures fade, and the count cannot overflow
	}
	t.run.Spend(nodes)
	return best, found, nodes
}

// balance gives each idle lane the largest subtree of the lane that has most.
func (t *Tree) balance() {
	next := 2 * t.nodes
	if t.idled*mostIdle > lanes*t.nodes {
		next = t.nodes / 2
	}
	t.nodes = max(shortRound, min(next, longRound, longestRound/max(1, t.nodeTime)))
	for idle := range t.open {
		if len(t.open[idle]) > 0 {
			continue
		}
		rich := 0
		for lane, open := range t.open {
			if len(open) > len(t.open[rich]) {
				rich = lane
			}
		}
		if len(t.open[rich]) < 2 {
			t.nodes = shortRound
			return
		}
		t.open[idle], t.open[rich] = []*branch{t.open[rich][0]}, t.open[rich][1:]
	}
}

// descent is one lane's work in one round.
type descent struct {
	*state
	left      int64
	postponed []*branch // the deepest first
	best      graph.Solution
	found     bool
}

// search explores subtrees, from the last, until its nodes are spent. It returns those that are left.
func (d *descent) search(open []*branch) []*branch {
	for len(open) > 0 && d.left > 0 && !d.halted {
		b := open[len(open)-1]
		open = open[:len(open)-1]
		d.left--
		ok := d.descend(b)
		d.explore(b, ok && d.propagateAll())
		for ; b != nil; b = b.parent {
			d.retract(b.decision, 0)
		}
		d.rewind(0)
	}
	slices.Reverse(d.postponed)
	return append(open, d.postponed...)
}

// descend takes all decisions from the root to b.
func (d *descent) descend(b *branch) bool {
	if b == nil {
		return true
	}
	above := d.descend(b.parent)
	return d.take(b.decision) && above
}

// explore searches below a node, given whether it has survived propagation.
func (d *descent) explore(b *branch, alive bool) {
	if !alive {
		if d.halted {
			d.postponed = append(d.postponed, b)
		}
		return
	}
	decisions := d.split()
	if len(decisions) == 0 {
		d.best, d.found = d.solution(), true
		d.setUpper(d.best.Cost)
	}
	for _, next := range decisions {
		child := &branch{next, b}
		d.halted = d.halted || d.run.Interrupted()
		if d.left == 0 || d.halted {
			d.postponed = append(d.postponed, child)
			continue
		}
		d.left--
		mark := len(d.trail)
		d.explore(child, d.take(next) && d.propagate())
		d.retract(next, mark)
	}
}

func (st *state) propagateAll() bool {
	for m := range int32(st.Machines()) {
		st.touch(m)
	}
	return st.propagate()
}
