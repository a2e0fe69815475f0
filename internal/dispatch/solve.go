package dispatch

import (
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/shop"
)

// pass is a partial schedule on its way through time.
type pass struct {
	*Partial
	// An event is a job that becomes ready or, numbered after those, a resource that is free and wanted. As its
	// complement it is a second resource that comes back.
	events  heap.Heap
	parked  []heap.Heap  // for each second resource, the operations that found it busy
	queued  []bool       // for each operation
	queues  []readyQueue // of each resource
	waiting []int32      // for each operation, those that it follows and that are not booked
	ready   []int64      // and when the others have ended
}

// readyQueue has the operations that wait for a resource. The heaps keep those that have left until they come up.
type readyQueue struct {
	length   int
	all      heap.Heap
	byFamily map[int32]*heap.Heap // if the rule batches
}

// Solve books every operation, and never leaves a resource idle while one that has its needs waits for it.
func (rule Rule) Solve(s *graph.Shop) graph.Solution {
	p := pass{Partial: NewPartial(s, rule), queues: make([]readyQueue, len(s.FirstMachine)-1), waiting: make([]int32, s.Len()), ready: make([]int64, s.Len())}
	p.parked, p.queued = make([]heap.Heap, len(p.crews)), make([]bool, s.Len())
	for op := range int32(s.Len()) {
		p.waiting[op], p.ready[op] = int32(len(s.Before.Of(op))), s.Earliest(op)
		p.expect(op)
	}
	for jobs := int32(s.Jobs()); len(p.events) > 0; {
		switch event := p.events.Pop(); {
		case event.Item < 0:
			p.recall(^event.Item, event.Key)
		case event.Item < jobs:
			op := p.Next[event.Item]
			p.Route(op, event.Key)
			p.enqueue(op, p.Rank(op, event.Key), event.Key)
		default:
			p.serve(event.Item-jobs, event.Key)
		}
	}
	return p.Solution()
}

func (p *pass) expect(op int32) {
	if job := p.Job[op]; p.waiting[op] == 0 {
		p.Ready[job] = p.ready[op]
		p.events.Push(p.ready[op], job)
	}
}

func (p *pass) enqueue(op int32, rank, now int64) {
	resource, _ := p.Routed(op)
	q, family := &p.queues[resource], p.route[op].Family
	q.length++
	p.queued[op] = true
	if q.length == 1 { // or else the resource has an event already
		p.await(resource, now)
	}
	q.all.Push(rank, op)
	if p.rule.Batches && family != shop.NoFamily {
		if q.byFamily == nil {
			q.byFamily = map[int32]*heap.Heap{}
		}
		if q.byFamily[family] == nil {
			q.byFamily[family] = new(heap.Heap)
		}
		q.byFamily[family].Push(rank, op)
	}
}

// await lets a resource choose once it is free and open.
func (p *pass) await(resource int32, now int64) {
	opens, _ := p.MachineHours(p.FirstMachine[resource]).Work(max(now, p.Free(resource)), 1)
	p.events.Push(opens, int32(p.Jobs())+resource)
}

// serve books the first operation that waits for a resource, or parks it until a need that it lacks comes back.
// Under a firm rule, one on which a deadline or a fixed start depends waits on its machine.
func (p *pass) serve(resource int32, now int64) {
	first := p.take(resource)
	needs := p.Needs(&p.route[first.Item])
	lacking := slices.IndexFunc(needs, func(need shop.Need) bool { return !p.crews[need.Resource].has(need.Amount, now) })
	if lacking >= 0 && !p.insists(first.Item) {
		p.parked[needs[lacking].Resource].Push(first.Key, first.Item)
	} else {
		p.book(first.Item, now)
	}
	if p.queues[resource].length > 0 {
		p.await(resource, now)
	}
}

func (p *pass) insists(op int32) bool { return p.rule.isFirm && p.IsFirm(op) }

// recalled is few, as those that find the resource busy again cost time. From 2 to 32 gave equal schedules.
const recalled = 3

// recall returns the most urgent few that a second resource has parked to their queues. Each that takes it recalls more.
func (p *pass) recall(resource int32, now int64) {
	for range min(recalled, len(p.parked[resource])) {
		first := p.parked[resource].Pop()
		p.enqueue(first.Item, first.Key, now)
	}
}

func (p *pass) take(resource int32) heap.Entry {
	q := &p.queues[resource]
	q.length--
	h := q.byFamily[p.families[p.free[resource][0].Item]]
	if p.queued[q.all[0].Item] && p.insists(q.all[0].Item) {
		h = nil
	}
	for {
		if h == nil || len(*h) == 0 {
			h = &q.all
		}
		if first := h.Pop(); p.queued[first.Item] {
			p.queued[first.Item] = false
			return first
		}
	}
}

func (p *pass) book(op int32, now int64) {
	p.Ready[p.Job[op]] = max(p.Ready[p.Job[op]], now)
	p.Book(p.Job[op])
	end := p.Ready[p.Job[op]]
	for _, need := range p.Needs(&p.route[op]) {
		p.events.Push(end, ^need.Resource)
	}
	for _, next := range p.After.Of(op) {
		p.ready[next] = max(p.ready[next], end)
		p.waiting[next]--
		p.expect(next)
	}
}
