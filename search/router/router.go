// Package router splits a stream of jobs over M/M/c sites so that their mean time, with delay, wait and service, is least.
//
// That time is convex in the rates, so a split is best if every site in use has the same marginal time, and no other
// site a lower one, unless it is at its cap. The router searches for that marginal, and for each site's rate at it, by
// safeguarded Newton steps.
package router

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search"
)

// Split has one element for each site, and what is known of the whole.
type Split struct {
	Rate, Share, Wait []float64 // at a rate of 0, the site that a lone job should take has the whole share
	MeanTime          float64
	// Proportional is the mean time if each site's rate were in proportion to its spare capacity.
	Proportional float64
	// Marginal is what one more job adds to the time of all. Residual is the greatest share by which a site in use
	// differs from it, or one not in use is below it; the mean time is within about that share of Marginal of the best.
	Marginal, Residual float64
}

// Router solves one problem for one rate after another. It serves one goroutine at a time.
type Router struct {
	p                *sites.Problem
	background, caps []float64 // the latter may be nil
	options          search.Options
	run              engine.Run
	split            Split

	// low, high and trial are the rates at three marginals. The first two bracket the total rate.
	low, high, trial, guess []float64
	idle                    []float64 // each site's mean wait without the stream
	full                    []float64 // the marginal at each site's cap, or infinite if it would be saturated first; nil without caps
	// What the stages are given.
	marginal, scale, lowPart, highPart float64

	sums     []sums
	tile     int
	workers  []*worker
	stage    func(w *worker, from, to int)
	eachTile func(worker, task int)
}

// New returns a router for a problem, which must not change while the router is in use.
func New(p *sites.Problem, tuning cpu.Tuning) (*Router, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	const tilesEach = 16 // worker, at least, so that they end together
	n := p.Len()
	tuning.Workers = tuning.Cores() // GOMAXPROCS may change while the router is in use
	chunks := min(tuning.Tile(chunk*bytesEach), max(leastChunks, n/chunk/tilesEach/tuning.Workers))
	row := func() []float64 { return make([]float64, n) }
	r := &Router{
		p: p, background: p.Background, caps: p.MaxRate, options: search.Options{Tuning: tuning}, split: Split{Rate: row(), Share: row(), Wait: row()},
		low: row(), high: row(), trial: row(), idle: row(), sums: make([]sums, ceil.Div(n, chunk)), tile: chunk * chunks,
	}
	if p.MaxRate != nil {
		r.full = row()
	}
	for range min(tuning.Cores(), r.tiles()) {
		r.workers = append(r.workers, newWorker(r, min(n, r.tile)))
	}
	r.eachTile = func(worker, task int) {
		from, to := task*r.tile, min(n, (task+1)*r.tile)
		for site := from; site < to; site += chunk {
			r.sums[site/chunk] = noSums()
		}
		r.stage(r.workers[worker], from, to)
	}
	return r, nil
}

// Solve is New and then Router.Solve.
func Solve(ctx context.Context, p *sites.Problem, rate float64, tuning cpu.Tuning) (*Split, error) {
	r, err := New(p, tuning)
	if err != nil {
		return nil, err
	}
	return r.Solve(ctx, rate)
}

// Solve returns the best split, which is valid until the next call. It fails if the rate is not below the spare
// capacity, or the context is done first. It allocates nothing unless it starts workers, as for thousands of sites.
func (r *Router) Solve(ctx context.Context, rate float64) (*Split, error) {
	if err := sites.CheckAmount("rate", rate); err != nil {
		return nil, err
	}
	r.run = engine.Begin(ctx, &r.options, 1)
	defer r.run.End()
	empty := r.pass((*worker).open)
	if err := r.checkRoom(rate, empty); err != nil {
		return nil, err
	}
	r.scale = min(1, rate/empty.rate)
	even := r.pass((*worker).spreadEvenly)
	r.split.Proportional = even.time / empty.rate
	if rate <= empty.rate*1e-100 {
		r.sendToFirst(rate)
		return &r.split, nil
	}
	if err := r.equalise(ctx, rate, empty, even.marginal/empty.rate); err != nil {
		return nil, err
	}
	final := r.pass((*worker).settle)
	if r.caps != nil { // the sites at their caps bound the marginal from one side only
		final.least = min(final.least, final.most)
	}
	r.split.MeanTime, r.split.Marginal = final.time/rate, (final.least+final.most)/2
	r.split.Residual = max(0, final.most-final.least) / 2 / r.split.Marginal
	r.scale = 1 / rate
	r.pass((*worker).setShares)
	return &r.split, nil
}

