package planner

import "math/bits"

// summary tells where a node has a power of two of the main resource free. It spares asking most nodes:
// a job that is longer than the longest hole cannot start before the last.
type summary struct {
	version            uint32 // of the node's timeline
	longest, lastStart int32
}

// gatherOffers lists the nodes that are up, each with a time before which it can give the job nothing.
func (b *placed) gatherOffers(classes []*class, s *shape, duration int32) {
	f := &b.finder
	offers := f.offers[:0]
	for _, c := range classes {
		most, width := s.room(c, c.capacity), bits.Len32(uint32(s.amounts[b.mainRow]))
		if s.exclusive {
			width = bits.Len32(uint32(c.capacity[b.mainRow]))
		}
		if f.summaries[width] == nil {
			f.summaries[width] = make([]summary, len(b.nodes))
		}
		nodes, summaries := b.nodes, f.summaries[width]
		for _, number := range c.nodes {
			n, sum := &nodes[number], &summaries[number]
			if sum.version != n.version {
				sum.version = n.version
				sum.longest, sum.lastStart = n.Holes(int32(b.mainRow), 1<<width>>1)
			}
			if !n.down {
				offers = append(offers, offer{node: number, most: most, until: sum.lastStart & ((sum.longest - duration) >> 31)})
			}
		}
	}
	f.offers = offers
}
