// Package beam builds schedules for shops whose jobs are long and about as many as the machines. There, a machine that
// picks the wrong job soon leaves another without work, and no later change wins that time back. So it dispatches many
// partial schedules side by side, lets each choice fork them, and keeps those whose machines have stood idle least. Where the flow
// breaks down all the same, it goes back and passes that stretch with more partial schedules.
//
// Unless it makes a detour, a partial schedule starts the operation that has arrived last. That keeps the jobs that flow flowing,
// and the others in reserve.
package beam

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
)

const (
	startsPerLeg = 16 // of each partial schedule, between two prunings
	stretch      = 8  // mean durations, between two looks at the flow
	margin       = 50 // a partial schedule is dropped once it has idled for this part of a mean duration longer than the best
	narrowest    = 16 // partial schedules
	widening     = 4
	// The beam goes back by so many stretches, and by one more each time that it fails again.
	retreat = 2
	// It goes back too where the machines idle so many times more than so far, unless it is that wide already.
	stumble, widestForStumble = 4, 16384
	widestAtFirst             = 256     // a shop that does not flow from the start with so many partial schedules never will
	lastPart                  = 20      // of the operations, in which machines may idle as the jobs run out
	mostCells                 = 1 << 22 // of the partial schedules together, in machines and jobs
)

type beamOperation struct {
	duration           int64
	job, machine, next int32
	enters             bool // it is the first of its job
}

// Beam is a search in progress.
type Beam struct {
	shop     *graph.Shop
	backward bool
	mostIdle float64
	tasks    []beamOperation
	entering []int32 // the first operation of each job; the longest job comes last, and so wins a tie
	first    partial

	partials         []*partial   // the best first; none once the search has given up
	passed           [][]*partial // the best few at the end of each stretch
	width, widenings int
	trouble          int // the furthest stretch that has failed

	spare []*partial
	seen  map[uint64]bool
	work  int64
}

// Suits reports whether the method is made for a shop.
func Suits(s *graph.Shop) bool { return !s.Flexible && s.Features == nil && s.Jobs() <= 2*s.Machines() }

// New begins a search, from the start of time or from its end, for a schedule in which no greater share of the
// machines than mostIdle stands idle for long.
func New(s *graph.Shop, backward bool, mostIdle float64) *Beam {
	b := &Beam{shop: s, backward: backward, mostIdle: mostIdle, width: narrowest, seen: map[uint64]bool{}, first: partial{
		machines: slices.Repeat([]machineState{{queue: none, op: none}}, s.Machines()), behind: make([]int32, s.Jobs()),
	}}
	back, onward := &s.Before, &s.After
	if backward {
		back, onward = onward, back
	}
	for op := range int32(s.Len()) {
		c := s.Choices(op)[0]
		t := beamOperation{duration: c.Duration, job: s.Job[op], machine: c.From, next: none, enters: len(back.Of(op)) == 0}
		for _, next := range onward.Of(op) {
			t.next = next
		}
		if t.enters {
			b.entering = append(b.entering, op)
		}
		if b.first.machines[c.From].left == 0 {
			b.first.waiting++
		}
		b.first.machines[c.From].left++
		b.tasks = append(b.tasks, t)
	}
	length := func(op int32) int64 { return s.Rest[s.First[s.Job[op]]] }
	slices.SortStableFunc(b.entering, func(x, y int32) int { return cmp.Compare(length(x), length(y)) })
	for i, op := range b.entering {
		release := s.Release[s.Job[op]]
		if backward {
			release = 0
		}
		b.first.events.Push(release, int32(i))
	}
	b.passed = [][]*partial{{&b.first}}
	b.partials = b.forkAll(b.passed[0])
	return b
}

// GaveUp reports whether the search has failed.
func (b *Beam) GaveUp() bool { return b.partials == nil }

// Done reports whether the search has a solution.
func (b *Beam) Done() bool { return b.partials != nil && b.partials[0].started == b.shop.Len() }

// Search goes on for about so much work, and returns how much it was. Starting an operation on one partial schedule counts 1.
func (b *Beam) Search(work int64) int64 {
	for b.work = 0; b.work < work && !b.GaveUp() && !b.Done(); {
		b.partials = b.prune(b.play(b.partials))
		if from := b.passed[len(b.passed)-1][0]; b.partials[0].now >= from.now+stretch*b.shop.Typical && !b.Done() {
			b.judge(from, b.partials[0])
		}
	}
	return b.work
}

