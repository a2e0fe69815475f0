// Package serial times a shop with features, such as setups, calendars, second resources or fixed starts. It takes the operations in the
// order of a solution. Each goes behind the last on its machine, at the first time at which its second resources have
// room for all of it, and around what is fixed. That takes nearly linear time.
package serial

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// None is no operation.
const None = -1

// Infeasible plus the time by which deadlines and fixed starts are missed is the cost of a solution that misses any.
const Infeasible = 1 << 62

// Decoder times solutions. It serves one goroutine at a time.
type Decoder struct {
	_ cpu.Pad
	*Pins
	// Of the last solution: each operation's times, the operation that it waited for last or None, and each job's end.
	Start, End []int64
	Cause      []int32
	Ends       []int64
	// Missed lists the operations that end past a deadline, or that something keeps from their fixed start.
	Missed []int32
	// Overrun sums the time by which they miss.
	Overrun int64

	earliest []int64
	machines []machineState
	booked   []resourceProfile
	_        cpu.Pad
}

type machineState struct {
	free         int64
	last, family int32
	pins         []pin // that it has not passed
	hours        *shop.Hours
	setting      window // of hours
	working      window // of its last choice's
}

// window is a stretch in which some hours are known to be open, which saves most searches of them.
type window struct {
	hours *shop.Hours
	shop.Period
}

func (w *window) work(hours *shop.Hours, from, length int64) (start, end int64) {
	if hours == nil || length == 0 || hours == w.hours && w.Start <= from && from+length <= w.End {
		return from, from + length
	}
	start, end = hours.Work(from, length)
	*w = window{hours, shop.Period{Start: end - 1, End: hours.Closes(end - 1)}}
	return start, end
}

// NewDecoder returns one that has timed nothing.
func NewDecoder(p *Pins) *Decoder {
	n := p.Len()
	d := &Decoder{
		Pins: p, Start: make([]int64, n), End: make([]int64, n), Cause: make([]int32, n), Ends: slices.Clone(p.Release),
		earliest: make([]int64, n), machines: make([]machineState, p.Machines()), booked: make([]resourceProfile, len(p.profiles)),
	}
	for op := range int32(n) {
		d.earliest[op] = p.Earliest(op)
	}
	return d
}

// Decode times a solution, and returns its cost. It moves the pinned operations to their own machines.
func (d *Decoder) Decode(s graph.Solution) int64 {
	for m := range d.machines {
		d.machines[m] = machineState{free: d.Problem().Now, last: None, family: shop.NoFamily, pins: d.byMachine[m], hours: d.MachineHours(int32(m))}
	}
	for r := range d.booked {
		d.booked[r] = resourceProfile{steps: append(d.booked[r].steps[:0], d.profiles[r].steps...)}
	}
	d.Missed, d.Overrun = d.Missed[:0], 0
	for _, op := range s.Order {
		ready, cause := d.earliest[op], int32(None)
		for _, pred := range d.Before.Of(op) {
			if d.End[pred] >= ready {
				ready, cause = d.End[pred], pred
			}
		}
		d.Cause[op] = cause
		pin := d.byOp[op]
		if pin == nil {
			d.book(op, s.Machine[op], ready)
			continue
		}
		d.Start[op], d.End[op], s.Machine[op] = pin.start, pin.end, pin.machine
		if ready > pin.start {
			d.miss(op, ready-pin.start)
		} else {
			d.Cause[op] = None
		}
	}
	for j := range d.Ends {
		if last := d.First[j+1] - 1; last >= d.First[j] {
			d.Ends[j] = d.End[last]
			if late := d.Ends[j] - d.Problem().Deadline(j); late > 0 {
				d.miss(last, late)
			}
		}
	}
	if d.Overrun > 0 {
		return Infeasible + d.Overrun
	}
	return d.Cost(d.Ends)
}

func (d *Decoder) miss(op int32, by int64) {
	d.Missed, d.Overrun = append(d.Missed, op), min(shop.MaxCost, d.Overrun+by)
}

