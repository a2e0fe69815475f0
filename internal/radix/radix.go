// Package radix orders numbers several times faster than the library's comparison sort.
package radix

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Sorter is scratch space. The zero value is ready.
type Sorter struct {
	keys           []int64
	entries, spare []uint64
}

// Order returns the indexes of fewer than 2^31 keys, from the least, and among equals from the first.
func Order(keys []int64) []int32 { return new(Sorter).Order(keys) }

// OrderFloats is Order for values that are not negative.
func (s *Sorter) OrderFloats(values []float64) []int32 {
	s.keys = slices.Grow(s.keys[:0], len(values))[:len(values)]
	for i, value := range values {
		s.keys[i] = int64(math.Float64bits(math.Abs(value))) // without the sign of -0
	}
	return s.Order(s.keys)
}

// An entry is the leading digits of a key, above its index.
const digit, digits, indexBits = 11, 3, 31

// Order is the function of that name, with the sorter's space.
func (s *Sorter) Order(keys []int64) []int32 {
	const few = 100
	order := make([]int32, len(keys))
	for i := range order {
		order[i] = int32(i)
	}
	compare := func(a, b int32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), int(a-b)) }
	if slices.IsSorted(keys) {
		return order
	} else if len(keys) < few {
		slices.SortFunc(order, compare)
		return order
	}
	entries, exact := s.sortLeads(keys)
	for i, first := 0, 0; i < len(order); i++ {
		order[i] = int32(entries[i] % (1 << indexBits))
		if !exact && (i+1 == len(order) || entries[i+1]>>indexBits != entries[i]>>indexBits) {
			if i > first {
				slices.SortFunc(order[first:i+1], compare)
			}
			first = i + 1
		}
	}
	return order
}

// sortLeads reports whether the leading digits are the whole keys.
func (s *Sorter) sortLeads(keys []int64) (entries []uint64, exact bool) {
	n, least := len(keys), slices.Min(keys)
	width := bits.Len64(uint64(slices.Max(keys) - least))
	dropped := max(0, width-digit*digits)
	from, to := slices.Grow(s.entries[:0], n)[:n], slices.Grow(s.spare[:0], n)[:n]
	var counts [digits][1 << digit]int32
	for i, key := range keys {
		lead := uint64(key-least) >> dropped
		from[i] = lead<<indexBits | uint64(i)
		for d := range counts {
			counts[d][lead>>(d*digit)%(1<<digit)]++
		}
	}
	for d := 0; d < digits && d*digit < width; d++ {
		starts, at := &counts[d], int32(0)
		for i, count := range starts {
			starts[i], at = at, at+count
		}
		for _, entry := range from {
			start := &starts[entry>>(indexBits+d*digit)%(1<<digit)]
			to[*start] = entry
			*start++
		}
		from, to = to, from
	}
	s.entries, s.spare = from, to
	return from, dropped == 0
}
