package nodeset

import (
	"math"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// A search of the banks of one kind of node asks at most leastAsked tracks, and askedForShare more for each share. Among fewer it is exact.
// Past manyTracks, where they are long and seldom in the cache, it asks fewer: on generated queues that planned as tightly.
const leastAsked, askedForShare, manyTracks = 64, 4, 512

// These take the place of the first two past manyTracks.
const leastAskedOfMany, askedForShareOfMany = leastAsked / 8, 2

// finder is the scratch of a search for a gap.
type finder struct {
	Demand
	duration  int32
	positions []int32 // of the banks to search
	sample    []int32
	sources   []suitableBank
	offers    []trackOffer // by source
	rises     []rise
	scaled    []timeline.Need
	scores    []offerScore
	window    timeline.Ledger
	left      int  // tracks that may yet be asked
	hurried   bool // the last search left tracks unasked
}

// suitableBank is a bank that suits the job.
type suitableBank struct {
	*bankBookings
	room  int32 // shares for each unit
	whole bool
	fresh int32 // the units that are idle throughout, at the time last tried
}

// trackOffer is what a track that is busy anyway could give the job.
type trackOffer struct {
	source, track int32
	start         int32 // the earliest from the time last tried
	added         int32 // seconds for which the job would keep the track busy alone
	shares        int32 // at the time last tried
}

// rise is a time from which a track might give so many more shares.
type rise struct{ time, shares int32 }

// Find returns a job's earliest start from from to by, or asm.NoGap, and appends its parts.
func (b *Board) Find(parts []Part, d Demand, duration, from, by int32) (start int32, _ []Part) {
	by, b.hurried = min(by, b.until-duration), false
	switch {
	case d.Terms == nil:
		return b.findAnywhere(parts, d, duration, from, by)
	case d.Compound():
		return b.findTogether(parts, d, duration, from, by)
	}
	return b.findUnderTerms(parts, d, duration, from, by)
}

// findAnywhere searches all banks, whatever the job's terms.
func (b *Board) findAnywhere(parts []Part, d Demand, duration, from, by int32) (start int32, _ []Part) {
	fromNow, like := from == b.now, b.recent.Demand == d && b.recent.duration <= duration
	if like && d.Terms != nil && len(b.Clusters) > 1 {
		like = false // its limits may have gained room in another cluster
	}
	if like {
		from = max(from, b.recent.start)
	}
	if from > by || len(b.bookings) == 0 {
		return asm.NoGap, parts
	}
	b.Demand, b.duration, b.positions = d, duration, b.everyBank[b.cluster]
	if len(b.positions) > manyBanks && by > b.now {
		b.sampleBanks(by)
	}
	start, parts = b.search(parts, from, by, like)
	if start == asm.NoGap && fromNow && by == b.now {
		b.recent = startBound{d, duration, by + 1, counted}
	}
	return start, parts
}

// Past manyBanks, as where each node has a reservation of its own, a search takes a sample of about sampledBanks.
const manyBanks, sampledBanks = 256, 128

// sampleBanks thins out the banks to search, unless those that are left could not hold the job many times over.
func (b *Board) sampleBanks(by int32) {
	const timesOver = 4
	stride, room := len(b.positions)/sampledBanks, int64(0)
	b.sample = b.sample[:0]
	for i := b.scatter(b.duration, by, stride); i < len(b.positions); i += stride {
		a := &b.bookings[b.positions[i]]
		shares, _ := b.room(a.bank, b.Size)
		b.sample, room = append(b.sample, b.positions[i]), room+int64(shares)*int64(a.units)
	}
	if room >= timesOver*int64(b.Shares) {
		b.positions, b.hurried = b.sample, true
	}
}

// scatter is a number below n that differs from one search to the next, and follows from the bookings alone.
func (b *Board) scatter(duration, by int32, n int) int {
	return int(uint64((uint32(b.booked)+uint32(duration)+uint32(by))*golden) * uint64(n) >> 32)
}

// golden spreads neighbouring numbers over all bits.
const golden = 0x9e3779b9

// Hurried reports whether the last Find may have missed an earlier gap, for the many tracks or banks. One with by at the present misses none.
func (b *Board) Hurried() bool { return b.hurried }

// search tries a time, and if the idle nodes and the tracks give too little, leaps to the first at which they might give enough.
func (b *Board) search(parts []Part, from, by int32, like bool) (int32, []Part) {
	fresh := b.gatherSources(from)
	by = min(by, fresh)
	if like && b.Shares == 1 && len(b.sources) == 1 && b.ridesAlong(from) {
		return from, append(parts, Part{b.sources[0].position, b.recent.track, 1, 0, 0})
	}
	time, by := b.gatherOffers(from, by)
	if b.Shares == 1 || len(b.sources) == 1 && len(b.offers) == 0 {
		time = min(time, fresh)
	} else {
		time = from
	}
	for time <= by {
		if lack := b.survey(time, by); lack > 0 {
			time = b.leap(time, lack)
			continue
		}
		if chosen := b.choose(parts, time); chosen != nil {
			return time, chosen
		}
		time = b.nextChange(time) // the tracks would take the same idle nodes as each other
	}
	return asm.NoGap, parts
}

// gatherSources returns the earliest start at which the idle nodes of one bank are enough.
func (b *Board) gatherSources(from int32) (fresh int32) {
	b.sources, fresh = b.sources[:0], asm.NoGap
	for _, position := range b.positions {
		a := &b.bookings[position]
		if room, whole := b.room(a.bank, b.Size); room > 0 {
			b.sources = append(b.sources, suitableBank{bankBookings: a, room: room, whole: whole})
			if units := ceil.Div(b.Shares, room); units <= a.units {
				fresh = min(fresh, a.idle.Gap(units, b.duration, from))
			}
		}
	}
	return fresh
}

// ridesAlong reports whether the track of the last like job takes this one too, without being busy for longer.
func (b *Board) ridesAlong(time int32) bool {
	a, track := b.sources[0].bankBookings, b.recent.track
	if track == counted || int(track) >= len(a.tracks) || b.sources[0].whole {
		return false
	}
	o := trackOffer{track: track}
	b.ask(&o, time, time)
	return o.start == time && o.added == 0
}

// gatherOffers asks the tracks whose summaries allow a start in time. It returns the earliest offer, and the latest start
// that is still of interest.
func (b *Board) gatherOffers(from, by int32) (earliest, _ int32) {
	b.offers, earliest = b.offers[:0], asm.NoGap
	for first, end := 0, 0; first < len(b.sources); first = end {
		s, tracks, units := &b.sources[first], 0, int32(0)
		for ; end < len(b.sources) && b.sources[end].nodeClass == s.nodeClass && b.sources[end].whole == s.whole; end++ {
			tracks, units = tracks+len(b.sources[end].tracks), units+b.sources[end].units
		}
		if tracks == 0 || s.whole && (!b.spread || b.exclusive) {
			continue
		}
		// Where not all tracks can be asked, jobs begin at different ones.
		shares, source, track := int(min(b.Shares, units)), first, 0
		b.left = leastAsked + askedForShare*shares
		if tracks > manyTracks {
			b.left = leastAskedOfMany + askedForShareOfMany*shares
		}
		if b.left < tracks {
			track = int(uint64((uint32(b.duration)+uint32(b.Shares))*golden) * uint64(tracks) >> 32)
		}
		for ; track >= len(b.sources[source].tracks); source++ {
			track -= len(b.sources[source].tracks)
		}
		for lap, n := 0, end-first; lap <= n && b.left > 0; lap++ {
			at := first + (source-first+lap)%n
			begin, stop := 0, len(b.sources[at].tracks)
			switch lap {
			case 0:
				begin = track
			case n:
				stop = track
			}
			earliest, by = b.askSome(at, begin, stop, from, earliest, by)
		}
		b.hurried = b.hurried || b.left == 0
	}
	return earliest, by
}

// askSome asks the tracks of a source from begin until stop, while any asking is left.
func (b *Board) askSome(source, begin, stop int, from, earliest, by int32) (_, _ int32) {
	a := b.sources[source].bankBookings
	for t := b.nextOpen(a, begin, stop, from, by); t < stop && b.left > 0; t = b.nextOpen(a, t+1, stop, from, by) {
		o := trackOffer{source: int32(source), track: int32(t)}
		b.ask(&o, from, by)
		if o.start <= by || by > b.now { // a start at once is never missed
			b.left--
		}
		if o.start <= by {
			b.offers, earliest = append(b.offers, o), min(earliest, o.start)
		}
		if b.Shares == 1 {
			by = min(by, o.start)
		}
	}
	return earliest, by
}

// nextOpen returns the first track in [t, end) whose summary allows a start from from to by, or end.
func (b *Board) nextOpen(a *bankBookings, t, end int, from, by int32) int {
	amount, reach := b.amounts[b.keyRow], by+b.duration-1
	for ; t < end; t++ {
		if amount > 0 && (a.opens[t] > reach || a.lessMost[t] > -amount) {
			t += b.simd.FirstFit(a.opens[t:end], a.lessMost[t:end], math.MinInt32, reach, -amount)
		}
		if t < end && a.last[t] > from && (amount == 0 || a.opens[t] <= by || a.afterIdle[t]) {
			return t
		}
	}
	return end
}

// ask gives an offer the earliest start from from to by that overlaps the track's other jobs, or asm.NoGap.
// Wherever the track would be idle without the job, the bank must have an idle node.
func (b *Board) ask(o *trackOffer, from, by int32) {
	a := b.sources[o.source].bankBookings
	track, last := a.tracks[o.track], a.last[o.track]
	o.start = asm.NoGap
next:
	for from < last {
		from = track.Gap(b.needs, b.duration, from)
		if from > by || from >= last {
			return
		}
		span := timeline.Span{From: from, Until: from + b.duration}
		if closed := a.closedWithin(span); !closed.Empty() {
			from = closed.Until
			continue
		}
		b.spans, o.added = track.Idle(b.spans[:0], span), 0
		for _, idle := range b.spans {
			if idle == span {
				from = max(from+1, track.NextBusy(from)-b.duration+1)
				continue next
			}
			if none := a.idle.NextBelow(1, idle); none.From < idle.Until {
				from = min(none.Until, idle.Until)
				continue next
			}
			o.added += idle.Until - idle.From
		}
		o.start = from
		return
	}
}

// survey returns how many shares are lacking at a time, if the tracks did not compete for idle nodes.
func (b *Board) survey(time, by int32) int32 {
	span, lack, kept := timeline.Span{From: time, Until: time + b.duration}, int64(b.Shares), b.offers[:0]
	for i := range b.sources {
		s := &b.sources[i]
		s.fresh = max(0, s.idle.Least(span))
		lack -= int64(s.fresh) * int64(s.room)
	}
	for _, o := range b.offers {
		if o.start < time {
			b.ask(&o, time, by)
		}
		if o.start > by {
			continue
		}
		o.shares = int32(byteOf(o.start == time))
		if o.shares > 0 && b.spread {
			o.shares = b.sources[o.source].tracks[o.track].Times(b.needs, span)
		}
		kept, lack = append(kept, o), lack-int64(o.shares)
	}
	b.offers = kept
	return int32(max(lack, 0))
}

// nextChange is the next time at which a ledger or an offer changes.
func (b *Board) nextChange(time int32) int32 {
	next := int32(asm.NoGap)
	for _, s := range b.sources {
		next = min(next, s.idle.NextChange(time))
	}
	for _, o := range b.offers {
		if o.start > time {
			next = min(next, o.start)
		} else {
			next = min(next, b.sources[o.source].tracks[o.track].NextChange(time))
		}
	}
	return next
}
