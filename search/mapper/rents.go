package mapper

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// rents are near the linear programme's shadow prices of the machines' time. The lists have each task's cheapest
// machines under them.
type rents struct {
	*solver
	loads.Tariff
	lists *loads.Lists
	room  []float64 // the time that each machine has for tasks; positive and finite
	usual []float64 // what a unit of each machine's time costs, about
	least float64   // the cost if no machine were ever full
	level float64   // the bound that these rents give

	wholeCosts, wholeTimes bool
}

// rooms returns the time from when each machine is ready to its limit, which is negative if it can take no task.
func rooms(p *tasks.Problem) []float64 {
	room := slices.Repeat([]float64{math.MaxFloat64}, p.Machines)
	for m, ready := range p.ReadyTimes() {
		if p.Limit != nil {
			room[m] = min(room[m], float64(p.Limit[m]*(1+tasks.Tolerance))-ready)
		}
	}
	return room
}

// newRents starts from a guess, which is exact for tasks with sizes that each fit anywhere.
func (s *solver) newRents() *rents {
	r := &rents{solver: s, Rents: make([]float64, s.Machines), Longest: rooms(s.Problem), usual: make([]float64, s.Machines)}
	hasFraction := func(value float64) bool { return value != math.Trunc(value) }
	r.wholeCosts = s.Price == nil && !slices.ContainsFunc(s.Costs, hasFraction)
	r.wholeTimes = s.Size == nil && !slices.ContainsFunc(s.Times, hasFraction)
	work, costs := r.totals()
	for m := range s.Machines {
		r.room = append(r.room, min(r.Longest[m], 2*work[m]))
		if !(r.room[m] > 0) {
			r.room[m] = 1 // it takes no time from any task
		} else {
			r.usual[m] = costs[m] / work[m]
		}
	}
	mean := cmp.Or(sum(r.usual)/float64(s.Machines), 1)
	for m := range r.usual {
		r.usual[m] = min(tasks.MaxTime, max(r.usual[m], mean/100))
	}
	if s.Size != nil {
		r.fillCheapest()
	}
	return r
}

// rate is a machine's rent, but not 0.
func (r *rents) rate(m int) float64 { return max(r.Rents[m], r.usual[m]/100) }

