package nodeset

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/queue"
)

// Fleet is a machine in use: its clock, the nodes that are out of service or reserved, the running jobs, and a board for each cluster.
//
// Some changes call for another layout of the banks, and so void every Part. They make the fleet Stale. Before such a change, a caller
// that has booked waiting jobs takes their nodes from a Namer; after it, it calls Rebuild and books them again by PartsOn.
type Fleet struct {
	Sizer
	Clock
	Boards []*Board
	Stale  bool

	simd         asm.Mode
	down         []bool
	reservations []reservation
	expiry       int64 // when the layout is next out of date

	grain
	distinctions      distinctions
	bare              *Trial // without jobs and reservations, once it is needed
	live, lumpy, calm int    // jobs that were admitted, those of them that rule out a fluid grain, and others since the last

	occupancy occupancy
	tenancies []Tenancy
	vacant    []int32
	ends      queue.Queue // the tenancies by end
	named     []int32     // the track that each node was given by the last Rebuild, or since
	tracks    []int32     // how many each bank has given
}

// NewFleet returns an idle machine. It must not move.
func NewFleet(m *Machine, now int64, simd asm.Mode) *Fleet {
	f := &Fleet{Sizer: NewSizer(m), Now: now, simd: simd, down: make([]bool, len(m.Names)), grain: m.coarsest()}
	f.Boards, f.distinctions = newBoards(len(m.Clusters)), newDistinctions()
	f.Rebuild()
	return f
}

// Clone returns a fleet that shares nothing that changes.
func (f *Fleet) Clone() *Fleet {
	c := new(*f)
	c.Sizer, c.Boards, c.down, c.reservations = f.clone(), nil, slices.Clone(f.down), slices.Clone(f.reservations)
	c.occupancy, c.tenancies, c.vacant, c.ends = f.occupancy.clone(), slices.Clone(f.tenancies), slices.Clone(f.vacant), f.ends.Clone()
	c.named, c.tracks = slices.Clone(f.named), slices.Clone(f.tracks)
	for i := range c.tenancies {
		t := &c.tenancies[i]
		t.Nodes, t.parts = slices.Clone(t.Nodes), slices.Clone(t.parts)
	}
	for i, b := range f.Boards {
		c.Boards = append(c.Boards, new(Board))
		c.Boards[i].Clone(b)
		c.Boards[i].capped = c.Boards[0].capped
	}
	c.distinctions, c.bare = f.distinctions.clone(), nil
	return c
}

// Outdates reports whether advancing to a time would make the fleet stale. That happens when the origin is far behind, a reservation
// ends, or enough jobs have come since the last that needed whole nodes counted to pay for going back to a fluid grain.
func (f *Fleet) Outdates(now int64) bool { return now >= f.expiry || f.mayFlow() }

func (f *Fleet) mayFlow() bool {
	const leastCalm = 64
	return !f.fluid && f.countable && f.lumpy == 0 && f.calm >= leastCalm+f.live
}

// Advance moves the clock on.
func (f *Fleet) Advance(now int64) {
	f.Now, f.Stale = now, f.Stale || f.Outdates(now)
	f.fluid = f.fluid || f.mayFlow()
	if f.Stale {
		return
	}
	for _, b := range f.Boards {
		b.Advance(f.Relative(now))
	}
}

// Suits reports whether a waiting job could be admitted without making the fleet stale.
func (f *Fleet) Suits(d Demand) bool {
	for _, simple := range d.Forms() {
		if f.and(f.grainOf(simple, false)) != f.grain || !f.tellsApart(simple) {
			return false
		}
	}
	return true
}

// Admit tells of a job that may be booked, or with placed of one that has its nodes already. It returns an argument for Forget.
func (f *Fleet) Admit(d Demand, placed bool) (lumpy bool) {
	f.Refine(d, placed)
	for _, simple := range d.Forms() {
		lumpy = lumpy || !f.grainOf(simple, placed).fluid
		f.distinctions.count(simple, 1)
	}
	f.live, f.calm = f.live+1, f.calm+1
	if lumpy {
		f.lumpy, f.calm = f.lumpy+1, 0
	}
	return lumpy
}

