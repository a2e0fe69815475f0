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
	line
	keys    []int64 // of each job, for when it is killed
	idle    int64   // processors
	fastest batch.Cluster
}

func newQueuedOnNodes(clusters batch.Clusters, order, backfillOrder order, options Options) (Policy, error) {
	p, err := newPlanned(clusters, options.Nodes, planner.Options{Search: options.Planner.Search})
	q := &queuedOnNodes{planned: p, line: newLine(order, backfillOrder, options.Planner.Search.SIMD), idle: clusters.Procs()}
	for _, c := range clusters {
		q.fastest.Speed = max(q.fastest.Speed, c.Speed)
	}
	return q, err
}

func (q *queuedOnNodes) Submit(grid Grid, job Job) error {
	e := q.entry(grid, job)
	if int(job.ID) == len(q.keys) {
		q.keys = append(q.keys, e.Key)
	}
	e.Key = q.keys[job.ID]
	q.insert(e)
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
	q.age()
	for err == nil && q.waiting.Len() > 0 {
		first := q.first()
		if int64(first.Procs) > q.idle && !q.mayBackfill() {
			break
		}
		var booking planner.Booking
		if booking, err = q.planner.Submit(q.submissionOf(grid, first)); err == nil && booking.Start > grid.Now() {
			return errors.Join(q.backfill(grid, first.Job, booking.Start), q.planner.Cancel(booking.ID))
		} else if err == nil {
			q.removeFirst()
			q.start(grid, first)
		}
	}
	return err
}

func (q *queuedOnNodes) mayBackfill() bool {
	if q.backfillOrder == never {
		return false
	}
	_, found := q.candidates.FirstFit(queue.Position{}, queue.Hole{Narrow: int32(min(q.idle, batch.MaxProcs))})
	return found
}

// hole admits every job that may start beside the first, which is booked for a later time, and few others.
func (q *queuedOnNodes) hole(now, booked int64) queue.Hole {
	booked = min(booked, now+batch.MaxDuration)
	room := func(until int64) int32 { return int32(min(q.planner.Room(until), q.idle, batch.MaxProcs)) }
	return queue.Hole{Narrow: room(booked + 1), Wide: room(now), Short: q.fastest.Work(booked - now)}
}

func (q *queuedOnNodes) backfill(grid Grid, first int32, booked int64) error {
	// Jobs of one size come in runs, and if one cannot start, neither can the next.
	var refused planner.Job
	for at, hole, found := (queue.Position{}), q.hole(grid.Now(), booked), q.backfillOrder != never; found; {
		if at, found = q.candidates.FirstFit(at, hole); !found {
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
			at = q.removeCandidate(at)
			q.start(grid, job)
			hole = q.hole(grid.Now(), booked)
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
	q.idle, q.started = q.idle-int64(job.Procs), q.started+1
	for _, booking := range q.planner.Dispatch() {
		grid.Place(number(booking.ID), booking.Nodes, booking.Shares)
	}
}
