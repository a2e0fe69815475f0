package planner

import (
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Started reports a job that runs although Dispatch did not return it: one that was running before the planner was made,
// or a waiting one that the caller started itself. The plan makes way for it, even at the cost of a promise.
func (p *Planner) Started(r batch.Running) error {
	return p.adopt(&r, func(node string) error {
		return jobError(ErrInvalid, r.ID, fmt.Sprintf("it does not fit beside the other running jobs on node %q", node))
	})
}

// adopt is Started, which asks what to do about the first node that lacks the room.
func (p *Planner) adopt(r *batch.Running, overdraws func(node string) error) error {
	var j job
	nodes, err := p.newRunning(r, &j)
	if err != nil {
		return err
	}
	if i := p.lacksRoom(j.Demand, nodes); i >= 0 {
		if err := overdraws(r.Nodes[i]); err != nil {
			return err
		}
	}
	slot, known := p.slots[r.ID]
	if known && p.jobs[slot].gang != nil {
		return p.startMember(r)
	}
	p.liftNamed()
	if known {
		p.withdraw(slot)
		old := &p.jobs[slot]
		p.fleet.Forget(old.Demand, old.lumpy)
		p.take(old.claimed, -1)
		j.user, j.ties, j.lumpy = old.user, old.ties, p.fleet.Admit(j.Demand, true)
		if old.unlimited {
			p.unlimited--
		} else {
			j.estimate = old.estimate
		}
		*old = j
		p.tally(old)
	} else {
		slot = p.admit(&j, r.User)
	}
	p.begin(slot, p.fleet.Adopt(slot, j.Demand, nodes, j.end))
	return nil
}

// lacksRoom returns the index of the first node on which a job does not fit beside the running ones, or -1.
func (p *Planner) lacksRoom(d nodeset.Demand, nodes []batch.Part) int {
	return slices.IndexFunc(nodes, func(on batch.Part) bool { return p.fleet.Room(on.Node, d.Size) < on.Shares })
}

func (p *Planner) newRunning(r *batch.Running, j *job) (nodes []batch.Part, err error) {
	if slot, known := p.slots[r.ID]; known && p.jobs[slot].state == running {
		return nil, jobError(ErrDuplicate, r.ID, "it is already running")
	}
	numbers, err := p.numbersOf(jobItem(r.ID), r.Nodes)
	if err != nil {
		return nil, err
	}
	now := p.fleet.Now
	start, unlimited := now, r.End == batch.Never
	if r.Start != nil {
		start = min(*r.Start, now)
	}
	if len(numbers) == 0 || start < now-batch.MaxDuration || !unlimited && (r.End > now+batch.MaxDuration || !inRange(r.End)) {
		return nil, jobError(ErrInvalid, r.ID, "give it nodes, and a start and an end within ten years")
	}
	if i := slices.IndexFunc(numbers, func(node int32) bool { return p.fleet.ClusterOf(node) != p.fleet.ClusterOf(numbers[0]) }); i >= 0 {
		return nil, jobError(ErrInvalid, r.ID, fmt.Sprintf("node %q is in another cluster than its first; give it as a job of its own", r.Nodes[i]))
	}
	d, nodes, err := p.heldBy(r, numbers)
	if err != nil {
		return nil, err
	}
	p.reset(j, r.ID, d)
	j.state, j.spot = running, spot{cluster: p.fleet.ClusterOf(numbers[0]), start: start, end: max(r.End, now)}
	j.unlimited, j.user, j.boost, j.tier, j.submit = unlimited, p.users.peek(r.User), 1, r.Tier, start
	j.gangName = r.Gang
	if unlimited {
		j.end = p.guessEnd(j)
	}
	j.estimate = int32(min(max(j.end-start, 1), batch.MaxDuration))
	return nodes, nil
}

// heldBy returns the demand of a running job, and its shares on each of its nodes.
func (p *Planner) heldBy(r *batch.Running, numbers []int32) (d nodeset.Demand, nodes []batch.Part, err error) {
	request := batch.Request{NodeCount: len(numbers), PerNode: r.PerNode, Exclusive: r.Exclusive, Limits: r.Limits, Reservation: r.Reservation}
	if len(r.Shares) > 0 {
		if len(r.Shares) != len(numbers) || slices.Min(r.Shares) < 1 {
			return d, nil, jobError(ErrInvalid, r.ID, "give it 1 or more shares for each of its nodes")
		}
		request.NodeCount, request.PerNode, request.PerTask = 0, nil, r.PerNode
		for _, shares := range r.Shares {
			request.Tasks += int(shares)
		}
	}
	if err := request.Validate(); err != nil {
		return d, nil, jobError(ErrInvalid, r.ID, err.Error())
	}
	partsOf := func(d nodeset.Demand) []batch.Part {
		nodes = nodes[:0]
		for i, node := range numbers {
			nodes = append(nodes, batch.Part{Node: node, Shares: d.Shares / int32(len(numbers))})
			if len(r.Shares) > 0 {
				nodes[i].Shares = r.Shares[i]
			}
		}
		return nodes
	}
	d, err = p.fleet.Sizer.Running(&request, numbers, r.Devices, func(d nodeset.Demand) bool { return p.lacksRoom(d, partsOf(d)) < 0 })
	if err != nil {
		return d, nil, demandError(r.ID, err)
	}
	return d, partsOf(d), nil
}

// Finish reports that a running job has ended, early or late.
func (p *Planner) Finish(id string) error {
	slot, err := p.runningSlot(id)
	if err != nil {
		return err
	}
	j := &p.jobs[slot]
	p.predictor.observe(j, p.sites[j.cluster].Work(p.fleet.Now-j.start))
	p.stop(slot)
	p.forget(slot)
	return nil
}

// Extend changes when a running job is expected to end; for one without a limit, that is only a better guess.
// The plan makes way for it, even at the cost of a promise.
func (p *Planner) Extend(id string, end int64) error {
	slot, err := p.runningSlot(id)
	if err != nil {
		return err
	}
	if now := p.fleet.Now; end <= now || end > now+batch.MaxDuration {
		return jobError(ErrInvalid, id, fmt.Sprintf("its new end is %d; give a time after now, %d, and within ten years", end, now))
	}
	p.setEnd(&p.jobs[slot], end)
	return nil
}

func (p *Planner) runningSlot(id string) (int32, error) {
	slot, known := p.slots[id]
	if !known || p.jobs[slot].state != running {
		return 0, jobError(ErrNotFound, id, "it is not running")
	}
	return slot, nil
}

// launch starts a job whose spot begins now.
func (p *Planner) launch(slot int32) {
	j := &p.jobs[slot]
	p.leaveQueue(slot)
	p.forecaster.learn(j, p.fleet.Now)
	if j.gang != nil {
		p.disband(slot)
		return
	}
	j.state, j.rank = running, 2*int64(j.tier)+int64(min(len(j.claimed), 1))
	if j.Compound() {
		p.fleet.Forget(j.Demand, j.lumpy)
		j.tasks = tasksOf(j.Demand, j.listsShares)
		for form := range nodeset.Split(j.parts) {
			j.Demand = j.Form(form)
		}
		j.lumpy = p.fleet.Admit(j.Demand, true)
	}
	p.occupy(slot, j.promise(), j.end)
}

// occupy gives nodes to a job with a simple demand whose spot begins now. Its end may come before that of the spot.
func (p *Planner) occupy(slot int32, promise, end int64) {
	j := &p.jobs[slot]
	tenancy := p.fleet.Start(slot, j.cluster, j.Demand, j.parts, j.end)
	if end < j.end {
		p.fleet.Shorten(tenancy, end)
		p.sites[j.cluster].loosen()
		j.end, p.freed = end, true
	}
	p.begin(slot, tenancy)
	b := Booking{ID: j.id, Start: j.start, End: j.end, Promise: promise, Median: j.start, P90: j.start, Cluster: j.cluster, Reason: batch.Ready}
	p.setNodes(&b, j.Demand, p.fleet.Tenancy(tenancy).Nodes, j.listsShares, j.tasks)
	p.started = append(p.started, b)
	p.counters.Started++
	if b.Start > promise {
		p.counters.StartedLate++
	}
}

func (p *Planner) begin(slot, tenancy int32) {
	j := &p.jobs[slot]
	j.state, j.tenancy = running, tenancy
	p.sites[j.cluster].running++
	p.charge(j, j.end-p.fleet.Now)
}

func (p *Planner) stop(slot int32) {
	j := &p.jobs[slot]
	s := p.sites[j.cluster]
	p.fleet.Stop(j.tenancy)
	s.running, s.opened = s.running-1, true
	if j.end > p.fleet.Now {
		s.loosen()
		p.ranks.openings++
	}
	p.charge(j, p.fleet.Now-j.end)
}

func (p *Planner) setEnd(j *job, end int64) {
	p.fleet.SetEnd(j.tenancy, end)
	p.invalid = p.invalid || end > j.end
	p.ranks.openings++
	p.sites[j.cluster].loosen()
	if j.ties != nil {
		p.loosenDependants(j)
	}
	p.charge(j, end-j.end)
	j.end = end
}

// extendOverruns books more time for jobs that still run although they were booked to end by the given time.
// One that is booked to end now has until Dispatch to be reported.
func (p *Planner) extendOverruns(by int64) {
	for tenancy, end, found := p.fleet.Overdue(by); found; tenancy, end, found = p.fleet.Overdue(by) {
		j := &p.jobs[p.fleet.Tenancy(tenancy).Job]
		if j.unlimited {
			end = p.guessEnd(j)
		}
		p.setEnd(j, end)
	}
}

// unsettled reports whether the next call may move jobs, which a mere question must not do before the caller has reported all.
func (p *Planner) unsettled() bool {
	_, _, overdue := p.fleet.Overdue(p.fleet.Now - 1)
	return overdue || !p.settled()
}
