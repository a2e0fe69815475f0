package slurm

import (
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// mostRounds bounds the plans that Settle makes, and so the length of a chain that it follows.
const mostRounds = 8

// lag is a wait until so many seconds after a waiting job has started.
type lag struct {
	job     string
	seconds int64
}

// Settle resolves the dependencies on the start of a job that still waits, which a snapshot has no word for. It has fill make a plan,
// promises each such job its start there, and lets its dependants begin as much later as they ask.
// Without Settle they wait for that job's end. If there are none, fill is not called.
func (c *Cluster) Settle(fill func(*batch.Snapshot) (*batch.Plan, error)) error {
	for round := 0; round < mostRounds && len(c.lags) > 0; round++ {
		plan, err := fill(&c.Snapshot)
		if err != nil {
			return err
		}
		bookings, queued := map[string]*batch.Booking{}, map[string]*batch.Queued{}
		for i := range plan.Jobs {
			bookings[plan.Jobs[i].ID] = &plan.Jobs[i]
		}
		for i := range c.Snapshot.Queue {
			q := &c.Snapshot.Queue[i]
			queued[q.ID], q.Start, q.Nodes = q, nil, nil
			if bookings[q.ID] != nil && c.lags[q.ID] == nil {
				q.Start, q.Nodes, q.Shares = &bookings[q.ID].Start, bookings[q.ID].Nodes, bookings[q.ID].Shares
			}
		}
		left := map[string][]lag{}
		for id, lags := range c.lags {
			for _, l := range lags {
				if b := bookings[l.job]; c.lags[l.job] != nil {
					left[id] = append(left[id], l)
				} else if b != nil {
					follow(queued[id], queued[l.job], b, l.seconds)
				}
			}
		}
		c.lags = left
	}
	return nil
}

func follow(q, awaited *batch.Queued, b *batch.Booking, seconds int64) {
	if awaited.Promise == nil || *awaited.Promise > b.Start {
		awaited.Promise = &b.Start
	}
	if at := slices.Index(q.After, awaited.ID); at >= 0 {
		q.After = slices.Delete(q.After, at, at+1)
	}
	q.Earliest = max(q.Earliest, b.Start+seconds)
}
