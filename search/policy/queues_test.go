package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/testkit/batchtest"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/policy"
)

const hour = 3600

// spell lists the slices as job:start-end, with the cluster's name before the job.
func spell(p *batch.Problem, s *batch.Schedule) string {
	var slices []string
	for i, job := range s.Job {
		slices = append(slices, fmt.Sprintf("%s%d:%d-%d", strings.TrimPrefix(p.Clusters[s.Cluster[i]].Name, p.Clusters[0].Name), job, s.Start[i], s.End[i]))
	}
	return strings.Join(slices, " ")
}

func TestWorkedSchedules(t *testing.T) {
	one, two := batch.SingleCluster(1), batch.SingleCluster(2)
	slowAndFast := batch.Clusters{{Name: "s", Procs: 1, Speed: 1}, {Name: "f", Procs: 1, Speed: 2}}
	feedback := func(promote, overhead int64) policy.Options {
		return policy.Options{Feedback: policy.Feedback{Quanta: [3]int64{10, 20, 40}, Promote: promote, Overhead: overhead}}
	}
	three := batchtest.Worked(slowAndFast, [3]int32{0, 100, 1}, [3]int32{0, 20, 1}, [3]int32{0, 60, 1})
	for _, c := range []struct {
		why, policy string
		options     policy.Options
		problem     *batch.Problem
		want        string
	}{
		{
			"the due dates are 91, 32 and 110, so job 2 passes job 1, but job 3, though shorter, does not", "edf", policy.Options{},
			batchtest.Worked(one, [3]int32{0, 100, 1}, [3]int32{1, 30, 1}, [3]int32{2, 10, 1}, [3]int32{95, 5, 1}), "0:0-100 2:100-110 1:110-140 3:140-145",
		},
		{
			"the smallest area goes first, until job 1 has waited for 200,000 s", "saf", policy.Options{},
			batchtest.Worked(two, [3]int32{0, 100, 2}, [3]int32{1, 110_000, 2}, [3]int32{2, 100_000, 2}, [3]int32{3, 100_000, 2}, [3]int32{4, 1, 2}, [3]int32{150_000, 9, 2}),
			"0:0-100 4:100-101 2:101-100101 3:100101-200101 1:200101-310101 5:310101-310110",
		},
		{
			"the short queue goes before the long one, in order of arrival, and job 4 backfills", "pbs", policy.Options{},
			batchtest.Worked(two, [3]int32{0, 100, 1}, [3]int32{1, 25 * hour, 2}, [3]int32{2, 30, 2}, [3]int32{3, 10, 2}, [3]int32{4, 50, 1}),
			"0:0-100 4:4-54 2:100-130 3:130-140 1:140-90140",
		},
		{
			"job 0 yields after each quantum to whoever ranks higher, and keeps the processor when nobody does", "mlfq", feedback(1000, 0),
			batchtest.Worked(one, [3]int32{0, 100, 1}, [3]int32{5, 15, 1}), "0:0-10 1:10-20 0:20-40 1:40-45 0:45-115",
		},
		{
			"each suspension holds the processor for 3 more seconds", "mlfq", feedback(1000, 3),
			batchtest.Worked(one, [3]int32{0, 25, 1}, [3]int32{5, 5, 1}), "0:0-10 1:13-18 0:18-33",
		},
		{
			"by 22 job 0 has waited long enough to rank before job 3, which came to the top queue at 25", "mlfq", feedback(12, 0),
			batchtest.Worked(one, [3]int32{0, 15, 1}, [3]int32{5, 10, 1}, [3]int32{15, 10, 1}, [3]int32{25, 10, 1}), "0:0-10 1:10-20 2:20-30 0:30-35 3:35-45",
		},
		{"one queue feeds whichever cluster is free", "fcfs", policy.Options{}, three, "f0:0-50 1:0-20 2:20-80"},
		{"all go to the fast cluster", "fcfs", policy.Options{Broker: "fastest"}, three, "f0:0-50 f1:50-60 f2:60-90"},
		{"the shortest chooses first, and job 0 ends sooner behind both than on the slow cluster", "sjf", policy.Options{Broker: "swift"}, three, "f1:0-10 f2:10-40 f0:40-90"},
		{"with no history, the split follows capacity", "fcfs", policy.Options{Broker: "mmc"}, three, "f0:0-50 1:0-20 f2:50-80"},
		{"the same, but job 2 moves when the slow cluster falls idle", "fcfs", policy.Options{Broker: "do-as"}, three, "f0:0-50 1:0-20 2:20-80"},
	} {
		if got := spell(c.problem, batchtest.ReplayWith(t, c.problem, c.policy, c.options)); got != c.want {
			t.Errorf("%s: %s:\ngot  %s\nwant %s", c.policy, c.why, got, c.want)
		}
	}
}

// Short jobs arrive as fast as they end. Under pbs the long one waits for all. Under pb-fcfs it starts 64 below them, so
// it ranks first once it has seen 64 more start than the next short one has.
func TestPriorityRisesUntilALongJobIsNoLongerPassedOver(t *testing.T) {
	jobs := [][3]int32{{0, 10, 1}, {1, 25 * hour, 1}}
	for i := range int32(200) {
		jobs = append(jobs, [3]int32{5 + 10*i, 10, 1})
	}
	p := batchtest.Worked(batch.SingleCluster(1), jobs...)
	for name, want := range map[string]int64{"easy": 10, "pb-fcfs": 650, "pbs": 2010} {
		if got := batchtest.Starts(batchtest.ReplayWith(t, p, name, policy.Options{}))[1]; got != want {
			t.Errorf("%s starts it at %d, want %d", name, got, want)
		}
	}
}

// Once it has seen the load, the M/M/c broker leaves a cluster a tenth as fast unused, whatever its capacity.
func TestTheQueueingBrokerShunsASlowClusterUnderLightLoad(t *testing.T) {
	var jobs [][3]int32
	for i := range int32(200) {
		jobs = append(jobs, [3]int32{100 * i, 50, 1})
	}
	p := batchtest.Worked(batch.Clusters{{Name: "fast", Procs: 4, Speed: 1}, {Name: "slow", Procs: 40, Speed: 0.1}}, jobs...)
	s := batchtest.ReplayWith(t, p, "easy", policy.Options{Broker: "mmc"})
	for i, job := range s.Job {
		if job >= 16 && s.Cluster[i] != 0 {
			t.Fatalf("job %d is on the slow cluster", job)
		}
	}
}

func TestEveryQueuePolicyUnderEveryBrokerGivesAValidSchedule(t *testing.T) {
	for seed := range uint64(40) {
		p := batchtest.Tied(seed)
		if seed%2 == 1 {
			p = workload.OnGrid(batchtest.Generate(t, 400, 256, 1.5, seed))
		} else if seed%4 == 2 {
			p.Clusters = append(p.Clusters, batch.Cluster{Name: "other", Procs: 3, Speed: 1.7})
		}
		feedback := policy.Feedback{Overhead: int64(seed % 3)}
		if seed%2 == 0 {
			feedback.Quanta, feedback.Promote = [3]int64{1, 2, 3}, 5
		}
		for _, name := range []string{"fcfs", "easy", "sjbf", "edf", "pb-fcfs", "pbs", "mlfq"} {
			for _, broker := range policy.Brokers() {
				batchtest.ReplayWith(t, p, name, policy.Options{Broker: broker, Feedback: feedback})
			}
		}
	}
}
