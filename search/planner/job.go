package planner

import (
	"fmt"
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// job is a waiting or running job. Its slot, an index into Planner.jobs, stands for it in the plan's arrays.
type job struct {
	id              string
	user            *user
	procs, estimate int32 // procs is its amount of the main resource
	submit, promise int64
	boost, share    float64 // 1 + its priority, and its part of the machine
	forecast

	state state
	spot        // once it runs, and while it waits outside a flat plan
	pool  *pool // on the pooled board
	*constraints
}

type state uint8

const (
	waiting state = iota
	blocked       // it waits with no booking
	running
	finished
)

// spot is a job's time and, on the node board, its place.
type spot struct {
	start, end int64
	parts      []part // never changed, only replaced
}

type part struct{ node, shares int32 }

// constraints are what only the node board understands. A job on the pooled board has none.
type constraints struct {
	shape              *shape
	earliest, deadline int64
	after, before      []int32 // the jobs that it waits for, and that wait for it
}

// maxPriority keeps weights finite.
const maxPriority = 1e12

// newJob checks a submission, apart from its dependencies, and changes nothing.
func (p *Planner) newJob(s *Job, j *job) error {
	_, taken := p.slots[s.ID]
	switch {
	case taken:
		return jobError(ErrDuplicate, s.ID, "it is already in the plan; give each job its own id")
	case s.Estimate < 1 || s.Estimate > p.longest:
		return jobError(ErrInvalid, s.ID, fmt.Sprintf("its estimate is %d s; give from 1 to %d", s.Estimate, p.longest))
	case !(s.Priority >= 0 && s.Priority <= maxPriority):
		return jobError(ErrInvalid, s.ID, fmt.Sprintf("its priority is %v; give from 0 to %v", s.Priority, maxPriority))
	case s.Earliest != 0 && s.Earliest > p.now+horizon || !inRange(s.Deadline):
		return jobError(ErrInvalid, s.ID, "its earliest start or deadline is too far ahead; give times in seconds")
	case s.Procs != 0 && (s.NodeCount > 1 || len(s.PerNode)+len(s.Total) > 0):
		return jobError(ErrInvalid, s.ID, "it has both procs and other amounts; keep one")
	}
	*j = job{id: s.ID, procs: s.Procs, estimate: s.Estimate, submit: p.now, promise: batch.NoPromise, boost: 1 + s.Priority}
	plain := len(s.After)+len(s.Partitions)+len(s.Features)+len(s.Total) == 0 && s.NodeCount>>1 == 0 &&
		!s.Exclusive && (s.Earliest == 0 || s.Earliest <= p.now) && s.Deadline == 0
	if b, ok := p.board.(*pooled); ok && plain && s.Procs > 0 && s.Procs <= b.widest && p.resources[0] == batch.CPU {
		j.share = float64(s.Procs) / p.total[0]
		return nil
	}
	request := s.Request
	if s.Procs != 0 {
		request.PerNode = batch.Resources{batch.CPU: int64(s.Procs)}
	}
	shape, err := p.newShape(s.ID, &request)
	if err == nil {
		err = p.chooseClasses(s.ID, &request, shape)
	}
	if err != nil {
		return err
	}
	p.measure(j, shape, shape.classes[0])
	if _, ok := p.board.(*pooled); !ok || !plain {
		j.constraints = &constraints{shape: shape, earliest: math.MinInt64, deadline: s.Deadline}
		if s.Earliest != 0 {
			j.earliest = s.Earliest
		}
	}
	return nil
}

// measure sets a job's size, as it would be on nodes of the given class.
func (p *Planner) measure(j *job, s *shape, c *class) {
	needs, each := s.needs, s.amounts[p.mainRow]
	if s.exclusive && !s.spread {
		needs, each = c.whole, c.capacity[p.mainRow]
	}
	j.procs, j.share = int32(min(max(int64(each)*int64(s.shares), 1), batch.MaxAmount)), p.share(needs, s.shares)
}

// resolve finds the slots of the jobs that j waits for.
func (p *Planner) resolve(j *job, after []string) error {
	for _, id := range after {
		slot, known := p.slots[id]
		if id == j.id {
			return jobError(ErrCycle, j.id, "it depends on itself")
		} else if !known {
			return jobError(ErrNotFound, j.id, fmt.Sprintf("it depends on %q, which neither waits nor runs; leave out jobs that have ended", id))
		}
		j.after = append(j.after, slot)
	}
	if len(after) > 1 {
		slices.Sort(j.after)
		j.after = slices.Compact(j.after)
	}
	return nil
}

// admit gives a job its slot.
func (p *Planner) admit(j *job, user string) (slot int32) {
	j.user = p.userNamed(user)
	if last := len(p.vacant) - 1; last >= 0 {
		slot, p.vacant = p.vacant[last], p.vacant[:last]
		p.jobs[slot] = *j
	} else {
		slot, p.jobs = int32(len(p.jobs)), append(p.jobs, *j)
	}
	p.slots[j.id] = slot
	if j.constraints != nil {
		for _, other := range j.after {
			p.jobs[other].before = append(p.jobs[other].before, slot)
		}
	}
	return slot
}

// forget frees the slot of a job that has left the board, and lets go the jobs that waited for it.
func (p *Planner) forget(slot int32) {
	j := &p.jobs[slot]
	if j.constraints != nil {
		isJob := func(other int32) bool { return other == slot }
		for _, other := range j.before {
			p.jobs[other].after = slices.DeleteFunc(p.jobs[other].after, isJob)
		}
		for _, other := range j.after {
			p.jobs[other].before = slices.DeleteFunc(p.jobs[other].before, isJob)
		}
	}
	j.state, j.constraints = finished, nil
	delete(p.slots, j.id)
	p.vacant = append(p.vacant, slot)
}

// promiseFor is the promise of a job whose first gap is at start. A deadline that the gap meets is promised too.
func (p *Planner) promiseFor(j *job, start int64) int64 {
	latest := j.submit + p.options.Grace
	if j.constraints != nil && j.deadline != 0 {
		for _, c := range j.shape.classes {
			latest = min(latest, j.deadline-p.clusters[c.cluster].Duration(j.estimate))
		}
	}
	return max(start, latest)
}
