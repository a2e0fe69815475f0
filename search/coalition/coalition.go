// Package coalition asks what sites gain by pooling their streams of jobs, and shares that out by the Shapley value: a
// site's share is what it adds to the gain, on average over all the orders in which the sites could join.
package coalition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search"
)

// Up to MaxExact sites, every coalition is solved. Up to MaxSites, orders are sampled.
const (
	MaxExact = 16
	MaxSites = 2000
)

// Options steer Solve. The zero value is a good default.
type Options struct {
	// An iteration is an order of joining and its reverse. By default there are a few seconds' worth, and at least 4.
	Search     search.Options
	Confidence float64 // 0 means 0.95
	// OneQueue has a coalition put all its servers behind one queue, in place of splitting its stream over the sites' own.
	OneQueue bool
}

// Result counts in jobs: a stream's rate times its mean time is how many of its jobs are under way, on average.
type Result struct {
	Alone        []float64 // of each site, if it keeps its stream
	Pooled, Gain float64   // of all together, and how many fewer that is
	Shares       []float64 // they sum to the gain
	// Margins is nil if the shares are exact. Otherwise each true share is within its margin, with the given confidence.
	Margins []float64
	Orders  int // that were sampled
}

// game is one call of Solve.
type game struct {
	Result
	ctx     context.Context
	p       *sites.Problem
	streams []float64
	options Options
	run     engine.Run
}

// Solve takes the rate of each site's own stream, which the site must be able to serve alone. If the time or the context
// ends first, it returns what it has sampled or, with fewer than two samples, an error.
func Solve(ctx context.Context, p *sites.Problem, streams []float64, options Options) (*Result, error) {
	const defaultConfidence = 0.95
	options.Confidence = cmp.Or(options.Confidence, defaultConfidence)
	g := &game{ctx: ctx, p: p, streams: streams, options: options, run: engine.Begin(ctx, &options.Search, 0)}
	defer g.run.End()
	if err := g.validate(); err != nil {
		return nil, err
	}
	all := make([]int, p.Len())
	for site := range all {
		alone, err := g.jobs([]int{site})
		if err != nil {
			return nil, fmt.Errorf("site %.40q cannot serve its own stream, so its gain has no measure: %w", p.Name[site], err)
		}
		all[site], g.Alone = site, append(g.Alone, alone)
	}
	pooled, err := g.jobs(all)
	if err != nil {
		return nil, err
	}
	g.Pooled, g.Gain = pooled, g.apart(all)-pooled
	if p.Len() <= MaxExact {
		return &g.Result, g.enumerate()
	}
	return &g.Result, g.sample()
}

func (g *game) validate() error {
	err := g.p.Validate()
	switch {
	case err != nil:
	case g.p.Len() > MaxSites || len(g.streams) != g.p.Len():
		err = fmt.Errorf("there are %d sites and %d streams; give a stream for each, and at most %d sites", g.p.Len(), len(g.streams), MaxSites)
	case !(g.options.Confidence > 0 && g.options.Confidence < 1):
		err = fmt.Errorf("the confidence is %v; give a share between 0 and 1", g.options.Confidence)
	case g.options.OneQueue && g.p.MaxRate != nil:
		err = errors.New("one queue cannot keep a cap on a site's rate; leave the caps out")
	}
	for _, stream := range g.streams {
		err = cmp.Or(err, sites.CheckAmount("stream", stream))
	}
	return err
}

func (g *game) apart(members []int) (jobs float64) {
	for _, site := range members {
		jobs += g.Alone[site]
	}
	return jobs
}

// gain is that of a coalition.
func (g *game) gain(members []int) (float64, error) {
	switch len(members) {
	case 0, 1:
		return 0, nil
	case g.p.Len():
		return g.Gain, nil
	}
	pooled, err := g.jobs(members)
	return g.apart(members) - pooled, err
}

var errStopped = errors.New("the sharing was stopped before it had an answer")

// enumerate solves every coalition, as a set of bits.
func (g *game) enumerate() error {
	const shards = 256
	n := g.p.Len()
	gains, errs := make([]float64, 1<<n), make([]error, shards)
	g.run.Round(shards, int64(len(gains))*nanosecondsEach*int64(n)/shards, func(_, shard int) {
		var members []int
		for set := shard; set < len(gains) && errs[shard] == nil; set += shards {
			members = members[:0]
			for rest := uint(set); rest != 0; rest &= rest - 1 {
				members = append(members, bits.TrailingZeros(rest))
			}
			gains[set], errs[shard] = g.gain(members)
			if g.run.Interrupted() {
				errs[shard] = errStopped
			}
		}
	})
	g.Shares = make([]float64, n)
	for site := range g.Shares {
		added := make([]float64, n) // by the number that joined before
		for set, before := range gains {
			if set>>site&1 == 0 {
				added[bits.OnesCount(uint(set))] += gains[set|1<<site] - before
			}
		}
		for size, sum := range added {
			g.Shares[site] += sum / float64(n*combin.Binomial(n-1, size))
		}
	}
	return cmp.Or(errs...)
}

// nanosecondsEach is about what a coalition takes for each of its sites.
const nanosecondsEach = 1500

// sample pairs each order with its reverse, in which a site that came early comes late. That lowers the variance.
func (g *game) sample() error {
	const work, fewest, mostValues = 3_000_000, 4, 1 << 24 // the first in sites of coalitions
	n := g.p.Len()
	g.run.Default(int64(max(fewest, work/(n*n))))
	samples := make([][]float64, max(2, min(g.run.Left(), int64(mostValues/n))))
	errs := make([]error, len(samples))
	g.run.Round(len(samples), int64(n*n)*nanosecondsEach, func(_, i int) {
		if !g.run.Interrupted() {
			samples[i], errs[i] = g.join(rand.New(rand.NewPCG(g.run.Seed(), uint64(i))).Perm(n))
		}
	})
	samples = slices.DeleteFunc(samples, func(sample []float64) bool { return sample == nil })
	if err := cmp.Or(errs...); err != nil || len(samples) < 2 {
		return cmp.Or(err, errStopped)
	}
	g.Orders = 2 * len(samples)
	quantile := -distuv.StudentsT{Sigma: 1, Nu: float64(len(samples) - 1)}.Quantile((1 - g.options.Confidence) / 2)
	added := make([]float64, len(samples))
	for site := range n {
		for i, sample := range samples {
			added[i] = sample[site]
		}
		mean, deviation := stat.MeanStdDev(added, nil)
		g.Shares, g.Margins = append(g.Shares, mean), append(g.Margins, quantile*stat.StdErr(deviation, float64(len(added))))
	}
	return nil
}

// join returns what each site adds, as the mean over an order and its reverse; or nil if the run is interrupted.
func (g *game) join(order []int) ([]float64, error) {
	added := make([]float64, len(order))
	for range 2 {
		var before float64
		for i, site := range order {
			gain, err := g.gain(order[:i+1])
			if g.run.Interrupted() {
				return nil, nil
			}
			if err != nil {
				return nil, err
			}
			added[site], before = added[site]+(gain-before)/2, gain
		}
		slices.Reverse(order)
	}
	return added, nil
}

// Spread divides a rate between the sites in proportion to what each can take, for sites whose own streams are not known.
func Spread(p *sites.Problem, rate float64) []float64 {
	streams, total := make([]float64, p.Len()), math.SmallestNonzeroFloat64
	for site := range streams {
		total += p.Room(site)
	}
	for site := range streams {
		streams[site] = rate * (p.Room(site) / total)
	}
	return streams
}
