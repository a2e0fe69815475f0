package asm

import "math"

// Curve shapes the cost of a job's start. With delay = start - Now and wait = age + Pace × delay, that cost is
//
//	weight × delay  +  wait × (Tail × wait)⁴
//
// computed in float32, capped at MaxCost, and rounded to an integer so that sums do not depend on their order.
// Every input must be finite and not negative, and no start before Now.
type Curve = struct {
	Now        int32
	Pace, Tail float32
}

// MaxCost caps the cost of one job, so that 2^12 of them fit an int64.
const MaxCost = 1 << 50

// Cost sums the cost of each job's start.
func (m Mode) Cost(starts []int32, ages, weights []float32, curve *Curve) int64 {
	n := len(starts)
	_, _ = ages[:n], weights[:n]
	switch {
	case m.avx512():
		return costAVX512(starts, ages, weights, curve)
	case m.avx2():
		return costAVX2(starts, ages, weights, curve)
	}
	return costPlain(starts, ages, weights, curve)
}

// costPlain converts each product explicitly, which forbids a fused multiply-add.
func costPlain(starts []int32, ages, weights []float32, curve *Curve) (total int64) {
	ages, weights = ages[:len(starts)], weights[:len(starts)]
	for i, start := range starts {
		delay := float32(start - curve.Now)
		wait := ages[i] + float32(delay*curve.Pace)
		x := wait * curve.Tail
		x *= x
		cost := float32(delay*weights[i]) + float32(wait*(x*x))
		total += int64(math.RoundToEven(float64(min(cost, MaxCost))))
	}
	return total
}
