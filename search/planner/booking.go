package planner

import (
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// allocation is the nodes of a job, or of one member of a gang, with the form of its demand that they are for.
type allocation struct {
	form  int32
	nodes []batch.Part
}

// suggest returns nodes for one job, if it has a spot, until it is called again.
func (p *Planner) suggest(j *job) []allocation {
	p.nodes, p.allocations = p.nodes[:0], p.allocations[:0]
	if j.state == blocked {
		return nil
	}
	for form, parts := range nodeset.Split(j.parts) {
		first := len(p.nodes)
		p.nodes = p.fleet.Suggest(p.nodes, j.cluster, j.Form(form), parts, j.start)
		p.allocations = append(p.allocations, allocation{form, p.nodes[first:]})
	}
	return p.allocations
}

// appendBookings appends the booking of a waiting job, or of each member of a gang, with its forecast.
func (p *Planner) appendBookings(list []Booking, j *job, allocations []allocation) []Booking {
	b := Booking{ID: j.id, Start: j.start, End: j.end, Promise: j.promise(), Cluster: j.cluster}
	b.Forecast, _ = p.forecast(j)
	if j.state == blocked {
		b.Start, b.End, b.Cluster, b.Reason = batch.Never, batch.Never, 0, batch.ForNodes
		if j.gang == nil && p.fleet.OverLimit(j.Demand) != "" {
			b.Reason = batch.ForLimit
		} else if p.fleet.AnyDown() && j.FitsAny() {
			b.Reason = batch.ForDownNodes
		}
	} else if b.Start > b.Promise {
		b.TakenBy = j.takenBy
	}
	if j.gang == nil {
		for _, s := range allocations {
			p.setNodes(&b, j.Form(s.form), s.nodes, j.listsShares, tasksOf(j.Demand, j.listsShares))
		}
		return append(list, b)
	}
	first := len(list)
	for i := range j.gang.members {
		b.ID = j.gang.members[i].ID
		list = append(list, b)
	}
	for _, s := range allocations {
		m, b := &j.gang.members[j.Member(s.form)], &list[first+j.Member(s.form)]
		p.setNodes(b, j.Form(s.form), s.nodes, m.Spreads(), tasksOf(m.demand, m.Spreads()))
		if m.Estimate > 0 {
			b.End = b.Start + p.sites[j.cluster].Duration(m.Estimate)
		}
	}
	return list
}

// setNodes gives a booking its nodes.
func (p *Planner) setNodes(b *Booking, form nodeset.Demand, nodes []batch.Part, spreads bool, tasks int32) {
	b.Nodes, b.Devices = p.fleet.NamesOf(nodes), slices.Clone(form.Devices())
	if tasks > 0 {
		b.Shares = evenShares(tasks, len(nodes))
	}
	for i := 0; spreads && tasks == 0 && i < len(nodes); i++ {
		b.Shares = append(b.Shares, nodes[i].Shares)
	}
}

// tasksOf is the number of shares of a job whose forms divide them evenly over nodes, or else 0.
func tasksOf(d nodeset.Demand, spreads bool) int32 {
	if spreads && d.Compound() {
		return d.Shares
	}
	return 0
}

func evenShares(tasks int32, nodes int) []int32 {
	shares := make([]int32, nodes)
	for i := range shares {
		shares[i] = (tasks + int32(nodes-1-i)) / int32(nodes)
	}
	return shares
}
