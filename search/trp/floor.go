package trp

import (
	"slices"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/heap"
)

// An operation's state.
const (
	distant = iota
	coming  // it is its job's stage after the one that the job is in or waits for
	waiting
	booked
)

// floor walks through time, and holds a round whenever a resource is free and a job waits for it.
type floor struct {
	*dispatch.Floor
	enumerator *enumerator
	state      []uint8
	queues     []queue   // of each resource
	events     heap.Heap // a job that becomes ready or, numbered after those, a resource that may be free

	taken             []heap.Entry
	ops               []int32
	contenders        []Contender
	rounds, cutRounds int
}

// queue is a resource's contenders, the most urgent first. An entry is stale once its operation is in another state.
type queue struct {
	waiting heap.Heap // by the objective's first dispatching rule
	coming  heap.Heap // by expected arrival
	alarmed bool      // the resource has an event
}

func newFloor(s *graph.Shop, e *enumerator) *floor {
	return &floor{
		Floor: dispatch.NewFloor(s, dispatch.Rules(s)[0]), enumerator: e,
		state: make([]uint8, s.Len()), queues: make([]queue, len(s.FirstMachine)-1),
	}
}

func (f *floor) simulate() graph.Solution {
	jobs := int32(f.Jobs())
	for job := range jobs {
		f.expect(job)
	}
	for len(f.events) > 0 {
		if event := f.events.Pop(); event.Item < jobs {
			f.arrive(event.Item, event.Key)
		} else {
			f.offer(event.Item-jobs, event.Key)
		}
	}
	return f.Solution()
}

func (f *floor) expect(job int32) {
	if !f.Done(job) {
		f.events.Push(f.Ready[job], job)
		if f.Next[job] > f.First[job] {
			f.announce(f.Next[job], f.Ready[job])
		}
	}
}

// announce makes a distant operation a contender.
func (f *floor) announce(op int32, arrival int64) {
	if f.state[op] == distant {
		f.state[op] = coming
		f.queues[f.Route(op, arrival)].coming.Push(arrival, op)
	}
}

func (f *floor) arrive(job int32, now int64) {
	if f.Done(job) || f.Ready[job] != now {
		return // the job has been booked ahead since
	}
	op := f.Next[job]
	f.announce(op, now)
	resource, duration := f.Routed(op)
	f.state[op] = waiting
	f.queues[resource].waiting.Push(f.Rank(op, now), op)
	f.alarm(resource, now)
	if op+1 < f.First[job+1] {
		f.announce(op+1, max(now, f.Free(resource))+duration)
	}
}

func (f *floor) alarm(resource int32, now int64) {
	if q := &f.queues[resource]; !q.alarmed && f.holds(&q.waiting, waiting) {
		q.alarmed = true
		f.events.Push(max(now, f.Free(resource)), int32(f.Jobs())+resource)
	}
}

// holds drops the stale entries at the top of a heap, and reports whether any entry is left.
func (f *floor) holds(h *heap.Heap, state uint8) bool {
	for len(*h) > 0 && f.state[(*h)[0].Item] != state {
		h.Pop()
	}
	return len(*h) > 0
}

// offer gives a resource to the winner of a round. A winner that still waits for its other hop is booked for both, as
// they were played.
func (f *floor) offer(resource int32, now int64) {
	q := &f.queues[resource]
	q.alarmed = false
	if f.Free(resource) <= now && f.holds(&q.waiting, waiting) {
		op := f.decide(resource, now)
		job := f.Job[op]
		for f.Next[job] <= op {
			f.state[f.Next[job]] = booked
			f.Book(job)
		}
		f.expect(job)
	}
	f.alarm(resource, now)
}

func (f *floor) decide(resource int32, now int64) (winner int32) {
	e, q := f.enumerator, &f.queues[resource]
	if e.run.Stopped() {
		return q.waiting[0].Item
	}
	f.ops = f.ops[:0]
	cut := f.gather(&q.waiting, waiting, resource)
	cut = cut || f.gather(&q.coming, coming, resource)
	if cut {
		f.cutRounds++
	} else if len(f.ops) == 1 {
		return f.ops[0]
	}
	slices.Sort(f.ops) // into the order of their jobs
	f.contenders = f.contenders[:0]
	for _, op := range f.ops {
		f.contenders = append(f.contenders, f.contender(op, now))
	}
	e.set(f.contenders, f.Unit, e.options.Score)
	best := e.best()
	f.rounds++
	if e.options.Observe != nil {
		report := Round{Time: now * f.Unit, Resource: resource, Cut: cut, Terms: e.terms(best)}
		for place := range e.n {
			report.Order = append(report.Order, f.Job[f.ops[best.at(place, e.n)]])
		}
		e.options.Observe(report)
	}
	return f.ops[best.at(0, e.n)]
}

// gather adds the most urgent operations of a heap to the round, and reports whether it had to leave any out.
// A job that needs the resource twice running contends once.
func (f *floor) gather(h *heap.Heap, state uint8, resource int32) (cut bool) {
	f.taken = f.taken[:0]
	for !cut && f.holds(h, state) {
		op := (*h)[0].Item
		if current, _ := f.Routed(f.Next[f.Job[op]]); op == f.Next[f.Job[op]] || current != resource {
			cut = len(f.ops) == f.enumerator.options.Contenders
			if !cut {
				f.ops = append(f.ops, op)
			}
		}
		f.taken = append(f.taken, h.Pop())
	}
	for _, entry := range f.taken {
		h.Push(entry.Key, entry.Item)
	}
	return cut
}

// contender describes the two hops of which op is one.
func (f *floor) contender(op int32, now int64) Contender {
	job := f.Job[op]
	resource, hold := f.Routed(op)
	c := Contender{Ready: max(0, f.Ready[job]-now), Hold: hold}
	switch {
	case op > f.Next[job]:
		first, duration := f.Routed(op - 1)
		c.Ready = max(0, f.Free(first)-now) + duration
	case f.state[op] == waiting && op+1 < f.First[job+1]:
		c.Second, c.After = f.Routed(op + 1)
		if c.Second != resource {
			c.SecondFree = max(0, f.Free(c.Second)-now)
		}
	}
	return c
}
