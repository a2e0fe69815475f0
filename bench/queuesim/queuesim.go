// Package queuesim checks a split of jobs over sites by discrete-event simulation. It uses no queueing formula, but for
// a guess at how long a site takes to forget that it started empty.
package queuesim

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search"
)

// Options steer Simulate. The zero value is a good default.
type Options struct {
	// An iteration is a job. By default there are as many as the sites need to settle, from 2 to 200 million.
	Search     search.Options
	Confidence float64 // 0 means 0.95
}

// Estimate is a mean time, and an interval that holds the true one with the given confidence.
type Estimate struct {
	Mean       float64 `json:"mean_time"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
	Confidence float64 `json:"confidence"`
	Jobs       int64   `json:"jobs"`
	// Settled is false if some site had too few jobs to forget its start, which may make the estimate too low.
	Settled bool `json:"settled"`
}

const (
	replications       = 20
	warmUp             = 0.2 // of each site's jobs do not count
	memories           = 40  // a site runs for at least this many times as long as it remembers
	fewest, most       = 2e6, 2e8
	fewestForEachQueue = 5
	jobsPerClock       = 1 << 16
)

// Simulate runs independent replications. A Poisson stream that is split at random is a Poisson stream at each site, so
// each runs by itself. It returns an error if the time or the context ends first.
func Simulate(ctx context.Context, p *sites.Problem, rate float64, shares []float64, options Options) (Estimate, error) {
	e, err := newEstimate(options)
	if err != nil {
		return e, err
	}
	rates := make([]float64, len(shares))
	for i, share := range shares {
		rates[i] = share * rate
	}
	if err := p.Validate(); err != nil {
		return e, err
	}
	if err := sites.Check(p, rate, rates); err != nil {
		return e, err
	}
	jobs := e.plan(p, rates, shares, float64(options.Search.Iterations))
	run, means := engine.Begin(ctx, &options.Search, 1), make([]float64, replications)
	defer run.End()
	run.Round(replications, e.Jobs, func(_, i int) {
		q := siteQueue{run: &run, exponential: distuv.Exponential{Rate: 1, Src: rand.NewPCG(options.Search.Seed, uint64(i))}}
		var mean float64
		for site, share := range shares {
			if share > 0 {
				mean += float64(share * (p.Delay[site] + q.sojourn(int(p.Servers[site]), rates[site]+p.Background[site], p.ServiceRate[site], jobs[site])))
			}
		}
		means[i] = mean
	})
	if run.Interrupted() {
		return e, fmt.Errorf("the simulation of %d jobs was stopped before its end", e.Jobs)
	}
	i := e.interval(means)
	e.Mean, e.Low, e.High = i.Mean, i.Low, i.High
	return e, nil
}

const (
	// longestGap caps the mean time between arrivals, in mean services. Nobody waits at such a load, and a longer one would round services away.
	longestGap        = 1e9
	defaultConfidence = 0.95
)

func newEstimate(options Options) (Estimate, error) {
	e := Estimate{Confidence: cmp.Or(options.Confidence, defaultConfidence)}
	if !(e.Confidence > 0 && e.Confidence < 1) {
		return e, fmt.Errorf("the confidence is %v; give a share between 0 and 1", e.Confidence)
	}
	return e, nil
}

// interval takes a figure from each replication.
func (e *Estimate) interval(figures []float64) Interval {
	mean, deviation := stat.MeanStdDev(figures, nil)
	margin := -distuv.StudentsT{Sigma: 1, Nu: replications - 1}.Quantile((1-e.Confidence)/2) * stat.StdErr(deviation, replications)
	return Interval{mean, mean - margin, mean + margin}
}

// plan returns the jobs of each site in one replication, given those of all, or 0 to choose them.
func (e *Estimate) plan(p *sites.Problem, rates, shares []float64, total float64) []int64 {
	needs := make([]float64, p.Len())
	for site, share := range shares {
		if arrivals, capacity := rates[site]+p.Background[site], p.Capacity(site); share > 0 {
			slack := math.Sqrt(capacity) - math.Sqrt(arrivals)
			needs[site] = memories * arrivals * (1/p.ServiceRate[site] + 1/(slack*slack))
		}
	}
	return e.divide(needs, shares, total)
}

// divide gives each queue the jobs that it needs to settle, if there are enough, and the rest by its share.
func (e *Estimate) divide(needs, shares []float64, total float64) []int64 {
	jobs, need := make([]int64, len(needs)), 0.0
	for _, each := range needs {
		need += each
	}
	if total <= 0 {
		total = min(most, replications*need+fewest)
	}
	each := total / replications
	e.Settled = each >= need
	for site, share := range shares {
		if share > 0 {
			jobs[site] = fewestForEachQueue + int64(needs[site]*min(1, each/max(1, need))+share*max(0, each-need))
			e.Jobs += replications * jobs[site]
		}
	}
	return jobs
}

type siteQueue struct {
	run         *engine.Run
	exponential distuv.Exponential
	busy        heap.Heap // when each server that has had a job is free
}

// sojourn is the mean time from arrival to departure of the jobs after the warm-up. Each takes the server that is free first.
func (q *siteQueue) sojourn(servers int, arrivalRate, serviceRate float64, jobs int64) float64 {
	q.busy = q.busy[:0]
	skipped, gap := int64(warmUp*float64(jobs)), min(longestGap, serviceRate/arrivalRate) // time counts in mean services
	var now, sum float64
	for job := int64(0); job < jobs && (job%jobsPerClock != 0 || !q.run.Interrupted()); job++ {
		now += float64(gap * q.exponential.Rand())
		time := q.exponential.Rand()
		if len(q.busy) < servers && (len(q.busy) == 0 || q.busy[0].Key > heap.FloatKey(now)) {
			q.busy.Push(heap.FloatKey(now+time), 0)
		} else {
			time += max(0, math.Float64frombits(uint64(q.busy[0].Key))-now)
			q.busy.Replace(heap.FloatKey(now+time), 0)
		}
		if job >= skipped {
			sum += time
		}
	}
	return sum / float64(jobs-skipped) / serviceRate
}
