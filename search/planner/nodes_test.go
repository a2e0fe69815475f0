package planner_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/snapshot"
	"github.com/gridsched/gridsched/search/planner"
)

func loaded(t testing.TB, s *batch.Snapshot) *planner.Planner {
	t.Helper()
	p, unplaceable, err := planner.Load(s, planner.DefaultOptions())
	if err != nil || len(unplaceable) > 0 {
		t.Fatal(err, unplaceable)
	}
	return p
}

// The reference ties each job to the first nodes that it fits, so only on one node must the starts be the same.
func TestGapFillingOnNodesIsAsGoodAsItsReference(t *testing.T) {
	for _, s := range []*batch.Snapshot{workload.MixedNodes(10, 400, 1), workload.MixedNodes(60, 1000, 2), workload.OnePool(3000, 3)} {
		starts := map[string]int64{}
		for _, b := range loaded(t, s).Plan() {
			starts[b.ID] = b.Start
		}
		var ours, theirs int64
		for job, want := range reference.Starts(s) {
			got := starts[s.Queue[job].ID]
			if len(s.Nodes) == 1 && got != want {
				t.Fatalf("job %d starts at %d, want %d", job, got, want)
			}
			ours, theirs = ours+got, theirs+want
		}
		if ours > theirs*105/100 {
			t.Errorf("on %d nodes the starts add up to %d, and the reference's to %d", len(s.Nodes), ours, theirs)
		}
	}
}

func TestSearchOnNodesLowersTheCostAndKeepsEveryRule(t *testing.T) {
	s, options := workload.MixedNodes(30, 600, 4), planner.DefaultOptions()
	options.Search.Iterations = 3000
	result, err := planner.Solve(t.Context(), s, options)
	if err == nil {
		err = batch.CheckPlan(s, &result.Plan)
	}
	if err != nil || len(result.Broken) > 0 || result.Cost >= result.InitialCost {
		t.Errorf("%v, %v broken, %+v", err, result.Broken, result.Result)
	}
}

// Whatever snapshot the planner accepts, its answer passes CheckPlan.
func FuzzPlan(f *testing.F) {
	sample, err := os.ReadFile("../../testdata/snapshot.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add([]byte(`{"now":5,"down":["b"],"usage":{"u":9},"nodes":[{"name":"a","resources":{"cpu":2}},{"name":"b","resources":{"cpu":2},"cluster":"c","speed":2}],
		"queue":[{"id":"x","estimate":9,"procs":1,"start":7,"promise":8,"nodes":["a"],"submit":1},{"id":"y","estimate":3,"exclusive":true,"earliest":6,"deadline":99}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		s, err := snapshot.Read(bytes.NewReader(text))
		if err != nil {
			return
		}
		options := planner.DefaultOptions()
		options.Search.Iterations = 50
		if result, err := planner.Solve(t.Context(), s, options); err == nil {
			if err := batch.CheckPlan(s, &result.Plan); err != nil {
				t.Fatal(err)
			}
		}
	})
}
