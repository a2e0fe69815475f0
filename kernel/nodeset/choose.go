package nodeset

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// offerScore orders the offers of a bank.
type offerScore struct {
	waste int64
	offer int32
}

// choose appends the job's parts at the time of the last survey, or returns nil. It takes the plainest banks first, and in each
// the tracks before the idle nodes. If tracks that run on take idle nodes that were needed, it does without them.
func (b *Board) choose(parts []Part, time int32) []Part {
	span := timeline.Span{From: time, Until: time + b.duration}
	for _, mayAdd := range [2]bool{true, false} {
		chosen, lack := parts, b.Shares
		for i := 0; i < len(b.sources) && lack > 0; i++ {
			chosen, lack = b.chooseFrom(chosen, int32(i), span, lack, mayAdd)
		}
		if lack == 0 {
			return chosen
		}
	}
	return nil
}

// chooseFrom takes what one source has of the shares that are lacking, and returns how many still are.
func (b *Board) chooseFrom(parts []Part, source int32, span timeline.Span, lack int32, mayAdd bool) ([]Part, int32) {
	s, claimed := &b.sources[source], false
	// A job that spreads fills idle nodes first, which keeps its parts few and leaves the scraps to small jobs.
	if nodes := min(s.fresh, lack/s.room); b.spread && s.whole && nodes > 0 && len(b.offers) > 0 {
		parts, lack = append(parts, Part{s.position, counted, nodes * s.room, nodes, 0}), lack-nodes*s.room
		if lack == 0 {
			return parts, 0
		}
		b.window.Copy(&s.idle, span)
		b.window.Add(span.From, span.Until, -nodes)
		claimed = true
	}
	for _, r := range b.rankOffers(source, span) {
		o := &b.offers[r.offer]
		shares := min(o.shares, lack)
		if o.added > 0 {
			// A track that runs on costs an idle node for a while, which would have held all of room.
			if !mayAdd || shares < min(lack, s.room) {
				continue
			}
			if (claimed || shares < lack) && !b.claim(s.bankBookings, o.track, span, &claimed) {
				continue
			}
		}
		parts, lack = append(parts, Part{s.position, o.track, shares, 0, 0}), lack-shares
		if lack == 0 {
			return parts, 0
		}
	}
	fresh := s.fresh
	if claimed {
		fresh = max(0, b.window.Least(span))
	}
	shares := int32(min(int64(fresh)*int64(s.room), int64(lack)))
	return b.takeFresh(parts, s, span.From, shares), lack - shares
}

// rankOffers puts first the tracks that the job keeps busy for the least extra time, and then those that it fits best.
func (b *Board) rankOffers(source int32, span timeline.Span) []offerScore {
	a := b.sources[source].bankBookings
	b.scores = b.scores[:0]
	for i, o := range b.offers {
		if o.source != source || o.shares == 0 {
			continue
		}
		r := offerScore{int64(o.added)<<31 + int64(max(0, a.last[o.track]-span.Until)), int32(i)}
		if b.Shares > 1 || len(b.scores) == 0 {
			b.scores = append(b.scores, r)
		} else if r.waste < b.scores[0].waste {
			b.scores[0] = r
		}
	}
	if len(b.scores) > 1 {
		slices.SortFunc(b.scores, func(x, y offerScore) int { return cmp.Or(cmp.Compare(x.waste, y.waste), int(x.offer-y.offer)) })
	}
	return b.scores
}

// claim takes from a copy of the ledger the idle node that a track needs to run on, and reports whether there was one.
func (b *Board) claim(a *bankBookings, track int32, span timeline.Span, copied *bool) bool {
	if !*copied {
		b.window.Copy(&a.idle, span)
		*copied = true
	}
	b.spans = a.tracks[track].Idle(b.spans[:0], span)
	if slices.ContainsFunc(b.spans, func(idle timeline.Span) bool { return b.window.Least(idle) < 1 }) {
		return false
	}
	for _, idle := range b.spans {
		b.window.Add(idle.From, idle.Until, -1)
	}
	return true
}

// takeFresh puts shares on idle nodes. Those that it leaves room on get empty tracks, since a track ties its jobs
// to one node, or once there are many, tracks that are empty by then.
func (b *Board) takeFresh(parts []Part, s *suitableBank, time, shares int32) []Part {
	if whole := shares / s.room * s.room; s.whole && shares > 0 {
		if b.exclusive {
			whole = shares
		}
		if whole > 0 {
			parts, shares = append(parts, Part{s.position, counted, whole, ceil.Div(whole, s.room), 0}), shares-whole
		}
	}
	if s.lone && shares > 0 {
		return append(parts, Part{s.position, 0, shares, 0, 0})
	}
	if len(s.tracks) < max(int(s.units), leastAsked) {
		time = b.now
	}
	for track := 0; shares > 0; track++ {
		if track < len(s.last) {
			track += b.simd.FirstFit(s.last[track:], s.last[track:], time, math.MinInt32, 0)
		}
		parts = append(parts, Part{s.position, int32(track), min(shares, s.room), 0, 0})
		shares -= min(shares, s.room)
	}
	return parts
}
