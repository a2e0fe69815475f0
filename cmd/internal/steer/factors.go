package steer

import "sort"

// spreadPriorities returns priorities that fall along an order, strictly between two bounds. It changes as few of the present ones as it can,
// while it keeps those that it gives so far apart that later jobs fit between them, and that no age closes the gap.
func spreadPriorities(present []int64, upperBound, lowerBound int64) []int64 {
	const insertions = 1 << 10 // an even gap may be divided by so much before its neighbours make room
	const roomyParts = 4       // they then spread to this part of an even gap; a wider one takes more updates, but lasts longer
	even, crowded := (upperBound-lowerBound)/int64(len(present)+1), false
	least, roomy := max(1, even/insertions), max(1, even/roomyParts)
	kept, wanted := longestFall(present, upperBound, lowerBound), make([]int64, len(present))
	// The jobs from first until last are to get new priorities between those of their neighbours.
	for first, last := 0, 0; last <= len(present); last++ {
		if last < len(present) && !kept[last] {
			continue
		}
		upper, lower := upperBound, lowerBound
		if last < len(present) {
			lower = present[last]
		}
		step := func() int64 {
			upper = upperBound
			if first > 0 {
				upper = wanted[first-1]
			}
			return (upper - lower) / int64(last-first+1)
		}
		// Once a run must grow, it grows until it has room for many more.
		crowded = crowded || first < last && step() < least
		if crowded && last < len(present) && step() < roomy {
			continue
		}
		for crowded && first > 0 && step() < roomy {
			first--
		}
		gap := step()
		crowded = false
		for i := first; i < last; i++ {
			wanted[i] = upper - gap*int64(i-first+1)
		}
		first = last + 1
		if last < len(present) {
			wanted[last] = lower
		}
	}
	return wanted
}

// longestFall marks a longest subsequence that falls strictly, within the bounds.
func longestFall(values []int64, upperBound, lowerBound int64) []bool {
	var ends []int // of the best subsequence of each length
	before, kept := make([]int, len(values)), make([]bool, len(values))
	for i, value := range values {
		if value <= lowerBound || value >= upperBound {
			continue
		}
		length := sort.Search(len(ends), func(k int) bool { return values[ends[k]] <= value })
		before[i] = -1
		if length > 0 {
			before[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	if len(ends) > 0 {
		for i := ends[len(ends)-1]; i >= 0; i = before[i] {
			kept[i] = true
		}
	}
	return kept
}
