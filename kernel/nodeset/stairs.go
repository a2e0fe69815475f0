package nodeset

import (
	"math"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// stair is so many shares that are free from now until a time.
type stair struct{ until, shares int32 }

// stairs appends what each bank and track has free for a size from now on, as if they did not compete for idle nodes.
func (b *Board) stairs(stairs []stair, size *Size, enough int32) []stair {
	b.Demand, b.duration = Demand{Size: size, Shares: enough}, 1
	for i := range b.bookings {
		a := &b.bookings[i]
		room, whole := b.room(a.bank, size)
		if room == 0 {
			continue
		}
		for level, from := min(a.units, ceil.Div(enough, room)), b.now; level > 0; {
			step := a.idle.NextBelow(level, timeline.Span{From: from, Until: timeline.Forever})
			lower := max(0, step.Free)
			if step.From > b.now {
				stairs = append(stairs, stair{step.From, int32(min(int64(level-lower)*int64(room), math.MaxInt32))})
			}
			level, from = lower, step.From
		}
		if whole && (!size.spread || size.exclusive) {
			continue
		}
		for t := b.nextOpen(a, 0, len(a.tracks), b.now, b.now); t < len(a.tracks); t = b.nextOpen(a, t+1, len(a.tracks), b.now, b.now) {
			if until := b.freeUntil(a, t); until > b.now {
				stairs = append(stairs, stair{until, room})
			}
		}
		if !b.fluid {
			stairs = b.laterStairs(stairs, a, room)
		}
	}
	return stairs
}

// laterStairs appends the tracks that are idle now, and that a job could run on into.
func (b *Board) laterStairs(stairs []stair, a *bankBookings, room int32) []stair {
	none := a.idle.NextBelow(1, timeline.Span{From: b.now, Until: timeline.Forever}).From
	for t := 0; none > b.now && t < len(a.tracks); t++ {
		if a.afterIdle[t] && a.opens[t] > b.now && a.opens[t] <= none && a.last[t] > b.now {
			stairs = append(stairs, stair{b.freeUntil(a, t), room})
		}
	}
	return stairs
}

// freeUntil returns the time until which a track could hold a share from now on.
func (b *Board) freeUntil(a *bankBookings, t int) int32 {
	span := timeline.Span{From: b.now, Until: timeline.Forever}
	if lacking := a.tracks[t].Lacking(b.needs, span); !lacking.Empty() {
		span.Until = lacking.From
	}
	if closed := a.closedWithin(span); !closed.Empty() {
		span.Until = closed.From
	}
	if span.Empty() {
		return b.now
	}
	b.spans = a.tracks[t].Idle(b.spans[:0], span)
	for _, idle := range b.spans {
		if none := a.idle.NextBelow(1, idle); none.From < idle.Until {
			return none.From
		}
	}
	return span.Until
}

// Spare bounds from above what the board has free of the main resource throughout a span.
func (b *Board) Spare(span timeline.Span) (spare int64) {
	for i := range b.bookings {
		a, each := &b.bookings[i], int64(1)
		if !b.fluid {
			each = int64(a.capacity[b.mainRow])
		}
		spare += each * int64(max(0, a.idle.Least(span)))
		for t, track := range a.tracks {
			if a.last[t] > b.now && track.NextBusy(span.From) < span.Until {
				spare += int64(track.Times([]timeline.Need{{Row: b.mainRow, Amount: 1}}, span))
			}
		}
	}
	return spare
}
