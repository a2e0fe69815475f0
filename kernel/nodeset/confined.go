package nodeset

import (
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// findTogether is Find for a compound demand. It books the members one by one at a time, and moves on to the time
// that the first which fails could have had. A member that fails only for the others goes first in another try,
// but a start may still be missed at which only some other packing would fit.
func (b *Board) findTogether(parts []Part, d Demand, duration, from, by int32) (int32, []Part) {
	const (
		mostOrders = 4  // at one time
		patience   = 64 // times, after which the steps double so that the search ends
	)
	if len(d.members) == 1 {
		return b.findMember(parts, d, d.members[0], duration, from, by)
	}
	first, order := len(parts), slices.Clone(d.members)
	for times, time := 0, from; time <= by; times++ {
		soonest := int32(asm.NoGap)
		for range min(len(order), mostOrders) {
			var next int32
			var failed int
			next, failed, parts = b.tryTogether(parts[:first], d, order, timeline.Span{From: time, Until: time + duration}, by)
			if next == time {
				return time, parts
			}
			soonest = min(soonest, next)
			if failed == 0 {
				soonest = next
				break
			}
			member := order[failed]
			copy(order[1:], order[:failed])
			order[0] = member
		}
		if times > patience {
			soonest = int32(min(max(int64(soonest), int64(time)+int64(duration)<<min(times-patience, 31)), asm.NoGap))
		}
		time = soonest
	}
	return asm.NoGap, parts[:first]
}

// tryTogether returns the beginning of a span if the members fit it in an order. Otherwise it returns the position of the first
// that does not, and the start that it could have had. The board stays as it is.
func (b *Board) tryTogether(parts []Part, d Demand, order [][]int32, span timeline.Span, by int32) (next int32, failed int, _ []Part) {
	first, booked := len(parts), len(parts)
	for failed = range order {
		b.add(d, parts[booked:], span, -1)
		booked = len(parts)
		next, parts = b.findMember(parts, d, order[failed], span.Until-span.From, span.From, by)
		if next != span.From {
			break
		}
	}
	b.Release(d, parts[first:booked], span)
	return next, failed, parts
}

// findMember gives a member the form that starts earliest, or the first of those.
func (b *Board) findMember(parts []Part, d Demand, forms []int32, duration, from, by int32) (best int32, _ []Part) {
	first := len(parts)
	best = asm.NoGap
	for i := 0; i < len(forms) && best > from; i++ {
		n, hurried := len(parts), b.hurried
		start, more := b.Find(parts, d.forms[forms[i]], duration, from, min(by, best-1))
		b.hurried = b.hurried || hurried
		if start != asm.NoGap {
			best, parts = start, append(more[:first], more[n:]...)
			mark(parts[first:], forms[i])
		}
	}
	return best, parts
}

// findUnderTerms is Find for a simple demand that has terms.
func (b *Board) findUnderTerms(parts []Part, d Demand, duration, from, by int32) (int32, []Part) {
	if d.pass != "" && len(b.held) > 0 {
		reach := timeline.Span{From: from, Until: by + duration}
		b.lendAll(d.pass, reach, 1)
		defer b.lendAll(d.pass, reach, -1)
	}
	for first := len(parts); ; parts = parts[:first] {
		from = b.UnderLimits(d, duration, from)
		if from > by {
			return asm.NoGap, parts
		}
		if d.Confined() {
			from, parts = b.findInScope(parts, d, duration, from, by)
		} else {
			from, parts = b.findAnywhere(parts, d, duration, from, by)
		}
		if from == asm.NoGap || b.UnderLimits(d, duration, from) == from {
			return from, parts
		}
	}
}

func (b *Board) lendAll(name string, span timeline.Span, sign int32) {
	for i := range b.bookings {
		b.lend(&b.bookings[i], name, span, sign)
	}
}

// findInScope finds the earliest start in any domain that the job must stay in, and then a domain that it prefers, if one has room then.
func (b *Board) findInScope(parts []Part, d Demand, duration, from, by int32) (int32, []Part) {
	first := len(parts)
	start, parts := b.findInDomains(parts, d, d.within, duration, from, by)
	if start == asm.NoGap || d.prefer == (topologyLevel{}) {
		return start, parts
	}
	n := len(parts)
	if near, more := b.findInDomains(parts, d, d.prefer, duration, start, start); near == start {
		parts = append(more[:first], more[n:]...)
	}
	return start, parts
}

// Past manyTracks, a job that must stay in one domain searches the one whose idle nodes are enough first, and mostDomains others.
const mostDomains = 4

func (b *Board) findInDomains(parts []Part, d Demand, at topologyLevel, duration, from, by int32) (best int32, _ []Part) {
	first := len(parts)
	best = asm.NoGap
	domains := b.domains[at][b.cluster]
	idlest, idleAt := 0, int32(asm.NoGap)
	for i := 0; i < len(domains) && from < min(by, idleAt) && d.on == nil && d.avoid == nil; i++ { // idle nodes are quick to find, and bound the search
		b.Demand, b.duration, b.positions = d, duration, domains[i]
		if fresh := b.gatherSources(from); fresh < idleAt {
			idlest, idleAt = i, fresh
		}
	}
	stride := 1
	if idleAt != asm.NoGap && len(domains) > 2*mostDomains && b.tracks() > manyTracks {
		stride, b.hurried = len(domains)/mostDomains, true
	}
	offset := b.scatter(duration, by, stride)
	by = min(by, idleAt)
	for i, domain := range domains {
		if best == from {
			break
		}
		if i%stride != offset && i != idlest {
			continue
		}
		n := len(parts)
		if start, more := b.findOnLists(parts, d, domain, duration, from, min(by, best-1)); start != asm.NoGap {
			best, parts = start, append(more[:first], more[n:]...)
		}
	}
	return best, parts
}

// findOnLists searches the banks of a domain that the job's lists of nodes allow. If it needs more nodes than it names,
// it searches those and the others by turns until they agree.
func (b *Board) findOnLists(parts []Part, d Demand, domain []int32, duration, from, by int32) (int32, []Part) {
	if d.on == nil && d.avoid == nil {
		return b.findIn(parts, d, domain, duration, from, by)
	}
	var named, others []int32
	for _, position := range domain {
		switch node := b.bookings[position].nodes[0]; {
		case d.avoid.has(node):
		case d.on == nil || d.on.has(node):
			named = append(named, position)
		default:
			others = append(others, position)
		}
	}
	if d.on == nil || d.spread || int(d.Shares) <= len(d.on.nodes) {
		return b.findIn(parts, d, named, duration, from, by)
	}
	some, rest := Demand{d.Size, int32(len(d.on.nodes)), d.Terms}, Demand{d.Size, d.Shares - int32(len(d.on.nodes)), d.Terms}
	for first := len(parts); from != asm.NoGap; parts = parts[:first] {
		var start int32
		start, parts = b.findIn(parts, some, named, duration, from, by)
		from, parts = b.findIn(parts, rest, others, duration, start, by)
		if from == start {
			return start, parts
		}
	}
	return asm.NoGap, parts
}

// findIn searches some banks.
func (b *Board) findIn(parts []Part, d Demand, positions []int32, duration, from, by int32) (int32, []Part) {
	if from > by || len(positions) == 0 {
		return asm.NoGap, parts
	}
	b.Demand, b.duration, b.positions = d, duration, positions
	return b.search(parts, from, by, false)
}

// Suit reports whether distinct nodes, when they are empty, are a place for a simple demand.
func (m *Machine) Suit(nodes []batch.Part, d Demand) bool {
	lack, named, c := int64(d.Shares), 0, scope{}
	if d.Terms != nil {
		c = d.scope
	}
	domain, _ := m.domainOf(nodes[0].Node, c.within)
	for _, on := range nodes {
		class := m.classOf[on.Node]
		own, has := m.domainOf(on.Node, c.within)
		if on.Shares < 1 || on.Shares > d.fits[class.index].shares || class.cluster != m.ClusterOf(nodes[0].Node) || !has || own != domain || c.avoid.has(on.Node) {
			return false
		}
		lack, named = lack-int64(on.Shares), named+int(byteOf(c.on.has(on.Node)))
	}
	return lack == 0 && (c.on == nil || named == min(len(nodes), len(c.on.nodes)))
}

// domainOf returns a node's values at a level, and whether it has them.
func (m *Machine) domainOf(node int32, at topologyLevel) (values topologyLevel, has bool) {
	for i, name := range at {
		if name == "" {
			continue
		}
		values[i] = m.topology[node][name]
		if values[i] == "" {
			return topologyLevel{}, false
		}
	}
	return values, true
}
