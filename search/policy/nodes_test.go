package policy_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/batchtest"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

func TestQueuePoliciesOnOneNodeEqualThoseOnAPool(t *testing.T) {
	for seed := range uint64(60) {
		for name, plain := range reference.Policies() {
			if p := batchtest.Tied(seed); name != "conservative" && !slices.Equal(batchtest.Starts(batchtest.Replay(t, workload.OnNodes(p, 1), name, planner.Options{})), plain(p)) {
				t.Errorf("%s differs with seed %d", name, seed)
			}
		}
	}
}

func TestTabuBeatsEasyOnPackedNodes(t *testing.T) {
	p, err := workload.Packed(batchtest.Generate(t, 6000, 256, 0.7, 1), 8)
	if err != nil {
		t.Fatal(err)
	}
	easy, tabu := batch.Measure(p, batchtest.Replay(t, p, "easy", planner.Options{})), batch.Measure(p, batchtest.Replay(t, p, "tabu", planner.DefaultOptions()))
	if tabu.MeanBoundedSlowdown > 0.6*easy.MeanBoundedSlowdown || tabu.MeanWait > 0.8*easy.MeanWait {
		t.Errorf("tabu gives %+v, and easy %+v", tabu, easy)
	}
}

func TestJobsThatSpreadOverNodesStartAsOnAPool(t *testing.T) {
	p := batchtest.Generate(t, 2000, 64, 0.9, 2)
	for _, name := range []string{"easy", "conservative", "tabu"} {
		if !slices.Equal(batchtest.Starts(batchtest.Replay(t, workload.OnNodes(p, 8), name, planner.DefaultOptions())), batchtest.Starts(batchtest.Replay(t, p, name, planner.DefaultOptions()))) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestEveryPolicySurvivesOverruns(t *testing.T) {
	pool := batchtest.Generate(t, 600, 64, 1.2, 3)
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
			s := batchtest.Replay(t, p, name, planner.DefaultOptions())
			p.Overrun = 0
			if batch.Check(p, s) == nil {
				t.Errorf("under %s no job overruns", name)
			}
		}
	}
}

func TestEveryPolicySurvivesOutages(t *testing.T) {
	for seed := range testkit.Seeds(4) {
		p, random := workload.OnNodes(batchtest.Generate(t, 400, 64, 1.5, seed), 8), rand.New(rand.NewPCG(seed, 7))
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
			s := batchtest.Replay(t, p, name, planner.DefaultOptions())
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
