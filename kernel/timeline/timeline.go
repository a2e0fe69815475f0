// Package timeline tracks free processors over time and finds the earliest gap for a job.
//
// A Timeline is one flat array, made to be copied and filled with many jobs. A Ledger is a row of short timelines,
// made to hold any number of bookings and to change one at a time. A Multi is a ledger for several
// resources at once. Times are seconds from an origin that the caller
// chooses, from 0 to Forever. A Timeline or Ledger does not allocate once it has grown.
// Queries change nothing.
package timeline

import (
	"math/bits"

	"github.com/gridsched/gridsched/asm"
)

// Forever is later than the end of any booking.
const Forever = asm.NoGap - 1

// Timeline is a step function: free[i] processors from end[i-1] until end[i]. It begins at end[0].
// The zero value is ready to be copied into.
type Timeline struct {
	end, free []int32 // each with asm.Slack to spare
	simd      asm.Mode
}

// Begin is the first instant that t covers.
func (t *Timeline) Begin() int32 { return t.end[0] }

// End is the first instant past t.
func (t *Timeline) End() int32 { return t.end[len(t.end)-1] }

// Steps is the number of steps.
func (t *Timeline) Steps() int { return len(t.end) - 1 }

// Copy makes t equal to other.
func (t *Timeline) Copy(other *Timeline) {
	t.simd, t.end, t.free = other.simd, t.end[:0], t.free[:0]
	t.extend(other.end, other.free)
}

// Gap returns the earliest start, not before from, at which procs are free for duration seconds.
// If no gap ends within t, it returns false and the earliest start of a gap that might run on past t's end.
// Time before t begins counts as free.
func (t *Timeline) Gap(procs, duration, from int32) (start int32, found bool) {
	if start = t.simd.Gap(t.end, t.free, procs, duration, from); start != asm.NoGap {
		return start, true
	}
	for i := len(t.end) - 1; i > 0 && t.end[i] > from; i-- {
		if t.free[i] < procs {
			return t.end[i], false
		}
	}
	return from, false
}

// Shortage returns the first time at which fewer than procs are free, and how many are free then.
// If there is none, it returns t's end and 0.
func (t *Timeline) Shortage(procs int32) (time, free int32) {
	for i := 1; i < len(t.free); i++ {
		if t.free[i] < procs {
			return t.end[i-1], t.free[i]
		}
	}
	return t.End(), 0
}

// Fill books jobs in order, each in its earliest gap, and writes their starts. It stops at the first job that has no gap
// by its latest start, and returns the number booked. latest and starts may be the same slice.
func (t *Timeline) Fill(procs, durations, latest, starts []int32) int {
	t.reserve(len(procs))
	steps, placed := t.simd.Fill(t.end, t.free, procs, durations, latest, starts)
	t.end, t.free = t.end[:steps], t.free[:steps]
	return placed
}

// Add frees amount processors, or books them if it is negative, on the part of [start, stop) that t covers.
func (t *Timeline) Add(start, stop, amount int32) {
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
func (t *Timeline) Advance(now int32) {
	if len(t.end) > 1 && t.end[1] <= now {
		t.remove(0, t.stepAt(now)-1)
	}
	t.end[0] = now
}

// stepAt returns the index of the first end after time.
func (t *Timeline) stepAt(time int32) int { return stepAt(t.end, time) }

func stepAt(end []int32, time int32) int {
	// The halving has no branch that depends on the data, unlike the library's.
	i := 0
	for n := len(end); n > 1; n -= n / 2 {
		i += n / 2 & int((end[i+n/2]-time-1)>>31)
	}
	return i + 1
}

// split makes a step end at time, and returns its index.
func (t *Timeline) split(time int32) int {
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
func (t *Timeline) join(i int) {
	if i > 0 && i+1 < len(t.end) && t.free[i] == t.free[i+1] {
		t.remove(i, i+1)
	}
}

func (t *Timeline) remove(from, to int) {
	n := from + copy(t.end[from:], t.end[to:])
	copy(t.free[from:], t.free[to:])
	t.end, t.free = t.end[:n], t.free[:n]
}

func (t *Timeline) extend(end, free []int32) {
	t.reserve(len(end))
	t.end, t.free = append(t.end, end...), append(t.free, free...)
}

func (t *Timeline) reserve(steps int) {
	if need := len(t.end) + steps + asm.Slack; need > cap(t.end) {
		t.grow(need)
	}
}

// grow doubles the arrays. The allocator aligns a power of two, and the skipped elements pass that on to step 1,
// where the vectors start.
func (t *Timeline) grow(need int) {
	const skip = 15
	size := 1 << bits.Len(uint(need+skip))
	both := make([]int32, 2*size)
	t.end, t.free = append(both[skip:skip:size], t.end...), append(both[size+skip:size+skip], t.free...)
}
