package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// uninterrupted is how many jobs are still given their gaps after a cancellation, which takes well under a second.
const uninterrupted = 10_000

// queuedGroup is a queued job, or all of a gang.
type queuedGroup struct {
	jobs           []*batch.Queued
	seen, complete bool // by the sort
}

func (l *loader) submitOf(q *batch.Queued) int64 {
	if q.Submit == nil {
		return l.fleet.Now
	}
	return *q.Submit
}

// queueOrder sorts the queue by tier, priority and submission, with each job after those that it depends on.
// A gang stands where the first of its jobs does.
func (l *loader) queueOrder(queue []batch.Queued) (order [][]*batch.Queued, _ error) {
	byID, gangs, sorted := make(map[string]*queuedGroup, len(queue)), map[string]*queuedGroup{}, make([]*batch.Queued, len(queue))
	for i := range queue {
		q := &queue[i]
		if q.ID == "" {
			return nil, &Error{ErrInvalid, fmt.Sprintf("job %d of the queue", i+1), "it has no id"}
		} else if byID[q.ID] != nil {
			return nil, jobError(ErrDuplicate, q.ID, "it is in the queue twice; give each job its own id")
		}
		group := gangs[q.Gang]
		if group == nil {
			group = new(queuedGroup)
		}
		if q.Gang != "" {
			gangs[q.Gang] = group
		}
		group.jobs, byID[q.ID], sorted[i] = append(group.jobs, q), group, q
	}
	slices.SortStableFunc(sorted, func(a, b *batch.Queued) int {
		return cmp.Or(cmp.Compare(b.Tier, a.Tier), cmp.Compare(b.Priority, a.Priority), cmp.Compare(l.submitOf(a), l.submitOf(b)))
	})
	var visit func(group *queuedGroup) error
	visit = func(group *queuedGroup) error {
		if group == nil || group.complete {
			return nil
		} else if group.seen {
			return jobError(ErrCycle, group.jobs[0].ID, "it is in a cycle of dependencies; remove one of them")
		}
		group.seen = true
		for _, q := range group.jobs {
			for _, id := range q.After {
				if err := visit(byID[id]); err != nil {
					return err
				}
			}
		}
		group.complete, order = true, append(order, group.jobs)
		return nil
	}
	for _, q := range sorted {
		if err := visit(byID[q.ID]); err != nil {
			return nil, err
		}
	}
	return order, nil
}

// admitAll admits the queue with no bookings. It leaves the jobs of an earlier plan lifted, and returns the others.
func (l *loader) admitAll(order [][]*batch.Queued) (fresh []int32, _ error) {
	l.liftNamed()
	l.jobs = slices.Grow(l.jobs, len(order))
	for _, jobs := range order {
		slot, err := l.loadGroup(jobs)
		switch fault, _ := errors.AsType[*Error](err); {
		case errors.Is(err, ErrUnplaceable):
			for _, q := range jobs {
				cause := fault.Cause
				if len(jobs) > 1 && fault.Item != jobItem(q.ID) {
					cause = fmt.Sprintf("%s of its gang is not planned", fault.Item)
				}
				l.unplaceable, l.left[q.ID] = append(l.unplaceable, batch.Unplaceable{ID: q.ID, Reason: cause, Promise: q.Promise}), true
			}
		case err != nil:
			return nil, err
		case l.jobs[slot].promised || jobs[0].Start != nil:
			l.order = append(l.order, slot)
		default:
			fresh = append(fresh, slot)
		}
	}
	return fresh, nil
}

// bookAllLoaded books the jobs of an earlier plan and moves them up, and then gives the fresh ones their gaps.
func (l *loader) bookAllLoaded(ctx context.Context, fresh []int32) error {
	l.recallAhead(fresh)
	interrupted := func() bool { return ctx.Err() != nil }
	l.replan(true)
	for _, s := range l.sites {
		if l.resuming && s.waiting() > shortPlan { // a live plan moves up as it goes
			continue
		}
		s.takeAll()
		s.moveAllUp(interrupted)
		s.putAll()
	}
	slices.SortStableFunc(fresh, func(a, b int32) int { return cmp.Compare(l.jobs[b].rank, l.jobs[a].rank) })
	booker := newcomers{waits: map[gapClass]int64{}, tried: make([]bool, len(l.jobs))}
	for i, slot := range fresh {
		if len(fresh)-i > uninterrupted && interrupted() {
			return fmt.Errorf("there is no plan yet: %w", context.Cause(ctx))
		}
		booker.book(l.Planner, slot)
	}
	for _, s := range l.sites {
		s.credit, s.opened = 0, true
	}
	return nil
}

