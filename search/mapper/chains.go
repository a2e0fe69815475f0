package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
)

// These were tuned on generated matrices of up to 20,000 tasks, and matter little.
const (
	leastPenalty              = 0.8 // in the machine's rate
	penaltyStep, penaltyDecay = 0.1, 0.1
	tenure                    = 4
	movesPerClock             = 64
)

// chains is one worker's tabu search. It minimises the prices paid plus a penalty on each machine's work past an aim.
// A machine that stays overloaded has its penalty raised.
type chains struct {
	_      cpu.Pad
	random *engine.Random
	memory engine.Memory // of arcs
	rates  []float64     // what a unit of each machine's time is worth
	growth float64       // the share of itself that a penalty gains, besides its step
	paid   float64

	arcs     []arc
	first    []int32 // task i has the arcs first[i] to first[i+1]-1
	taken    []int32 // the arc of each task
	seats    []int32 // of each movable task among those of its machine
	machines []machineLoad
	pressed  []int32 // the machines that are overloaded, and perhaps some that no longer are
	kept     []int32 // the machine of each task in the walk's best assignment
	moved    []int32 // the tasks that have moved since that
	ins      []transfer
	_        cpu.Pad
}

// arc lets a task use a machine.
type arc struct {
	time, price   float64
	task, machine int32
}

type machineLoad struct {
	over, work, ready, penalty float64 // over is the work less the time from ready to the aim
	tasks                      int32
	movable                    []int32
	listed                     bool
}

// transfer is one task's part in a move.
type transfer struct {
	arc         int32
	left, price float64 // the time that it frees, and the change in its price
}

// load starts from an assignment. For each task, addArcs appends its present arc and then any others.
func (w *chains) load(random *engine.Random, from []int32, rates, ready []float64, addArcs func(task int, on int32)) {
	w.random, w.rates, w.paid = random, rates, 0
	w.arcs, w.first, w.taken, w.moved, w.kept = w.arcs[:0], w.first[:0], w.taken[:0], w.moved[:0], append(w.kept[:0], from...)
	w.machines, w.seats = slices.Grow(w.machines[:0], len(rates))[:len(rates)], slices.Grow(w.seats[:0], len(from))[:len(from)]
	for m, rate := range rates {
		w.machines[m] = machineLoad{ready: ready[m], penalty: leastPenalty * rate, movable: w.machines[m].movable[:0]}
	}
	for task, on := range from {
		first := len(w.arcs)
		w.first, w.taken = append(w.first, int32(first)), append(w.taken, int32(first))
		addArcs(task, on)
		m := &w.machines[on]
		m.work, m.tasks, w.paid = m.work+w.arcs[first].time, m.tasks+1, w.paid+w.arcs[first].price
		if len(w.arcs) > first+1 {
			w.seats[task], m.movable = int32(len(m.movable)), append(m.movable, int32(task))
		}
	}
	w.first = append(w.first, int32(len(w.arcs)))
	w.memory.Reset(len(w.arcs))
}

// hasArc reports whether the task that is being loaded may already use a machine.
func (w *chains) hasArc(machine int32) bool {
	return slices.ContainsFunc(w.arcs[w.first[len(w.first)-1]:], func(a arc) bool { return a.machine == machine })
}

// keep records the assignment as the walk's best.
func (w *chains) keep() {
	for _, task := range w.moved {
		w.kept[task] = w.arcs[w.taken[task]].machine
	}
	w.moved = w.moved[:0]
}

// allow sets how much work each machine may have.
func (w *chains) allow(work func(m int) float64) {
	w.pressed = w.pressed[:0]
	for i := range w.machines {
		m := &w.machines[i]
		m.over, m.listed = m.work-work(i), false
		w.watch(int32(i))
	}
}

func (w *chains) watch(i int32) {
	if m := &w.machines[i]; m.over > 0 && !m.listed {
		m.listed, w.pressed = true, append(w.pressed, i)
	}
}

// overloaded draws a machine that is past the aim, or returns -1.
func (w *chains) overloaded() int32 {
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
func (m *machineLoad) change(time float64) float64 {
	return m.penalty * (positive(m.over+time) - positive(m.over))
}

func positive(x float64) float64 { return (x + math.Abs(x)) / 2 }

// legs appends allowed moves of a machine's tasks: all, or those from a random place on if there are many.
func (w *chains) legs(legs []transfer, from int32) []transfer {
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
				legs = append(legs, transfer{a, now.time, w.arcs[a].price - now.price})
			}
		}
	}
	return legs
}

// relieve makes the best move that takes a task from a machine: a shift, or a chain in which the task displaces
// another, which may go back to the first machine.
func (w *chains) relieve(from int32) {
	source, chosen, least := &w.machines[from], [2]int32{-1, -1}, math.Inf(1)
	outs := w.legs(w.ins[:0], from)
	slices.SortFunc(outs, func(a, b transfer) int {
		return int(w.arcs[a.arc].machine-w.arcs[b.arc].machine)<<32 + int(a.arc-b.arc)
	})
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
		source.penalty += float64(penaltyStep*w.rates[from]) + float64(w.growth*source.penalty)
	}
	calm := w.random.Below(len(w.machines))
	w.machines[calm].penalty -= float64(penaltyDecay * (w.machines[calm].penalty - float64(leastPenalty*w.rates[calm])))
	for _, a := range chosen {
		if a >= 0 {
			w.apply(a)
		}
	}
}

func (w *chains) apply(a int32) {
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
	w.paid += to.price - from.price
	w.watch(to.machine)
	w.memory.Forbid(int(old), 1+w.random.Below(tenure))
}
