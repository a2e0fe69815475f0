package planner

import "slices"

// order is a list of bookings, one array per field. Filling a board in this order gives these starts.
type order struct {
	slots, units, durations, starts []int32
}

func (o *order) len() int { return len(o.slots) }

func (o *order) set(other *order) {
	o.slots, o.units = append(o.slots[:0], other.slots...), append(o.units[:0], other.units...)
	o.durations, o.starts = append(o.durations[:0], other.durations...), append(o.starts[:0], other.starts...)
}

func (o *order) append(slot, units, duration, start int32) {
	o.slots, o.units = append(o.slots, slot), append(o.units, units)
	o.durations, o.starts = append(o.durations, duration), append(o.starts, start)
}

func (o *order) delete(from, to int) {
	o.slots, o.units = slices.Delete(o.slots, from, to), slices.Delete(o.units, from, to)
	o.durations, o.starts = slices.Delete(o.durations, from, to), slices.Delete(o.starts, from, to)
}

// move takes the booking at from out of the list and puts it back at to.
func (o *order) move(from, to int) {
	shift(o.slots, from, to)
	shift(o.units, from, to)
	shift(o.durations, from, to)
	shift(o.starts, from, to)
}

// sort orders the bookings from first on by start, keeping ties in order. They are expected to be nearly sorted.
func (o *order) sort(first int) {
	slots, starts := o.slots, o.starts[:len(o.slots)]
	units, durations := o.units[:len(slots)], o.durations[:len(slots)]
	for i := max(first, 1); i < len(starts); i++ {
		if starts[i-1] <= starts[i] {
			continue
		}
		slot, amount, duration, start := slots[i], units[i], durations[i], starts[i]
		k := i
		for ; k > 0 && starts[k-1] > start; k-- {
			slots[k], units[k], durations[k], starts[k] = slots[k-1], units[k-1], durations[k-1], starts[k-1]
		}
		slots[k], units[k], durations[k], starts[k] = slot, amount, duration, start
	}
}

// sortBy orders the bookings by their slots, keeping ties in order.
func (o *order) sortBy(compare func(a, b int32) int) {
	positions := make([]int, o.len())
	for i := range positions {
		positions[i] = i
	}
	slices.SortStableFunc(positions, func(a, b int) int { return compare(o.slots[a], o.slots[b]) })
	var sorted order
	for _, i := range positions {
		sorted.append(o.slots[i], o.units[i], o.durations[i], o.starts[i])
	}
	o.set(&sorted)
}

func shift[T int32 | float32](s []T, from, to int) {
	value := s[from]
	if from < to {
		copy(s[from:], s[from+1:to+1])
	} else {
		copy(s[to+1:], s[to:from])
	}
	s[to] = value
}
