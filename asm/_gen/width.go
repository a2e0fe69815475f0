package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The routines are written once, on the operations of this file and of mask.go, which know the instruction sets.
const (
	avx2   = 8
	avx512 = 16
)

// lanes is the number of 32-bit values in a vector of the routine that is being emitted.
var lanes int

// doubles is the number of 64-bit values in one.
func doubles() int { return lanes / 2 }

func vector() reg.VecVirtual {
	if lanes == avx512 {
		return ZMM()
	}
	return YMM()
}

func move(from, to Op) {
	if lanes == avx512 {
		VMOVDQU32(from, to)
	} else {
		VMOVDQU(from, to)
	}
}

// combine sets out by whichever of two instructions suits the width.
func combine[R Op](narrow, wide func(b, a, out Op), b, a Op, out R) R {
	if lanes == avx512 {
		wide(b, a, out)
	} else {
		narrow(b, a, out)
	}
	return out
}

// unmasked gives an AVX-512 instruction the three operands of its AVX2 form.
func unmasked(instruction func(...Op)) func(b, a, out Op) {
	return func(b, a, out Op) { instruction(b, a, out) }
}

func and(b, a Op) reg.VecVirtual { return combine(VPAND, unmasked(VPANDD), b, a, vector()) }

func or(b, a Op) reg.VecVirtual { return combine(VPOR, unmasked(VPORD), b, a, vector()) }

func zeros() reg.VecVirtual {
	v := vector()
	return combine(VPXOR, unmasked(VPXORD), v, v, v)
}

// halves splits v.
func halves(v reg.VecVirtual) (lower, upper Op) {
	if lanes == avx512 {
		upper = YMM()
		VEXTRACTI64X4(U8(1), v, upper)
		return v.AsY(), upper
	}
	upper = XMM()
	VEXTRACTI128(U8(1), v, upper)
	return v.AsX(), upper
}

// fold combines the values of v, which have so many bytes, and leaves the result in each.
func fold(instruction func(...Op), v reg.VecVirtual, bytes int) {
	const swapPairs, swapNeighbours = U8(0b01_00_11_10), U8(0b10_11_00_01)
	for _, swap := range []U8{swapNeighbours, swapPairs}[bytes/8:] {
		instruction(apply(VPSHUFD, swap, v), v, v)
	}
	other := vector()
	if lanes == avx2 {
		VPERM2I128(U8(1), v, v, other)
		instruction(other, v, v)
		return
	}
	for _, swap := range []U8{swapNeighbours, swapPairs} {
		VSHUFI64X2(swap, v, v, other)
		instruction(other, v, v)
	}
}

var tables = map[string]Mem{}

// table is a constant vector in memory.
func table(name string, value func(lane int) uint32) Mem {
	if _, made := tables[name]; !made {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for lane := range avx512 {
			DATA(4*lane, U32(value(lane)))
		}
	}
	return tables[name]
}
