package planner

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
)

func twoNodes() []batch.Node {
	return []batch.Node{{Name: "n1", Resources: batch.Resources{"cpu": 4, "gpu": 1}}, {Name: "n2", Resources: batch.Resources{"cpu": 4}}}
}

func job4(id string, estimate int32) Job { return Job{ID: id, Estimate: estimate, Procs: 4} }

func submitAll(t *testing.T, p *Planner, jobs ...Job) {
	t.Helper()
	for _, j := range jobs {
		_, err := p.Submit(j)
		must(t, err)
	}
}

func TestABadRequestNamesItsItemAndChangesNothing(t *testing.T) {
	for _, nodes := range [][]batch.Node{twoNodes(), twoNodes()[1:]} {
		p, err := New(nodes, 10, DefaultOptions())
		must(t, err)
		submitAll(t, p, job4("a", 5), job4("b", 5), job4("c", 5))
		p.Dispatch()
		before := p.Plan()
		submit := func(change func(*Job)) error {
			j := job4("x", 5)
			change(&j)
			_, err := p.Submit(j)
			return err
		}
		load := func(s batch.Snapshot, queue ...Job) error {
			for _, j := range queue {
				s.Queue = append(s.Queue, batch.Queued{Submission: j})
			}
			s.Nodes = append(s.Nodes, nodes...)
			_, _, err := Load(&s, DefaultOptions())
			return err
		}
		after := func(id, other string) Job { return Job{ID: id, Estimate: 1, Procs: 1, After: []string{other}} }
		for _, c := range []struct {
			got, want error
			item      string
		}{
			{submit(func(j *Job) { j.ID = "c" }), ErrDuplicate, `"c"`},
			{submit(func(j *Job) { j.Estimate = -1 }), ErrInvalid, `"x"`},
			{submit(func(j *Job) { j.Procs = 0 }), ErrInvalid, "nothing"},
			{submit(func(j *Job) { j.Procs = -1 }), ErrInvalid, "cpu is -1"},
			{submit(func(j *Job) { j.Priority = math.NaN() }), ErrInvalid, "priority"},
			{submit(func(j *Job) { j.Procs, j.PerNode = 0, batch.Resources{"tpu": 1} }), ErrNotFound, `"tpu"`},
			{submit(func(j *Job) { j.After = []string{"gone"} }), ErrNotFound, `"gone"`},
			{submit(func(j *Job) { j.After = []string{"x"} }), ErrCycle, `"x"`},
			{submit(func(j *Job) { j.Procs = 5 }), ErrUnplaceable, "5 cpu"},
			{submit(func(j *Job) { j.Features = []string{"fast"} }), ErrUnplaceable, "fast"},
			{p.Finish("c"), ErrNotFound, `"c"`},
			{p.Cancel("z"), ErrNotFound, `"z"`},
			{p.Extend("a", 10), ErrInvalid, `"a"`},
			{p.Advance(9), ErrClock, "from 10 to 9"},
			{p.NodeDown("n9"), ErrNotFound, `"n9"`},
			{p.Reserve(batch.Reservation{Nodes: []string{"n9"}, End: 99}), ErrNotFound, `"n9"`},
			{p.Reserve(batch.Reservation{Start: 30, End: 20}), ErrInvalid, "reservation"},
			{p.Started(batch.Running{ID: "c", Nodes: []string{"n2"}, Exclusive: true, End: 20}), ErrInvalid, `"n2"`},
			{p.SetUser("u", 0, 0), ErrInvalid, `"u"`},
			{load(batch.Snapshot{}, after("x", "y"), after("y", "x")), ErrCycle, `"x"`},
			{load(batch.Snapshot{}, job4("x", 1), job4("x", 1)), ErrDuplicate, `"x"`},
			{load(batch.Snapshot{Nodes: nodes}), ErrDuplicate, `"n`},
		} {
			if _, typed := errors.AsType[*Error](c.got); !typed || !errors.Is(c.got, c.want) || !strings.Contains(c.got.Error(), c.item) {
				t.Errorf("got %v, want %v naming %s", c.got, c.want, c.item)
			}
		}
		if !reflect.DeepEqual(p.Plan(), before) {
			t.Error("the planner has changed")
		}
	}
}

// Two jobs end at one instant. Looking at the plan between the two reports must not count the second as overrunning.
func TestAJobHasUntilDispatchToEnd(t *testing.T) {
	p, err := New(batch.SingleCluster(4).Nodes(), 0, Options{})
	must(t, err)
	submitAll(t, p, Job{ID: "a", Procs: 2, Estimate: 100}, Job{ID: "b", Procs: 2, Estimate: 100}, job4("wide", 1000), Job{ID: "short", Procs: 2, Estimate: 50})
	p.Dispatch()
	must(t, errors.Join(p.Advance(100), p.Finish("a")))
	p.Plan()
	must(t, p.Finish("b"))
	if started := p.Dispatch(); len(started) != 1 || started[0].ID != "wide" {
		t.Errorf("%+v start", started)
	}
}

// With no grace every promise is tight. Losing n2 must cost only the promises of the jobs that were booked on it.
func TestALostNodeBreaksAsFewPromisesAsItCan(t *testing.T) {
	p, err := New(twoNodes(), 0, Options{})
	must(t, err)
	for i := range 10 {
		submitAll(t, p, job4(fmt.Sprint(i), 100))
	}
	must(t, p.NodeDown("n2"))
	if broken := p.Broken(); len(broken) != 5 {
		t.Errorf("%+v are broken", broken)
	}
	must(t, p.NodeUp("n2"))
	if len(p.Broken()) != 0 {
		t.Errorf("%+v stay broken", p.Broken())
	}
}

