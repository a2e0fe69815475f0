package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
)

// cells is the most loads that a knapsack tells apart. With half as many, the tuning problems cost 0.01% more.
const cells = 512

// knapsack is a machine in a dive.
type knapsack struct {
	room float64
	bids []int32
}

// item is a bid in its knapsack's table.
type item struct {
	bid   *offering
	cells int
	part  float32 // the chance that the task comes, by what the other machines say
}

// gather lists a machine's live bids as items, and returns their time. A bid that no longer fits is given up, unless it
// is its task's last.
func (d *dive) gather(k *knapsack) (total float64) {
	const sure = 1e-6
	d.items = d.items[:0]
	live := k.bids[:0]
	for _, i := range k.bids {
		b := &d.bids[i]
		switch o := &d.open[b.open]; {
		case o.live == 0 || b.leaning == 0:
		case o.live == 1:
			d.settle(o, b)
		case b.time > k.room:
			b.leaning, o.live = 0, o.live-1
		default:
			others := b.leaning
			for j := o.first; j < o.end; j++ {
				if j != i {
					others += float64(d.bids[j].leaning * d.bids[j].fit)
				}
			}
			live, total = append(live, i), total+b.time
			d.items = append(d.items, item{bid: b, part: float32(min(1-sure, max(sure, b.leaning/others)))})
		}
	}
	k.bids = live
	return total
}

// measure gives each item its cells. It returns the time of a cell, the last that fits, and the most of any item.
func (d *dive) measure(span float64) (unit float64, last, widest int) {
	unit = max(span/(cells-1), 1e-300)
	if d.wholeTimes {
		unit = max(1, unit)
	}
	last = int(span/unit + 1e-6)
	for i := range d.items {
		it := &d.items[i]
		it.cells = int(min(float64(last+1), it.bid.time/unit+0.5))
		widest = max(widest, it.cells)
	}
	return unit, last, widest
}

// listen has a machine tell each of its bids how well it fits. One pass over the items finds the chance of each load
// before an item, and one back the weight of the ways to finish from there. Idle time at the end costs its rent.
func (d *dive) listen(m int) {
	const lanes, least, surest = asm.BlendLanes, asm.Trace * asm.Trace, 1e6
	k, simd := &d.knapsacks[m], d.run.Tuning().SIMD
	total := d.gather(k)
	if len(d.items) == 0 || k.room < 0 {
		return
	}
	unit, last, widest := d.measure(min(k.room, total))
	// Each row of the table has empty cells before it. The last, which holds the ways to finish, has them after it too.
	n, pad := (last/lanes+1)*lanes, (widest/lanes+1)*lanes
	stride := pad + n
	size := (len(d.items)+1)*stride + pad
	d.table = slices.Grow(d.table[:0], size)[:size]
	clear(d.table[:stride])
	d.table[pad] = 1
	for i, it := range d.items[:len(d.items)-1] {
		row, next := i*stride+pad, d.table[(i+1)*stride:]
		clear(next[:pad])
		simd.Blend(next[pad:stride], d.table[row:], d.table[row-it.cells:], it.part)
	}
	finish := d.table[len(d.items)*stride+pad:]
	clear(finish)
	for cell, weight, decay := last, 1.0, math.Exp(-d.Rents[m]*unit/d.temperature); cell >= 0 && weight > asm.Trace; cell-- {
		finish[cell], weight = float32(weight), weight*decay
	}
	for i := len(d.items) - 1; i >= 0; i-- {
		it := &d.items[i]
		without, with := simd.Weigh(d.table[i*stride+pad:][:n], finish, finish[it.cells:])
		odds, part := (float64(with)+least)/(float64(without)+least), float64(it.part)
		it.bid.expected = part * odds / (1 - part + float64(part*odds))
		it.bid.fit = math.Sqrt(it.bid.fit * min(surest, max(1/surest, odds))) // halfway, or the machines chase each other
		simd.Blend(finish[:n], finish, finish[it.cells:], it.part)
	}
	d.work += int64(len(d.items) * (n/lanes + bidWork))
}
