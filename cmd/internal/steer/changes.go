package steer

import (
	"slices"
	"strings"
	"time"

	"github.com/gridsched/gridsched/cmd/internal/slurmcmd"
)

// Slurm's own bounds, with some room.
const mostFactor, mostPriority = 2_000_000_000, 4_200_000_000

// plannedStart is a family in the planned order.
type plannedStart struct {
	family string
	start  int64
}

// bounds returns the priorities between which steered jobs go: above all that are not steered, but below any rival that the site
// has put ahead of every one of them.
func (q *slurmQueue) bounds() (upperBound, lowerBound int64) {
	upperBound = mostPriority
	for _, f := range q.numbers {
		if f.listed && f.steered {
			upperBound, lowerBound = min(upperBound, f.base()+mostFactor), max(lowerBound, f.base())
		}
	}
	for _, f := range q.numbers {
		if f.listed && f.rival && f.Total > lowerBound {
			upperBound = min(upperBound, f.Total)
		}
	}
	return upperBound, lowerBound
}

// front returns the families to raise, in order. None is raised over a rival that is planned before it, which could starve that.
func (q *slurmQueue) front(order []plannedStart, lowerBound int64, most int) (front []*family) {
	closed := map[string]bool{}
	for _, p := range order {
		switch f := q.families[p.family]; {
		case len(front) >= most:
			return front
		case f == nil || !f.listed:
		case f.steered && !slices.ContainsFunc(f.partitions, func(name string) bool { return closed[name] }):
			front = append(front, f)
		case f.rival && f.Total <= lowerBound:
			for _, name := range f.partitions {
				for _, other := range q.overlaps[name] {
					closed[other] = true
				}
			}
		}
	}
	return front
}

// changes returns the updates that bring Slurm to an order, the most pressing first.
func (s *steerer) changes(q *slurmQueue, order []plannedStart) (updates []slurmcmd.Update) {
	upperBound, lowerBound := q.bounds()
	front := q.front(order, lowerBound, int(min(mostRaised, upperBound-lowerBound-1)))
	present, raised := make([]int64, len(front)), map[*family]bool{}
	for i, f := range front {
		present[i], raised[f] = f.Total, true
	}
	for _, f := range q.numbers { // first, since they stand in the way
		if f.listed && !raised[f] && s.state.Marks[f.number].maySet() && len(updates) < s.MaxUpdates/2 {
			updates = append(updates, slurmcmd.Update{Job: f.number, SiteFactor: new(int64(0))})
		}
	}
	// Slurm's own order needs no change, if it is the plan's.
	own := len(updates) == 0 && q.isOwnOrder(front)
	for i, priority := range spreadPriorities(present, upperBound, lowerBound) {
		if f := front[i]; priority != f.Total && !own {
			updates = append(updates, slurmcmd.Update{Job: f.number, SiteFactor: new(priority - f.base())})
		}
	}
	return s.addComments(q, order, updates)
}

// isOwnOrder reports whether the front is all that may start, has no factors, and is in Slurm's order already.
func (q *slurmQueue) isOwnOrder(front []*family) bool {
	for i, f := range front {
		if before := front[max(i-1, 0)]; f.Site != 0 || f.Total > before.Total || f.Total == before.Total && f.number < before.number {
			return false
		}
	}
	listed := 0
	for _, f := range q.numbers {
		if f.listed && (f.steered || f.rival) {
			listed++
		}
	}
	return listed == len(front)
}

// A comment of ours is these two.
const commentPrefix, commentTime = "gridsched-forecast:", "2006-01-02T15:04-0700"

// addComments writes a forecast where it has moved by much, and clears it from jobs that have none.
func (s *steerer) addComments(q *slurmQueue, order []plannedStart, updates []slurmcmd.Update) []slurmcmd.Update {
	const leastMove, partMove = 10 * 60, 4 // seconds, and a quarter of the time to go
	at := make(map[int64]int, len(updates))
	for i, u := range updates {
		at[u.Job] = i
	}
	set := func(f *family, text string) {
		if i, has := at[f.number]; has {
			updates[i].Comment = &text
		} else {
			updates = append(updates, slurmcmd.Update{Job: f.number, Comment: &text})
		}
	}
	foreseen := map[*family]bool{}
	for _, p := range order {
		f := q.families[p.family]
		if !s.Comments || f == nil || !f.waits || f.usersRemark || slices.ContainsFunc(f.partitions, func(name string) bool { return !s.steers(name) }) {
			continue
		}
		foreseen[f] = true
		shown, _ := time.Parse(commentTime, strings.TrimPrefix(f.comment, commentPrefix)) // none is as good as one long past
		if moved := shown.Unix() - p.start; max(moved, -moved) > max(leastMove, (p.start-q.Snapshot.Now)/partMove) {
			set(f, commentPrefix+time.Unix(p.start, 0).In(s.Zone).Format(commentTime))
		}
	}
	for _, f := range q.numbers {
		if f.comment != "" && !f.usersRemark && !foreseen[f] && s.state.Marks[f.number] != nil {
			set(f, "")
		}
	}
	return updates
}

// undoing returns the updates that take back every change.
func (s *steerer) undoing(q *slurmQueue) (updates []slurmcmd.Update) {
	for _, f := range q.numbers {
		u, m := slurmcmd.Update{Job: f.number}, s.state.Marks[f.number]
		if m.maySet() {
			u.SiteFactor = new(int64(0))
		}
		if m != nil && f.comment != "" && !f.usersRemark {
			u.Comment = new("")
		}
		if u.SiteFactor != nil || u.Comment != nil {
			updates = append(updates, u)
		}
	}
	return updates
}
