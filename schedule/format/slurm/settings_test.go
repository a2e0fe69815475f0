package slurm

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
)

func TestSlurmConfAndScontrolGiveOneScheduler(t *testing.T) {
	want := batch.DefaultScheduler()
	want.Weights, want.MaxAge, want.HalfLife, want.FavorSmall, want.FairTree = batch.Weights{Age: 1000, FairShare: 50_000, QOS: 7}, 86_400+7200, 1800, true, false
	want.Interval, want.Window, want.MaxJobUser = 60, 2880*60, 20
	for _, text := range []string{
		"# a site\r\nPriorityType=priority/multifactor\r\npriorityweightage=1000 PriorityWeightQOS=7 # why\r\nPriorityWeightFairshare = 50000\r\n" +
			"PriorityMaxAge=1-2\r\nPriorityDecayHalfLife=30\r\nPriorityFavorSmall=YES\r\nPriorityFlags=NO_FAIR_TREE\r\n#PriorityWeightJobSize=9\r\n" +
			"SchedulerParameters=bf_interval=60,bf_continue,\\\r\n  bf_window=2880,bf_max_job_user=20\r\nNodeName=n1 Weight=1\r\n",
		"Configuration data as of 5\nPriorityWeightAge       = 1000\nPriorityWeightFairShare = 50000\nPriorityWeightQOS = 7\nPriorityWeightTRES = (null)\n" +
			"PriorityMaxAge = 1-02:00:00\nPriorityDecayHalfLife = 00:30:00\nPriorityFavorSmall = Yes\nPriorityFlags = NO_FAIR_TREE\n" +
			"SchedulerParameters     = bf_interval=60,bf_window=2880,bf_max_job_user=20\nSlurmctld(primary) at localhost is UP\n",
	} {
		var c Cluster
		err := c.ReadSettings(strings.NewReader(text))
		if got, fault := c.Scheduler(); errors.Join(err, fault) != nil || got != want {
			t.Errorf("got %+v, %v, %v", got, err, fault)
		}
	}
	if err := new(Cluster).ReadSettings(strings.NewReader(nodes)); err == nil {
		t.Error("the output of sinfo passes for settings")
	}
}

func TestAnIncludeLineIsRefused(t *testing.T) {
	err := new(Cluster).ReadSettings(strings.NewReader("SchedulerType=sched/backfill\n# Include old.conf\ninclude priority.conf\n"))
	if err == nil || !strings.Contains(err.Error(), "line 3") || !strings.Contains(err.Error(), "included file") {
		t.Error(err)
	}
}

func TestRulesFollowPartitionsAndAssociations(t *testing.T) {
	var c Cluster
	err := errors.Join(c.ReadNodes(strings.NewReader(nodes)), c.ReadSettings(strings.NewReader(`PartitionName=DEFAULT PriorityTier=3
PartitionName=batch PriorityJobFactor=2
PartitionName=all PriorityTier=1 PriorityJobFactor=8
ClusterName=c Account=lab UserName= Partition= SharesRaw/Norm/Level/Factor=3/0.6/5/0 ParentAccount= GrpJobs=4(0) GrpTRES=cpu=N(0),gres/gpu=2(1)
`)))
	want := batch.Rule{
		Partitions: []string{"batch"}, Tier: 3, MaxTime: 7200, PartitionFactor: 0.25, Shares: []batch.Share{{Holder: "account lab", Shares: 3}},
		Limits: []batch.Limit{{Name: "account lab", Jobs: new(4), Resources: batch.Resources{batch.GPU: 2}}},
	}
	if got := c.Rule(batch.Origin{User: "u", Account: "lab", Partition: "batch"}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestConstraints(t *testing.T) {
	for constraint, want := range map[string]bool{
		"a": true, "c": false, "a&b": true, "a,c": false, "c|b": true, "c|a&b": true, "a|b&c": false, "a&(c|b)": true, "[c|d]": false, "[c*1&a*2]": true, "!c": true,
	} {
		if satisfies([]string{"a", "b"}, constraint) != want {
			t.Errorf("%s is not %v", constraint, want)
		}
	}
}
