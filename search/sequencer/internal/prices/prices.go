// Package prices bounds the objectives that are sums over jobs, by Lagrangian relaxation. Each slot of each resource's
// time has a price, and each job alone takes the slots that cost it least, its own score included. What the jobs pay,
// less the worth of all slots, is a bound whatever the prices. They rise where jobs collide and fall where none comes.
package prices

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/graph"
)

// The bound changed by about 1% when these were changed severalfold.
const (
	memory                 = 0.9 // the weight of earlier demands in their mean
	firstPace, fastestPace = 0.1, 2
	quicken, slacken       = 1.2, 0.95 // the pace, after a step that raises the bound and one that does not
)

// Market is the prices so far. A slot is grain long; starts and durations are rounded down to slots, which loses no schedule.
type Market struct {
	shop  *graph.Shop
	grain int64
	slots int // that have a price

	price, best, excess [][]float64 // by resource and slot: now, at the best bound, and the mean demand less the supply
	paid                [][]float64 // the sum of price before each slot
	bound, pace         float64

	bids    []bid     // of each operation
	bills   []float64 // of each job
	scratch [][]float64
}

// bid is the slots that an operation takes.
type bid struct{ resource, from, to int32 }

// Cells is the work of one Step, for schedules that end at about the given time.
func Cells(s *graph.Shop, grain, makespan int64) float64 {
	var choices int
	for op := range int32(s.Len()) {
		choices += len(s.Choices(op))
	}
	return float64(choices+4*len(s.FirstMachine)) * float64(makespan/grain+1)
}

// New returns a market in which everything is free.
func New(s *graph.Shop, grain, makespan int64) *Market {
	m := &Market{shop: s, grain: grain, slots: int(makespan/grain) + 1, pace: firstPace, bound: -1, bids: make([]bid, s.Len()), bills: make([]float64, s.Jobs())}
	for range len(s.FirstMachine) - 1 {
		m.price, m.best = append(m.price, make([]float64, m.slots)), append(m.best, make([]float64, m.slots))
		m.excess, m.paid = append(m.excess, make([]float64, m.slots)), append(m.paid, make([]float64, m.slots+1))
	}
	return m
}

// Step lets every job bid, and moves the prices towards a score that some schedule has. It returns the best bound so far.
func (m *Market) Step(run *engine.Run, score int64) int64 {
	s := m.shop
	bidTime := int64(m.slots * s.Len() / s.Jobs())
	workers := run.Workers(s.Jobs(), bidTime)
	m.scratch = append(m.scratch, make([][]float64, max(0, workers-len(m.scratch)))...)
	run.Round(s.Jobs(), bidTime, func(worker, j int) { m.bills[j] = m.bid(j, &m.scratch[worker]) })
	var bills, worth float64
	for _, bill := range m.bills {
		bills += bill
	}
	for r, paid := range m.paid {
		worth += float64(m.supply(r) * paid[m.slots])
	}
	const rounding = 1e-9 // far more than the sums can be off by
	if bound := bills - worth - float64(rounding*(bills+worth)); bound > m.bound {
		m.bound, m.pace = bound, min(fastestPace, m.pace*quicken)
		for r := range m.price {
			copy(m.best[r], m.price[r])
		}
	} else {
		m.pace *= slacken
	}
	m.reprice(float64(score) - m.bound)
	return int64(math.Ceil(m.bound))
}

func (m *Market) supply(resource int) float64 {
	return float64(m.shop.FirstMachine[resource+1] - m.shop.FirstMachine[resource])
}

// reprice steps from the best prices along the mean of the recent excess demands, as the volume algorithm does.
func (m *Market) reprice(gap float64) {
	for r, excess := range m.excess {
		for t := range excess {
			excess[t] = float64(memory*excess[t]) - float64((1-memory)*m.supply(r))
		}
	}
	for _, b := range m.bids {
		for t := int(b.from); t < min(int(b.to), m.slots); t++ {
			m.excess[b.resource][t] += 1 - memory
		}
	}
	norm := 1e-9
	for r, excess := range m.excess {
		for t, e := range excess {
			if e > 0 || m.best[r][t] > 0 {
				norm += float64(e * e)
			}
		}
	}
	step := m.pace * gap / norm
	for r, excess := range m.excess {
		for t, e := range excess {
			m.price[r][t] = max(0, m.best[r][t]+float64(step*e))
			m.paid[r][t+1] = m.paid[r][t] + m.price[r][t]
		}
	}
}

// bid finds the cheapest slots of a job, and returns what they cost with its score. Row k of the table has the least
// cost of the first k operations by how many slots they are later than they could be. Past the last column all is free.
func (m *Market) bid(j int, scratch *[]float64) float64 {
	s, width := m.shop, m.slots+1
	first, stages := s.First[j], int(s.First[j+1]-s.First[j])
	*scratch = slices.Grow((*scratch)[:0], (stages+1)*width)
	row := func(k int) []float64 { return (*scratch)[k*width : (k+1)*width] }
	clear(row(0))
	earliest, alone := int(s.Release[j]/m.grain), s.Release[j]
	for k := range stages {
		op, before, after := first+int32(k), row(k), row(k+1)
		for t := range after {
			after[t] = math.MaxFloat64
		}
		least := int(s.Least[op] / m.grain)
		for _, c := range s.Choices(op) {
			paid, length := m.paid[s.Resource[c.From]], int(c.Duration/m.grain)
			for t, cost := range before[:max(0, width-(length-least))] {
				cost += paid[min(earliest+t+length, m.slots)] - paid[min(earliest+t, m.slots)]
				if cost < after[t+length-least] {
					after[t+length-least] = cost
				}
			}
			after[width-1] = min(after[width-1], before[width-1])
		}
		for t := 1; t < width; t++ {
			if after[t-1] < after[t] {
				after[t] = after[t-1]
			}
		}
		earliest, alone = earliest+least, alone+s.Least[op]
	}
	bill, late := math.MaxFloat64, 0
	for t, cost := range row(stages) {
		cost += float64(s.JobScore(j, max(alone, int64(earliest+t)*m.grain)))
		if cost < bill {
			bill, late = cost, t
		}
	}
	for k := stages - 1; k >= 0; k-- {
		op, before, after := first+int32(k), row(k), row(k+1)
		for late > 0 && after[late-1] == after[late] {
			late--
		}
		least := int(s.Least[op] / m.grain)
		earliest -= least
		cheapest, was := math.MaxFloat64, late
		for _, c := range s.Choices(op) {
			r, length := s.Resource[c.From], int(c.Duration/m.grain)
			if t := was - (length - least); t >= 0 {
				from, to := min(earliest+t, m.slots), min(earliest+t+length, m.slots)
				if cost := before[t] + m.paid[r][to] - m.paid[r][from]; cost < cheapest {
					cheapest, late, m.bids[op] = cost, t, bid{r, int32(from), int32(to)}
				}
			}
		}
	}
	return bill
}
