package batch

import (
	"errors"
	"fmt"

	"github.com/gridsched/gridsched/internal/radix"
)

// Check returns the first way in which s fails to answer p, or nil. It shares no logic with the schedulers.
//
// Every job must run for exactly its duration on one cluster, start between its submission and its promise,
// and never overlap itself. No cluster or node may ever be over capacity, or in use during an outage.
func Check(p *Problem, s *Schedule) error {
	if err := p.Validate(); err != nil {
		return err
	}
	n := s.Len()
	if len(s.Cluster) != n || len(s.Start) != n || len(s.End) != n || s.Promise != nil && len(s.Promise) != p.Jobs.Len() ||
		s.Forecast != nil && len(s.Forecast) != p.Jobs.Len() {
		return errors.New("the arrays of Schedule differ in length")
	}
	if placed := p.Placement != nil; placed && (len(s.Parts) != n || len(s.Killed) != n) || !placed && s.Killed != nil {
		return errors.New("the schedule and the problem do not both have nodes")
	}
	for i := range n {
		if s.Job[i] < 0 || int(s.Job[i]) >= p.Jobs.Len() || s.Cluster[i] < 0 || int(s.Cluster[i]) >= len(p.Clusters) {
			return fmt.Errorf("slice %d names job %d and cluster %d, which the problem does not have", i, s.Job[i], s.Cluster[i])
		}
	}
	if len(s.Rejected) > 0 {
		return checkRejected(p, s)
	}
	var sorter radix.Sorter
	byStart := sorter.Order(s.Start)
	if err := checkJobs(p, s, byStart); err != nil {
		return err
	}
	if p.Placement != nil {
		return checkPlacement(p, s)
	}
	return checkCapacity(p, s, byStart, sorter.Order(s.End))
}

func checkJobs(p *Problem, s *Schedule, byStart []int32) error {
	jobs := &p.Jobs
	ran, latest := make([]int64, jobs.Len()), make([]int32, jobs.Len())
	begun := make([]bool, jobs.Len())
	for _, i := range byStart {
		job, start := s.Job[i], s.Start[i]
		switch first := !begun[job]; {
		case start < jobs.Submit[job]:
			return fmt.Errorf("job %s starts at %d, before its submission at %d", jobs.ID[job], start, jobs.Submit[job])
		case s.End[i] <= start || uint64(s.End[i]-start) > MaxDuration+MaxOverrun:
			return fmt.Errorf("job %s starts at %d and ends at %d", jobs.ID[job], start, s.End[i])
		case first && start > s.PromiseOf(job):
			return fmt.Errorf("job %s starts at %d, after its promise of %d", jobs.ID[job], start, s.Promise[job])
		case !first && start < s.End[latest[job]]:
			return fmt.Errorf("job %s runs twice at %d", jobs.ID[job], start)
		case ran[job] > 0 && s.Cluster[i] != s.Cluster[latest[job]]:
			return fmt.Errorf("job %s changes cluster at %d", jobs.ID[job], start)
		}
		ran[job], latest[job], begun[job] = ran[job]+s.End[i]-start, i, true
		if s.IsKilled(int(i)) {
			ran[job] = 0
		}
	}
	for job, seconds := range ran {
		if seconds == 0 {
			return fmt.Errorf("job %s never runs", jobs.ID[job])
		}
		want := p.Clusters[s.Cluster[latest[job]]].Duration(jobs.Run[job])
		if jobs.Run[job] == jobs.Estimate[job] && p.HasLimit(job) {
			want += int64(p.Overrun)
		}
		if seconds != want {
			return fmt.Errorf("job %s runs for %d s, not %d", jobs.ID[job], seconds, want)
		}
	}
	return nil
}

func checkCapacity(p *Problem, s *Schedule, byStart, byEnd []int32) error {
	used := make([]int32, len(p.Clusters))
	for _, i := range byStart {
		for ; s.End[byEnd[0]] <= s.Start[i]; byEnd = byEnd[1:] {
			used[s.Cluster[byEnd[0]]] -= p.Jobs.Procs[s.Job[byEnd[0]]]
		}
		c := s.Cluster[i]
		used[c] += p.Jobs.Procs[s.Job[i]]
		if used[c] > p.Clusters[c].Procs {
			return fmt.Errorf("job %s starts at %d and puts %d processors in use on cluster %q, which has %d",
				p.Jobs.ID[s.Job[i]], s.Start[i], used[c], p.Clusters[c].Name, p.Clusters[c].Procs)
		}
	}
	return nil
}
