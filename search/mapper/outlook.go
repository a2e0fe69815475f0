package mapper

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
)

// An outlook tells a beam search how promising a partial assignment is.
//
// Take an assignment's excess over the bound as its energy. At a given temperature the tasks that are still open then
// add a nearly Gaussian vector to the weighted loads. A partial assignment scores its excess prices so far, plus half
// the squared Mahalanobis distance of its loads from those that the open tasks would most likely even out.
// Each step changes that score by a few linear forms of the loads. All values are in temperatures.
type outlook struct {
	steps   []step
	dims    int
	base    []int32   // the cheapest machine of each task; a state's point is its weighted loads less those of base
	load    []float64 // of base, in time
	perUnit []float64 // the time that one unit of a coordinate stands for
}

// orderNoise is the share by which a task may count as larger than it is, so that beams differ.
const orderNoise = 0.2

// step is a task that is torn between options, of which the first is its base.
type step struct {
	task    int32
	options []option
	forms   []float32 // for asm.Extend: a square for each option but the last, and then the options
	size    float64
}

type option struct {
	price, part float64
	machine     int32
}

// newOutlook returns nil if so many tasks are torn, as between identical machines, that a beam would take too long,
// or if the run is interrupted.
func newOutlook(p *part) *outlook {
	m, random, lists, mostSteps := p.makespan, p.random, p.Lists, 1000+50*p.Machines
	o := &outlook{dims: (m.Machines + asm.Terms - 1) / asm.Terms * asm.Terms, base: slices.Clone(m.best), load: slices.Clone(m.ready)}
	for _, weight := range p.Weights {
		o.perUnit = append(o.perUnit, p.Temperature/weight)
	}
	for task := range m.Tasks {
		options := o.optionsOf(m, lists.Of(task))
		if len(options) > 0 {
			o.base[task] = options[0].machine
		}
		o.load[o.base[task]] += m.Time(task, int(o.base[task]))
		if len(options) > 1 {
			o.steps = append(o.steps, step{task: int32(task), options: options, size: options[0].price * (1 + float64(orderNoise*random.Uniform()))})
		}
		if len(o.steps) > mostSteps {
			return nil
		}
	}
	// Small tasks go last, to even out what the large ones leave.
	slices.SortStableFunc(o.steps, func(a, b step) int { return cmp.Compare(b.size, a.size) })
	if !o.setForms(m.level, &m.run) {
		return nil
	}
	return o
}

// optionsOf lists the choices that are not too unlikely, cheapest first.
func (o *outlook) optionsOf(m *makespan, choices []loads.Choice) (options []option) {
	for _, c := range choices {
		if m.fits(c) && (m.Ready == nil || m.Ready[c.Machine] == m.ready[c.Machine]) {
			options = append(options, option{price: c.Time / o.perUnit[c.Machine], machine: c.Machine})
		}
	}
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(a.price, b.price) })
	var total float64
	for i := range options {
		excess := options[i].price - options[0].price
		if excess > loads.Negligible {
			options = options[:i]
			break
		}
		options[i].part = math.Exp(-excess)
		total += options[i].part
	}
	for i := range options {
		options[i].part /= total
	}
	return options
}

// setForms goes from the last step to the first, and widens the Gaussian by one task at a time.
// It returns false if the run is interrupted.
func (o *outlook) setForms(level float64, run *engine.Run) bool {
	n := len(o.load)
	g := newGaussian(o.perUnit)
	// A state's distance from the goal is its point plus offset.
	offset, deviation := make([]float64, n), make([]float64, n)
	for m, load := range o.load {
		offset[m] = (load - level) / o.perUnit[m]
	}
	for i := range slices.Backward(o.steps) {
		if run.Interrupted() {
			return false
		}
		s := &o.steps[i]
		count := len(s.options)
		s.forms = make([]float32, (2*count-1)*(o.dims+1))
		write := func(place int, factors []float64, scale, constant float64) {
			form := s.forms[place*(o.dims+1):]
			for m, factor := range factors {
				form[m], constant = float32(scale*factor), constant+float64(scale*factor*offset[m])
			}
			form[o.dims] = float32(constant)
		}
		// Until this step, the task counts at its mean.
		offset[s.options[0].machine] -= s.options[0].price
		for _, c := range s.options {
			offset[c.machine] += float64(c.part * c.price)
		}
		// away sets deviation to how an option differs from the mean of some options.
		away := func(c option, others []option) (rest float64) {
			for _, other := range others {
				rest += other.part
			}
			clear(deviation)
			for _, other := range others {
				deviation[other.machine] = -other.part / rest * other.price
			}
			deviation[c.machine] += c.price
			return rest
		}
		for k, c := range s.options {
			away(c, s.options)
			pull, distance := g.times(deviation)
			write(count-1+k, pull, 1, c.price-s.options[0].price+distance/2)
		}
		// The task's covariance is a sum of squares: each option against those after it.
		for k, c := range s.options[:count-1] {
			rest := away(c, s.options[k+1:])
			write(k, g.widen(deviation, c.part*rest/(c.part+rest)), math.Sqrt2/2, 0)
		}
	}
	return true
}

// gaussian holds the inverse of a covariance matrix.
type gaussian struct{ inverse, product []float64 }

// newGaussian is the spread of the machines' idle times, and leaves the common end of all machines free.
func newGaussian(perUnit []float64) *gaussian {
	n := len(perUnit)
	g, along := &gaussian{make([]float64, n*n), make([]float64, n)}, make([]float64, n)
	for m := range along {
		g.inverse[m*n+m], along[m] = 1, slices.Min(perUnit)/perUnit[m]
	}
	g.widen(along, 1e6)
	return g
}

// times returns the inverse times a vector, which is valid until the next call, and that times the vector again.
func (g *gaussian) times(vector []float64) (product []float64, distance float64) {
	n := len(vector)
	product = g.product[:n]
	clear(product)
	for i, x := range vector {
		if x != 0 {
			for m, y := range g.inverse[i*n:][:n] {
				product[m] += float64(x * y)
			}
		}
	}
	for m, x := range vector {
		distance += float64(x * product[m])
	}
	return product, distance
}

// widen adds variance along a vector. It returns the vector whose square that takes from the inverse.
func (g *gaussian) widen(vector []float64, variance float64) []float64 {
	lost, distance := g.times(vector)
	scale := math.Sqrt(variance / (1 + float64(variance*max(0, distance))))
	for m := range lost {
		lost[m] *= scale
	}
	for i, x := range lost {
		row := g.inverse[i*len(lost):][:len(lost)]
		for m, y := range lost {
			row[m] -= float64(x * y)
		}
	}
	return lost
}
