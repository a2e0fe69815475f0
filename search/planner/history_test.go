package planner

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
)

// model is a caller that keeps its own snapshot of everything that it has told the planner, and of what it was told.
type model struct {
	*testing.T
	batch.Snapshot
	planner *Planner
	random  *rand.Rand
	shares  map[string][]int32 // of running jobs
	plain   bool               // it does only what the pooled board understands
	excused bool               // something has happened that may break a promise
	names   int
}

func (m *model) pick(n int) int { return m.random.IntN(n) }

func (m *model) makeNodes() {
	for i := range 2 + m.pick(5) {
		node := batch.Node{Name: fmt.Sprint("n", i), Resources: batch.Resources{"cpu": int64(2 << m.pick(3))}}
		if node.Cluster = node.Name; !m.plain {
			node.Resources["mem"], node.Resources["gpu"], node.Cluster = int64(4+m.pick(5)), int64(m.pick(3)), fmt.Sprint(i/5)
			node.Partitions, node.Features, node.Speed = []string{fmt.Sprint("p", i%2)}, []string{fmt.Sprint("f", m.pick(2))}, float64(1+i/5)
		}
		m.Nodes = append(m.Nodes, node)
	}
}

func (m *model) makeJob() Job {
	m.names++
	j := Job{ID: fmt.Sprint("j", m.names), User: fmt.Sprint(m.pick(3)), Estimate: int32(1 + m.pick(20)), Priority: float64(m.pick(3))}
	if j.PerNode = (batch.Resources{"cpu": int64(1 + m.pick(4))}); m.plain {
		return j
	}
	if len(m.Nodes[0].Resources) > 1 {
		j.PerNode["mem"], j.PerNode["gpu"] = int64(m.pick(5)), int64(m.pick(5)/4)
	}
	switch j.NodeCount = 1 + m.pick(3); m.pick(12) {
	case 0, 1:
		j.Request = batch.Request{Total: batch.Resources{"cpu": int64(1 + m.pick(12))}, Exclusive: m.pick(4) == 0}
	case 2:
		j.Exclusive = true
	case 3:
		j.Partitions = []string{"p1"}
	case 4:
		j.Features = []string{"f0"}
	case 5:
		j.Earliest = m.Now + int64(m.pick(40))
	case 6:
		j.Deadline = m.Now + int64(1+m.pick(90))
	}
	for _, q := range m.Queue {
		if m.pick(4*len(m.Queue)) == 0 {
			j.After = append(j.After, q.ID)
		}
	}
	if len(m.Running) > 0 && m.pick(8) == 0 {
		j.After = append(j.After, m.Running[0].ID)
	}
	return j
}

// answer returns the plan, and notes the promises of jobs that have just been given one.
func (m *model) answer() *batch.Plan {
	plan := new(batch.Plan)
	for _, b := range m.planner.Plan() {
		if q := &m.Queue[m.queued(b.ID)]; q.Promise == nil && b.Promise != batch.NoPromise {
			q.Promise = &b.Promise
		}
		if b.Start == batch.Never {
			plan.Unplaceable = append(plan.Unplaceable, batch.Unplaceable{ID: b.ID})
		} else {
			plan.Jobs = append(plan.Jobs, b)
		}
	}
	for _, b := range m.planner.Broken() {
		plan.Broken = append(plan.Broken, b.ID)
	}
	return plan
}

// check holds a plan to CheckPlan, which knows running jobs only by what they hold on each node.
func (m *model) check(plan *batch.Plan) error {
	s := m.Snapshot
	s.Running = nil
	for _, r := range m.Running {
		for i, node := range r.Nodes {
			part := batch.Running{ID: r.ID, Nodes: []string{node}, PerNode: r.PerNode, Exclusive: r.Exclusive, End: r.End}
			if shares := m.shares[r.ID]; shares != nil {
				part.PerNode = batch.Resources{"cpu": int64(shares[i])}
			}
			s.Running = append(s.Running, part)
		}
	}
	return batch.CheckPlan(&s, plan)
}

func (m *model) queued(id string) int {
	return slices.IndexFunc(m.Queue, func(q batch.Queued) bool { return q.ID == id })
}

// submit also tries every earlier second on every set of nodes, to see that the job got the earliest gap.
func (m *model) submit() {
	j, before := m.makeJob(), m.answer()
	would, wouldErr := m.planner.WhatIf(j)
	if !reflect.DeepEqual(before, m.answer()) {
		m.Fatal("WhatIf has changed the plan")
	}
	b, err := m.planner.Submit(j)
	if b.Reason = would.Reason; !reflect.DeepEqual(b, would) || (err == nil) != (wouldErr == nil) || err != nil && !errors.Is(err, ErrUnplaceable) {
		m.Fatalf("WhatIf gives %+v, %v and Submit %+v, %v", would, wouldErr, b, err)
	}
	m.Queue = append(m.Queue, batch.Queued{Submission: j})
	overrun := slices.ContainsFunc(m.Running, func(r batch.Running) bool { return r.End <= m.Now }) // its end is the planner's guess
	for set := 1; set < 1<<len(m.Nodes) && j.Total == nil && !overrun; set++ {
		try, speed := Booking{ID: j.ID, Promise: batch.NoPromise}, 1.0
		for i, node := range m.Nodes {
			if set>>i&1 == 1 {
				try.Nodes, speed = append(try.Nodes, node.Name), cmp.Or(node.Speed, 1)
			}
		}
		for try.Start = m.Now; len(try.Nodes) == max(j.NodeCount, 1) && (err != nil || try.Start < b.Start) && try.Start < m.Now+40; try.Start++ {
			try.End = try.Start + batch.Cluster{Speed: speed}.Duration(j.Estimate)
			if m.check(&batch.Plan{Jobs: append(before.Jobs, try), Unplaceable: before.Unplaceable, Broken: before.Broken}) == nil {
				m.Fatalf("%+v got %+v, %v, but could have had %+v", j, b, err, try)
			}
		}
	}
	if err != nil {
		m.Queue = m.Queue[:len(m.Queue)-1]
	}
}

