package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func firstFit() {
	routine("firstFitAVX2", "func(procs, durations []int32, narrow, wide, short int32) int")
	procs, durations, n := loadArray("procs"), loadArray("durations"), Load(Param("procs").Len(), GP64())
	narrow, wide, short := loadLanes("narrow"), loadLanes("wide"), loadLanes("short")
	i, fits := zero(), GP64()
	eachVector(i, n, func(mask reg.VecVirtual) {
		width, misfit := loadMasked(procs.at(i, 0), mask), YMM()
		VPOR(greater(width, wide), greater(loadMasked(durations.at(i, 0), mask), short), misfit)
		VPAND(greater(width, narrow), misfit, misfit)
		VMOVMSKPS(misfit, fits.As32())
		XORL(U32(1<<lanes-1), fits.As32())
		if mask == nil {
			JNZ(LabelRef("found"))
		}
	})
	Label("found")
	TZCNTL(fits.As32(), fits.As32())
	ADDQ(fits, i)
	CMPQ(i, n)
	CMOVQGT(n, i)
	leave(i)
}

func add() {
	routine("addAVX2", "func(values []int32, amount int32)")
	values, n, amount := loadArray("values"), Load(Param("values").Len(), GP64()), loadLanes("amount")
	i := zero()
	eachVector(i, n, func(mask reg.VecVirtual) {
		sum := apply(VPADDD, amount, loadMasked(values.at(i, 0), mask))
		if mask == nil {
			VMOVDQU(sum, values.at(i, 0))
		} else {
			VPMASKMOVD(sum, mask, values.at(i, 0))
		}
	})
	leave()
}

func bounds() {
	routine("boundsAVX2", "func(values []int32) (least, most int32)")
	values, n := loadArray("values"), Load(Param("values").Len(), GP64())
	least, most := broadcast(Mem{Base: values.base}), broadcast(Mem{Base: values.base})
	i := zero()
	eachVector(i, n, func(mask reg.VecVirtual) {
		v := loadMasked(values.at(i, 0), mask)
		if mask != nil {
			v = choose(mask, v, least)
		}
		VPMINSD(v, least, least)
		VPMAXSD(v, most, most)
	})
	leave(reduce(VPMINSD, least), reduce(VPMAXSD, most))
}
