package policy

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// order ranks waiting jobs. Ties go to the earlier submission.
type order uint8

const (
	never order = iota
	byArrival
	byEstimate
)

func (o order) key(estimate int32) int64 {
	if o == byEstimate {
		return int64(estimate)
	}
	return 0
}

// queued starts jobs from the front of one queue while they fit, each on the fastest cluster that has room.
// It may then backfill behind the first job that does not fit.
type queued struct {
	order, backfillOrder order
	waiting              *queue.Queue
	candidates           *queue.Queue // the same jobs in backfill order; waiting itself if the orders agree
	sites                []site       // fastest first
	siteOf               []*site      // by cluster
	reserved             reservation
	unsettled            bool // the next pass may start something
}

// site is a cluster and its present load.
type site struct {
	batch.Cluster
	index   int
	free    int32
	running expectedEnds
}

func newQueued(clusters batch.Clusters, order, backfillOrder order, simd asm.Mode) *queued {
	q := &queued{order: order, backfillOrder: backfillOrder, waiting: &queue.Queue{SIMD: simd}, siteOf: make([]*site, len(clusters))}
	if q.candidates = q.waiting; backfillOrder != never && backfillOrder != order {
		q.candidates = &queue.Queue{SIMD: simd}
	}
	for i, c := range clusters {
		q.sites = append(q.sites, site{Cluster: c, index: i, free: c.Procs, running: newExpectedEnds()})
	}
	slices.SortStableFunc(q.sites, func(a, b site) int { return cmp.Compare(b.Speed, a.Speed) })
	for i := range q.sites {
		q.siteOf[q.sites[i].index] = &q.sites[i]
	}
	return q
}

func (q *queued) Submit(grid Grid, job Job) error {
	e := queue.Entry{Key: q.order.key(job.Estimate), Job: job.ID, Procs: job.Procs, Duration: job.Estimate}
	if q.order != byArrival || q.candidates != q.waiting {
		q.unsettled, q.reserved.site = true, nil
	}
	// If the last pass still holds and the newcomer ranks last, no other job can start, so it needs no pass.
	if !q.unsettled && (q.waiting.Len() == 0 || q.backfillOrder != never) && q.tryStart(grid, e) {
		return nil
	}
	q.waiting.Insert(e)
	if q.candidates != q.waiting {
		e.Key = q.backfillOrder.key(job.Estimate)
		q.candidates.Insert(e)
	}
	return nil
}

func (q *queued) Finish(_ Grid, job Job, cluster int, start int64) error {
	s := q.siteOf[cluster]
	s.free += job.Procs
	end := start + s.Duration(job.Estimate)
	if q.backfillOrder != never {
		s.running.remove(end, job.Procs)
	}
	if q.unsettled = q.waiting.Len() > 0; s != q.reserved.site || end >= q.reserved.start {
		q.reserved.site = nil
	}
	return nil
}

func (q *queued) Schedule(grid Grid) error {
	if !q.unsettled {
		return nil
	}
	q.unsettled = false
	var front queue.Position
	for q.waiting.Len() > 0 && q.reserved.site == nil { // while a reservation holds, the first job does not fit
		first := q.waiting.At(front)
		s := q.room(first, 0)
		if s == nil {
			break
		}
		q.waiting.Remove(front)
		if q.candidates != q.waiting {
			q.candidates.Remove(q.candidates.Find(q.backfillOrder.key(first.Duration), first.Job))
		}
		q.start(grid, first, s, grid.Now())
	}
	if q.backfillOrder != never && q.waiting.Len() > 1 {
		q.backfill(grid)
	}
	return nil
}

// tryStart starts a job that ranks behind all that wait, if it fits and does not delay the first of them.
func (q *queued) tryStart(grid Grid, job queue.Entry) bool {
	now := grid.Now()
	s := q.room(job, now)
	if s != nil && q.reserved.site == nil && q.waiting.Len() > 0 {
		q.reserve(now)
		s = q.room(job, now)
	}
	if s != nil {
		q.start(grid, job, s, now)
	}
	return s != nil
}

// room returns the fastest site on which the job can start now without upsetting the reservation, or nil.
func (q *queued) room(job queue.Entry, now int64) *site {
	r := &q.reserved
	for i := range q.sites {
		if s := &q.sites[i]; job.Procs <= s.free && (s != r.site || job.Procs <= r.spare || now+s.Duration(job.Duration) <= r.start) {
			return s
		}
	}
	return nil
}

func (q *queued) start(grid Grid, job queue.Entry, s *site, now int64) {
	grid.Start(job.Job, s.index)
	s.free -= job.Procs
	end := now + s.Duration(job.Duration)
	if s == q.reserved.site && end > q.reserved.start {
		q.reserved.spare -= job.Procs
	}
	if q.backfillOrder != never {
		s.running.add(end, job.Procs)
	}
}
