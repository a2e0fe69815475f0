package nodeset

import (
	"cmp"
	"iter"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// Terms are what a demand has beyond shares of one size. Most have none. They never change.
//
// A compound demand has forms, each a simple demand, and gets one form of each of its members: a gang has several members,
// and a job that may take several numbers of nodes or several devices has several forms. The Size and Shares of a compound demand
// are only what it needs at least.
type Terms struct {
	request batch.Request // of one job
	scope
	charges []charge // to the caps of its limits
	claims  []Claim
	pass    string // the reservation that it may run in
	devices []int

	forms    []Demand
	members  [][]int32 // the forms of each, with the largest member first
	memberOf []int32   // by form, in the caller's order
}

// scope narrows the nodes that suit a size.
type scope struct {
	on, avoid      *nodeList
	within, prefer topologyLevel
}

// topologyLevel names a level of the topology, or two whose values must both agree. The zero value is none.
type topologyLevel [2]string

// nodeList is a set of nodes that a job names.
type nodeList struct {
	key   string
	nodes []int32 // in order
}

func (l *nodeList) has(node int32) bool {
	if l == nil {
		return false
	}
	_, found := slices.BinarySearch(l.nodes, node)
	return found
}

// Compound reports whether a demand has forms.
func (d Demand) Compound() bool { return d.Terms != nil && d.forms != nil }

// Form returns one of the simple demands that a compound one stands for, or a simple one itself.
func (d Demand) Form(form int32) Demand {
	if d.Compound() {
		return d.forms[form]
	}
	return d
}

// Member returns the member of a gang that a form belongs to.
func (d Demand) Member(form int32) int {
	if d.Compound() {
		return int(d.memberOf[form])
	}
	return 0
}

// Forms yields each simple demand that a demand stands for, with its number.
func (d Demand) Forms() iter.Seq2[int32, Demand] {
	return func(yield func(int32, Demand) bool) {
		if !d.Compound() {
			yield(0, d)
			return
		}
		for form, simple := range d.forms {
			if !yield(int32(form), simple) {
				return
			}
		}
	}
}

// Split yields the parts of each member of a booking, with the form that it has.
func Split(parts []Part) iter.Seq2[int32, []Part] {
	return func(yield func(int32, []Part) bool) {
		for len(parts) > 0 {
			n := 1
			for n < len(parts) && parts[n].form == parts[0].form {
				n++
			}
			if !yield(parts[0].form, parts[:n:n]) {
				return
			}
			parts = parts[n:]
		}
	}
}

func mark(parts []Part, form int32) {
	for i := range parts {
		parts[i].form = form
	}
}

// Devices are those that a simple demand uses on each of its nodes. Do not change them.
func (d Demand) Devices() []int {
	if d.Terms == nil {
		return nil
	}
	return d.devices
}

// Claims are what a demand takes of its limits' guarantees. One guarantee may be there several times. Do not change them.
func (d Demand) Claims() (claims []Claim) {
	if d.Terms == nil {
		return nil
	}
	for _, forms := range d.members {
		claims = append(claims, d.forms[forms[0]].Claims()...)
	}
	if d.Compound() {
		return claims
	}
	return d.claims
}

// Spreads reports whether a node may hold several of its shares.
func (d Demand) Spreads() bool { return d.spread }

// Level is that of the topology within which a simple demand must stay, or "".
func (d Demand) Level() string {
	if d.Terms == nil {
		return ""
	}
	return d.within[0]
}

// Listed reports whether a simple demand names nodes or a reservation.
func (d Demand) Listed() bool {
	return d.Terms != nil && (d.on != nil || d.avoid != nil || d.pass != "")
}

// Confined reports whether more than its size and its limits decides where a job fits.
func (d Demand) Confined() bool {
	return d.Terms != nil && (d.forms != nil || d.scope != scope{} || d.pass != "")
}

// Gang returns the demand of jobs that start together. A member that may take several numbers of nodes keeps that choice.
func Gang(members []Demand) Demand {
	order := make([]int, len(members))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(members[b].fraction, members[a].fraction) // large shares are the hardest to fit
	})
	t := new(Terms)
	for _, member := range order {
		var forms []int32
		for _, simple := range members[member].Forms() {
			forms, t.forms, t.memberOf = append(forms, int32(len(t.forms))), append(t.forms, simple), append(t.memberOf, int32(member))
		}
		t.members = append(t.members, forms)
	}
	largest := members[order[0]]
	return Demand{largest.Size, largest.Shares, t}
}
