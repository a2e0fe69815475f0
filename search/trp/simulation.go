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

// simulation walks through time, and holds a round whenever a resource is free and a job waits for it.
type simulation struct {
	*dispatch.Partial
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

func newSimulation(s *graph.Shop, e *enumerator) *simulation {
	return &simulation{
		Partial: dispatch.NewPartial(s, dispatch.Rules(s)[0]), enumerator: e,
		state: make([]uint8, s.Len()), queues: make([]queue, len(s.FirstMachine)-1),
	}
}

func (sim *simulation) simulate() graph.Solution {
	jobs := int32(sim.Jobs())
	for job := range jobs {
		sim.expect(job)
	}
	for len(sim.events) > 0 {
		if event := sim.events.Pop(); event.Item < jobs {
			sim.arrive(event.Item, event.Key)
		} else {
			sim.offer(event.Item-jobs, event.Key)
		}
	}
	return sim.Solution()
}

func (sim *simulation) expect(job int32) {
	if !sim.Done(job) {
		sim.events.Push(sim.Ready[job], job)
		if sim.Next[job] > sim.First[job] {
			sim.announce(sim.Next[job], sim.Ready[job])
		}
	}
}

// announce makes a distant operation a contender.
func (sim *simulation) announce(op int32, arrival int64) {
	if sim.state[op] == distant {
		sim.state[op] = coming
		sim.queues[sim.Route(op, arrival)].coming.Push(arrival, op)
	}
}

func (sim *simulation) arrive(job int32, now int64) {
	if sim.Done(job) || sim.Ready[job] != now {
		return // the job has been booked ahead since
	}
	op := sim.Next[job]
	sim.announce(op, now)
	resource, duration := sim.Routed(op)
	sim.state[op] = waiting
	sim.queues[resource].waiting.Push(sim.Rank(op, now), op)
	sim.alarm(resource, now)
	if op+1 < sim.First[job+1] {
		sim.announce(op+1, max(now, sim.Free(resource))+duration)
	}
}

func (sim *simulation) alarm(resource int32, now int64) {
	if q := &sim.queues[resource]; !q.alarmed && sim.holds(&q.waiting, waiting) {
		q.alarmed = true
		sim.events.Push(max(now, sim.Free(resource)), int32(sim.Jobs())+resource)
	}
}

// holds drops the stale entries at the top of a heap, and reports whether any entry is left.
func (sim *simulation) holds(h *heap.Heap, state uint8) bool {
	for len(*h) > 0 && sim.state[(*h)[0].Item] != state {
		h.Pop()
	}
	return len(*h) > 0
}

// offer gives a resource to the winner of a round. A winner that still waits for its other hop is booked for both, as
// they were played.
func (sim *simulation) offer(resource int32, now int64) {
	q := &sim.queues[resource]
	q.alarmed = false
	if sim.Free(resource) <= now && sim.holds(&q.waiting, waiting) {
		op := sim.decide(resource, now)
		job := sim.Job[op]
		for sim.Next[job] <= op {
			sim.state[sim.Next[job]] = booked
			sim.Book(job)
		}
		sim.expect(job)
	}
	sim.alarm(resource, now)
}

func (sim *simulation) decide(resource int32, now int64) (winner int32) {
	e, q := sim.enumerator, &sim.queues[resource]
	if e.run.Stopped() {
		return q.waiting[0].Item
	}
	sim.ops = sim.ops[:0]
	cut := sim.gather(&q.waiting, waiting, resource)
	cut = cut || sim.gather(&q.coming, coming, resource)
	if cut {
		sim.cutRounds++
	} else if len(sim.ops) == 1 {
		return sim.ops[0]
	}
	slices.Sort(sim.ops) // into the order of their jobs
	sim.contenders = sim.contenders[:0]
	for _, op := range sim.ops {
		sim.contenders = append(sim.contenders, sim.contender(op, now))
	}
	e.set(sim.contenders, sim.Unit, e.options.Score)
	best := e.best()
	sim.rounds++
	if e.options.Observe != nil {
		report := Round{Time: now * sim.Unit, Resource: resource, Cut: cut, Terms: e.terms(best)}
		for place := range e.n {
			report.Order = append(report.Order, sim.Job[sim.ops[best.at(place, e.n)]])
		}
		e.options.Observe(report)
	}
	return sim.ops[best.at(0, e.n)]
}

// gather adds the most urgent operations of a heap to the round, and reports whether it had to leave any out.
// A job that needs the resource twice running contends once.
func (sim *simulation) gather(h *heap.Heap, state uint8, resource int32) (cut bool) {
	sim.taken = sim.taken[:0]
	for !cut && sim.holds(h, state) {
		op := (*h)[0].Item
		if current, _ := sim.Routed(sim.Next[sim.Job[op]]); op == sim.Next[sim.Job[op]] || current != resource {
			cut = len(sim.ops) == sim.enumerator.options.Contenders
			if !cut {
				sim.ops = append(sim.ops, op)
			}
		}
		sim.taken = append(sim.taken, h.Pop())
	}
	for _, entry := range sim.taken {
		h.Push(entry.Key, entry.Item)
	}
	return cut
}

// contender describes the two hops of which op is one.
func (sim *simulation) contender(op int32, now int64) Contender {
	job := sim.Job[op]
	resource, hold := sim.Routed(op)
	c := Contender{Ready: max(0, sim.Ready[job]-now), Hold: hold}
	switch {
	case op > sim.Next[job]:
		first, duration := sim.Routed(op - 1)
		c.Ready = max(0, sim.Free(first)-now) + duration
	case sim.state[op] == waiting && op+1 < sim.First[job+1]:
		c.Second, c.After = sim.Routed(op + 1)
		if c.Second != resource {
			c.SecondFree = max(0, sim.Free(c.Second)-now)
		}
	}
	return c
}
