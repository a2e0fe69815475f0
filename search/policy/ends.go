package policy

import "slices"

// blockEnds is the length at which a block splits.
const blockEnds = 64

// expectedEnd is time<<32 | processors. The time may wrap: ends are compared by their difference,
// which is right because no estimate is as long as 2^31 seconds.
type expectedEnd int64

func endAt(time int64) expectedEnd { return expectedEnd(time << 32) }

func (e expectedEnd) procs() int32 { return int32(e) }

// expectedEnds counts running processors by the time at which their jobs' estimates run out. It is a row of sorted
// blocks, so that a change moves little and a sum can skip whole blocks. Only a lone block may be empty.
type expectedEnds []endBlock

type endBlock struct {
	ends  []expectedEnd // no time is listed twice
	procs int32
}

func newExpectedEnds() expectedEnds { return make(expectedEnds, 1) }

func (e *expectedEnds) add(time int64, procs int32) {
	at := e.blockOf(time)
	b := &(*e)[at]
	b.procs += procs
	b.ends = append(b.ends, 0)
	ends, i, later := b.ends, len(b.ends)-1, endAt(time+1)
	for ; i > 0 && ends[i-1]-later >= 0; i-- {
		ends[i] = ends[i-1]
	}
	if i > 0 && ends[i-1]-endAt(time) >= 0 {
		ends[i-1] += expectedEnd(procs)
		b.ends = append(ends[:i], ends[i+1:]...)
		return
	}
	ends[i] = endAt(time) + expectedEnd(procs)
	if len(ends) == blockEnds {
		e.split(at)
	}
}

func (e *expectedEnds) remove(time int64, procs int32) {
	at := e.blockOf(time)
	b := &(*e)[at]
	b.procs -= procs
	// One walk from the back both finds the end and closes its place.
	ends, i, later := b.ends, len(b.ends)-1, endAt(time+1)
	carried := ends[i]
	for ; carried-later >= 0; i-- {
		carried, ends[i-1] = ends[i-1], carried
	}
	if carried.procs() > procs {
		copy(ends[i+1:], ends[i:])
		ends[i] = carried - expectedEnd(procs)
		return
	}
	b.ends = b.ends[:len(ends)-1]
	if len(b.ends) == 0 && len(*e) > 1 {
		*e = slices.Delete(*e, at, at+1)
	}
}

func (e *expectedEnds) split(at int) {
	b := &(*e)[at]
	later := endBlock{ends: append(make([]expectedEnd, 0, blockEnds), b.ends[blockEnds/2:]...)}
	for _, end := range later.ends {
		later.procs += end.procs()
	}
	b.ends, b.procs = b.ends[:blockEnds/2], b.procs-later.procs
	*e = slices.Insert(*e, at+1, later)
}

func (e *expectedEnds) blockOf(time int64) (at int) {
	blocks := *e
	for n := len(blocks); n > 1; n -= n / 2 {
		at += n / 2 & int((blocks[at+n/2].ends[0]-endAt(time+1))>>63) // halving, with no branch that depends on the data
	}
	return at
}

// freeing returns the time by which need processors, at least 1 and at most all, will have come free,
// and how many more come free by then.
func (e *expectedEnds) freeing(now int64, need int32) (time int64, spare int32) {
	blocks := *e
	for ; blocks[0].procs < need; blocks = blocks[1:] {
		need -= blocks[0].procs
	}
	for ends := blocks[0].ends; ; ends = ends[1:] {
		need -= ends[0].procs()
		if need <= 0 {
			return now + int64(ends[0]-endAt(now))>>32, -need
		}
	}
}
