package nodeset

import (
	"slices"

	"github.com/gridsched/gridsched/kernel/timeline"
)

// Part is so many shares of a job in one bank: on a track, or counted as so many units of the ledger.
type Part struct{ bank, track, shares, units int32 }

// counted is the track of a part that has none.
const counted = -1

// closure is taken from a ledger while its bank is reserved. It is more than any ledger holds.
const closure = 1 << 30

// Board holds the bookings of one cluster. Its times are relative. The zero value is ready for Copy, and a Board must not move.
type Board struct {
	*layout
	accounts   []account // by bank
	now, until int32     // no job may end after until
	recent     bound

	owned []*track // those before used are in use, unless they are spare
	used  int
	spare []*track
	spans []timeline.Span // scratch
	finder
}

// account is the bookings of a bank.
type account struct {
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

// bound says that a job finds no gap before start.
type bound struct {
	Demand
	duration, start int32
	track           int32 // that the last such job was booked on
}

// reset empties the board.
func (b *Board) reset(l *layout, cluster int, now int32) {
	b.begin(l, len(l.banks[cluster]), now, timeline.Forever)
	for i, bank := range l.banks[cluster] {
		a := &b.accounts[i]
		a.bank = bank
		a.resize(0)
		a.idle.Reset(bank.units, now, l.simd)
		for _, span := range bank.closed {
			a.idle.Add(span.From, span.Until, -closure)
		}
	}
}

func (b *Board) begin(l *layout, banks int, now, until int32) {
	b.layout, b.now, b.until, b.recent, b.used, b.spare = l, now, until, bound{}, 0, b.spare[:0]
	if len(b.accounts) != banks {
		b.accounts = make([]account, banks)
	}
}

// Copy makes b a copy of other on which no job may end after until. It is cheap, since the two share their tracks:
// so other may go on only to book the jobs that b has booked too. A copy that is cut short must release no job.
func (b *Board) Copy(other *Board, until int32) {
	b.begin(other.layout, len(other.accounts), other.now, min(until, other.until))
	for i := range b.accounts {
		a, from := &b.accounts[i], &other.accounts[i]
		a.bank = from.bank
		a.idle.Copy(&from.idle, timeline.Span{Until: until})
		if len(a.tracks)+len(from.tracks) > 0 {
			a.copyTracks(from)
		}
	}
	b.recent = other.recent
}

func (a *account) copyTracks(from *account) {
	a.tracks, a.last, a.opens = append(a.tracks[:0], from.tracks...), append(a.last[:0], from.last...), append(a.opens[:0], from.opens...)
	a.lessMost, a.afterIdle = append(a.lessMost[:0], from.lessMost...), append(a.afterIdle[:0], from.afterIdle...)
}

// Clone makes b equal to other, and shares nothing that changes.
func (b *Board) Clone(other *Board) {
	b.begin(other.layout, len(other.accounts), other.now, other.until)
	for i := range b.accounts {
		a, from := &b.accounts[i], &other.accounts[i]
		a.bank, a.idle = from.bank, from.idle.Clone()
		a.copyTracks(from)
		for number := range a.tracks {
			b.writable(a, int32(number))
		}
	}
	b.recent = other.recent
}

// Advance forgets the time before now.
func (b *Board) Advance(now int32) {
	b.now = now
	for i := range b.accounts {
		a := &b.accounts[i]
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
func (a *account) resize(n int) {
	for len(a.tracks) < n {
		a.tracks, a.last, a.opens = append(a.tracks, nil), append(a.last, 0), append(a.opens, timeline.Forever)
		a.lessMost, a.afterIdle = append(a.lessMost, 0), append(a.afterIdle, false)
	}
	a.tracks, a.last, a.opens, a.lessMost, a.afterIdle = a.tracks[:n], a.last[:n], a.opens[:n], a.lessMost[:n], a.afterIdle[:n]
}

// writable returns a track that only this board uses.
func (b *Board) writable(a *account, number int32) *track {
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
	b.recent = bound{d, span.Until - span.From, span.From, parts[0].track}
}

// Release undoes Book for all or part of its span.
func (b *Board) Release(d Demand, parts []Part, span timeline.Span) {
	b.add(d, parts, span, 1)
	b.recent = bound{}
}

func (b *Board) add(d Demand, parts []Part, span timeline.Span, sign int32) {
	if span.From = max(span.From, b.now); span.Empty() {
		return
	}
	var debt debt
	for _, part := range parts {
		a := &b.accounts[part.bank]
		if part.track == counted {
			a.idle.Add(span.From, span.Until, sign*part.units)
			continue
		}
		t := b.writable(a, part.track)
		if sign < 0 {
			b.spans = t.Idle(b.spans[:0], span)
			t.Add(span.From, span.Until, d.needs, -part.shares)
			a.last[part.track] = max(a.last[part.track], span.Until)
		} else {
			t.Add(span.From, span.Until, d.needs, part.shares)
			b.spans = t.Idle(b.spans[:0], span)
			a.last[part.track] = t.Last()
		}
		o := t.Opening(b.keyRow)
		a.opens[part.track], a.lessMost[part.track], a.afterIdle[part.track] = o.First, -o.Most, o.AfterIdle
		for _, turned := range b.spans { // from idle to busy, or back
			debt.add(&a.idle, turned, sign)
		}
	}
	debt.settle()
}

// debt gathers changes to a ledger over one span, since a job's tracks mostly turn busy together.
type debt struct {
	ledger *timeline.Ledger
	span   timeline.Span
	amount int32
}

func (d *debt) add(ledger *timeline.Ledger, span timeline.Span, amount int32) {
	if ledger != d.ledger || span != d.span {
		d.settle()
		d.ledger, d.span = ledger, span
	}
	d.amount += amount
}

func (d *debt) settle() {
	if d.amount != 0 {
		d.ledger.Add(d.span.From, d.span.Until, d.amount)
		d.amount = 0
	}
}

// Units is what a job takes of the board's one ledger, if that is all there is to booking it, and otherwise 0.
func (b *Board) Units(d Demand) int32 {
	if len(b.accounts) != 1 {
		return 0
	}
	room, whole := b.room(b.accounts[0].bank, d.Size)
	if room == 0 || !whole || d.spread && !d.exclusive && !b.fluid {
		return 0
	}
	return ceilDiv(d.Shares, room)
}

// Ledger is where the jobs that have Units are booked. Free them through Count.
func (b *Board) Ledger() *timeline.Ledger { return &b.accounts[0].idle }

// Count frees units of the Ledger, or books them if they are negative.
func (b *Board) Count(span timeline.Span, units int32) {
	b.accounts[0].idle.Add(span.From, span.Until, units)
	b.recent.Size = nil
}

// CountedParts appends the parts of a job that has Units.
func CountedParts(parts []Part, d Demand, units int32) []Part {
	return append(parts, Part{0, counted, d.Shares, units})
}

// Effort is about how many times as long Find takes as filling a job into a lone ledger.
func (b *Board) Effort() int {
	const search, mostAsked = 8, 200
	tracks := 0
	for i := range b.accounts {
		tracks += len(b.accounts[i].tracks)
	}
	if tracks == 0 && len(b.accounts) <= 1 {
		return 1
	}
	return search*len(b.accounts) + min(tracks, mostAsked)
}

// Closed reports whether a reservation keeps a job off its parts within a span.
func (b *Board) Closed(parts []Part, span timeline.Span) bool {
	return slices.ContainsFunc(parts, func(part Part) bool { return !b.accounts[part.bank].closedWithin(span).Empty() })
}

// Holds reports whether the nodes that are in service could hold a job.
func (b *Board) Holds(d Demand) bool {
	lack := int64(d.Shares)
	return slices.ContainsFunc(b.accounts, func(a account) bool {
		room, _ := b.room(a.bank, d.Size)
		lack -= int64(room) * int64(a.units)
		return lack <= 0
	})
}
