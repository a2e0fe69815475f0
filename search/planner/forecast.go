package planner

import (
	"math"
	"math/bits"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner/internal/quantile"
)

// Waits are learned as log2(seconds + shortWait) - usualWait, so that errors are ratios and the inputs lie around 0.
const shortWait, usualWait = 30, 13

// These were tuned on public logs.
const (
	classRate = 0.2 // the fraction of a class's mean that each wait replaces
	// A median is at most so many of the workload's scale and so much of the backlog, whatever a line through other waits says.
	mostScales, mostBacklogs = 2, 0.7

	// Each miss beyond one in ten adds missMargin to the 90th percentile, within a range. Up to mostMisses are remembered.
	missMargin, leastMargin, mostMargin, mostMisses = 0.01, -0.25, 2, 10_000
)

const (
	usualFraction = -4 // the log2 of a job's part of the machine that is taken as 0, as usualWait is for waits
	mostLogWeight = 4  // caps the log2 of what a long wait weighs in learning, so that a few do not drown the rest
)

// forecaster learns how long jobs wait from what was known just after the pass in which they arrived. It steers nothing.
type forecaster struct {
	median, p90 quantile.Model
	misses      float64         // of the 90th percentiles that were given, beyond those that are due
	classes     map[int]float64 // the mean wait of recent jobs that are alike in width and limit
	fresh       []int32         // jobs that have come since the last pass
}

// firstForecast is the forecast that a job had after its first pass, and what that was made from.
type firstForecast struct {
	inputs [len(quantile.Inputs{})]float32
	batch.Forecast
	at, start int64 // the time, and its planned start then
}

// newForecaster starts from the mean of the weights that were learned on several public logs.
func newForecaster() forecaster {
	return forecaster{
		median:  quantile.New(0.5, quantile.Inputs{0.3, 0.35, 0.3, 0.2, 0.35, 0, -0.05, 0.15, 0.05, -0.15}),
		p90:     quantile.New(0.9, quantile.Inputs{1.6, 0.13, 0.18, 0.15, 0.45, 0, 0, 0.2, 0.03, -0.08}),
		classes: map[int]float64{},
	}
}

func waitClass(j *job) int { return bits.Len32(uint32(j.procs))<<6 | bits.Len32(uint32(j.limit())) }

func logWait(seconds float64) float64 { return math.Log2(seconds+shortWait) - usualWait }

// Forecast returns when a job is likely to start, and whether it waits. Unlike Plan, it takes the same short time in a plan of any length.
func (p *Planner) Forecast(id string) (_ batch.Forecast, waits bool) {
	slot, known := p.slots[id]
	if !known || p.jobs[slot].state == running {
		return batch.Forecast{}, false
	}
	j := &p.jobs[slot]
	if p.lifted {
		p.repair()
	}
	if j.flat {
		p.sites[j.cluster].refresh(slot)
	}
	if o := &j.firstForecast; o.inputs[0] != 0 && o.at == p.fleet.Now && o.start == j.start && j.state == waiting {
		return o.Forecast, true
	}
	f, _ := p.forecast(j)
	return f, true
}

// forecast is that of a job whose spot is up to date.
func (p *Planner) forecast(j *job) (batch.Forecast, quantile.Inputs) {
	if j.state == blocked {
		return batch.Forecast{Median: batch.Never, P90: batch.Never}, quantile.Inputs{}
	}
	if !p.options.Objective.steers() {
		return batch.Forecast{Median: j.start, P90: j.start}, quantile.Inputs{}
	}
	likely, surely := p.unhinderedAt(j)
	if j.start <= surely {
		return batch.Forecast{Median: likely, P90: max(likely, j.start)}, quantile.Inputs{}
	}
	p.resurvey()
	f, x := &p.forecaster, p.inputs(j, j.start-surely)
	after := func(from int64, wait float64) int64 {
		return min(from+int64(max(1, math.Exp2(min(wait+usualWait, 31))-shortWait)), max(j.promise(), j.start))
	}
	median := after(likely, min(f.median.Predict(&x), logWait(float64(mostScales*p.workload.scale())+float64(mostBacklogs*p.workload.waiting.predicted))))
	return batch.Forecast{Median: median, P90: max(median, after(surely, f.p90.Predict(&x)+min(float64(missMargin*f.misses), mostMargin)))}, x
}

// unhinderedAt returns the times by which a job's ties and the reservations are likely, and sure, to let it start.
func (p *Planner) unhinderedAt(j *job) (likely, surely int64) {
	now := p.fleet.Now
	likely, surely = now, p.readyAt(j)
	if j.ties != nil {
		likely = max(j.earliest, now+int64(float64(surely-now)*float64(p.predictor.pace)/delayTrust))
	}
	open := func(from int64) int64 { return p.fleet.Open(j.cluster, j.Demand, from, j.end-j.start) }
	return open(likely), open(surely)
}

// inputs were chosen one by one from some forty, by the error that they took away on public logs.
func (p *Planner) inputs(j *job, delay int64) quantile.Inputs {
	s := &p.survey
	fraction, work := s.before(p.urgency(j, &s.curve))
	fraction, work = max(fraction, j.fraction), max(0, work-float64(j.fraction*j.run))
	planned, queued := logWait(float64(delay)), logWait(s.freeing(j.fraction)+work)
	alike, seen := p.forecaster.classes[waitClass(j)]
	if !seen {
		alike = queued
	}
	return quantile.Inputs{
		1, queued, min(alike, planned), math.Log2(j.fraction) - usualFraction, planned, math.Log2(fraction), logWait(p.workload.waiting.predicted),
		logWait(j.fraction * float64(j.estimate)), logWait(s.freeing(fraction)), alike,
	}
}

// noteFirstForecasts notes the forecasts of the jobs that still wait after their first pass.
func (p *Planner) noteFirstForecasts() {
	f := &p.forecaster
	for _, slot := range f.fresh {
		j := &p.jobs[slot]
		if j.state != waiting || j.ties != nil || j.firstForecast.inputs[0] != 0 {
			continue
		}
		if j.flat {
			p.sites[j.cluster].refresh(slot)
		}
		forecast, x := p.forecast(j)
		for i, input := range x {
			j.firstForecast.inputs[i] = float32(input)
		}
		j.firstForecast.Forecast, j.firstForecast.at, j.firstForecast.start = forecast, p.fleet.Now, j.start
	}
	f.fresh = f.fresh[:0]
}

// learn is for a job that starts now.
func (f *forecaster) learn(j *job, now int64) {
	if j.firstForecast.inputs[0] == 0 {
		return
	}
	var x quantile.Inputs
	for i, input := range j.firstForecast.inputs {
		x[i] = float64(input)
	}
	wait := logWait(float64(now - j.submit))
	novelty := 1 / fourthRoot(float64(j.user.jobs))                                       // the jobs of an array all say the same
	f.median.Learn(&x, wait, novelty*math.Exp2(min(f.median.Predict(&x), mostLogWeight))) // the same ratio is an error of more seconds in a long wait
	f.p90.Learn(&x, wait, novelty)
	f.misses -= 1 - f.p90.Level
	if now > j.firstForecast.P90 {
		f.misses++
	}
	f.misses = min(max(f.misses, leastMargin/missMargin), mostMisses)
	mean, seen := f.classes[waitClass(j)]
	if !seen {
		mean = wait
	}
	f.classes[waitClass(j)] = mean + float64(classRate*(wait-mean))
}
