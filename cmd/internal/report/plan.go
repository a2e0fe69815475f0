package report

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/gridsched/gridsched/internal/seats"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Plan draws a plan that has passed batch.CheckPlan, with the jobs that run and the reservations.
func Plan(s *batch.Snapshot, plan *batch.Plan) []Figure {
	resource, lanes, end := mainResource(s), map[string]int32{}, s.Now+1
	runningColour := rgb(0xb4bac1)
	g := gantt{laneNoun: "node"}
	const thin = 10 // a job that asks for none of the resource gets one part in so many of its node
	measures := make([]string, len(s.Nodes))
	for i, node := range s.Nodes {
		measures[i] = resource
		if node.Resources[resource] == 0 {
			measures[i] = batch.CPU
		}
		lanes[node.Name], g.lanes, g.capacities = int32(i), append(g.lanes, node.Name), append(g.capacities, thin*max(1, node.Resources[measures[i]]))
	}
	type owner struct {
		name   string
		colour color.NRGBA
	}
	var owners []owner
	hold := func(o owner, node string, start, until int64, each batch.Resources, shares int32, exclusive bool) {
		units := cmp.Or(thin*each[measures[lanes[node]]]*int64(shares), g.capacities[lanes[node]]/thin)
		if exclusive {
			units = g.capacities[lanes[node]]
		}
		g.holds, owners = append(g.holds, seats.Hold{Pool: lanes[node], Start: start - s.Now, End: until - s.Now, Units: units}), append(owners, o)
		end = max(end, until)
	}
	nextUse := map[string]int64{} // a job without a limit is drawn until then
	for _, b := range slices.Backward(plan.Jobs) {
		for i := 0; i < len(b.Nodes) && b.Start > s.Now; i++ {
			nextUse[b.Nodes[i]] = b.Start
		}
	}
	for _, r := range s.Running {
		for _, node := range r.Nodes {
			until := r.End
			if until == batch.Never {
				until = cmp.Or(nextUse[node], s.Now+hour)
			}
			hold(owner{r.ID, runningColour}, node, s.Now, max(until, s.Now+1), r.PerNode, 1, r.Exclusive)
		}
	}
	queue := make(map[string]*batch.Queued, len(s.Queue))
	for i := range s.Queue {
		queue[s.Queue[i].ID] = &s.Queue[i]
	}
	for i, b := range plan.Jobs {
		q := queue[b.ID]
		each := shareOf(q)
		for at, node := range b.Nodes {
			shares := int32(1)
			if b.Shares != nil {
				shares = b.Shares[at]
			}
			hold(owner{b.ID, jobColour(i)}, node, b.Start, b.End, each, shares, q.Exclusive)
		}
	}
	for _, r := range s.Reservations {
		nodes := r.Nodes
		if len(nodes) == 0 {
			nodes = g.lanes
		}
		for i := 0; i < len(nodes) && max(r.Start, s.Now) < min(r.End, end); i++ {
			g.closed = append(g.closed, seats.Hold{Pool: lanes[nodes[i]], Start: max(r.Start, s.Now) - s.Now, End: min(r.End, end) - s.Now})
		}
	}
	for _, node := range s.Down {
		g.closed = append(g.closed, seats.Hold{Pool: lanes[node], End: end - s.Now})
	}
	if len(s.Running) > 0 {
		g.keys = append(g.keys, key{"running now", draw.LineStyle{Color: runningColour, Width: 7}})
	}
	g.describe = func(hold int) (string, color.NRGBA) { return owners[hold].name, owners[hold].colour }
	g.unit, g.timeLabel = timeUnit(float64(end - s.Now))
	g.timeLabel += " from now"
	if slices.ContainsFunc(measures, func(name string) bool { return name != resource }) {
		resource += ", or cpu where it has none"
	}
	return g.figures(fmt.Sprintf("Each colour is a job. A bar is as thick as its share of the node's %s, or thin if it takes none.", resource))
}

func shareOf(q *batch.Queued) batch.Resources {
	if q.Procs > 0 {
		return batch.Resources{batch.CPU: int64(q.Procs)}
	}
	each, _ := q.Request.Shares()
	return each
}

// mainResource is the one that most jobs ask for, and among equals CPU.
func mainResource(s *batch.Snapshot) string {
	jobs, main := map[string]int{}, batch.CPU
	for _, q := range s.Queue {
		for name, amount := range shareOf(&q) {
			jobs[name] += int(min(1, amount))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		if jobs[name] > jobs[main] {
			main = name
		}
	}
	return main
}
