package planner

import (
	"fmt"
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// ties bind a job to times and to other jobs. Most jobs have none.
type ties struct {
	earliest, deadline int64
	after, before      []int32  // the jobs that it waits for, and that wait for it
	named              []string // those among the first that it names, where they are waiting gangs
}

func (j *job) tie() *ties {
	if j.ties == nil {
		j.ties = &ties{earliest: math.MinInt64, deadline: math.MaxInt64}
	}
	return j.ties
}

// awaitedBy is the number of jobs that wait for it.
func (j *job) awaitedBy() int {
	if j.ties == nil {
		return 0
	}
	return len(j.before)
}

// resolve finds the slots of the jobs that j waits for.
func (p *Planner) resolve(j *job, after []string) error {
	for _, id := range after {
		slot, known := p.slots[id]
		if id == j.id || j.gang != nil && j.gang.member(id).ID == id {
			return jobError(ErrCycle, j.id, "it depends on itself")
		}
		if !known {
			return jobError(ErrNotFound, j.id, fmt.Sprintf("it depends on %q, which neither waits nor runs; leave out jobs that have ended", id))
		}
		j.tie().after = append(j.tie().after, slot)
		if p.jobs[slot].gang != nil {
			j.named = append(j.named, id)
		}
	}
	if len(after) > 1 {
		slices.Sort(j.after)
		j.after = slices.Compact(j.after)
	}
	return nil
}

// link tells the jobs that a new one waits for.
func (p *Planner) link(slot int32) {
	if p.jobs[slot].ties == nil {
		return
	}
	p.tied++
	for _, earlier := range p.jobs[slot].after {
		p.follow(slot, earlier)
	}
}

func (p *Planner) follow(slot, earlier int32) {
	other := &p.jobs[earlier]
	if other.ties == nil {
		p.tied++
		if other.flat {
			s := p.sites[other.cluster]
			s.flat.units[s.refresh(earlier)] = 0
		}
	}
	other.tie().before = append(other.tie().before, slot)
}

// awaitMembers makes a job that waited for a gang, which has just started, wait for the members that it named.
func (p *Planner) awaitMembers(slot int32, g *gang) {
	j := &p.jobs[slot]
	p.unlist(slot)
	j.named = slices.DeleteFunc(slices.Clone(j.named), func(id string) bool {
		_, named := g.positions[id]
		if earlier := p.slots[id]; named && !slices.Contains(j.after, earlier) {
			j.after = append(j.after, earlier)
			p.follow(slot, earlier)
		}
		return named
	})
}

// awaited returns the ids of the jobs that one waits for.
func (p *Planner) awaited(j *job) (ids []string) {
	if j.ties == nil {
		return nil
	}
	for _, slot := range j.after {
		if g := p.jobs[slot].gang; g == nil {
			ids = append(ids, p.jobs[slot].id)
		} else {
			ids = append(ids, slices.DeleteFunc(slices.Clone(j.named), func(id string) bool { return g.member(id).ID != id })...)
		}
	}
	return ids
}

// unlink lets go the jobs that waited for one that leaves.
func (p *Planner) unlink(slot int32) {
	j := &p.jobs[slot]
	if j.ties == nil {
		return
	}
	p.loosenDependants(j)
	for _, later := range j.before {
		p.jobs[later].after = without(p.jobs[later].after, slot)
		p.list(later)
	}
	for _, earlier := range j.after {
		p.jobs[earlier].before = without(p.jobs[earlier].before, slot)
	}
	j.ties, p.tied = nil, p.tied-1
}

func without(slots []int32, slot int32) []int32 {
	return slices.DeleteFunc(slots, func(other int32) bool { return other == slot })
}

// loosenDependants notes that a job now ends sooner.
func (p *Planner) loosenDependants(j *job) {
	for _, later := range j.before {
		if other := &p.jobs[later]; other.state == waiting {
			p.sites[other.cluster].loosen()
		}
	}
	for _, s := range p.sites {
		s.opened = s.opened || len(j.before) > 0
	}
}

// readyAt is the earliest start that a job's ties allow.
func (p *Planner) readyAt(j *job) int64 {
	if j.ties == nil {
		return p.fleet.Now
	}
	ready := max(p.fleet.Now, j.earliest)
	for _, slot := range j.after {
		other := &p.jobs[slot]
		if other.state == blocked {
			return batch.Never
		}
		if other.flat && other.ties == nil {
			p.sites[other.cluster].refresh(slot)
		}
		ready = max(ready, other.end)
	}
	return ready
}

// dueBy is the latest end that a job may move to: the earliest start of the jobs that wait for it,
// and its deadline if its spot meets that.
func (p *Planner) dueBy(j *job) int64 {
	due := int64(math.MaxInt64)
	if j.ties == nil {
		return due
	}
	if j.end <= j.deadline {
		due = j.deadline
	}
	for _, slot := range j.before {
		if next := &p.jobs[slot]; next.state == waiting {
			due = min(due, next.start)
		}
	}
	return due
}
