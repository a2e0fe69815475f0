package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func erlangSums() {
	routine("erlangSums", "func(sums, servers, perLoad []float64)")
	const vectors = 4 // side by side, which hides the latency of a step
	sums, servers, perLoad := loadArray("sums").base, loadArray("servers").base, loadArray("perLoad").base
	i, n, one, none := zero(), Load(Param("sums").Len(), GP64()), doubleConstant(math.Float64bits(1)), doubleConstant(0)
	at := func(base reg.Register, v int) Mem { return doubleAt(base, i).Offset(4 * lanes * v) }

	Label("queues")
	Comment("All lanes end together. Until its own count passes 0, a lane's sum stays 1.")
	most, steps := load(at(servers, 0)), GP32()
	for v := 1; v < vectors; v++ {
		VMAXPD(at(servers, v), most, most)
	}
	fold(VMAXPD, most, 8)
	VCVTTSD2SI(most.AsX(), steps)
	var sum, count [vectors]reg.VecVirtual
	for v := range sum {
		sum[v], count[v] = apply(VADDPD, one, none), apply(VSUBPD, most, load(at(servers, v)))
	}
	Label("step")
	DECL(steps)
	JS(LabelRef("done"))
	for v := range sum {
		VADDPD(one, count[v], count[v])
		VMULPD(apply(VMULPD, at(perLoad, v), apply(VMAXPD, none, count[v])), sum[v], sum[v])
		VADDPD(one, sum[v], sum[v])
	}
	JMP(LabelRef("step"))
	Label("done")
	for v := range sum {
		move(sum[v], at(sums, v))
	}
	ADDQ(U8(vectors*doubles()), i)
	CMPQ(i, n)
	JLT(LabelRef("queues"))
	leave()
}
