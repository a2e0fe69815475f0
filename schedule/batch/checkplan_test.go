package batch

import (
	"strings"
	"testing"
)

func samplePlan() (*Snapshot, *Plan) {
	promise, cpu := int64(50), func(n int64) Resources { return Resources{CPU: n} }
	return &Snapshot{
		Nodes:        []Node{{Name: "n1", Resources: cpu(4), Partitions: []string{"p"}}, {Name: "n2", Resources: cpu(4)}},
		Running:      []Running{{ID: "r", Nodes: []string{"n1"}, PerNode: cpu(3), End: 10}},
		Reservations: []Reservation{{Nodes: []string{"n2"}, Start: 30, End: 40}},
		Queue: []Queued{
			{ID: "a", Estimate: 10, Procs: 2, Partitions: []string{"p"}, After: []string{"r"}, Promise: &promise},
			{ID: "b", Estimate: 10, Total: cpu(6), Earliest: 5},
		},
	}, &Plan{Jobs: []Booking{
		{ID: "a", Start: 10, End: 20, Promise: 50, Nodes: []string{"n1"}},
		{ID: "b", Start: 10, End: 20, Promise: 10, Nodes: []string{"n1", "n2"}, Shares: []int32{2, 4}},
	}}
}

func TestCheckPlanNamesEachFault(t *testing.T) {
	if err := CheckPlan(samplePlan()); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(s *Snapshot, a, b *Booking){
		"too early":             func(_ *Snapshot, _, b *Booking) { b.Start, b.End = 4, 14 },
		"depends on":            func(s *Snapshot, _, _ *Booking) { s.Running[0].End = 11 },
		"changed promise":       func(_ *Snapshot, a, _ *Booking) { a.Promise++ },
		"not listed as broken":  func(_ *Snapshot, _, b *Booking) { b.Promise-- },
		`may not use node "n2"`: func(_ *Snapshot, a, _ *Booking) { a.Nodes[0] = "n2" },
		`may not use node "n1"`: func(s *Snapshot, _, _ *Booking) { s.Down = []string{"n1"} },
		"for its estimate":      func(_ *Snapshot, a, _ *Booking) { a.End-- },
		"into a reservation":    func(s *Snapshot, _, _ *Booking) { s.Reservations[0].Start = 19 },
		"what it asks for":      func(_ *Snapshot, _, b *Booking) { b.Shares[1]-- },
		"more cpu in use":       func(_ *Snapshot, _, b *Booking) { b.Shares = []int32{3, 3} },
		"with its gang": func(s *Snapshot, _, b *Booking) {
			s.Queue[0].Gang, s.Queue[1].Gang, b.Start, b.End, b.Promise = "g", "g", 11, 21, 11
		},
		`limit "l" has more cpu`: func(s *Snapshot, _, _ *Booking) {
			s.Limits, s.Queue[0].Limits, s.Queue[1].Limits = []Limit{{Name: "l", Resources: Resources{CPU: 7}}}, []string{"l"}, []string{"l"}
		},
		"more room for jobs": func(s *Snapshot, _, _ *Booking) {
			s.Limits, s.Queue[0].Limits, s.Queue[1].Limits = []Limit{{Name: "l", Jobs: new(1)}}, []string{"l"}, []string{"l"}
		},
		`"b" may not use node "n2"`: func(s *Snapshot, _, _ *Booking) {
			s.Queue[1].Within, s.Nodes[0].Topology, s.Nodes[1].Topology = "rack", map[string]string{"rack": "1"}, map[string]string{"rack": "2"}
		},
		`"b" may not use node "n1"`: func(s *Snapshot, _, _ *Booking) { s.Queue[1].Avoid = []string{"n1"} },
		`"a" does not get`:          func(s *Snapshot, _, _ *Booking) { s.Queue[0].On = []string{"n2"} },
		`"b" does not get`:          func(s *Snapshot, _, _ *Booking) { s.Queue[1].MaxNodes = 1 },
		"than is reserved": func(s *Snapshot, _, _ *Booking) {
			s.Reservations[0].Start, s.Reservations[0].PerNode = 19, Resources{CPU: 1}
		},
		"lacks its devices": func(s *Snapshot, a, _ *Booking) { s.Nodes[0].Devices, a.Devices = map[string]int{CPU: 4}, []int{0} },
		"more cpu on device 1": func(s *Snapshot, a, b *Booking) {
			s.Nodes[0].Devices, a.Devices, b.Devices = map[string]int{CPU: 2}, []int{1}, []int{1}
		},
		"is missing": func(_ *Snapshot, _, b *Booking) { b.ID = "c" },
	} {
		s, plan := samplePlan()
		spoil(s, &plan.Jobs[0], &plan.Jobs[1])
		if err := CheckPlan(s, plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
