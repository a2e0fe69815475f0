package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/gridsched/gridsched/schedule/batch"
)

// calibration draws, for each policy that gives forecasts, how long jobs waited against how long they were told they would.
func (r *replay) calibration() (figures []Figure) {
	for i, run := range r.runs {
		score := batch.ScoreForecasts(r.Problem, run.Schedule)
		if score.Jobs == 0 {
			continue
		}
		c := newChart("forecast wait", "true wait")
		for k, level := range []struct {
			name    string
			percent int
			of      func(batch.Forecast) int64
		}{
			{"median", 50, func(f batch.Forecast) int64 { return f.Median }},
			{"90th percentile", 90, func(f batch.Forecast) int64 { return f.P90 }},
		} {
			points := r.quantiles(i, level.percent, level.of)
			c.line(level.name, ink(k), points)
			c.dots(ink(k), points)
		}
		least, most := min(c.plot.X.Min, c.plot.Y.Min), max(c.plot.X.Max, c.plot.Y.Max)
		c.level("exact", plotter.XY{X: least, Y: least}, plotter.XY{X: most, Y: most})
		c.plot.X.Tick.Marker, c.plot.Y.Tick.Marker = durationTicks(), durationTicks()
		figures = append(figures, Figure{"Forecasts of " + run.Policy, fmt.Sprintf(
			"Jobs that waited, in groups by their forecast. Of all %d, %.0f%% started by their median and %.0f%% by their 90th percentile.",
			score.Jobs, 100*score.ByMedian, 100*score.ByP90), c})
	}
	return figures
}

// quantiles sorts a run's jobs that waited by a forecast, and gives a percentile of the true waits in each of some equal groups.
// Both are in powers of ten.
func (r *replay) quantiles(run, percent int, of func(batch.Forecast) int64) (points plotter.XYs) {
	const mostGroups, leastJobs = 12, 20
	type pair struct{ told, waited int64 }
	var pairs []pair
	for job, start := range batch.FirstStarts(r.Problem, r.runs[run].Schedule) {
		submit, f := r.Jobs.Submit[job], r.runs[run].Schedule.Forecast[job]
		if start > submit && f.Median != batch.Never {
			pairs = append(pairs, pair{of(f) - submit, start - submit})
		}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return int(a.told - b.told) })
	groups := max(1, min(mostGroups, len(pairs)/leastJobs))
	for g := range groups {
		group := pairs[g*len(pairs)/groups : (g+1)*len(pairs)/groups]
		told := group[len(group)/2].told
		slices.SortFunc(group, func(a, b pair) int { return int(a.waited - b.waited) })
		points = append(points, plotter.XY{X: math.Log10(float64(max(told, 1))), Y: math.Log10(float64(group[len(group)*percent/100].waited))})
	}
	return points
}
