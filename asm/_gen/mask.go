package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mask is a set of lanes: a mask register under AVX-512, and otherwise a vector with all bits set in those lanes.
type mask = reg.Register

func newMask() mask {
	if lanes == avx512 {
		return K()
	}
	return YMM()
}

// greater has the lanes in which a > b.
func greater(a, b Op) mask {
	m := newMask()
	VPCMPGTD(b, a, m)
	return m
}

// compareDoubles has the 64-bit lanes in which a stands in the relation to b.
func compareDoubles(a Op, relation U8, b Op) mask {
	m := newMask()
	VCMPPD(relation, b, a, m)
	return m
}

// firstLanes has as many lanes as a count below lanes says.
func firstLanes(count reg.GPVirtual) mask {
	return greater(broadcast(count.As32()), table("laneNumbers", func(lane int) uint32 { return uint32(lane) }))
}

func either(a, b mask) mask { return combine(VPOR, KORW, a, b, newMask()) }

func both(a, b mask) mask { return combine(VPAND, KANDW, a, b, newMask()) }

func without(a, b mask) mask { return combine(VPANDN, KANDNW, a, b, newMask()) }

func include(m, more mask) { combine(VPOR, KORW, more, m, m) }

func noLanes() mask {
	m := newMask()
	return combine(VPXOR, KXORW, m, m, m)
}

// bitsOf has a bit for each lane of so many bytes.
func bitsOf(m mask, bytes int) reg.GPVirtual {
	bits := GP64()
	switch {
	case lanes == avx512:
		KMOVW(m, bits.As32())
	case bytes == 8:
		VMOVMSKPD(m, bits.As32())
	default:
		VMOVMSKPS(m, bits.As32())
	}
	return bits
}

// outside has a bit for each lane that is not in m. It sets the zero flag if there is none.
func outside(m mask) reg.GPVirtual {
	bits := bitsOf(m, 4)
	XORL(U32(1<<lanes-1), bits.As32())
	return bits
}

// keep zeroes the lanes outside m.
func keep(m mask, v Op) reg.VecVirtual {
	if lanes == avx2 {
		return and(v, m)
	}
	kept := ZMM()
	VMOVDQU32_Z(v, m, kept)
	return kept
}

// choose takes the lanes of yes in m, and those of no elsewhere.
func choose(m mask, yes, no reg.VecVirtual) reg.VecVirtual {
	v := vector()
	if lanes == avx512 {
		VPBLENDMD(yes, no, m, v)
	} else {
		VPBLENDVB(m, yes, no, v)
	}
	return v
}

// loadMasked reads no memory outside m, and gives zero there. Without a mask it reads a whole vector.
func loadMasked(from Mem, m mask) reg.VecVirtual {
	switch {
	case m == nil:
		return load(from)
	case lanes == avx512:
		return keep(m, from)
	}
	v := YMM()
	VPMASKMOVD(from, m, v)
	return v
}

func storeMasked(v reg.VecVirtual, m mask, to Mem) {
	switch {
	case m == nil:
		move(v, to)
	case lanes == avx512:
		VMOVDQU32(v, m, to)
	default:
		VPMASKMOVD(v, m, to)
	}
}

// minAbove lowers each float64 of least to that of v, where that is above floor and not NaN.
func minAbove(floor, v, least reg.VecVirtual) {
	const lessOrEqual, above = 2, 14
	if lanes == avx512 {
		VMINPD(least, v, compareDoubles(v, above, floor), least)
	} else {
		VMINPD(least, or(compareDoubles(v, lessOrEqual, floor), v), least)
	}
}

// latestIn gives each lane the value of the last lane of m up to it, or that of carry if it is greater, and raises carry to the last.
// Values must rise across the lanes of m, and not be negative.
func latestIn(m mask, values, carry reg.VecVirtual) reg.VecVirtual {
	if lanes == avx512 {
		Comment("The leading zeros of the mask's bits up to a lane name the lane to take, among the reversed values.")
		latest := ZMM()
		VPBROADCASTMW2D(m, latest)
		VPANDD(table("bitsUpToLane", func(lane int) uint32 { return 2<<lane - 1 }), latest, latest)
		VPLZCNTD(latest, latest)
		reversed := table("lanesReversed", func(lane int) uint32 { return uint32(avx512 - 1 - lane) })
		reversal := load(reversed)
		VPERMI2D(apply(VPERMD, values, reversal), zeros(), latest)
		raised := apply(VPMAXSD, carry, latest)
		VPMAXSD(apply(VPERMD, latest, broadcast(reversed)), carry, carry)
		return raised
	}
	latest := keep(m, values)
	VPMAXSD(apply(VPSLLQ, U8(32), latest), latest, latest)
	VPMAXSD(apply(VPSHUFD, U8(0b01_01_01_00), latest), latest, latest)
	lasts, swapped, lower := apply(VPSHUFD, U8(0xff), latest), YMM(), YMM()
	VPERM2I128(U8(0x01), lasts, lasts, swapped)
	VPBLENDD(U8(0xf0), swapped, latest, lower)
	VPMAXSD(carry, latest, latest)
	VPMAXSD(lower, latest, latest)
	VPMAXSD(apply(VPMAXSD, swapped, lasts), carry, carry)
	return latest
}

// firstOutside copies to every lane the first of the rising values outside m.
func firstOutside(m mask, values reg.VecVirtual) reg.VecVirtual {
	if lanes == avx512 {
		others, first := K(), ZMM()
		KNOTW(m, others)
		VPCOMPRESSD(values, others, values)
		VPBROADCASTD(values.AsX(), first)
		return first
	}
	first := or(m, values)
	fold(VPMINUD, first, 4)
	return first
}
