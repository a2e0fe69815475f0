package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	hopType    = "struct{ Ready, Hold, After int32 }"
	playsType  = "*struct{ Clock, Span, Total []int32 }"
	endingType = "*struct{ Hops [3]" + hopType + "; Shared [3]int32; Busy int32; Bias float32; Literal bool }"
)

// hop is a contender in every lane, in registers or memory.
type hop struct{ ready, hold, after Op }

func loadHop(c gotypes.Component, place func(reg.VecVirtual) Op) hop {
	return hop{place(spread(c.Field("Ready"))), place(spread(c.Field("Hold"))), place(spread(c.Field("After")))}
}

// play is a vector of plays, in registers or memory.
type play struct{ clock, span, total Op }

type playRows struct{ clock, span, total array }

func loadPlays(param string) playRows {
	plays := Dereference(Param(param))
	row := func(name string) array { return array{Load(plays.Field(name).Base(), GP64())} }
	return playRows{row("Clock"), row("Span"), row("Total")}
}

func (r playRows) at(i reg.Register) play {
	return play{load(r.clock.at(i, 0)), r.span.at(i, 0), r.total.at(i, 0)}
}

// then lets a contender go next. Its second resource is free at the latest of the given times.
func (p play) then(h hop, second ...Op) (next play, end reg.VecVirtual) {
	clock := apply(VPADDD, h.hold, apply(VPMAXSD, h.ready, p.clock))
	end = clock
	for _, free := range second {
		end = apply(VPMAXSD, free, end)
	}
	end = apply(VPADDD, h.after, end)
	return play{clock, apply(VPMAXSD, p.span, end), apply(VPADDD, p.total, end)}, end
}

// eachWholeVector emits a loop over a positive number of whole vectors, as long as the parameter.
func eachWholeVector(param string, body func(i reg.Register)) {
	i, n := zero(), Load(Param(param).Len(), GP64())
	Label("vector")
	body(i)
	ADDQ(U8(lanes), i)
	CMPQ(i, n)
	JLT(LabelRef("vector"))
}

func advance() {
	routine("advance", "func(next, plays "+playsType+", nextSecond, second []int32, hop *"+hopType+")")
	h := loadHop(Dereference(Param("hop")), inRegister)
	to, from, nextSecond, second := loadPlays("next"), loadPlays("plays"), loadArray("nextSecond"), loadArray("second")
	eachWholeVector("second", func(i reg.Register) {
		next, end := from.at(i).then(h, second.at(i, 0))
		move(next.clock, to.clock.at(i, 0))
		move(next.span, to.span.at(i, 0))
		move(next.total, to.total.at(i, 0))
		move(end, nextSecond.at(i, 0))
	})
	leave()
}

// spiller returns what finds a place for each of so many constants. Only AVX-512 has the registers for them.
func spiller(constants int) func(reg.VecVirtual) Op {
	if lanes == avx512 {
		return inRegister
	}
	const size = 4 * avx2
	stack, used := GP64(), 0
	LEAQ(AllocLocal((constants+1)*size).Offset(size-1), stack)
	ANDQ(I8(-size), stack)
	return func(v reg.VecVirtual) Op {
		slot := Mem{Base: stack, Disp: used * size}
		move(v, slot)
		used++
		return slot
	}
}

func inRegister(v reg.VecVirtual) Op { return v }

func finish() { finishing("finish", false) }

func finishLiteral() { finishing("finishLiteral", true) }

func finishing(name string, literal bool) {
	routine(name, "func(plays "+playsType+", a, b, c []int32, e "+endingType+") float32")
	spill := spiller(14)
	e := Dereference(Param("e"))
	var hops [3]hop
	var shared [3]Op
	for x := range hops {
		hops[x], shared[x] = loadHop(e.Field("Hops").Index(x), spill), spill(spread(e.Field("Shared").Index(x)))
	}
	busy, bias := spill(spread(e.Field("Busy"))), spill(spread(e.Field("Bias")))
	cost := func(p play) reg.VecVirtual {
		if literal {
			idle := apply(VADDPS, bias, toFloat(apply(VPSUBD, busy, p.clock)))
			return apply(VDIVPS, toFloat(p.span), apply(VMULPS, idle, idle))
		}
		return apply(VMULPS, apply(VADDPS, bias, toFloat(p.total)), apply(VMULPS, toFloat(p.span), toFloat(p.clock)))
	}

	most := GP32()
	MOVL(U32(math.Float32bits(math.MaxFloat32)), most)
	least, rows, second := broadcast(most), loadPlays("plays"), [3]array{loadArray("a"), loadArray("b"), loadArray("c")}
	eachWholeVector("a", func(i reg.Register) {
		start := rows.at(i)
		for x, others := range [3][2]int{{1, 2}, {0, 2}, {0, 1}} {
			afterX, endX := start.then(hops[x], second[x].at(i, 0))
			var free [3]Op
			for _, y := range others {
				free[y] = apply(VPMAXSD, second[y].at(i, 0), and(shared[3-x-y], endX))
			}
			for k, y := range others {
				z := others[1-k]
				afterY, endY := afterX.then(hops[y], free[y])
				afterZ, _ := afterY.then(hops[z], free[z], and(shared[x], endY))
				VMINPS(cost(afterZ), least, least)
			}
		}
	})
	leave(asFloat(reduce(VMINPS, least)))
}
