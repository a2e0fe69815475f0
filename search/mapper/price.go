package mapper

import (
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
)

// listWidth is the number of choices that a task keeps. Twice as many gave no better answers.
const listWidth = 8

// prices are weights near those of the linear programme, and each task's cheapest machines under them.
type prices struct {
	lists   *loads.Lists
	weights []float64
	ready   []float64 // no later than the bound, since a machine that is ready after the end does not count
	mean    float64   // of the tasks' cheapest prices
	level   float64   // the bound that these weights give
}

// price raises the bound. Bids bring the weights near enough for short lists to hold what matters. A Balancer then cools
// step by step, and the lists are made afresh whenever the weights have moved too far for them.
func (s *solver) price() *prices {
	const (
		hottest, cooling, coldest = 0.03, 0.3, 2e-4 // temperatures, in mean prices
		passes                    = 8               // at most, for each temperature
	)
	p := s.firstPrices(listWidth)
	s.relist(p)
	if s.Times == nil && s.Memory == nil || !s.mayPrice() {
		return p
	}
	best, record := slices.Clone(p.weights), p.level
	// pass returns to the best weights if the new ones are clearly worse.
	pass := func() (kept bool) {
		const clearly = 1e-4
		s.relist(p)
		if p.level > record {
			best, record = append(best[:0], p.weights...), p.level
		}
		kept = p.level >= record*(1-clearly)
		if !kept {
			copy(p.weights, best)
			s.relist(p)
		}
		return kept
	}
	s.bid(p.weights)
	pass()
	b := loads.Balancer{Lists: p.lists, Weights: p.weights}
	reach, setbacks := min(0.3, p.lists.Margin(p.weights)/2), 0
	for heat := min(hottest, max(reach/2, 2*coldest)); heat > coldest; heat *= cooling {
		for i, moved := 0, reach; i < passes && moved > reach/2 && setbacks < 3 && p.mean > 0 && s.mayPrice(); i++ {
			b.Ready, b.Temperature = p.ready, heat*p.mean
			moved = b.Settle(reach, heat/5, s.mayPrice)
			if !pass() {
				reach, setbacks, moved = reach/4, setbacks+1, 0
			}
		}
	}
	return p
}

func (s *solver) mayPrice() bool {
	return !s.tight() && !s.run.Interrupted() && s.run.TimeSpent() < pricingShare
}

// bid lowers the pace step by step, so that the weights first travel and then settle.
func (s *solver) bid(weights []float64) {
	const fastest, slowing, slowest = 0.2, 0.8, 2e-4 // what a mean task raises a weight by
	const forEachMachine = 16                        // bids at each pace
	random, meanTime := engine.NewRandom(0, 0), s.bound*float64(s.Machines)/float64(s.Tasks)
	for pace := fastest; pace > slowest && meanTime > 0 && s.mayPrice(); pace *= slowing {
		s.pricer(0).Bid(weights, pace/meanTime, min(forEachMachine*s.Machines, 2*s.Tasks), random.Below)
	}
}

func (s *solver) firstPrices(width int) *prices {
	return &prices{lists: loads.NewLists(s.Problem, width), weights: loads.FirstWeights(s.Problem)}
}

// pricingShare is the most of a time budget that goes to the prices.
const pricingShare = 0.6

// relist is a full pass under the weights, which alone gives a valid bound.
func (s *solver) relist(p *prices) {
	sum := s.fill(p.lists, p.weights)
	p.mean, p.level, p.ready = sum/float64(s.Tasks), loads.Bound(s.Problem, p.weights, sum), s.ReadyTimes()
	s.raise(p.level)
	for m, ready := range p.ready {
		p.ready[m] = min(ready, s.bound)
	}
}

func (s *solver) newPricer() *loads.Pricer {
	pricer := loads.NewPricer(s.Problem, s.run.Tuning())
	pricer.Stop = s.stopsPass
	return pricer
}

// pricer returns that of a worker.
func (s *solver) pricer(worker int) *loads.Pricer {
	if s.pricers[worker] == nil {
		s.pricers[worker] = s.newPricer()
	}
	return s.pricers[worker]
}

func (s *solver) fill(lists *loads.Lists, weights []float64) float64 {
	return s.sumShards(func(pricer *loads.Pricer, from, to int) float64 { return pricer.Fill(lists, weights, from, to) })
}

// sumShards runs a full pass, and adds up its parts in order.
func (s *solver) sumShards(do func(pricer *loads.Pricer, from, to int) float64) (sum float64) {
	var sums [shards]float64
	s.eachShard(func(worker, shard, from, to int) { sums[shard] = do(s.pricer(worker), from, to) })
	for _, part := range sums {
		sum += part
	}
	return sum
}
