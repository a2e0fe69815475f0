package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/search"
)

// These were tuned on generated matrices of up to 20,000 tasks. Only the first two matter much.
const (
	dearestShare, dearestSpan = 0.15, 20 // an arc's excess price is at most from 0.15 to 3 times a machine's share of the gap
	leastPenalty              = 0.8      // in the machine's weight
	penaltyStep, penaltyDecay = 0.1, 0.1
	aimBelow                  = 0.01 // of the gap
	tornTasks                 = 2    // 16 was several times slower to close the gap
	tenure                    = 4
)

// walker is one worker's tabu search for a makespan. It aims just below its best, and minimises the prices paid plus a
// penalty on each machine's work past that aim. A machine that stays overloaded has its penalty raised.
type walker struct {
	_ cpu.Pad
	*makespan
	random *search.Random
	memory search.Memory // of arcs

	arcs     []arc
	first    []int32 // task i has the arcs first[i] to first[i+1]-1
	taken    []int32 // the arc of each task
	seats    []int32 // of each movable task among those of its machine
	machines []machine
	pressed  []int32 // the machines that are overloaded, and perhaps some that no longer are
	kept     []int32 // the machine of each task in the walk's best assignment
	moved    []int32 // the tasks that have moved since that
	ins      []leg
	_        cpu.Pad
}

// arc lets a task use a machine.
type arc struct {
	time, price   float64
	task, machine int32
}

type machine struct {
	over, work, ready, penalty float64 // over is the work less the time from ready to the aim
	tasks                      int32
	movable                    []int32
	listed                     bool
}

// leg is one task's part in a move.
type leg struct {
	arc         int32
	left, price float64 // the time that it frees, and the change in its price
}

// walk returns the best assignment that it meets within the given moves, which is valid until the next walk, and how
// many it made.
func (w *walker) walk(m *makespan, random *search.Random, from found, limit int64) (best []int32, made int64) {
	const movesPerClock = 64
	w.makespan, w.random = m, random
	w.load(from)
	for record := w.aim(); made < limit && !w.isClose(record) && (made%movesPerClock != 0 || !w.run.Interrupted()); made++ {
		if from := w.overloaded(); from >= 0 {
			w.relieve(from)
		} else {
			record = w.aim()
		}
	}
	return w.kept, made
}

func (w *walker) load(from found) {
	w.arcs, w.first, w.taken, w.moved, w.kept = slices.Grow(w.arcs[:0], len(w.lists.Choices)), w.first[:0], w.taken[:0], w.moved[:0], append(w.kept[:0], from.machine...)
	w.machines, w.seats = slices.Grow(w.machines[:0], w.Machines)[:w.Machines], slices.Grow(w.seats[:0], w.Tasks)[:w.Tasks]
	for m, ready := range w.ReadyTimes() {
		w.machines[m] = machine{ready: ready, penalty: leastPenalty * w.weights[m], movable: w.machines[m].movable[:0]}
	}
	// The excess prices of a better assignment sum to less than the gap, and seldom does one take much of it.
	dearest := from.cost - w.level
	if w.fastest == nil {
		scale := math.Pow(dearestSpan, w.random.Uniform())
		dearest *= min(1, dearestShare*scale/float64(w.Machines))
		if w.Tasks >= manyTasks { // a move looks at few tasks, so only some dozens on each machine should be torn
			dearest = min(dearest, tornTasks*scale*w.mean*float64(w.Machines)/float64(w.Tasks))
		}
	}
	for task, on := range from.machine {
		first := int32(len(w.arcs))
		w.first, w.taken = append(w.first, first), append(w.taken, first)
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
			c := w.fastest.Of(task)[i]
			if w.fits(c) && !slices.ContainsFunc(w.arcs[first:], func(a arc) bool { return a.machine == c.Machine }) {
				add(c)
			}
		}
		m := &w.machines[on]
		if m.work, m.tasks = m.work+w.arcs[first].time, m.tasks+1; len(w.arcs) > int(first)+1 {
			w.seats[task], m.movable = int32(len(m.movable)), append(m.movable, int32(task))
		}
	}
	w.first = append(w.first, int32(len(w.arcs)))
	w.memory.Reset(len(w.arcs))
}

// aim records the assignment as the walk's best, aims below it, and returns its makespan.
func (w *walker) aim() (record float64) {
	for _, task := range w.moved {
		w.kept[task] = w.arcs[w.taken[task]].machine
	}
	for m := range w.machines {
		if w.machines[m].tasks > 0 {
			record = max(record, w.machines[m].ready+w.machines[m].work)
		}
	}
	aim := record - float64((record-w.bound)*aimBelow)
	w.moved, w.pressed = w.moved[:0], w.pressed[:0]
	for i := range w.machines {
		m := &w.machines[i]
		m.over, m.listed = m.work-max(0, aim-m.ready), false
		w.watch(int32(i))
	}
	return record
}

