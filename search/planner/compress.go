package planner

import (
	"math"

	"github.com/gridsched/gridsched/kernel/queue"
)

// probeJobs is how far into the plan an event looks for jobs that fit the idle room.
const probeJobs = 4096

// misses is the number of fruitless searches that each step of compress may make. A search takes time in proportion
// to the nodes, so a large machine gets fewer.
func (b *placed) misses() int { return min(max(4096/len(b.nodes), 4), window) }

// compress moves jobs up into room that has opened, with work that does not grow with the plan.
func (b *placed) compress() {
	b.loose = false
	b.front = b.firstSlots(b.front[:0], probeJobs)
	for i, tries := 0, 0; b.broken && i < len(b.front) && tries < b.misses(); i++ {
		if j := &b.jobs[b.front[i]]; j.start > j.promise { // it gets the first pick of the room
			b.moveUp(b.front[i])
			tries++
		}
	}
	if moved := b.moveFrontUp(); moved < b.order.Len() {
		b.fillIdleRoom(b.front[moved:])
		b.moveRoundUp()
	}
}

// moveFrontUp goes on for a few jobs past the last that could start now, and returns how many it took.
func (b *placed) moveFrontUp() (taken int) {
	for misses := 0; taken < len(b.front) && misses < b.misses(); taken++ {
		j := &b.jobs[b.front[taken]]
		if j.start == b.now {
			continue
		}
		b.moveUp(b.front[taken])
		if misses++; j.start == b.now {
			misses = 0
		}
	}
	return taken
}

// fillIdleRoom starts jobs from further back. Their own bookings stay in place for the search,
// so that the floor that one failure leaves rules out the like jobs after it.
func (b *placed) fillIdleRoom(slots []int32) {
	var refused *job
	for i, misses := 0, 0; i < len(slots) && misses < 2*b.misses(); i++ {
		j := &b.jobs[slots[i]]
		if refused != nil && refused.estimate <= j.estimate && refused.shape.within(j.shape) || b.readyAt(j) > b.now {
			continue
		}
		if b.finder.floorOf(j, b.now) > b.now {
			refused = j
		} else if _, found := b.earliest(j, b.now, b.now); found {
			b.moveUp(slots[i])
		} else {
			refused, misses = j, misses+1
		}
	}
}

// moveRoundUp takes the next few jobs in a rotation over the whole plan.
func (b *placed) moveRoundUp() {
	for range b.misses() {
		at, more := b.order.FirstFit(b.order.Find(b.cursor.Key, b.cursor.Job+1), queue.Hole{})
		if b.cursor = (queue.Entry{Key: math.MinInt64}); !more {
			return
		}
		b.cursor = b.order.At(at)
		b.moveUp(b.cursor.Job)
	}
}

// firstSlots appends the first n jobs by start.
func (b *placed) firstSlots(slots []int32, n int) []int32 {
	for e := range b.order.All {
		if slots = append(slots, e.Job); len(slots) == n {
			break
		}
	}
	return slots
}

// moveUp gives a job an earlier spot, on any nodes, if there is one.
func (b *placed) moveUp(slot int32) {
	j := &b.jobs[slot]
	if ready := b.readyAt(j); ready < j.start {
		b.unbook(slot)
		if spot, found := b.earliest(j, ready, j.start-1); found && spot.end <= b.dueBy(j, j.spot) {
			j.spot = spot
		}
		b.book(slot)
	}
}

// dueBy is the latest end that a job may move to: the earliest start of the jobs that wait for it,
// and its deadline if its old spot meets that.
func (b *placed) dueBy(j *job, old spot) int64 {
	due := int64(math.MaxInt64)
	if j.deadline != 0 && old.end <= j.deadline {
		due = j.deadline
	}
	for _, slot := range j.before {
		if next := &b.jobs[slot]; next.state == waiting {
			due = min(due, next.start)
		}
	}
	return due
}
