package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wide is the number of 64-bit values in a vector.
const wide = 4

func wideAt(base, index reg.Register) Mem { return Mem{Base: base, Index: index, Scale: 8} }

// foldWide folds the float64 lanes of v into one value, which it leaves in each.
func foldWide(instruction func(...Op), v reg.VecVirtual) {
	other := YMM()
	for _, shuffle := range []U8{0b01_00_11_10, 0b10_11_00_01} {
		VPERMPD(shuffle, v, other)
		instruction(other, v, v)
	}
}

func earliest() {
	routine("earliestAVX2", "func(times, free []float64) int")
	const equal = 0
	times, free, last := loadArray("times").base, loadArray("free").base, Load(Param("free").Len(), GP64())
	ends := func(i reg.Register, offset int) reg.VecVirtual {
		return apply(VADDPD, wideAt(free, i).Offset(8*offset), load(wideAt(times, i).Offset(8*offset)))
	}
	Comment("Find the least end, two vectors at a time. The last two go first, and may overlap others.")
	SUBQ(U8(wide), last)
	least, i := apply(VMINPD, ends(last, -wide), ends(last, 0)), GP64()
	MOVQ(U32(wide), i)
	Label("lower")
	VMINPD(apply(VMINPD, ends(i, -wide), ends(i, 0)), least, least)
	ADDQ(U8(2*wide), i)
	CMPQ(i, last)
	JLT(LabelRef("lower"))
	foldWide(VMINPD, least)

	Comment("Then find its first place.")
	MOVQ(I32(-wide), i)
	Label("seek")
	ADDQ(U8(wide), i)
	CMPQ(i, last)
	JLE(LabelRef("look"))
	MOVQ(last, i)
	Label("look")
	same, found := YMM(), GP64()
	VCMPPD(U8(equal), ends(i, 0), least, same)
	VMOVMSKPD(same, found.As32())
	TESTL(found.As32(), found.As32())
	JZ(LabelRef("seek"))
	TZCNTL(found.As32(), found.As32())
	ADDQ(found, i)
	leave(i)
}

func cheapest() {
	routine("cheapestAVX2", "func(keys []int64, times, weights []float64, tags []int64, turn int)")
	const tagBits, lessOrEqual = 20, 2
	base := func(param string) reg.Register { return Load(Param(param).Base(), GP64()) }
	keys, times, weights, tags := base("keys"), base("times"), base("weights"), base("tags")
	rows, n, turn := Load(Param("keys").Len(), GP64()), Load(Param("weights").Len(), GP64()), Load(Param("turn"), GP64())
	priceBits, none, last, origin := wideConstant(math.MaxInt64>>tagBits<<tagBits), wideConstant(math.Float64bits(math.Inf(1))), GP64(), zero()
	LEAQ(Mem{Base: n, Disp: -wide}, last)

	Label("row")
	above, least, rowTags := YMM(), YMM(), GP64()
	VPBROADCASTQ(Mem{Base: keys}, above)
	VMOVDQA(none, least)
	LEAQ(wideAt(tags, turn), rowTags)
	lower := func(i reg.Register) {
		key, spent := and(priceBits, apply(VMULPD, wideAt(weights, i), load(wideAt(times, i)))), YMM()
		VPOR(wideAt(rowTags, i), key, key)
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

	foldWide(VMINPD, least)
	VMOVQ(least.AsX(), Mem{Base: keys})
	ADDQ(U8(8), keys)
	LEAQ(wideAt(times, n), times)
	INCQ(turn)
	CMPQ(turn, n)
	CMOVQEQ(origin, turn)
	DECQ(rows)
	JNZ(LabelRef("row"))
	leave()
}
