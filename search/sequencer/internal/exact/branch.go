package exact

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// assignFirst is how much easier than a pair an assignment may be and still go first. Shops with few choices want it
// lower, and those with many higher.
const assignFirst = 8

// decision puts op on a machine or, if that is unassigned, before another operation.
type decision struct{ op, machine, before int32 }

// branch is a decision below those of its parent. The root is nil.
type branch struct {
	decision
	parent *branch
}

// split returns decisions of which any solution takes one, the likeliest first. It returns none if the heads are a schedule.
func (st *state) split() []decision {
	op, assigning := st.hardestAssignment()
	a, b, ordering := st.hardestPair()
	switch {
	case op != unassigned && assigning <= ordering*assignFirst:
		return st.assignments(op)
	case a == b:
		return nil
	case st.room(a, b) < st.room(b, a):
		a, b = b, a
	}
	return []decision{{a, unassigned, b}, {b, unassigned, a}}
}

// assignments lists the machines that have room for op. The empty instances of a resource are alike, so one serves for all.
func (st *state) assignments(op int32) (decisions []decision) {
	st.eachMachine(op, func(m int32) { decisions = append(decisions, decision{op: op, machine: m}) })
	slices.SortStableFunc(decisions, func(a, b decision) int { return cmp.Compare(st.Duration(op, a.machine), st.Duration(op, b.machine)) })
	return decisions
}

func (st *state) eachMachine(op int32, visit func(machine int32)) {
	for _, c := range st.Choices(op) {
		for m := c.From; m < c.To && (m == c.From || len(st.members[m-1]) > 0); m++ {
			if st.hasRoom(m, op, c.Duration) {
				visit(m)
			}
		}
	}
}

func (st *state) hardestAssignment() (hardest int32, least float64) {
	hardest, least = unassigned, math.Inf(1)
	for op := int32(0); st.Flexible && int(op) < st.Len(); op++ {
		if st.machine[op] == unassigned {
			others := -1
			st.eachMachine(op, func(int32) { others++ })
			if ease := float64(others) * float64(1+st.slack(op)) / float64(st.duration[op]) / float64(1+st.failures[op]); ease < least {
				hardest, least = op, ease
			}
		}
	}
	return hardest, least
}

// hardestPair returns two operations that overlap at their heads, if there are any.
func (st *state) hardestPair() (first, second int32, least float64) {
	least, heads := math.Inf(1), st.heads.lead
	for _, members := range st.members {
		for i, a := range members {
			for _, b := range members[:i] {
				if overlap := min(heads[a]+st.duration[a]-heads[b], heads[b]+st.duration[b]-heads[a]); overlap > 0 {
					if ease := st.ease(a, b, overlap) / float64(1+st.failures[a]+st.failures[b]); ease < least {
						first, second, least = a, b, ease
					}
				}
			}
		}
	}
	return first, second, least
}

// ease is small for a pair that leaves little room in either order. Of ten measures, it gave the smallest trees on
// the classic 10x10 and 15x15 shops.
func (st *state) ease(a, b int32, overlap int64) float64 {
	if st.Objective != shop.Makespan {
		return float64(st.Typical) / float64(overlap)
	}
	rooms := float64(1+st.room(a, b)) * float64(1+st.room(b, a))
	return rooms / (float64(2+st.slack(a)+st.slack(b)) * float64(st.duration[a]+st.duration[b]))
}

// room is the time to spare if a goes before b.
func (st *state) room(a, b int32) int64 {
	return st.horizon - st.heads.lead[a] - st.duration[a] - st.duration[b] - st.tails.lead[b]
}

// solution reads the schedule off the heads.
func (st *state) solution() graph.Solution {
	s := graph.Solution{Order: st.Topological(), Machine: slices.Clone(st.machine), Cost: st.leastCost()}
	slices.SortStableFunc(s.Order, func(a, b int32) int { return cmp.Compare(st.heads.lead[a], st.heads.lead[b]) })
	return s
}
