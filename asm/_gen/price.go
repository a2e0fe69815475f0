package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func doubleAt(base, index reg.Register) Mem { return Mem{Base: base, Index: index, Scale: 8} }

func earliest() {
	routine("earliest", "func(times, free []float64) int")
	const equal = 0
	wide := doubles()
	times, free, last := loadArray("times").base, loadArray("free").base, Load(Param("free").Len(), GP64())
	ends := func(i reg.Register, offset int) reg.VecVirtual {
		return apply(VADDPD, doubleAt(free, i).Offset(8*offset), load(doubleAt(times, i).Offset(8*offset)))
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
	fold(VMINPD, least, 8)

	Comment("Then find its first place.")
	MOVQ(I32(-wide), i)
	Label("seek")
	ADDQ(U8(wide), i)
	CMPQ(i, last)
	JLE(LabelRef("look"))
	MOVQ(last, i)
	Label("look")
	found := bitsOf(compareDoubles(least, equal, ends(i, 0)), 8)
	TESTL(found.As32(), found.As32())
	JZ(LabelRef("seek"))
	TZCNTL(found.As32(), found.As32())
	ADDQ(found, i)
	leave(i)
}

func cheapest() {
	routine("cheapest", "func(keys []int64, times, weights []float64, tags []int64, turn int)")
	const tagBits = 20
	wide := doubles()
	base := func(param string) reg.Register { return Load(Param(param).Base(), GP64()) }
	keys, times, weights, tags := base("keys"), base("times"), base("weights"), base("tags")
	rows, n, turn := Load(Param("keys").Len(), GP64()), Load(Param("weights").Len(), GP64()), Load(Param("turn"), GP64())
	priceBits, none, last, origin := doubleConstant(math.MaxInt64>>tagBits<<tagBits), doubleConstant(math.Float64bits(math.Inf(1))), GP64(), zero()
	LEAQ(Mem{Base: n, Disp: -wide}, last)

	Label("row")
	above, least, rowTags := vector(), vector(), GP64()
	VPBROADCASTQ(Mem{Base: keys}, above)
	move(none, least)
	LEAQ(doubleAt(tags, turn), rowTags)
	lower := func(i reg.Register) {
		price := and(priceBits, apply(VMULPD, doubleAt(weights, i), load(doubleAt(times, i))))
		minAbove(above, or(doubleAt(rowTags, i), price), least) // an infinite price with a tag is NaN
	}
	Comment("The last vector goes first, and may overlap the one before it.")
	lower(last)
	i := zero()
	Label("vector")
	lower(i)
	ADDQ(U8(wide), i)
	CMPQ(i, last)
	JLT(LabelRef("vector"))

	fold(VMINPD, least, 8)
	VMOVQ(least.AsX(), Mem{Base: keys})
	ADDQ(U8(8), keys)
	LEAQ(doubleAt(times, n), times)
	INCQ(turn)
	CMPQ(turn, n)
	CMOVQEQ(origin, turn)
	DECQ(rows)
	JNZ(LabelRef("row"))
	leave()
}
