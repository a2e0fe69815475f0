package queue

import (
	"math"
	"math/bits"
	"slices"
)

// Hole admits a job of up to Narrow processors for any time, or one of up to Wide processors for up to Short seconds.
type Hole struct{ Narrow, Wide, Short int32 }

// FirstFit returns the first position, from p on, whose job fits the hole.
func (q *Queue) FirstFit(p Position, h Hole) (Position, bool) {
	if len(q.blocks) == 1 && p.block == 0 {
		b := q.blocks[0]
		from := b.first + p.index
		p.index += q.SIMD.FirstFit(b.procs[from:b.last], b.durations[from:b.last], h.Narrow, h.Wide, h.Short)
		return p, p.index < q.len
	}
	return q.firstFitByBlock(p, h)
}

// firstFitByBlock scans the bounds as if each block were one job, and opens only the blocks that may hold a fit.
func (q *Queue) firstFitByBlock(p Position, h Hole) (Position, bool) {
	if len(q.bounds.narrowest) == 0 {
		q.bounds.start(len(q.blocks))
	}
	class := widthClass(h.Wide)
	narrowest, shortest := q.bounds.narrowest, q.bounds.shortest[class]
	for ; p.block < len(q.blocks); p = (Position{p.block + 1, 0}) {
		if p.index == 0 {
			p.block += q.SIMD.FirstFit(narrowest[p.block:], shortest[p.block:], h.Narrow, h.Wide, h.Short)
			if p.block == len(q.blocks) {
				break
			}
		}
		b := q.blocks[p.block]
		procs, durations := b.procs[b.first:b.last], b.durations[b.first:b.last]
		p.index += q.SIMD.FirstFit(procs[p.index:], durations[p.index:], h.Narrow, h.Wide, h.Short)
		if p.index < len(procs) {
			return p, true
		}
		if b.measured&(1<<class) == 0 {
			b.measured |= 1 << class
			narrowest[p.block], _ = q.SIMD.Bounds(procs)
			shortest[p.block] = shortestOf(procs, durations, class)
		}
	}
	return p, false
}

// widthClasses is the number of classes. Class c holds the widths of c + 1 bits, and the last also all greater ones.
const widthClasses = 16

func widthClass(procs int32) int { return min(bits.Len32(uint32(procs)|1), widthClasses) - 1 }

func shortestOf(procs, durations []int32, class int) int32 {
	shortest := int32(math.MaxInt32)
	for i, width := range procs {
		if widthClass(width) <= class {
			shortest = min(shortest, durations[i])
		}
	}
	return shortest
}

// bounds holds lower bounds for each block: of its widths, and of the durations of its jobs up to each width class.
// A scan that opens a block in vain tightens them. They are empty until a scan needs them.
type bounds struct {
	narrowest []int32
	shortest  [widthClasses][]int32
}

func (b *bounds) start(blocks int) {
	b.each(func(row []int32) []int32 { return append(row[:0], make([]int32, blocks)...) })
}

func (b *bounds) clear() { b.narrowest = b.narrowest[:0] }

func (b *bounds) admit(block int, e Entry) {
	b.narrowest[block] = min(b.narrowest[block], e.Procs)
	for _, row := range b.shortest[widthClass(e.Procs):] {
		row[block] = min(row[block], e.Duration)
	}
}

func (b *bounds) insert(block int) {
	if len(b.narrowest) > 0 {
		b.each(func(row []int32) []int32 { return slices.Insert(row, block, 0) })
	}
}

func (b *bounds) remove(block int) {
	if len(b.narrowest) > 0 {
		b.each(func(row []int32) []int32 { return without(row, block) })
	}
}

func (b *bounds) each(change func(row []int32) []int32) {
	b.narrowest = change(b.narrowest)
	for class, row := range b.shortest {
		b.shortest[class] = change(row)
	}
}
