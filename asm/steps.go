package asm

import "math"

// The routines in this file work on a step function: free[i] processors from end[i-1] until end[i].
// The ends rise and are not negative. end[0] is the beginning, and free[0] is not used.

// Slack is the capacity that both arrays need beyond their length, because vectors read and write past it.
const Slack = 32

// NoGap is the result of a search that finds nothing.
const NoGap = math.MaxInt32

// Gap returns the earliest start, not before from, at which procs are free for duration seconds, or NoGap.
// Time before end[0] counts as free, so that a search can carry on from an earlier step function.
func (m Mode) Gap(end, free []int32, procs, duration, from int32) int32 {
	_, _ = end[:len(end)+Slack], free[:len(end)+Slack]
	switch {
	case m.avx512():
		return gapAVX512(end, free, procs, duration, from)
	case m.avx2():
		return gapAVX2(end, free, procs, duration, from)
	}
	return gapPlain(end, free, procs, duration, from)
}

func gapPlain(end, free []int32, procs, duration, from int32) int32 {
	start, _ := search(end, free, procs, duration, from)
	return start
}

// search also returns the gap's last step.
func search(end, free []int32, procs, duration, from int32) (start int32, last int) {
	free = free[:len(end)]
	for i := 1; i < len(end); i++ {
		if free[i] < procs {
			for i+1 < len(free) && free[i+1] < procs {
				i++
			}
			from = max(from, end[i])
		} else if end[i]-from >= duration {
			return from, i
		}
	}
	return NoGap, 0
}

// Fill books jobs in order, each in its earliest gap, and writes their starts. It stops at the first job that has 0 procs
// or no gap by its latest start, and returns the new length of end and free and the number of jobs booked.
// Each job needs one more element of capacity in end and free. latest and starts may be the same slice.
func (m Mode) Fill(end, free, procs, durations, latest, starts []int32) (steps, placed int) {
	room, jobs := len(end)+len(procs)+Slack, len(procs)
	_, _, _, _, _ = end[:room], free[:room], durations[:jobs], latest[:jobs], starts[:jobs]
	switch {
	case m.avx512():
		return fillAVX512(end, free, procs, durations, latest, starts)
	case m.avx2():
		return fillAVX2(end, free, procs, durations, latest, starts)
	}
	return fillPlain(end, free, procs, durations, latest, starts)
}

func fillPlain(end, free, procs, durations, latest, starts []int32) (steps, placed int) {
	first := 0 // a job that is no narrower and no shorter than the one before cannot start earlier
	for job, width := range procs {
		if width == 0 {
			return len(end), job
		}
		if job > 0 && (width < procs[job-1] || durations[job] < durations[job-1]) {
			first = 0
		}
		start, last := search(end[first:], free[first:], width, durations[job], end[first])
		last += first
		if start == NoGap || start > latest[job] {
			return len(end), job
		}
		starts[job] = start
		if stop := start + durations[job]; stop < end[last] {
			end, free = end[:len(end)+1], free[:len(end)+1]
			copy(end[last+1:], end[last:])
			copy(free[last+1:], free[last:])
			end[last] = stop
		}
		for first = last; end[first] > start; first-- {
			free[first] -= width
		}
	}
	return len(end), len(procs)
}
