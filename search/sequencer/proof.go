package sequencer

import (
	"time"

	"github.com/gridsched/gridsched/search/sequencer/internal/exact"
)

// proof runs branch and bound beside the tabu search. One tree looks for anything better than the best solution. Once
// that proves long, a second refutes costs a little above the bound, so that an unfinished proof still has a result.
type proof struct {
	*solver
	tree, probe       *exact.Tree
	target            int64 // the probe's limit
	nodes, probeNodes int64 // nodes counts both trees
}

const (
	beforeProbe = int64(3 * time.Second) // of the first tree, by the pace
	probeShare  = 4                      // it gets one node in this many
	probeStep   = 16                     // and aims one part in this many into the gap
)

// isDue reports whether the proof can have another round within its share of the time.
func (p *proof) isDue() bool {
	const nextRound = 256 // nodes
	proving, moving := float64((p.nodes+nextRound)*p.pace.node), float64((p.run.Iterations()-p.nodes)*p.pace.move)
	return float64(proving*(1-p.pace.proofShare)) < float64(moving*p.pace.proofShare)
}

func (p *proof) round() {
	if p.tree == nil {
		p.tree, p.probe = exact.NewTree(p.Shop, &p.run), exact.NewTree(p.Shop, &p.run)
		p.raise(p.tree.Bound(p.bound, p.limit()))
		return
	}
	if p.probeNodes*probeShare >= p.nodes-beforeProbe/p.pace.node {
		p.step(p.tree, p.limit())
		return
	}
	if p.target <= p.bound {
		p.target = p.bound + 1 + (p.best.Cost-p.bound)/probeStep
		p.probe.Restart()
	}
	p.probeNodes += p.step(p.probe, p.target)
}

// limit is the cost that the tree must get below: first a better score, and once there is none, a better tie.
func (p *proof) limit() int64 {
	if better := p.best.Cost - p.best.Cost%p.Tie; better > p.bound {
		return better
	}
	return p.best.Cost
}

func (p *proof) step(tree *exact.Tree, limit int64) int64 {
	solution, found, nodes := tree.Round(min(limit, p.limit()))
	p.nodes += nodes
	if found {
		p.offer(solution)
	}
	if tree.Exhausted() {
		p.raise(min(limit, p.limit()))
		tree.Restart()
	}
	return nodes
}
