package nodeset

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

type reservation struct {
	name       string
	nodes      []int32
	each       batch.Resources // nil for the whole of each node
	start, end int64
	everywhere bool // it takes in nodes that are added later
	closes     bool // as laid out, it closes its nodes; otherwise it has a hold on each
}

// Reserve keeps waiting jobs off some nodes, or off a part of each, for a time. The fleet keeps the slice.
func (f *Fleet) Reserve(nodes []int32, r *batch.Reservation) {
	f.reservations, f.Stale = append(f.reservations, reservation{name: r.Name, nodes: nodes, each: maps.Clone(r.PerNode), start: r.Start, end: r.End, everywhere: len(r.Nodes) == 0}), true
}

// Reserved reports whether any reservation has yet to end.
func (f *Fleet) Reserved() bool { return len(f.reservations) > 0 }

// Reservations returns those that have yet to end.
func (f *Fleet) Reservations() (all []batch.Reservation) {
	for _, r := range f.reservations {
		names := make([]string, len(r.nodes))
		for i, node := range r.nodes {
			names[i] = f.Names[node]
		}
		if r.everywhere {
			names = nil
		}
		all = append(all, batch.Reservation{Name: r.name, Nodes: names, PerNode: maps.Clone(r.each), Start: r.start, End: r.end})
	}
	return all
}

// reservedTimes returns for each node the union of the reservations that close it, and the holds of the others.
// One that no job may run in closes its nodes if it takes the whole of them, which costs less.
func (f *Fleet) reservedTimes() (closed [][]timeline.Span, holds [][]hold) {
	closed, holds = make([][]timeline.Span, len(f.Names)), make([][]hold, len(f.Names))
	slices.SortStableFunc(f.reservations, func(a, b reservation) int { return cmp.Compare(a.start, b.start) })
	for i := range f.reservations {
		r := &f.reservations[i]
		_, used := f.distinctions.passes[r.name]
		r.closes = len(r.each) == 0 && !used
		span := f.Span(r.start, r.end)
		for _, node := range r.nodes {
			last := len(closed[node]) - 1
			switch {
			case !r.closes:
				holds[node] = append(holds[node], hold{name: r.name, span: span, needs: f.heldOf(f.classOf[node], r.each)})
			case last >= 0 && closed[node][last].Until >= span.From:
				closed[node][last].Until = max(closed[node][last].Until, span.Until)
			default:
				closed[node] = append(closed[node], span)
			}
		}
	}
	return closed, holds
}

// heldOf is what a reservation of so much, or of everything, keeps of a node.
func (m *Machine) heldOf(c *nodeClass, each batch.Resources) (needs []timeline.Need) {
	for _, all := range c.everything {
		amount := all.Amount
		if len(each) > 0 {
			amount = min(amount, scaled(each[m.Resources[all.Row]], m.units[all.Row]))
		}
		if amount > 0 {
			needs = append(needs, timeline.Need{Row: all.Row, Amount: amount})
		}
	}
	return needs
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

// Open returns the first start, not before from, at which reservations leave a job enough of an otherwise empty cluster.
// It heeds only those that close nodes.
func (f *Fleet) Open(cluster int, d Demand, from, duration int64) int64 {
	for f.Reserved() {
		lack, next := int64(d.Shares), int64(math.MaxInt64)
		for _, b := range f.occupancy.banks[cluster] {
			room, _ := f.occupancy.room(b, d.Size)
			if closed := b.closedWithin(f.Span(from, from+duration)); closed.Empty() {
				lack -= int64(room) * int64(b.units)
			} else if room > 0 {
				next = min(next, f.Absolute(closed.Until))
			}
		}
		if lack <= 0 || next == math.MaxInt64 {
			break
		}
		from = next
	}
	return from
}
