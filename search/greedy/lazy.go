package greedy

import (
	"sort"

	"github.com/gridsched/gridsched/internal/radix"
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// maxMin files each task under the machine on which it last ended first. Its end there bounds its first end from above,
// so a round looks again only at the tasks with the greatest bounds.
func (m *mapping) maxMin() {
	if m.Times == nil && m.Memory == nil { // the largest task ends last on every machine
		for order := new(radix.Sorter).OrderFloats(m.Size); len(order) > 0; {
			equals := sort.Search(len(order), func(i int) bool { return m.Size[order[i]] == m.Size[order[len(order)-1]] })
			if !m.inOrder(order[equals:]) {
				return
			}
			order = order[:equals]
		}
		return
	}
	filed, longest := make([]heap.Heap, m.Machines), make([]float64, m.Machines)
	settle := func(machine int) {
		longest[machine] = -tasks.Forbidden()
		if len(filed[machine]) > 0 {
			longest[machine] = m.Time(int(filed[machine][0].Item), machine)
		}
	}
	file := func(task, machine int) {
		filed[machine].Push(-heap.FloatKey(m.Time(task, machine)), int32(task))
		settle(machine)
	}
	for machine := range filed {
		settle(machine)
	}
	for task := range m.Tasks {
		if m.givesUp() {
			return
		}
		file(task, m.simd.Earliest(m.row(task), m.load))
	}
	for round, p := 0, newLookBudget(m.Tasks); m.goOn(round); p.looks-- {
		if p.looks < 0 && m.mayScan(p.left) {
			m.scan(MaxMin)
			return
		}
		from, latest := 0, -1.0
		for machine, load := range m.load {
			if end := load + longest[machine]; end > latest || end == latest && filed[machine][0].Item < filed[from][0].Item {
				from, latest = machine, end
			}
		}
		task := int(filed[from].Pop().Item)
		settle(from)
		if best := m.simd.Earliest(m.row(task), m.load); best != from {
			file(task, best)
		} else {
			m.assign(task, best)
			round++
			p.countRound()
		}
	}
}

// bestMachines is a task's two best machines when it was last looked at, and the end on its third.
type bestMachines struct {
	task, best, second          int32
	bestTime, secondTime, third float64
}

func (m *mapping) look(task int32) bestMachines {
	never := tasks.Forbidden()
	o, first, second := bestMachines{task: task, secondTime: never, bestTime: never, third: never}, never, never
	for machine, time := range m.row(int(task)) {
		switch end := m.load[machine] + time; {
		case end >= o.third:
		case end < first:
			o.third, second, first = second, first, end
			o.second, o.secondTime, o.best, o.bestTime = o.best, o.bestTime, int32(machine), time
		case end < second:
			o.third, second, o.second, o.secondTime = second, end, int32(machine), time
		default:
			o.third = end
		}
	}
	return o
}

// mostSuffered bounds a task's sufferage from above, since loads only grow. It is exact when its best machines have just been found.
func (o *bestMachines) mostSuffered(load []float64) float64 {
	a, b := load[o.best]+o.bestTime, load[o.second]+o.secondTime
	if a > b {
		a, b = b, a
	}
	if o.third < a {
		a = o.third
	}
	return b - a
}

// sufferage looks again only at the tasks whose bound beats the best of the round so far.
func (m *mapping) sufferage() {
	left := make([]bestMachines, m.Tasks)
	for task := range left {
		if m.givesUp() {
			return
		}
		left[task] = m.look(int32(task))
	}
	const boundMachines = 32 // a task's bound takes as long as a scan of so many of its times
	for round, p := 0, newLookBudget(m.Tasks); m.goOn(round); round++ {
		if (p.looks < 0 || m.Machines <= boundMachines) && m.mayScan(p.left) {
			m.scan(Sufferage)
			return
		}
		p.countRound()
		best, most := 0, -1.0
		beats := func(i int) bool {
			suffered := left[i].mostSuffered(m.load)
			return suffered > most || suffered == most && left[i].task < left[best].task
		}
		for i := range left {
			if beats(i) {
				if !m.goOn(round) {
					return
				}
				left[i] = m.look(left[i].task)
				p.looks--
				if beats(i) {
					best, most = i, left[i].mostSuffered(m.load)
				}
			}
		}
		m.assign(int(left[best].task), int(left[best].best))
		left[best], left = left[len(left)-1], left[:len(left)-1]
	}
}
