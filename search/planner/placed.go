package planner

import (
	"iter"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// placed is the board that puts jobs on real nodes. Every job holds its spot in its nodes' timelines, and changes it
// only for a spot that is free beside all other bookings.
type placed struct {
	*Planner
	nodes    []node
	order    queue.Queue // the jobs that have a spot, by start
	reserved int64       // the end of the last reservation
	cursor   queue.Entry // where the next round of moving up begins

	upset, loose bool // as in a pool
	mending      bool // room has opened, so the next replan may restore broken promises
	broken       bool // the last replan left some
	finder       finder
	front        []int32 // scratch
	exchanges    exchanges
}

type node struct {
	timeline.Multi
	idle    []int32 // what running jobs leave, by row
	down    bool
	version uint32 // counts changes to the timeline, from 1
}

func newPlaced(p *Planner) *placed {
	b := &placed{Planner: p, nodes: make([]node, len(p.names)), reserved: p.now, cursor: queue.Entry{Key: math.MinInt64}}
	for i, c := range p.classOf {
		b.nodes[i] = node{Multi: timeline.NewMulti(c.capacity, p.options.Search.SIMD), idle: slices.Clone(c.capacity), version: 1}
	}
	return b
}

func (b *placed) advance(rebase bool) {
	b.upset = b.upset || b.firstStart() < b.now
	b.finder.forget()
	for i := 0; rebase && i < len(b.nodes); i++ {
		b.nodes[i].Advance(min(b.relative(b.now), timeline.Forever-1))
		b.nodes[i].version++
		b.nodes[i].Shift(b.classOf[i].capacity)
	}
}

func (b *placed) settled() bool { return !b.upset && !b.loose }

func (b *placed) settle() {
	if b.loose && b.broken && b.order.Len() <= shortPlan {
		b.upset, b.mending = true, true
	}
	if b.upset {
		b.replan()
	}
	if b.loose {
		b.compress()
	}
}

func (b *placed) find(j *job) bool {
	b.settle()
	return b.seek(j)
}

// seek gives a job its earliest spot, or marks it blocked if that is for want of nodes that are down.
func (b *placed) seek(j *job) (found bool) {
	from := b.readyAt(j)
	if j.state = blocked; from == batch.Never || !b.enoughUp(j.shape) {
		return false
	}
	j.state = waiting
	j.spot, found = b.earliest(j, from, batch.Never)
	return found
}

// readyAt is the earliest start that a job's own constraints allow.
func (b *placed) readyAt(j *job) int64 {
	ready := max(b.now, j.earliest)
	for _, slot := range j.after {
		if b.jobs[slot].state == blocked {
			return batch.Never
		}
		ready = max(ready, b.jobs[slot].end)
	}
	return ready
}

func (b *placed) book(slot int32) {
	if j := &b.jobs[slot]; j.state != blocked {
		b.hold(j)
		b.order.Insert(queue.Entry{Key: j.start, Job: slot})
	}
}

func (b *placed) unbook(slot int32) {
	if j := &b.jobs[slot]; j.state != blocked {
		b.release(j)
		b.order.Remove(b.order.Find(j.start, slot))
	}
}

func (b *placed) cancel(slot int32) {
	b.unbook(slot)
	b.loose, b.upset = true, b.upset || b.jobs[slot].state == blocked && len(b.jobs[slot].before) > 0
}

func (b *placed) hold(j *job) { b.add(j, j.start, j.end, -1) }

func (b *placed) release(j *job) { b.add(j, j.start, j.end, 1) }

func (b *placed) add(j *job, start, end int64, sign int32) {
	if sign > 0 {
		b.finder.forget()
	}
	for _, part := range j.parts {
		n := &b.nodes[part.node]
		needs, times := j.shape.holds(b.classOf[part.node], part.shares)
		n.version++
		n.Advance(b.relative(b.now))
		n.Add(b.relative(start), b.relative(end), needs[:len(needs)-1], sign*times)
	}
}

func (b *placed) occupy(j *job, from, to int64) {
	if from < to {
		b.add(j, from, to, -1)
		b.upset = true
	} else {
		b.add(j, to, from, 1)
		b.loose = true
	}
}

func (b *placed) use(j *job, sign int32) {
	for _, part := range j.parts {
		needs, times := j.shape.holds(b.classOf[part.node], part.shares)
		for _, need := range needs {
			b.nodes[part.node].idle[need.Row] -= sign * times * need.Amount
		}
	}
}

func (b *placed) dispatch() {
	b.settle()
	for b.firstStart() == b.now {
		slot := b.order.At(queue.Position{}).Job
		b.order.Remove(queue.Position{})
		b.launch(slot)
	}
}

func (b *placed) firstStart() int64 {
	if b.order.Len() == 0 {
		return math.MaxInt64
	}
	return b.order.At(queue.Position{}).Key
}

func (b *placed) booked() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		b.order.All(func(e queue.Entry) bool { return yield(e.Job) })
	}
}

func (b *placed) obstacle(j *job) batch.Reason {
	if !b.fitsIdle(j, false) {
		return batch.ForResources
	}
	if b.reserved > b.now && !b.fitsIdle(j, true) {
		return batch.ForReservation
	}
	return batch.ForPriority
}

// fitsIdle reports whether running jobs, and if asked reservations, leave room for a job to start now.
func (b *placed) fitsIdle(j *job, reservations bool) bool {
	return b.fitsOn(j.shape, func(c *class, n *node) int32 {
		room := j.shape.room(c, n.idle)
		if room > 0 && reservations {
			end := b.now + b.clusters[c.cluster].Duration(j.estimate)
			room *= 1 + max(-1, n.Least(int32(len(b.resources)), b.relative(b.now), b.relative(end)))
		}
		return room
	})
}

func (b *placed) room(until int64) (most int64) {
	free := make([]int64, len(b.clusters))
	for i := range b.nodes {
		if n, cluster := &b.nodes[i], b.classOf[i].cluster; !n.down && n.idle[b.mainRow] > 0 {
			free[cluster] += int64(max(0, n.Least(int32(b.mainRow), b.relative(b.now), b.relative(until))))
			most = max(most, free[cluster])
		}
	}
	return most
}

func (b *placed) enoughUp(s *shape) bool {
	return b.fitsOn(s, func(c *class, _ *node) int32 { return s.room(c, c.capacity) })
}

// fitsOn reports whether the nodes of one cluster that are up have room for all of a shape's shares.
func (b *placed) fitsOn(s *shape, room func(*class, *node) int32) bool {
	var held int32
	for i, c := range s.classes {
		if i > 0 && c.cluster != s.classes[i-1].cluster {
			held = 0
		}
		for _, number := range c.nodes {
			if n := &b.nodes[number]; !n.down {
				if held += room(c, n); held >= s.shares {
					return true
				}
			}
		}
	}
	return false
}

func (b *placed) clone(p *Planner) board {
	c := &placed{
		Planner: p, nodes: make([]node, len(b.nodes)), order: b.order.Clone(), reserved: b.reserved,
		cursor: b.cursor, upset: b.upset, loose: b.loose, mending: b.mending, broken: b.broken,
	}
	for i, n := range b.nodes {
		c.nodes[i] = node{n.Clone(), slices.Clone(n.idle), n.down, 1}
	}
	return c
}
