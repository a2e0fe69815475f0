package reference_test

import (
	"slices"
	"testing"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/batchtest"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/trp"
)

// Job 0 has two of the four processors until 100. Under EASY job 3 backfills and delays job 2, which is only second in line.
// Job 4 is the shortest, and delays nobody.
func TestWorkedStartsOfThePolicies(t *testing.T) {
	backlog := batchtest.Worked(batch.SingleCluster(4), [3]int32{0, 100, 2}, [3]int32{1, 50, 3}, [3]int32{2, 20, 4}, [3]int32{3, 300, 1}, [3]int32{4, 10, 1})
	// Jobs 2 and 3 arrive together, and either fits beside job 0.
	rivals := batchtest.Worked(batch.SingleCluster(2), [3]int32{0, 100, 1}, [3]int32{1, 5, 2}, [3]int32{2, 30, 1}, [3]int32{2, 10, 1})
	for _, c := range []struct {
		policy  string
		problem *batch.Problem
		want    []int64
	}{
		{"fcfs", backlog, []int64{0, 100, 150, 170, 170}},
		{"easy", backlog, []int64{0, 100, 303, 3, 4}},
		{"conservative", backlog, []int64{0, 100, 150, 170, 4}},
		{"sjf", backlog, []int64{0, 120, 100, 120, 4}},
		{"easy", rivals, []int64{0, 100, 2, 32}},
		{"sjbf", rivals, []int64{0, 100, 12, 2}},
	} {
		if got := reference.Policies()[c.policy](c.problem); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.policy, got, c.want)
		}
	}
}

// Jobs 1 and 2 have waited for 10 and 20 by the time that the others arrive. Job 4 is wider, so it learns nothing from them.
func TestAForecastIsTheMedianWaitOfLikeJobs(t *testing.T) {
	p := batchtest.Worked(batch.SingleCluster(2), [3]int32{0, 10, 1}, [3]int32{0, 10, 1}, [3]int32{0, 10, 1}, [3]int32{50, 10, 1}, [3]int32{50, 10, 2})
	s := batch.NewSchedule(5)
	for job, start := range []int64{0, 10, 20, 50, 60} {
		s.Append(int32(job), 0, start, start+10)
	}
	plain := reference.Forecasts(p, s)
	for job, want := range []int64{0, 0, 0, 65, 50} {
		if got := plain.ForecastOf(int32(job)).Median; got != want {
			t.Errorf("job %d: got %d, want %d", job, got, want)
		}
	}
}

// The second job needs both nodes whole. Of the last two, only the shorter fits in before it.
func TestStartsFillGapsOnNodes(t *testing.T) {
	s := &batch.Snapshot{Now: 100, Nodes: []batch.Node{{Resources: batch.Resources{batch.CPU: 2}}, {Resources: batch.Resources{batch.CPU: 2}}}}
	s.Queue = slices.Grow(s.Queue, 4)[:4]
	for i, job := range [][3]int32{{10, 1, 1}, {5, 2, 2}, {11, 1, 1}, {10, 1, 2}} {
		q := &s.Queue[i]
		q.Estimate, q.NodeCount, q.PerNode = job[0], int(job[1]), batch.Resources{batch.CPU: int64(job[2])}
	}
	if got := reference.Starts(s); !slices.Equal(got, []int64{100, 110, 115, 100}) {
		t.Error(got)
	}
}

func TestWorkedMappings(t *testing.T) {
	p := &tasks.Problem{Tasks: 3, Machines: 2, Times: []float64{2, 3, 4, 9, 3, 5}, Price: []float64{3, 1}}
	for h, want := range map[greedy.Heuristic][]int32{
		greedy.OLB: {0, 1, 0}, greedy.MET: {0, 0, 0}, greedy.MCT: {0, 0, 1}, greedy.MinMin: {0, 0, 0}, greedy.MaxMin: {0, 0, 1}, greedy.Sufferage: {1, 0, 0},
	} {
		if got := reference.Textbook(p, h); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", h, got, want)
		}
	}
	// The last task alone on the slow machine gives ends of 2, 6 and 5. That machine is the cheaper for all.
	for objective, want := range map[tasks.Objective]float64{tasks.Makespan: 6, tasks.Flowtime: 13, tasks.Cost: 17} {
		if got := reference.MappingOptimum(p, objective); got != want {
			t.Errorf("objective %d: got %v, want %v", objective, got, want)
		}
	}
}

// In the order a b the jobs end at 5 and 7, and in the order b a at 9 and 5.
func TestWorkedOptimaOfAFlowShop(t *testing.T) {
	var b shop.Builder
	b.Resource("m", 1).Resource("n", 1)
	b.Job("a").Due(8).Stage("m", 1).Stage("n", 4).Job("b").Due(5).Weight(3).Stage("m", 3).Stage("n", 2)
	p := testkit.Must(b.Build())(t)
	for objective, want := range map[shop.Objective][2]int64{
		shop.Makespan: {7, 7}, shop.Completion: {24, 9}, shop.Tardiness: {1, 9}, shop.LateJobs: {1, 7}, shop.Lateness: {1, 9},
	} {
		value, makespan := reference.ShopOptimum(p, objective)
		again, feasible := reference.FeatureOptimum(p, objective)
		if [2]int64{value, makespan} != want || again != value || !feasible {
			t.Errorf("%v: got %d at a makespan of %d, and %d with features; want %v", objective, value, makespan, again, want)
		}
	}
}

// Job a is set up until 1, and pauses from 2 to 4 with the fitter. Job b cannot end before 3.
func TestWorkedFeatures(t *testing.T) {
	build := func(deadline int64) *shop.Problem {
		var b shop.Builder
		b.Resource("m", 1).Resource("n", 1).Resource("fitter", 1).Closed("m", 2, 4)
		b.Job("a").Stage("m", 2).Setup(1).Needs("fitter", 1).Job("b").Deadline(deadline).Stage("n", 3).Needs("fitter", 1)
		return testkit.Must(b.Build())(t)
	}
	p := build(8)
	if best, feasible := reference.FeatureOptimum(p, shop.Makespan); best != 6 || !feasible {
		t.Errorf("got %d and %v, but b may run first and a from 4 to 6", best, feasible)
	}
	if best, feasible := reference.FeatureOptimum(build(2), shop.Makespan); feasible {
		t.Errorf("got %d for a deadline that cannot hold", best)
	}
	for why, times := range map[string][4]int64{
		"": {1, 5, 5, 8}, "no setup": {0, 2, 5, 8}, "no pause": {1, 3, 5, 8}, "one fitter for both": {4, 6, 3, 6}, "past the deadline": {1, 5, 6, 9},
	} {
		s := &shop.Schedule{Resource: []int32{0, 1}, Start: []int64{times[0], times[2]}, End: []int64{times[1], times[3]}}
		if reference.IsValid(p, s) != (why == "") {
			t.Errorf("%v is misjudged: %s", times, why)
		}
	}
}

// With nothing after the hold, every order ends together, and the shortest first waits least.
func TestTheBestOrderOfPlainContendersIsTheShortestFirst(t *testing.T) {
	if got := reference.BestOrder([]trp.Contender{{Hold: 5}, {Hold: 9}, {Hold: 2}}, trp.Product); !slices.Equal(got, []int{2, 0, 1}) {
		t.Error(got)
	}
}