// book books op behind the last operation of a machine, and behind any pins that it would be in the way of.
func (d *Decoder) book(op, number int32, ready int64) {
	m, c := &d.machines[number], d.Choice(op, number)
	var start, end int64
	for {
		_, setUp := m.setting.work(m.hours, m.free, c.Setup+d.Changeover(number, m.family, c.Family))
		if setUp > ready {
			d.Cause[op] = m.last
		}
		start, end = d.fit(op, c, &m.working, max(ready, setUp))
		if len(m.pins) == 0 || d.leavesRoom(c, end, &m.pins[0]) {
			break
		}
		passed := &m.pins[0]
		m.free, m.last, m.family, m.pins = max(m.free, passed.end), passed.op, passed.choice.Family, m.pins[1:]
	}
	d.Start[op], d.End[op], m.free, m.last, m.family = start, end, end, op, c.Family
	for _, need := range d.Needs(c) {
		p := &d.booked[need.Resource]
		p.book(op, start, end, need.Amount)
		p.latest = max(p.latest, start)
	}
}

// mostGaps is how many gaps in its second resources an operation tries, before it goes to the last that was filled.
const mostGaps = 64

// fit finds the first times from some time on at which a choice has its needs.
func (d *Decoder) fit(op int32, c *graph.Choice, w *window, from int64) (start, end int64) {
	needs := d.Needs(c)
	start, end = d.work(c, w, from)
	for i, gaps := 0, 0; i < len(needs); i++ {
		p := &d.booked[needs[i].Resource]
		if next := p.obstacle(start, end, needs[i].Amount); next != nil {
			from, d.Cause[op] = next.from, next.ender
			gaps++
			if gaps > mostGaps {
				from = max(from, p.latest)
			}
			start, end = d.work(c, w, from)
			i = -1
		}
	}
	return start, end
}

// work finds the first times from some time on at which a choice pauses whenever anything that it needs is closed.
func (d *Decoder) work(c *graph.Choice, w *window, from int64) (start, end int64) {
	hours, crew := d.Hours(c), d.CrewHours(c)
	start, end = w.work(hours, from, c.Duration)
	for at := start; crew != nil && at < end; {
		if back := crew.Instant(crew.Open(at)); back > at {
			start, end = w.work(hours, back, c.Duration)
			at = start
			continue
		}
		at = crew.Closes(at)
		if at < end {
			at = hours.Instant(hours.Open(at))
		}
	}
	return start, end
}

// Answer returns the times of a solution, its value and a bound in the problem's terms.
func (d *Decoder) Answer(solution graph.Solution, bound int64) shop.Answer {
	p, cost := d.Problem(), d.Decode(solution)
	s := &shop.Schedule{Resource: make([]int32, d.Len()), Start: slices.Clone(d.Start), End: slices.Clone(d.End)}
	instances := make([]int32, d.Len())
	for op, m := range solution.Machine {
		c := d.Choice(int32(op), m)
		s.Resource[op], instances[op] = p.Choices.Resource[c.Origin], m-c.From
	}
	if p.HasSetups() && slices.Max(instances) > 0 {
		s.Instance = instances
	}
	return shop.Answer{Schedule: s, Value: d.Value(cost), Bound: d.Value(bound)}
}

// Explain says what an Infeasible solution misses first, and which other jobs are in the way.
func (d *Decoder) Explain(solution graph.Solution) error {
	const mostNamed = 5
	d.Decode(solution)
	p, op := d.Problem(), d.Missed[0]
	job, when := int(d.Job[op]), p.Clock.Instant
	missed := fmt.Sprintf("job %.40q ends by its deadline of %s: in the best it ends at %s", p.Jobs.Name[job], when(min(p.Deadline(job), d.End[op])), when(d.End[op]))
	if d.byOp[op] != nil && d.Cause[op] != None {
		missed = fmt.Sprintf("%s is ready for its fixed start at %s: in the best it is at %s", p.Describe(op), when(d.Start[op]), when(d.End[d.Cause[op]]))
	}
	var others []string
	for _, cause := range d.Chain(nil, op) {
		if name := fmt.Sprintf("%.40q", p.Jobs.Name[d.Job[cause]]); int(d.Job[cause]) != job && len(others) < mostNamed && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	if others != nil {
		missed += ", after waiting for " + strings.Join(others, ", ")
	}
	return fmt.Errorf("no schedule was found in which %s; move a deadline or a fixed start, or search for longer", missed)
}

// Chain appends op, the operation that it waited for, and so on.
func (d *Decoder) Chain(ops []int32, op int32) []int32 {
	for left := d.Len(); op != None && left > 0; left-- { // around a fixed start that is missed, it may run in a circle
		ops, op = append(ops, op), d.Cause[op]
	}
	return ops
}
