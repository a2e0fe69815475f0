// Package dispatch builds shop schedules in one pass through time: whenever a resource is free, a rule picks which
// waiting operation takes it. A pass over n operations takes time in proportion to n log n.
//
// It takes a fixed start for a release, and sees second resources only roughly.
// In a Timed shop it gives an order, whose true cost is for a decoder to tell.
package dispatch

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Partial is a schedule that grows by one operation at a time.
type Partial struct {
	*graph.Shop
	Ready []int64 // for each job, the end of its last booked operation
	Next  []int32 // for each job, its first operation that is not booked

	rule     Rule
	solution graph.Solution
	route    []graph.Choice // of each operation that has been routed
	free     []heap.Heap    // for each resource, its machines by the time at which they are free
	drained  []int64        // for each resource, about when the work routed to it will be done
	families []int32        // for each machine, that of its last operation
	crews    []crew         // for each resource of the problem, if it has needs
}

// NewPartial returns a partial schedule on which nothing is booked.
func NewPartial(s *graph.Shop, rule Rule) *Partial {
	resources := len(s.FirstMachine) - 1
	f := &Partial{
		Shop: s, rule: rule, Ready: slices.Clone(s.Release), Next: slices.Clone(s.First[:s.Jobs()]),
		solution: graph.Solution{Order: make([]int32, 0, s.Len()), Machine: make([]int32, s.Len())},
		route:    make([]graph.Choice, s.Len()), free: make([]heap.Heap, resources), drained: make([]int64, resources),
		families: slices.Repeat([]int32{shop.NoFamily}, s.Machines()),
	}
	for m, r := range s.Resource {
		f.free[r].Push(0, int32(m))
	}
	for r := 0; s.Problem().Choices.Needs != nil && r < s.Problem().Resources.Len(); r++ {
		f.crews = append(f.crews, crew{idle: s.Problem().Resources.Instances[r]})
	}
	return f
}

// Route chooses the resource of an operation that will be ready at about the given time.
func (f *Partial) Route(op int32, ready int64) (resource int32) {
	least := int64(math.MaxInt64)
	for _, c := range f.Choices(op) {
		if cost := max(ready, f.drained[f.Resource[c.From]]) + (1+f.rule.Thrift)*c.Duration; cost < least {
			least, f.route[op] = cost, c
		}
	}
	if f.rule.machines != nil {
		f.route[op] = *f.Choice(op, f.rule.machines[op])
	}
	c := f.route[op]
	resource = f.Resource[c.From]
	f.drained[resource] = max(ready, f.drained[resource]) + c.Duration/int64(c.To-c.From)
	return resource
}

// Routed returns the resource that Route chose for op, and its duration there.
func (f *Partial) Routed(op int32) (resource int32, duration int64) {
	return f.Resource[f.route[op].From], f.route[op].Duration
}

// Free is when the first instance of a resource is free.
func (f *Partial) Free(resource int32) int64 { return f.free[resource][0].Key }

// Book starts a job's next operation, which has been routed, as early as it can.
func (f *Partial) Book(job int32) {
	op := f.Next[job]
	resource, duration := f.Routed(op)
	machine := f.free[resource][0].Item
	c := &f.route[op]
	_, from := f.MachineHours(machine).Work(f.Free(resource), c.Setup+f.Changeover(machine, f.families[machine], c.Family))
	from = max(from, f.Ready[job])
	for _, need := range f.Needs(c) {
		from = f.crews[need.Resource].gather(need.Amount, from)
	}
	_, f.Ready[job] = f.Hours(c).Work(from, duration)
	for _, need := range f.Needs(c) {
		f.crews[need.Resource].hold(need.Amount, f.Ready[job])
	}
	f.Next[job], f.families[machine] = op+1, c.Family
	f.free[resource].Replace(f.Ready[job], machine)
	f.solution.Order, f.solution.Machine[op] = append(f.solution.Order, op), machine
}

// Done reports whether all of a job is booked.
func (f *Partial) Done(job int32) bool { return f.Next[job] == f.First[job+1] }

// Solution returns the schedule, once every job is done.
func (f *Partial) Solution() graph.Solution {
	f.solution.Cost = f.Cost(f.Ready)
	return f.solution
}

// Priority ranks an operation that has been routed and is ready at the given time. The least goes first.
type Priority func(f *Partial, op int32, ready int64) float64

// Rank is the rule's priority of op, as a heap's key.
func (f *Partial) Rank(op int32, ready int64) int64 {
	return heap.FloatKey(f.rule.Priority(f, op, ready))
}
