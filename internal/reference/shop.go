package reference

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/trp"
)

// BestOrder is trp.Best as a plain loop: it steps through the orders as a dictionary lists them, and plays each from
// its start. Second resources must be numbered below trp.MaxContenders.
func BestOrder(contenders []trp.Contender, score trp.Score) []int {
	order, best, least := make([]int, len(contenders)), make([]int, len(contenders)), float32(math.MaxFloat32)
	for i := range order {
		order[i] = i
	}
	for more := true; more; more = nextOrder(order) {
		var free [trp.MaxContenders]int64
		var clock, span, held, wait int64
		for _, i := range order {
			c := &contenders[i]
			clock = max(clock, c.Ready) + c.Hold
			end := clock
			if c.After > 0 {
				end = max(end, c.SecondFree, free[c.Second]) + c.After
				free[c.Second] = end
			}
			span, held, wait = max(span, end), held+c.Hold, wait+end-c.Ready-c.Hold-c.After
		}
		cost := float32(float32(span)*float32(clock)) * (float32(wait) + float32(len(order)))
		if score == trp.Literal {
			idle := float32(clock-held) + 1
			cost = float32(idle*idle) / float32(span)
		}
		if cost < least {
			least = cost
			copy(best, order)
		}
	}
	return best
}

func nextOrder(order []int) bool {
	i := len(order) - 2
	for i >= 0 && order[i] > order[i+1] {
		i--
	}
	if i < 0 {
		return false
	}
	k := len(order) - 1
	for order[k] < order[i] {
		k--
	}
	order[i], order[k] = order[k], order[i]
	slices.Reverse(order[i+1:])
	return true
}

// ShopOptimum tries every order in which the operations could be booked, and every instance that each could use.
// It returns the best value, and the least makespan that goes with it.
func ShopOptimum(p *shop.Problem, objective shop.Objective) (best, makespan int64) {
	next, ready, free := slices.Clone(p.Jobs.First), slices.Clone(p.Jobs.Release), make([][]int64, p.Resources.Len())
	for r, instances := range p.Resources.Instances {
		free[r] = make([]int64, instances)
	}
	best = math.MaxInt64
	var book func(left int)
	book = func(left int) {
		value, last := ShopValue(p, objective, ready), slices.Max(ready)
		if value > best || value == best && last >= makespan {
			return
		}
		if left == 0 {
			best, makespan = value, last
		}
		for j := range ready {
			op, was := next[j], ready[j]
			if op == p.Jobs.First[j+1] {
				continue
			}
			next[j]++
			for c := p.Operations.First[op]; c < p.Operations.First[op+1]; c++ {
				instances, duration := free[p.Choices.Resource[c]], p.Choices.Duration[c]
				for i, time := range instances {
					if duration > 0 {
						ready[j] = max(was, time) + duration
						instances[i] = ready[j]
					}
					book(left - 1)
					ready[j], instances[i] = was, time
				}
			}
			next[j]--
		}
	}
	book(p.Operations.Len())
	return best, makespan
}

// ShopValue is the objective's value for jobs that end at the given times.
func ShopValue(p *shop.Problem, objective shop.Objective, ends []int64) (value int64) {
	if objective == shop.Lateness {
		value = math.MinInt64
	}
	for j, end := range ends {
		late := end - p.Jobs.Due[j]
		switch {
		case objective == shop.Makespan:
			value = max(value, end)
		case objective == shop.Completion:
			value += p.Jobs.Weight[j] * end
		case p.Jobs.Due[j] == shop.NoDue:
		case objective == shop.Tardiness:
			value += p.Jobs.Weight[j] * max(0, late)
		case objective == shop.LateJobs:
			value += min(1, max(0, late))
		default:
			value = max(value, late)
		}
	}
	return value
}