// checkRoom refuses a rate that the sites cannot take. Caps, unlike capacities, may be used in full.
func (r *Router) checkRoom(rate float64, empty sums) error {
	const rounding = 1e-13
	capped, all := false, r.caps != nil
	for _, marginal := range r.full {
		capped, all = capped || !math.IsInf(marginal, 1), all && !math.IsInf(marginal, 1)
	}
	err := sites.CheckLoad(rate+empty.busy, empty.rate+empty.busy)
	switch {
	case all && empty.rate > 0 && rate <= empty.rate*(1+rounding):
		return nil
	case capped && err != nil:
		return fmt.Errorf("the rate is %.15g, and the sites' caps and capacities leave room for %.15g; lower it or raise a cap", rate, empty.rate)
	}
	return err
}

// equalise narrows the bracket until one end has the rate, or the two ends have the same marginal. Then a large site's
// marginal is flat in float64, so that its rate jumps, and the ends are blended.
func (r *Router) equalise(ctx context.Context, rate float64, empty sums, marginal float64) error {
	const tolerance = 1e-13
	low, high, lowRate, highRate := empty.least, math.Inf(1), 0.0, empty.rate
	step, lastStep := math.Inf(1), math.Inf(1)
	r.guess, r.marginal = r.split.Rate, max(marginal, low*(1+tolerance))
	near := tolerance*min(rate, empty.rate-rate) + 1e-15*rate
	for high > low*(1+tolerance) && min(rate-lowRate, highRate-rate) > near {
		if err := ctx.Err(); err != nil {
			return err
		}
		at := r.pass((*worker).match)
		r.guess = r.trial
		if at.rate < rate {
			low, lowRate, r.low, r.trial = r.marginal, at.rate, r.trial, r.low
		} else {
			high, highRate, r.high, r.trial = r.marginal, at.rate, r.trial, r.high
		}
		// Near saturation, 1 / spare² is linear in the marginal, so Newton's step is taken on that.
		spare, wanted := empty.rate-at.rate, empty.rate-rate
		next := r.marginal + (rate-at.rate)*(spare+wanted)*spare/(2*wanted*wanted*at.slope)
		if !(next > low && next < high) || math.Abs(next-r.marginal) > lastStep/2 && !math.IsInf(high, 1) {
			next = low + (min(high, 4*low)-low)/2
		}
		step, lastStep, r.marginal = math.Abs(next-r.marginal), step, next
	}
	switch {
	case rate-lowRate <= near:
		r.lowPart, r.highPart = rate/lowRate, 0
	case highRate-rate <= near:
		r.lowPart, r.highPart = 0, rate/highRate
	default:
		r.lowPart, r.highPart = (highRate-rate)/(highRate-lowRate), (rate-lowRate)/(highRate-lowRate)
	}
	return nil
}

// sendToFirst gives a rate too small to cause any wait to the site with the least time.
func (r *Router) sendToFirst(rate float64) {
	s := &r.split
	for i := range s.Rate {
		s.Rate[i], s.Share[i], s.Wait[i] = r.alone(i), 0, r.idle[i]
		if r.room(i) <= rate {
			s.Rate[i] = math.Inf(1)
		}
	}
	s.MeanTime = slices.Min(s.Rate)
	first := slices.Index(s.Rate, s.MeanTime)
	clear(s.Rate)
	s.Rate[first], s.Share[first], s.Marginal, s.Residual = rate, 1, s.MeanTime, 0
}

// travel is a job's time at a site if it need not wait.
func (r *Router) travel(site int) float64 { return r.p.Delay[site] + 1/r.p.ServiceRate[site] }

// alone is the time of the stream's first job at a site.
func (r *Router) alone(site int) float64 { return r.travel(site) + r.idle[site] }

func (r *Router) spare(site int) float64 { return r.p.Capacity(site) - r.background[site] }

// room is the most that a site could be sent.
func (r *Router) room(site int) float64 {
	if r.caps == nil {
		return r.spare(site)
	}
	return min(r.spare(site), r.caps[site])
}

// isFull reports whether a rate has reached a site's cap, as nearly as a blend can.
func (r *Router) isFull(site int, rate float64) bool {
	return r.caps != nil && rate >= r.caps[site]*(1-1e-9)
}

func (r *Router) tiles() int { return ceil.Div(r.p.Len(), r.tile) }

// pass runs a stage over all tiles, and adds up their chunks in order.
func (r *Router) pass(stage func(w *worker, from, to int)) sums {
	const nanosecondsEach = 50 // site
	total := noSums()
	r.stage = stage
	r.run.Round(r.tiles(), int64(r.tile)*nanosecondsEach, r.eachTile)
	for _, s := range r.sums {
		total = sums{total.rate + s.rate, total.busy + s.busy, total.slope + s.slope, total.time + s.time, total.marginal + s.marginal, min(total.least, s.least), max(total.most, s.most)}
	}
	return total
}