// Refine makes the layout fine enough for a job.
func (f *Fleet) Refine(d Demand, placed bool) {
	for _, simple := range d.Forms() {
		if g := f.and(f.grainOf(simple, placed)); g != f.grain {
			f.grain, f.calm, f.Stale = g, 0, true
		}
		f.distinctions.count(simple, 0)
		f.Stale = f.Stale || !f.tellsApart(simple)
	}
}

// Forget tells that a job that was admitted has left.
func (f *Fleet) Forget(d Demand, lumpy bool) {
	f.live, f.lumpy = f.live-1, f.lumpy-int(byteOf(lumpy))
	for _, simple := range d.Forms() {
		f.distinctions.count(simple, -1)
	}
}

// Coupled reports whether a booking in one cluster can take room from another, as it does under a limit.
func (f *Fleet) Coupled() bool { return len(f.Boards) > 1 && len(f.caps) > 0 }

// Down reports whether a node is out of service.
func (f *Fleet) Down(node int32) bool { return f.down[node] }

// AnyDown reports whether some node is.
func (f *Fleet) AnyDown() bool { return slices.Contains(f.down, true) }

// Busy reports whether a job runs on a node.
func (f *Fleet) Busy(node int32) bool { return f.occupancy.tenants[node] > 0 }

// SetDown takes a node out of service or returns it. Its running jobs go on.
func (f *Fleet) SetDown(node int32, down bool) { f.down[node], f.Stale = down, true }

// Rebuild lays the banks out afresh, and leaves only the running jobs on the boards.
func (f *Fleet) Rebuild() {
	f.origin, f.expiry, f.Stale = f.Now, f.Now+rebaseAfter, false
	f.bare = nil
	f.reservations = slices.DeleteFunc(f.reservations, func(r reservation) bool { return r.end <= f.Now })
	for _, r := range f.reservations {
		f.expiry = min(f.expiry, r.end)
	}
	f.occupancy = newOccupancy(f.newLayout())
	f.named, f.tracks = slices.Repeat([]int32{counted}, len(f.Names)), make([]int32, len(f.occupancy.stocks))
	for e := range f.ends.All {
		t := &f.tenancies[e.Job]
		t.parts, _ = f.PartsOn(t.parts[:0], t.Demand, 0, t.Nodes)
		for _, on := range t.Nodes {
			f.occupancy.pin(on.Node, f.named[on.Node])
			f.occupancy.use(t.Size, on, 1)
		}
	}
	f.Clear()
}

// Clear leaves only the running jobs on the boards. Parts stay valid.
func (f *Fleet) Clear() {
	f.empty(f.Boards, true)
	for e := range f.ends.All {
		f.book(&f.tenancies[e.Job], f.Now, e.Key, -1)
	}
}

func (f *Fleet) empty(boards []*Board, reserved bool) {
	l, now := f.occupancy.bankLayout, f.Relative(f.Now)
	boards[0].capped.reset(l, now)
	for _, b := range boards {
		b.reset(l, now, reserved)
	}
}

// overdrawn reports whether a node's running jobs hold more than it has.
func (f *Fleet) overdrawn(node int32) bool {
	return f.occupancy.bankLayout != nil && slices.Min(f.occupancy.freeOn(node)) < 0
}

// IdleUnits is what the running jobs leave of a board's Ledger.
func (f *Fleet) IdleUnits(cluster int) int32 {
	if banks := f.occupancy.banks[cluster]; len(banks) == 1 {
		return f.occupancy.stocks[banks[0].number].units
	}
	return 0
}

// FitsIdle reports whether the running jobs may leave room for a demand in a cluster. It is exact for one without terms.
func (f *Fleet) FitsIdle(cluster int, d Demand) bool {
	return f.IdleShares(cluster, d.Size, d.Shares) >= d.Shares
}

// IdleShares returns how many shares the running jobs leave room for in a cluster, counting no further than enough.
func (f *Fleet) IdleShares(cluster int, size *Size, enough int32) int32 {
	var shares int64
	for _, b := range f.occupancy.banks[cluster] {
		if shares >= int64(enough) {
			break
		}
		shares += f.occupancy.idleShares(b, size, int64(enough)-shares)
	}
	return int32(min(shares, math.MaxInt32))
}
