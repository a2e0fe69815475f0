package planner

import (
	"context"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// AddNodes adds nodes, on which waiting jobs may then move up.
func (p *Planner) AddNodes(nodes ...batch.Node) error {
	return p.reload(func(s *batch.Snapshot) { s.Nodes = append(s.Nodes, nodes...) })
}

// RemoveNodes takes away nodes on which no job runs. Jobs that were booked on them are planned again, and those that
// then fit nowhere wait for nodes to be added.
func (p *Planner) RemoveNodes(names ...string) error {
	numbers, err := p.numbersOf("nodes to remove", names)
	if err != nil {
		return err
	}
	gone := map[string]bool{}
	for i, node := range numbers {
		if p.fleet.Busy(node) {
			return nodeError(ErrInvalid, names[i], "jobs run on it; call NodeDown, and remove it once they have ended or been cancelled")
		}
		gone[names[i]] = true
	}
	return p.reload(func(s *batch.Snapshot) {
		s.Nodes = slices.DeleteFunc(s.Nodes, func(node batch.Node) bool { return gone[node.Name] })
	})
}

// SetLimits replaces all limits. Running jobs go on, and a job that is then too large for a limit waits for it to be raised.
// Jobs no longer count against a limit that is left out.
func (p *Planner) SetLimits(limits []batch.Limit) error {
	kept := map[string]bool{}
	for _, l := range limits {
		kept[l.Name] = true
	}
	dropped := func(name string) bool { return !kept[name] }
	return p.reload(func(s *batch.Snapshot) {
		s.Limits = limits
		for i := range s.Queue {
			s.Queue[i].Limits = slices.DeleteFunc(s.Queue[i].Limits, dropped)
		}
	})
}

// Unreserve ends the reservations of a name.
func (p *Planner) Unreserve(name string) error {
	named := func(r batch.Reservation) bool { return r.Name == name }
	if name == "" || !slices.ContainsFunc(p.fleet.Reservations(), named) {
		return &Error{ErrNotFound, fmt.Sprintf("reservation %q", name), "none of that name has yet to end"}
	}
	return p.reload(func(s *batch.Snapshot) { s.Reservations = slices.DeleteFunc(s.Reservations, named) })
}

// Update replaces the waiting job of the same ID. It keeps its User, its Gang, the jobs that depend on it, its wait so far and
// its promise, and what it comes After if that is nil. If it now needs more, it and its dependants move, and no other job: their promises may break.
func (p *Planner) Update(s Job) error {
	slot, known := p.slots[s.ID]
	if !known || p.jobs[slot].state == running {
		return jobError(ErrNotFound, s.ID, "it is not waiting")
	}
	old, j := &p.jobs[slot], new(job)
	was := p.submissionOf(old, s.ID)
	s.User, s.Gang = was.User, was.Gang
	retied := s.After != nil && !slices.Equal(s.After, was.After)
	if !retied {
		s.After = was.After
	}
	if err := p.describe(&s, j, false); err != nil {
		return err
	}
	if err := p.resolve(&job{id: s.ID}, s.After); err != nil {
		return err
	}
	if j.Confined() && !s.WaitForNodes { // only a plan can tell whether it fits
		c := p.Clone()
		c.refine(j.Demand)
		if err := c.refuse(j); err != nil {
			return err
		}
	}
	stays := !retied && old.gang == nil && j.Demand == old.Demand && j.unlimited == old.unlimited && s.Estimate <= was.Estimate && s.Earliest <= max(was.Earliest, p.fleet.Now)
	if stays && s.Estimate == was.Estimate && s.Tier == was.Tier && s.Earliest == was.Earliest && s.Deadline == was.Deadline {
		old.boost, old.waitsForNodes, old.version, p.mostBoost = j.boost, j.waitsForNodes, 0, max(p.mostBoost, j.boost)
		return nil
	}
	moves := map[int32]bool{}
	if !stays {
		p.markDependants(slot, moves)
	}
	return p.reload(func(state *batch.Snapshot) {
		for i := range state.Queue {
			q := &state.Queue[i]
			if q.ID == s.ID {
				q.Submission = s
			}
			if moves[p.slots[q.ID]] {
				q.Start, q.Nodes = nil, nil
			}
		}
	})
}

// markDependants marks a job and all that wait for it, however indirectly.
func (p *Planner) markDependants(slot int32, marks map[int32]bool) {
	if marks[slot] {
		return
	}
	marks[slot] = true
	for i, j := 0, &p.jobs[slot]; j.ties != nil && i < len(j.before); i++ {
		p.markDependants(j.before[i], marks)
	}
}

// reload plans a changed snapshot in the planner's place. Jobs keep their spots where they can.
func (p *Planner) reload(change func(*batch.Snapshot)) error {
	c := p.Clone() // so that a failure changes nothing
	s := c.Snapshot()
	change(s)
	next, err := resume(s, c.learned(), p.options)
	if err != nil {
		return err
	}
	*p = *next
	p.scratch = scratch{}
	for _, s := range p.sites {
		s.planner = p
	}
	return nil
}

// resume loads a planner's own snapshot, of which no job is left out.
func resume(s *batch.Snapshot, l *learned, options Options) (*Planner, error) {
	p, err := newPlanner(s.Nodes, s.Limits, s.Now, options)
	if err != nil {
		return nil, err
	}
	p.restoreLearned(l)
	if err := (&loader{Planner: p, resuming: true, preemptors: l.Preemptors}).load(context.Background(), s); err != nil {
		return nil, err
	}
	p.restoreSums(l)
	return p, nil
}
