package nodeset

import (
	"github.com/gridsched/gridsched/kernel/timeline"
)

// hold is what a reservation keeps of the node of a lone bank. The node's track is booked for the part of it that the jobs
// which may run in it have not taken, and the caps count that part.
type hold struct {
	name  string
	span  timeline.Span
	needs []timeline.Need
	first int32 // the cap of its first need
}

// shift frees what is left of a hold within a span, or for -1 books it.
func (b *Board) shift(a *bankBookings, h *hold, span timeline.Span, sign int32) {
	span = timeline.Span{From: max(span.From, h.span.From, b.now), Until: min(span.Until, h.span.Until, b.until)}
	for i := range h.needs {
		left := b.capped.ledgers[h.first+int32(i)]
		for from := span.From; from < span.Until; {
			step := timeline.Span{From: from, Until: min(left.NextChange(from), span.Until)}
			if amount := left.Least(step); amount > 0 {
				var pending pendingChange
				b.addToTrack(a, 0, []timeline.Need{{Row: h.needs[i].Row, Amount: amount}}, 1, step, sign, &pending)
				pending.settle()
			}
			from = step.Until
		}
	}
}

// lend frees what a reservation has left on a bank within a span, or for -1 takes it back.
func (b *Board) lend(a *bankBookings, name string, span timeline.Span, sign int32) {
	for i := 0; i < len(a.holds) && name != ""; i++ {
		if h := &a.holds[i]; h.name == name {
			b.shift(a, h, span, sign)
		}
	}
}

// addAlone is add for one part in a lone bank, whose jobs are all on track 0.
func (b *Board) addAlone(a *bankBookings, d Demand, part Part, span timeline.Span, sign int32) {
	needs, times, pass := d.needs, part.shares, ""
	if d.exclusive {
		needs, times = a.everything, 1
	}
	if d.Terms != nil {
		pass = d.pass
	}
	b.lend(a, pass, span, 1)
	var pending pendingChange
	b.addToTrack(a, 0, needs, times, span, sign, &pending)
	pending.settle()
	for _, h := range a.holds {
		for i := 0; i < len(h.needs) && h.name == pass && pass != ""; i++ {
			for _, need := range needs {
				if need.Row == h.needs[i].Row {
					b.charge(h.first+int32(i), span, sign*times*need.Amount)
				}
			}
		}
	}
	b.lend(a, pass, span, -1)
}
