package nodeset

import (
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// Earliest returns the first start, not before from, at which a job's own parts are free, or asm.NoGap.
func (b *Board) Earliest(d Demand, parts []Part, duration, from int32) int32 {
	if part := parts[0]; len(parts) == 1 && part.track == counted && d.Terms == nil {
		return b.bookings[part.bank].idle.Gap(part.units, duration, from)
	}
	for from <= b.until-duration {
		clash := b.clash(d, parts, timeline.Span{From: from, Until: from + duration})
		if clash.Empty() {
			return from
		}
		from = b.notBefore(d, parts, duration, clash.Until)
	}
	return asm.NoGap
}

// notBefore leaps over the times at which a track lacks room, or the first bank lacks the nodes for the parts that are on their own.
func (b *Board) notBefore(d Demand, parts []Part, duration, from int32) int32 {
	if d.Compound() || d.Terms != nil && d.pass != "" {
		return from
	}
	var alone int32
	for _, part := range parts {
		a := &b.bookings[part.bank]
		if a.busy(part.track, from) {
			from = a.tracks[part.track].Gap(b.times(d.Size, part.shares), duration, from)
		}
		if part.bank == parts[0].bank && !a.busy(part.track, from) {
			alone += max(part.units, 1)
		}
	}
	if alone > 0 && from != asm.NoGap {
		from = b.bookings[parts[0].bank].idle.Gap(alone, duration, from)
	}
	return b.UnderLimits(d, duration, from)
}

// busy reports whether a track has a booking at or after a time.
func (a *bankBookings) busy(track, time int32) bool {
	return track != counted && int(track) < len(a.last) && a.last[track] > time
}

// Latest returns the last start from from to by at which a job's own parts are free, or else from.
func (b *Board) Latest(d Demand, parts []Part, duration, from, by int32) int32 {
	if part := parts[0]; len(parts) == 1 && part.track == counted && d.Terms == nil {
		return max(from, b.bookings[part.bank].idle.LastGap(part.units, duration, by))
	}
	for by = min(by, b.until-duration); by > from; {
		clash := b.clash(d, parts, timeline.Span{From: by, Until: by + duration})
		if clash.Empty() {
			return by
		}
		by = clash.From - duration
	}
	return from
}

// clash returns a time that meets a span and in which the parts are not free, or an empty span.
func (b *Board) clash(d Demand, parts []Part, span timeline.Span) timeline.Span {
	if d.Compound() {
		return b.clashTogether(d, parts, span)
	}
	pass := ""
	if d.Terms != nil {
		pass = d.pass
		for _, c := range d.charges {
			if short := shortWithin(&b.capped.ledgers[c.cap].Ledger, c.amount, span); !short.Empty() {
				return short
			}
		}
	}
	for len(parts) > 0 {
		a, n := &b.bookings[parts[0].bank], 1
		for n < len(parts) && parts[n].bank == parts[0].bank {
			n++
		}
		b.lend(a, pass, timeline.Span{Until: b.until}, 1)
		clash := b.clashIn(a, d, parts[:n], span)
		b.lend(a, pass, timeline.Span{Until: b.until}, -1)
		if !clash.Empty() {
			return clash
		}
		parts = parts[n:]
	}
	return timeline.Span{}
}

// clashTogether books each member before it looks at the next, since they may need the same room.
func (b *Board) clashTogether(d Demand, parts []Part, span timeline.Span) (clash timeline.Span) {
	booked := 0
	for form, own := range Split(parts) {
		clash = b.clash(d.forms[form], own, span)
		if !clash.Empty() || booked+len(own) == len(parts) {
			break
		}
		b.add(d, own, span, -1)
		booked += len(own)
	}
	b.add(d, parts[:booked], span, 1)
	if booked > 0 && clash.Until == span.Until { // the members themselves have cut it short
		clash.Until = max(clash.Until, b.steadyUntil(d, parts, span.Until-1))
	}
	return clash
}

// steadyUntil returns the first change after a time in anything that a job's parts draw on.
func (b *Board) steadyUntil(d Demand, parts []Part, time int32) int32 {
	next := b.until
	for _, part := range parts {
		a, simple := &b.bookings[part.bank], d.Form(part.form)
		next = min(next, a.idle.NextChange(time))
		if a.lone {
			part.track = 0
		}
		if a.busy(part.track, time) {
			next = min(next, a.tracks[part.track].NextChange(time))
		}
		for i := 0; simple.Terms != nil && i < len(simple.charges); i++ {
			next = min(next, b.capped.ledgers[simple.charges[i].cap].NextChange(time))
		}
		for _, h := range a.holds {
			for i := range h.needs {
				next = min(next, b.capped.ledgers[h.first+int32(i)].NextChange(time))
			}
		}
	}
	return next
}

func (b *Board) clashIn(a *bankBookings, d Demand, parts []Part, span timeline.Span) timeline.Span {
	if closed := a.closedWithin(span); !closed.Empty() {
		return closed
	}
	var throughout int32 // the idle nodes that are needed for the whole span
	b.spans = b.spans[:0]
	for _, part := range parts {
		switch {
		case part.track == counted:
			throughout += part.units
		case !a.busy(part.track, span.From):
			throughout++
		default:
			track := a.tracks[part.track]
			if lacking := track.Lacking(b.times(d.Size, part.shares), span); !lacking.Empty() {
				return lacking
			}
			b.spans = track.Idle(b.spans, span)
		}
	}
	need, when := throughout+int32(len(b.spans)), span
	if throughout == 0 && need > 0 {
		when = b.spans[0]
	}
	if !slices.ContainsFunc(b.spans, func(idle timeline.Span) bool { return idle != when }) {
		short := shortWithin(&a.idle, need, when)
		if len(b.spans) > 0 {
			short.Until = min(short.Until, when.Until) // after that the tracks may need no idle node
		}
		return short
	}
	b.window.Copy(&a.idle, span)
	for _, idle := range b.spans {
		b.window.Add(idle.From, idle.Until, -1)
	}
	short := shortWithin(&b.window, throughout, span)
	short.Until = min(short.Until, span.Until)
	return short
}

// shortWithin returns the first time within a span at which a ledger lacks an amount, or an empty span.
func shortWithin(l *timeline.Ledger, amount int32, span timeline.Span) timeline.Span {
	if short := l.NextBelow(amount, span); short.From < span.Until {
		return short.Span
	}
	return timeline.Span{}
}
