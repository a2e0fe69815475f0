package nodeset

import (
	"math"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// leap returns a later time before which the job still lacks shares. However the lack is divided between the tracks and
// the banks, one of them must make up its part; two divisions are tried.
func (b *Board) leap(time, lack int32) int32 {
	possible := b.gatherRises(time)
	if possible == 0 {
		return b.banksRise(time, lack)
	}
	half := int32(min(possible+1, int64(lack/2+1)))
	next := min(enoughAt(b.rises, half), b.banksRise(time, lack-half+1))
	if most := int32(min(possible+1, int64(lack))); most > half {
		next = max(next, min(enoughAt(b.rises, most), b.banksRise(time, lack-most+1)))
	}
	return next
}

// gatherRises returns the most shares that the tracks could add.
func (b *Board) gatherRises(time int32) (possible int64) {
	b.rises = b.rises[:0]
	for _, o := range b.offers {
		s := &b.sources[o.source]
		if o.shares == s.room {
			continue
		}
		r := rise{o.start, s.room - o.shares}
		if o.shares > 0 {
			r.time = s.tracks[o.track].Gap(b.times(b.Size, o.shares+1), b.duration, time)
		}
		b.rises, possible = append(b.rises, r), possible+int64(r.shares)
	}
	return possible
}

// times returns the needs of so many shares, until it is called again.
func (b *Board) times(s *Size, shares int32) []timeline.Need {
	if shares == 1 {
		return s.needs
	}
	b.scaled = append(b.scaled[:0], s.needs...)
	for i := range b.scaled {
		b.scaled[i].Amount *= shares
	}
	return b.scaled
}

// banksRise returns a time before which the idle nodes add fewer than so many shares.
func (b *Board) banksRise(time, shares int32) int32 {
	next := int32(asm.NoGap)
	for i := range b.sources {
		s := &b.sources[i]
		if units := s.fresh + ceil.Div(ceil.Div(shares, int32(len(b.sources))), s.room); units <= s.units {
			next = min(next, s.idle.Gap(units, b.duration, time))
		}
	}
	return next
}

// enoughAt returns the first time by which the rises add up to lack, or asm.NoGap. It halves the range of times,
// dropping the rises that are settled, and so reorders them.
func enoughAt(rises []rise, lack int32) int32 {
	const cutParts = 4 // the cut is after the first of so many, since the answer is mostly among the earliest
	for need := int64(lack); len(rises) > 0; {
		least, most, total := int32(math.MaxInt32), int32(0), int64(0)
		for _, r := range rises {
			least, most, total = min(least, r.time), max(most, r.time), total+int64(r.shares)
		}
		if total < need {
			break
		}
		if least == most || need == 1 {
			return least
		}
		cut, early, kept := least+(most-least)/cutParts, int64(0), 0
		for i, r := range rises {
			if r.time <= cut {
				rises[i], rises[kept] = rises[kept], r
				early, kept = early+int64(r.shares), kept+1
			}
		}
		if early >= need {
			rises = rises[:kept]
		} else {
			rises, need = rises[kept:], need-early
		}
	}
	return asm.NoGap
}