func (m *model) dispatch() {
	plan := m.answer()
	for _, b := range m.planner.Dispatch() {
		q := m.Queue[m.queued(b.ID)]
		if !m.excused && (b.Start > b.Promise || !slices.ContainsFunc(plan.Jobs, func(planned Booking) bool { return planned.ID == b.ID })) {
			m.Fatalf("%+v starts", b)
		}
		if slices.ContainsFunc(q.After, func(id string) bool {
			return m.queued(id) >= 0 || slices.ContainsFunc(m.Running, func(r batch.Running) bool { return r.ID == id })
		}) {
			m.Fatalf("%+v starts before one of %v has ended", b, q.After)
		}
		m.Running, m.shares[b.ID] = append(m.Running, batch.Running{ID: b.ID, Nodes: b.Nodes, PerNode: q.PerNode, Exclusive: q.Exclusive, End: b.End}), b.Shares
		m.Queue = slices.Delete(m.Queue, m.queued(b.ID), m.queued(b.ID)+1)
	}
}

// tick moves the clock, and ends the jobs that are due and some that are not. An unruly caller is late, and lets jobs overrun.
func (m *model) tick(unruly bool) {
	next, _ := m.planner.NextStart()
	for _, r := range m.Running {
		next = min(next, max(r.End, m.Now+1))
	}
	if m.Now = min(next, m.Now+int64(1+m.pick(5))); unruly {
		m.Now, m.excused = m.Now+int64(m.pick(3)), true
	}
	must(m, m.planner.Advance(m.Now))
	m.Running = slices.DeleteFunc(m.Running, func(r batch.Running) bool {
		ends := r.End <= m.Now && !unruly || m.pick(6) == 0
		if ends {
			must(m, m.planner.Finish(r.ID))
		}
		return ends
	})
}

// disrupt does something that may break a promise.
func (m *model) disrupt() {
	m.excused = true
	node := m.Nodes[m.pick(len(m.Nodes))].Name
	switch kind := m.pick(5); {
	case kind == 0 && len(m.Running) > 0:
		m.Running[0].End = m.Now + int64(1+m.pick(30))
		must(m, m.planner.Extend(m.Running[0].ID, m.Running[0].End))
	case kind == 1:
		r := batch.Running{ID: m.makeJob().ID, Nodes: []string{node}, PerNode: batch.Resources{"cpu": 1}, End: m.Now + int64(1+m.pick(20))}
		i := m.pick(2*len(m.Queue) + 1)
		if i < len(m.Queue) {
			r.ID = m.Queue[i].ID
		}
		if err := m.planner.Started(r); err == nil {
			m.Running, m.Queue = append(m.Running, r), slices.Delete(m.Queue, min(i, len(m.Queue)), min(i+1, len(m.Queue)))
		}
	case m.plain:
	case kind == 2:
		start := m.Now + int64(m.pick(30))
		r := batch.Reservation{Nodes: []string{node}[:m.pick(2)], Start: start, End: start + int64(1+m.pick(10))}
		m.Reservations = append(m.Reservations, r)
		must(m, m.planner.Reserve(r))
	case len(m.Down) > 1 || slices.Contains(m.Down, node):
		must(m, m.planner.NodeUp(m.Down[0]))
		m.Down = m.Down[1:]
	default:
		m.Down = append(m.Down, node)
		must(m, m.planner.NodeDown(node))
	}
}

// Every operation, in random order. Half of the callers never do anything that could excuse a broken promise.
func TestRandomOperationsKeepEveryRule(t *testing.T) {
	for seed := range uint64(120) {
		m := &model{T: t, random: rand.New(rand.NewPCG(seed, 4)), shares: map[string][]int32{}, plain: seed%3 == 0}
		m.makeNodes()
		options, unruly := DefaultOptions(), seed%2 == 1
		options.Grace, options.HalfLife, options.Objective.Tail = int64(seed%4)*30, int64(seed%5)*20, 50
		var err error
		m.planner, err = New(m.Nodes, 0, options)
		must(t, err)
		for step := range 150 {
			m.plain = m.plain && (step < 80 || seed%4 < 2) // some then hand their jobs to the node board
			switch op := m.pick(14); {
			case op < 6 && len(m.Queue) < 12:
				m.submit()
			case op == 6 && len(m.Queue) > 0:
				i := m.pick(len(m.Queue))
				must(t, m.planner.Cancel(m.Queue[i].ID))
				m.Queue = slices.Delete(m.Queue, i, i+1)
			case op == 7:
				clone, budget := m.planner.Clone(), search.Budget{Iterations: int64(1 + m.pick(200))}
				r := m.planner.Optimize(t.Context(), budget)
				if twin := clone.Optimize(t.Context(), budget); r.Cost > r.InitialCost || twin.Cost != r.Cost || !reflect.DeepEqual(clone.Plan(), m.planner.Plan()) {
					t.Fatalf("seed %d: the search gives %+v, and in a clone %+v", seed, r, twin)
				}
				m.planner = clone
			case op == 8 && unruly:
				m.disrupt()
			default:
				m.dispatch()
				m.tick(unruly && m.pick(5) == 0)
				m.dispatch()
			}
			plan := m.answer()
			if err := m.check(plan); err != nil || !m.excused && len(plan.Broken)+len(plan.Unplaceable) > 0 {
				t.Fatalf("seed %d step %d: %v\n%+v\n%+v", seed, step, err, m.Snapshot, plan)
			}
		}
	}
}
