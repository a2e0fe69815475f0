package main

import (
	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func routine(name, signature string) {
	TEXT(name+map[int]string{avx2: "AVX2", avx512: "AVX512"}[lanes], NOSPLIT, signature)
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
func eachVector(i, n reg.Register, body func(counted mask)) {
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
	body(firstLanes(rest))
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
	v := vector()
	if IsMem(value) {
		VPBROADCASTD(value, v)
		return v
	}
	VMOVD(value, v.AsX())
	VPBROADCASTD(v.AsX(), v)
	return v
}

// apply emits a three-operand instruction into a new vector. Operands are in Go's order, the reverse of Intel's.
func apply(instruction func(...Op), b, a Op) reg.VecVirtual {
	v := vector()
	instruction(b, a, v)
	return v
}

func load(m Mem) reg.VecVirtual {
	v := vector()
	move(m, v)
	return v
}

// reduce folds the 32-bit lanes of v into one value.
func reduce(instruction func(...Op), v reg.VecVirtual) reg.Register {
	fold(instruction, v, 4)
	result := GP32()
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

// doubleConstant copies 64 bits to every lane of that size.
func doubleConstant(bits uint64) reg.VecVirtual {
	r, v := GP64(), vector()
	MOVQ(U64(bits), r)
	VMOVQ(r, v.AsX())
	VPBROADCASTQ(v.AsX(), v)
	return v
}

func toFloat(v Op) reg.VecVirtual {
	converted := vector()
	VCVTDQ2PS(v, converted)
	return converted
}

// asFloat moves the bits of a float32 to where a result must be.
func asFloat(bits reg.Register) reg.Register {
	x := XMM()
	VMOVD(bits, x)
	return x
}
