package exact

import (
	"math"

	"github.com/gridsched/gridsched/schedule/shop"
)

// propagate draws conclusions until there are no more, the cheap ones first. It returns false at a dead end.
func (st *state) propagate() bool {
	const worthAClock = 32 // members of a machine
	for {
		if !st.follow(&st.heads) || !st.follow(&st.tails) {
			return false
		}
		if len(st.dirty) == 0 {
			mark := len(st.trail)
			if ok := st.limitCost() && st.limitChoices(); !ok || len(st.trail) == mark {
				return ok
			}
			continue
		}
		m := st.dirty[0]
		st.isDirty[m], st.dirty = false, st.dirty[:copy(st.dirty, st.dirty[1:])]
		if len(st.members[m]) >= worthAClock && st.run.Interrupted() {
			st.halted = true
			return false
		}
		if !st.filter(&st.heads, m) || !st.filter(&st.tails, m) {
			return false
		}
	}
}

// follow passes raised leads along the arcs.
func (st *state) follow(s *side) bool {
	for i := 0; i < len(s.queue); i++ { //nolint:intrange // the queue grows
		op := s.queue[i]
		s.waiting[op] = false
		for _, next := range s.arcs[op] {
			if !st.raise(s, next, s.lead[op]+st.duration[op]) {
				return false
			}
		}
	}
	s.queue = s.queue[:0]
	return true
}

// leastCost is the cost if every operation starts at its head.
func (st *state) leastCost() int64 {
	for j := range st.ends {
		st.ends[j] = st.Release[j]
		if st.First[j] < st.First[j+1] {
			last := st.First[j+1] - 1
			st.ends[j] = st.heads.lead[last] + st.duration[last]
		}
	}
	return st.Cost(st.ends)
}

// limitCost gives each job the deadline at which it alone would use up what the objective has to spare.
func (st *state) limitCost() bool {
	least, most := st.leastCost(), st.upper-1
	if least > most || st.Objective == shop.Makespan {
		return least <= most
	}
	score, spare, last := least/st.Tie, most/st.Tie-least/st.Tie, st.horizon
	if spare == 0 {
		last = st.LongestSpan(most)
	}
	for j, end := range st.ends {
		deadline := min(last, st.Latest(j, end, score, spare))
		if st.First[j] < st.First[j+1] && !st.raise(&st.tails, st.First[j+1]-1, st.horizon-deadline) {
			return false
		}
	}
	return true
}

// limitChoices lengthens each unassigned operation to the shortest choice that has room for it.
func (st *state) limitChoices() bool {
	for op := int32(0); st.Flexible && int(op) < st.Len(); op++ {
		if st.machine[op] == unassigned {
			shortest := st.horizon + 1
			for _, c := range st.Choices(op) {
				for m := c.From; m < c.To && c.Duration < shortest; m++ {
					if st.hasRoom(m, op, c.Duration) {
						shortest = c.Duration
					}
				}
			}
			if !st.lengthen(op, shortest) {
				return false
			}
		}
	}
	return true
}

// hasRoom is false if op would overload the machine: in its own window, or in the window of all the members.
func (st *state) hasRoom(machine, op int32, duration int64) bool {
	head, tail := st.heads.lead[op], st.tails.lead[op]
	first, last, load, inside := head, tail, duration, duration
	for _, member := range st.members[machine] {
		h, d, t := st.heads.lead[member], st.duration[member], st.tails.lead[member]
		first, last, load = min(first, h), min(last, t), load+d
		inside += max(0, d-max(0, head-h, tail-t))
	}
	return max(first+load+last, head+inside+tail) <= st.horizon
}

// timeWindow is a member of a machine as seen from one side.
type timeWindow struct {
	start, duration, deadline int64
	end                       int64 // scratch: the earliest end of a set of this task and later ones
	raised                    int64
	op                        int32
}

// filter raises the leads of a machine's members.
func (st *state) filter(s *side, machine int32) bool {
	tasks := st.tasks[:0]
	for _, op := range st.members[machine] {
		t := timeWindow{start: s.lead[op], duration: st.duration[op], deadline: st.horizon - s.other.lead[op], op: op}
		i := len(tasks)
		for tasks = append(tasks, t); i > 0 && tasks[i-1].start > t.start; i-- {
			tasks[i] = tasks[i-1]
		}
		tasks[i] = t
	}
	st.tasks = tasks
	st.queueUp(s, tasks)
	for i := range tasks {
		if !findEdges(tasks, tasks[i].deadline) {
			st.failures[tasks[i].op]++
			return false
		}
	}
	for i := range tasks {
		if !st.raise(s, tasks[i].op, tasks[i].raised) {
			return false
		}
	}
	return true
}

// queueUp starts each task after all those that it was decided to follow or has no time to precede.
func (st *state) queueUp(s *side, tasks []timeWindow) {
	for i := range tasks {
		t := &tasks[i]
		for _, op := range s.other.arcs[t.op] {
			st.decided[op] = true
		}
		var free int64
		for k := range tasks {
			if other := &tasks[k]; k != i && (t.start+t.duration+other.duration > other.deadline || st.decided[other.op]) {
				free = max(free, other.start) + other.duration
			}
		}
		for _, op := range s.other.arcs[t.op] {
			st.decided[op] = false
		}
		t.raised = free
	}
}

// findEdges is edge finding for one deadline, on tasks in order of start. It returns false if those that are due by
// then cannot make it. Any other task that would make some of them late must start after they end.
func findEdges(tasks []timeWindow, deadline int64) bool {
	var work, end int64
	for i := len(tasks) - 1; i >= 0; i-- {
		t := &tasks[i]
		if t.deadline <= deadline {
			work += t.duration
			end = max(end, t.start+work)
		}
		t.end = end
	}
	if end > deadline {
		return false
	}
	earlier := int64(math.MinInt64 / 2) // the latest end of a set that begins with an earlier task
	for i := range tasks {
		switch t := &tasks[i]; {
		case t.deadline <= deadline:
			earlier, work = max(earlier, t.start+work), work-t.duration
		case earlier+t.duration > deadline:
			t.raised = max(t.raised, end)
		case t.start+work+t.duration > deadline:
			t.raised = max(t.raised, t.end)
		}
	}
	return true
}
