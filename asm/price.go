package asm

import "math"

// A Key is a price whose last TagBits bits are replaced by a tag, so that one comparison orders two and names the winner.
// Keys compare alike as integers and as float64.
type Key = int64

// Keys and their parts.
const (
	TagBits      = 20
	TagMask      = 1<<TagBits - 1
	FirstKey     = -0x4010000000000000 // -1.0, below any key
	NoKey    Key = 0x7ff0000000000000  // +Inf
)

// wide is the number of float64 values in a vector.
const wide = 4

// Price is the price in a key, rounded down.
func Price(key Key) float64 { return math.Float64frombits(uint64(key &^ TagMask)) }

// Cheapest is the price kernel. times has a row for each key and a column for each weight, and a price is their product.
// Each key becomes the least of its row that is above it, or NoKey if that has no finite price.
//
// tags holds the tag of each column twice over. The first row reads it from turn on, and each row one place later than
// the last, so that ties do not all go one way. Weights must be positive, and times not negative.
func (m Mode) Cheapest(keys []Key, times, weights []float64, tags []int64, turn int) {
	n := len(weights)
	_, _, _ = times[:len(keys)*n], tags[2*n-1], weights[turn]
	switch {
	case m.avx512() && n >= 2*wide && len(keys) > 0:
		cheapestAVX512(keys, times, weights, tags, turn)
	case m.avx2() && n >= wide && len(keys) > 0:
		cheapestAVX2(keys, times, weights, tags, turn)
	default:
		cheapestPlain(keys, times, weights, tags, turn)
	}
}

func cheapestPlain(keys []Key, times, weights []float64, tags []int64, turn int) {
	n := len(weights)
	for row, above := range keys {
		least, times, tags := NoKey, times[row*n:][:n], tags[turn:][:n]
		for i, weight := range weights {
			key := int64(math.Float64bits(weight*times[i]))&(math.MaxInt64&^TagMask) | tags[i]
			if key <= above {
				key = NoKey
			}
			least = min(least, key)
		}
		keys[row], turn = least, turn+1
		if turn == n {
			turn = 0
		}
	}
}

// Earliest returns the first machine on which a task with these times ends soonest, given when each is free.
// No sum may be NaN.
func (m Mode) Earliest(times, free []float64) int {
	times = times[:len(free)]
	switch {
	case m.avx512() && len(free) >= 4*wide:
		return earliestAVX512(times, free)
	case m.avx2() && len(free) >= 2*wide:
		return earliestAVX2(times, free)
	}
	return earliestPlain(times, free)
}

func earliestPlain(times, free []float64) (machine int) {
	least := math.Inf(1)
	for i, time := range times[:len(free)] {
		if end := free[i] + time; end < least {
			machine, least = i, end
		}
	}
	return machine
}
