package evalys_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/evalys"
)

func checkRows(t *testing.T, p *batch.Problem, s *batch.Schedule, rows string) {
	t.Helper()
	const header = "job_id,workload_name,submission_time,requested_number_of_resources,requested_time,success," +
		"starting_time,execution_time,finish_time,waiting_time,turnaround_time,stretch,allocated_resources"
	var got strings.Builder
	err := errors.Join(batch.Check(p, s), evalys.Write(&got, p, s, "w"))
	if err != nil || got.String() != header+rows {
		t.Errorf("got %v and\n%s", err, &got)
	}
}

// Job b is suspended from 5 to 10, when it gets the processors that a has left. The fast cluster's begin at 4.
func TestSlicesOnPooledClusters(t *testing.T) {
	p := &batch.Problem{Clusters: batch.Clusters{{Name: "slow", Procs: 4, Speed: 1}, {Name: "fast", Procs: 2, Speed: 2}}}
	p.Jobs.Append(batch.Job{ID: "a", Procs: 1, Run: 10, Estimate: 20})
	p.Jobs.Append(batch.Job{ID: "b", Submit: 1, Procs: 2, Run: 8, Estimate: 8})
	p.Jobs.Append(batch.Job{ID: "=c", Submit: 2, Procs: 2, Run: 8, Estimate: 12})
	s := batch.NewSchedule(4)
	s.Append(0, 0, 0, 10)
	s.Append(1, 0, 1, 5)
	s.Append(2, 1, 4, 8)
	s.Append(1, 0, 10, 14)
	checkRows(t, p, s, `
a,w,0,1,20,1,0,10,10,0,10,1.000000,0
b,w,1,2,8,1,1,4,5,0,4,1.000000,1-2
'=c,w,2,2,6,1,4,4,8,2,6,1.500000,4-5
b@2,w,5,2,8,1,10,4,14,5,9,2.250000,0-1
`)
}

// The job has three processors on two nodes of two. An outage kills its first run.
func TestAKilledRunOnNodes(t *testing.T) {
	p := &batch.Problem{Clusters: batch.SingleCluster(4), Placement: &batch.Placement{Demands: make([]batch.Demand, 1), Outages: []batch.Outage{{Node: 1, Start: 5, End: 10}}}}
	for _, name := range []string{"m", "n"} {
		p.Placement.Nodes = append(p.Placement.Nodes, batch.Node{Name: name, Resources: batch.Resources{batch.CPU: 2}, Cluster: p.Clusters[0].Name, Speed: 1})
	}
	p.Jobs.Append(batch.Job{ID: "a", Procs: 3, Run: 10, Estimate: 10})
	s := &batch.Schedule{
		Job: []int32{0, 0}, Cluster: []int32{0, 0}, Start: []int64{0, 10}, End: []int64{5, 20}, Killed: []bool{true, false},
		Parts: [][]batch.Part{{{Node: 0, Shares: 1}, {Node: 1, Shares: 2}}, {{Node: 0, Shares: 1}, {Node: 1, Shares: 2}}},
	}
	checkRows(t, p, s, `
a,w,0,3,10,0,0,5,5,0,5,1.000000,0 2-3
a@2,w,5,3,10,1,10,10,20,5,15,1.500000,0 2-3
`)
}
