package loads

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// Tariff prices a problem with costs. A task's price on a machine is its cost plus the machine's rent for its time.
// The cheapest prices, less the rent of all the machines' room, are a lower bound on the cost.
type Tariff struct {
	Rents   []float64
	Longest []float64 // that a task may take on each machine; finite
}

// NewCostLists is NewLists with room for each choice's cost.
func NewCostLists(p *tasks.Problem, width int) *Lists {
	l := NewLists(p, width)
	l.Costs = make([]float64, len(l.Choices))
	return l
}

// CostsOf returns the costs of a task's choices.
func (l *Lists) CostsOf(task int) []float64 { return l.Costs[task*l.Width:][:l.Width] }

// Prices returns the price of each of the times, which are whole rows from a task on. They are valid until the next call.
func (pr *Pricer) Prices(t Tariff, from int, times []float64) []float64 {
	p := pr.p
	pr.prices = slices.Grow(pr.prices[:0], len(times))[:len(times)]
	for i := 0; i < len(times); i, from = i+p.Machines, from+1 {
		prices := pr.prices[i:][:p.Machines]
		for m, time := range times[i:][:p.Machines] {
			prices[m] = math.Inf(1)
			if time <= t.Longest[m] {
				prices[m] = p.Cost(from, m, time) + float64(t.Rents[m]*time)
			}
		}
	}
	return pr.prices
}

func (pr *Pricer) ones() []float64 {
	if pr.unit == nil {
		pr.unit = slices.Repeat([]float64{1}, pr.p.Machines)
	}
	return pr.unit
}

// FillCosts is Fill under a tariff. The sum is infinite if some task fits nowhere.
func (pr *Pricer) FillCosts(l *Lists, t Tariff, from, to int) float64 {
	return pr.fill(l, pr.ones(), from, to, func(from int, times []float64) []float64 { return pr.Prices(t, from, times) })
}

// Cheapest returns a task's choice of least price under a tariff.
func (pr *Pricer) Cheapest(t Tariff, task int) Choice {
	row, key, turn := pr.p.Rows(task, task+1, &pr.rows), [1]asm.Key{asm.FirstKey}, task%pr.p.Machines
	pr.tuning.SIMD.Cheapest(key[:], pr.Prices(t, task, row), pr.ones(), pr.tags, turn)
	return pr.choice(key[0], row, turn)
}

// BidRents is Bid for a tariff. A task raises the rent of its cheapest machine by the fraction of the room that it takes,
// and all rents fall as the room is offered. A step is the pace times the rent and the machine's usual cost of time.
func (pr *Pricer) BidRents(t Tariff, room, usual []float64, pace float64, bids int, random func(n int) int) {
	p := pr.p
	eachBids := float64(p.Tasks) / float64(p.Machines) // a machine's bids in a pass, on average
	for bid := 0; bid < bids && !pr.stopped(bid); bid++ {
		if c := pr.Cheapest(t, random(p.Tasks)); c.Time != tasks.Forbidden() {
			m := c.Machine
			t.Rents[m] += float64(min(1, pace*eachBids*c.Time/room[m]) * (t.Rents[m] + usual[m]))
		}
		for m := 0; bid%p.Machines == p.Machines-1 && m < p.Machines; m++ {
			t.Rents[m] = min(tasks.MaxTime, max(0, (t.Rents[m]+usual[m])/(1+pace)-usual[m]))
		}
	}
}
