package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
)

func alike(n int, prefix string, resources batch.Resources) (nodes []batch.Node) {
	for i := range n {
		nodes = append(nodes, batch.Node{Name: fmt.Sprint(prefix, i), Resources: resources})
	}
	return nodes
}

func solved(t *testing.T, s *batch.Snapshot) map[string]Booking {
	t.Helper()
	result, err := Solve(t.Context(), s, DefaultOptions())
	must(t, errors.Join(err, batch.CheckPlan(s, &result.Plan)))
	bookings := map[string]Booking{}
	for _, b := range result.Jobs {
		bookings[b.ID] = b
	}
	return bookings
}

func recalled(j Job, start, promise int64, nodes ...string) batch.Queued {
	return batch.Queued{Submission: j, Start: &start, Promise: &promise, Nodes: nodes}
}

// The room that the old job waited for is free. It goes to that job, and not to a newcomer.
func TestARememberedStartMovesUp(t *testing.T) {
	s := &batch.Snapshot{Now: 100, Nodes: twoNodes()[1:], Queue: []batch.Queued{{Submission: job4("new", 9000)}, recalled(job4("old", 600), 36_000, 172_800, "n2")}}
	if plan := solved(t, s); plan["old"].Start != 100 {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestAnOverrunPutsARememberedJobBackByLittle(t *testing.T) {
	one := batch.Resources{"cpu": 1}
	s := &batch.Snapshot{Now: 3600, Nodes: alike(2, "n", one), Running: []batch.Running{{ID: "late", Nodes: []string{"n0"}, PerNode: one, End: 3600}}}
	s.Queue = []batch.Queued{recalled(Job{ID: "wide", Estimate: 3600, NodeCount: 2, PerNode: one}, 3600, 3600, "n0", "n1")}
	for i := range int64(8) {
		start := 7200 + i/2*86_400
		s.Queue = append(s.Queue, recalled(Job{ID: fmt.Sprint(i), Estimate: 86_400, Procs: 1}, start, start, fmt.Sprint("n", i%2)))
	}
	if wide := solved(t, s)["wide"]; wide.Start != 3660 {
		t.Errorf("the wide job gets %+v", wide)
	}
}

// The new dependency breaks the old job's promise, so every way of repair is tried.
func TestARememberedJobMayWaitForNewOnes(t *testing.T) {
	old, second := job4("old", 100), job4("second", 100)
	old.After, second.After = []string{"second"}, []string{"first"}
	s := &batch.Snapshot{Nodes: twoNodes(), Queue: []batch.Queued{recalled(old, 0, 0, "n1"), {Submission: second}, {Submission: job4("first", 100)}}}
	if plan := solved(t, s); len(plan) != 3 || plan["old"].Start != 200 {
		t.Errorf("the plan is %+v", plan)
	}
}

func TestAnyPriorityGoesFirst(t *testing.T) {
	for _, priority := range []float64{10, 1e6, maxPriority} {
		s := &batch.Snapshot{Nodes: twoNodes()[1:], Running: []batch.Running{{ID: "r", Nodes: []string{"n2"}, Exclusive: true, End: 18_000}}}
		urgent := job4("urgent", 3600)
		urgent.Priority = priority
		s.Queue = []batch.Queued{recalled(job4("low", 3600), 18_000, 172_800, "n2"), {Submission: urgent}}
		if plan := solved(t, s); plan["urgent"].Start != 18_000 {
			t.Errorf("with a priority of %v the plan is %+v", priority, plan)
		}
	}
}

func TestASmallJobLeavesWholeNodesWhole(t *testing.T) {
	s := &batch.Snapshot{
		Nodes:   alike(2, "n", batch.Resources{"cpu": 96, "gpu": 8}),
		Running: []batch.Running{{ID: "r", Nodes: []string{"n1"}, PerNode: batch.Resources{"cpu": 84, "gpu": 7}, End: 360_000}},
		Queue:   []batch.Queued{{ID: "one", Estimate: 360_000, PerNode: batch.Resources{"cpu": 12, "gpu": 1}}},
	}
	if one := solved(t, s)["one"]; !slices.Equal(one.Nodes, []string{"n1"}) {
		t.Errorf("the job gets %+v", one)
	}
}

// Thousands of GPU tasks are planned before the CPU jobs, whose own bookings lie within their estimates from now.
func TestALongQueueForOneKindOfNodeHidesNoOtherJob(t *testing.T) {
	p, err := New(append(alike(1, "c", batch.Resources{"cpu": 64}), alike(1, "g", batch.Resources{"cpu": 4, "gpu": 1})...), 0, DefaultOptions())
	must(t, err)
	for i := range 2000 {
		submitAll(t, p, Job{ID: fmt.Sprint(i), Estimate: 900, PerNode: batch.Resources{"cpu": 4, "gpu": 1}})
	}
	submitAll(t, p, Job{ID: "c0", Estimate: 172_800, Procs: 64}, Job{ID: "c1", Estimate: 172_800, Procs: 64}, Job{ID: "c2", Estimate: 172_800, Procs: 64})
	p.Dispatch()
	for i := range int64(2) {
		must(t, errors.Join(p.Advance(60+60*i), p.Finish(fmt.Sprint("c", i))))
		if started := p.Dispatch(); len(started) != 1 || started[0].ID != fmt.Sprint("c", i+1) {
			t.Fatalf("%+v start", started)
		}
	}
}

func TestOneEventStartsAWholeArray(t *testing.T) {
	const cores = 6000
	p, err := New(alike(cores/40, "n", batch.Resources{"cpu": 40, "memory_mb": 40}), 0, DefaultOptions())
	must(t, err)
	for i := range 2 * cores {
		submitAll(t, p, Job{ID: fmt.Sprint(i), Estimate: 86_400, PerNode: batch.Resources{"cpu": 2, "memory_mb": 1}})
	}
	first := slices.Clone(p.Dispatch())
	must(t, p.Advance(60))
	for _, b := range first {
		must(t, p.Finish(b.ID))
	}
	if second := p.Dispatch(); len(first) != cores/2 || len(second) != cores/2 {
		t.Errorf("%d jobs start, and then %d", len(first), len(second))
	}
}

// A backlog of narrow jobs stands behind a wide one, and every job ends 5 s late.
func TestSteadyLatenessDoesNotStarveAWideJob(t *testing.T) {
	p, err := New(alike(8, "n", batch.Resources{"cpu": 4}), 0, DefaultOptions())
	must(t, err)
	submitted, ends := 0, map[string]int64{}
	topUp := func(waiting int) {
		for ; p.waiting() < waiting; submitted++ {
			submitAll(t, p, job4(fmt.Sprint(submitted), int32(3600*(6+submitted%13))))
		}
	}
	topUp(48)
	wide, err := p.Submit(Job{ID: "wide", Estimate: 3600, NodeCount: 8, Exclusive: true})
	must(t, err)
	for now := int64(0); ends["wide"] == 0; {
		if now > wide.Promise+600 {
			t.Fatalf("the wide job, promised %d, has not started at %d", wide.Promise, now)
		}
		must(t, p.Advance(now))
		for id, end := range ends {
			if end == now {
				must(t, p.Finish(id))
			}
		}
		topUp(40)
		p.Optimize(t.Context(), search.Budget{Iterations: p.QuickIterations()})
		for _, b := range p.Dispatch() {
			ends[b.ID] = b.End + 5
		}
		next, _ := p.NextStart()
		for _, end := range ends {
			if end > now {
				next = min(next, end)
			}
		}
		now = next
	}
}

// After many jobs that spread, the plan goes back to counting CPUs. A job that needs one node may come at that very instant.
func TestAJobThatNeedsANodeGetsOneWheneverItComes(t *testing.T) {
	for calm := range int64(80) {
		p, err := New(alike(2, "n", batch.Resources{"cpu": 4}), 0, Options{})
		must(t, err)
		for now := range calm + 1 {
			job := Job{ID: "j", Estimate: 1, Total: batch.Resources{"cpu": 1}}
			if now == 0 {
				job = job4("j", 1)
			}
			submitAll(t, p, job)
			p.Dispatch()
			must(t, errors.Join(p.Advance(now+1), p.Finish("j")))
		}
		submitAll(t, p, Job{ID: "a", Estimate: 9, Procs: 3}, Job{ID: "b", Estimate: 9, Procs: 3}, Job{ID: "c", Estimate: 9, Procs: 2})
		if started := p.Dispatch(); len(started) != 2 || started[0].Nodes[0] == started[1].Nodes[0] {
			t.Fatalf("after %d jobs, %+v start", calm, started)
		}
	}
}

func TestIdleUsersAreForgotten(t *testing.T) {
	p, err := New(twoNodes(), 0, Options{HalfLife: 1 << 30})
	must(t, errors.Join(err, p.SetUser("entitled", 2, 0), p.SetUser("heavy", 1, 1e9)))
	for i := range int64(5 * idleUsers) {
		submitAll(t, p, Job{ID: "j", User: fmt.Sprint(i), Estimate: 1, Procs: 1})
		p.Dispatch()
		must(t, errors.Join(p.Advance(i+1), p.Finish("j")))
	}
	if users := p.users.named; len(users) > 2*idleUsers+4 || users["entitled"] == nil || users["heavy"] == nil || p.users.shares != float64(len(users)+1) {
		t.Errorf("%d users are remembered, with %v shares", len(users), p.users.shares)
	}
}

func TestACancelledSolveEndsBeforeItsFirstPlan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	s := &batch.Snapshot{Nodes: twoNodes()}
	for i := range 2 * uninterrupted {
		s.Queue = append(s.Queue, batch.Queued{Submission: job4(fmt.Sprint(i), 1)})
	}
	if _, err := Solve(ctx, s, DefaultOptions()); !errors.Is(err, context.Canceled) {
		t.Errorf("a long queue gives %v", err)
	}
	s.Queue = s.Queue[:10]
	if result, err := Solve(ctx, s, DefaultOptions()); err != nil || len(result.Jobs) != 10 || result.Stopped != search.Cancelled {
		t.Errorf("a short queue gives %+v, %v", result, err)
	}
}
