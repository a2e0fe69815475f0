package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/gridsched/gridsched/bench/reference"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/snapshot"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

// mixedNodes has thin, fat and GPU nodes, in the order in which the planner prefers them,
// and jobs of all sizes whose estimates are seldom alike.
func mixedNodes(nodes, jobs int, seed uint64) *batch.Snapshot {
	s, random := new(batch.Snapshot), rand.New(rand.NewPCG(seed, 5))
	for i := range nodes {
		resources := batch.Resources{"cpu": 32, "memory_mb": 128_000, "gpu": 0}
		if i >= nodes*8/10 {
			resources = batch.Resources{"cpu": 64, "memory_mb": 256_000, "gpu": 8}
		} else if i >= nodes*6/10 {
			resources = batch.Resources{"cpu": 64, "memory_mb": 256_000, "gpu": 0}
		}
		s.Nodes = append(s.Nodes, batch.Node{Name: fmt.Sprint("n", i), Resources: resources})
	}
	for i := range jobs {
		cpu := int64(1) << random.IntN(6)
		request := batch.Request{NodeCount: 1, PerNode: batch.Resources{"cpu": cpu, "memory_mb": cpu * 1000 * (1 + random.Int64N(6))}}
		if random.IntN(3) == 0 {
			request.NodeCount = min(2<<random.IntN(6), nodes/5)
		}
		if random.IntN(6) == 0 {
			request.PerNode["gpu"] = 1 << random.IntN(4)
		}
		s.Queue = append(s.Queue, queuedJob(i, random, request))
	}
	return s
}

// onePool has one pool of three resources.
func onePool(jobs int, seed uint64) *batch.Snapshot {
	s, random := new(batch.Snapshot), rand.New(rand.NewPCG(seed, 6))
	s.Nodes = []batch.Node{{Name: "pool", Resources: batch.Resources{"cpu": 4096, "memory_mb": 16_384_000, "gpu": 256}}}
	for i := range jobs {
		cpu := 1 + random.Int64N(1<<random.IntN(11))
		amounts := batch.Resources{"cpu": cpu, "memory_mb": cpu * (500 + random.Int64N(7000)), "gpu": random.Int64N(4) / 3 * (1 + random.Int64N(32))}
		s.Queue = append(s.Queue, queuedJob(i, random, batch.Request{PerNode: amounts}))
	}
	return s
}

func queuedJob(i int, random *rand.Rand, request batch.Request) batch.Queued {
	return batch.Queued{Submission: planner.Job{ID: fmt.Sprint(i), User: fmt.Sprint(random.IntN(50)), Estimate: 60 + random.Int32N(1+86_400>>random.IntN(4)), Request: request}}
}

func loaded(t testing.TB, s *batch.Snapshot) *planner.Planner {
	t.Helper()
	p, unplaceable, err := planner.Load(s, planner.DefaultOptions())
	if err != nil || len(unplaceable) > 0 {
		t.Fatal(err, unplaceable)
	}
	return p
}

func TestGapFillingOnNodesEqualsItsReference(t *testing.T) {
	for _, s := range []*batch.Snapshot{mixedNodes(10, 400, 1), mixedNodes(60, 1000, 2), onePool(3000, 3)} {
		starts := map[string]int64{}
		for _, b := range loaded(t, s).Plan() {
			starts[b.ID] = b.Start
		}
		for job, want := range reference.Starts(s) {
			if got := starts[s.Queue[job].ID]; got != want {
				t.Fatalf("on %d nodes job %d starts at %d, want %d", len(s.Nodes), job, got, want)
			}
		}
	}
}

func TestSearchOnNodesLowersTheCostAndKeepsEveryRule(t *testing.T) {
	s, options := mixedNodes(30, 600, 4), planner.DefaultOptions()
	options.Search.Iterations = 3000
	result, err := planner.Solve(t.Context(), s, options)
	if err == nil {
		err = batch.CheckPlan(s, &result.Plan)
	}
	if err != nil || len(result.Broken) > 0 || result.Cost >= result.InitialCost {
		t.Errorf("%v, %v broken, %+v", err, result.Broken, result.Result)
	}
}

