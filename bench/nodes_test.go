package bench

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/snapshot"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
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

func TestQueuePoliciesOnOneNodeEqualThoseOnAPool(t *testing.T) {
	for seed := range uint64(60) {
		for name, plain := range reference.Policies() {
			if p := tied(seed); name != "conservative" && !slices.Equal(startsOf(replay(t, workload.OnNodes(p, 1), name, planner.Options{})), plain(p)) {
				t.Errorf("%s differs with seed %d", name, seed)
			}
		}
	}
}

func TestTabuBeatsEasyOnPackedNodes(t *testing.T) {
	p, err := workload.Packed(generate(t, 6000, 256, 0.7, 1), 8)
	if err != nil {
		t.Fatal(err)
	}
	easy, tabu := batch.Measure(p, replay(t, p, "easy", planner.Options{})), batch.Measure(p, replay(t, p, "tabu", planner.DefaultOptions()))
	if tabu.MeanBoundedSlowdown > 0.6*easy.MeanBoundedSlowdown || tabu.MeanWait > 0.8*easy.MeanWait {
		t.Errorf("tabu gives %+v, and easy %+v", tabu, easy)
	}
}

func TestJobsThatSpreadOverNodesStartAsOnAPool(t *testing.T) {
	p := generate(t, 2000, 64, 0.9, 2)
	for _, name := range []string{"easy", "conservative", "tabu"} {
		if !slices.Equal(startsOf(replay(t, workload.OnNodes(p, 8), name, planner.DefaultOptions())), startsOf(replay(t, p, name, planner.DefaultOptions()))) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestEveryPolicySurvivesOverruns(t *testing.T) {
	pool := generate(t, 600, 64, 1.2, 3)
	for job := 0; job < pool.Jobs.Len(); job += 2 {
		pool.Jobs.Estimate[job] = pool.Jobs.Run[job]
	}
	packed, err := workload.Packed(pool, 8)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range []*batch.Problem{pool, packed} {
		for _, name := range policy.Names() {
			if name == "mlfq" && p == packed {
				continue
			}
			p.Overrun = 100
			s := replay(t, p, name, planner.DefaultOptions())
			p.Overrun = 0
			if batch.Check(p, s) == nil {
				t.Errorf("under %s no job overruns", name)
			}
		}
	}
}

func TestEveryPolicySurvivesOutages(t *testing.T) {
	for seed := range seeds(4) {
		p, random := workload.OnNodes(generate(t, 400, 64, 1.5, seed), 8), rand.New(rand.NewPCG(seed, 7))
		for job, procs := range p.Jobs.Procs {
			if procs <= 4 {
				p.Placement.Demands[job] = batch.Demand{MemoryMB: random.Int32N(900), GPUs: random.Int32N(2), Nodes: random.Int32N(3)}
			}
		}
		for range 25 * (seed % 2) {
			start := random.Int64N(p.Jobs.Submit[399])
			p.Placement.Outages = append(p.Placement.Outages, batch.Outage{Node: random.Int32N(8), Start: start, End: start + 1 + random.Int64N(20_000)})
		}
		for _, name := range slices.DeleteFunc(policy.Names(), func(name string) bool { return name == "mlfq" }) { // it needs pooled clusters
			s := replay(t, p, name, planner.DefaultOptions())
			if m := batch.Measure(p, s); (m.Killed > 0) != (seed%2 == 1) || m.Killed != s.Len()-m.Jobs {
				t.Errorf("%s, seed %d: %d runs killed, and %d slices", name, seed, m.Killed, s.Len())
			}
			s.Parts[0][0].Shares++
			if batch.Check(p, s) == nil {
				t.Error("Check accepts a share too many")
			}
		}
	}
}

// Whatever snapshot the planner accepts, its answer passes CheckPlan.
func FuzzPlan(f *testing.F) {
	sample, err := os.ReadFile("../testdata/snapshot.json")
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
