package policy

import (
	"github.com/gridsched/gridsched/kernel/queue"
)

// backend is the machine under a queue policy: pools or nodes. It holds the running jobs, a reservation for the first waiting one,
// and the candidates for backfilling.
type backend interface {
	// fitsIdle reports whether the running jobs may leave room for a job.
	fitsIdle(job queue.Entry) bool
	// start runs a job if it fits now and does not upset the reservation, and reports whether it did.
	start(grid Grid, job queue.Entry) bool
	// finish frees what a job held. It drops the reservation, unless that had counted on an earlier end.
	finish(grid Grid, job Job, cluster int, start int64)
	// reserve books the earliest start for a job that does not fit now.
	reserve(grid Grid, job queue.Entry)
	reserved() bool
	unreserve()

	addCandidate(job queue.Entry)
	removeCandidate(job queue.Entry)
	// backfill starts, in order, every candidate that it can, and tells the wait queue.
	backfill(grid Grid, l *waitQueue)
}

// queued starts jobs from the front of one queue while they fit. It may then backfill by EASY's rule:
// any other job starts if it fits now and does not delay the first.
type queued struct {
	waitQueue
	unsettled bool // the next pass may start something
}

func (q *queued) Submit(grid Grid, job Job) error {
	q.enqueue(grid, q.entry(grid, job))
	return nil
}

func (q *queued) enqueue(grid Grid, e queue.Entry) {
	if q.order != byArrival || q.backfillOrder == byEstimate || q.ruleOf != nil {
		q.upset()
	}
	// If the last pass still holds and the newcomer ranks last, no other job can start, so it needs no pass.
	if q.unsettled || q.waiting.Len() > 0 && q.backfillOrder == never || !q.tryStart(grid, e) {
		q.join(grid.Now(), e)
	}
}

// upset makes the next pass start afresh.
func (q *queued) upset() {
	q.unsettled = true
	q.backend.unreserve()
}

// tryStart starts a job that ranks behind all that wait, if it fits and does not delay the first of them.
func (q *queued) tryStart(grid Grid, job queue.Entry) bool {
	if q.waiting.Len() > 0 {
		if !q.backend.fitsIdle(job) {
			return false
		}
		if !q.backend.reserved() {
			q.backend.reserve(grid, q.first())
		}
	}
	return q.backend.start(grid, job)
}

func (q *queued) Finish(grid Grid, job Job, cluster int, start int64) error {
	q.backend.finish(grid, job, cluster, start)
	q.unsettled = q.waiting.Len() > 0
	return nil
}

func (q *queued) Schedule(grid Grid) error {
	if !q.unsettled {
		return nil
	}
	q.unsettled = false
	if q.age(grid.Now()) {
		q.backend.unreserve()
	}
	// While a reservation holds, the first job does not fit.
	for q.waiting.Len() > 0 && !q.backend.reserved() && q.backend.start(grid, q.first()) {
		q.removeFirst()
	}
	if q.backfillOrder != never && q.waiting.Len() > 1 {
		q.backend.backfill(grid, &q.waitQueue)
	}
	return nil
}
