package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/bench/sim"
	"github.com/gridsched/gridsched/internal/testkit/batchtest"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

func under(t *testing.T, p *batch.Problem, ruleFor func(batch.Origin) batch.Rule) *batch.Problem {
	t.Helper()
	ruled, _, err := p.Under(ruleFor)
	if err != nil {
		t.Fatal(err)
	}
	return ruled
}

// onThreeNodes makes every job spread over nodes of which the first two are a partition.
func onThreeNodes(p *batch.Problem) *batch.Problem {
	placed, each := *p, int64(p.Clusters[0].Procs)
	placed.Clusters, placed.Placement = batch.SingleCluster(int32(3*each)), &batch.Placement{Demands: make([]batch.Demand, p.Jobs.Len())}
	for i, partition := range []string{"a", "a", "b"} {
		placed.Placement.Nodes = append(placed.Placement.Nodes, batch.Node{
			Name: fmt.Sprint(i), Resources: batch.Resources{batch.CPU: each}, Partitions: []string{partition}, Cluster: placed.Clusters[0].Name, Speed: 1,
		})
	}
	return &placed
}

func TestEveryPolicyKeepsToPartitionsLimitsAndTiers(t *testing.T) {
	for seed := range uint64(60) {
		pool := batchtest.Tied(seed)
		for _, p := range []*batch.Problem{pool, onThreeNodes(pool)} {
			ruled := under(t, p, func(o batch.Origin) batch.Rule {
				user := int32(o.User[0] - '0')
				rule := batch.Rule{Tier: user * int32(seed%2), MaxTime: 6, Limits: []batch.Limit{
					{Name: "all", Jobs: new(4)}, {Name: o.User, Resources: batch.Resources{batch.CPU: int64(pool.Clusters[0].Procs)}},
				}}
				if p.Placement != nil {
					rule.Partitions = [][]string{{"a"}, {"b"}, {"a", "b"}}[user]
				}
				return rule
			})
			for _, name := range policy.Names() {
				if name != "mlfq" && (name != "pb-fcfs" || !ruled.HasTiers()) {
					batchtest.Replay(t, ruled, name, planner.DefaultOptions())
				}
			}
		}
	}
}

// jobsOf makes a pool of four from jobs given as submission, processors, run time and user.
func jobsOf(jobs ...[4]int32) *batch.Problem {
	p := &batch.Problem{Clusters: batch.SingleCluster(4)}
	for i, j := range jobs {
		p.Jobs.Append(batch.Job{ID: fmt.Sprint(i), Submit: int64(j[0]), Procs: j[1], Run: j[2], Estimate: j[2], User: j[3]})
	}
	return p
}

func TestAHigherTierGoesFirstAndCheckHoldsJobsToTheirLimits(t *testing.T) {
	p := jobsOf([4]int32{0, 4, 100, 0}, [4]int32{1, 4, 10, 0}, [4]int32{2, 4, 50, 1})
	tiered := under(t, p, func(o batch.Origin) batch.Rule { return batch.Rule{Tier: int32(o.User[0])} })
	for _, name := range []string{"fcfs", "easy", "sjf", "sjbf", "saf", "edf", "pbs", "conservative", "tabu", "slurm"} {
		if starts := batchtest.Starts(batchtest.Replay(t, tiered, name, planner.DefaultOptions())); !slices.Equal(starts, []int64{0, 150, 100}) {
			t.Errorf("%s: %v", name, starts)
		}
	}
	capped := func(jobs int) *batch.Problem {
		return under(t, jobsOf([4]int32{0, 1, 9, 0}, [4]int32{0, 1, 9, 0}), func(batch.Origin) batch.Rule {
			return batch.Rule{Limits: []batch.Limit{{Name: "few", Jobs: &jobs}}}
		})
	}
	if err := batch.Check(capped(1), batchtest.Replay(t, capped(2), "easy", planner.Options{})); err == nil || !strings.Contains(err.Error(), "few") {
		t.Errorf("got %v", err)
	}
}

func TestTheSettingsOfTheSlurmPolicy(t *testing.T) {
	// Job 3 fits beside job 0, but would delay job 2, which is second in line; job 4 delays nobody.
	backlog := jobsOf([4]int32{0, 2, 600, 0}, [4]int32{1, 3, 600, 1}, [4]int32{2, 4, 600, 1}, [4]int32{3, 1, 3000, 1}, [4]int32{4, 1, 60, 1})
	rivals := jobsOf([4]int32{0, 4, 6000, 0}, [4]int32{1, 3, 600, 0}, [4]int32{2, 4, 600, 1})
	for name, c := range map[string]struct {
		*batch.Problem
		set  func(*batch.Scheduler)
		want []int64
	}{
		"defaults":        {backlog, func(*batch.Scheduler) {}, []int64{0, 600, 1200, 1800, 30}},
		"no backfill":     {backlog, func(s *batch.Scheduler) { s.Backfill = false }, []int64{0, 600, 1200, 1800, 1800}},
		"bf_interval":     {backlog, func(s *batch.Scheduler) { s.Interval = 300 }, []int64{0, 600, 1200, 1800, 300}},
		"bf_window":       {backlog, func(s *batch.Scheduler) { s.Window = 900 }, []int64{0, 600, 3030, 30, 30}},
		"bf_max_job_test": {backlog, func(s *batch.Scheduler) { s.MaxJobTest = 3 }, []int64{0, 600, 1200, 1800, 600}},
		"bf_max_job_user": {backlog, func(s *batch.Scheduler) { s.MaxJobUser = 1 }, []int64{0, 600, 1200, 1800, 1800}},
		"by arrival":      {rivals, func(s *batch.Scheduler) { s.Weights.Age = 1000 }, []int64{0, 6000, 6600}},
		"large first":     {rivals, func(s *batch.Scheduler) { s.Weights.Size = 1000 }, []int64{0, 6600, 6000}},
		"small first":     {rivals, func(s *batch.Scheduler) { s.Weights.Size, s.FavorSmall = 1000, true }, []int64{0, 6000, 6600}},
		"fair tree":       {rivals, func(s *batch.Scheduler) { s.Weights.FairShare = 1000 }, []int64{0, 6600, 6000}},
		"classic shares":  {rivals, func(s *batch.Scheduler) { s.Weights.FairShare, s.FairTree = 1000, false }, []int64{0, 6600, 6000}},
		"QOS": {
			under(t, rivals, func(o batch.Origin) batch.Rule { return batch.Rule{QOSFactor: float64(o.User[0] - '0')} }),
			func(s *batch.Scheduler) { s.Weights.QOS = 1000 }, []int64{0, 6600, 6000},
		},
	} {
		options := policy.Options{Slurm: batch.DefaultScheduler()}
		c.set(&options.Slurm)
		rule, err := sim.NewPolicy(t.Context(), c.Problem, "slurm", options)
		if err != nil {
			t.Fatal(err)
		}
		s, err := sim.Replay(t.Context(), c.Problem, rule, nil)
		if err != nil {
			t.Fatal(err)
		}
		if err := batch.Check(c.Problem, s); err != nil || !slices.Equal(batchtest.Starts(s), c.want) {
			t.Errorf("%s: %v, %v", name, batchtest.Starts(s), err)
		}
	}
}
