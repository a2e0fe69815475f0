// Package batchtest makes batch problems for tests, and replays them under Check.
package batchtest

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/gridsched/gridsched/bench/sim"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/clusters"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

// Generate makes a workload for one cluster, with a user for every twenty jobs.
func Generate(t testing.TB, jobs int, procs int32, load float64, seed uint64) *batch.Problem {
	t.Helper()
	p, err := workload.Generate(workload.Options{Jobs: jobs, Users: 1 + min(jobs/20, 200), Procs: procs, Load: load, Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// Tied makes a small problem in which submissions, ends and estimates often coincide.
func Tied(seed uint64) *batch.Problem {
	random := rand.New(rand.NewPCG(seed, 1))
	p := &batch.Problem{Clusters: batch.SingleCluster(1 + random.Int32N(12))}
	now := random.Int64N(100) - 50
	for i := range 1 + random.IntN(80) {
		now += random.Int64N(3)
		estimate := 1 + random.Int32N(8)
		p.Jobs.Append(batch.Job{
			ID: fmt.Sprint(i), Submit: now, Estimate: estimate, Run: min(estimate, 1+random.Int32N(12)),
			Procs: 1 + random.Int32N(p.Clusters[0].Procs), User: random.Int32N(3),
		})
	}
	return p
}

// Worked makes a problem of jobs that are each {submit, run, procs}, with exact estimates.
func Worked(clusters batch.Clusters, jobs ...[3]int32) *batch.Problem {
	p := &batch.Problem{Clusters: clusters}
	for i, job := range jobs {
		p.Jobs.Append(batch.Job{ID: strconv.Itoa(i), Submit: int64(job[0]), Run: job[1], Estimate: job[1], Procs: job[2]})
	}
	return p
}

// Simulate replays a policy by its name. The context stops the searches of the policy, but not the replay.
func Simulate(ctx context.Context, p *batch.Problem, name string, options planner.Options) (*batch.Schedule, error) {
	rule, err := sim.NewPolicy(ctx, p, name, policy.Options{Planner: options})
	if err != nil {
		return nil, err
	}
	return sim.Replay(context.WithoutCancel(ctx), p, rule, nil)
}

// Replay returns a schedule that has passed Check.
func Replay(t testing.TB, p *batch.Problem, name string, options planner.Options) *batch.Schedule {
	t.Helper()
	s, err := Simulate(t.Context(), p, name, options)
	if err == nil {
		err = batch.Check(p, s)
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return s
}

// ReplayWith is Replay with all the options of a policy.
func ReplayWith(t testing.TB, p *batch.Problem, name string, options policy.Options) *batch.Schedule {
	t.Helper()
	rule, err := policy.New(t.Context(), name, p.Clusters, options)
	if err != nil {
		t.Fatal(err)
	}
	s, err := sim.Replay(t.Context(), p, rule, nil)
	if err == nil {
		err = batch.Check(p, s)
	}
	if err != nil {
		t.Fatalf("%s %+v: %v", name, options, err)
	}
	return s
}

// Measure replays a policy with its defaults, and returns the metrics.
func Measure(t testing.TB, p *batch.Problem, name string) batch.Metrics {
	t.Helper()
	return batch.Measure(p, Replay(t, p, name, planner.DefaultOptions()))
}

// Starts lists the start of each job, for a schedule in which each has one slice.
func Starts(s *batch.Schedule) []int64 {
	starts := make([]int64, s.Len())
	for i, job := range s.Job {
		starts[job] = s.Start[i]
	}
	return starts
}

// Logs of the Parallel Workloads Archive.
const (
	KTH  = "KTH-SP2-filtered"
	SDSC = "SDSC-SP2-derived"
	CTC  = "CTC-SP2-derived"
	RICC = "RICC-2010-2"
)

// OpenTrace reads a file in the public folder of traces.
func OpenTrace(t testing.TB, trace string) io.Reader {
	t.Helper()
	return testkit.Open(t, testkit.DataPath(t, "traces", trace))
}

// Trace reads a trace, on the clusters in a CSV file if one is named.
func Trace(t testing.TB, name, machine string) *batch.Problem {
	t.Helper()
	var options swf.Options
	if machine != "" {
		m, err := clusters.ReadCSV(OpenTrace(t, machine))
		options.Clusters = m.Clusters
		if err != nil {
			t.Fatal(err)
		}
	}
	p, _, err := swf.Read(OpenTrace(t, name+".swf.gz"), options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
