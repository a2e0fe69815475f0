package jobfile

import (
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// nodeCounter settles what a job leaves open about its nodes. It may have none.
type nodeCounter struct {
	batch.Placement
	kinds    []batch.Resources // the distinct nodes
	smallest int64             // the fewest processors of a node
	fewest   map[size]int32
}

type size struct {
	procs  int32
	demand batch.Demand
}

func newPacker(nodes []batch.Node) *nodeCounter {
	p := &nodeCounter{Nodes: nodes, fewest: map[size]int32{}}
	seen := map[[3]int64]bool{}
	for _, node := range nodes {
		has := node.Resources
		kind := [3]int64{has[batch.CPU], has[batch.Memory], has[batch.GPU]}
		if !seen[kind] {
			seen[kind], p.kinds = true, append(p.kinds, has)
		}
		if has[batch.CPU] > 0 && (p.smallest == 0 || has[batch.CPU] < p.smallest) {
			p.smallest = has[batch.CPU]
		}
	}
	return p
}

// wholeNodes is the processors of a job that gives at most a node count.
func (p *nodeCounter) wholeNodes(nodes int32) int32 {
	return int32(min(max(int64(nodes)*max(p.smallest, 1), 1), batch.MaxProcs+1))
}

// fewestNodes is the least count over which a job can be divided evenly, or 0 if there is none.
func (p *nodeCounter) fewestNodes(procs int32, demand batch.Demand) int32 {
	if p.Nodes == nil || procs < 1 {
		return 0
	}
	key := size{procs, demand}
	fewest, known := p.fewest[key]
	if known {
		return fewest
	}
	for _, demand.Nodes = range p.counts(p.Request(procs, demand).Total) {
		if p.Fits(procs, demand) {
			fewest = demand.Nodes
			break
		}
	}
	p.fewest[key] = fewest
	return fewest
}

// counts lists, in order, how many nodes of each kind would hold a total. More nodes become large enough only at these.
func (p *nodeCounter) counts(total batch.Resources) (counts []int32) {
	for _, kind := range p.kinds {
		var nodes int64
		for name, amount := range total {
			has := max(kind[name], 1) // Fits turns down a node that has none
			nodes = max(nodes, (amount+has-1)/has)
		}
		counts = append(counts, int32(nodes))
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}
