package greedy

import (
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/internal/radix"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// minMin sorts the tasks once for each machine. A round then compares only each machine's shortest unplaced task.
func (m *mapping) minMin() {
	orders := m.sortColumns()
	// A head that has been placed since still bounds its machine's next, so it is replaced only when it might win.
	heads, times := slices.Repeat([]int32{unplaced}, m.Machines), make([]float64, m.Machines)
	for round := 0; m.goOn(round); round++ {
		best, least := 0, tasks.Forbidden()
		for machine, load := range m.load {
			if load+times[machine] > least {
				continue
			}
			if head := heads[machine]; head == unplaced || m.machine[head] != unplaced {
				heads[machine], times[machine] = m.next(&orders[machine], machine)
			}
			if end := load + times[machine]; end < least || end == least && heads[machine] < heads[best] {
				best, least = machine, end
			}
		}
		m.assign(int(heads[best]), best)
	}
}

// next takes from a machine's order the first task that is unplaced and allowed.
func (m *mapping) next(order *[]int32, machine int) (task int32, time float64) {
	for i, task := range *order {
		if m.machine[task] == unplaced {
			if time := m.Time(int(task), machine); time != tasks.Forbidden() {
				*order = (*order)[i+1:]
				return task, time
			}
		}
	}
	*order = nil
	return 0, tasks.Forbidden()
}

// sortColumns returns each machine's tasks, shortest first. Workers copy the columns of one cache line at a time.
// Machines that differ only in speed share one order.
func (m *mapping) sortColumns() [][]int32 {
	const perCacheLine, nanosecondsEach = 8, 10
	n, orders := m.Tasks, make([][]int32, m.Machines)
	if m.Times == nil {
		shared := new(radix.Sorter).OrderFloats(m.Size)
		return slices.Repeat([][]int32{shared}, m.Machines)
	}
	tiles := ceil.Div(m.Machines, perCacheLine)
	workers := m.run.Workers(tiles, int64(n)*perCacheLine*nanosecondsEach)
	sorters, columns := make([]radix.Sorter, workers), make([][]float64, workers)
	m.run.Round(tiles, int64(n)*perCacheLine*nanosecondsEach, func(worker, tile int) {
		if m.run.Interrupted() {
			return
		}
		first, width := tile*perCacheLine, min(perCacheLine, m.Machines-tile*perCacheLine)
		copies := slices.Grow(columns[worker][:0], n*width)[:n*width]
		for task := range n {
			for i, time := range m.Times[task*m.Machines+first:][:width] {
				copies[i*n+task] = time
			}
		}
		for i := range width {
			orders[first+i] = sorters[worker].OrderFloats(copies[i*n:][:n])
		}
		columns[worker] = copies
	})
	return orders
}
