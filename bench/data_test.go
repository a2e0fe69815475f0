package bench

import (
	"compress/gzip"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/clusters"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

// Logs of the Parallel Workloads Archive.
const (
	kth  = "KTH-SP2-filtered"
	sdsc = "SDSC-SP2-derived"
	ctc  = "CTC-SP2-derived"
	ricc = "RICC-2010-2"
)

// dataPath names a file under $GRIDSCHED_DATA, and skips the test if that variable is unset.
func dataPath(t testing.TB, parts ...string) string {
	t.Helper()
	root := os.Getenv("GRIDSCHED_DATA")
	if root == "" {
		t.Skip("GRIDSCHED_DATA is not set")
	}
	return filepath.Join(root, filepath.Join(parts...))
}

func open(t testing.TB, trace string) io.Reader { return openFile(t, dataPath(t, "traces", trace)) }

func openFile(t testing.TB, name string) io.Reader {
	t.Helper()
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	if !strings.HasSuffix(name, ".gz") {
		return file
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	return unzipped
}

// load reads a trace, on the clusters in a CSV file if one is named.
func load(t testing.TB, name, machine string) *batch.Problem {
	t.Helper()
	var options swf.Options
	if machine != "" {
		m, err := clusters.ReadCSV(open(t, machine))
		options.Clusters = m.Clusters
		if err != nil {
			t.Fatal(err)
		}
	}
	p, _, err := swf.Read(open(t, name+".swf.gz"), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// pyssStarts returns each job's start in the pyss simulator.
func pyssStarts(t *testing.T, p *batch.Problem, trace, name string) []int64 {
	t.Helper()
	byID := map[string]int64{}
	err := table.Read(open(t, "starts/"+trace+"."+name+".csv.gz"), table.Columns{Required: []string{"job_id", "start"}}, func(row *table.Row) error {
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

func measure(t testing.TB, p *batch.Problem, name string) batch.Metrics {
	t.Helper()
	return batch.Measure(p, replay(t, p, name, planner.DefaultOptions()))
}

func meanWait(p *batch.Problem, starts []int64) (mean float64) {
	for job, start := range starts {
		mean += float64(start-p.Jobs.Submit[job]) / float64(len(starts))
	}
	return mean
}

func TestPublicStartsMatchPyss(t *testing.T) {
	for _, trace := range []string{kth, sdsc, ctc} {
		p := load(t, trace, "")
		for _, name := range []string{"fcfs", "easy"} {
			want := pyssStarts(t, p, trace, name)
			for job, start := range startsOf(replay(t, p, name, planner.Options{})) {
				if start != want[job] {
					t.Fatalf("%s on %s starts job %s at %d, not %d", name, trace, p.Jobs.ID[job], start, want[job])
				}
			}
		}
	}
}

func TestPublicConservativeIsCloseToOthers(t *testing.T) {
	p := load(t, kth, "")
	got := measure(t, p, "conservative").MeanWait
	for name, starts := range map[string][]int64{"pyss": pyssStarts(t, p, kth, "conservative"), "the reference": reference.Conservative(p)} {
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
	for _, trace := range []string{kth, sdsc, ctc} {
		p := load(t, trace, "")
		easy, tabu := measure(t, p, "easy"), measure(t, p, "tabu")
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
	p, options := load(t, kth, ""), planner.DefaultOptions()
	options.Grace = 0
	if ratio := ratios(batch.Measure(p, replay(t, p, "tabu", options)), measure(t, p, "conservative"))[0]; ratio > 0.7 {
		t.Errorf("the slowdown is %.3f of conservative's", ratio)
	}
}

func TestPublicTabuOnADeepQueue(t *testing.T) {
	p := load(t, ricc, "")
	if r := ratios(measure(t, p, "tabu"), measure(t, p, "easy")); r[0] >= 1 || r[1] >= 1 {
		t.Errorf("slowdown and mean, p99 and longest wait are %.3f of EASY's", r)
	}
}

func TestPublicOddTracesAndManyClusters(t *testing.T) {
	for trace, machine := range map[string]string{
		"KTH-SP2-1996-2.1-cln": "", "NASA-iPSC-1993-3.1-cln": "", "MetaCentrum-wagap-2013": "metacentrum-2013.csv", ctc: "metacentrum-806.csv",
	} {
		p := load(t, trace, machine)
		for _, name := range policy.Names() {
			replay(t, p, name, planner.DefaultOptions())
		}
	}
}
