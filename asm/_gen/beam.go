package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func extend() {
	routine("extend", "func(out, scores, points, forms []float32, dims, squares int)")
	const terms = 4
	stride := 4 * lanes
	out, scores, points, forms := loadArray("out"), loadArray("scores"), loadArray("points"), loadArray("forms")
	dims, formsEnd, x := Load(Param("dims"), GP64()), Load(Param("forms").Len(), GP64()), GP64()
	LEAQ(forms.at(formsEnd, 0), formsEnd)

	eachWholeVector("scores", func(state reg.Register) {
		score, form, squares := load(scores.at(state, 0)), GP64(), Load(Param("squares"), GP64())
		MOVQ(forms.base, form)

		Label("form")
		constant := GP64()
		LEAQ(array{form}.at(dims, 0), constant)
		sums := [terms]reg.VecVirtual{broadcast(Mem{Base: constant}), zeros(), zeros(), zeros()}
		MOVQ(points.base, x)
		Label("terms")
		for k, sum := range sums {
			VADDPS(apply(VMULPS, Mem{Base: x, Disp: k * stride}, broadcast(Mem{Base: form, Disp: 4 * k})), sum, sum)
		}
		ADDQ(U32(terms*stride), x)
		ADDQ(U8(4*terms), form)
		CMPQ(form, constant)
		JLT(LabelRef("terms"))
		ADDQ(U8(4), form)
		value := apply(VADDPS, apply(VADDPS, sums[3], sums[2]), apply(VADDPS, sums[1], sums[0]))

		DECQ(squares)
		JS(LabelRef("option"))
		VADDPS(apply(VMULPS, value, value), score, score)
		JMP(LabelRef("form"))
		Label("option")
		move(apply(VADDPS, value, score), Mem{Base: out.base})
		ADDQ(U8(stride), out.base)
		CMPQ(form, formsEnd)
		JLT(LabelRef("form"))
		MOVQ(x, points.base)
	})
	leave()
}
