package planner_test

import (
	"slices"
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/batchtest"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner"
)

// wideAmongSmall has one job that needs all four processors, in a stream of small ones that never leaves them idle. A unit is in seconds.
func wideAmongSmall(unit int32) *batch.Problem {
	jobs := [][3]int32{{0, 60 * unit, 1}, {unit, 60 * unit, 4}}
	for i := range int32(2000) {
		jobs = append(jobs, [3]int32{(10 + 20*i) * unit, 60 * unit, 1})
	}
	return batchtest.Worked(batch.SingleCluster(4), jobs...)
}

func TestTheLongestWaitStaysNearEASYsOnAnyScaleOfTime(t *testing.T) {
	for _, unit := range []int32{1, 10, 1000, 20_000} {
		p := wideAmongSmall(unit)
		if tabu, easy := batchtest.Measure(t, p, "tabu"), batchtest.Measure(t, p, "easy"); 10*tabu.MaxWait > 14*easy.MaxWait {
			t.Errorf("with runs of %d s the longest wait is %d s, and %d s under EASY", 60*unit, tabu.MaxWait, easy.MaxWait)
		}
	}
}

// Its user's past says that each small job is short, and none is.
func TestWrongGuessesDoNotStarveAWideJob(t *testing.T) {
	p := workload.Unlimited(wideAmongSmall(100))
	p.Jobs.Run = slices.Clone(p.Jobs.Run)
	for i := range p.Jobs.Len() {
		p.Jobs.User[i] = int32(i)
		if i%4 == 3 {
			p.Jobs.Run[i] = 1
		}
	}
	if tabu := batchtest.Measure(t, p, "tabu"); tabu.MaxWait > 5*6000 {
		t.Errorf("a job waits for %d s, though none runs for more than 6000", tabu.MaxWait)
	}
}

func TestJobsWithoutLimitsWaitLessThanUnderEASYAndGetNoPromise(t *testing.T) {
	for seed := range testkit.Seeds(3) {
		p := workload.Unlimited(batchtest.Generate(t, 3000, 128, 0.7, 20+seed))
		s := batchtest.Replay(t, p, "tabu", planner.DefaultOptions())
		tabu, easy := batch.Measure(p, s), batchtest.Measure(t, p, "easy")
		if tabu.MeanWait > 0.8*easy.MeanWait || tabu.MaxWait > 2*easy.MaxWait || slices.Min(s.Promise) != batch.NoPromise {
			t.Errorf("seed %d:\ntabu %+v\neasy %+v", seed, tabu, easy)
		}
	}
}

// Check holds every promise that was given, although the few jobs without a limit run far longer than any guess.
func TestJobsWithoutLimitsBreakNoPromiseOfOthers(t *testing.T) {
	p, options := batchtest.Generate(t, 3000, 64, 0.9, 31), planner.DefaultOptions()
	options.Grace = 3600
	p.Unlimited = make([]bool, p.Jobs.Len())
	for i := 100; i < len(p.Unlimited); i += 900 {
		p.Unlimited[i], p.Jobs.Run[i], p.Jobs.Estimate[i] = true, 100_000, 100_000
	}
	s := batchtest.Replay(t, p, "tabu", options)
	if promised := len(slices.DeleteFunc(s.Promise, func(promise int64) bool { return promise == batch.NoPromise })); promised < 500 || promised > 2900 {
		t.Errorf("%d of 3000 jobs have a promise", promised)
	}
}

func checkForecasts(t *testing.T, p *batch.Problem, mostError float64) {
	t.Helper()
	s := batchtest.Replay(t, p, "tabu", planner.DefaultOptions())
	ours, plain := batch.ScoreForecasts(p, s), batch.ScoreForecasts(p, reference.Forecasts(p, s))
	if ours.MeanError > mostError*plain.MeanError || ours.ByP90 < 0.85 || ours.ByP90 > 0.95 || ours.ByMedian < 0.4 || ours.ByMedian > 0.6 {
		t.Errorf("the forecasts score %+v, and plain ones %+v", ours, plain)
	}
}

func TestForecastsBeatPlainOnesAndAreCalibrated(t *testing.T) {
	checkForecasts(t, batchtest.Generate(t, 8000, 128, 0.8, 41), 0.85)
}

func TestPublicForecasts(t *testing.T) {
	for _, trace := range []string{batchtest.KTH, batchtest.SDSC, batchtest.CTC} {
		checkForecasts(t, batchtest.Trace(t, trace, ""), 0.75)
	}
}
