package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/loads"
)

// These were tuned with those of the islands. Each dive draws its own temperature and haste from the ranges.
const (
	coldestDive, heatSpan = 0.5, 3    // in the usual temperature
	leastHaste, hasteSpan = 0.0005, 5 // what the power of the beliefs gains in each sweep
	wholeHaste            = 0.3       // a dive over all machines takes more care
	warmSweeps            = 5         // before any task leans
	slight                = 1e-3      // a belief, beside the task's strongest, that is given up
	jitter                = 0.3       // of beliefs, which breaks ties
	fewestNear, nearSpan  = 4, 8      // machines in a dive that is not over all
	mostOpen              = 48        // tasks from each machine
	workPerIteration      = 2000      // in vectors of a table
	bidWork               = 20
)

// dive assigns some tasks afresh, by belief propagation. At a temperature, an assignment within the limits has the
// weight exp(-cost / temperature). Each machine sums over all the ways to fill it, as a knapsack, and so tells each task how
// well it fits there. The tasks lean ever more to what they believe, until each has one machine left.
type dive struct {
	_ cpu.Pad
	*thrift
	random      *engine.Random
	temperature float64
	machine     []int32
	open        []openTask
	bids        []offering
	knapsacks   []knapsack
	table       []float32
	items       []item
	work        int64
	_           cpu.Pad
}

// openTask has the bids from first to before end, of which so many are live. It is placed when none is.
type openTask struct{ task, first, end, live int32 }

// offering is a machine that an open task may take. The task's belief in it is leaning × fit.
type offering struct {
	time          float64
	leaning       float64 // 0 once it is given up
	fit           float64 // the machine's odds on having the task
	expected      float64 // the chance of that, when the machine last looked
	open, machine int32
}

// search returns an assignment, which may break limits, and the iterations that it used. It hurries to keep near the limit.
func (d *dive) search(t *thrift, random *engine.Random, from *assessment, whole bool, limit int64) ([]int32, int64) {
	d.thrift, d.random, d.work, d.machine = t, random, int64(2*t.Tasks), append(d.machine[:0], from.machine...)
	d.temperature = max(t.heat*coldestDive*math.Pow(heatSpan, random.Uniform()), 1e-200)
	haste := leastHaste * math.Pow(hasteSpan, random.Uniform())
	switch size := fewestNear + random.Below(nearSpan); {
	case whole:
		haste *= wholeHaste
		d.release(slices.Repeat([]bool{true}, t.Machines), 0)
	case size >= t.Machines: // it would end as the last one did, unless some tasks stay
		d.release(slices.Repeat([]bool{true}, t.Machines), random.Uniform()/2)
	default:
		d.release(d.drawMachines(from, size), 0)
	}
	// A dive takes about 3.5 / √haste sweeps, with a third of its bids live.
	sweeps := float64(min(limit, t.run.Forecast(iterationTime)/8)) * workPerIteration / float64(1+len(d.bids)*(bidWork+cells/16)/3)
	haste = max(haste, 12/max(100, sweeps*sweeps))
	for sweep := 0; d.lean(haste * float64(max(0, sweep-warmSweeps))); sweep++ {
		if sweep > 0 {
			d.tilt()
		}
		for m := range d.knapsacks {
			if m%rowsPerClock == 0 && t.run.Interrupted() {
				return from.machine, 1
			}
			d.listen(m)
		}
	}
	return d.machine, 1 + d.work/workPerIteration
}

// drawMachines begins with a wasteful machine, and adds some to which the tasks could cheaply go.
func (d *dive) drawMachines(from *assessment, size int) []bool {
	const draws, triesForEach = 4, 100
	near, first := make([]bool, d.Machines), d.random.Below(d.Machines)
	for range draws - 1 {
		if m := d.random.Below(d.Machines); from.waste[m] > from.waste[first] {
			first = m
		}
	}
	near[first] = true
	for n, tries := 1, 0; n < size && tries < triesForEach*d.Machines; tries++ {
		task := d.random.Below(d.Tasks)
		if !near[d.machine[task]] {
			continue
		}
		if m := d.lists.Of(task)[d.random.Below(2)].Machine; !near[m] {
			near[m], n = true, n+1
		}
	}
	return near
}

// release opens the tasks that are torn between the near machines, but for a share that stays.
func (d *dive) release(near []bool, staying float64) {
	d.open, d.bids = d.open[:0], d.bids[:0]
	d.knapsacks = slices.Grow(d.knapsacks[:0], d.Machines)[:d.Machines]
	for m, room := range d.room {
		d.knapsacks[m] = knapsack{room, d.knapsacks[m].bids[:0]}
	}
	opened := make([]int, d.Machines)
	for i, at := 0, d.random.Below(d.Tasks); i < d.Tasks; i++ {
		task := (at + i) % d.Tasks
		on, first := d.machine[task], len(d.bids)
		own := loads.Choice{Time: d.Time(task, int(on)), Machine: on}
		if near[on] && (opened[on] < mostOpen || opened[on] < 2*mostOpen && d.overpays(task, own)) && d.random.Uniform() >= staying {
			d.addBids(task, own, near)
		}
		if len(d.bids) < first+2 {
			d.bids = d.bids[:first]
			d.knapsacks[on].room -= own.Time
			continue
		}
		for b := first; b < len(d.bids); b++ {
			k := &d.knapsacks[d.bids[b].machine]
			k.bids = append(k.bids, int32(b))
		}
		d.open = append(d.open, openTask{int32(task), int32(first), int32(len(d.bids)), int32(len(d.bids) - first)})
		opened[on]++
	}
}

