package steer

import (
	"maps"
	"math"
	"slices"
)

// Learned is what the jobs so far say of those to come. The zero value knows nothing.
type Learned struct {
	Users map[string][]Outcome `json:"users"` // the latest jobs of each, from the oldest on
	// Used is how much of their limits all users' recent jobs used, less a half.
	Used float64 `json:"used"`
	// Backlog is the most work that has lately been present, in seconds of the whole machine, as of the time At.
	Backlog float64 `json:"backlog"`
	At      int64   `json:"at"`
}

// Outcome is a job that has ended. Its Limit is 0 if it had none.
type Outcome struct {
	End   int64 `json:"end"`
	Run   int64 `json:"run"`
	Limit int64 `json:"limit"`
}

const (
	remembered     = 8    // jobs of each user
	recency        = 0.66 // the weight of a job, for each that has ended since
	otherLimit     = 0.25 // and if it had another limit, which marks another kind of work
	allUsersWeight = 0.1  // the weight of all users' jobs
	usedRate       = 0.02 // the fraction of Used that each job replaces

	firstUse        = 0.5  // the first guess of the fraction of its limit that a job uses
	unlimitedRun    = 3600 // the first guess for a job without a limit
	backlogHalfLife = 7 * 24 * 3600
	forgetAfter     = 90 * 24 * 3600
)

// Observe learns from a job that has ended.
func (l *Learned) Observe(user string, o Outcome) {
	if l.Users == nil {
		l.Users = map[string][]Outcome{}
	}
	latest := append(l.Users[user], o)
	l.Users[user] = latest[max(0, len(latest)-remembered):]
	if o.Limit > 0 {
		l.Used += usedRate * (min(1, float64(o.Run)/float64(o.Limit)) - firstUse - l.Used)
	}
}

// predict returns the likely run time of a user's job.
func (l *Learned) predict(user string, limit int64) float64 {
	usual := (firstUse + l.Used) * float64(limit)
	if limit == 0 {
		usual = unlimitedRun
	}
	total, sum, fresh := allUsersWeight, allUsersWeight*usual, 1.0
	for _, o := range slices.Backward(l.Users[user]) {
		weight, run := fresh, float64(o.Run)
		if o.Limit != limit {
			weight *= otherLimit
		}
		if limit > 0 && o.Limit == 0 {
			run = float64(min(o.Run, limit))
		} else if limit > 0 {
			run = min(run/float64(max(o.Limit, 1)), 1) * float64(limit)
		}
		total, sum, fresh = total+weight, sum+weight*run, fresh*recency
	}
	return max(1, sum/total)
}

// advance takes in the work that is present now, and forgets users who have long been away.
func (l *Learned) advance(now int64, work float64) {
	l.Backlog, l.At = max(work, l.Backlog*math.Exp2(-float64(max(0, now-l.At))/backlogHalfLife)), now
	maps.DeleteFunc(l.Users, func(_ string, latest []Outcome) bool {
		return len(latest) == 0 || latest[len(latest)-1].End < now-forgetAfter
	})
}
