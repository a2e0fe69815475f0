package greedy

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/kernel/heap"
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
		m.place(int(heads[best]), best)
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
	const line, nanosecondsEach = 8, 10
	n, orders := m.Tasks, make([][]int32, m.Machines)
	if m.Times == nil {
		shared := new(Sorter).Ascending(m.Size)
		return slices.Repeat([][]int32{shared}, m.Machines)
	}
	tiles := (m.Machines + line - 1) / line
	workers := m.run.Workers(tiles, int64(n)*line*nanosecondsEach)
	sorters, columns := make([]Sorter, workers), make([][]float64, workers)
	m.run.Round(workers, tiles, func(worker, tile int) {
		if m.run.Interrupted() {
			return
		}
		first, width := tile*line, min(line, m.Machines-tile*line)
		copies := slices.Grow(columns[worker][:0], n*width)[:n*width]
		for task := range n {
			for i, time := range m.Times[task*m.Machines+first:][:width] {
				copies[i*n+task] = time
			}
		}
		for i := range width {
			orders[first+i] = sorters[worker].Ascending(copies[i*n:][:n])
		}
		columns[worker] = copies
	})
	return orders
}

// Sorter is scratch space for sorting.
type Sorter struct{ entries, spare []uint64 }

// Ascending returns the indexes of values that are not negative, from the least, and among equals from the first.
// It is a radix sort on their leading bits, which is several times faster than the library's comparison sort.
func (s *Sorter) Ascending(values []float64) []int32 {
	const digit, digits, indexBits = 11, 3, 31
	n := len(values)
	from, to := slices.Grow(s.entries[:0], n)[:n], slices.Grow(s.spare[:0], n)[:n]
	var counts [digits][1 << digit]int32
	for i, value := range values {
		lead := uint64(heap.FloatKey(value)) >> (63 - digit*digits)
		from[i] = lead<<indexBits | uint64(i)
		for d := range counts {
			counts[d][lead>>(d*digit)%(1<<digit)]++
		}
	}
	for d := range counts {
		starts, at := &counts[d], int32(0)
		for i, count := range starts {
			starts[i], at = at, at+count
		}
		for _, entry := range from {
			start := &starts[entry>>(indexBits+d*digit)%(1<<digit)]
			to[*start] = entry
			*start++
		}
		from, to = to, from
	}
	order := make([]int32, n)
	for i, first := 0, 0; i < n; i++ {
		order[i] = int32(from[i] % (1 << indexBits))
		if i+1 == n || from[i+1]>>indexBits != from[i]>>indexBits {
			if i > first {
				slices.SortStableFunc(order[first:i+1], func(a, b int32) int { return cmp.Compare(values[a], values[b]) })
			}
			first = i + 1
		}
	}
	s.entries, s.spare = from, to
	return order
}
