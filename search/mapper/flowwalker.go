package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
)

const (
	flowSweeps        = 100 // how often a walk looks at each task
	looksPerIteration = 16
)

// flowWalker is a tabu search for flowtime. It sweeps over the tasks and makes each move that gains. After a sweep
// without one it makes the move that loses least, and holds those tasks in place for a few sweeps.
type flowWalker struct {
	*solver
	lists   *loads.Lists
	random  *engine.Random
	memory  engine.Memory // of tasks
	stacks  []stack
	machine []int32
}

// flowMove takes a task to a machine, and perhaps another from there in its place.
type flowMove struct {
	task, to, other int32
	change          float64
}

// walk returns the best assignment that it meets, and how many times it has looked at a task.
func (w *flowWalker) walk(limit int64) (best []int32, used int64) {
	const tasksPerClock, tenure = 256, 6
	w.memory.Reset(w.Tasks)
	least, change, noise := 0.0, 0.0, w.cost*1e-13
	for best = w.best; used < limit && !w.run.Interrupted(); w.memory.Tick() {
		mildest, gained, first := flowMove{change: math.Inf(1)}, false, w.random.Below(w.Tasks)
		for i := 0; i < w.Tasks && used < limit && (i%tasksPerClock != 0 || !w.run.Interrupted()); i, used = i+1, used+1 {
			if m := w.bestMove(int32((first+i)%w.Tasks), least-change-noise); m.change < -noise {
				change, gained = change+w.apply(m), true
			} else if m.change < mildest.change {
				mildest = m
			}
		}
		if change < least-noise {
			best, least = slices.Clone(w.machine), change
		}
		if !gained && !math.IsInf(mildest.change, 1) {
			change += w.apply(mildest)
			w.memory.Forbid(int(mildest.task), 2+w.random.Below(tenure))
			w.memory.Forbid(int(mildest.other), 2+w.random.Below(tenure))
		}
	}
	return best, used
}

// bestMove tries a task on each of its machines, alone and in exchange for its nearest in time there.
// A task that is held may move only for a change below record.
func (w *flowWalker) bestMove(task int32, record float64) flowMove {
	const nearest = 2 // on either side
	from := int(w.machine[task])
	best, own := flowMove{change: math.Inf(1)}, w.Time(int(task), from)
	consider := func(m flowMove) {
		if m.change < best.change && (m.change < record || !w.memory.Forbidden(int(m.task)) && !w.memory.Forbidden(int(m.other))) {
			best = m
		}
	}
	saved, _ := w.stacks[from].added(own)
	for _, c := range w.lists.Of(int(task)) {
		if int(c.Machine) == from || math.IsInf(c.Time, 1) {
			continue
		}
		l := &w.stacks[c.Machine]
		added, place := l.added(c.Time)
		shift := added - saved + own
		consider(flowMove{task, c.Machine, task, shift})
		for i := max(0, place-nearest); i < min(len(l.tasks), place+nearest); i++ {
			theirs, back := l.times[i], w.Time(int(l.tasks[i]), from)
			returned, _ := w.stacks[from].added(back)
			freed := l.ready + l.sums[i] + float64(theirs*float64(len(l.tasks)-i))
			consider(flowMove{task, c.Machine, l.tasks[i], shift + returned - min(back, own) - freed - min(theirs, c.Time)})
		}
	}
	return best
}

func (w *flowWalker) apply(m flowMove) (change float64) {
	if from := w.machine[m.task]; m.other != m.task {
		w.shift(m.other, from)
	}
	w.shift(m.task, m.to)
	return m.change
}

func (w *flowWalker) shift(task, to int32) {
	l := &w.stacks[w.machine[task]]
	_, place := l.added(w.Time(int(task), int(w.machine[task])))
	place += slices.Index(l.tasks[place:], task)
	l.tasks, l.times = slices.Delete(l.tasks, place, place+1), slices.Delete(l.times, place, place+1)
	l.sum(place)

	l, w.machine[task] = &w.stacks[to], to
	time := w.Time(int(task), int(to))
	_, place = l.added(time)
	l.tasks, l.times = slices.Insert(l.tasks, place, task), slices.Insert(l.times, place, time)
	l.sum(place)
}
