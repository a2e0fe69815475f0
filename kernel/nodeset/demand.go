package nodeset

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Demand is a request in the machine's terms: so many shares of one size.
type Demand struct {
	*Size
	Shares int32
	*Terms
}

// Size is one share of a job, and the nodes that suit it. It never changes.
type Size struct {
	asked             []int64         // by row
	amounts           []int32         // the same in units
	needs             []timeline.Need // those above 0
	rows              uint64          // a bit for each of them
	spread, exclusive bool            // a node holds several shares only if they are spread
	even              bool            // on no node is another resource used up before the main one
	fraction          float64         // of the machine, on the plainest node that suits it
	procs             int32           // of the main resource there

	partitions, features []string
	fits                 []fit   // by class
	holds                []int64 // the shares that each cluster has room for
	most                 int64   // the greatest of those
	kind                 string  // equal for sizes that suit the same nodes and are within a factor of two
}

// fit is what a size makes of an empty node.
type fit struct {
	shares  int32
	allowed bool   // by its partitions and features
	usedUp  uint64 // a bit for each row, and all bits if nothing is left
}

// These bound the caches of a Sizer.
const mostSizes, mostTerms = 4096, 1 << 16

// Sizer turns requests into demands. Equal requests mostly get the same Size.
type Sizer struct {
	*Machine
	cache map[string]*Size
	terms map[termsKey]Demand
	unit  *Size
	key   []byte
	asked []int64
}

// NewSizer returns a Sizer for one goroutine.
func NewSizer(m *Machine) Sizer {
	s := Sizer{Machine: m, cache: map[string]*Size{}, terms: map[termsKey]Demand{}, asked: make([]int64, len(m.Resources))}
	s.asked[m.mainRow] = m.units[m.mainRow]
	s.unit = m.newSize(slices.Clone(s.asked), true, false, func(*nodeClass) bool { return true })
	return s
}

// Pooled is the demand of so many CPUs on one node, if the machine is made of pools of CPUs and one is large enough.
func (s *Sizer) Pooled(procs int32) (_ Demand, ok bool) {
	return Demand{Size: s.unit, Shares: procs}, s.pooled && s.Resources[0] == batch.CPU && procs > 0 && int64(procs) <= s.unit.most
}

// plain reads the amounts, partitions and features of a valid request.
func (s *Sizer) plain(r *batch.Request) (Demand, error) {
	each, count := r.Shares()
	clear(s.asked)
	unknown := ""
	for name, amount := range each {
		if row := slices.Index(s.Kinds(), name); row >= 0 {
			s.asked[row] = amount
		} else if amount > 0 && (unknown == "" || name < unknown) {
			unknown = name
		}
	}
	if unknown != "" {
		return Demand{}, unknownError(fmt.Sprintf("no node has the resource %q; the nodes have %q", unknown, s.Kinds()))
	}
	d := Demand{Size: s.size(r, r.Spreads()), Shares: int32(count)}
	if s.pooled && count == 1 && !d.spread && !r.Exclusive && d.most > 0 { // in a pool it is all the same whether a job spreads
		d.Shares, s.asked[0] = int32(s.asked[0]), 1
		d.Size = s.size(r, true)
	}
	return d, nil
}

// size returns the Size of the amounts at hand.
func (s *Sizer) size(r *batch.Request, spread bool) *Size {
	s.key = append(s.key[:0], byteOf(spread), byteOf(r.Exclusive))
	for _, amount := range s.asked {
		s.key = binary.AppendVarint(s.key, amount)
	}
	if len(r.Partitions)+len(r.Features) > 0 {
		s.key = fmt.Appendf(s.key, "%q%q", r.Partitions, r.Features)
	}
	if size := s.cache[string(s.key)]; size != nil {
		return size
	}
	if len(s.cache) == mostSizes {
		clear(s.cache)
	}
	size := s.newSize(slices.Clone(s.asked), spread, r.Exclusive, func(c *nodeClass) bool {
		inPartition := slices.ContainsFunc(r.Partitions, func(p string) bool { return slices.Contains(c.partitions, p) })
		lacksFeature := slices.ContainsFunc(r.Features, func(f string) bool { return !slices.Contains(c.features, f) })
		return (inPartition || len(r.Partitions) == 0) && !lacksFeature
	})
	size.partitions, size.features = slices.Clone(r.Partitions), slices.Clone(r.Features)
	s.cache[string(s.key)] = size
	return size
}

func byteOf(set bool) byte {
	if set {
		return 1
	}
	return 0
}

