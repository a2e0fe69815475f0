package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func firstFit() {
	routine("firstFit", "func(procs, durations []int32, narrow, wide, short int32) int")
	procs, durations, n := loadArray("procs"), loadArray("durations"), Load(Param("procs").Len(), GP64())
	narrow, wide, short := loadLanes("narrow"), loadLanes("wide"), loadLanes("short")
	i, fits := zero(), GP64()
	eachVector(i, n, func(counted mask) {
		width := loadMasked(procs.at(i, 0), counted)
		tooLarge := either(greater(width, wide), greater(loadMasked(durations.at(i, 0), counted), short))
		MOVL(outside(both(greater(width, narrow), tooLarge)).As32(), fits.As32())
		if counted == nil {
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
	routine("add", "func(values []int32, amount int32)")
	values, n, amount := loadArray("values"), Load(Param("values").Len(), GP64()), loadLanes("amount")
	i := zero()
	eachVector(i, n, func(counted mask) {
		storeMasked(apply(VPADDD, amount, loadMasked(values.at(i, 0), counted)), counted, values.at(i, 0))
	})
	leave()
}

func bounds() {
	routine("bounds", "func(values []int32) (least, most int32)")
	values, n := loadArray("values"), Load(Param("values").Len(), GP64())
	least, most := broadcast(Mem{Base: values.base}), broadcast(Mem{Base: values.base})
	i := zero()
	eachVector(i, n, func(counted mask) {
		v := loadMasked(values.at(i, 0), counted)
		if counted != nil {
			v = choose(counted, v, least)
		}
		VPMINSD(v, least, least)
		VPMAXSD(v, most, most)
	})
	leave(reduce(VPMINSD, least), reduce(VPMAXSD, most))
}
