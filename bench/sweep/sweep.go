package sweep

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// Sweep is a campaign and its results so far. Only one at a time may have a folder open.
type Sweep struct {
	folder
	campaign *Campaign
	solver   Solver
	lock     *flock.Flock
	jobs     []job
	records  []*Record // by job; nil where there is none

	// Progress, if set, is told of runs that have ended, from any goroutine. Note is told what a user should know.
	Progress func(runs int)
	Note     func(string)
}

// Expand lists the runs of a campaign, whose paths start from dir, and refuses it if any could not begin.
func (c *Campaign) Expand(dir string, solver Solver) (*Sweep, error) {
	jobs, err := c.expand(dir, solver)
	return &Sweep{campaign: c, solver: solver, jobs: jobs, records: make([]*Record, len(jobs)), Progress: func(int) {}, Note: func(string) {}}, err
}

// Files lists what the runs read.
func (s *Sweep) Files() []string {
	var paths []string
	for i := range s.jobs {
		for _, file := range s.jobs[i].Files {
			paths = append(paths, file.Path)
		}
	}
	return distinct(paths)
}

// Open reads the folder of results, or makes it.
func (s *Sweep) Open(results string) error {
	path, err := filepath.Abs(results)
	if err != nil {
		return err
	}
	s.folder = folder(path)
	if err := s.prepare(); err != nil {
		return err
	}
	s.lock = flock.New(s.path(lockFile), flock.SetPermissions(0o666))
	if held, err := s.lock.TryLock(); err == nil && !held { // some cluster file systems have no locks, and results are safe without
		return fmt.Errorf("another sweep is at work in %s; wait for it, or give --out another folder", results)
	}
	_, err = s.refresh()
	return err
}

// Close frees the folder.
func (s *Sweep) Close() error { return s.lock.Close() }

// Runs is the size of the campaign.
func (s *Sweep) Runs() int { return len(s.jobs) }

// Missing is the number of runs that are yet to do.
func (s *Sweep) Missing() int { return len(s.missing()) }

// refresh reads the records that have come since it last did, and counts them.
func (s *Sweep) refresh() (fresh int, err error) {
	names, err := s.list(runsDir) // which, unlike opening a file, makes a network file system look again
	stored := make(map[string]bool, len(names))
	for _, name := range names {
		stored[strings.TrimSuffix(name, ".json")] = true
	}
	for i := range s.jobs {
		if s.records[i] == nil && stored[s.jobs[i].Key] {
			if s.records[i] = s.load(&s.jobs[i]); s.records[i] != nil {
				fresh++
			}
		}
	}
	return fresh, err
}

// leaders has the rank of the best run of each problem.
func (s *Sweep) leaders() map[string]*rank {
	best := map[string]*rank{}
	for i, r := range s.records {
		if j := &s.jobs[i]; r.succeeded() && j.rank(r).beats(best[j.Problem]) {
			best[j.Problem] = new(j.rank(r))
		}
	}
	return best
}

func (s *Sweep) hasAnswer(j *job) bool {
	_, err := os.Stat(s.answerPath(j))
	return err == nil
}

// missing lists the jobs that have not succeeded, and each best one whose answer is gone, as when a better one has left the campaign.
func (s *Sweep) missing() (jobs []job) {
	best := s.leaders()
	for i, j := range s.jobs {
		if j.Rival = best[j.Problem]; !s.records[i].succeeded() {
			jobs = append(jobs, j)
		} else if j.Rival.Place == i && !s.hasAnswer(&j) {
			j.Rival, j.Stored = nil, &best[j.Problem].Score
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// complete has an engine do what is missing, once. The engine brings the records up to date.
func (s *Sweep) complete(ctx context.Context, engine func([]job) error) error {
	for tried := map[int]bool{}; ctx.Err() == nil; {
		var jobs []job
		for _, j := range s.missing() {
			if r := s.records[j.Place]; !tried[j.Place] {
				if r != nil && !r.succeeded() { // so that a record is news
					_, s.records[j.Place] = os.Remove(s.recordPath(&j)), nil // one that stays is still a failure
				}
				tried[j.Place], jobs = true, append(jobs, j)
			}
		}
		if len(jobs) == 0 {
			break
		}
		if err := engine(jobs); err != nil {
			return err
		}
	}
	s.prune()
	return nil
}

// prune removes the answers of this campaign's runs that a stored answer beats.
func (s *Sweep) prune() {
	names, _ := s.list(answersDir)
	stored, best := make(map[string]bool, len(names)), s.leaders()
	for _, name := range names {
		stored[name] = true
	}
	has := func(j *job) bool { return stored[j.Key+j.Extension] }
	for i := range s.jobs {
		if j := &s.jobs[i]; s.records[i].succeeded() && has(j) && best[j.Problem].Place != i && has(&s.jobs[best[j.Problem].Place]) {
			_ = os.Remove(s.answerPath(j)) // one that stays only takes room
		}
	}
}

// RunLocally does what is missing on so many cores. When the context is done, it drops the runs in progress.
func (s *Sweep) RunLocally(ctx context.Context, cores int) error {
	r := runner{folder: s.folder, solver: s.solver, stored: func(j *job, record *Record) {
		s.records[j.Place] = record
		s.Progress(1)
	}}
	return s.complete(ctx, func(jobs []job) error { return r.run(ctx, jobs, max(1, cores/s.campaign.workers)) })
}