func TestPriorityFairShareAndDeadlinesDecideWhoGoesFirst(t *testing.T) {
	for want, change := range map[string]func(p *Planner, first, second *Job){
		"second, being shorter": func(*Planner, *Job, *Job) {},
		"first, by priority":    func(_ *Planner, first, _ *Job) { first.Priority = 3 },
		"first, by deadline":    func(_ *Planner, first, _ *Job) { first.Deadline = 1500 },
		"first, by fair share":  func(p *Planner, _, _ *Job) { must(t, p.SetUser("second", 1, 1e6)) },
	} {
		for _, nodes := range [][]batch.Node{twoNodes()[:1], twoNodes()[1:]} {
			options := DefaultOptions()
			options.HalfLife = 3600
			p, err := New(nodes, 0, options)
			must(t, err)
			first, second := Job{ID: "first", User: "first", Procs: 4, Estimate: 1000}, Job{ID: "second", User: "second", Procs: 4, Estimate: 700}
			change(p, &first, &second)
			submitAll(t, p, first, second)
			p.Optimize(t.Context(), search.Budget{})
			if started := p.Dispatch(); !strings.HasPrefix(want, started[0].ID) {
				t.Errorf("%s starts on %v; want the %s", started[0].ID, nodes, want)
			}
		}
	}
}

func TestThePlanOutlivesItsOrigin(t *testing.T) {
	const year = 365 * 24 * 3600
	p, err := New(twoNodes()[:1], -year, Options{})
	must(t, err)
	must(t, p.Reserve(batch.Reservation{Start: 20 * year, End: 21 * year}))
	for i, now := 0, int64(-year); i < 30; i++ {
		submitAll(t, p, job4(fmt.Sprint(i), 9*year))
		start, _ := p.NextStart()
		want := now
		if i == 2 {
			want = 21 * year
		}
		if start != want {
			t.Fatalf("job %d starts at %d, want %d", i, start, want)
		}
		must(t, p.Advance(start))
		now = p.Dispatch()[0].End
		must(t, errors.Join(p.Advance(now), p.Finish(fmt.Sprint(i))))
	}
}

func TestABrokenPromiseIsMendedWhenRoomOpens(t *testing.T) {
	p, err := New(batch.SingleCluster(2).Nodes(), 0, DefaultOptions())
	must(t, err)
	submitAll(t, p, Job{ID: "r1", Procs: 1, Estimate: 100}, Job{ID: "r2", Procs: 1, Estimate: 100})
	p.Dispatch()
	submitAll(t, p, Job{ID: "wide", Procs: 2, Estimate: 5000, Deadline: 5100}, Job{ID: "narrow", Procs: 1, Estimate: 500})
	must(t, p.Extend("r1", 1000))
	if len(p.Broken()) != 1 {
		t.Fatalf("%+v are broken", p.Broken())
	}
	must(t, errors.Join(p.Advance(60), p.Finish("r1")))
	if len(p.Dispatch())+len(p.Broken()) > 0 {
		t.Errorf("the plan is %+v", p.Plan())
	}
}

func TestAnEarlierStartOnASlowClusterDoesNotCostADeadline(t *testing.T) {
	p, err := New(batch.Clusters{{Name: "fast", Procs: 4, Speed: 4}, {Name: "slow", Procs: 4, Speed: 1}}.Nodes(), 0, DefaultOptions())
	must(t, err)
	submitAll(t, p, job4("on fast", 400), job4("on slow", 500), Job{ID: "due", Procs: 4, Estimate: 4000, Deadline: 1500})
	p.Dispatch()
	must(t, errors.Join(p.Advance(50), p.Finish("on slow")))
	p.Optimize(t.Context(), search.Budget{})
	if len(p.Dispatch()) > 0 || p.Plan()[0].End != 1100 {
		t.Errorf("the plan is %+v", p.Plan())
	}
}

func TestWhatIfBetweenTwoEndsChangesNothing(t *testing.T) {
	for _, nodes := range [][]batch.Node{twoNodes()[:1], twoNodes()[1:]} {
		p, err := New(nodes, 0, DefaultOptions())
		must(t, err)
		submitAll(t, p, Job{ID: "r1", Procs: 2, Estimate: 1000}, Job{ID: "r2", Procs: 2, Estimate: 1000}, job4("big", 100), Job{ID: "small", Procs: 2, Estimate: 900})
		p.Dispatch()
		must(t, errors.Join(p.Advance(10), p.Finish("r1")))
		_, err = p.WhatIf(job4("probe", 1))
		must(t, errors.Join(err, p.Finish("r2")))
		if p.Dispatch()[0].ID != "big" {
			t.Errorf("the plan is %+v", p.Plan())
		}
	}
}

func TestUsageDoesNotDependOnTheEstimate(t *testing.T) {
	for _, estimate := range []int32{100, 900} {
		p, err := New(twoNodes(), 0, Options{HalfLife: 100})
		must(t, errors.Join(err, p.SetUser("", 1, 1000)))
		submitAll(t, p, job4("a", estimate))
		p.Dispatch()
		must(t, errors.Join(p.Advance(100), p.Finish("a")))
		if usage := p.users.named[""].usage.read(100, 100); math.Abs(usage-700) > 1e-6 {
			t.Errorf("with an estimate of %d the usage is %v", estimate, usage)
		}
	}
}
