package grouper

import (
	"math"
	"math/bits"

	"github.com/gridsched/gridsched/schedule/groups"
)

// resourceTree is a heap of resources that can pass over those which are too small. The root is at 1, the resources are
// the upper half by rank, and each node sums up the two below it.
type resourceTree []treeNode

type treeNode struct {
	free   float64        // the earliest
	rank   int            // of the resource that is free then, and among equals the first
	limits groups.Amounts // the greatest of each
}

func (e *treeNode) before(other *treeNode) bool {
	return e.free < other.free || e.free == other.free && e.rank < other.rank
}

func newTournament(limits []groups.Amounts) resourceTree {
	leaves := 1 << bits.Len(uint(len(limits)-1))
	t := make(resourceTree, 2*leaves)
	for node := len(t) - 1; node > 0; node-- {
		switch rank := node - leaves; {
		case rank >= len(limits):
			t[node] = treeNode{math.Inf(1), rank, groups.Amounts{-1, -1, -1, -1}}
		case rank >= 0:
			t[node] = treeNode{0, rank, limits[rank]}
		default:
			for c := range t[node].limits {
				t[node].limits[c] = max(t[2*node].limits[c], t[2*node+1].limits[c])
			}
			t.replay(node)
		}
	}
	return t
}

func (t resourceTree) greatest() groups.Amounts { return t[1].limits }

func (t resourceTree) winner(node int) int {
	if t[2*node+1].before(&t[2*node]) {
		return 2*node + 1
	}
	return 2 * node
}

func (t resourceTree) replay(node int) {
	winner := &t[t.winner(node)]
	t[node].free, t[node].rank = winner.free, winner.rank
}

// delay makes a resource free later.
func (t resourceTree) delay(rank int, by float64) {
	node := len(t)/2 + rank
	for t[node].free += by; node > 1; {
		node /= 2
		t.replay(node)
	}
}

// firstFree returns the rank of the first resource that can hold the amounts, or -1.
func (t resourceTree) firstFree(need groups.Amounts) int {
	best := treeNode{free: math.Inf(1), rank: -1}
	t.search(1, &need, &best)
	return best.rank
}

func (t resourceTree) search(node int, need *groups.Amounts, best *treeNode) {
	switch e := &t[node]; {
	case best.rank >= 0 && !e.before(best) || need.Exceeds(&e.limits) != groups.End:
	case need.Exceeds(&t[len(t)/2+e.rank].limits) == groups.End:
		*best = *e
	default:
		first := t.winner(node)
		t.search(first, need, best)
		t.search(first^1, need, best)
	}
}
