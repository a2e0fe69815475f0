package nodeset

import (
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// Trial is a set of boards without any waiting job, on which to ask what could start now. It is void once the fleet changes.
type Trial struct {
	fleet  *Fleet
	boards []*Board
	parts  []Part
}

// Trial returns one that has the running jobs or none, and the reservations or none. The fleet must not be stale.
func (f *Fleet) Trial(running, reserved bool) *Trial {
	t := &Trial{fleet: f, boards: newBoards(len(f.Boards))}
	f.empty(t.boards, reserved)
	for e := range f.ends.All {
		if running {
			t.Move(e.Job, -1)
		}
	}
	return t
}

// Move takes a running job off the boards, or for -1 puts it back.
func (t *Trial) Move(tenancy, sign int32) {
	f, job := t.fleet, &t.fleet.tenancies[tenancy]
	t.boards[job.Cluster].add(job.Demand, job.parts, f.Span(f.Now, job.End), sign)
	for _, b := range t.boards {
		b.recent = startBound{}
	}
}

// Fits reports whether a job could start now.
func (t *Trial) Fits(d Demand, estimate int32) bool {
	for cluster, b := range t.boards {
		if !d.FitsOn(cluster) {
			continue
		}
		var start int32
		start, t.parts = b.Find(t.parts[:0], d, int32(t.fleet.Clusters[cluster].Duration(estimate)), b.now, b.now)
		if start != asm.NoGap {
			return true
		}
	}
	return false
}

// Holds reports whether the nodes that are in service could hold a job, if nothing else were on them.
func (f *Fleet) Holds(d Demand) bool {
	if d.Terms == nil {
		return slices.ContainsFunc(f.Boards, func(b *Board) bool { return b.holds(d) })
	}
	return f.bareTrial().Fits(d, 1)
}

// HoldsParts is Holds for the parts that a job has in a cluster.
func (f *Fleet) HoldsParts(cluster int, d Demand, parts []Part) bool {
	if !d.Compound() { // its nodes suit it, and a limit that it exceeds has no gap
		return true
	}
	b := f.bareTrial().boards[cluster]
	return b.clash(d, parts, timeline.Span{From: b.now, Until: b.now + 1}).Empty()
}

func (f *Fleet) bareTrial() *Trial {
	if f.bare == nil {
		f.bare = f.Trial(false, false)
	}
	return f.bare
}

// Domain is equal for the nodes that one member of a job could have together.
type Domain struct {
	cluster int
	values  topologyLevel
}

// Domain returns a node's for a demand.
func (m *Machine) Domain(d Demand, node int32) Domain {
	domain := Domain{cluster: m.ClusterOf(node)}
	if simple := d.Form(0); simple.Terms != nil {
		domain.values, _ = m.domainOf(node, simple.within)
	}
	return domain
}
