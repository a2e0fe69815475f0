package nodeset

import (
	"slices"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Tenancy is a running job's hold on its nodes.
type Tenancy struct {
	Demand
	Job      int32 // the caller's number for it
	Cluster  int
	Due, End int64 // its end by its estimate, and as it is booked now
	Nodes    []batch.Part
	parts    []Part
}

// Tenancy returns a running job by the number that Start or Adopt gave. It is valid until the next such call.
func (f *Fleet) Tenancy(number int32) *Tenancy { return &f.tenancies[number] }

// Running is the number of running jobs.
func (f *Fleet) Running() int { return f.ends.Len() }

// Start gives nodes to a job that is booked on its cluster's board from now until end.
func (f *Fleet) Start(job int32, cluster int, d Demand, parts []Part, end int64) (number int32) {
	number = f.newTenancy(job, cluster, d, end)
	t := &f.tenancies[number]
	t.Nodes, t.parts = f.occupancy.bind(t.Nodes, cluster, d, parts), append(t.parts, parts...)
	return number
}

// Adopt takes in a job that runs on the given nodes of one cluster, whether or not they have Room for it. It makes the fleet stale.
func (f *Fleet) Adopt(job int32, d Demand, nodes []batch.Part, end int64) (number int32) {
	number = f.newTenancy(job, f.ClusterOf(nodes[0].Node), d, end)
	f.tenancies[number].Nodes, f.Stale = append(f.tenancies[number].Nodes, nodes...), true
	for _, on := range nodes {
		f.occupancy.use(d.Size, on, 1)
	}
	return number
}

// Room is the number of shares that fit beside a node's running jobs.
func (f *Fleet) Room(node int32, size *Size) int32 { return f.occupancy.roomOn(node, size) }

func (f *Fleet) newTenancy(job int32, cluster int, d Demand, end int64) (number int32) {
	if last := len(f.vacant) - 1; last >= 0 {
		number, f.vacant = f.vacant[last], f.vacant[:last]
	} else {
		number, f.tenancies = int32(len(f.tenancies)), append(f.tenancies, Tenancy{})
	}
	t := &f.tenancies[number]
	*t = Tenancy{d, job, cluster, end, end, t.Nodes[:0], t.parts[:0]}
	f.ends.Insert(queue.Entry{Key: end, Job: number})
	return number
}

// Stop ends a running job.
func (f *Fleet) Stop(number int32) {
	t := &f.tenancies[number]
	f.ends.Remove(f.ends.Find(t.End, number))
	f.book(t, f.Now, t.End, 1)
	f.occupancy.unbind(t.Size, t.Nodes)
	f.vacant = append(f.vacant, number)
}

// SetEnd books a running job until another time, whatever else is booked then.
func (f *Fleet) SetEnd(number int32, end int64) {
	t := &f.tenancies[number]
	f.ends.Remove(f.ends.Find(t.End, number))
	f.ends.Insert(queue.Entry{Key: end, Job: number})
	f.book(t, t.End, end, -1)
	f.book(t, end, t.End, 1)
	t.End = end
}

// Shorten ends a job that has just started sooner than it was booked for.
func (f *Fleet) Shorten(number int32, end int64) {
	f.SetEnd(number, end)
	f.tenancies[number].Due = end
}

// Overdue returns a job that still runs although it was booked to end by a time, and a new end for it.
func (f *Fleet) Overdue(by int64) (number int32, end int64, found bool) {
	const leastExtension = 60 // seconds; after that, each extension doubles the overrun
	if f.ends.Len() == 0 {
		return 0, 0, false
	}
	first := f.ends.At(queue.Position{})
	if first.Key > by {
		return 0, 0, false
	}
	return first.Job, f.Now + min(max(f.Now-f.tenancies[first.Job].Due, leastExtension), batch.MaxDuration), true
}

// book takes a running job's parts for a time, or for 1 frees them.
func (f *Fleet) book(t *Tenancy, from, until int64, sign int32) {
	if f.Stale || from >= until {
		return
	}
	b := f.Boards[t.Cluster]
	b.add(t.Demand, t.parts, f.Span(from, until), sign)
	b.recent = startBound{}
}

// PartsOn appends the parts of a form that stand for nodes of one cluster, and reports whether all of those are in service.
// Between a Rebuild and the next Find, jobs that share a node get the same track.
func (f *Fleet) PartsOn(parts []Part, d Demand, form int32, nodes []batch.Part) (_ []Part, all bool) {
	l, first := f.occupancy.bankLayout, len(parts)
	d = d.Form(form)
	all = true
	for _, on := range nodes {
		b := l.bankOf[on.Node]
		if b == nil {
			all = false
			continue
		}
		part := Part{b.position, counted, on.Shares, 1, form}
		switch room, whole := l.room(b, d.Size); {
		case l.fluid:
			part.units = on.Shares * d.amounts[l.mainRow]
		case !d.exclusive && (!whole || on.Shares < room):
			if f.named[on.Node] == counted {
				f.named[on.Node] = f.tracks[b.number]
				f.tracks[b.number]++
			}
			part.track, part.units = f.named[on.Node], 0
		}
		if last := len(parts) - 1; last >= first && part.track == counted && parts[last].track == counted && parts[last].bank == part.bank {
			parts[last].shares, parts[last].units = parts[last].shares+part.shares, parts[last].units+part.units
		} else {
			parts = append(parts, part)
		}
	}
	slices.SortStableFunc(parts[first:], func(a, b Part) int { return int(a.bank - b.bank) })
	return parts, all
}
