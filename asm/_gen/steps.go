package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// steps is a step function of n steps: free[i] processors from end[i-1] until end[i].
type steps struct {
	end, free array
	n         reg.Register
}

func loadSteps() steps {
	return steps{loadArray("end"), loadArray("free"), Load(Param("end").Len(), GP64())}
}

// search emits the scan for the earliest gap. It scans from the step after last, for a start not before carry,
// and leaves the gap's last step in last. Where no gap exists it jumps to "none".
func (s steps) search(procs, duration, carry reg.VecVirtual, last reg.GPVirtual) (start reg.VecVirtual) {
	const skipped = 32
	INCQ(last)
	limit, stop := GP64(), GP64()
	LEAQ(Mem{Base: s.n, Disp: -skipped}, limit)

	Comment("Skip many steps at a time while all are too full.")
	Label("skip")
	MOVQ(s.n, stop)
	CMPQ(last, limit)
	JGE(LabelRef("scan"))
	LEAQ(Mem{Base: last, Disp: skipped}, stop)
	most := load(s.free.at(last, 0))
	for v := 1; v < skipped/lanes; v++ {
		VPMAXSD(s.free.at(last, v*lanes), most, most)
	}
	outside(greater(procs, most))
	JNZ(LabelRef("scan"))
	ADDQ(U8(skipped), last)
	VPMAXSD(broadcast(s.end.at(last, -1)), carry, carry)
	JMP(LabelRef("skip"))

	return s.scan(func() mask { return greater(procs, s.free.at(last, 0)) }, duration, carry, last, func() {
		CMPQ(last, stop)
		JLT(LabelRef("scan"))
		CMPQ(last, s.n)
		JLT(LabelRef("skip"))
	})
}

// scan emits a loop with no branch per hole: a running maximum over the ends of the blocked steps gives each lane
// the start of its hole. blocked emits the test of the steps from last on, and again the jump back to "scan".
func (s steps) scan(blocked func() mask, duration, carry reg.VecVirtual, last reg.GPVirtual, again func()) (start reg.VecVirtual) {
	Label("scan")
	end := load(s.end.at(last, 0))
	start = latestIn(blocked(), end, carry)
	tooShort := greater(duration, apply(VPSUBD, start, end))
	short := outside(tooShort)
	JNZ(LabelRef("found"))
	ADDQ(U8(lanes), last)
	again()
	JMP(LabelRef("none"))

	Label("found")
	TZCNTL(short.As32(), short.As32())
	ADDQ(short, last)
	CMPQ(last, s.n)
	JGE(LabelRef("none"))
	return firstOutside(tooShort, start)
}

// book emits one backward pass that takes procs from start until stop, and splits the step last at stop.
// It leaves in last a step that ends by start.
func (s steps) book(procs, start, stop reg.VecVirtual, startTime, last reg.GPVirtual) {
	stopTime, i := GP32(), GP64()
	VMOVD(stop.AsX(), stopTime)

	Comment("Where a step already ends at stop, cut at infinity instead, which moves nothing.")
	cut := load(table("never", func(int) uint32 { return math.MaxInt32 }))
	MOVQ(last, i)
	CMPL(s.end.at(last, 0), stopTime)
	JEQ(LabelRef("cut"))
	move(stop, cut)
	MOVQ(s.n, i)
	INCQ(s.n)
	Label("cut")
	DECQ(i)
	ANDQ(I8(-lanes), i)

	Label("book")
	from := load(s.end.at(i, 0))
	stays := greater(cut, from)
	move(choose(stays, apply(VPMINSD, s.end.at(i, 1), cut), from), s.end.at(i, 1))
	free := choose(stays, load(s.free.at(i, 1)), load(s.free.at(i, 0)))
	VPSUBD(keep(without(greater(stop, from), greater(start, from)), procs), free, free)
	move(free, s.free.at(i, 1))
	MOVQ(i, last)
	SUBQ(U8(lanes), i)
	CMPL(s.end.at(last, 0), startTime)
	JGT(LabelRef("book"))
}

