package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// CheckPlan returns the first way in which plan fails to answer a valid snapshot, or nil. It runs none of the planner's code.
//
// Every queued job must be planned or unplaceable. A planned job must have nodes that suit it, start with its gang and after
// its earliest time and its dependencies, keep clear of reservations, and keep its promise unless it is listed as broken.
// It must never put a node, a device or a limit over capacity, though the running jobs alone may.
func CheckPlan(s *Snapshot, plan *Plan) error {
	c := newPlanCheck(s)
	bookings, broken := map[string]*Booking{}, set(plan.Broken)
	for i, b := range plan.Jobs {
		bookings[b.ID], c.ends[b.ID] = &plan.Jobs[i], b.End
	}
	for _, u := range plan.Unplaceable {
		c.ends[u.ID] = Never
	}
	if len(plan.Jobs)+len(plan.Unplaceable) != len(s.Queue) {
		return fmt.Errorf("the plan has %d jobs and the queue %d", len(plan.Jobs)+len(plan.Unplaceable), len(s.Queue))
	}
	gangs := map[string]int64{}
	for i := range s.Queue {
		q, start := &s.Queue[i], int64(Never)
		if b := bookings[q.ID]; b != nil {
			if fault := cmp.Or(c.timeFault(q, b, broken[q.ID]), c.nodeFault(q, b)); fault != "" {
				return fmt.Errorf("job %q %s", q.ID, fault)
			}
			start = b.Start
		} else if c.ends[q.ID] != Never {
			return fmt.Errorf("job %q is missing", q.ID)
		}
		if others, seen := gangs[q.Gang]; seen && others != start {
			return fmt.Errorf("job %q does not start with its gang", q.ID)
		} else if q.Gang != "" {
			gangs[q.Gang] = start
		}
	}
	return cmp.Or(c.loads.check(), c.limits.check())
}

type planCheck struct {
	*Snapshot
	nodes      map[string]int32
	down       map[string]bool
	ends       map[string]int64
	loads      *nodeLoads
	limits     *limitLoads
	closed     map[string][]Reservation
	everywhere []Reservation
}

func newPlanCheck(s *Snapshot) *planCheck {
	c := &planCheck{Snapshot: s, nodes: map[string]int32{}, down: set(s.Down), ends: map[string]int64{}, closed: map[string][]Reservation{}}
	c.loads, c.limits = newLoads(withDevices(s.Nodes)), newLimitLoads(s.Limits)
	for i := range s.Nodes {
		c.nodes[s.Nodes[i].Name] = int32(i)
	}
	for i := range s.Running {
		c.addRunning(&s.Running[i])
	}
	for _, r := range s.Reservations {
		c.addReservation(r)
	}
	return c
}

func (c *planCheck) addRunning(r *Running) {
	end := max(r.End, c.Now+1)
	if r.End == Never { // nothing is known but that it runs now
		end = c.Now + 1
	}
	c.ends[r.ID] = end
	var parts []Part
	for i, name := range r.Nodes {
		if node, known := c.nodes[name]; known && len(r.Shares) == len(r.Nodes) {
			parts = append(parts, Part{node, r.Shares[i]})
		} else if known {
			parts = append(parts, Part{node, 1})
		}
	}
	if len(parts) > 0 && (r.Exclusive || r.PerNode.asks()) {
		c.addStay(stay{start: c.Now, end: end, whole: r.Exclusive, parts: parts, given: true, reservation: r.Reservation}, r.PerNode, r.Devices, r.Limits)
	}
}

func (c *planCheck) addReservation(r Reservation) {
	if r.End <= c.Now {
		return
	}
	if len(r.PerNode) == 0 {
		for _, name := range r.Nodes {
			c.closed[name] = append(c.closed[name], r)
		}
		if len(r.Nodes) == 0 {
			c.everywhere = append(c.everywhere, r)
		}
		return
	}
	at, listed := c.loads.newStay(r.Start, r.End, r.PerNode, false), set(r.Nodes)
	s := &c.loads.stays[at]
	s.given, s.reserves, s.reservation = true, true, r.Name
	for i := range c.Nodes {
		if len(listed) == 0 || listed[c.Nodes[i].Name] {
			c.loads.add(int32(i), at, 1)
		}
	}
}

// addStay counts a job on its nodes, on their devices and against its limits.
func (c *planCheck) addStay(s stay, each Resources, devices []int, limits []string) {
	s.each = c.loads.row(each)
	c.loads.stays = append(c.loads.stays, s)
	total := Resources{}
	for i := 0; i < len(s.parts) && len(limits)+len(devices) > 0; i++ {
		part, node, onDevices := s.parts[i], &c.Nodes[s.parts[i].Node], Resources{}
		for name, amount := range node.Resources {
			if !s.whole {
				amount = each[name] * int64(part.Shares)
			}
			total[name] += amount
			for k := 0; k < len(devices) && node.Devices[name] > 0 && !s.whole; k++ {
				onDevices[deviceName(name, devices[k])] = min(amount, node.Resources[name]/int64(node.Devices[name]))
			}
		}
		if len(onDevices) > 0 {
			c.loads.stays = append(c.loads.stays, stay{start: s.start, end: s.end, each: c.loads.row(onDevices), parts: []Part{{part.Node, 1}}, given: s.given})
		}
	}
	c.limits.add(&s, total, limits)
}

