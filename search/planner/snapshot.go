package planner

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// Snapshot returns the machine and its jobs, with the plan and the promises. Save also keeps what has been learned.
func (p *Planner) Snapshot() *batch.Snapshot {
	f := p.fleet
	s := &batch.Snapshot{Now: f.Now, Nodes: f.Nodes(), Reservations: f.Reservations(), Limits: slices.Clone(f.Limits), Queue: []batch.Queued{}}
	for i, name := range f.Names {
		if f.Down(int32(i)) {
			s.Down = append(s.Down, name)
		}
	}
	for _, b := range p.Plan() {
		j := &p.jobs[p.slots[b.ID]]
		q := batch.Queued{Submission: p.submissionOf(j, b.ID), Submit: new(j.submit), Nodes: slices.Clone(b.Nodes), Shares: b.Shares, Devices: b.Devices}
		if b.Start != batch.Never {
			q.Start = new(b.Start)
		}
		if b.Promise != batch.NoPromise {
			q.Promise = new(b.Promise)
		}
		s.Queue = append(s.Queue, q)
	}
	for i := range p.jobs {
		if j := &p.jobs[i]; j.state == running {
			s.Running = append(s.Running, p.runningOf(j))
		}
	}
	return s
}

// submissionOf describes a waiting job, or one member of a gang.
func (p *Planner) submissionOf(j *job, id string) Job {
	if j.gang != nil {
		s := j.gang.member(id).Job
		s.Request, s.After = s.Clone(), p.awaited(j)
		return s
	}
	s := Job{
		ID: j.id, User: j.user.name, Estimate: j.limit(), Request: p.fleet.Request(j.Demand, j.listsShares),
		After: p.awaited(j), Priority: j.boost - 1, Tier: j.tier, WaitForNodes: j.waitsForNodes,
	}
	if j.ties != nil && j.earliest != math.MinInt64 {
		s.Earliest = j.earliest
	}
	if j.ties != nil && j.deadline != math.MaxInt64 {
		s.Deadline = j.deadline
	}
	return s
}

func (p *Planner) runningOf(j *job) batch.Running {
	nodes := p.fleet.Tenancy(j.tenancy).Nodes
	r := p.fleet.Holding(j.Demand, nodes)
	r.Gang, r.ID, r.User, r.Tier, r.Start, r.End = j.gangName, j.id, j.user.name, j.tier, new(j.start), j.end
	if j.tasks > 0 && r.Devices == nil { // it was booked for more than it holds
		request := p.fleet.Request(j.Demand, true)
		r.PerNode, _ = request.Shares()
		r.Shares = evenShares(j.tasks, len(nodes))
	}
	if j.unlimited {
		r.End = batch.Never
	}
	return r
}