func gap() {
	routine("gap", "func(end, free []int32, procs, duration, from int32) int32")
	s := loadSteps()
	start := s.search(loadLanes("procs"), loadLanes("duration"), loadLanes("from"), zero())
	leaveGap(start)
}

func gapRows() {
	routine("gapRows", "func(end []int32, stride int, needs []struct{ Row, Amount int32 }, duration, from int32) int32")
	s := steps{end: loadArray("end"), n: Load(Param("end").Len(), GP64())}
	stride, needs, count := Load(Param("stride"), GP64()), Load(Param("needs").Base(), GP64()), Load(Param("needs").Len(), GP64())
	last := GP64()
	from, limit := Load(Param("from"), GP32()), GP64()
	MOVQ(U32(1), last)
	LEAQ(Mem{Base: s.n, Disp: -lanes}, limit)
	Comment("Pass the vectors that end by from, without touching their rows.")
	Label("pass")
	CMPQ(last, limit)
	JGE(LabelRef("begin"))
	CMPL(s.end.at(last, lanes-1), from)
	JGT(LabelRef("begin"))
	ADDQ(U8(lanes), last)
	JMP(LabelRef("pass"))
	Label("begin")
	blocked := func() mask {
		lacking, left, index := noLanes(), GP64(), GP64()
		MOVQ(count, left)
		Label("need")
		MOVLQZX(Mem{Base: needs, Index: left, Scale: 8, Disp: -8}, index)
		INCQ(index)
		IMULQ(stride, index)
		ADDQ(last, index)
		include(lacking, greater(broadcast(Mem{Base: needs, Index: left, Scale: 8, Disp: -4}), s.end.at(index, 0)))
		DECQ(left)
		JNZ(LabelRef("need"))
		return lacking
	}
	leaveGap(s.scan(blocked, loadLanes("duration"), loadLanes("from"), last, func() {
		CMPQ(last, s.n)
		JLT(LabelRef("scan"))
	}))
}

func leaveGap(start reg.VecVirtual) {
	result := GP32()
	VMOVD(start.AsX(), result)
	JMP(LabelRef("done"))
	Label("none")
	MOVL(U32(math.MaxInt32), result)
	Label("done")
	leave(result)
}

func fill() {
	routine("fill", "func(end, free, procs, durations, latest, starts []int32) (steps, placed int)")
	s := loadSteps()
	widths, durations, latest, starts := loadArray("procs"), loadArray("durations"), loadArray("latest"), loadArray("starts")
	job, last, jobs := zero(), zero(), Load(Param("procs").Len(), GP64())
	TESTQ(jobs, jobs)
	JZ(LabelRef("none"))

	Label("job")
	CMPL(widths.at(job, 0), U8(0))
	JEQ(LabelRef("none"))
	procs, duration := broadcast(widths.at(job, 0)), broadcast(durations.at(job, 0))
	start := s.search(procs, duration, broadcast(s.end.at(last, 0)), last)
	startTime := GP32()
	VMOVD(start.AsX(), startTime)
	CMPL(startTime, latest.at(job, 0))
	JGT(LabelRef("none"))
	MOVL(startTime, starts.at(job, 0))
	s.book(procs, start, apply(VPADDD, start, duration), startTime, last)
	INCQ(job)
	CMPQ(job, jobs)
	JGE(LabelRef("none"))

	Comment("A job that is no narrower and no shorter than this one cannot start earlier, so its scan resumes here.")
	origin, previous := zero(), GP32()
	for _, field := range []array{widths, durations} {
		MOVL(field.at(job, -1), previous)
		CMPL(previous, field.at(job, 0))
		CMOVQGT(origin, last)
	}
	JMP(LabelRef("job"))

	Label("none")
	leave(s.n, job)
}
