package planner

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// draft is the spots of all waiting jobs.
type draft struct {
	spots  []spot
	states []state
	broken int
}

// The ways to replan, in the order in which they are tried.
const (
	shiftAll   = iota // in order of start, each job keeps its spot if the jobs before it leave that free
	moveFewest        // every spot that is still free is kept, and only the other jobs move
	byPromise         // every job takes its earliest gap, in order of promise
	ways
)

// replan books every waiting job afresh. It tries each way until one breaks no more promises than were broken before,
// and keeps the best.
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
	for way := range ways {
		b.lift(slots, old)
		order := slots
		switch way {
		case moveFewest:
			for _, slot := range slots {
				if j := &b.jobs[slot]; j.start >= b.readyAt(j) && b.holdsAt(j, j.start, j.end) {
					j.state = waiting
					b.book(slot)
				}
			}
		case byPromise:
			order = slices.Clone(slots)
			slices.SortStableFunc(order, func(x, y int32) int { return cmp.Compare(b.jobs[x].promise, b.jobs[y].promise) })
		}
		tried := make([]bool, len(b.jobs))
		for _, slot := range order {
			b.rebook(slot, tried, way != byPromise)
		}
		if d := b.draftOf(slots); way == shiftAll || d.broken < best.broken {
			best = d
		}
		if best.broken <= old.broken {
			break
		} else if way == ways-1 {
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
