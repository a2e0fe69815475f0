package project

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
)

// breeder makes lists in which each activity is behind those that it follows. It serves one goroutine at a time.
type breeder struct {
	*booker
	random *engine.Random
	taken  []bool
	rank   []int32
}

func (n *network) newBreeder() *breeder {
	return &breeder{booker: n.newBooker(), taken: make([]bool, len(n.durations)), rank: make([]int32, len(n.durations))}
}

// justify books a member to and fro, from the list of one direction, while that shortens it. It returns the passes made.
func (b *breeder) justify(m *member, direction int) (passes int64) {
	for m.makespan = math.MaxInt64; passes < mostPasses; direction = 1 - direction {
		before := m.makespan
		m.makespan = b.book(m.lists[direction], direction, m.lists[1-direction])
		passes++
		if m.makespan == before {
			break
		}
	}
	for i, a := range m.lists[forward] {
		m.places[a] = int32(i)
	}
	for i, a := range m.lists[backward] {
		m.places[a] -= int32(i)
	}
	return passes
}

// draw makes a random list.
func (b *breeder) draw(list []int32, direction int) {
	waiting, ready := b.rank, list[:0]
	for a, preds := range b.follows[direction] {
		waiting[a] = int32(len(preds))
		if len(preds) == 0 {
			ready = append(ready, int32(a))
		}
	}
	for i := range list {
		k := i + b.random.Below(len(ready)-i)
		list[i], list[k] = list[k], list[i]
		for _, next := range b.follows[1-direction][list[i]] {
			waiting[next]--
			if waiting[next] == 0 {
				ready = append(ready, next)
			}
		}
	}
}

// cross copies one list, but puts a random stretch of it in the order of another.
func (b *breeder) cross(child, own, mate []int32) {
	from, to := b.random.Below(len(own)), b.random.Below(len(own)+1)
	from, to = min(from, to), max(from, to)
	clear(b.taken)
	for _, a := range own[from:to] {
		b.taken[a] = true
	}
	copy(child, own)
	for _, a := range mate {
		if b.taken[a] {
			child[from] = a
			from++
		}
	}
}

// shift takes a random activity anywhere between those that it follows and those that follow it.
func (b *breeder) shift(list []int32, direction int) {
	for i, a := range list {
		b.rank[a] = int32(i)
	}
	at := b.random.Below(len(list))
	a, lo, hi := list[at], 0, len(list)
	for _, pred := range b.follows[direction][a] {
		lo = max(lo, int(b.rank[pred])+1)
	}
	for _, next := range b.follows[1-direction][a] {
		hi = min(hi, int(b.rank[next]))
	}
	_ = slices.Insert(slices.Delete(list, at, at+1), lo+b.random.Below(hi-lo), a) // in place, as the length stays
}
