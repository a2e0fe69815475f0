package asm

import "math"

// Lanes is the number of plays in a vector. The routines on Plays take a whole number of vectors.
const Lanes = 16

// Hop is a contender for a resource. From Ready on it may take it for Hold, and then needs a second resource for After.
type Hop = struct{ Ready, Hold, After int32 }

// Plays has one element for each of many orders of the same contenders: when the resource is free again, the last end
// on any resource, and the sum of the ends. No sum may overflow.
type Plays = struct{ Clock, Span, Total []int32 }

// Ending is the last three contenders, and the cost of a finished play. With Total starting at minus the ends that the
// contenders would have alone, that cost is, in float32,
//
//	Span × Clock × (Total + Bias)        or, if Literal,        (Clock - Busy + Bias)² / Span
type Ending = struct {
	Hops    [3]Hop
	Shared  [3]int32 // element i is -1 if the two contenders other than i have the same second resource, or else 0
	Busy    int32
	Bias    float32
	Literal bool
}

// Play lets a contender go next, given when the two resources are free. It returns when they are free again.
func Play(hop *Hop, clock, second int32) (int32, int32) {
	clock = max(clock, hop.Ready) + hop.Hold
	return clock, max(second, clock) + hop.After
}

// PlayCost is the cost of one finished play.
func PlayCost(e *Ending, clock, span, total int32) float32 {
	if e.Literal {
		idle := float32(clock-e.Busy) + e.Bias
		return float32(idle*idle) / float32(span)
	}
	return float32(float32(span)*float32(clock)) * (float32(total) + e.Bias)
}

// Advance writes to next the plays in which the contender goes next, and to nextSecond when its second resource is free.
func (m Mode) Advance(next, plays *Plays, nextSecond, second []int32, hop *Hop) {
	checkRows(len(second), nextSecond, next.Clock, next.Span, next.Total, plays.Clock, plays.Span, plays.Total)
	switch {
	case m.avx512():
		advanceAVX512(next, plays, nextSecond, second, hop)
	case m.avx2():
		advanceAVX2(next, plays, nextSecond, second, hop)
	default:
		advancePlain(next, plays, nextSecond, second, hop)
	}
}

func advancePlain(next, plays *Plays, nextSecond, second []int32, hop *Hop) {
	n := len(second)
	clocks, spans, totals := plays.Clock[:n], plays.Span[:n], plays.Total[:n]
	nextClocks, nextSpans, nextTotals, nextSecond := next.Clock[:n], next.Span[:n], next.Total[:n], nextSecond[:n]
	for i := range second {
		clock, end := Play(hop, clocks[i], second[i])
		nextClocks[i], nextSpans[i], nextTotals[i], nextSecond[i] = clock, max(spans[i], end), totals[i]+end, end
	}
}

// Finish returns the least cost of any of the plays under any order of the last three contenders. Each of a, b and c
// says when one contender's second resource is free. The length of a is the number of plays.
func (m Mode) Finish(plays *Plays, a, b, c []int32, e *Ending) float32 {
	checkRows(len(a), b, c, plays.Clock, plays.Span, plays.Total)
	switch {
	case !m.avx2():
		return finishPlain(plays, a, b, c, e)
	case m.avx512() && e.Literal:
		return finishLiteralAVX512(plays, a, b, c, e)
	case m.avx512():
		return finishAVX512(plays, a, b, c, e)
	case e.Literal:
		return finishLiteralAVX2(plays, a, b, c, e)
	}
	return finishAVX2(plays, a, b, c, e)
}

func finishPlain(plays *Plays, a, b, c []int32, e *Ending) float32 {
	n, least := len(a), float32(math.MaxFloat32)
	clocks, spans, totals, b, c := plays.Clock[:n], plays.Span[:n], plays.Total[:n], b[:n], c[:n]
	for i := range a {
		second := [3]int32{a[i], b[i], c[i]}
		for x, others := range [3][2]uint8{{1, 2}, {0, 2}, {0, 1}} {
			clockX, endX := Play(&e.Hops[x], clocks[i], second[x])
			span, total := max(spans[i], endX), totals[i]+endX
			for k, y := range others {
				z := others[1-k]
				clockY, endY := Play(&e.Hops[y], clockX, max(second[y], endX&e.Shared[z]))
				clockZ, endZ := Play(&e.Hops[z], clockY, max(second[z], endX&e.Shared[y], endY&e.Shared[x]))
				if cost := PlayCost(e, clockZ, max(span, endY, endZ), total+endY+endZ); cost < least {
					least = cost
				}
			}
		}
	}
	return least
}

// checkRows panics unless n is a positive number of whole vectors, and every row is that long.
func checkRows(n int, rows ...[]int32) {
	for _, row := range rows {
		_ = row[(n-1)|(Lanes-1)]
	}
	_ = [1]int{}[n%Lanes]
}
