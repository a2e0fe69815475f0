package nodeset

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// grain is how finely the boards must tell jobs apart for their counts to be exact.
type grain struct {
	fluid bool // every job takes the main resource from any node alike, so the ledgers count that and not nodes
	// common has a bit for each row that every job needs. A job that uses one of them up has the node to itself.
	common uint64
}

// coarsest is the grain of a machine that has seen no job.
func (m *Machine) coarsest() grain { return grain{m.countable, math.MaxUint64} }

// grainOf is the coarsest grain that suits a job, when it waits or once it has nodes.
func (m *Machine) grainOf(d Demand, placed bool) grain {
	g := grain{d.even && (placed || d.amounts[m.mainRow] == 1 && (d.spread || d.Shares == 1)), d.rows}
	if d.exclusive {
		g.common = math.MaxUint64
	}
	return g
}

func (g grain) and(other grain) grain { return grain{g.fluid && other.fluid, g.common & other.common} }

// layout divides the nodes that are in service into banks. It never changes.
type layout struct {
	grain
	*Machine
	simd     asm.Mode
	keyRow   int32     // the resource by which tracks are summed up
	banks    [][]*bank // by cluster, with the plainest first
	bankOf   []*bank   // by node; nil if it is out of service
	position []int32   // of each node in its bank
}

// bank is nodes that any job would take for one another, now and later.
type bank struct {
	*class              // of the first node
	number, place int32 // among all banks, and in its cluster
	nodes         []int32
	units         int32           // what its ledger counts
	closed        []timeline.Span // by reservations; apart and in order
}

func (f *Fleet) newLayout() *layout {
	l := &layout{
		grain: f.grain, Machine: f.Machine, simd: f.simd, keyRow: f.mainRow,
		banks: make([][]*bank, len(f.Clusters)), bankOf: make([]*bank, len(f.Names)), position: make([]int32, len(f.Names)),
	}
	if l.common != 0 && l.common>>f.mainRow&1 == 0 {
		l.keyRow = int32(bits.TrailingZeros64(l.common))
	}
	type key struct {
		cluster, class int
		labels, closed string
	}
	banks, closed := map[key]*bank{}, f.closedTimes()
	for _, c := range f.classes {
		for _, node := range c.nodes {
			k, units := key{c.cluster, c.index, c.labels, ""}, int32(1)
			if l.fluid {
				k.class, units = 0, c.capacity[f.mainRow]
			}
			if f.down[node] || units == 0 {
				continue
			}
			if closed[node] != nil {
				k.closed = fmt.Sprint(closed[node])
			}
			if banks[k] == nil {
				banks[k] = &bank{class: c, number: int32(len(banks)), place: int32(len(l.banks[c.cluster])), closed: closed[node]}
				l.banks[c.cluster] = append(l.banks[c.cluster], banks[k])
			}
			b := banks[k]
			l.bankOf[node], l.position[node] = b, int32(len(b.nodes))
			b.nodes, b.units = append(b.nodes, node), b.units+units
		}
	}
	return l
}

// closedTimes returns the union of each node's reservations.
func (f *Fleet) closedTimes() [][]timeline.Span {
	closed := make([][]timeline.Span, len(f.Names))
	for _, r := range slices.SortedFunc(slices.Values(f.reservations), func(a, b reservation) int { return cmp.Compare(a.start, b.start) }) {
		span := f.Span(r.start, r.end)
		for _, node := range r.nodes {
			if last := len(closed[node]) - 1; last >= 0 && closed[node][last].Until >= span.From {
				closed[node][last].Until = max(closed[node][last].Until, span.Until)
			} else {
				closed[node] = append(closed[node], span)
			}
		}
	}
	return closed
}

// closedWithin returns the first time of closure that meets a span, or an empty span.
func (b *bank) closedWithin(span timeline.Span) timeline.Span {
	for _, closed := range b.closed {
		if closed.Until > span.From && closed.From < span.Until {
			return closed
		}
	}
	return timeline.Span{}
}

// room returns the shares that one unit of a bank's ledger holds, and whether they leave no room for another job.
func (l *layout) room(b *bank, s *Size) (shares int32, whole bool) {
	fit := &s.fits[b.index]
	if l.fluid {
		return min(fit.shares, 1), true
	}
	// In a large bank, tracks for the scraps that a spread job leaves cost more time than they give room.
	const largeBank = 512
	scraps := s.spread && fit.shares > 1 && len(b.nodes) > largeBank
	return fit.shares, scraps || fit.usedUp&l.common != 0 || fit.usedUp == math.MaxUint64
}

func ceilDiv(a, b int32) int32 {
	if b == 1 {
		return a
	}
	return (a-1)/b + 1
}
