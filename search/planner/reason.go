package planner

import (
	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// explainer tells why the jobs of a settled plan wait.
type explainer struct {
	*Planner
	idle          map[nodeset.Demand]bool // whether the running jobs leave room
	open, planned *nodeset.Trial          // with the running jobs, and with the reservations too
}

func (p *Planner) newExplainer() *explainer {
	return &explainer{Planner: p, idle: map[nodeset.Demand]bool{}}
}

// appendExplained is appendBookings with the reasons.
func (e *explainer) appendExplained(list []Booking, j *job, allocations []allocation) []Booking {
	first := len(list)
	list = e.appendBookings(list, j, allocations)
	if j.state == blocked {
		return list
	}
	reason := e.reason(j)
	for i := range list[first:] {
		list[first+i].Reason = reason
	}
	return list
}

func (e *explainer) reason(j *job) batch.Reason {
	f, now := e.fleet, e.fleet.Now
	switch {
	case j.start == now:
		return batch.Ready
	case j.ties != nil && len(j.after) > 0:
		return batch.ForDependency
	case j.ties != nil && j.earliest > now:
		return batch.ForEarliest
	case e.sites[j.cluster].board().Limited(j.Demand, j.parts, f.Span(now, now+1)):
		return batch.ForLimit
	case !e.fitsIdle(j.Demand):
		return batch.ForResources
	case f.Reserved() && !e.trial(&e.planned, true).Fits(j.Demand, j.estimate):
		return batch.ForReservation
	}
	return batch.ForPriority
}

func (e *explainer) fitsIdle(d nodeset.Demand) bool {
	fits, known := e.idle[d]
	for cluster := 0; !known && !fits && cluster < len(e.sites); cluster++ {
		fits = e.fleet.FitsIdle(cluster, d)
	}
	if !known && fits && d.Confined() {
		fits = e.trial(&e.open, false).Fits(d, 1)
	}
	e.idle[d] = fits
	return fits
}

func (e *explainer) trial(kept **nodeset.Trial, reserved bool) *nodeset.Trial {
	if *kept == nil {
		*kept = e.fleet.Trial(true, reserved)
	}
	return *kept
}
