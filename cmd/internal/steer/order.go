package steer

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/slurm"
)

// keepFor is the most seconds for which an order stands while nothing happens.
const keepFor = 600

// lastPlan is an order, and a digest of the jobs and nodes that it was made for.
type lastPlan struct {
	order  []plannedStart
	at     int64
	seed   maphash.Seed
	digest uint64
}

// order returns the families that may start, as they are planned to.
func (s *steerer) order(ctx context.Context, q *slurmQueue) ([]plannedStart, error) {
	if s.last.at == 0 {
		s.last.seed = maphash.MakeSeed()
	}
	digest := q.digest(s.last.seed)
	if digest == s.last.digest && q.Snapshot.Now < s.last.at+keepFor {
		return s.last.order, nil
	}
	if err := q.Rebuild(); err != nil {
		return nil, err
	}
	bookings, err := s.state.Learned.Plan(ctx, q.contest(), s.Search)
	if err != nil {
		return nil, err
	}
	familyOf := func(b batch.Booking) string { return q.Row(b.ID).Family }
	slices.SortStableFunc(bookings, func(a, b batch.Booking) int { // a tie is no reason to change anything
		x, y := q.families[familyOf(a)], q.families[familyOf(b)]
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(y.Total, x.Total), cmp.Compare(x.number, y.number))
	})
	var order []plannedStart
	seen := map[string]bool{}
	for _, b := range bookings {
		if name := familyOf(b); !seen[name] {
			seen[name], order = true, append(order, plannedStart{name, b.Start})
		}
	}
	s.last = lastPlan{order, q.Snapshot.Now, s.last.seed, digest}
	return order, nil
}

func (q *slurmQueue) digest(seed maphash.Seed) (sum uint64) {
	type key struct {
		id, partition string
		phase         slurm.Phase
		limit         int64
		listed        bool
	}
	for i := range q.Jobs {
		if j := &q.Jobs[i]; q.families[j.Family] != nil {
			sum += maphash.Comparable(seed, key{j.ID, j.Partition, j.Phase, j.Limit, q.families[j.Family].listed})
		}
	}
	for _, name := range q.Snapshot.Down {
		sum += maphash.String(seed, name)
	}
	return sum
}

// contest is the snapshot with only the jobs that Slurm could start, and that are steered or share nodes with such.
// Their priority is their standing, without the age and the size, which the plan weighs for itself.
func (q *slurmQueue) contest() *batch.Snapshot {
	s := q.Snapshot
	_, lowerBound := q.bounds()
	var least, most int64
	for _, f := range q.numbers {
		least, most = min(least, f.Standing), max(most, f.Standing)
	}
	s.Queue = make([]batch.Queued, 0, len(s.Queue))
	for _, job := range q.Snapshot.Queue {
		row := q.Row(job.ID)
		if f := q.families[row.Family]; f != nil && f.listed && (f.steered || f.rival) && !job.Held && len(job.After) == 0 {
			job.Priority, job.Submit = float64(f.Standing-least)/float64(max(most-least, 1)), new(min(max(row.Submit, row.Eligible), s.Now))
			job.Tier *= 2
			if f.rival && f.Total > lowerBound { // it stays ahead of all steered jobs
				job.Tier++
			}
			s.Queue = append(s.Queue, job)
		}
	}
	return &s
}
