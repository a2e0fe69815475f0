package policy

import (
	"math"

	"github.com/gridsched/gridsched/kernel/queue"
)

// reservation holds a site for the first waiting job. It holds until a job ends that it did not count on to end sooner.
type reservation struct {
	site  *site // nil until it is worked out
	start int64
	spare int32 // processors that the first job leaves free at that start
}

// backfill is EASY's rule: start any job that fits now and does not delay the first one.
func (q *queued) backfill(grid Grid) {
	now := grid.Now()
	if q.reserved.site == nil {
		q.reserve(now)
	}
	for at, found := q.candidates.FirstFit(queue.Position{}, q.hole(now)); found; at, found = q.candidates.FirstFit(at, q.hole(now)) {
		job := q.candidates.At(at)
		at = q.removeCandidate(at)
		q.start(grid, job, q.room(job, now), now)
	}
}

// hole describes the jobs for which room would find a site.
func (q *queued) hole(now int64) (h queue.Hole) {
	for i := range q.sites {
		if s, r := &q.sites[i], &q.reserved; s != r.site {
			h.Narrow = max(h.Narrow, s.free)
		} else {
			h = queue.Hole{Narrow: max(h.Narrow, min(s.free, r.spare)), Wide: s.free, Short: s.Work(r.start - now)}
		}
	}
	return h
}

// reserve picks the site on which the first waiting job is expected to fit soonest.
func (q *queued) reserve(now int64) {
	procs := q.first().Procs
	q.reserved.start = math.MaxInt64
	for i := range q.sites {
		if s := &q.sites[i]; procs <= s.Procs {
			if start, spare := s.running.freeing(now, procs-s.free); start < q.reserved.start {
				q.reserved = reservation{s, start, spare}
			}
		}
	}
}
