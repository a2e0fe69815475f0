// Package dispatch builds shop schedules in one pass through time: whenever a resource is free, a rule picks which
// waiting operation takes it. A pass over n operations takes time in proportion to n log n.
package dispatch

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/heap"
)

// Floor is a schedule that grows by one operation at a time.
type Floor struct {
	*graph.Shop
	Ready []int64 // for each job, the end of its last booked operation
	Next  []int32 // for each job, its first operation that is not booked

	rule     Rule
	solution graph.Solution
	route    []graph.Choice // of each operation that has been routed
	free     []heap.Heap    // for each resource, its machines by the time at which they are free
	drained  []int64        // for each resource, about when the work routed to it will be done
}

// NewFloor returns a floor on which nothing is booked.
func NewFloor(s *graph.Shop, rule Rule) *Floor {
	resources := len(s.FirstMachine) - 1
	f := &Floor{
		Shop: s, rule: rule, Ready: slices.Clone(s.Release), Next: slices.Clone(s.First[:s.Jobs()]),
		solution: graph.Solution{Order: make([]int32, 0, s.Len()), Machine: make([]int32, s.Len())},
		route:    make([]graph.Choice, s.Len()), free: make([]heap.Heap, resources), drained: make([]int64, resources),
	}
	for m, r := range s.Resource {
		f.free[r].Push(0, int32(m))
	}
	return f
}

// Route chooses the resource of an operation that will be ready at about the given time.
func (f *Floor) Route(op int32, ready int64) (resource int32) {
	least := int64(math.MaxInt64)
	for _, c := range f.Choices(op) {
		if cost := max(ready, f.drained[f.Resource[c.From]]) + (1+f.rule.Thrift)*c.Duration; cost < least {
			least, f.route[op] = cost, c
		}
	}
	c := f.route[op]
	resource = f.Resource[c.From]
	f.drained[resource] = max(ready, f.drained[resource]) + c.Duration/int64(c.To-c.From)
	return resource
}

// Routed returns the resource that Route chose for op, and its duration there.
func (f *Floor) Routed(op int32) (resource int32, duration int64) {
	return f.Resource[f.route[op].From], f.route[op].Duration
}

// Free is when the first instance of a resource is free.
func (f *Floor) Free(resource int32) int64 { return f.free[resource][0].Key }

// Book starts a job's next operation, which has been routed, as early as it can.
func (f *Floor) Book(job int32) {
	op := f.Next[job]
	resource, duration := f.Routed(op)
	machine := f.free[resource][0].Item
	f.Ready[job], f.Next[job] = max(f.Ready[job], f.Free(resource))+duration, op+1
	f.free[resource].Replace(f.Ready[job], machine)
	f.solution.Order, f.solution.Machine[op] = append(f.solution.Order, op), machine
}

// Done reports whether all of a job is booked.
func (f *Floor) Done(job int32) bool { return f.Next[job] == f.First[job+1] }

// Solution returns the schedule, once every job is done.
func (f *Floor) Solution() graph.Solution {
	f.solution.Cost = f.Cost(f.Ready)
	return f.solution
}

// Priority ranks an operation that has been routed and is ready at the given time. The least goes first.
type Priority func(f *Floor, op int32, ready int64) float64

// Rank is the rule's priority of op, as a heap's key.
func (f *Floor) Rank(op int32, ready int64) int64 {
	return heap.FloatKey(f.rule.Priority(f, op, ready))
}

// Solve books every operation, and never leaves a resource idle while one waits for it.
func (rule Rule) Solve(s *graph.Shop) graph.Solution {
	f := NewFloor(s, rule)
	// An event's item is a job that becomes ready or, after those, a resource that is free and wanted.
	var events heap.Heap
	jobs, queues := int32(f.Jobs()), make([]heap.Heap, len(f.free))
	expect := func(job int32) {
		if !f.Done(job) {
			events.Push(f.Ready[job], job)
		}
	}
	for job := range jobs {
		expect(job)
	}
	for len(events) > 0 {
		event := events.Pop()
		r := event.Item - jobs
		if job := event.Item; job < jobs {
			r = f.Route(f.Next[job], event.Key)
			if queues[r].Push(f.Rank(f.Next[job], event.Key), job); len(queues[r]) > 1 {
				continue // the resource has an event already
			}
		} else {
			job = queues[r].Pop().Item
			f.Book(job)
			expect(job)
		}
		if len(queues[r]) > 0 {
			events.Push(max(event.Key, f.Free(r)), jobs+r)
		}
	}
	return f.Solution()
}
