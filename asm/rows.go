package asm

// Need is an amount of the resource in one row.
type Need = struct{ Row, Amount int32 }

// GapRows is Gap for several resources at once. The free amounts of row r begin (r + 1) × stride elements after end
// does, in the same array, which needs Slack past the last row. There must be a need, and each row must exist.
func (m Mode) GapRows(end []int32, stride int, needs []Need, duration, from int32) int32 {
	_ = needs[0]
	for _, need := range needs {
		_ = end[:(int(uint32(need.Row))+1)*stride+len(end)+Slack]
	}
	switch {
	case m.avx512():
		return gapRowsAVX512(end, stride, needs, duration, from)
	case m.avx2():
		return gapRowsAVX2(end, stride, needs, duration, from)
	}
	return gapRowsPlain(end, stride, needs, duration, from)
}

func gapRowsPlain(end []int32, stride int, needs []Need, duration, from int32) int32 {
	all := end[:cap(end)]
steps:
	for i := 1; i < len(end); i++ {
		for _, need := range needs {
			if all[(int(need.Row)+1)*stride+i] < need.Amount {
				from = max(from, end[i])
				continue steps
			}
		}
		if end[i]-from >= duration {
			return from
		}
	}
	return NoGap
}
