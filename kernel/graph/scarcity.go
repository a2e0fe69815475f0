package graph

import (
	"math"
	"slices"
)

// FullScarcity is that of the time of the resource that is most in demand.
const FullScarcity = 256

// Values from half to twice these did as well on the flexible benchmarks.
const (
	loadTolerance = 0.05 // a resource's price falls e times for each such share by which its load is below the greatest
	leastScarcity = 0.1  // as a share of the full
)

// setScarcity prices the time of each resource, so that the loads are even if each operation takes its cheapest choice.
// The least that the work costs at any prices, over their sum, also bounds the makespan.
func (s *Shop) setScarcity() {
	const fewestSteps, mostSteps, mostLooks = 100, 400, 4_000_000 // at choices, over all steps
	const rounding = 1 - 1e-9
	s.Scarcity = slices.Repeat([]int64{FullScarcity}, s.Machines())
	resources := len(s.FirstMachine) - 1
	steps := min(mostSteps, mostLooks/(1+len(s.choices)+resources))
	if !s.Flexible || steps < fewestSteps || slices.Max(s.Least) == 0 {
		return
	}
	prices, loads, means := slices.Repeat([]float64{1}, resources), make([]float64, resources), make([]float64, resources)
	for step := range steps {
		s.loadCheapest(prices, loads)
		var paid, sum float64
		for r, load := range loads {
			paid, sum = paid+float64(prices[r]*load), sum+prices[r]
			means[r] += (load - means[r]) * 2 / float64(step+2)
		}
		s.pricedSpan = max(s.pricedSpan, int64(math.Ceil(paid/sum*rounding)))
		busiest := slices.Max(means)
		for r, mean := range means {
			prices[r] = math.Exp((mean/busiest - 1) / loadTolerance)
		}
	}
	for m, r := range s.Resource {
		s.Scarcity[m] = int64(FullScarcity * (leastScarcity + float64((1-leastScarcity)*prices[r])))
	}
}

// loadCheapest finds the work for each machine of each resource, if every operation takes its cheapest choice.
func (s *Shop) loadCheapest(prices, loads []float64) {
	clear(loads)
	for op := range int32(s.Len()) {
		least, cheapest, work := math.Inf(1), int32(0), 0.0
		for _, c := range s.Choices(op) {
			r, each := s.Resource[c.From], float64(c.Duration)/float64(c.To-c.From)
			if cost := prices[r] * each; cost < least {
				least, cheapest, work = cost, r, each
			}
		}
		loads[cheapest] += work
	}
}
