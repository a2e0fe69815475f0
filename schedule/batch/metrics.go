package batch

import (
	"maps"
	"slices"

	"github.com/gridsched/gridsched/internal/radix"
)

// SlowdownBound is the least run time, in seconds, that bounded slowdown divides by.
const SlowdownBound = 10

// Metrics sums up a schedule. A job's wait is its last end less its submission and the time that it ran.
type Metrics struct {
	Jobs     int     `json:"jobs"`
	MeanWait float64 `json:"mean_wait"`
	P99Wait  int64   `json:"p99_wait"` // the sorted wait at index Jobs * 99 / 100
	MaxWait  int64   `json:"max_wait"`
	// WeightedWait is the mean wait with each job weighted by its processors times its run time.
	WeightedWait float64 `json:"weighted_wait"`

	// MeanBoundedSlowdown averages max(1, (wait + run) / max(run, SlowdownBound)).
	MeanBoundedSlowdown float64 `json:"mean_bounded_slowdown"`
	// Utilization is the share of all processor time within the makespan that jobs used.
	Utilization float64 `json:"utilization"`
	// Makespan runs from the first submission to the last end.
	Makespan int64 `json:"makespan"`
	// Fairness is Jain's index of the users' mean waits: 1 if all are equal, 1/users if one user does all the waiting.
	Fairness float64 `json:"fairness"`

	// Outages kill runs, whose time counts as waiting, and break promises.
	Killed         int `json:"killed,omitempty"`
	BrokenPromises int `json:"broken_promises,omitempty"`

	Rejected int `json:"rejected,omitempty"` // and not among Jobs
}

// Waits returns the wait of each job in a schedule that has passed Check, and the time that it ran.
func Waits(p *Problem, s *Schedule) (waits, ran []int64) {
	waits, ran = make([]int64, p.Jobs.Len()), make([]int64, p.Jobs.Len())
	for i, job := range s.Job {
		if !s.IsKilled(i) {
			ran[job] += s.End[i] - s.Start[i]
			waits[job] = max(waits[job], s.End[i]-p.Jobs.Submit[job])
		}
	}
	for job, run := range ran {
		waits[job] -= run
	}
	return waits, ran
}

// Measure computes the metrics of a schedule that has passed Check.
func Measure(p *Problem, s *Schedule) Metrics {
	if len(s.Rejected) > 0 {
		return measureAdmitted(p, s)
	}
	jobs, n := &p.Jobs, p.Jobs.Len()
	m := Metrics{Jobs: n, BrokenPromises: s.Withdrawn, Makespan: slices.Max(s.End) - jobs.Submit[0]}
	for _, killed := range s.Killed {
		if killed {
			m.Killed++
		}
	}
	waits, ran := Waits(p, s)
	for job, run := range ran {
		m.MeanBoundedSlowdown += max(1, float64(waits[job]+run)/float64(max(run, SlowdownBound)))
		area := float64(run * int64(jobs.Procs[job]))
		m.Utilization += area
		m.WeightedWait += float64(area * float64(waits[job]))
		m.MeanWait += float64(waits[job])
	}
	m.MeanWait /= float64(n)
	m.MeanBoundedSlowdown /= float64(n)
	m.WeightedWait /= m.Utilization
	m.Utilization /= float64(m.Makespan) * float64(p.Clusters.Procs())
	m.Fairness = fairness(jobs.User, waits)
	order := radix.Order(waits)
	m.P99Wait, m.MaxWait = waits[order[int64(n)*99/100]], waits[order[n-1]]
	return m
}

func fairness(users []int32, waits []int64) float64 {
	type total struct{ wait, jobs float64 }
	totals := map[int32]*total{}
	var t *total
	for job, user := range users {
		if job == 0 || user != users[job-1] {
			t = totals[user]
			if t == nil {
				t = new(total)
				totals[user] = t
			}
		}
		t.wait += float64(waits[job])
		t.jobs++
	}
	var sum, squares float64
	for _, user := range slices.Sorted(maps.Keys(totals)) {
		mean := totals[user].wait / totals[user].jobs
		sum += mean
		squares += float64(mean * mean)
	}
	if sum == 0 {
		return 1
	}
	return sum * sum / (float64(len(totals)) * squares)
}

// Recorded returns the metrics of what really happened, for a problem that has recorded waits.
func Recorded(p *Problem) Metrics { return Measure(p, RecordedSchedule(p)) }

// RecordedSchedule is what really happened, with every job on the first cluster. It need not pass Check.
func RecordedSchedule(p *Problem) *Schedule {
	s := NewSchedule(p.Jobs.Len())
	for job, wait := range p.RecordedWait {
		start := p.Jobs.Submit[job] + int64(wait)
		s.Append(int32(job), 0, start, start+int64(p.Jobs.Run[job]))
	}
	return s
}