// judge accepts the stretch between two partial schedules, or goes back.
func (b *Beam) judge(from, to *partial) {
	s := b.shop
	idle := float64(to.idle-from.idle) / float64(to.now-from.now)
	flows := idle <= b.mostIdle*float64(s.Machines())
	stumbles := idle > stumble*float64(from.idle)/float64(1+from.now) && b.width < widestForStumble && b.mayWiden()
	runsOut := to.started > s.Len()-s.Len()/lastPart && from.idle > 0
	switch {
	case flows && !stumbles || runsOut:
		b.passed = append(b.passed, b.forkAll(b.partials[:min(len(b.partials), narrowest)]))
		if len(b.passed) > b.trouble+1 {
			b.width, b.widenings = narrowest, 0
		}
	case !b.mayWiden() || b.trouble == 1 && !flows && b.width >= widestAtFirst:
		b.partials = nil
	default:
		b.trouble = max(b.trouble, len(b.passed))
		b.passed = b.passed[:max(1, min(len(b.passed), b.trouble-retreat-b.widenings))]
		b.width, b.widenings = b.width*widening, b.widenings+1
		b.spare = append(b.spare, b.partials...)
		b.partials = b.forkAll(b.passed[len(b.passed)-1])
	}
}

func (b *Beam) mayWiden() bool {
	return widening*b.width*(b.shop.Machines()+b.shop.Jobs()) <= mostCells
}

func (b *Beam) fork(f *partial) *partial {
	const copiesPerStart = 64 // of a machine or job, in the time that a start takes
	other := new(partial)
	if n := len(b.spare); n > 0 {
		other, b.spare = b.spare[n-1], b.spare[:n-1]
	}
	other.copyFrom(f)
	b.work += int64(len(f.machines)+len(f.behind)) / copiesPerStart
	return other
}

func (b *Beam) forkAll(partials []*partial) (forks []*partial) {
	for _, f := range partials {
		forks = append(forks, b.fork(f))
	}
	return forks
}

// play takes partial schedules, the best first, a little further. It adds those that fork from them and might be kept.
func (b *Beam) play(partials []*partial) []*partial {
	s, worst := b.shop, *partials[len(partials)-1]
	until := partials[0].events[0].Key + max(1, s.Typical*startsPerLeg/int64(s.Machines()))
	hasRoom := len(partials) < b.width
	for i := 0; i < len(partials); i++ { // they grow
		f := partials[i]
		idle := f.idle
		for m := b.advance(f, until); m != none; m = b.advance(f, until) {
			latest := f.machines[m].queue
			for op := f.behind[b.tasks[latest].job]; op != none && len(partials) < 2*b.width; op = f.behind[b.tasks[op].job] {
				detours := f.detours + 1
				if b.tasks[op].enters { // few jobs begin out of turn, and many wait to
					detours++
				}
				if hasRoom || idle < worst.idle || idle == worst.idle && detours < worst.detours {
					fork := b.fork(f)
					fork.detours, fork.last = detours, &detour{f.started, op, f.last}
					b.start(fork, op)
					partials = append(partials, fork)
				}
			}
			b.start(f, latest)
			b.work++
		}
	}
	return partials
}

// prune keeps the best partial schedules that differ.
func (b *Beam) prune(partials []*partial) []*partial {
	slices.SortStableFunc(partials, compare)
	clear(b.seen)
	kept, limit := partials[:0], partials[0].idle+b.shop.Typical/margin
	for _, f := range partials {
		if len(kept) < b.width && !b.seen[f.signature] && f.idle <= limit {
			kept, b.seen[f.signature] = append(kept, f), true
		} else {
			b.spare = append(b.spare, f)
		}
	}
	return kept
}

// Solution dispatches once more, with the detours of the best partial schedule. The search must be Done.
func (b *Beam) Solution() graph.Solution {
	var detours []*detour
	for last := b.partials[0].last; last != nil; last = last.earlier {
		detours = append(detours, last)
	}
	f, solution := b.fork(&b.first), graph.Solution{Machine: make([]int32, b.shop.Len())}
	for f.started < b.shop.Len() {
		m := b.advance(f, math.MaxInt64)
		op := f.machines[m].queue
		if n := len(detours); n > 0 && detours[n-1].started == f.started {
			op, detours = detours[n-1].op, detours[:n-1]
		}
		b.start(f, op)
		solution.Order, solution.Machine[op] = append(solution.Order, op), m
	}
	if b.backward {
		slices.Reverse(solution.Order)
	}
	g := graph.New(b.shop)
	g.Load(solution)
	solution.Cost = g.Cost()
	return solution
}
