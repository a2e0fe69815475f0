package planner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// job is a waiting or running job. Its slot, an index into Planner.jobs, stands for it in the plan's arrays.
type job struct {
	id   string
	user *user
	nodeset.Demand
	procs, estimate int32 // procs is its amount of the main resource
	submit          int64
	latestStart     int64   // the latest start that the search may give it, or batch.NoPromise until it has had a gap
	boost, fraction float64 // 1 + its priority, and its part of the machine
	grace           int64
	prediction
	factors
	queuedWork    queuedWork
	firstForecast firstForecast
	*ties
	gang *gang

	tier     int32
	rank     int64
	claimed  []nodeset.Claim // of its limits' guarantees
	gangName string          // once it runs
	takenBy  string          // the last job whose rank put it past its promise
	tasks    int32           // once it runs: the shares that it has divided evenly over its nodes, if it has

	state         jobState
	unlimited     bool // its estimate is a guess
	promised      bool // latestStart is a promise
	waitsForNodes bool // it waits for nodes to be added if it must
	listsShares   bool // its bookings list its shares
	lumpy         bool // as the fleet admitted it
	listed        bool // in the backlog
	flat          bool // in its site's order, and not in its ledger
	mayRun        bool // in a search: the running jobs leave room for it
	tenancy       int32
	spot
	draft       []nodeset.Part // as last filled in, which the plan may not have adopted
	allocations []allocation   // while the plan is lifted for another layout
}

type jobState uint8

const (
	waiting jobState = iota
	blocked          // it waits with no booking
	running
	finished
)

// spot is a job's place in the plan. For a flat job that has units, the site's order has the true start.
type spot struct {
	cluster    int
	start, end int64
	parts      []nodeset.Part
}

// maxPriority keeps weights finite.
const maxPriority = 1e12

// newJob checks a submission, apart from its dependencies, and changes nothing but j.
// If patient is set, a job that fits nowhere is no fault, as if it had asked to wait for nodes.
func (p *Planner) newJob(s *Job, j *job, patient bool) error {
	if _, taken := p.slots[s.ID]; taken {
		return jobError(ErrDuplicate, s.ID, "it is already in the plan; give each job its own id")
	}
	return p.describe(s, j, patient)
}

// describe is newJob for a job whose id may be in the plan.
func (p *Planner) describe(s *Job, j *job, patient bool) error {
	switch {
	case s.Estimate < 0 || s.Estimate > p.longest:
		return jobError(ErrInvalid, s.ID, fmt.Sprintf("its estimate is %d s; give from 1 to %d, or 0 for no limit", s.Estimate, p.longest))
	case !(s.Priority >= 0 && s.Priority <= maxPriority):
		return jobError(ErrInvalid, s.ID, fmt.Sprintf("its priority is %v; give from 0 to %v", s.Priority, maxPriority))
	case s.Earliest != 0 && s.Earliest > p.fleet.Now+nodeset.Horizon || !inRange(s.Deadline):
		return jobError(ErrInvalid, s.ID, "its earliest start or deadline is too far ahead; give times in seconds")
	case s.Procs != 0 && (s.NodeCount > 1 || len(s.PerNode) > 0 || s.Spreads()):
		return jobError(ErrInvalid, s.ID, "it has both procs and other amounts; keep one")
	}
	d, err := p.demandOf(s, patient || s.WaitForNodes)
	if err != nil {
		return err
	}
	p.reset(j, s.ID, d)
	p.complete(s, j)
	return nil
}

// complete gives a job that has its demand the rest of a valid submission.
func (p *Planner) complete(s *Job, j *job) {
	j.estimate, j.boost, j.listsShares, j.tier, j.waitsForNodes = s.Estimate, 1+s.Priority, s.Spreads(), s.Tier, s.WaitForNodes
	j.unlimited = s.Estimate == 0
	if j.unlimited || p.options.Objective.steers() {
		j.user = p.users.peek(s.User)
	}
	if j.unlimited {
		j.estimate = p.guess(j)
	}
	j.grace, j.rank = p.grace(j), p.rankOf(j)
	if s.Earliest != 0 && s.Earliest > p.fleet.Now {
		j.tie().earliest = s.Earliest
	}
	if s.Deadline != 0 {
		j.tie().deadline = s.Deadline
	}
}

// reset makes j a job that is submitted now. It keeps the memory of its slices.
func (p *Planner) reset(j *job, id string, d nodeset.Demand) {
	*j = job{
		id: id, Demand: d, procs: d.Procs(), fraction: d.Fraction(), submit: p.fleet.Now, latestStart: batch.NoPromise,
		parts: j.parts[:0], draft: j.draft[:0],
	}
}

