package nodeset

import (
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Namer gives waiting jobs the nodes that they would get if every job ran as it is booked.
type Namer struct {
	occupancy
	ends    heap.Heap
	tenants []tenant
}

type tenant struct {
	size  *Size
	nodes []batch.Part
}

// Namer begins with the jobs that run now. The fleet must not be stale.
func (f *Fleet) Namer() *Namer {
	n := &Namer{occupancy: f.occupancy.clone()}
	for e := range f.ends.All {
		n.add(f.tenancies[e.Job].Size, f.tenancies[e.Job].Nodes, e.Key)
	}
	return n
}

// Name returns the nodes of the next job in order of start. The bookings must be valid.
func (n *Namer) Name(cluster int, d Demand, parts []Part, start, end int64) []batch.Part {
	for len(n.ends) > 0 && n.ends[0].Key <= start {
		t := n.tenants[n.ends.Pop().Item]
		n.unbind(t.size, t.nodes)
	}
	nodes := n.bind(make([]batch.Part, 0, len(parts)), cluster, d, parts)
	n.add(d.Size, nodes, end)
	return nodes
}

func (n *Namer) add(size *Size, nodes []batch.Part, end int64) {
	n.ends.Push(end, int32(len(n.tenants)))
	n.tenants = append(n.tenants, tenant{size, nodes})
}

// Suggest appends nodes for one waiting job, without the work of naming those before it.
// They suit the job, and are idle if it starts now; otherwise it may well get others of their banks.
func (f *Fleet) Suggest(nodes []batch.Part, cluster int, d Demand, parts []Part, start int64) []batch.Part {
	o, first := &f.occupancy, len(nodes)
	if _, _, overdue := f.Overdue(f.Now); start == f.Now && !overdue && !f.pooled {
		nodes = o.bind(nodes, cluster, d, parts)
		o.unbind(d.Size, nodes[first:])
		return nodes
	}
	next, previous := 0, int32(-1)
	for _, part := range parts {
		b := o.banks[cluster][part.bank]
		if part.bank != previous {
			next, previous = 0, part.bank
		}
		for left := part.shares; left > 0; next++ {
			node := b.nodes[next]
			on := batch.Part{Node: node, Shares: min(left, d.fits[o.classOf[node].index].shares)}
			nodes, left = append(nodes, on), left-on.Shares
		}
	}
	return nodes
}
