package suite

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner"
)

// figures are what a policy is judged by, in the order of figureNames. Less is better.
type figures [5]float64

func figureNames() [5]string {
	return [5]string{"slowdown", "mean-wait", "p99-wait", "max-wait", "weighted-wait"}
}

// ratios divides the figures of one schedule by those of another.
func ratios(ours, theirs batch.Metrics) figures {
	return figures{
		ours.MeanBoundedSlowdown / theirs.MeanBoundedSlowdown, ours.MeanWait / max(theirs.MeanWait, 1), float64(ours.P99Wait) / float64(max(theirs.P99Wait, 1)),
		float64(ours.MaxWait) / float64(max(theirs.MaxWait, 1)), ours.WeightedWait / max(theirs.WeightedWait, 1),
	}
}

func (t *trial) reportFigures(f figures, prefix, other string) {
	for i, name := range figureNames() {
		t.report(f[i], prefix+name+"/"+other)
	}
}

// compare reports tabu's figures over those of another policy, and how good its forecasts were.
func (t *trial) compare(p *batch.Problem, other string, options planner.Options) error {
	theirs, err := t.simulate(p, other, options)
	if err != nil {
		return err
	}
	ours, err := t.measure(p, "tabu", options)
	if err != nil {
		return err
	}
	t.reportFigures(ratios(batch.Measure(p, ours), batch.Measure(p, theirs)), "", other)
	score, plain := batch.ScoreForecasts(p, ours), batch.ScoreForecasts(p, reference.Forecasts(p, ours))
	t.report(score.MeanError/max(plain.MeanError, 1), "forecast-error/plain")
	t.report(100*score.ByP90, "%-by-p90")
	return nil
}

// monthsCase compares tabu with EASY on each 30 days of some logs, from an empty machine, as an administrator with one month of history would.
// It reports the geometric mean and the worst.
func monthsCase(name string, traces ...namedWorkload) Case {
	return Case{"Months/trace=" + name, oneCore(), traces[0].needs | Time, func(t *trial) error {
		var months []*batch.Problem
		for _, from := range traces {
			p, err := from.load(t)
			if err != nil {
				return err
			}
			months = append(months, monthsOf(p)...)
		}
		var all []figures
		err := t.time(func() (err error) {
			all, err = t.compareBusy(months)
			return err
		})
		var mean, worst figures
		for _, month := range all {
			for i, ratio := range month {
				mean[i], worst[i] = mean[i]+math.Log(ratio)/float64(len(all)), max(worst[i], ratio)
			}
		}
		for i := range mean {
			mean[i] = math.Exp(mean[i])
		}
		t.report(float64(len(all)), "months")
		t.reportFigures(mean, "", "easy")
		t.reportFigures(worst, "worst-", "easy")
		return err
	}}
}

// monthsOf cuts a log into months, and keeps those of a thousand jobs or more.
func monthsOf(p *batch.Problem) (months []*batch.Problem) {
	const month, leastJobs = 30 * 24 * 3600, 1000
	for from := p.Jobs.Submit[0]; from <= slices.Max(p.Jobs.Submit); from += month {
		part, err := p.Window(from, from+month)
		if err == nil && part.Jobs.Len() >= leastJobs { // it fails only for a month without jobs
			months = append(months, part)
		}
	}
	return months
}

// compareBusy leaves out the workloads in which EASY's mean wait is under ten minutes, where ratios mean little.
func (t *trial) compareBusy(workloads []*batch.Problem) (all []figures, _ error) {
	const leastWait = 600
	for _, p := range workloads {
		easy, err := t.simulate(p, "easy", t.planner())
		if err != nil {
			return nil, err
		}
		theirs := batch.Measure(p, easy)
		if theirs.MeanWait < leastWait {
			continue
		}
		ours, err := t.simulate(p, "tabu", t.planner())
		if err == nil {
			err = batch.Check(p, ours)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, ratios(batch.Measure(p, ours), theirs))
	}
	return all, nil
}
