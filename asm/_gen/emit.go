package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// lanes is the number of 32-bit values in a vector.
const lanes = 8

func routine(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

// leave returns the results.
func leave(results ...reg.Register) {
	for i, result := range results {
		Store(result, ReturnIndex(i))
	}
	VZEROUPPER()
	RET()
}

func zero() reg.GPVirtual {
	r := GP64()
	XORQ(r, r)
	return r
}

// loadLanes copies a 32-bit parameter to every lane.
func loadLanes(param string) reg.VecVirtual { return broadcast(Load(Param(param), GP32())) }

// eachVector emits a loop that sets i to the first index of each vector of n values. For the last, partial vector
// body is given a mask of the lanes that count; a whole vector has none.
func eachVector(i, n reg.Register, body func(mask reg.VecVirtual)) {
	rest := GP64()
	Label("whole")
	MOVQ(n, rest)
	SUBQ(i, rest)
	CMPQ(rest, U8(lanes))
	JLT(LabelRef("partial"))
	body(nil)
	ADDQ(U8(lanes), i)
	JMP(LabelRef("whole"))

	Label("partial")
	numbers, laneNumbers := GP64(), YMM()
	MOVQ(U64(0x07_06_05_04_03_02_01_00), numbers)
	VMOVQ(numbers, laneNumbers.AsX())
	VPMOVZXBD(laneNumbers.AsX(), laneNumbers)
	body(greater(broadcast(rest.As32()), laneNumbers))
}

// loadMasked reads no memory outside mask, and gives zero there.
func loadMasked(m Mem, mask reg.VecVirtual) reg.VecVirtual {
	if mask == nil {
		return load(m)
	}
	v := YMM()
	VPMASKMOVD(m, mask, v)
	return v
}

// array is the address of a slice of 32-bit values.
type array struct{ base reg.Register }

func loadArray(param string) array { return array{Load(Param(param).Base(), GP64())} }

// at addresses the element index+offset.
func (a array) at(index reg.Register, offset int) Mem {
	return Mem{Base: a.base, Index: index, Scale: 4, Disp: 4 * offset}
}

// broadcast copies a 32-bit register or memory operand to every lane.
func broadcast(value Op) reg.VecVirtual {
	v := YMM()
	if IsMem(value) {
		VPBROADCASTD(value, v)
		return v
	}
	VMOVD(value, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// signs returns the sign bit of each lane.
func signs(v reg.VecVirtual) reg.GPVirtual {
	bits := GP64()
	VMOVMSKPS(v, bits.As32())
	return bits
}

// apply emits a three-operand instruction into a new vector. Operands are in Go's order, the reverse of Intel's.
func apply(instruction func(...Op), b, a Op) reg.VecVirtual {
	v := YMM()
	instruction(b, a, v)
	return v
}

// greater sets the lanes in which a > b.
func greater(a, b Op) reg.VecVirtual {
	v := YMM()
	VPCMPGTD(b, a, v)
	return v
}

func load(m Mem) reg.VecVirtual {
	v := YMM()
	VMOVDQU(m, v)
	return v
}

// choose takes the lanes of yes where mask is set, and those of no elsewhere.
func choose(mask, yes, no reg.VecVirtual) reg.VecVirtual {
	v := YMM()
	VPBLENDVB(mask, yes, no, v)
	return v
}

// reduce folds the lanes of v into one value.
func reduce(instruction func(...Op), v reg.VecVirtual) reg.Register {
	other, result := XMM(), GP32()
	VEXTRACTI128(U8(1), v, other)
	instruction(other, v.AsX(), v.AsX())
	for _, shuffle := range []U8{0b01_00_11_10, 0b10_11_00_01} {
		VPSHUFD(shuffle, v.AsX(), other)
		instruction(other, v.AsX(), v.AsX())
	}
	VMOVD(v.AsX(), result)
	return result
}

// spread copies a 32-bit field to every lane.
func spread(field gotypes.Component) reg.VecVirtual {
	address, err := field.Resolve()
	if err != nil {
		panic(err)
	}
	return broadcast(address.Addr)
}

// wideConstant copies 64 bits to every lane of that width.
func wideConstant(bits uint64) reg.VecVirtual {
	r, v := GP64(), YMM()
	MOVQ(U64(bits), r)
	VMOVQ(r, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}

func and(b, a Op) reg.VecVirtual {
	v := YMM()
	VPAND(b, a, v)
	return v
}

func toFloat(v Op) reg.VecVirtual {
	converted := YMM()
	VCVTDQ2PS(v, converted)
	return converted
}

// asFloat moves the bits of a float32 to where a result must be.
func asFloat(bits reg.Register) reg.Register {
	x := XMM()
	VMOVD(bits, x)
	return x
}