func (p *Planner) demandOf(s *Job, patient bool) (nodeset.Demand, error) {
	if d, ok := p.fleet.Pooled(s.Procs); ok && s.IsEmpty() {
		return d, nil
	}
	request := s.Request
	if s.Procs != 0 {
		request.PerNode = batch.Resources{batch.CPU: int64(s.Procs)}
	}
	if err := request.Validate(); err != nil {
		return nodeset.Demand{}, jobError(ErrInvalid, s.ID, err.Error())
	}
	d, err := p.fleet.Demand(&request)
	switch {
	case patient && errors.Is(err, nodeset.ErrUnknown) && !slices.ContainsFunc(s.Limits, func(name string) bool { return !p.fleet.HasLimit(name) }):
		return p.fleet.Nowhere(&request), nil
	case err != nil:
		return d, demandError(s.ID, err)
	}
	if cause := p.fleet.Unplaceable(d, &request); cause != "" && !patient {
		return d, jobError(ErrUnplaceable, s.ID, cause)
	}
	return d, nil
}

func demandError(id string, err error) error {
	if errors.Is(err, nodeset.ErrUnknown) {
		return jobError(ErrNotFound, id, err.Error())
	}
	return jobError(ErrInvalid, id, err.Error())
}

// admit moves a job into a slot.
func (p *Planner) admit(j *job, user string) (slot int32) {
	if last := len(p.vacant) - 1; last >= 0 {
		slot, p.vacant = p.vacant[last], p.vacant[:last]
	} else {
		slot, p.jobs = int32(len(p.jobs)), append(p.jobs, job{})
	}
	if len(p.slots) == 0 {
		p.mostBoost = 1
	}
	p.slots[j.id], p.mostBoost = slot, max(p.mostBoost, j.boost)
	for i := 0; j.gang != nil && i < len(j.gang.members); i++ {
		p.slots[j.gang.members[i].ID], p.gangs[j.gang.members[i].Gang] = slot, slot
	}
	j.user, j.lumpy = p.users.enter(user, p.fleet.Now), p.fleet.Admit(j.Demand, j.state == running)
	spareParts, spareDraft := p.jobs[slot].parts, p.jobs[slot].draft
	p.jobs[slot] = *j
	j.parts, j.draft = spareParts, spareDraft
	p.tally(&p.jobs[slot])
	p.link(slot)
	p.list(slot)
	return slot
}

// tally counts a job that has just been admitted.
func (p *Planner) tally(j *job) {
	if p.options.Objective.steers() || p.options.Grace == Auto || j.unlimited || p.unlimited > 0 { // conservative backfilling needs neither
		p.predict(j)
		p.workload.add(j)
	}
	j.rank = 0
	p.assignRank(j)
	if j.unlimited {
		p.unlimited++
	}
	if j.promised {
		p.promises.add(j.latestStart)
	}
	p.survey.credit += surveyJobs
	if j.state == waiting && p.options.Objective.steers() {
		p.survey.addWaiting(j, p.urgency(j, &p.survey.curve))
	}
}

// withdraw takes a job that has not started out of the plan.
func (p *Planner) withdraw(slot int32) {
	j := &p.jobs[slot]
	p.leaveQueue(slot)
	p.ranks.openings++
	switch {
	case j.state == blocked:
		p.invalid = p.invalid || j.ties != nil && len(j.before) > 0
	case p.lifted:
		p.order = without(p.order, slot)
	default:
		p.sites[j.cluster].unbook(slot)
	}
}

// leaveQueue is for a job that starts or is withdrawn. Guesses that were long for its sake are then made again.
func (p *Planner) leaveQueue(slot int32) {
	j := &p.jobs[slot]
	p.unlist(slot)
	p.workload.removeWaiting(j)
	p.countRank(j.rank, -1)
	p.survey.credit += surveyJobs
	if j.promised {
		p.promises.count--
		p.invalid = p.invalid || p.promises.count == 0 && p.unlimited > 0
	}
	if slot == p.guarded {
		p.guarded, p.invalid = noJob, true
	}
}

// forget frees the slot of a job that has left the plan.
func (p *Planner) forget(slot int32) {
	j := &p.jobs[slot]
	p.unlink(slot)
	if j.unlimited {
		p.unlimited--
	}
	p.fleet.Forget(j.Demand, j.lumpy)
	j.user.jobs--
	delete(p.slots, j.id)
	for i := 0; j.gang != nil && i < len(j.gang.members); i++ {
		delete(p.slots, j.gang.members[i].ID)
		delete(p.gangs, j.gang.members[i].Gang)
	}
	claimed := j.claimed
	j.state, j.user, j.allocations, j.gang, j.claimed = finished, nil, nil, nil, nil
	p.vacant = append(p.vacant, slot)
	p.passOn(claimed)
}

// list puts a job that waits for no other in the backlog, where the shortest come first.
func (p *Planner) list(slot int32) {
	j := &p.jobs[slot]
	if !j.listed && j.state != running && (j.ties == nil || len(j.after) == 0) {
		j.listed = true
		p.backlog.Insert(p.fleet, j.Size, queue.Entry{Key: int64(j.estimate), Job: slot, Procs: j.Shares, Duration: j.estimate})
	}
}

func (p *Planner) unlist(slot int32) {
	if j := &p.jobs[slot]; j.listed {
		j.listed = false
		p.backlog.Remove(j.Size, int64(j.estimate), slot)
	}
}