func (d *dive) priceOf(task int, c loads.Choice) float64 {
	return d.Cost(task, int(c.Machine), c.Time) + float64(d.Rents[c.Machine]*c.Time)
}

func (d *dive) overpays(task int, own loads.Choice) bool {
	return d.priceOf(task, own)-d.priceOf(task, d.lists.Of(task)[0]) > d.temperature
}

// addBids lists a task's own machine, and the near ones that are not much dearer than the cheapest.
func (d *dive) addBids(task int, own loads.Choice, near []bool) {
	price := func(c loads.Choice) float64 { return d.priceOf(task, c) }
	cheapest := price(own)
	add := func(c loads.Choice) {
		cheapest = min(cheapest, price(c))
		leaning := math.Exp(max(-loads.Negligible, (cheapest-price(c))/d.temperature))
		d.bids = append(d.bids, offering{time: c.Time, leaning: leaning, fit: 1, open: int32(len(d.open)), machine: c.Machine})
	}
	for _, c := range d.lists.Of(task) {
		if near[c.Machine] && c.Machine != own.Machine && c.Time <= d.Longest[c.Machine] && price(c)-cheapest < loads.Negligible*d.temperature {
			add(c)
		}
	}
	add(own)
}

// lean multiplies each leaning by a power of its belief, gives up the slight ones, and places the tasks that have one
// left. It reports whether any is still open.
func (d *dive) lean(power float64) (open bool) {
	const final = 1 // a power at which nothing is left to learn
	for i := range d.open {
		o := &d.open[i]
		if o.live == 0 {
			continue
		}
		bids, strongest, most := d.bids[o.first:o.end], 0, 0.0
		for k := range bids {
			if belief := bids[k].leaning * bids[k].fit; belief > most {
				strongest, most = k, belief
			}
		}
		scale := 1 / bids[strongest].leaning
		for k := 0; k < len(bids) && power > 0; k++ {
			b := &bids[k]
			if b.leaning == 0 {
				continue
			}
			belief := b.leaning * b.fit / most * (1 + float64(jitter*(d.random.Uniform()-0.5)))
			b.leaning *= scale * roughExp(power*roughLog(belief))
			if belief < slight {
				b.leaning, o.live = 0, o.live-1
			}
		}
		if o.live == 1 || power > final {
			d.settle(o, &bids[strongest])
		}
		open = open || o.live > 0
	}
	return open
}

func (d *dive) settle(o *openTask, b *offering) {
	d.machine[o.task], o.live = b.machine, 0
	d.knapsacks[b.machine].room -= b.time
}

// tilt corrects the one error that messages are slow to: that all tasks together believe in more rent, or less, than the
// machines expect. It is a Newton step on a common factor of the rents, damped where few tasks are left.
func (d *dive) tilt() {
	const damping = 0.1
	var excess, variance, squares, open float64
	for _, o := range d.open {
		if o.live < 2 {
			continue
		}
		var total, mean, square float64
		for _, b := range d.bids[o.first:o.end] {
			if b.leaning > 0 {
				belief, rent := float64(b.leaning*b.fit), d.Rents[b.machine]*b.time
				total, mean, square = total+belief, mean+float64(belief*rent), square+float64(belief*rent*rent)
				excess -= float64(b.expected * rent)
			}
		}
		mean, square = mean/total, square/total
		excess, variance, squares, open = excess+mean, variance+square-float64(mean*mean), squares+square, open+1
	}
	if !(squares > 0 && squares < math.MaxFloat64) {
		return
	}
	size := math.Sqrt(squares / open)
	step := -max(-1/size, min(1/size, excess/(variance+float64(damping*size*size*float64(d.Machines)))))
	for _, o := range d.open {
		for i := o.first; i < o.end && o.live > 1; i++ {
			if b := &d.bids[i]; b.leaning > 0 {
				b.leaning *= roughExp(max(-loads.Negligible, min(loads.Negligible, step*d.Rents[b.machine]*b.time)))
			}
		}
	}
}

// roughLog is within 0.01 of the logarithm of a positive number, and exact at 1. It is several times as fast as math.Log.
func roughLog(x float64) float64 {
	bits := math.Float64bits(x)
	fraction := float64(bits&(1<<52-1)) * 0x1p-52
	return math.Ln2 * (float64(int64(bits>>52)-1023) + fraction + float64(0.346*fraction*(1-fraction)))
}

// roughExp is close to math.Exp near 0, and everywhere positive and rising.
func roughExp(x float64) float64 {
	y := math.Abs(x) / 4
	y = 1 + float64(y*(1+y/2))
	y *= y
	if x < 0 {
		return 1 / (y * y)
	}
	return y * y
}
