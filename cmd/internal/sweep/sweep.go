package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/gridsched/gridsched/cmd/internal/disk"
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

	// Version names this program in the records. Runs of different versions are summed up apart, unless MixVersions is set.
	Version     string
	MixVersions bool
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
	err = s.takeLock()
	if err != nil {
		return err
	}
	_, err = s.refresh()
	return err
}

func (s *Sweep) takeLock() (err error) {
	s.lock, err = disk.Lock(s.path(lockFile))
	switch {
	case errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK): // each file is still written whole
		s.Note(fmt.Sprintf("the file system of %s has no locks, so a second sweep there would not be stopped", s.folder))
	case errors.Is(err, disk.ErrLocked):
		return fmt.Errorf("another sweep is at work in %s; wait for it, or give --out another folder", s.folder)
	case err != nil:
		return fmt.Errorf("%s cannot be locked: %w; make %s writable, or give --out another folder", s.folder, err, s.path(lockFile))
	}
	return nil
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
			s.records[i] = s.load(&s.jobs[i])
			if s.records[i] != nil {
				fresh++
			}
		}
	}
	return fresh, err
}

// contest is the runs that are ranked against each other.
type contest struct{ problem, version string }

// contestOf is that of the run in a place, which must have a record.
func (s *Sweep) contestOf(position int) contest {
	return contest{s.jobs[position].problemOf(s.records[position]), s.records[position].Version}
}

// leaders has the rank of the best run of each contest.
func (s *Sweep) leaders(contestOf func(position int) contest) map[contest]*rank {
	best := map[contest]*rank{}
	for i, r := range s.records {
		j := &s.jobs[i]
		if r.succeeded() && j.rank(r).beats(best[contestOf(i)]) {
			best[contestOf(i)] = new(j.rank(r))
		}
	}
	return best
}

func (s *Sweep) hasAnswer(j *job) bool {
	_, err := os.Stat(s.answerPath(j))
	return err == nil
}

// missing lists the jobs that have not succeeded, and each best one whose answer is gone, as when a better one has left the campaign.
// Only the version that did a run can give its answer again.
func (s *Sweep) missing() (jobs []job) {
	best := s.leaders(s.contestOf)
	settled := map[string]*Record{} // for each open problem, a record that shows what this version makes of it
	for i, r := range s.records {
		if s.jobs[i].Open != nil && r.succeeded() && r.Version == s.Version {
			settled[s.jobs[i].Problem] = r
		}
	}
	for i, j := range s.jobs {
		j.Version = s.Version
		if j.Open == nil || settled[j.Problem] != nil {
			j.Rival = best[contest{j.problemOf(settled[j.Problem]), s.Version}]
		}
		if !s.records[i].succeeded() {
			jobs = append(jobs, j)
		} else if j.Rival != nil && j.Rival.Place == i && !s.hasAnswer(&j) {
			j.Rival, j.Stored = nil, &j.Rival.Score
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
	stored, best := make(map[string]bool, len(names)), s.leaders(s.contestOf)
	for _, name := range names {
		stored[name] = true
	}
	has := func(j *job) bool { return stored[j.Key+j.Extension] }
	for i := range s.jobs {
		j := &s.jobs[i]
		if !s.records[i].succeeded() || !has(j) {
			continue
		}
		leader := best[s.contestOf(i)].Place
		if leader != i && has(&s.jobs[leader]) {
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
