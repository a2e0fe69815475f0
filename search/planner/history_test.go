package planner

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
)

// model is a caller that keeps its own snapshot of everything that it has told the planner, and of what it was told.
type model struct {
	*testing.T
	batch.Snapshot
	planner              *Planner
	random               *rand.Rand
	ranged               map[string]bool // running jobs that had a range of nodes
	rich, tiers, devices bool            // what it has of a real cluster
	plain                bool            // its jobs ask only for CPUs of pools
	crowded              bool            // its plan is too deep for trying every gap
	guesses              bool            // some of its jobs have no limit
	excused              bool            // something has happened that may break a promise
	names                int
}

func (m *model) pick(n int) int { return m.random.IntN(n) }

func (m *model) makeNodes() {
	n := 2 + m.pick(5)
	if m.crowded {
		n *= 3
	}
	for i := range n {
		node := batch.Node{Name: fmt.Sprint("n", i), Resources: batch.Resources{"cpu": int64(2 << m.pick(3))}}
		node.Cluster = node.Name
		if !m.plain {
			node.Resources["mem"], node.Resources["gpu"], node.Cluster = int64(4+m.pick(5)), int64(m.pick(3)), fmt.Sprint(i/5)
			node.Partitions, node.Features, node.Speed = []string{fmt.Sprint("p", i%2)}, []string{fmt.Sprint("f", m.pick(2))}, float64(1+i/5)
		}
		if m.rich {
			m.enrichNode(&node, i)
		}
		m.Nodes = append(m.Nodes, node)
	}
}

