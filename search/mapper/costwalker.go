package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
)

// costWalker is the tabu search for a cost. It swings between assignments that keep the limits and cheaper ones that do not.
type costWalker struct{ chains }

// walk returns the best assignment within the limits that it meets, if any, and the iterations that it used.
// Its penalties begin at a multiple of the usual ones.
func (w *costWalker) walk(t *thrift, random *engine.Random, from []int32, limit int64, strictness float64) (best found, used int64) {
	w.prepare(t, random, from)
	for m := range w.machines {
		w.machines[m].penalty *= strictness
	}
	record := math.Inf(1)
	for ; used%movesPerClock != 0 || used == 0 || !t.run.Interrupted(); used++ {
		m := w.overloaded()
		if m < 0 {
			if w.paid < record {
				record = w.paid
				w.keep()
			}
			m = int32(random.Below(t.Machines))
		}
		if used >= limit || t.isEnough(record) {
			break
		}
		w.relieve(m)
	}
	used += 1 + int64(t.Tasks/40) // for setting up
	if math.IsInf(record, 1) {
		return found{cost: record}, used
	}
	return t.find(slices.Clone(w.kept)), used
}

func (w *costWalker) prepare(t *thrift, random *engine.Random, from []int32) {
	// The excess prices of a better assignment sum to less than the gap, and seldom does one take much of it.
	dearest := t.cost - t.level
	if t.fastest == nil {
		dearest *= min(1, math.Pow(dearestSpan, random.Uniform())/float64(t.Machines))
	}
	w.growth = 0.05 // without it, a tiny overload is never worth mending
	w.load(random, from, t.rates, t.ReadyTimes(), func(task int, on int32) {
		add := func(c loads.Choice) {
			w.arcs = append(w.arcs, arc{c.Time, t.Cost(task, int(c.Machine), c.Time), int32(task), c.Machine})
		}
		add(loads.Choice{Time: t.Time(task, int(on)), Machine: on})
		for i, c := range t.lists.Of(task) {
			if c.Machine != on && c.Time <= t.Longest[c.Machine] && t.excess(task, i) <= dearest {
				add(c)
			}
		}
		for i := 0; t.fastest != nil && i < t.fastest.Width; i++ {
			if c := t.fastest.Of(task)[i]; c.Time <= t.Longest[c.Machine] && !w.hasArc(c.Machine) {
				add(c)
			}
		}
	})
	w.allow(func(m int) float64 { return t.room[m] })
}
