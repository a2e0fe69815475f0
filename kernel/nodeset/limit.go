package nodeset

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// jobsRow stands for a limit's number of jobs.
const jobsRow = -1

// quota is one amount of a limit.
type quota struct {
	limit, resource string
	row             int
	amount, unit    int64 // its cap counts so many of the resource as one
}

// limit has the positions of a limit's amounts among the machine's caps and guarantees.
type limit struct{ caps, guarantees []int32 }

// charge is so much of a cap.
type charge struct{ cap, amount int32 }

// Claim is so much of one of the machine's Guarantees.
type Claim struct {
	Guarantee int32
	Amount    int64
}

func (m *Machine) addLimits(limits []batch.Limit) error {
	m.limits = make(map[string]limit, len(limits))
	for _, l := range limits {
		_, taken := m.limits[l.Name]
		switch err := errors.Join(l.Resources.Validate(), l.Guaranteed.Validate()); {
		case err != nil:
			return fmt.Errorf("limit %q: %w", l.Name, err)
		case taken || l.Name == "":
			return fmt.Errorf("limit %q: give each limit its own name", l.Name)
		case l.Jobs != nil && *l.Jobs < 0:
			return fmt.Errorf("limit %q: it allows %d jobs; give 0 or more", l.Name, *l.Jobs)
		}
		positions := limit{m.addQuotas(&m.caps, l.Name, l.Resources), m.addQuotas(&m.guarantees, l.Name, l.Guaranteed)}
		if l.Jobs != nil {
			positions.caps, m.caps = append(positions.caps, int32(len(m.caps))), append(m.caps, quota{l.Name, "jobs", jobsRow, int64(min(*l.Jobs, batch.MaxAmount)), 1})
			l.Jobs = new(*l.Jobs)
		}
		l.Resources, l.Guaranteed = maps.Clone(l.Resources), maps.Clone(l.Guaranteed)
		m.limits[l.Name], m.Limits = positions, append(m.Limits, l)
	}
	return nil
}

func (m *Machine) addQuotas(all *[]quota, limit string, amounts batch.Resources) (positions []int32) {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if row := slices.Index(m.Resources, name); row >= 0 {
			positions, *all = append(positions, int32(len(*all))), append(*all, quota{limit, name, row, amounts[name], unitFor(amounts[name])})
		}
	}
	return positions
}

// HasLimit reports whether there is one of that name.
func (m *Machine) HasLimit(name string) bool {
	_, known := m.limits[name]
	return known
}

// Guarantees returns the amount of each.
func (m *Machine) Guarantees() (amounts []int64) {
	for _, q := range m.guarantees {
		amounts = append(amounts, q.amount)
	}
	return amounts
}

// chargesOf returns what a job that holds a total takes of its limits.
func (m *Machine) chargesOf(names []string, total []int64) (charges []charge, claims []Claim, _ error) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		l, known := m.limits[name]
		if !known {
			return nil, nil, unknownError(fmt.Sprintf("there is no limit %q", name))
		}
		for _, position := range l.caps {
			q, amount := &m.caps[position], int32(1)
			if q.row != jobsRow {
				amount = scaledWithin(total[q.row], q.amount, q.unit)
			}
			if amount > 0 {
				charges = append(charges, charge{position, amount})
			}
		}
		for _, position := range l.guarantees {
			if amount := total[m.guarantees[position].row]; amount > 0 {
				claims = append(claims, Claim{position, amount})
			}
		}
	}
	return charges, claims, nil
}

// OverLimit names a limit that every form of a job's demand exceeds on its own, or returns "".
func (m *Machine) OverLimit(d Demand) (cause string) {
	for _, form := range d.Forms() {
		if form.Terms == nil {
			return ""
		}
		i := slices.IndexFunc(form.charges, func(c charge) bool { return int64(c.amount) > m.caps[c.cap].amount/m.caps[c.cap].unit })
		if i < 0 {
			return ""
		}
		q := &m.caps[form.charges[i].cap]
		cause = fmt.Sprintf("it needs more than the %d %s that the limit %q allows", q.amount, q.resource, q.limit)
	}
	return cause
}

// caps has a ledger for each amount of each limit, and then for what is left of each hold. All of a fleet's boards share one set.
// A copy shares each ledger with its source until it writes to it.
type caps struct {
	ledgers []*capLedger
	owned   []*capLedger // those before used are in use
	used    int
}

type capLedger struct {
	timeline.Ledger
	owner *caps
}

func (c *caps) newLedger() *capLedger {
	if c.used == len(c.owned) {
		c.owned = append(c.owned, &capLedger{owner: c})
	}
	c.used++
	return c.owned[c.used-1]
}

func (c *caps) reset(l *bankLayout, now int32) {
	c.ledgers, c.used = c.ledgers[:0], 0
	add := func(amount int32) {
		ledger := c.newLedger()
		ledger.Reset(amount, now, l.simd)
		c.ledgers = append(c.ledgers, ledger)
	}
	for _, q := range l.caps {
		add(int32(q.amount / q.unit))
	}
	for _, amount := range l.held {
		add(amount)
	}
}

func (c *caps) copy(other *caps) { c.ledgers, c.used = append(c.ledgers[:0], other.ledgers...), 0 }

func (c *caps) clone(other *caps) {
	c.copy(other)
	for i, from := range c.ledgers {
		c.ledgers[i] = c.newLedger()
		c.ledgers[i].Ledger = from.Clone()
	}
}

// charge frees an amount of a cap for a span, or takes it if it is negative.
func (b *Board) charge(position int32, span timeline.Span, amount int32) {
	ledger := b.capped.ledgers[position]
	if ledger.owner != b.capped {
		shared := ledger
		ledger = b.capped.newLedger()
		ledger.Copy(&shared.Ledger, timeline.Span{Until: b.until})
		b.capped.ledgers[position] = ledger
	}
	ledger.Advance(b.now)
	ledger.Add(span.From, span.Until, amount)
}

// UnderLimits returns the earliest start, not before from, at which a simple demand's limits have room for it, or asm.NoGap.
func (b *Board) UnderLimits(d Demand, duration, from int32) int32 {
	for i, agreed := 0, 0; d.Terms != nil && agreed < len(d.charges) && from != asm.NoGap; i = (i + 1) % len(d.charges) {
		c := d.charges[i]
		agreed++
		if start := b.capped.ledgers[c.cap].Gap(c.amount, duration, from); start > from {
			from, agreed = start, 1
		}
	}
	return from
}

// Limited reports whether some limit lacks room, within a span, for a job in the forms of its parts.
func (b *Board) Limited(d Demand, parts []Part, span timeline.Span) bool {
	if d.Terms == nil || span.Empty() {
		return false
	}
	sums := map[int32]int64{}
	for form := range Split(parts) {
		for i, simple := 0, d.Form(form); simple.Terms != nil && i < len(simple.charges); i++ {
			c := simple.charges[i]
			sums[c.cap] += int64(c.amount)
			if int64(b.capped.ledgers[c.cap].Least(span)) < sums[c.cap] {
				return true
			}
		}
	}
	return false
}
