package nodeset

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/batch"
)

// occupancy is what running jobs hold of each node. It gives nodes to the parts of jobs as they start.
type occupancy struct {
	*bankLayout
	free    []int32         // by node and row
	tenants []int32         // by node
	trackOf []int32         // by node; counted if it has none
	stocks  []nodesWithRoom // by the number of the bank
}

// nodesWithRoom is the nodes of a bank that have room, by their positions in it.
type nodesWithRoom struct {
	idle, shared bitset  // nodes with a unit to give; busy nodes with some of the key row
	units        int32   // that are idle
	nodeOf       []int32 // by track; -1 if it has none
}

func newOccupancy(l *bankLayout) occupancy {
	nodes := len(l.Names)
	o := occupancy{bankLayout: l, tenants: make([]int32, nodes), trackOf: slices.Repeat([]int32{counted}, nodes)}
	for _, c := range l.classOf {
		o.free = append(o.free, c.capacity...)
	}
	for _, b := range slices.Concat(l.banks...) {
		words := ceil.Div(len(b.nodes), 64)
		s := nodesWithRoom{idle: make(bitset, words), shared: make(bitset, words), units: b.units}
		for i := range b.nodes {
			s.idle.set(int32(i), true)
		}
		o.stocks = append(o.stocks, s)
	}
	return o
}

func (o *occupancy) clone() occupancy {
	c := occupancy{o.bankLayout, slices.Clone(o.free), slices.Clone(o.tenants), slices.Clone(o.trackOf), nil}
	for _, s := range o.stocks {
		c.stocks = append(c.stocks, nodesWithRoom{slices.Clone(s.idle), slices.Clone(s.shared), s.units, slices.Clone(s.nodeOf)})
	}
	return c
}

func (o *occupancy) freeOn(node int32) []int32 {
	return o.free[int(node)*len(o.Resources):][:len(o.Resources)]
}

// roomOn is the number of shares that fit beside a node's running jobs.
func (o *occupancy) roomOn(node int32, s *Size) int32 {
	return s.room(o.classOf[node].capacity, o.freeOn(node))
}

// bind gives a job's parts nodes, which it appends. The job's cluster must have the parts free.
func (o *occupancy) bind(nodes []batch.Part, cluster int, d Demand, parts []Part) []batch.Part {
	first := len(nodes)
	for _, part := range parts {
		b := o.banks[cluster][part.bank]
		s, at := &o.stocks[b.number], int32(0)
		for left := part.shares; left > 0; {
			node := s.node(part.track)
			if node < 0 {
				at = s.idle.next(at)
				node = b.nodes[at]
				o.pin(node, part.track)
			}
			on := batch.Part{Node: node, Shares: 1}
			if d.spread {
				on.Shares = min(left, o.roomOn(node, d.Size))
			}
			o.use(d.Size, on, 1)
			nodes, left = append(nodes, on), left-on.Shares
		}
	}
	if d.spread && len(parts) > 1 {
		slices.SortFunc(nodes[first:], func(a, b batch.Part) int {
			return cmp.Or(o.classOf[a.Node].index-o.classOf[b.Node].index, int(a.Node-b.Node))
		})
	}
	return nodes
}

// node returns the node that a track has now, or -1.
func (s *nodesWithRoom) node(track int32) int32 {
	if track == counted || int(track) >= len(s.nodeOf) {
		return -1
	}
	return s.nodeOf[track]
}

func (o *occupancy) pin(node, track int32) {
	if track == counted {
		return
	}
	s := &o.stocks[o.bankOf[node].number]
	for len(s.nodeOf) <= int(track) {
		s.nodeOf = append(s.nodeOf, -1)
	}
	s.nodeOf[track], o.trackOf[node] = node, track
}

func (o *occupancy) unbind(size *Size, nodes []batch.Part) {
	for _, on := range nodes {
		o.use(size, on, -1)
	}
}

// use adds shares to a node, or for -1 takes them off.
func (o *occupancy) use(size *Size, on batch.Part, sign int32) {
	free := o.freeOn(on.Node)
	if size.exclusive {
		for row, amount := range o.classOf[on.Node].capacity {
			free[row] -= sign * amount
		}
	} else {
		for _, need := range size.needs {
			free[need.Row] -= sign * on.Shares * need.Amount
		}
	}
	o.tenants[on.Node] += sign
	b, tenants := o.bankOf[on.Node], o.tenants[on.Node]
	if b == nil {
		return
	}
	s, at := &o.stocks[b.number], o.position[on.Node]
	if o.fluid {
		s.units -= sign * on.Shares * size.amounts[o.mainRow]
		s.idle.set(at, free[o.mainRow] > 0)
		return
	}
	if tenants == 0 || tenants == sign {
		s.units -= sign
		s.idle.set(at, tenants == 0)
	}
	if track := o.trackOf[on.Node]; track != counted {
		s.shared.set(at, tenants > 0 && (free[o.keyRow] > 0 || o.common == 0))
		if tenants == 0 {
			s.nodeOf[track], o.trackOf[on.Node] = -1, counted
		}
	}
}

// idleShares counts, until it has enough, the shares that running jobs leave room for in a bank.
func (o *occupancy) idleShares(b *bank, size *Size, enough int64) int64 {
	room, whole := o.room(b, size)
	s := &o.stocks[b.number]
	shares := int64(room) * int64(s.units)
	if room == 0 || o.fluid || whole && !size.spread {
		return shares
	}
	for at := s.shared.next(0); at >= 0 && shares < enough; at = s.shared.next(at + 1) {
		shares += int64(size.room(b.capacity, o.freeOn(b.nodes[at])))
	}
	return shares
}
