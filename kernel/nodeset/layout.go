package nodeset

import (
	"fmt"
	"math"
	"math/bits"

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
	if !d.FitsAny() {
		return m.coarsest()
	}
	g := grain{d.even && (placed || d.amounts[m.mainRow] == 1 && (d.spread || d.Shares == 1)), d.rows}
	if d.exclusive {
		g.common = math.MaxUint64
	}
	return g
}

func (g grain) and(other grain) grain { return grain{g.fluid && other.fluid, g.common & other.common} }

// bankLayout divides the nodes that are in service into banks. It never changes.
type bankLayout struct {
	grain
	*Machine
	simd     asm.Mode
	keyRow   int32     // the resource by which tracks are summed up
	banks    [][]*bank // by cluster, with the plainest first
	bankOf   []*bank   // by node; nil if it is out of service
	position []int32   // of each node in its bank

	everyBank [][]int32                     // the positions of each cluster's banks
	domains   map[topologyLevel][][][]int32 // those positions by cluster and domain
	held      []int32                       // the amount of each need of each hold
}

// bank is nodes that any job would take for one another, now and later.
type bank struct {
	*nodeClass             // of the first node
	number, position int32 // among all banks, and in its cluster
	nodes            []int32
	units            int32           // what its ledger counts
	closed           []timeline.Span // by reservations; apart and in order
	// A lone bank is one node, which reservations hold a part of or running jobs overdraw. All of its jobs are on track 0.
	lone  bool
	holds []hold
}

func (f *Fleet) newLayout() *bankLayout {
	l := &bankLayout{
		grain: f.grain, Machine: f.Machine, simd: f.simd, keyRow: f.mainRow, everyBank: make([][]int32, len(f.Clusters)),
		banks: make([][]*bank, len(f.Clusters)), bankOf: make([]*bank, len(f.Names)), position: make([]int32, len(f.Names)),
	}
	if l.common != 0 && l.common>>f.mainRow&1 == 0 {
		l.keyRow = int32(bits.TrailingZeros64(l.common))
	}
	closed, holds := f.reservedTimes()
	lone := make([]bool, len(f.Names))
	for node := range lone {
		lone[node] = !f.down[node] && (holds[node] != nil || f.overdrawn(int32(node)))
		l.fluid = l.fluid && !lone[node]
	}
	type key struct {
		cluster, class       int
		labels, mark, closed string
		lone                 int32
	}
	banks, marks := map[key]*bank{}, f.marks()
	for _, c := range f.classes {
		for _, node := range c.nodes {
			k, units := key{c.cluster, c.index, c.labels, marks[node], "", (1 + node) * int32(byteOf(lone[node]))}, int32(1)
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
				banks[k] = l.addBank(&bank{nodeClass: c, number: int32(len(banks)), closed: closed[node], lone: lone[node], holds: holds[node]})
			}
			b := banks[k]
			l.bankOf[node], l.position[node] = b, int32(len(b.nodes))
			b.nodes, b.units = append(b.nodes, node), b.units+units
		}
	}
	l.findDomains(f.distinctions.levels)
	return l
}

func (l *bankLayout) addBank(b *bank) *bank {
	b.position = int32(len(l.banks[b.cluster]))
	l.banks[b.cluster], l.everyBank[b.cluster] = append(l.banks[b.cluster], b), append(l.everyBank[b.cluster], b.position)
	for i := range b.holds {
		b.holds[i].first = int32(len(l.caps) + len(l.held))
		for _, need := range b.holds[i].needs {
			l.held = append(l.held, need.Amount)
		}
	}
	return b
}

// room returns the shares that one unit of a bank's ledger holds, and whether they leave no room for another job.
func (l *bankLayout) room(b *bank, s *Size) (shares int32, whole bool) {
	fit := &s.fits[b.index]
	if l.fluid {
		return min(fit.shares, 1), true
	}
	if b.lone {
		return fit.shares, s.exclusive
	}
	// In a large bank, tracks for the scraps that a spread job leaves cost more time than they give room.
	const largeBank = 512
	scraps := s.spread && fit.shares > 1 && len(b.nodes) > largeBank
	return fit.shares, scraps || fit.usedUp&l.common != 0 || fit.usedUp == math.MaxUint64
}
