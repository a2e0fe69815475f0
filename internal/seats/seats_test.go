package seats

import (
	"math/rand/v2"
	"testing"
)

func TestHoldersGetTheirUnitsAloneAndBelowThePeak(t *testing.T) {
	random, holds := rand.New(rand.NewPCG(1, 1)), make([]Hold, 2000)
	used, peak := map[[2]int64]int64{}, map[int32]int64{}
	for i := range holds {
		start := random.Int64N(300)
		h := Hold{random.Int32N(3), start, start + random.Int64N(12), random.Int64N(9)}
		holds[i] = h
		for now := h.Start; now < h.End; now++ {
			used[[2]int64{int64(h.Pool), now}] += h.Units
			peak[h.Pool] = max(peak[h.Pool], used[[2]int64{int64(h.Pool), now}])
		}
	}
	taken := map[[3]int64]bool{}
	for i, ranges := range Assign(holds) {
		h, cells := holds[i], int64(0)
		for _, r := range ranges {
			for unit := r.From; unit < r.To; unit++ {
				for now := h.Start; now < h.End; now++ {
					cell := [3]int64{int64(h.Pool), now, unit}
					if taken[cell] || unit >= peak[h.Pool] {
						t.Fatalf("%v has unit %d, which is taken or past the peak", h, unit)
					}
					taken[cell], cells = true, cells+1
				}
			}
		}
		if cells != h.Units*(h.End-h.Start) {
			t.Fatalf("%v got %v", h, ranges)
		}
	}
}