func (m *model) makeJob() Job {
	m.names++
	j := Job{ID: fmt.Sprint("j", m.names), User: fmt.Sprint(m.pick(3)), Estimate: int32(1 + m.pick(20)), Priority: float64(m.pick(3))}
	if m.guesses && m.pick(8) == 0 {
		j.Estimate = 0
	}
	j.PerNode = (batch.Resources{"cpu": int64(1 + m.pick(4))})
	if m.plain {
		return j
	}
	if len(m.Nodes[0].Resources) > 1 {
		j.PerNode["mem"], j.PerNode["gpu"] = int64(m.pick(5)), int64(m.pick(5)/4)
	}
	j.NodeCount = 1 + m.pick(3)
	switch m.pick(12) {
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
	if m.rich {
		m.enrichJob(&j)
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

func (m *model) check(plan *batch.Plan) error { return batch.CheckPlan(&m.Snapshot, plan) }

// guessing reports whether a job without a limit waits or runs.
func (m *model) guessing() bool {
	return slices.ContainsFunc(m.Running, func(r batch.Running) bool { return r.End == batch.Never }) ||
		slices.ContainsFunc(m.Queue, func(q batch.Queued) bool { return q.Estimate == 0 })
}

func (m *model) queued(id string) int {
	return slices.IndexFunc(m.Queue, func(q batch.Queued) bool { return q.ID == id })
}

// gap tries every second before a time on every set of nodes, for a queued job that the plan leaves out. It skips what the planner
// does not look for: a gap that runs from one group of jobs on a node, through a time in which the node is idle, into another.
func (m *model) gap(j Job, plan *batch.Plan, before int64) (Booking, bool) {
	overrun := slices.ContainsFunc(m.Running, func(r batch.Running) bool { return r.End <= m.Now }) // its end is the planner's guess
	for set := 1; set < 1<<len(m.Nodes) && m.searchable(&j) && !overrun && !m.crowded && !m.guessing(); set++ {
		try, speed := Booking{ID: j.ID, Promise: batch.NoPromise}, 1.0
		if promise := m.Queue[m.queued(j.ID)].Promise; promise != nil {
			try.Promise = *promise
		}
		for i, node := range m.Nodes {
			if set>>i&1 == 1 {
				try.Nodes, speed = append(try.Nodes, node.Name), cmp.Or(node.Speed, 1)
			}
		}
		for try.Start = m.Now; len(try.Nodes) == max(j.NodeCount, 1) && try.Start < before; try.Start++ {
			try.End = try.Start + batch.Cluster{Speed: speed}.Duration(j.Estimate)
			with := &batch.Plan{Jobs: append(slices.Clip(plan.Jobs), try), Unplaceable: plan.Unplaceable, Broken: plan.Broken}
			if m.check(with) == nil && (m.plain || !m.bridges(plan, try)) {
				return try, true
			}
		}
	}
	return Booking{}, false
}

func (m *model) bridges(plan *batch.Plan, try Booking) bool {
	var others []Booking
	for _, r := range m.Running {
		others = append(others, Booking{Start: m.Now, End: r.End, Nodes: r.Nodes})
	}
	others = append(others, plan.Jobs...)
	return slices.ContainsFunc(try.Nodes, func(node string) bool {
		groups, end := 0, int64(0)
		for _, b := range others {
			if slices.Contains(b.Nodes, node) && b.Start < try.End && b.End > try.Start {
				if groups == 0 || b.Start >= end {
					groups++
				}
				end = max(end, b.End)
			}
		}
		return groups > 1
	})
}

// checkIdleRoom sees that no waiting job could start now without moving another, or missing its deadline.
func (m *model) checkIdleRoom(plan *batch.Plan) {
	for i, b := range plan.Jobs {
		rest, j := *plan, m.Queue[m.queued(b.ID)].Submission
		rest.Jobs = slices.Delete(slices.Clone(plan.Jobs), i, i+1)
		if try, found := m.gap(j, &rest, min(b.Start, m.Now+1)); found && (try.End <= j.Deadline || b.End > j.Deadline) {
			m.Fatalf("%+v waits, but could have had %+v in\n%+v\n%+v", b, try, m.Snapshot, plan)
		}
	}
}

// comeLate lets a clone's clock run past starts and ends. No job may be put back by more than the lateness, unless that is
// to keep the promise of another and its own holds as well as any.
func (m *model) comeLate(plan *batch.Plan) {
	const extension = 60 // of a job that overruns
	reserved := slices.ContainsFunc(m.Reservations, func(r batch.Reservation) bool { return r.End > m.Now })
	if reserved || m.tiers || m.guessing() || len(plan.Broken) > 0 || slices.ContainsFunc(m.Running, func(r batch.Running) bool { return r.End <= m.Now }) {
		return // a job that slides into a reservation must wait for its end, and a second extension is longer
	}
	late, lateness := m.planner.Clone(), int64(1+m.pick(10))
	must(m, late.Advance(m.Now+lateness))
	if slices.ContainsFunc(m.Running, func(r batch.Running) bool { return r.End < m.Now+lateness }) {
		lateness += extension
	}
	tight := m.crowded || m.planner.fleet.Coupled() || slices.ContainsFunc(plan.Jobs, func(b Booking) bool { return b.Start+lateness > b.Promise }) // a deep plan may be reordered
	was := map[string]int64{}
	for _, b := range plan.Jobs {
		was[b.ID] = b.Start
	}
	for _, b := range late.Plan() {
		if old, planned := was[b.ID]; planned && b.Start > old+lateness && (!tight || b.Start-lateness > b.Promise) {
			m.Fatalf("%d s of lateness put %+v back from %d", lateness, b, old)
		}
	}
}

// submit also sees that the job got the earliest gap.
func (m *model) submit() {
	j, before := m.makeJob(), m.answer()
	would, wouldErr := m.planner.WhatIf(j)
	if !reflect.DeepEqual(before, m.answer()) {
		m.Fatal("WhatIf has changed the plan")
	}
	b, err := m.planner.Submit(j)
	b.Reason = would.Reason
	if !reflect.DeepEqual(b, would) || (err == nil) != (wouldErr == nil) || err != nil && !refusal(err) {
		m.Fatalf("WhatIf gives %+v, %v and Submit %+v, %v", would, wouldErr, b, err)
	}
	m.Queue = append(m.Queue, batch.Queued{Submission: j})
	if err == nil && b.Start != batch.Never && m.guessing() != (b.Promise == batch.NoPromise) {
		m.Fatalf("%+v is promised on a guess, or not promised without one", b)
	}
	by := m.Now + 40
	if err == nil {
		by = min(by, b.Start)
	}
	if try, found := m.gap(j, before, by); found {
		m.Fatalf("%+v got %+v, %v, but could have had %+v", j, b, err, try)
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
		if q.Estimate == 0 {
			b.End = batch.Never
		}
		each, _ := q.Request.Shares()
		m.Running, m.ranged[b.ID] = append(m.Running, batch.Running{
			ID: b.ID, Nodes: b.Nodes, PerNode: each, Exclusive: q.Exclusive, End: b.End, Shares: b.Shares, Devices: b.Devices, Limits: q.Limits, Reservation: q.Reservation, Gang: q.Gang,
		}), q.Tasks > 0
		m.Queue = slices.Delete(m.Queue, m.queued(b.ID), m.queued(b.ID)+1)
	}
}

// tick moves the clock, and ends the jobs that are due and some that are not. An unruly caller is late, and lets jobs overrun.
func (m *model) tick(unruly bool) {
	next, _ := m.planner.NextStart()
	for _, r := range m.Running {
		next = min(next, max(r.End, m.Now+1))
	}
	step := int64(1 + m.pick(5))
	if m.guessing() {
		step *= 200 // guesses are minutes at least
	}
	m.Now = min(next, m.Now+step)
	if unruly {
		m.Now, m.excused = m.Now+int64(m.pick(3)), true
	}
	must(m, m.planner.Advance(m.Now))
	m.Running = slices.DeleteFunc(m.Running, func(r batch.Running) bool {
		ends := r.End <= m.Now && !unruly || m.pick(6) == 0 && (r.End != batch.Never || m.pick(3) == 0)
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
	case kind == 0 && len(m.Running) > 0 && m.Running[0].End != batch.Never:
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

// seeds is how many random histories a test tries. A longer run sets GRIDSCHED_SEEDS.
func seeds() uint64 {
	if n, err := strconv.ParseUint(os.Getenv("GRIDSCHED_SEEDS"), 10, 64); err == nil {
		return n
	}
	if testing.Short() {
		return 30
	}
	return 120
}

// Every operation, in random order. Half of the callers never do anything that could excuse a broken promise.
func TestRandomOperationsKeepEveryRule(t *testing.T) {
	for seed := range seeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { randomHistory(t, seed, false) })
	}
}

// randomHistory returns the plan after each step.
func randomHistory(t *testing.T, seed uint64, restarts bool) (plans []string) {
	m := &model{T: t, random: rand.New(rand.NewPCG(seed, 4)), ranged: map[string]bool{}, plain: seed%3 == 0, crowded: seed%7 == 6, guesses: seed%5 == 2}
	m.rich = !m.plain && seed%11 >= 4
	m.tiers, m.devices = m.rich && seed%13 < 5, m.rich && seed%17 < 6
	m.excused = m.tiers
	m.makeNodes()
	options, unruly := DefaultOptions(), seed%2 == 1
	options.Grace, options.HalfLife, options.Objective.Tail = int64(seed%4)*30, int64(seed%5)*20, 50
	var err error
	m.planner, err = New(m.Nodes, 0, options)
	must(t, err)
	if m.rich {
		m.Limits = m.makeLimits()
		must(t, m.planner.SetLimits(m.Limits))
		m.reserve()
	}
	most := 12
	for m.crowded && most < 150 {
		m.submit()
		most++
	}
	for step := range 150 {
		m.plain = m.plain && (step < 80 || seed%4 < 2) // some then need nodes counted
		switch op := m.pick(14); {
		case op == 0 && m.rich && len(m.Queue) < most:
			m.submitGang()
		case op == 9 && m.rich:
			m.change(unruly)
		case op < 6 && len(m.Queue) < most:
			m.submit()
		case op == 6 && len(m.Queue) > 0:
			i := m.pick(len(m.Queue))
			must(t, m.planner.Cancel(m.Queue[i].ID))
			m.Queue = slices.Delete(m.Queue, i, i+1)
		case op == 7:
			clone, budget := m.planner.Clone(), search.Budget{Iterations: int64(1 + m.pick(16*most))}
			r := m.planner.Optimize(t.Context(), budget)
			if twin := clone.Optimize(t.Context(), budget); r.Cost > r.InitialCost || twin.Cost != r.Cost || !reflect.DeepEqual(clone.Plan(), m.planner.Plan()) {
				t.Fatalf("the search gives %+v, and in a clone %+v", r, twin)
			}
			m.planner = clone
		case op == 8 && unruly:
			m.disrupt()
		default:
			m.dispatch()
			m.tick(unruly && m.pick(5) == 0)
			m.dispatch()
		}
		if restarts && step%5 == 0 {
			m.restart()
		}
		plan := m.answer()
		plans = append(plans, fmt.Sprint(plan))
		if err := m.check(plan); err != nil || !m.excused && (len(plan.Broken) > 0 || len(plan.Unplaceable) > 0 && !m.rich) {
			t.Fatalf("step %d: %v\n%+v\n%+v", step, err, m.Snapshot, plan)
		}
		if !m.crowded {
			m.checkIdleRoom(plan)
		}
		m.comeLate(plan)
	}
	return plans
}
