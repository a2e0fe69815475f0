package loads

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/tasks"
)

// Balancer finds the weights under which all machines end together, if each task spreads over its choices in
// proportion to exp(-price / temperature). As the temperature falls, they approach the prices of the linear programme.
//
// It maximises a concave function by Newton's method: the sum of each task's soft minimum price, the weighted ready
// times, and temperature × log(weight), which stands for each machine's idle time.
//
// If the lists have costs, the weights are a Tariff's rents and their sum is free. Ready is then each machine's room, negated.
type Balancer struct {
	Lists       *Lists
	Ready       []float64
	Weights     []float64 // they sum to 1
	Temperature float64

	load, diagonal []float64 // weighted; and that of the Hessian
	damping        []float64
	portions       []portion // of the tasks that are torn between choices, with an empty portion after each task
}

type portion struct {
	price, part float64
	machine     int32
}

// Negligible is the excess price, in temperatures, past which a choice gets no portion.
const Negligible = 14

// Settle improves the weights until they have moved by the fraction reach, a step moves them by less than the fraction least,
// or goOn says no. It returns how far they may have moved.
func (b *Balancer) Settle(reach, least float64, goOn func() bool) (moved float64) {
	const mostSteps = 8 // more settle the weights further, at a pass over the lists each
	const nearly = 0.99 // of the reach; what is left is not worth a step
	for i, last := 0, least; i < mostSteps && last >= least && moved < nearly*reach && goOn(); i++ {
		last = b.step(reach - moved)
		moved += last
	}
	return moved
}

// step moves no weight by more than the given fraction of itself, and returns the greatest such move.
func (b *Balancer) step(most float64) float64 {
	const mostTries, shrink = 8, 3 // a step that gains nothing is cut by shrink; a gentler cut keeps it longer, but takes more tries
	before, old := b.evaluate(), slices.Clone(b.Weights)
	direction := b.newton(most)
	longest := max(slices.Max(direction), -slices.Min(direction))
	for scale, tries := min(1, most/longest), 0; longest > 0 && tries < mostTries; scale, tries = scale/shrink, tries+1 {
		for m := range old {
			b.Weights[m] = old[m] * (1 + float64(scale*direction[m]))
		}
		if !b.rents() {
			normalise(b.Weights)
		}
		if b.evaluate() > before {
			return scale * longest
		}
	}
	copy(b.Weights, old)
	return 0
}

func (b *Balancer) rents() bool { return b.Lists.Costs != nil }

// evaluate returns the function's value, and leaves its derivatives behind.
func (b *Balancer) evaluate() (value float64) {
	t, weights := b.Temperature, b.Weights
	b.load, b.diagonal, b.portions = b.load[:0], b.diagonal[:0], slices.Grow(b.portions[:0], len(b.Lists.Choices)+b.Lists.Tasks())
	for m, weight := range weights {
		b.load, b.diagonal = append(b.load, float64(weight*b.Ready[m])+t), append(b.diagonal, 0)
		value += float64(weight*b.Ready[m]) + float64(t*math.Log(weight))
	}
	costs := make([]float64, b.Lists.Width)
	for task := range b.Lists.Tasks() {
		choices, cheapest, first := b.Lists.Of(task), tasks.Forbidden(), len(b.portions)
		if b.rents() {
			costs = b.Lists.CostsOf(task)
		}
		for i, c := range choices {
			if price := float64(weights[c.Machine]*c.Time) + costs[i]; price < cheapest {
				cheapest = price
			}
		}
		var total float64
		for i, c := range choices {
			weighted := float64(weights[c.Machine] * c.Time)
			if price := weighted + costs[i]; price-cheapest <= Negligible*t {
				part := 1.0
				if price > cheapest {
					part = math.Exp((cheapest - price) / t)
				}
				b.portions, total = append(b.portions, portion{weighted, part, c.Machine}), total+part
			}
		}
		value += cheapest
		if len(b.portions) == first+1 {
			b.load[b.portions[first].machine] += b.portions[first].price
			b.portions = b.portions[:first]
			continue
		}
		value -= float64(t * math.Log(total))
		for i := first; i < len(b.portions); i++ {
			s := &b.portions[i]
			s.part /= total
			b.load[s.machine] += float64(s.part * s.price)
			b.diagonal[s.machine] += float64(s.part*(1-s.part)*s.price) * (s.price / t)
		}
		b.portions = append(b.portions, portion{machine: -1})
	}
	return value
}

// newton returns the relative change of each weight, by conjugate gradients among the changes that keep their sum.
// A machine that is far from balance is damped, so that it does not shorten the step of all others.
func (b *Balancer) newton(most float64) []float64 {
	const mostSteps, enough = 60, 1e-4 // the second is of the first squared residual; a more exact direction takes more passes
	n := len(b.Weights)
	change, residual, eased, direction, bent := make([]float64, n), slices.Clone(b.load), make([]float64, n), make([]float64, n), make([]float64, n)
	var end, first, last float64
	for m := 0; m < n && !b.rents(); m++ {
		end += b.load[m]
	}
	b.damping = b.damping[:0]
	for m, weight := range b.Weights {
		b.damping = append(b.damping, b.Temperature+math.Abs(b.load[m]-float64(weight*end))/most)
		b.diagonal[m] += b.damping[m]
	}
	for step := range mostSteps {
		var along, length, size float64
		for m, w := range b.Weights {
			along, length = along+w*residual[m]/b.diagonal[m], length+w*w/b.diagonal[m]
		}
		if b.rents() {
			along, length = 0, 1
		}
		for m, w := range b.Weights {
			residual[m] -= w * along / length
			eased[m] = residual[m] / b.diagonal[m]
			size += float64(eased[m] * residual[m])
		}
		if step == 0 {
			first, last = size, size
		}
		if !(size > enough*first) {
			break
		}
		for m := range direction {
			direction[m] = eased[m] + direction[m]*size/last
		}
		stride := size / b.bend(bent, direction)
		for m := range change {
			change[m], residual[m] = change[m]+float64(stride*direction[m]), residual[m]-float64(stride*bent[m])
		}
		last = size
	}
	return change
}

// bend multiplies a direction by the negated Hessian, and returns the curvature along it.
func (b *Balancer) bend(bent, direction []float64) (curvature float64) {
	clear(bent)
	var mean float64
	first := 0
	for i, s := range b.portions {
		if s.machine >= 0 {
			mean += float64(s.part * s.price * direction[s.machine])
			continue
		}
		for _, s := range b.portions[first:i] {
			bent[s.machine] += float64(s.part * s.price * (float64(s.price*direction[s.machine]) - mean))
		}
		mean, first = 0, i+1
	}
	for m, d := range direction {
		bent[m] = bent[m]/b.Temperature + float64(b.damping[m]*d)
		curvature += float64(bent[m] * d)
	}
	return curvature
}
