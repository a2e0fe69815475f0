package policy

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// queued starts jobs from the front of one queue while they fit, each on the fastest cluster that has room.
// It may then backfill behind the first job that does not fit.
type queued struct {
	line
	sites     []site  // fastest first
	siteOf    []*site // by cluster
	reserved  reservation
	unsettled bool // the next pass may start something
}

// site is a cluster and its present load.
type site struct {
	batch.Cluster
	index   int
	free    int32
	running expectedEnds
}

func newQueued(clusters batch.Clusters, order, backfillOrder order, simd asm.Mode) *queued {
	q := &queued{line: newLine(order, backfillOrder, simd), siteOf: make([]*site, len(clusters))}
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
	q.enqueue(grid, q.entry(grid, job))
	return nil
}

func (q *queued) enqueue(grid Grid, e queue.Entry) {
	if q.order != byArrival || q.candidates != q.waiting {
		q.unsettled, q.reserved.site = true, nil
	}
	// If the last pass still holds and the newcomer ranks last, no other job can start, so it needs no pass.
	if q.unsettled || q.waiting.Len() > 0 && q.backfillOrder == never || !q.tryStart(grid, e) {
		q.insert(e)
	}
}

func (q *queued) Finish(_ Grid, job Job, cluster int, start int64) error {
	s := q.siteOf[cluster]
	q.release(s, job.Procs, start+s.Duration(job.Estimate))
	return nil
}

// release frees processors that were expected to be busy until end.
func (q *queued) release(s *site, procs int32, end int64) {
	if s.free += procs; q.backfillOrder != never {
		s.running.remove(end, procs)
	}
	if q.unsettled = q.waiting.Len() > 0; s != q.reserved.site || end >= q.reserved.start || q.order == byKey {
		q.reserved.site = nil
	}
}

func (q *queued) Schedule(grid Grid) error {
	if !q.unsettled {
		return nil
	}
	if q.unsettled = false; q.order == byPriority && q.age() {
		q.reserved.site = nil
	}
	for q.waiting.Len() > 0 && q.reserved.site == nil { // while a reservation holds, the first job does not fit
		first := q.first()
		s := q.room(first, 0)
		if s == nil {
			break
		}
		q.removeFirst()
		q.start(grid, first, s, grid.Now())
	}
	if q.backfillOrder != never && q.waiting.Len() > 1 {
		q.backfill(grid)
	}
	return nil
}

func (q *queued) yield(procs int32) (int32, bool) {
	return q.take(procs, func(int32) bool { return true })
}

// take removes the first waiting job that is no wider than procs, and that may go.
func (q *queued) take(procs int32, may func(job int32) bool) (int32, bool) {
	hole := queue.Hole{Narrow: procs}
	for at, found := q.candidates.FirstFit(queue.Position{}, hole); found; at, found = q.candidates.FirstFit(at.Next(), hole) {
		if job := q.candidates.At(at).Job; may(job) {
			q.removeCandidate(at)
			q.unsettled, q.reserved.site = true, nil
			return job, true
		}
	}
	return 0, false
}

func (q *queued) backlog() int { return q.waiting.Len() }

func (q *queued) ran(grid Grid, _ Job, start int64) int64 { return grid.Now() - start }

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
	s.free, q.started = s.free-job.Procs, q.started+1
	end := now + s.Duration(job.Duration)
	if s == q.reserved.site && end > q.reserved.start {
		q.reserved.spare -= job.Procs
	}
	if q.backfillOrder != never {
		s.running.add(end, job.Procs)
	}
}
