package report

import (
	"fmt"
	"image/color"
	"maps"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/seats"
)

// Plan draws a plan that has passed batch.CheckPlan, with the jobs that run and the reservations.
func Plan(s *batch.Snapshot, plan *batch.Plan) []Figure {
	resource, lanes, end := mainResource(s), map[string]int32{}, s.Now+1
	runningColour := rgb(0xb4bac1)
	g := gantt{laneNoun: "node"}
	for i, node := range s.Nodes {
		lanes[node.Name], g.lanes, g.capacities = int32(i), append(g.lanes, node.Name), append(g.capacities, max(1, node.Resources[resource]))
	}
	type owner struct {
		name   string
		colour color.NRGBA
	}
	var owners []owner
	hold := func(o owner, node string, start, until, units int64, exclusive bool) {
		if exclusive {
			units = g.capacities[lanes[node]]
		}
		g.holds, owners = append(g.holds, seats.Hold{Pool: lanes[node], Start: start - s.Now, End: until - s.Now, Units: units}), append(owners, o)
		end = max(end, until)
	}
	for _, r := range s.Running {
		for _, node := range r.Nodes {
			hold(owner{r.ID, runningColour}, node, s.Now, max(r.End, s.Now+1), r.PerNode[resource], r.Exclusive)
		}
	}
	queue := make(map[string]*batch.Queued, len(s.Queue))
	for i := range s.Queue {
		queue[s.Queue[i].ID] = &s.Queue[i]
	}
	for i, b := range plan.Jobs {
		q := queue[b.ID]
		each, _ := q.Request.Shares()
		for at, node := range b.Nodes {
			units := each[resource] + int64(q.Procs)
			if b.Shares != nil {
				units *= int64(b.Shares[at])
			}
			hold(owner{b.ID, jobColour(i)}, node, b.Start, b.End, units, q.Exclusive)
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
	return g.figures(fmt.Sprintf("Each colour is a job, and a bar is as thick as its share of the node's %s.", resource))
}

// mainResource is the one that most jobs ask for, and among equals CPU.
func mainResource(s *batch.Snapshot) string {
	jobs, main := map[string]int{}, batch.CPU
	for _, q := range s.Queue {
		if q.Procs > 0 {
			jobs[batch.CPU]++
		}
		each, _ := q.Request.Shares()
		for name, amount := range each {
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
