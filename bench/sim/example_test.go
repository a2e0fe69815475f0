package sim_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/bench/sim"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/policy"
)

// roundRobin gives one job at a time the first cluster, for a minute each.
type roundRobin struct {
	jobs     []int32 // the first one runs while turnEnds is set
	turnEnds int64
}

func (r *roundRobin) Submit(_ policy.Grid, job policy.Job) error {
	r.jobs = append(r.jobs, job.ID)
	return nil
}

func (r *roundRobin) Finish(policy.Grid, policy.Job, int, int64) error {
	r.jobs, r.turnEnds = r.jobs[1:], 0
	return nil
}

func (r *roundRobin) Schedule(grid policy.Grid) error {
	if len(r.jobs) == 0 {
		return nil
	}
	if r.turnEnds != 0 && r.turnEnds == grid.Now() {
		grid.Suspend(r.jobs[0])
		r.jobs, r.turnEnds = slices.Concat(r.jobs[1:], r.jobs[:1]), 0
	}
	if r.turnEnds == 0 {
		grid.Start(r.jobs[0], 0)
		r.turnEnds = grid.Now() + 60
	}
	grid.WakeAt(r.turnEnds)
	return nil
}

// A policy of your own needs three methods. This one asks to be woken, and suspends jobs.
func ExampleReplay() {
	problem := &batch.Problem{Clusters: batch.SingleCluster(4)}
	problem.Jobs.Append(batch.Job{ID: "long", Submit: 0, Run: 100, Estimate: 600, Procs: 4})
	problem.Jobs.Append(batch.Job{ID: "short", Submit: 10, Run: 50, Estimate: 600, Procs: 4})

	schedule, err := sim.Replay(context.Background(), problem, &roundRobin{}, nil)
	if err != nil {
		panic(err)
	}
	for i, job := range schedule.Job {
		fmt.Println(problem.Jobs.ID[job], schedule.Start[i], schedule.End[i])
	}
	fmt.Println(batch.Check(problem, schedule))
	// Output:
	// long 0 60
	// short 60 110
	// long 110 150
	// <nil>
}
