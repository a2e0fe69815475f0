package nodeset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

type booked struct {
	Demand
	request batch.Request
	parts   []Part
	span    timeline.Span
}

func newTestFleet(t *testing.T, nodes []batch.Node, simd asm.Mode) *Fleet {
	t.Helper()
	m, fault := NewMachine(nodes, nil)
	if fault != nil {
		t.Fatal(fault)
	}
	return NewFleet(m, 0, simd)
}

func randomRequest(random *rand.Rand) batch.Request {
	switch random.IntN(8) {
	case 0:
		return batch.Request{Total: batch.Resources{"cpu": 1 + random.Int64N(20)}}
	case 1:
		return batch.Request{NodeCount: 1 + random.IntN(3), Exclusive: true}
	}
	return batch.Request{NodeCount: 1 + random.IntN(1+random.IntN(4)), PerNode: batch.Resources{"cpu": 1 + random.Int64N(8), "mem": random.Int64N(9)}}
}

// Jobs are booked, released and slid at random, on two kinds of node. Whatever is left can be given real nodes.
func TestEveryBoardCanBeNamed(t *testing.T) {
	for seed := range uint64(40) {
		random, s := rand.New(rand.NewPCG(seed, 1)), new(batch.Snapshot)
		for i := range 4 + random.IntN(200) {
			s.Nodes = append(s.Nodes, batch.Node{Name: fmt.Sprint(i), Resources: batch.Resources{"cpu": 8 << (i % 2), "mem": 10}})
		}
		f, jobs := newTestFleet(t, s.Nodes, asm.Mode(seed%2)), make([]booked, 600)
		for i := range jobs {
			jobs[i].request = randomRequest(random)
			jobs[i].Demand, _ = f.Demand(&jobs[i].request)
			f.Admit(jobs[i].Demand, false)
		}
		f.Rebuild()
		b := f.Boards[0]
		for i := range jobs {
			j, duration := &jobs[i], 1+random.Int32N(50)
			j.span.From, j.parts = b.Find(nil, j.Demand, duration, 0, timeline.Forever)
			j.span.Until = j.span.From + duration
			b.BookEarliest(j.Demand, j.parts, j.span)
			slide(t, b, &jobs[random.IntN(i+1)], random)
		}
		slices.SortFunc(jobs, func(a, b booked) int { return int(a.span.From - b.span.From) })
		plan, namer := new(batch.Plan), f.Namer()
		for i, j := range jobs {
			start, end := int64(j.span.From), int64(j.span.Until)
			nodes := namer.Name(0, j.Demand, j.parts, start, end)
			booking := batch.Booking{ID: fmt.Sprint(i), Start: start, End: end, Promise: start, Nodes: f.NamesOf(nodes)}
			for _, on := range nodes {
				booking.Shares = append(booking.Shares, on.Shares)
			}
			plan.Jobs = append(plan.Jobs, booking)
			s.Queue = append(s.Queue, batch.Queued{ID: booking.ID, Estimate: int32(end - start), Request: j.request})
		}
		if err := batch.CheckPlan(s, plan); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// slide moves a job to the earliest or to a later time on its own parts.
func slide(t *testing.T, b *Board, j *booked, random *rand.Rand) {
	t.Helper()
	duration := j.span.Until - j.span.From
	b.Release(j.Demand, j.parts, j.span)
	start := b.Earliest(j.Demand, j.parts, duration, 0)
	if start > j.span.From {
		t.Fatalf("the earliest start is %d, though %d is free", start, j.span.From)
	}
	if random.IntN(2) == 0 {
		start = b.Latest(j.Demand, j.parts, duration, start, start+random.Int32N(200))
	}
	j.span = timeline.Span{From: start, Until: start + duration}
	b.Book(j.Demand, j.parts, j.span)
}

// Each node is idle for only half of the time in which the count of idle nodes allows the long job. Named nodes would refuse it.
func TestCountedJobsLeaveNoFragments(t *testing.T) {
	one := batch.Resources{"cpu": 4, "mem": 1}
	f := newTestFleet(t, []batch.Node{{Name: "a", Resources: one}, {Name: "b", Resources: one}}, asm.Fastest)
	d, _ := f.Demand(&batch.Request{PerNode: one})
	f.Admit(d, false)
	f.Rebuild()
	b := f.Boards[0]
	for node := range int32(2) {
		parts, _ := f.PartsOn(nil, d, 0, []batch.Part{{Node: node, Shares: 1}})
		b.Book(d, parts, timeline.Span{From: 10 * node, Until: 10*node + 10})
	}
	if start, _ := b.Find(nil, d, 20, 0, timeline.Forever); start != 0 {
		t.Errorf("the long job starts at %d", start)
	}
}
