package router

import (
	"context"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/sites"
)

// MaxSchedulers is the most that Compete takes.
const MaxSchedulers = 1000

// Equilibrium is how schedulers split their streams when each minds only its own jobs.
type Equilibrium struct {
	Split                 // of all streams together; its Marginal and Residual are those of the joint optimum
	Joint     float64     // the mean time if one scheduler split all
	Rates     [][]float64 // for each scheduler, at each site
	MeanTimes []float64   // of each scheduler
	// Regret is the greatest share of its mean time that any scheduler gained in the last round of replies.
	Regret  float64
	Rounds  int
	Settled bool // no scheduler gains more than rounding can hide
}

// Compete starts from the joint optimum, and lets each scheduler in turn give its best reply to the others, until none
// gains. It stops after 10,000 rounds, or when the context is done, with whatever Regret is left.
func Compete(ctx context.Context, p *sites.Problem, rates []float64, tuning cpu.Tuning) (*Equilibrium, error) {
	const mostRounds = 10_000
	if len(rates) < 1 || len(rates) > MaxSchedulers {
		return nil, fmt.Errorf("there are %d schedulers; give from 1 to %d", len(rates), MaxSchedulers)
	}
	var total float64
	for _, rate := range rates {
		if err := sites.CheckAmount("rate", rate); err != nil {
			return nil, err
		}
		total += rate
	}
	joint, err := Solve(ctx, p, total, tuning)
	if err != nil {
		return nil, err
	}
	e := &Equilibrium{Split: *joint, Joint: joint.MeanTime, MeanTimes: make([]float64, len(rates))}
	for _, rate := range rates {
		own := slices.Clone(joint.Share)
		for site := range own {
			own[site] *= rate
		}
		e.Rates = append(e.Rates, own)
	}
	r, _ := New(p, tuning) // the problem is valid
	r.background, r.caps = make([]float64, p.Len()), slices.Clone(p.MaxRate)
	noise := 1e-13
	for site, rate := range joint.Rate { // rounding a rate changes the wait the more, the less capacity is spare
		noise += float64(1e-15 * joint.Share[site] * p.Capacity(site) / (p.Capacity(site) - p.Background[site] - rate))
	}
	for ; !e.Settled && e.Rounds < mostRounds && ctx.Err() == nil; e.Rounds++ {
		e.Regret = 0
		for k, rate := range rates {
			if err := e.reply(context.WithoutCancel(ctx), r, k, rate); err != nil {
				return nil, err
			}
		}
		e.Settled = e.Regret <= noise
	}
	for k, rate := range rates {
		if rate > 0 {
			e.MeanTimes[k] = e.timeOf(r, e.Rates[k]) / rate
		}
	}
	if total > 0 {
		for site, rate := range e.Rate {
			e.Share[site] = rate / total
		}
		e.MeanTime = e.timeOf(r, e.Rate) / total
		e.Joint = min(e.Joint, e.MeanTime) // but for rounding, it is no greater
	}
	return e, nil
}

// timeOf is the sum of rate × time over the sites, at their present waits.
func (e *Equilibrium) timeOf(r *Router, rates []float64) (time float64) {
	for site, rate := range rates {
		time += float64(rate * (r.travel(site) + e.Wait[site]))
	}
	return time
}

// reply moves one scheduler's stream to its best split, with the others' as background.
func (e *Equilibrium) reply(ctx context.Context, r *Router, k int, rate float64) error {
	own, before := e.Rates[k], e.timeOf(r, e.Rates[k])
	for site := range own {
		e.Rate[site] = max(0, e.Rate[site]-own[site])
		if r.caps != nil { // a cap is on all streams together
			r.caps[site] = max(own[site], r.p.MaxRate[site]-e.Rate[site])
		}
		r.background[site] = r.p.Background[site] + e.Rate[site]
	}
	best, err := r.Solve(ctx, rate)
	if err != nil {
		return err
	}
	for site, part := range best.Rate {
		own[site], e.Rate[site], e.Wait[site] = part, e.Rate[site]+part, best.Wait[site]
	}
	e.MeanTimes[k] = best.MeanTime
	if rate > 0 {
		e.Regret = max(e.Regret, 1-best.MeanTime*rate/before)
	}
	return nil
}