func (w *walker) watch(i int32) {
	if m := &w.machines[i]; m.over > 0 && !m.listed {
		m.listed, w.pressed = true, append(w.pressed, i)
	}
}

// overloaded draws a machine that is past the aim, or returns -1.
func (w *walker) overloaded() int32 {
	for len(w.pressed) > 0 {
		i := w.random.Below(len(w.pressed))
		m := &w.machines[w.pressed[i]]
		if m.over > 0 && m.tasks > 0 {
			return w.pressed[i]
		}
		m.listed, w.pressed[i] = false, w.pressed[len(w.pressed)-1]
		w.pressed = w.pressed[:len(w.pressed)-1]
	}
	return -1
}

// change is what adding time to a machine does to its penalty.
func (m *machine) change(time float64) float64 {
	return m.penalty * (positive(m.over+time) - positive(m.over))
}

func positive(x float64) float64 { return (x + math.Abs(x)) / 2 }

// legs appends allowed moves of a machine's tasks: all, or those from a random place on if there are many.
func (w *walker) legs(legs []leg, from int32) []leg {
	const most = 40
	movable, end := w.machines[from].movable, len(legs)+most
	for i, at := 0, w.random.Below(len(movable)); i < len(movable) && len(legs) < end; i, at = i+1, at+1 {
		if at == len(movable) {
			at = 0
		}
		task := movable[at]
		now := &w.arcs[w.taken[task]]
		for a := w.first[task]; a < w.first[task+1]; a++ {
			if a != w.taken[task] && !w.memory.Forbidden(int(a)) {
				legs = append(legs, leg{a, now.time, w.arcs[a].price - now.price})
			}
		}
	}
	return legs
}

// relieve makes the best move that takes a task from a machine: a shift, or a chain in which the task displaces
// another, which may go back to the first machine.
func (w *walker) relieve(from int32) {
	source, chosen, least := &w.machines[from], [2]int32{-1, -1}, math.Inf(1)
	outs := w.legs(w.ins[:0], from)
	slices.SortFunc(outs, func(a, b leg) int { return int(w.arcs[a.arc].machine-w.arcs[b.arc].machine)<<32 + int(a.arc-b.arc) })
	all, via := outs, int32(-1)
	for _, out := range outs {
		a := &w.arcs[out.arc]
		if a.machine != via {
			via, all = a.machine, w.legs(all[:len(outs)], a.machine)
			for i := range all[len(outs):] { // add what the displaced task does where it lands, unless that is the source
				if next := &all[len(outs)+i]; w.arcs[next.arc].machine != from {
					next.price += w.machines[w.arcs[next.arc].machine].change(w.arcs[next.arc].time)
				}
			}
		}
		middle, relief := &w.machines[via], source.change(-out.left)
		if cost := out.price + relief + middle.change(a.time); cost < least {
			chosen, least = [2]int32{out.arc, -1}, cost
		}
		for _, next := range all[len(outs):] {
			cost, b := out.price+next.price+middle.change(a.time-next.left), &w.arcs[next.arc]
			if cost+relief >= least {
				continue
			}
			if b.machine == from {
				cost += source.change(b.time - out.left)
			} else {
				cost += relief
			}
			if cost < least {
				chosen, least = [2]int32{out.arc, next.arc}, cost
			}
		}
	}
	w.ins = all
	w.memory.Tick()
	if least >= 0 {
		source.penalty += float64(penaltyStep * w.weights[from])
	}
	calm := w.random.Below(w.Machines)
	w.machines[calm].penalty -= float64(penaltyDecay * (w.machines[calm].penalty - float64(leastPenalty*w.weights[calm])))
	for _, a := range chosen {
		if a >= 0 {
			w.apply(a)
		}
	}
}

func (w *walker) apply(a int32) {
	to := &w.arcs[a]
	old := w.taken[to.task]
	from, source, target := &w.arcs[old], &w.machines[w.arcs[old].machine], &w.machines[to.machine]
	last := len(source.movable) - 1
	seat, neighbour := w.seats[to.task], source.movable[last]
	source.movable[seat], w.seats[neighbour] = neighbour, seat
	w.seats[to.task] = int32(len(target.movable))
	source.movable, source.tasks, source.work, source.over = source.movable[:last], source.tasks-1, source.work-from.time, source.over-from.time
	target.movable, target.tasks, target.work, target.over = append(target.movable, to.task), target.tasks+1, target.work+to.time, target.over+to.time
	w.taken[to.task], w.moved = a, append(w.moved, to.task)
	w.watch(to.machine)
	w.memory.Forbid(int(old), 1+w.random.Below(tenure))
}
