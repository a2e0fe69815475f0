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
	INCQ(last)
	limit, stop := GP64(), GP64()
	LEAQ(Mem{Base: s.n, Disp: -4 * lanes}, limit)

	Comment("Skip four vectors at a time while all their steps are too full.")
	Label("skip")
	MOVQ(s.n, stop)
	CMPQ(last, limit)
	JGE(LabelRef("scan"))
	LEAQ(Mem{Base: last, Disp: 4 * lanes}, stop)
	most := load(s.free.at(last, 0))
	for v := 1; v < 4; v++ {
		VPMAXSD(s.free.at(last, v*lanes), most, most)
	}
	CMPL(signs(greater(procs, most)).As32(), U32(1<<lanes-1))
	JNE(LabelRef("scan"))
	ADDQ(U8(4*lanes), last)
	VPMAXSD(broadcast(s.end.at(last, -1)), carry, carry)
	JMP(LabelRef("skip"))

	return s.scan(func() reg.VecVirtual { return greater(procs, s.free.at(last, 0)) }, duration, carry, last, func() {
		CMPQ(last, stop)
		JLT(LabelRef("scan"))
		CMPQ(last, s.n)
		JLT(LabelRef("skip"))
	})
}

// scan emits a loop with no branch per hole: a running maximum over the ends of the blocked steps gives each lane
// the start of its hole. blocked emits the test of the steps from last on, and again the jump back to "scan".
func (s steps) scan(blocked func() reg.VecVirtual, duration, carry reg.VecVirtual, last reg.GPVirtual, again func()) (start reg.VecVirtual) {
	Label("scan")
	end := load(s.end.at(last, 0))
	start = YMM()
	VPAND(blocked(), end, start)
	VPMAXSD(apply(VPSLLQ, U8(32), start), start, start)
	VPMAXSD(apply(VPSHUFD, U8(0b01_01_01_00), start), start, start)
	halves := apply(VPSHUFD, U8(0xff), start)
	swapped, lower := YMM(), YMM()
	VPERM2I128(U8(0x01), halves, halves, swapped)
	VPBLENDD(U8(0xf0), swapped, start, lower)
	VPMAXSD(carry, start, start)
	VPMAXSD(lower, start, start)
	VPMAXSD(apply(VPMAXSD, swapped, halves), carry, carry)
	length := YMM()
	VPSUBD(start, end, length)
	tooShort := greater(duration, length)
	short := signs(tooShort)
	XORL(U32(1<<lanes-1), short.As32())
	JNZ(LabelRef("found"))
	ADDQ(U8(lanes), last)
	again()
	JMP(LabelRef("none"))

	Label("found")
	TZCNTL(short.As32(), short.As32())
	ADDQ(short, last)
	CMPQ(last, s.n)
	JGE(LabelRef("none"))
	Comment("Starts rise across the lanes, so the first that fits is the least.")
	VPOR(tooShort, start, start)
	VPMINUD(apply(VPSHUFD, U8(0b10_11_00_01), start), start, start)
	VPMINUD(apply(VPSHUFD, U8(0b01_00_11_10), start), start, start)
	VPERM2I128(U8(0x01), start, start, swapped)
	VPMINUD(swapped, start, start)
	return start
}

// book emits one backward pass that takes procs from start until stop, and splits the step last at stop.
// It leaves in last a step that ends by start.
func (s steps) book(procs, start, stop reg.VecVirtual, startTime, last reg.GPVirtual) {
	stopTime, i := GP32(), GP64()
	VMOVD(stop.AsX(), stopTime)

	Comment("Where a step already ends at stop, cut at infinity instead, which moves nothing.")
	cut := apply(VPSRLD, U8(1), apply(VPCMPEQD, stop, stop))
	MOVQ(last, i)
	CMPL(s.end.at(last, 0), stopTime)
	JEQ(LabelRef("cut"))
	VMOVDQA(stop, cut)
	MOVQ(s.n, i)
	INCQ(s.n)
	Label("cut")
	DECQ(i)
	ANDQ(I8(-lanes), i)

	Label("book")
	from := load(s.end.at(i, 0))
	stays := greater(cut, from)
	VMOVDQU(choose(stays, apply(VPMINSD, s.end.at(i, 1), cut), from), s.end.at(i, 1))
	free := choose(stays, load(s.free.at(i, 1)), load(s.free.at(i, 0)))
	taken := YMM()
	VPAND(greater(stop, from), procs, taken)
	VPANDN(taken, greater(start, from), taken)
	VPSUBD(taken, free, free)
	VMOVDQU(free, s.free.at(i, 1))
	MOVQ(i, last)
	SUBQ(U8(lanes), i)
	CMPL(s.end.at(last, 0), startTime)
	JGT(LabelRef("book"))
}

func gap() {
	routine("gapAVX2", "func(end, free []int32, procs, duration, from int32) int32")
	s := loadSteps()
	start := s.search(loadLanes("procs"), loadLanes("duration"), loadLanes("from"), zero())
	leaveGap(start)
}

func gapRows() {
	routine("gapRowsAVX2", "func(end []int32, stride int, needs []struct{ Row, Amount int32 }, duration, from int32) int32")
	s := steps{end: loadArray("end"), n: Load(Param("end").Len(), GP64())}
	stride, needs, count := Load(Param("stride"), GP64()), Load(Param("needs").Base(), GP64()), Load(Param("needs").Len(), GP64())
	last := GP64()
	MOVQ(U32(1), last)
	blocked := func() reg.VecVirtual {
		lacking, left, index := YMM(), GP64(), GP64()
		VPXOR(lacking, lacking, lacking)
		MOVQ(count, left)
		Label("need")
		MOVLQZX(Mem{Base: needs, Index: left, Scale: 8, Disp: -8}, index)
		INCQ(index)
		IMULQ(stride, index)
		ADDQ(last, index)
		VPOR(greater(broadcast(Mem{Base: needs, Index: left, Scale: 8, Disp: -4}), s.end.at(index, 0)), lacking, lacking)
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
	routine("fillAVX2", "func(end, free, procs, durations, latest, starts []int32) (steps, placed int)")
	s := loadSteps()
	widths, durations, latest, starts := loadArray("procs"), loadArray("durations"), loadArray("latest"), loadArray("starts")
	job, last, jobs := zero(), zero(), Load(Param("procs").Len(), GP64())
	TESTQ(jobs, jobs)
	JZ(LabelRef("none"))

	Label("job")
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