// recallAhead adds to the jobs of an earlier plan the fresh ones that outrank some of those, or that those wait for.
// The fresh come after what they wait for.
func (l *loader) recallAhead(fresh []int32) {
	recalled, lowest := make([]bool, len(l.jobs)), int64(preemptor)
	for _, slot := range l.order {
		recalled[slot], lowest = true, min(lowest, l.jobs[slot].rank)
	}
	first := len(l.order)
	for _, slot := range slices.Backward(fresh) {
		j := &l.jobs[slot]
		if j.rank > lowest || j.ties != nil && slices.ContainsFunc(j.before, func(later int32) bool { return recalled[later] }) {
			l.order, recalled[slot] = append(l.order, slot), true
		}
	}
	slices.Reverse(l.order[first:])
}

// loadGroup admits a job or a gang with no booking.
func (l *loader) loadGroup(group []*batch.Queued) (int32, error) {
	j, now, first := &l.newcomer, l.fleet.Now, group[0]
	var err error
	if first.Gang == "" {
		err = l.newJob(&first.Submission, j, l.resuming)
	} else {
		jobs := make([]Job, len(group))
		for i, q := range group {
			jobs[i] = q.Submission
		}
		err = l.newGang(jobs, j, l.resuming)
	}
	if fault, _ := errors.AsType[*Error](err); errors.Is(err, ErrNotFound) || fault != nil && fault.Cause == batch.ErrAsksNothing.Error() {
		fault.Kind = ErrUnplaceable
	}
	j.state = blocked
	var after []string
	for i := 0; i < len(group) && err == nil; i++ {
		after, err = l.loadTimes(j, group[i], after)
	}
	err = cmp.Or(err, l.resolve(j, after))
	if err != nil {
		return 0, err
	}
	if j.promised {
		j.start = j.latestStart
	}
	j.submit = min(j.submit, now)
	if err := l.recall(j, group); err != nil {
		return 0, err
	}
	return l.admit(j, first.User), nil
}

// loadTimes gives a job the submission and the promise of one queued for it, and appends the jobs in the plan that it waits for.
func (l *loader) loadTimes(j *job, q *batch.Queued, after []string) ([]string, error) {
	now := l.fleet.Now
	if q.Held {
		return nil, jobError(ErrUnplaceable, q.ID, "it is held")
	}
	for _, time := range []*int64{q.Submit, q.Start, q.Promise} {
		if time != nil && (*time < now-nodeset.Horizon || *time > now+nodeset.Horizon) {
			return nil, jobError(ErrInvalid, q.ID, fmt.Sprintf("the time %d is more than 60 years from now, %d; give times in seconds", *time, now))
		}
	}
	if !l.reservations[q.Reservation] {
		l.warn(jobItem(q.ID), fmt.Sprintf("there is no reservation %q, so it is planned like any other job", q.Reservation))
	}
	earliest := l.submitOf(q)
	for _, id := range q.After {
		end, absent := l.absent[id]
		switch {
		case l.left[id] || absent && end > now+batch.MaxDuration:
			return nil, jobError(ErrUnplaceable, q.ID, fmt.Sprintf("it depends on %q, which is not planned", id))
		case absent:
			earliest = max(earliest, end, now+1)
		default:
			after = append(after, id)
		}
	}
	if earliest > now {
		j.tie().earliest = max(j.tie().earliest, earliest)
	}
	j.submit = min(j.submit, l.submitOf(q))
	if q.Promise != nil {
		j.latestStart, j.promised = min(j.latestStart, *q.Promise), true
	}
	return after, nil
}

// recall gives a job the start and the nodes of an earlier plan, if those still suit it.
func (l *loader) recall(j *job, group []*batch.Queued) error {
	var allocations []allocation
	for member, q := range group {
		if len(q.Nodes) == 0 || q.Start == nil || *q.Start != *group[0].Start || len(l.present(jobItem(q.ID), q.Nodes)) < len(q.Nodes) {
			return nil
		}
		numbers, err := l.numbersOf(jobItem(q.ID), q.Nodes)
		if err != nil {
			return err
		}
		s, suits := l.allocationOn(j, member, q, numbers)
		if !suits || len(allocations) > 0 && l.fleet.ClusterOf(numbers[0]) != l.fleet.ClusterOf(allocations[0].nodes[0].Node) {
			return nil
		}
		allocations = append(allocations, s)
	}
	j.allocations = allocations
	l.sites[l.fleet.ClusterOf(allocations[0].nodes[0].Node)].assign(j, *group[0].Start)
	return nil
}

// allocationOn returns the form of a member that suits the nodes and devices of an earlier plan.
func (l *loader) allocationOn(j *job, member int, q *batch.Queued, numbers []int32) (_ allocation, suits bool) {
	nodes := make([]batch.Part, len(numbers))
	for form, d := range j.Forms() {
		if j.Member(form) != member || !slices.Equal(d.Devices(), q.Devices) {
			continue
		}
		for i, node := range numbers {
			nodes[i] = batch.Part{Node: node, Shares: d.Shares / int32(len(numbers))}
			if q.Spreads() && d.Spreads() && i < len(q.Shares) {
				nodes[i].Shares = q.Shares[i]
			}
		}
		if l.fleet.Suit(nodes, d) {
			return allocation{form, nodes}, true
		}
	}
	return allocation{}, false
}
