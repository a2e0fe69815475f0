package mapper

import (
	"math"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
)

// These were tuned on generated matrices of up to 20,000 tasks. Only the first two matter much.
const (
	dearestShare, dearestSpan = 0.15, 20 // an arc's excess price is at most from 0.15 to 3 times a machine's share of the gap
	aimBelow                  = 0.01     // of the gap
	tornTasks                 = 2        // 16 was several times slower to close the gap
)

// walker is the tabu search for a makespan. It aims just below its best.
type walker struct {
	chains
	*makespan
}

// walk returns the best assignment that it meets within the given moves, which is valid until the next walk, and how
// many it made.
func (w *walker) walk(m *makespan, random *engine.Random, from found, limit int64) (best []int32, made int64) {
	w.makespan = m
	w.prepare(random, from)
	for record := w.aim(); made < limit && !w.isClose(record) && (made%movesPerClock != 0 || !w.run.Interrupted()); made++ {
		if from := w.overloaded(); from >= 0 {
			w.relieve(from)
		} else {
			record = w.aim()
		}
	}
	return w.kept, made
}

func (w *walker) prepare(random *engine.Random, from found) {
	// The excess prices of a better assignment sum to less than the gap, and seldom does one take much of it.
	dearest := from.cost - w.level
	if w.fastest == nil {
		scale := math.Pow(dearestSpan, random.Uniform())
		dearest *= min(1, dearestShare*scale/float64(w.Machines))
		if w.Tasks >= manyTasks { // a move looks at few tasks, so only some dozens on each machine should be torn
			dearest = min(dearest, tornTasks*scale*w.mean*float64(w.Machines)/float64(w.Tasks))
		}
	}
	w.load(random, from.machine, w.weights, w.ReadyTimes(), func(task int, on int32) {
		add := func(c loads.Choice) {
			w.arcs = append(w.arcs, arc{c.Time, w.weights[c.Machine] * c.Time, int32(task), c.Machine})
		}
		add(loads.Choice{Time: w.Time(task, int(on)), Machine: on})
		cheapest := w.lists.Of(task)[0]
		for _, c := range w.lists.Of(task) {
			if c.Machine != on && w.fits(c) && float64(w.weights[c.Machine]*c.Time)-float64(w.weights[cheapest.Machine]*cheapest.Time) <= dearest {
				add(c)
			}
		}
		for i := 0; w.fastest != nil && i < w.fastest.Width; i++ {
			if c := w.fastest.Of(task)[i]; w.fits(c) && !w.hasArc(c.Machine) {
				add(c)
			}
		}
	})
}

// aim records the assignment as the walk's best, aims below it, and returns its makespan.
func (w *walker) aim() (record float64) {
	w.keep()
	for m := range w.machines {
		if w.machines[m].tasks > 0 {
			record = max(record, w.machines[m].ready+w.machines[m].work)
		}
	}
	aim := record - float64((record-w.bound)*aimBelow)
	w.allow(func(m int) float64 { return max(0, aim-w.machines[m].ready) })
	return record
}
