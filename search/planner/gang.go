package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// gang is the members of a waiting job that stands for several. It never changes. The job is booked for the longest of their
// estimates, waits for whatever any of them does, and falls apart into them when it starts.
type gang struct {
	members   []gangMember
	positions map[string]int // by id
	longest   int32          // of their limits
}

type gangMember struct {
	Job
	demand nodeset.Demand
}

func (g *gang) member(id string) *gangMember { return &g.members[g.positions[id]] }

// SubmitGang is Submit for jobs that must start at one instant, in one cluster. They share a promise, the highest of their
// priorities and tiers, and their dependencies. The bookings are in the order of the jobs.
func (p *Planner) SubmitGang(jobs ...Job) ([]Booking, error) {
	defer p.stopWatch(p.startWatch(), &p.counters.Booking)
	if len(jobs) == 0 {
		return nil, &Error{ErrInvalid, "gang", "it has no jobs"}
	}
	j := &p.newcomer
	if err := p.newGang(jobs, j, false); err != nil {
		return nil, err
	}
	if err := p.offer(j, afterOf(jobs)); err != nil {
		return nil, err
	}
	return slices.Clone(p.enter(j, jobs[0].User)), nil
}

func afterOf(jobs []Job) (after []string) {
	for i := range jobs {
		after = append(after, jobs[i].After...)
	}
	return after
}

// newGang is newJob for several jobs.
func (p *Planner) newGang(jobs []Job, j *job, patient bool) error {
	g, demands := &gang{positions: map[string]int{}}, make([]nodeset.Demand, len(jobs))
	whole := Job{ID: jobs[0].ID, User: jobs[0].User, Tier: jobs[0].Tier}
	var fraction float64
	var procs int64
	unlimited := false
	for i, s := range jobs {
		if _, twice := g.positions[s.ID]; twice {
			return jobError(ErrDuplicate, s.ID, "it is in its gang twice; give each job its own id")
		}
		if err := p.newJob(&s, j, patient); err != nil {
			return err
		}
		s.Request, s.Gang = s.Clone(), cmp.Or(jobs[0].Gang, fmt.Sprint("gang of ", jobs[0].ID))
		g.members, g.positions[s.ID], g.longest, demands[i] = append(g.members, gangMember{s, j.Demand}), i, max(g.longest, s.Estimate), j.Demand
		fraction, procs, unlimited = fraction+j.fraction, procs+int64(j.procs), unlimited || j.unlimited
		whole.Priority, whole.Tier, whole.WaitForNodes = max(whole.Priority, s.Priority), max(whole.Tier, s.Tier), whole.WaitForNodes || s.WaitForNodes
		if s.Earliest != 0 && (whole.Earliest == 0 || s.Earliest > whole.Earliest) {
			whole.Earliest = s.Earliest
		}
		if s.Deadline != 0 && (whole.Deadline == 0 || s.Deadline < whole.Deadline) {
			whole.Deadline = s.Deadline
		}
	}
	if _, taken := p.gangs[g.members[0].Gang]; taken {
		return jobError(ErrDuplicate, whole.ID, fmt.Sprintf("the gang %q waits already; submit all of a gang's jobs at once", g.members[0].Gang))
	}
	if !unlimited {
		whole.Estimate = g.longest
	}
	p.reset(j, whole.ID, nodeset.Gang(demands))
	j.gang, j.fraction, j.procs = g, min(fraction, 1), int32(min(procs, batch.MaxAmount))
	p.complete(&whole, j)
	return nil
}

// disband starts a gang whose spot begins now, as one running job for each member.
func (p *Planner) disband(slot int32) {
	whole := p.jobs[slot]
	var dependants []int32
	if whole.ties != nil {
		dependants = slices.Clone(whole.before)
	}
	parts, first := slices.Clone(whole.parts), len(p.started)
	p.take(whole.claimed, -1) // for its members to take again
	p.jobs[slot].claimed = nil
	p.forget(slot)
	for form, own := range nodeset.Split(parts) {
		m, j := &whole.gang.members[whole.Member(form)], new(job)
		p.reset(j, m.ID, whole.Form(form))
		j.state, j.spot = running, spot{whole.cluster, whole.start, whole.end, own}
		j.estimate, j.unlimited, j.tier, j.boost, j.listsShares = cmp.Or(m.Estimate, whole.estimate), m.Estimate == 0, m.Tier, 1+m.Priority, m.Spreads()
		j.gangName, j.submit, j.tasks = m.Gang, whole.submit, tasksOf(m.demand, j.listsShares)
		at := p.admit(j, m.User)
		p.occupy(at, whole.promise(), whole.start+p.sites[whole.cluster].Duration(p.jobs[at].estimate))
	}
	slices.SortFunc(p.started[first:], func(a, b Booking) int { return whole.gang.positions[a.ID] - whole.gang.positions[b.ID] })
	for _, later := range dependants {
		p.awaitMembers(later, whole.gang)
	}
}

// leaveGang cancels one member of a waiting gang. The others keep their spots.
func (p *Planner) leaveGang(id string) error {
	return p.reload(func(s *batch.Snapshot) {
		s.Queue = slices.DeleteFunc(s.Queue, func(q batch.Queued) bool { return q.ID == id })
		for i := range s.Queue {
			s.Queue[i].After = slices.DeleteFunc(s.Queue[i].After, func(other string) bool { return other == id })
		}
	})
}

// startMember is Started for one member of a waiting gang. The others still wait together.
func (p *Planner) startMember(r *batch.Running) error {
	return p.reload(func(s *batch.Snapshot) {
		s.Queue, s.Running = slices.DeleteFunc(s.Queue, func(q batch.Queued) bool { return q.ID == r.ID }), append(s.Running, *r)
	})
}
