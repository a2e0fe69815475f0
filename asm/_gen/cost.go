package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func cost() {
	routine("costAVX2", "func(starts []int32, ages, weights []float32, curve *struct{ Now int32; Pace, Tail float32 }) int64")
	starts, ages, weights := loadArray("starts"), loadArray("ages"), loadArray("weights")
	n, curve := Load(Param("starts").Len(), GP64()), Dereference(Param("curve"))
	now, pace, tail := spread(curve.Field("Now")), spread(curve.Field("Pace")), spread(curve.Field("Tail"))

	Comment("Adding 2^52 to a smaller float64 leaves its nearest integer in the low bits.")
	magic, limit, total := wideConstant(math.Float64bits(1<<52)), GP32(), YMM()
	MOVL(U32(math.Float32bits(1<<40)), limit)
	most := broadcast(limit)
	VPXOR(total, total, total)

	times := func(a, b reg.VecVirtual) reg.VecVirtual { return apply(VMULPS, b, a) }
	i := zero()
	eachVector(i, n, func(mask reg.VecVirtual) {
		delay := apply(VPSUBD, now, loadMasked(starts.at(i, 0), mask))
		VCVTDQ2PS(delay, delay)
		wait := apply(VADDPS, loadMasked(ages.at(i, 0), mask), times(delay, pace))
		x := times(wait, tail)
		x = times(x, x)
		sum := apply(VADDPS, times(delay, loadMasked(weights.at(i, 0), mask)), times(wait, times(x, x)))
		VMINPS(most, sum, sum)
		if mask != nil {
			VPAND(mask, sum, sum)
		}
		upper := XMM()
		VEXTRACTF128(U8(1), sum, upper)
		for _, half := range []Op{sum.AsX(), upper} {
			wide := YMM()
			VCVTPS2PD(half, wide)
			VADDPD(magic, wide, wide)
			VPSUBQ(magic, wide, wide)
			VPADDQ(wide, total, total)
		}
	})
	other, result := XMM(), GP64()
	VEXTRACTI128(U8(1), total, other)
	VPADDQ(other, total.AsX(), total.AsX())
	VPSHUFD(U8(0b01_00_11_10), total.AsX(), other)
	VPADDQ(other, total.AsX(), other)
	VMOVQ(other, result)
	leave(result)
}