func set(names []string) map[string]bool {
	members := make(map[string]bool, len(names))
	for _, name := range names {
		members[name] = true
	}
	return members
}

func (c *planCheck) timeFault(q *Queued, b *Booking, broken bool) string {
	switch {
	case b.Start < c.Now || q.Earliest != 0 && b.Start < q.Earliest:
		return "starts too early"
	case slices.ContainsFunc(q.After, func(id string) bool { return c.ends[id] > b.Start }):
		return "starts before a job that it depends on has ended"
	case q.Promise != nil && *q.Promise != b.Promise && (q.Gang == "" || *q.Promise < b.Promise):
		return "has a changed promise"
	case b.Forecast != Forecast{} && (b.Median < c.Now || b.P90 < b.Median || b.P90 > max(b.Promise, b.Start)):
		return "has a forecast that is out of order with the present or its promise"
	case (b.Start > b.Promise) != broken:
		return "starts after its promise but is not listed as broken, or the reverse"
	}
	return ""
}

func (c *planCheck) nodeFault(q *Queued, b *Booking) string {
	each, shares := q.Request.Shares()
	if q.Procs > 0 {
		each = Resources{CPU: int64(q.Procs)}
	}
	if len(b.Nodes) == 0 || len(set(b.Nodes)) != len(b.Nodes) || q.Spreads() && len(b.Shares) != len(b.Nodes) {
		return "repeats a node or lacks its shares"
	}
	overlaps := func(r Reservation) bool {
		return r.Start < b.End && b.Start < r.End && (r.Name == "" || r.Name != q.Reservation)
	}
	s := stay{start: b.Start, end: b.End, whole: q.Exclusive, reservation: q.Reservation}
	for i, name := range b.Nodes {
		number, known := c.nodes[name]
		node, times := &c.Nodes[number], int64(1)
		if q.Spreads() {
			times = int64(b.Shares[i])
		}
		switch {
		case !known || c.down[name] || times < 1 || !suits(node, &c.Nodes[c.nodes[b.Nodes[0]]], &q.Request) || !holds(node, each, times):
			return fmt.Sprintf("may not use node %q", name)
		case b.End <= b.Start || q.Estimate != 0 && b.End-b.Start != (Cluster{Speed: cmp.Or(node.Speed, 1)}).Duration(q.Estimate):
			return "is not booked for its estimate"
		case slices.ContainsFunc(c.closed[name], overlaps) || slices.ContainsFunc(c.everywhere, overlaps):
			return fmt.Sprintf("runs into a reservation on node %q", name)
		case !q.Exclusive && !hasDevices(node, each, times, b.Devices):
			return fmt.Sprintf("lacks its devices on node %q", name)
		}
		shares -= times
		s.parts = append(s.parts, Part{number, int32(times)})
	}
	if shares != 0 || len(b.Nodes) < q.MinNodes || q.MaxNodes > 0 && len(b.Nodes) > q.MaxNodes || !isOn(b.Nodes, q.On) {
		return "does not get what it asks for"
	}
	c.addStay(s, each, b.Devices, q.Limits)
	return ""
}

// suits reports whether a job may use a node beside its first.
func suits(node, first *Node, r *Request) bool {
	inPartition := slices.ContainsFunc(r.Partitions, func(p string) bool { return slices.Contains(node.Partitions, p) })
	lacksFeature := slices.ContainsFunc(r.Features, func(f string) bool { return !slices.Contains(node.Features, f) })
	near := r.Within == "" || node.Topology[r.Within] != "" && node.Topology[r.Within] == first.Topology[r.Within]
	return (inPartition || len(r.Partitions) == 0) && !lacksFeature && near && node.Cluster == first.Cluster && !slices.Contains(r.Avoid, node.Name)
}

func holds(node *Node, each Resources, times int64) bool {
	for name, amount := range each {
		if amount > node.Resources[name]/times {
			return false
		}
	}
	return true
}

// isOn reports whether the nodes are among those listed, or the reverse.
func isOn(nodes, listed []string) bool {
	common, all := 0, set(listed)
	for _, name := range nodes {
		if all[name] {
			common++
		}
	}
	return common == min(len(nodes), len(all))
}

func deviceName(resource string, device int) string {
	return fmt.Sprintf("%s on device %d", resource, device)
}

// withDevices gives each device a resource of its own.
func withDevices(nodes []Node) []Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		node := &nodes[i]
		if len(node.Devices) > 0 {
			node.Resources = maps.Clone(node.Resources)
		}
		for name, count := range node.Devices {
			for device := range count {
				node.Resources[deviceName(name, device)] = node.Resources[name] / int64(count)
			}
		}
	}
	return nodes
}

// hasDevices reports whether the devices are distinct, and enough for what a job has on a node.
func hasDevices(node *Node, each Resources, times int64, devices []int) bool {
	distinct := int64(len(slices.Compact(slices.Sorted(slices.Values(devices)))))
	for name, count := range node.Devices {
		if count > 0 && each[name]*times > node.Resources[name]/int64(count)*distinct {
			return false
		}
	}
	return true
}