// totals sums, for each machine, the times and the costs of the tasks that may fit it.
func (r *rents) totals() (work, costs []float64) {
	work, costs = make([]float64, r.Machines), make([]float64, r.Machines)
	size := sum(r.Size)
	for m, speed := range r.Speed {
		work[m], costs[m] = size/speed, r.Price[m]*size/speed
	}
	for i, time := range r.Times {
		if task, m := i/r.Machines, i%r.Machines; time <= r.Longest[m] {
			work[m], costs[m] = work[m]+time, costs[m]+r.Cost(task, m, time)
		}
	}
	return work, costs
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// byUnitCost ranks machines by what a unit of size costs on them.
func (s *solver) byUnitCost(a, b int32) int {
	return cmp.Or(cmp.Compare(s.Price[a]/s.Speed[a], s.Price[b]/s.Speed[b]), cmp.Compare(s.Speed[a], s.Speed[b]))
}

// fillCheapest pours the sizes into the cheapest machines. The last that it needs sets the worth of the others' time.
func (r *rents) fillCheapest() {
	size, marginal := sum(r.Size), 0.0
	left := size
	for _, m := range loads.Ranked(r.Machines, r.byUnitCost) {
		marginal = r.Price[m] / r.Speed[m]
		if r.Longest[m] > 0 {
			left -= float64(r.room[m] * r.Speed[m])
		}
		if left <= 0 {
			break
		}
	}
	for m, speed := range r.Speed {
		if r.Longest[m] > 0 {
			r.Rents[m] = max(0, float64(marginal*speed)-r.Price[m])
		}
	}
	r.settleLevel(marginal * size)
}

// settleLevel works out the bound from the sum of the tasks' cheapest prices.
func (r *rents) settleLevel(prices float64) {
	var rent float64
	for m, room := range r.room {
		rent += float64(r.Rents[m] * room)
	}
	r.level = float64(prices*loads.Safety(r.Problem)) - rent/loads.Safety(r.Problem)
	if r.wholeCosts && r.level < 1<<50 {
		r.raise(math.Ceil(r.level))
	} else if !math.IsNaN(r.level) {
		r.raise(r.level)
	}
}

// relist is a full pass, which alone gives a valid bound. It returns the sum of the cheapest prices.
func (r *rents) relist() float64 {
	prices := r.sumShards(func(pricer *loads.Pricer, from, to int) float64 { return pricer.FillCosts(r.lists, r.Tariff, from, to) })
	r.settleLevel(prices)
	return prices
}

// price finds the rents as solver.price finds weights: by bids, and then by a Balancer that cools.
// Temperatures are in what the rents add to a task's price, on average.
func (r *rents) price() {
	const hottest, cooling, coldest, passes, negligible = 0.1, 0.25, 2e-6, 12, 1e-9
	guess := slices.Clone(r.Rents)
	clear(r.Rents)
	r.lists = loads.NewCostLists(r.Problem, listWidth)
	r.least = r.relist()
	if r.stopsPass() {
		copy(r.Rents, guess)
		return
	}
	if math.IsInf(r.least, 1) || r.fitsLimits(r.cheapestChoices()) {
		return
	}
	best, record := slices.Clone(r.Rents), r.level
	pass := func() (premium float64) {
		premium = (r.relist() - r.least) / float64(r.Tasks)
		if r.level > record {
			best, record = append(best[:0], r.Rents...), r.level
		}
		return premium
	}
	copy(r.Rents, guess)
	if r.Size != nil {
		pass()
	}
	if r.Size == nil || r.Memory != nil {
		r.bid()
	}
	b := loads.Balancer{Lists: r.lists, Weights: r.Rents}
	for m, room := range r.room {
		b.Ready, r.Rents[m] = append(b.Ready, -room), max(r.Rents[m], r.usual[m]/1000)
	}
	premium := pass()
	for heat := hottest; heat > coldest; heat *= cooling {
		for i, settled := 0, false; i < passes && !settled && premium > negligible*r.least/float64(r.Tasks) && r.mayRent(); i++ {
			reach := min(0.5, r.margin()/2)
			b.Temperature = heat * premium
			settled = b.Settle(reach, min(heat/5, reach/4), r.mayRent) <= reach/2
			premium = pass()
		}
	}
	r.conclude(best, record)
}

// mayRent reports whether better rents are still of use. Past the dearest assignment's cost, they show that there is none.
func (r *rents) mayRent() bool {
	var dearest float64
	for m, room := range r.room {
		dearest += float64(room * r.usual[m])
	}
	return r.mayPrice() && !r.hopeless() && r.level < 1e3*dearest
}

// conclude returns to the best rents, and drops those that stand only for a machine's idle time.
func (r *rents) conclude(best []float64, record float64) {
	const slight, noWorse = 1e-4, 1e-9
	var rent float64
	for m, room := range r.room {
		rent += float64(best[m] * room)
	}
	for m, room := range r.room {
		r.Rents[m] = best[m]
		if best[m]*room < slight*rent/float64(r.Machines) {
			r.Rents[m] = 0
		}
	}
	r.relist()
	if r.level < record-float64(noWorse*math.Abs(record)) {
		copy(r.Rents, best)
		r.relist()
	}
}

// bid lowers the pace step by step, so that the rents first travel and then settle.
func (r *rents) bid() {
	const fastest, slowing, slowest, forEachMachine = 0.2, 0.8, 2e-4, 32
	random := engine.NewRandom(0, 0)
	for pace := fastest; pace > slowest && r.mayPrice(); pace *= slowing {
		r.pricer(0).BidRents(r.Tariff, r.room, r.usual, pace, forEachMachine*r.Machines, random.Below)
	}
}

// margin is the median share by which the rents may move before the lists are out of date.
func (r *rents) margin() float64 {
	const sample = 512
	margins := []float64{math.Inf(1)}
	for task := 0; task < r.Tasks && r.lists.Width < r.Machines; task += 1 + r.Tasks/sample {
		first, last := r.lists.Of(task)[0], r.lists.Width-1
		if rent := r.Rents[first.Machine] * first.Time; rent > 0 {
			margins = append(margins, r.excess(task, last)/rent)
		}
	}
	slices.Sort(margins)
	return margins[len(margins)/2]
}

// excess is how much more a task pays for one of its choices than for the cheapest.
func (r *rents) excess(task, place int) float64 {
	choices, costs := r.lists.Of(task), r.lists.CostsOf(task)
	if choices[place].Time == tasks.Forbidden() {
		return math.Inf(1)
	}
	return costs[place] - costs[0] + float64(r.Rents[choices[place].Machine]*choices[place].Time) - float64(r.Rents[choices[0].Machine]*choices[0].Time)
}

func (r *rents) cheapestChoices() []int32 {
	machine := make([]int32, r.Tasks)
	for task := range machine {
		machine[task] = r.lists.Of(task)[0].Machine
	}
	return machine
}
