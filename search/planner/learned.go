package planner

import (
	"maps"
	"slices"

	"github.com/gridsched/gridsched/search/planner/internal/quantile"
)

// learned is all that a planner knows beyond its snapshot, in the form that is stored.
type learned struct {
	Users      []learnedUser `json:"users"`
	Usage      float64       `json:"usage"`                // of all, at the snapshot's time
	Preemptors []string      `json:"preemptors,omitempty"` // jobs that have yet to take the room that was made for them
	Searches   uint64        `json:"searches"`
	Counters   Counters      `json:"counters"`

	InverseRuns  [32]float64 `json:"inverse_runs"` // by the bits of the limit
	Accuracies   [32]float64 `json:"accuracies"`
	Used         float64     `json:"used"`
	Booked       float64     `json:"booked"`
	Unlimited    float64     `json:"unlimited"`
	UnlimitedRun float64     `json:"unlimited_run"`

	Jobs         float64 `json:"jobs"`
	Work         float64 `json:"work"`
	WorkTimesRun float64 `json:"work_times_run"`
	Peak         float64 `json:"peak"`

	Median quantile.Model  `json:"median"`
	P90    quantile.Model  `json:"p90"`
	Misses float64         `json:"misses"`
	Waits  map[int]float64 `json:"waits"`
}

type learnedUser struct {
	Name   string     `json:"name"`
	Shares float64    `json:"shares"`
	Usage  float64    `json:"usage"`
	Ended  [][4]int64 `json:"ended,omitempty"` // the submission, run, limit and width of the latest jobs, from the oldest on
}

func (p *Planner) learned() *learned {
	us, pr, w, f := &p.users, &p.predictor, &p.workload, &p.forecaster
	usage := func(d *decayed) float64 { return d.read(p.fleet.Now, us.halfLife) }
	l := &learned{
		Usage: usage(&us.usage), Searches: p.searches, Counters: p.counters,
		Used: pr.used, Booked: pr.booked, Unlimited: pr.unlimited, UnlimitedRun: pr.unlimitedRun,
		Jobs: w.jobs, Work: w.work, WorkTimesRun: w.workTimesRun, Peak: w.peak,
		Median: f.median, P90: f.p90, Misses: f.misses, Waits: maps.Clone(f.classes),
	}
	for i := 0; i < len(p.jobs) && p.ranks.waiting[preemptor] > 0; i++ {
		if j := &p.jobs[i]; j.rank == preemptor && j.state != finished {
			l.Preemptors = append(l.Preemptors, j.id)
		}
	}
	for i, c := range pr.classes {
		l.InverseRuns[i], l.Accuracies[i] = c.inverseRun, c.accuracy
	}
	for _, u := range slices.SortedFunc(maps.Values(us.named), func(a, b *user) int { return int(a.visit - b.visit) }) {
		stored := learnedUser{Name: u.name, Shares: u.shares, Usage: usage(&u.usage)}
		for i := max(0, u.length-remembered); i < u.length; i++ {
			o := u.latest[i%remembered]
			stored.Ended = append(stored.Ended, [4]int64{o.submit, int64(o.run), int64(o.limit), int64(o.procs)})
		}
		l.Users = append(l.Users, stored)
	}
	return l
}

// restoreLearned gives an empty planner what is needed to predict its jobs.
func (p *Planner) restoreLearned(l *learned) {
	pr, f := &p.predictor, &p.forecaster
	for i := range pr.classes {
		pr.classes[i] = estimateClass{l.InverseRuns[i], l.Accuracies[i]}
	}
	pr.used, pr.booked, pr.unlimited, pr.unlimitedRun = l.Used, l.Booked, l.Unlimited, l.UnlimitedRun
	pr.setPace()
	f.median, f.p90, f.misses = l.Median, l.P90, l.Misses
	maps.Copy(f.classes, l.Waits)
	for _, stored := range l.Users {
		u := p.users.visit(stored.Name, p.fleet.Now)
		p.users.shares, u.shares = p.users.shares+stored.Shares-u.shares, stored.Shares
		for _, o := range stored.Ended {
			u.add(pastJob{o[0], int32(o[1]), int32(o[2]), int32(o[3])})
		}
	}
}

// restoreSums takes back the sums that loading the jobs has counted a second time.
func (p *Planner) restoreSums(l *learned) {
	w, now := &p.workload, p.fleet.Now
	w.jobs, w.work, w.workTimesRun, w.peak = l.Jobs, l.Work, l.WorkTimesRun, l.Peak
	p.searches, p.counters = l.Searches, l.Counters
	if p.users.halfLife == 0 {
		return
	}
	p.users.usage = decayed{l.Usage, now}
	for _, stored := range l.Users {
		if u := p.users.named[stored.Name]; u != nil {
			u.usage = decayed{stored.Usage, now}
		}
	}
}
