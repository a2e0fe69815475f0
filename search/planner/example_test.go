package planner_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func show(title string, bookings ...planner.Booking) {
	fmt.Println(title)
	for _, b := range bookings {
		fmt.Printf("  %s at %d on %v, promised by %d: %s\n", b.ID, b.Start, b.Nodes, b.Promise, b.Reason)
	}
}

// A tour: placement on nodes, a large job that small ones cannot starve, reasons, what-if, fair share and a lost node.
func Example() {
	options := planner.DefaultOptions()
	options.Grace, options.HalfLife = 7200, 24*3600
	plan, err := planner.New([]batch.Node{
		{Name: "n1", Resources: batch.Resources{"cpu": 8}},
		{Name: "g1", Resources: batch.Resources{"cpu": 8, "gpu": 2}},
	}, 0, options)
	check(err)
	check(plan.SetUser("heavy", 1, 1e6)) // has used the machine a lot lately
	check(plan.Started(batch.Running{ID: "old", Nodes: []string{"n1"}, PerNode: batch.Resources{"cpu": 8}, End: 1000}))

	gpu := batch.Request{PerNode: batch.Resources{"cpu": 4, "gpu": 2}}
	for _, job := range []planner.Job{
		{ID: "large", User: "light", Estimate: 3000, NodeCount: 2, Exclusive: true},
		{ID: "train-1", User: "heavy", Estimate: 900, Request: gpu},
		{ID: "train-2", User: "light", Estimate: 900, Request: gpu},
		{ID: "report", User: "light", Estimate: 60, Procs: 1, After: []string{"large"}},
	} {
		_, err := plan.Submit(job)
		check(err)
	}
	plan.Optimize(context.Background(), search.Budget{})
	show("plan", plan.Plan()...)

	booking, err := plan.WhatIf(planner.Job{ID: "probe", Estimate: 2000, Procs: 2})
	check(err)
	show("what if", booking)

	trial := plan.Clone()
	check(trial.Reserve(batch.Reservation{Nodes: []string{"n1"}, Start: 2000, End: 9000}))
	show("maintenance would break", trial.Broken()...)

	show("start", plan.Dispatch()...)
	// Output:
	// plan
	//   train-2 at 0 on [g1], promised by 7200: ready
	//   large at 1000 on [n1 g1], promised by 7200: resources
	//   train-1 at 4000 on [g1], promised by 7200: priority
	//   report at 4000 on [n1], promised by 7200: dependency
	// what if
	//   probe at 4000 on [n1], promised by 7200: priority
	// maintenance would break
	//   large at 9000 on [n1 g1], promised by 7200: resources
	//   report at 12000 on [n1], promised by 7200: dependency
	// start
	//   train-2 at 0 on [g1], promised by 7200: ready
}

// A short job arrives behind a long one on a pooled cluster. The search lets it go first.
func ExamplePlanner_Optimize() {
	plan, err := planner.New(batch.SingleCluster(8).Nodes(), 0, planner.DefaultOptions())
	check(err)
	for _, job := range []planner.Job{{ID: "long", Procs: 8, Estimate: 7200}, {ID: "short", Procs: 4, Estimate: 600}} {
		_, err := plan.Submit(job)
		check(err)
	}
	plan.Optimize(context.Background(), search.Budget{})
	show("at 0", plan.Dispatch()...)

	check(errors.Join(plan.Advance(90), plan.Finish("short"))) // it ends early
	show("at 90", plan.Dispatch()...)
	// Output:
	// at 0
	//   short at 0 on [cluster], promised by 172800: ready
	// at 90
	//   long at 90 on [cluster], promised by 172800: ready
}

func ExampleSolve() {
	snapshot := &batch.Snapshot{
		Nodes: []batch.Node{{Name: "n1", Resources: batch.Resources{"cpu": 4}}, {Name: "n2", Resources: batch.Resources{"cpu": 4}}},
		Queue: []batch.Queued{
			{ID: "one-node", Estimate: 60, Procs: 6},
			{ID: "spread", Estimate: 60, Total: batch.Resources{"cpu": 6}},
		},
	}
	result, err := planner.Solve(context.Background(), snapshot, planner.DefaultOptions())
	check(errors.Join(err, batch.CheckPlan(snapshot, &result.Plan)))
	fmt.Println(result.Jobs[0].ID, result.Jobs[0].Nodes, result.Jobs[0].Shares)
	fmt.Println(result.Unplaceable[0].ID+":", result.Unplaceable[0].Reason)
	// Output:
	// spread [n1 n2] [4 2]
	// one-node: no node that it may use has 6 cpu
}

func ExamplePlanner_Submit() {
	nodes, now := []batch.Node{
		{Name: "g1", Resources: batch.Resources{"cpu": 32, "gpu": 4}}, {Name: "g2", Resources: batch.Resources{"cpu": 32, "gpu": 4}},
	}, int64(0)
	plan, err := planner.New(nodes, now, planner.DefaultOptions())
	check(err)
	booking, err := plan.Submit(planner.Job{
		ID: "a", Estimate: 3600,
		NodeCount: 2, PerNode: batch.Resources{"cpu": 16, "gpu": 1},
	})
	check(err)
	fmt.Println(booking.Start, booking.Nodes, plan.Room(3600))
	// Output: 0 [g1 g2] 32
}

// A job of a higher tier can ask which running jobs are in its way.
func ExamplePlanner_Victims() {
	plan, err := planner.New(batch.SingleCluster(8).Nodes(), 0, planner.DefaultOptions())
	check(err)
	for _, job := range []planner.Job{{ID: "large", Procs: 6, Estimate: 3600}, {ID: "small", Procs: 2, Estimate: 3600}} {
		_, err = plan.Submit(job)
		check(err)
	}
	plan.Dispatch()
	_, err = plan.Submit(planner.Job{ID: "urgent", Procs: 2, Estimate: 60, Tier: 1})
	check(err)
	victims, err := plan.Victims("urgent")
	check(err)
	check(plan.Preempt("urgent", victims))
	fmt.Println(victims, "makes way for", plan.Dispatch()[0].ID)
	// Output: [small] makes way for urgent
}

// A gang waits for its team's limit, and a restored planner still knows what it was promised.
func ExampleRestore() {
	plan, err := planner.New(batch.SingleCluster(64).Nodes(), 0, planner.DefaultOptions())
	check(err)
	check(plan.SetLimits([]batch.Limit{{Name: "team", Resources: batch.Resources{"cpu": 16}}}))
	team := batch.Request{Limits: []string{"team"}}
	_, err = plan.Submit(planner.Job{ID: "first", Procs: 8, Estimate: 600, Request: team})
	check(err)
	_, err = plan.SubmitGang(planner.Job{ID: "launcher", Procs: 1, Estimate: 60, Request: team}, planner.Job{ID: "workers", Procs: 12, Estimate: 60, Request: team})
	check(err)
	plan.Dispatch()

	var file bytes.Buffer
	check(plan.Save(&file))
	plan, err = planner.Restore(&file, planner.DefaultOptions())
	check(err)
	for _, b := range plan.Plan() {
		fmt.Println(b.ID, b.Start, b.Promise, b.Reason)
	}
	// Output:
	// launcher 600 172800 limit
	// workers 600 172800 limit
}
