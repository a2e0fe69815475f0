package nodeset

import (
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// Part is so many shares of a job in one bank: on a track, or counted as so many units of the ledger.
// It belongs to one form of the job's demand.
type Part struct{ bank, track, shares, units, form int32 }

// counted is the track of a part that has none.
const counted = -1

// closure is taken from a ledger while its bank is reserved. It is more than any ledger holds.
const closure = 1 << 30

// Board holds the bookings of one cluster. Its times are relative. The zero value is ready for Copy, and a Board must not move.
type Board struct {
	*bankLayout
	cluster    int
	bookings   []bankBookings // by bank
	capped     *caps          // its own, or those that a fleet's boards share
	ownCaps    caps
	now, until int32 // no job may end after until
	recent     startBound
	booked     int32 // calls that book, less those that release

	owned []*track // those before used are in use, unless they are spare
	used  int
	spare []*track
	spans []timeline.Span // scratch
	finder
}

// bankBookings is the bookings of a bank.
type bankBookings struct {
	*bank
	idle   timeline.Ledger
	tracks []*track
	// A summary of each track. One whose last booking has ended is empty, and must not be read.
	last, opens, lessMost []int32 // lessMost is minus the most that it has free of the key row
	afterIdle             []bool
}

// track is shared between a board and its copies until one of them writes to it.
type track struct {
	timeline.Track
	owner *Board
}

// startBound says that a job finds no gap before start.
type startBound struct {
	Demand
	duration, start int32
	track           int32 // that the last such job was booked on
}

// newBoards returns boards that share their caps.
func newBoards(clusters int) []*Board {
	boards := make([]*Board, clusters)
	for i := range boards {
		boards[i] = &Board{cluster: i}
		boards[i].capped = &boards[0].ownCaps
	}
	return boards
}

// reset empties the board, apart from its caps, and books the reservations if it is told to.
func (b *Board) reset(l *bankLayout, now int32, reserved bool) {
	b.begin(l, len(l.banks[b.cluster]), now, timeline.Forever)
	b.booked = 0
	for i, bank := range l.banks[b.cluster] {
		a := &b.bookings[i]
		a.bank = bank
		a.resize(0)
		a.idle.Reset(bank.units, now, l.simd)
		if !reserved {
			a.bank = new(*bank)
			a.closed, a.holds = nil, nil
		}
		for _, span := range a.closed {
			a.idle.Add(span.From, span.Until, -closure)
		}
		for i := range a.holds {
			b.shift(a, &a.holds[i], a.holds[i].span, -1)
		}
	}
}

func (b *Board) begin(l *bankLayout, banks int, now, until int32) {
	b.bankLayout, b.now, b.until, b.recent, b.used, b.spare = l, now, until, startBound{}, 0, b.spare[:0]
	if len(b.bookings) != banks {
		b.bookings = make([]bankBookings, banks)
	}
}

// Copy makes b a copy of other on which no job may end after until. It is cheap, since the two share their tracks:
// so other may go on only to book the jobs that b has booked too. A copy that is cut short may release only what it has booked itself.
func (b *Board) Copy(other *Board, until int32) {
	b.begin(other.bankLayout, len(other.bookings), other.now, min(until, other.until))
	b.cluster, b.capped = other.cluster, &b.ownCaps
	b.ownCaps.copy(other.capped)
	for i := range b.bookings {
		a, from := &b.bookings[i], &other.bookings[i]
		a.bank = from.bank
		a.idle.Copy(&from.idle, timeline.Span{Until: until})
		if len(a.tracks)+len(from.tracks) > 0 {
			a.copyTracks(from)
		}
	}
	b.recent, b.booked = other.recent, other.booked
}

func (a *bankBookings) copyTracks(from *bankBookings) {
	a.tracks, a.last, a.opens = append(a.tracks[:0], from.tracks...), append(a.last[:0], from.last...), append(a.opens[:0], from.opens...)
	a.lessMost, a.afterIdle = append(a.lessMost[:0], from.lessMost...), append(a.afterIdle[:0], from.afterIdle...)
}

// Clone makes b equal to other, and shares nothing that changes.
func (b *Board) Clone(other *Board) {
	b.begin(other.bankLayout, len(other.bookings), other.now, other.until)
	b.cluster, b.capped = other.cluster, &b.ownCaps
	b.ownCaps.clone(other.capped)
	for i := range b.bookings {
		a, from := &b.bookings[i], &other.bookings[i]
		a.bank, a.idle = from.bank, from.idle.Clone()
		a.copyTracks(from)
		for number := range a.tracks {
			b.writable(a, int32(number))
		}
	}
	b.recent, b.booked = other.recent, other.booked
}

// Advance forgets the time before now.
func (b *Board) Advance(now int32) {
	b.now = now
	for i := range b.bookings {
		a := &b.bookings[i]
		a.idle.Advance(now)
		for n := len(a.tracks) - 1; n >= 0 && a.last[n] <= now; n-- {
			if t := a.tracks[n]; t != nil && t.owner == b {
				b.spare = append(b.spare, t)
			}
			a.resize(n)
		}
	}
}

// resize drops tracks, or adds empty ones.
func (a *bankBookings) resize(n int) {
	for len(a.tracks) < n {
		a.tracks, a.last, a.opens = append(a.tracks, nil), append(a.last, 0), append(a.opens, timeline.Forever)
		a.lessMost, a.afterIdle = append(a.lessMost, 0), append(a.afterIdle, false)
	}
	a.tracks, a.last, a.opens, a.lessMost, a.afterIdle = a.tracks[:n], a.last[:n], a.opens[:n], a.lessMost[:n], a.afterIdle[:n]
}

// writable returns a track that only this board uses.
func (b *Board) writable(a *bankBookings, number int32) *track {
	if int(number) >= len(a.tracks) {
		a.resize(int(number) + 1)
	}
	old := a.tracks[number]
	t := old
	if t == nil || t.owner != b {
		t = b.newTrack()
		a.tracks[number] = t
	}
	if a.last[number] <= b.now {
		t.Reset(a.capacity, b.now, b.simd)
		return t
	}
	if t != old {
		t.Copy(&old.Track, b.until)
	}
	t.Advance(b.now)
	return t
}

func (b *Board) newTrack() (t *track) {
	if last := len(b.spare) - 1; last >= 0 {
		t, b.spare = b.spare[last], b.spare[:last]
		return t
	}
	if b.used == len(b.owned) {
		b.owned = append(b.owned, &track{owner: b})
	}
	b.used++
	return b.owned[b.used-1]
}

// Book takes a job's parts for a span, whether or not they are free.
func (b *Board) Book(d Demand, parts []Part, span timeline.Span) { b.add(d, parts, span, -1) }

// BookEarliest is Book for what Find gave when it searched from the present. That shortens the search for a like job.
func (b *Board) BookEarliest(d Demand, parts []Part, span timeline.Span) {
	b.add(d, parts, span, -1)
	b.recent = startBound{d, span.Until - span.From, span.From, parts[0].track}
}

// Release undoes Book for all or part of its span.
func (b *Board) Release(d Demand, parts []Part, span timeline.Span) {
	b.add(d, parts, span, 1)
	b.recent = startBound{}
}

func (b *Board) add(d Demand, parts []Part, span timeline.Span, sign int32) {
	span.From = max(span.From, b.now)
	if span.Empty() {
		return
	}
	if d.Compound() {
		for form, parts := range Split(parts) {
			b.add(d.forms[form], parts, span, sign)
		}
		return
	}
	for i := 0; d.Terms != nil && i < len(d.charges); i++ {
		b.charge(d.charges[i].cap, span, sign*d.charges[i].amount)
	}
	b.booked -= sign
	var pending pendingChange
	for _, part := range parts {
		switch a := &b.bookings[part.bank]; {
		case a.lone:
			b.addAlone(a, d, part, span, sign)
		case part.track == counted:
			a.idle.Add(span.From, span.Until, sign*part.units)
		default:
			b.addToTrack(a, part.track, d.needs, part.shares, span, sign, &pending)
		}
	}
	pending.settle()
}

// addToTrack frees needs so many times over, or for -1 books them.
func (b *Board) addToTrack(a *bankBookings, number int32, needs []timeline.Need, times int32, span timeline.Span, sign int32, pending *pendingChange) {
	t := b.writable(a, number)
	if sign < 0 {
		b.spans = t.Idle(b.spans[:0], span)
		t.Add(span.From, span.Until, needs, -times)
		a.last[number] = max(a.last[number], span.Until)
	} else {
		t.Add(span.From, span.Until, needs, times)
		b.spans = t.Idle(b.spans[:0], span)
		if a.last[number] <= b.until {
			a.last[number] = t.Last()
		}
	}
	o := t.Opening(b.keyRow)
	a.opens[number], a.lessMost[number], a.afterIdle[number] = o.First, -o.Most, o.AfterIdle
	for _, turned := range b.spans { // from idle to busy, or back
		pending.add(&a.idle, turned, sign)
	}
}

// pendingChange gathers changes to a ledger over one span, since a job's tracks mostly turn busy together.
type pendingChange struct {
	ledger *timeline.Ledger
	span   timeline.Span
	amount int32
}

func (d *pendingChange) add(ledger *timeline.Ledger, span timeline.Span, amount int32) {
	if ledger != d.ledger || span != d.span {
		d.settle()
		d.ledger, d.span = ledger, span
	}
	d.amount += amount
}

func (d *pendingChange) settle() {
	if d.amount != 0 {
		d.ledger.Add(d.span.From, d.span.Until, d.amount)
		d.amount = 0
	}
}

// Units is what a job takes of the board's one ledger, if that is all there is to booking it, and otherwise 0.
func (b *Board) Units(d Demand) int32 {
	if len(b.bookings) != 1 || d.Terms != nil || b.bookings[0].lone {
		return 0
	}
	room, whole := b.room(b.bookings[0].bank, d.Size)
	if room == 0 || !whole || d.spread && !d.exclusive && !b.fluid {
		return 0
	}
	return ceil.Div(d.Shares, room)
}

// Ledger is where the jobs that have Units are booked. Free them through Count.
func (b *Board) Ledger() *timeline.Ledger { return &b.bookings[0].idle }

// Count frees units of the Ledger, or books them if they are negative.
func (b *Board) Count(span timeline.Span, units int32) {
	b.bookings[0].idle.Add(span.From, span.Until, units)
	b.recent.Size = nil
}

// CountedParts appends the parts of a job that has Units.
func CountedParts(parts []Part, d Demand, units int32) []Part {
	return append(parts, Part{0, counted, d.Shares, units, 0})
}

func (b *Board) tracks() (tracks int) {
	for i := range b.bookings {
		tracks += len(b.bookings[i].tracks)
	}
	return tracks
}

// Effort is about how many times as long Find takes as filling a job into a lone ledger.
func (b *Board) Effort() int {
	const search, limited, mostAsked, stepsAsTrack = 8, 4, 200, 64
	tracks, steps := b.tracks(), 0
	for i := range b.bookings {
		if a := &b.bookings[i]; len(a.tracks) == 1 && a.busy(0, b.now) { // a pool of several resources, whose one track holds every job
			steps += a.tracks[0].Steps()
		}
	}
	if tracks == 0 && len(b.bookings) <= 1 {
		return 1 + limited*min(len(b.caps), 1)
	}
	return search*len(b.bookings) + min(tracks+steps/stepsAsTrack, mostAsked)
}

// Closed reports whether a reservation keeps a job off its parts within a span.
func (b *Board) Closed(parts []Part, span timeline.Span) bool {
	return slices.ContainsFunc(parts, func(part Part) bool { return !b.bookings[part.bank].closedWithin(span).Empty() })
}

// holds reports whether the nodes that are in service could hold a demand without terms.
func (b *Board) holds(d Demand) bool {
	lack := int64(d.Shares)
	return slices.ContainsFunc(b.bookings, func(a bankBookings) bool {
		room, _ := b.room(a.bank, d.Size)
		lack -= int64(room) * int64(a.units)
		return lack <= 0
	})
}
