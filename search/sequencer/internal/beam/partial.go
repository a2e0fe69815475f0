package beam

import (
	"cmp"

	"github.com/gridsched/gridsched/kernel/heap"
)

const none = -1

// partial is a shop at one instant of dispatching.
type partial struct {
	now      int64
	events   heap.Heap // a job that enters or, as its complement, a machine that is free
	stirred  []int32   // the machines that may start something now
	machines []machineState
	behind   []int32 // for each job that waits, the next operation in its queue

	started int
	idle    int64 // of all machines, while they have work left
	waiting int64 // how many of them are idle now
	// signature is the same for partial schedules on which the same operations have started, and those in progress end together.
	signature uint64
	detours   int
	last      *detour
}

type machineState struct {
	queue int32 // of the operations that wait for it, the last to arrive
	left  int32 // operations that have not started
	op    int32 // in progress
}

// detour is a choice against the rule: op began when so many had started.
type detour struct {
	started int
	op      int32
	earlier *detour
}

func (f *partial) copyFrom(other *partial) {
	events, stirred, machines, behind := f.events[:0], f.stirred[:0], f.machines[:0], f.behind[:0]
	*f = *other
	f.events, f.stirred = append(events, other.events...), append(stirred, other.stirred...)
	f.machines, f.behind = append(machines, other.machines...), append(behind, other.behind...)
}

// compare puts the partial schedule with less idle time first, and among equals the one with fewer detours.
func compare(a, b *partial) int { return cmp.Or(cmp.Compare(a.idle, b.idle), a.detours-b.detours) }

func hash(op int32, time int64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	h := (uint64(op+1)*golden + uint64(time)) * golden
	return (h ^ h>>32) * golden
}

// advance runs on to the next machine that is free and wanted before a time, and returns it, or else none.
func (b *Beam) advance(f *partial, until int64) int32 {
	for {
		for ; len(f.stirred) > 0; f.stirred = f.stirred[:len(f.stirred)-1] {
			if m := f.stirred[len(f.stirred)-1]; f.machines[m].op == none && f.machines[m].queue != none {
				return m
			}
		}
		next := until
		if len(f.events) > 0 {
			next = min(until, f.events[0].Key)
		}
		f.idle, f.now = f.idle+f.waiting*(next-f.now), next
		if next == until {
			return none
		}
		for len(f.events) > 0 && f.events[0].Key == next {
			b.handle(f, f.events.Pop().Item)
		}
	}
}

func (b *Beam) handle(f *partial, event int32) {
	var op int32
	if event >= 0 {
		op = b.entering[event]
	} else {
		state := &f.machines[^event]
		f.signature += hash(state.op, 0) - hash(state.op, f.now)
		f.waiting += int64(min(1, state.left))
		op, state.op, f.stirred = b.tasks[state.op].next, none, append(f.stirred, ^event)
	}
	if op != none {
		t := &b.tasks[op]
		f.behind[t.job], f.machines[t.machine].queue, f.stirred = f.machines[t.machine].queue, op, append(f.stirred, t.machine)
	}
}

// start takes an operation from its queue.
func (b *Beam) start(f *partial, op int32) {
	t := &b.tasks[op]
	state := &f.machines[t.machine]
	link := &state.queue
	for *link != op {
		link = &f.behind[b.tasks[*link].job]
	}
	*link = f.behind[t.job]
	state.op, state.left = op, state.left-1
	f.started, f.waiting, f.signature = f.started+1, f.waiting-1, f.signature+hash(op, f.now+t.duration)
	f.events.Push(f.now+t.duration, ^t.machine)
}