func (m *Machine) newSize(asked []int64, spread, exclusive bool, allowed func(*nodeClass) bool) *Size {
	amounts := make([]int32, len(asked))
	for row, amount := range asked {
		amounts[row] = scaledWithin(amount, m.largest[row], m.units[row])
	}
	s := &Size{asked: asked, amounts: amounts, spread: spread, exclusive: exclusive, even: !exclusive, fits: make([]fit, len(m.classes)), holds: make([]int64, len(m.Clusters))}
	kind := []byte{byteOf(spread), byteOf(exclusive)}
	for row, amount := range amounts {
		if amount > 0 {
			s.needs, s.rows = append(s.needs, timeline.Need{Row: int32(row), Amount: amount}), s.rows|1<<row
		}
		kind = append(kind, byte(bits.Len32(uint32(amount))))
	}
	for i, c := range m.classes {
		if allowed(c) {
			s.fits[i] = s.fitOn(c)
			s.even = s.even && s.evenOn(c, m.mainRow)
		}
		if s.fits[i].shares > 0 && s.most == 0 {
			s.measureOn(m, c)
		}
		s.holds[c.cluster] += int64(s.fits[i].shares) * int64(len(c.nodes))
		s.most, kind = max(s.most, s.holds[c.cluster]), append(kind, byteOf(s.fits[i].shares > 0))
	}
	s.kind = string(kind)
	return s
}

func (s *Size) fitOn(c *nodeClass) fit {
	f, left := fit{shares: s.room(c.capacity, c.capacity), allowed: true}, false
	if slices.ContainsFunc(s.needs, func(need timeline.Need) bool { return s.asked[need.Row] > c.declared[need.Row] }) {
		f.shares = 0
	}
	for row, amount := range c.capacity {
		if amount == s.amounts[row]*f.shares {
			f.usedUp |= 1 << row
		} else {
			left = true
		}
	}
	if !left || s.exclusive {
		f.usedUp = math.MaxUint64
	}
	return f
}

func (s *Size) evenOn(c *nodeClass, mainRow int32) bool {
	return !slices.ContainsFunc(s.needs, func(need timeline.Need) bool {
		return s.amounts[mainRow] == 0 || int64(need.Amount)*int64(c.capacity[mainRow]) > int64(c.capacity[need.Row])*int64(s.amounts[mainRow])
	})
}

func (s *Size) measureOn(m *Machine, c *nodeClass) {
	amounts := s.amounts
	if s.exclusive && !s.spread {
		amounts = c.capacity
	}
	s.fraction, s.procs = m.fraction(amounts), amounts[m.mainRow]
}

// room is the number of shares that a node takes when the given amounts are free on it.
func (s *Size) room(capacity, free []int32) int32 {
	if s.exclusive && (slices.Max(capacity) == 0 || !slices.Equal(free, capacity)) {
		return 0
	}
	room := int32(1)
	if s.spread {
		room = math.MaxInt32
	}
	for _, need := range s.needs {
		if free[need.Row] < need.Amount {
			return 0
		}
		if s.spread {
			room = min(room, free[need.Row]/need.Amount)
		}
	}
	return room
}

// Fraction is the largest part of any resource of the machine that the job takes.
func (d Demand) Fraction() float64 { return d.fraction * float64(d.Shares) }

// Procs is the job's amount of the main resource, or 1 if it has none.
func (d Demand) Procs() int32 {
	return int32(min(max(int64(d.procs)*int64(d.Shares), 1), batch.MaxAmount))
}

// Kind is equal for demands that suit the same nodes, and whose amounts are within a factor of two.
func (d Demand) Kind() string { return d.kind }

// Within reports whether a job fits wherever another does.
func (d Demand) Within(other Demand) bool {
	if d.Terms != nil || other.Compound() {
		return d == other
	}
	if d.Shares > other.Shares || other.Terms != nil && other.pass != "" || d.spread != other.spread || d.exclusive != other.exclusive {
		return false
	}
	for row, amount := range d.amounts {
		if amount > other.amounts[row] {
			return false
		}
	}
	for class, f := range other.fits {
		if f.shares > 0 && d.fits[class].shares == 0 {
			return false
		}
	}
	return true
}

// FitsOn reports whether a cluster could hold the job with all of its nodes in service.
func (d Demand) FitsOn(cluster int) bool { return int64(d.Shares) <= d.holds[cluster] }

// FitsAny reports whether that holds of any cluster.
func (d Demand) FitsAny() bool { return int64(d.Shares) <= d.most }

func (s *Sizer) clone() Sizer {
	return Sizer{Machine: s.Machine, cache: maps.Clone(s.cache), terms: maps.Clone(s.terms), unit: s.unit, asked: slices.Clone(s.asked)}
}
