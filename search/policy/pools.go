package policy

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// onPools is a queue policy on pooled clusters. A job starts on the fastest that has room.
type onPools struct {
	queued
	pools poolBackend
}

// poolBackend is the backend of pooled clusters.
type poolBackend struct {
	sites       []poolLoad  // fastest first
	siteOf      []*poolLoad // by cluster
	reservation headReservation
	line        *waitQueue
	candidates  *queue.Queue // the wait queue's own if its two orders agree
}

// poolLoad is a cluster and its present load.
type poolLoad struct {
	batch.Cluster
	index   int
	free    int32
	running expectedEnds
}

// headReservation holds a site for the first waiting job. It holds until a job ends that it did not count on to end sooner.
type headReservation struct {
	site  *poolLoad // nil until it is worked out
	start int64
	spare int32 // processors that the first job leaves free at that start
}

func newOnPools(clusters batch.Clusters, order, backfillOrder queueOrder, simd asm.Mode) *onPools {
	q := new(onPools)
	p := &q.pools
	q.waitQueue = newWaitQueue(p, order, backfillOrder, simd)
	*p = poolBackend{siteOf: make([]*poolLoad, len(clusters)), line: &q.waitQueue, candidates: q.waiting}
	q.apart = backfillOrder != never && backfillOrder != order
	if q.apart {
		p.candidates = &queue.Queue{SIMD: simd}
	}
	for i, c := range clusters {
		p.sites = append(p.sites, poolLoad{Cluster: c, index: i, free: c.Procs, running: newExpectedEnds()})
	}
	slices.SortStableFunc(p.sites, func(a, b poolLoad) int { return cmp.Compare(b.Speed, a.Speed) })
	for i := range p.sites {
		p.siteOf[p.sites[i].index] = &p.sites[i]
	}
	return q
}

func (q *onPools) yield(procs int32) (int32, bool) {
	return q.take(procs, func(int32) bool { return true })
}

// take removes the first waiting job that is no wider than procs, and that may go.
func (q *onPools) take(procs int32, may func(job int32) bool) (int32, bool) {
	hole, candidates := queue.Hole{Narrow: procs}, q.pools.candidates
	for at, found := candidates.FirstFit(queue.Position{}, hole); found; at, found = candidates.FirstFit(at.Next(), hole) {
		if job := candidates.At(at).Job; may(job) {
			q.pools.remove(at)
			q.upset()
			return job, true
		}
	}
	return 0, false
}

func (q *onPools) backlog() int { return q.waiting.Len() }

func (q *onPools) ran(grid Grid, _ Job, start int64) int64 { return grid.Now() - start }

func (p *poolBackend) fitsIdle(job queue.Entry) bool {
	for i := range p.sites {
		if job.Procs <= p.sites[i].free {
			return true
		}
	}
	return false
}

func (p *poolBackend) start(grid Grid, job queue.Entry) bool {
	r, now := &p.reservation, grid.Now()
	for i := range p.sites {
		if s := &p.sites[i]; job.Procs <= s.free && (s != r.site || job.Procs <= r.spare || now+s.Duration(job.Duration) <= r.start) {
			p.run(grid, job, s, now)
			return true
		}
	}
	return false
}

func (p *poolBackend) run(grid Grid, job queue.Entry, s *poolLoad, now int64) {
	grid.Start(job.Job, s.index)
	s.free -= job.Procs
	p.line.started++
	end := now + s.Duration(job.Duration)
	if r := &p.reservation; s == r.site && end > r.start {
		r.spare -= job.Procs
	}
	if p.line.backfillOrder != never {
		s.running.add(end, job.Procs)
	}
}

func (p *poolBackend) finish(_ Grid, job Job, cluster int, start int64) {
	s := p.siteOf[cluster]
	p.release(s, job.Procs, start+s.Duration(job.Estimate))
}

// release frees processors that were expected to be busy until end.
func (p *poolBackend) release(s *poolLoad, procs int32, end int64) {
	s.free += procs
	if p.line.backfillOrder != never {
		s.running.remove(end, procs)
	}
	if r := &p.reservation; s != r.site || end >= r.start || p.line.order == byKey {
		r.site = nil
	}
}

// reserve picks the site on which the job is expected to fit soonest.
func (p *poolBackend) reserve(grid Grid, job queue.Entry) {
	p.reservation.start = math.MaxInt64
	for i := range p.sites {
		if s := &p.sites[i]; job.Procs <= s.Procs {
			start, spare := s.running.freeing(grid.Now(), job.Procs-s.free)
			if start < p.reservation.start {
				p.reservation = headReservation{s, start, spare}
			}
		}
	}
}

func (p *poolBackend) reserved() bool { return p.reservation.site != nil }

func (p *poolBackend) unreserve() { p.reservation.site = nil }

func (p *poolBackend) addCandidate(job queue.Entry) { p.candidates.Insert(job) }

func (p *poolBackend) removeCandidate(job queue.Entry) {
	p.candidates.Remove(p.candidates.Find(job.Key, job.Job))
}

// remove takes a candidate out of the wait queue, and returns the position from which a scan reaches those after it.
func (p *poolBackend) remove(at queue.Position) queue.Position {
	if p.line.apart {
		p.line.backfilled(p.candidates.At(at))
	}
	return p.candidates.Remove(at)
}

func (p *poolBackend) backfill(grid Grid, l *waitQueue) {
	now := grid.Now()
	if !p.reserved() {
		p.reserve(grid, l.first())
	}
	for at, found := p.candidates.FirstFit(queue.Position{}, p.hole(now)); found; at, found = p.candidates.FirstFit(at, p.hole(now)) {
		job := p.candidates.At(at)
		at = p.remove(at)
		p.start(grid, job)
	}
}

// hole describes the jobs that start would run.
func (p *poolBackend) hole(now int64) (h queue.Hole) {
	for i := range p.sites {
		if s, r := &p.sites[i], &p.reservation; s != r.site {
			h.Narrow = max(h.Narrow, s.free)
		} else {
			h = queue.Hole{Narrow: max(h.Narrow, min(s.free, r.spare)), Wide: s.free, Short: s.Work(max(0, r.start-now))}
		}
	}
	return h
}
