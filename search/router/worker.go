package router

import (
	"math"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/sites"
)

const (
	chunk       = 128 // sites that are summed together. It is fixed, so that sums do not depend on the tiles.
	leastChunks = 2   // in a tile, unless the cache holds fewer
	bytesEach   = 160 // site, in a tile
)

// sums are what the stages add up. Each says which it fills.
type sums struct {
	rate, busy, slope, time, marginal float64
	least, most                       float64 // marginals
}

func noSums() sums { return sums{least: math.Inf(1)} }

// worker runs the stages on one tile at a time.
type worker struct {
	_ cpu.Pad
	*Router
	batch  mmc.Batch
	queues []mmc.Queue
	active []pursuit
	slopes []float64
	_      cpu.Pad
}

// pursuit is the search for one site's rate.
type pursuit struct {
	site      int
	low, high float64
}

func newWorker(r *Router, sites int) *worker {
	w := &worker{Router: r, queues: make([]mmc.Queue, sites), active: make([]pursuit, 0, sites), slopes: make([]float64, sites)}
	w.batch.SIMD = r.options.SIMD
	return w
}

func (w *worker) queue(site int, rate float64) mmc.Queue {
	return mmc.Queue{Servers: int(w.p.Servers[site]), ArrivalRate: w.background[site] + rate, ServiceRate: w.p.ServiceRate[site]}
}

// evaluate passes on each site's mean wait at its rate, and what one more job would add to the time of all there.
func (w *worker) evaluate(from, to int, rates []float64, visit func(site int, s *sums, wait, marginal float64)) {
	w.queues = w.queues[:0]
	for site := from; site < to; site++ {
		w.queues = append(w.queues, w.queue(site, rates[site]))
	}
	for i, b := range w.batch.ErlangB(w.queues) {
		site := from + i
		wait, slope, _ := w.queues[i].WaitCurve(b)
		if w.queues[i].ArrivalRate == 0 {
			wait = 0
		}
		visit(site, &w.sums[site/chunk], wait, w.travel(site)+wait+float64(rates[site]*slope))
	}
}

// open sets the bracket to nothing and to everything. It sums the spare rate and the busy one, and finds the least marginal.
func (w *worker) open(from, to int) {
	clear(w.low[from:to])
	w.evaluate(from, to, w.low, func(site int, s *sums, wait, marginal float64) {
		w.idle[site], w.high[site] = wait, w.room(site)
		s.rate, s.busy, s.least = s.rate+w.high[site], s.busy+w.background[site], min(s.least, marginal)
	})
	if w.caps == nil {
		return
	}
	for site := from; site < to; site++ {
		w.full[site], w.trial[site] = math.Inf(1), 0
		if sites.IsStable(w.background[site]+w.caps[site], w.p.Capacity(site)) {
			w.full[site], w.trial[site] = 0, w.caps[site]
		}
	}
	w.evaluate(from, to, w.trial, func(site int, _ *sums, _, marginal float64) { w.full[site] += marginal })
}

// spreadEvenly gives each site the share scale of its spare rate. It sums the time and the marginal, weighted by that.
func (w *worker) spreadEvenly(from, to int) {
	for site := from; site < to; site++ {
		w.split.Rate[site] = w.scale * w.high[site]
	}
	w.evaluate(from, to, w.split.Rate, func(site int, s *sums, wait, marginal float64) {
		s.time, s.marginal = s.time+float64(w.high[site]*(w.travel(site)+wait)), s.marginal+float64(w.high[site]*marginal)
	})
}

// settle blends the ends of the bracket. It sums the time, and finds the least marginal and the greatest in use.
func (w *worker) settle(from, to int) {
	rates := w.split.Rate
	for site := from; site < to; site++ {
		most := max(0, float64(w.p.Capacity(site)*(1-1e-15))-w.background[site]) // rounding must not fill a site
		rates[site] = min(most, w.room(site), float64(w.lowPart*w.low[site])+float64(w.highPart*w.high[site]))
		if w.caps != nil && w.caps[site] < most && rates[site] > w.caps[site]*(1-1e-13) { // nor miss its cap
			rates[site] = w.caps[site]
		}
	}
	w.evaluate(from, to, rates, func(site int, s *sums, wait, marginal float64) {
		w.split.Wait[site], s.time = wait, s.time+float64(rates[site]*(w.travel(site)+wait))
		if !w.isFull(site, rates[site]) {
			s.least = min(s.least, marginal)
		}
		if rates[site] > 0 {
			s.most = max(s.most, marginal)
		}
	})
}

// setShares sets each share to scale times the rate.
func (w *worker) setShares(from, to int) {
	for site := from; site < to; site++ {
		w.split.Share[site] = w.scale * w.split.Rate[site]
	}
}

// match sets each trial rate to the one at which the site has the router's marginal. It sums them, and their slopes in
// the marginal. All sites of the tile take a step together, until none is left.
func (w *worker) match(from, to int) {
	const mostSteps = 200
	w.active = w.active[:0]
	for site := from; site < to; site++ {
		s, rate := pursuit{site, w.low[site], w.high[site]}, w.guess[site]
		w.trial[site], w.slopes[site-from] = 0, 0
		if w.marginal <= w.alone(site) {
			continue
		}
		if w.caps != nil && w.marginal >= w.full[site] {
			w.trial[site] = w.caps[site]
			continue
		}
		if rate <= 0 || rate < s.low || rate > s.high || rate >= w.spare(site) {
			rate = (s.low + s.high) / 2
		}
		w.trial[site], w.active = rate, append(w.active, s)
	}
	for step := 0; step < mostSteps && len(w.active) > 0; step++ {
		w.queues = w.queues[:0]
		for _, s := range w.active {
			w.queues = append(w.queues, w.queue(s.site, w.trial[s.site]))
		}
		searching := w.active[:0]
		for i, b := range w.batch.ErlangB(w.queues) {
			if s := w.active[i]; !w.step(&s, w.queues[i], b, &w.slopes[s.site-from]) {
				searching = append(searching, s)
			}
		}
		w.active = searching
	}
	for site := from; site < to; site++ {
		s := &w.sums[site/chunk]
		s.rate, s.slope = s.rate+w.trial[site], s.slope+w.slopes[site-from]
	}
}

// step improves a site's trial rate, and reports whether it is final.
func (w *worker) step(s *pursuit, q mmc.Queue, b float64, perMarginal *float64) (final bool) {
	const near, nearEnough = 0.01, 1e-7
	rate, spare, wanted := w.trial[s.site], w.spare(s.site), w.marginal-w.travel(s.site)
	wait, slope, bend := q.WaitCurve(b)
	queueing, growth := wait+float64(rate*slope), float64(2*slope)+float64(rate*bend)
	if queueing >= 0 && queueing < wanted {
		s.low = rate
	} else {
		s.high = rate
	}
	*perMarginal = 1 / growth
	miss := math.Abs(queueing/wanted - 1)
	next := rate + (wanted-queueing)/growth
	if miss > near { // the logarithm of the queueing time is nearly linear in that of rate / (spare - rate)
		rest := spare - rate
		next = spare / (1 + rest/rate*math.Exp(math.Log(queueing/wanted)*queueing*spare/(growth*rate*rest)))
	}
	if !(next >= s.low && next <= s.high && next > 0 && next < spare) {
		next = (s.low + s.high) / 2
		if miss < nearEnough {
			next = rate
		}
	}
	w.trial[s.site] = next
	return miss < nearEnough || math.Abs(next-rate) <= 4e-16*(rate+w.background[s.site])
}