// BenchmarkPlan builds whole plans beside the plain reference.
func BenchmarkPlan(b *testing.B) {
	for name, s := range map[string]*batch.Snapshot{"pool": onePool(100_000, 1), "nodes": mixedNodes(1000, 10_000, 1)} {
		b.Run(name+"/fast", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				loaded(b, s)
			}
		})
		b.Run(name+"/plain", func(b *testing.B) {
			for b.Loop() {
				reference.Starts(s)
			}
		})
	}
}

// BenchmarkLive times single calls on a plan of 10,000 jobs on 1,000 nodes.
func BenchmarkLive(b *testing.B) {
	s := mixedNodes(1000, 11_000, 1)
	more := s.Queue[10_000:]
	s.Queue = s.Queue[:10_000]
	full := loaded(b, s)
	running := slices.Clone(full.Dispatch())
	for name, call := range map[string]func(p *planner.Planner, i int) error{
		"submit":  func(p *planner.Planner, i int) error { _, err := p.Submit(more[i].Submission); return err },
		"what-if": func(p *planner.Planner, i int) error { _, err := p.WhatIf(more[i].Submission); return err },
		"clone":   func(p *planner.Planner, _ int) error { p.Clone(); return nil },
		"finish":  func(p *planner.Planner, i int) error { defer p.Dispatch(); return p.Finish(running[i].ID) },
	} {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				p := full.Clone()
				for i := range min(len(more), len(running)) {
					began := time.Now()
					if err := call(p, i); err != nil {
						b.Fatal(err)
					}
					times = append(times, time.Since(began))
				}
			}
			slices.Sort(times)
			b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
			b.ReportMetric(float64(times[len(times)*99/100].Microseconds()), "p99-µs")
		})
	}
	b.Run("optimize-100ms", func(b *testing.B) {
		var result search.Result
		for b.Loop() {
			result = full.Clone().Optimize(b.Context(), search.Budget{Time: 100 * time.Millisecond})
		}
		b.ReportMetric(result.Elapsed.Seconds()*1000, "search-ms")
		b.ReportMetric(100*(1-result.Cost/result.InitialCost), "%-saved")
		b.ReportMetric(float64(result.Iterations), "moves")
	})
}

// onNodes splits a problem's one cluster into equal nodes.
func onNodes(p *batch.Problem, nodes int) *batch.Problem {
	pl := &batch.Placement{Demands: make([]batch.Demand, p.Jobs.Len())}
	for i := range nodes {
		resources := batch.Resources{batch.CPU: p.Clusters.Procs() / int64(nodes), batch.Memory: 1000, batch.GPU: int64(i % 2)}
		pl.Nodes = append(pl.Nodes, batch.Node{Name: fmt.Sprint("n", i), Resources: resources, Cluster: p.Clusters[0].Name, Speed: 1})
	}
	return &batch.Problem{Jobs: p.Jobs, Clusters: p.Clusters, Placement: pl}
}

func TestQueuePoliciesOnOneNodeEqualThoseOnAPool(t *testing.T) {
	for seed := range uint64(60) {
		for name, plain := range references() {
			if p := tied(seed); name != "conservative" && !slices.Equal(startsOf(replay(t, onNodes(p, 1), name, planner.Options{})), plain(p)) {
				t.Errorf("%s differs with seed %d", name, seed)
			}
		}
	}
}

func TestEveryPolicySurvivesOutages(t *testing.T) {
	for seed := range seeds(4) {
		p, random := onNodes(generate(t, 400, 64, 1.5, seed), 8), rand.New(rand.NewPCG(seed, 7))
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
			if s.Parts[0][0].Shares++; batch.Check(p, s) == nil {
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
