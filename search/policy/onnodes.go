package policy

import (
	"errors"
	"maps"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner"
)

// queuedOnNodes is queued for a problem with a placement. A planner places the jobs, but holds only those that run and,
// during a pass, the first that waits. So a job that it can start now does not delay that one.
type queuedOnNodes struct {
	planned
	order, backfillOrder order
	waiting, candidates  queue.Queue
	idle                 int64 // processors
}

func newQueuedOnNodes(clusters batch.Clusters, order, backfillOrder order, options Options) (Policy, error) {
	p, err := newPlanned(clusters, options.Nodes, planner.Options{Search: options.Planner.Search})
	q := &queuedOnNodes{planned: p, order: order, backfillOrder: backfillOrder, idle: clusters.Procs()}
	q.candidates.SIMD = options.Planner.Search.SIMD
	return q, err
}

func (q *queuedOnNodes) Submit(_ Grid, job Job) error {
	q.waiting.Insert(queue.Entry{Key: q.order.key(job.Estimate), Job: job.ID, Procs: job.Procs, Duration: job.Estimate})
	q.candidates.Insert(queue.Entry{Key: q.backfillOrder.key(job.Estimate), Job: job.ID, Procs: job.Procs, Duration: job.Estimate})
	return nil
}

func (q *queuedOnNodes) Finish(grid Grid, job Job, cluster int, start int64) error {
	q.idle += int64(job.Procs)
	return q.planned.Finish(grid, job, cluster, start)
}

// NodeDown gives killed jobs their old places in the queue.
func (q *queuedOnNodes) NodeDown(grid Grid, node string, killed []Job) error {
	err := q.takeDown(grid, node, killed)
	for _, job := range killed {
		q.idle += int64(job.Procs)
		err = errors.Join(err, q.Submit(grid, job))
	}
	return err
}

func (q *queuedOnNodes) Schedule(grid Grid) error {
	err := q.planner.Advance(grid.Now())
	for err == nil && q.waiting.Len() > 0 && q.idle > 0 {
		first := q.waiting.At(queue.Position{})
		var booking planner.Booking
		if booking, err = q.planner.Submit(q.submissionOf(grid, first)); err == nil && booking.Start > grid.Now() {
			return errors.Join(q.backfill(grid, first.Job), q.planner.Cancel(booking.ID))
		} else if err == nil {
			q.candidates.Remove(q.candidates.Find(q.backfillOrder.key(first.Duration), first.Job))
			q.start(grid, first)
		}
	}
	return err
}

func (q *queuedOnNodes) backfill(grid Grid, first int32) error {
	// Jobs of one size come in runs, and if one cannot start, neither can the next.
	var refused planner.Job
	for at, found := (queue.Position{}), q.backfillOrder != never; found; {
		if at, found = q.candidates.FirstFit(at, queue.Hole{Narrow: int32(min(q.idle, batch.MaxProcs))}); !found {
			break
		}
		job := q.candidates.At(at)
		s := q.submissionOf(grid, job)
		if job.Job == first || s.Estimate >= refused.Estimate && s.NodeCount == refused.NodeCount && maps.Equal(s.Total, refused.Total) && maps.Equal(s.PerNode, refused.PerNode) {
			at = at.Next()
			continue
		}
		booking, err := q.planner.WhatIf(s)
		if err == nil && booking.Start == grid.Now() {
			_, err = q.planner.Submit(s)
			at = q.candidates.Remove(at)
			q.start(grid, job)
		} else {
			at, refused = at.Next(), s
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *queuedOnNodes) submissionOf(grid Grid, e queue.Entry) planner.Job {
	return q.submission(grid, Job{ID: e.Job, Estimate: e.Duration, Procs: e.Procs})
}

// start runs a job that has just been booked for now.
func (q *queuedOnNodes) start(grid Grid, job queue.Entry) {
	q.waiting.Remove(q.waiting.Find(q.order.key(job.Duration), job.Job))
	q.idle -= int64(job.Procs)
	for _, booking := range q.planner.Dispatch() {
		grid.Place(number(booking.ID), booking.Nodes, booking.Shares)
	}
}
