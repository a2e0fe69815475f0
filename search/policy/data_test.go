package policy_test

import (
	"math"
	"testing"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit/batchtest"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

// pyssStarts returns each job's start in the pyss simulator.
func pyssStarts(t *testing.T, p *batch.Problem, trace, name string) []int64 {
	t.Helper()
	byID := map[string]int64{}
	err := table.Read(batchtest.OpenTrace(t, "starts/"+trace+"."+name+".csv.gz"), table.Columns{Required: []string{"job_id", "start"}}, func(row *table.Row) error {
		byID[row.Text("job_id")] = row.Int("start")
		return nil
	})
	if err != nil || len(byID) != p.Jobs.Len() {
		t.Fatalf("%d starts for %d jobs: %v", len(byID), p.Jobs.Len(), err)
	}
	starts := make([]int64, p.Jobs.Len())
	for job, id := range p.Jobs.ID {
		starts[job] = byID[id]
	}
	return starts
}

func meanWait(p *batch.Problem, starts []int64) (mean float64) {
	for job, start := range starts {
		mean += float64(start-p.Jobs.Submit[job]) / float64(len(starts))
	}
	return mean
}

func TestPublicStartsMatchPyss(t *testing.T) {
	for _, trace := range []string{batchtest.KTH, batchtest.SDSC, batchtest.CTC} {
		p := batchtest.Trace(t, trace, "")
		for _, name := range []string{"fcfs", "easy"} {
			want := pyssStarts(t, p, trace, name)
			for job, start := range batchtest.Starts(batchtest.Replay(t, p, name, planner.Options{})) {
				if start != want[job] {
					t.Fatalf("%s on %s starts job %s at %d, not %d", name, trace, p.Jobs.ID[job], start, want[job])
				}
			}
		}
	}
}

func TestPublicConservativeIsCloseToOthers(t *testing.T) {
	p := batchtest.Trace(t, batchtest.KTH, "")
	got := batchtest.Measure(t, p, "conservative").MeanWait
	for name, starts := range map[string][]int64{"pyss": pyssStarts(t, p, batchtest.KTH, "conservative"), "the reference": reference.Conservative(p)} {
		if want := meanWait(p, starts); math.Abs(got/want-1) > 0.03 {
			t.Errorf("the mean wait is %.0f, and %.0f in %s", got, want, name)
		}
	}
}

// ratios are tabu's slowdown and mean, p99 and longest wait, each over EASY's.
func ratios(tabu, easy batch.Metrics) [4]float64 {
	return [4]float64{
		tabu.MeanBoundedSlowdown / easy.MeanBoundedSlowdown, tabu.MeanWait / easy.MeanWait,
		float64(tabu.P99Wait) / float64(easy.P99Wait), float64(tabu.MaxWait) / float64(easy.MaxWait),
	}
}

func TestPublicTabuQuality(t *testing.T) {
	mean := [4]float64{1, 1, 1, 1}
	for _, trace := range []string{batchtest.KTH, batchtest.SDSC, batchtest.CTC} {
		p := batchtest.Trace(t, trace, "")
		easy, tabu := batchtest.Measure(t, p, "easy"), batchtest.Measure(t, p, "tabu")
		if ratios(tabu, easy)[3] > 1.5 || tabu.Utilization < easy.Utilization {
			t.Errorf("%s:\ntabu %+v\neasy %+v", trace, tabu, easy)
		}
		for i, ratio := range ratios(tabu, easy) {
			mean[i] *= math.Cbrt(ratio)
		}
	}
	if mean[0] > 0.45 || mean[1] > 0.67 || mean[2] > 1 || mean[3] > 1.25 {
		t.Errorf("slowdown and mean, p99 and longest wait are %.3f of EASY's", mean)
	}
}

func TestPublicTabuWithNoGrace(t *testing.T) {
	p, options := batchtest.Trace(t, batchtest.KTH, ""), planner.DefaultOptions()
	options.Grace = 0
	if ratio := ratios(batch.Measure(p, batchtest.Replay(t, p, "tabu", options)), batchtest.Measure(t, p, "conservative"))[0]; ratio > 0.7 {
		t.Errorf("the slowdown is %.3f of conservative's", ratio)
	}
}

func TestPublicTabuOnADeepQueue(t *testing.T) {
	p := batchtest.Trace(t, batchtest.RICC, "")
	if r := ratios(batchtest.Measure(t, p, "tabu"), batchtest.Measure(t, p, "easy")); r[0] >= 1 || r[1] >= 1 {
		t.Errorf("slowdown and mean, p99 and longest wait are %.3f of EASY's", r)
	}
}

func TestPublicOddTracesAndManyClusters(t *testing.T) {
	for trace, machine := range map[string]string{
		"KTH-SP2-1996-2.1-cln": "", "NASA-iPSC-1993-3.1-cln": "", "MetaCentrum-wagap-2013": "metacentrum-2013.csv", batchtest.CTC: "metacentrum-806.csv",
	} {
		p := batchtest.Trace(t, trace, machine)
		for _, name := range policy.Names() {
			batchtest.Replay(t, p, name, planner.DefaultOptions())
		}
	}
}
