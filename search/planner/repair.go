package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// The work that one event may cause on the node board, in jobs.
const (
	frontJobs   = 32   // that move up, past the last that could start now
	roundJobs   = 32   // that move up further back, each time from where the last round ended
	probeJobs   = 4096 // that are tried in the idle room,
	probeMisses = 64   // until so many that no earlier miss rules out have failed
)

// compress moves jobs up into room that has opened.
func (b *placed) compress() {
	b.loose = false
	slots := b.firstSlots(probeJobs)
	for i, tries := 0, 0; b.broken && i < len(slots) && tries < frontJobs; i++ {
		if j := &b.jobs[slots[i]]; j.start > j.promise { // it gets the first pick of the room
			b.moveUp(slots[i])
			tries++
		}
	}
	front := 0
	for misses := 0; front < len(slots) && misses < frontJobs; front, misses = front+1, misses+1 {
		if b.moveUp(slots[front]); b.jobs[slots[front]].start == b.now {
			misses = -1
		}
	}
	if front == b.order.Len() {
		return
	}
	for i, misses := front, 0; i < len(slots) && misses < probeMisses; i++ {
		// Its own booking stays in place for the search, so that the floors of one failure rule out the next.
		if j := &b.jobs[slots[i]]; b.readyAt(j) == b.now && b.finder.floorOf(j, b.now) == b.now {
			if _, found := b.earliest(j, b.now, b.now); found {
				b.moveUp(slots[i])
			} else {
				misses++
			}
		}
	}
	for range roundJobs {
		at, more := b.order.FirstFit(b.order.Find(b.cursor.Key, b.cursor.Job+1), queue.Hole{})
		if b.cursor = (queue.Entry{Key: math.MinInt64}); !more {
			break
		}
		b.cursor = b.order.At(at)
		b.moveUp(b.cursor.Job)
	}
}

func (b *placed) firstSlots(n int) []int32 {
	slots := make([]int32, 0, min(n, b.order.Len()))
	for slot := range b.booked() {
		if len(slots) == n {
			break
		}
		slots = append(slots, slot)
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

// draft is the spots of all waiting jobs.
type draft struct {
	spots  []spot
	states []state
	broken int
}

// replan books every waiting job afresh. It tries three ways, until one breaks no more promises than were broken before,
// and keeps the best: shift the jobs in order of start; move only those that must; and take them in order of promise.
func (b *placed) replan() {
	slots := slices.Collect(b.booked())
	for slot := range b.jobs {
		if b.jobs[slot].state == blocked {
			slots = append(slots, int32(slot))
		}
	}
	b.replanInOrder(slots)
}

func (b *placed) replanInOrder(slots []int32) {
	old := b.draftOf(slots)
	if b.mending {
		old.broken = 0
	}
	b.upset, b.mending = false, false
	var best draft
	for way := range 3 {
		b.lift(slots, old)
		order := slots
		switch way {
		case 1:
			for _, slot := range slots {
				if j := &b.jobs[slot]; j.start >= b.readyAt(j) && b.holdsAt(j, j.start, j.end) {
					j.state = waiting
					b.book(slot)
				}
			}
		case 2:
			order = slices.Clone(slots)
			slices.SortStableFunc(order, func(x, y int32) int { return cmp.Compare(b.jobs[x].promise, b.jobs[y].promise) })
		}
		tried := make([]bool, len(b.jobs))
		for _, slot := range order {
			b.rebook(slot, tried, way != 2)
		}
		if d := b.draftOf(slots); way == 0 || d.broken < best.broken {
			best = d
		}
		if best.broken <= old.broken {
			break
		} else if way == 2 {
			b.lift(slots, best)
			for i, slot := range slots {
				b.jobs[slot].state = best.states[i]
				b.book(slot)
			}
		}
	}
	b.broken = best.broken > 0
	for _, slot := range slots {
		if j := &b.jobs[slot]; j.state == waiting && j.promise == batch.NoPromise {
			j.promise = b.promiseFor(j, j.start)
		}
	}
}

func (b *placed) draftOf(slots []int32) (d draft) {
	for _, slot := range slots {
		j := &b.jobs[slot]
		if d.spots, d.states = append(d.spots, j.spot), append(d.states, j.state); j.state == waiting && j.start > j.promise {
			d.broken++
		}
	}
	return d
}

// lift takes the jobs off the board, and has each remember its spot in the draft.
func (b *placed) lift(slots []int32, d draft) {
	for i, slot := range slices.Backward(slots) {
		b.unbook(slot)
		b.jobs[slot].state, b.jobs[slot].spot = blocked, d.spots[i]
	}
}

// rebook books a lifted job after those that it waits for. If it may stay, it keeps its nodes and start where it can.
func (b *placed) rebook(slot int32, tried []bool, stay bool) {
	j := &b.jobs[slot]
	if j.state != blocked || tried[slot] {
		return
	}
	tried[slot] = true
	for _, other := range j.after {
		b.rebook(other, tried, stay)
	}
	start, duration := max(j.start, b.readyAt(j)), j.end-j.start
	if stay && start != batch.Never && b.holdsAt(j, start, start+duration) {
		j.state, j.start, j.end = waiting, start, start+duration
	} else if b.loose = b.loose || len(j.parts) > 0; !b.seek(j) {
		j.state, j.spot = blocked, spot{}
	}
	b.book(slot)
}
