package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func cheapest() {
	routine("cheapestAVX2", "func(keys []int64, times, weights []float64, tags []int64, turn int)")
	const wide, tagBits, lessOrEqual = 4, 20, 2
	base := func(param string) reg.Register { return Load(Param(param).Base(), GP64()) }
	keys, times, weights, tags := base("keys"), base("times"), base("weights"), base("tags")
	rows, n, turn := Load(Param("keys").Len(), GP64()), Load(Param("weights").Len(), GP64()), Load(Param("turn"), GP64())
	priceBits, none, last, origin := wideConstant(math.MaxInt64>>tagBits<<tagBits), wideConstant(math.Float64bits(math.Inf(1))), GP64(), zero()
	LEAQ(Mem{Base: n, Disp: -wide}, last)

	Label("row")
	above, least, rowTags := YMM(), YMM(), GP64()
	VPBROADCASTQ(Mem{Base: keys}, above)
	VMOVDQA(none, least)
	LEAQ(Mem{Base: tags, Index: turn, Scale: 8}, rowTags)
	lower := func(i reg.Register) {
		at := func(base reg.Register) Mem { return Mem{Base: base, Index: i, Scale: 8} }
		key, spent := and(priceBits, apply(VMULPD, at(weights), load(at(times)))), YMM()
		VPOR(at(rowTags), key, key)
		VCMPPD(U8(lessOrEqual), above, key, spent)
		VPOR(spent, key, key)
		VMINPD(least, key, least) // a key that is spent or infinite is NaN, and leaves least as it is
	}
	Comment("The last vector goes first, and may overlap the one before it.")
	lower(last)
	i := zero()
	Label("vector")
	lower(i)
	ADDQ(U8(wide), i)
	CMPQ(i, last)
	JLT(LabelRef("vector"))

	other := XMM()
	VEXTRACTF128(U8(1), least, other)
	VMINPD(other, least.AsX(), least.AsX())
	VPSHUFD(U8(0b01_00_11_10), least.AsX(), other)
	VMINPD(other, least.AsX(), other)
	VMOVQ(other, Mem{Base: keys})
	ADDQ(U8(8), keys)
	LEAQ(Mem{Base: times, Index: n, Scale: 8}, times)
	INCQ(turn)
	CMPQ(turn, n)
	CMOVQEQ(origin, turn)
	DECQ(rows)
	JNZ(LabelRef("row"))
	leave()
}
