package exact

import (
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

const unassigned = -1

// side is what is known from one end of time.
type side struct {
	lead    []int64   // of each operation: its head, or its tail without its own duration
	arcs    [][]int32 // the operations that come after each, as seen from this end
	other   *side
	queue   []int32 // operations whose successors may have to follow
	waiting []bool
}

// state is one node of the tree: what must hold in any solution below it that costs less than upper.
type state struct {
	_ cpu.Pad
	*graph.Shop
	run            *engine.Run
	upper, horizon int64 // every operation must end by horizon

	heads, tails side
	duration     []int64   // the least that is still possible
	machine      []int32   // or unassigned
	members      [][]int32 // of each machine
	trail        []change
	failures     []int32 // how often each operation has been in a dead end

	dirty   []int32 // machines whose members have changed
	isDirty []bool
	tasks   []timeWindow
	decided []bool
	ends    []int64
	halted  bool // time ran out in the middle of a node, so its failure proves nothing
	_       cpu.Pad
}

type change struct {
	value *int64
	old   int64
}

func newState(s *graph.Shop, run *engine.Run) *state {
	n := s.Len()
	st := &state{
		Shop: s, run: run, horizon: s.Horizon(), duration: make([]int64, n), machine: make([]int32, n), failures: make([]int32, n),
		members: make([][]int32, s.Machines()), isDirty: make([]bool, s.Machines()), decided: make([]bool, n), ends: make([]int64, s.Jobs()),
	}
	newSide := func(other *side) side {
		return side{lead: make([]int64, n), arcs: make([][]int32, n), other: other, waiting: make([]bool, n)}
	}
	st.heads, st.tails = newSide(&st.tails), newSide(&st.heads)
	copy(st.duration, s.Least)
	copy(st.tails.lead, s.Tail)
	for _, op := range s.Topological() {
		st.heads.lead[op] = s.Earliest(op)
		for _, pred := range s.Before.Of(op) {
			st.heads.lead[op] = max(st.heads.lead[op], st.heads.lead[pred]+s.Least[pred])
			st.addArc(pred, op)
		}
		st.machine[op] = unassigned
		if c := s.Choices(op); len(c) == 1 && c[0].To == c[0].From+1 {
			st.machine[op], st.members[c[0].From] = c[0].From, append(st.members[c[0].From], op)
		}
	}
	return st
}

func (st *state) setUpper(upper int64) {
	st.upper = upper
	if st.Objective == shop.Makespan {
		st.horizon = upper - 1
	}
}

func (st *state) addArc(first, second int32) {
	st.heads.arcs[first], st.tails.arcs[second] = append(st.heads.arcs[first], second), append(st.tails.arcs[second], first)
}

// take makes a decision. Whatever it returns, retract must follow.
func (st *state) take(d decision) bool {
	if d.machine != unassigned {
		st.machine[d.op], st.members[d.machine] = d.machine, append(st.members[d.machine], d.op)
		st.touch(d.machine)
		return st.lengthen(d.op, st.Duration(d.op, d.machine))
	}
	st.addArc(d.op, d.before)
	st.wake(&st.heads, d.op)
	st.wake(&st.tails, d.before)
	return true
}

// retract undoes the last decision, and the changes since the trail had the given length.
func (st *state) retract(d decision, mark int) {
	pop := func(list *[]int32) { *list = (*list)[:len(*list)-1] }
	if d.machine != unassigned {
		st.machine[d.op] = unassigned
		pop(&st.members[d.machine])
	} else {
		pop(&st.heads.arcs[d.op])
		pop(&st.tails.arcs[d.before])
	}
	st.rewind(mark)
}

func (st *state) rewind(mark int) {
	for i := len(st.trail) - 1; i >= mark; i-- {
		*st.trail[i].value = st.trail[i].old
	}
	st.trail = st.trail[:mark]
	for _, s := range [...]*side{&st.heads, &st.tails} {
		for _, op := range s.queue {
			s.waiting[op] = false
		}
		s.queue = s.queue[:0]
	}
	for _, m := range st.dirty {
		st.isDirty[m] = false
	}
	st.dirty = st.dirty[:0]
}

// raise lifts a lead, and reports whether the operation still fits.
func (st *state) raise(s *side, op int32, lead int64) bool {
	if lead <= s.lead[op] {
		return true
	}
	st.trail, s.lead[op] = append(st.trail, change{&s.lead[op], s.lead[op]}), lead
	st.wake(s, op)
	return st.fits(op)
}

func (st *state) lengthen(op int32, duration int64) bool {
	if duration > st.duration[op] {
		st.trail, st.duration[op] = append(st.trail, change{&st.duration[op], st.duration[op]}), duration
		st.wake(&st.heads, op)
		st.wake(&st.tails, op)
	}
	return st.fits(op)
}

func (st *state) fits(op int32) bool {
	if st.slack(op) < 0 {
		st.failures[op]++
		return false
	}
	return true
}

// slack is how far the start of op can still vary.
func (st *state) slack(op int32) int64 {
	return st.horizon - st.heads.lead[op] - st.duration[op] - st.tails.lead[op]
}

func (st *state) wake(s *side, op int32) {
	if !s.waiting[op] {
		s.waiting[op], s.queue = true, append(s.queue, op)
		st.touch(st.machine[op])
	}
}

func (st *state) touch(machine int32) {
	if machine != unassigned && !st.isDirty[machine] {
		st.isDirty[machine], st.dirty = true, append(st.dirty, machine)
	}
}
