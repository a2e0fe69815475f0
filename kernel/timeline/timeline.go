// Package timeline tracks what is free over time and finds the earliest gap for a job.
//
// A Ledger counts one resource, and a Track holds the several resources of one node. Both are rows of short tiles, made to hold
// any number of bookings and to change one at a time. Times are seconds from an origin that the caller chooses, from 0 to Forever.
// Neither allocates once it has grown, and queries change nothing.
package timeline

import (
	"math/bits"

	"github.com/gridsched/gridsched/asm"
)

// Forever is later than the end of any booking.
const Forever = asm.NoGap - 1

// Span is the time from From until Until.
type Span struct{ From, Until int32 }

// Empty reports whether the span holds no time.
func (s Span) Empty() bool { return s.From >= s.Until }

// steps is a step function in flat arrays: free[i] from end[i-1] until end[i]. It begins at end[0].
type steps struct {
	end, free []int32 // each with asm.Slack to spare
	simd      asm.Mode
}

// Begin is the first instant that t covers.
func (t *steps) Begin() int32 { return t.end[0] }

// End is the first instant past t.
func (t *steps) End() int32 { return t.end[len(t.end)-1] }

// Len is the number of steps.
func (t *steps) Len() int { return len(t.end) - 1 }

// Gap returns the earliest start, not before from, at which procs are free for duration seconds.
// If no gap ends within t, it returns false and the earliest start of a gap that might run on past t's end.
// Time before t begins counts as free.
func (t *steps) Gap(procs, duration, from int32) (start int32, found bool) {
	start = t.simd.Gap(t.end, t.free, procs, duration, from)
	if start != asm.NoGap {
		return start, true
	}
	for i := len(t.end) - 1; i > 0 && t.end[i] > from; i-- {
		if t.free[i] < procs {
			return t.end[i], false
		}
	}
	return from, false
}

// Add frees amount processors, or books them if it is negative, on the part of [start, stop) that t covers.
func (t *steps) Add(start, stop, amount int32) {
	start, stop = max(start, t.Begin()), min(stop, t.End())
	if start >= stop {
		return
	}
	t.reserve(2)
	first := t.split(start)
	last := t.split(stop)
	t.simd.Add(t.free[first+1:last+1], amount)
	t.join(last)
	t.join(first)
}

// Advance forgets the time before now, which must not be past t's end.
func (t *steps) Advance(now int32) {
	if len(t.end) > 1 && t.end[1] <= now {
		t.remove(0, t.stepAt(now)-1)
	}
	t.end[0] = now
}

// stepAt returns the index of the first end after time.
func (t *steps) stepAt(time int32) int { return stepAt(t.end, time) }

func stepAt(end []int32, time int32) int {
	if end[1] > time {
		return 1
	}
	// The halving has no branch that depends on the data, unlike the library's.
	i := 0
	for n := len(end); n > 1; n -= n / 2 {
		i += n / 2 & int((end[i+n/2]-time-1)>>31)
	}
	return i + 1
}

// split makes a step end at time, and returns its index.
func (t *steps) split(time int32) int {
	if time == t.end[0] {
		return 0
	}
	i := t.stepAt(time)
	if t.end[i-1] == time {
		return i - 1
	}
	t.end, t.free = t.end[:len(t.end)+1], t.free[:len(t.end)+1]
	copy(t.end[i+1:], t.end[i:])
	copy(t.free[i+1:], t.free[i:])
	t.end[i] = time
	return i
}

// join merges step i with the next if they are level.
func (t *steps) join(i int) {
	if i > 0 && i+1 < len(t.end) && t.free[i] == t.free[i+1] {
		t.remove(i, i+1)
	}
}

func (t *steps) remove(from, to int) {
	n := from + copy(t.end[from:], t.end[to:])
	copy(t.free[from:], t.free[to:])
	t.end, t.free = t.end[:n], t.free[:n]
}

func (t *steps) extend(end, free []int32) {
	t.reserve(len(end))
	t.end, t.free = append(t.end, end...), append(t.free, free...)
}

func (t *steps) reserve(more int) {
	if need := len(t.end) + more + asm.Slack; need > cap(t.end) {
		t.grow(need)
	}
}

// grow doubles the arrays. The allocator aligns a power of two, and the skipped elements pass that on to step 1,
// where the vectors start.
func (t *steps) grow(need int) {
	const skip = 15
	size := 1 << bits.Len(uint(need+skip))
	both := make([]int32, 2*size)
	t.end, t.free = append(both[skip:skip:size], t.end...), append(both[size+skip:size+skip], t.free...)
}
