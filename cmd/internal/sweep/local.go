package sweep

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/search"
)

// rank orders the runs of one problem.
type rank struct {
	Score float64
	Place int
}

func (r rank) beats(other *rank) bool {
	return other == nil || r.Score < other.Score || r.Score == other.Score && r.Place <= other.Place
}

func (j *job) rank(r *Record) rank { return rank{r.figures[j.Score], j.Place} }

// runner does jobs in this process.
type runner struct {
	folder
	solver Solver
	stored func(*job, *Record) // may be called from any goroutine

	lock sync.Mutex
	best map[string]*rank // by problem
}

// run does so many jobs at once, in order. A job that fails is recorded; only a failure to store one ends the rest.
func (r *runner) run(ctx context.Context, jobs []job, atOnce int) error {
	r.best = map[string]*rank{}
	storing, alive := errgroup.WithContext(ctx)
	storing.SetLimit(atOnce) // beside the next runs, which then need not wait for the disk
	solvers := make([]func(context.Context, []string) (Outcome, error), len(jobs))
	for i := range jobs {
		if i == 0 || jobs[i].Input != jobs[i-1].Input {
			solvers[i] = r.solver.Open()
		} else {
			solvers[i] = solvers[i-1]
		}
	}
	run := engine.Begin(alive, &search.Options{Workers: atOnce}, 0)
	run.Round(len(jobs), int64(time.Second), func(_, i int) {
		solve, began := solvers[i], time.Now()
		solvers[i] = nil // an input is freed after its last run
		if alive.Err() != nil {
			return
		}
		outcome, err := attempt(alive, solve, &jobs[i])
		if took := time.Since(began); alive.Err() == nil { // a run that was cut short is no result
			storing.Go(func() error { return r.finish(&jobs[i], outcome, err, took) })
		}
	})
	run.End()
	return storing.Wait()
}

func attempt(ctx context.Context, solve func(context.Context, []string) (Outcome, error), j *job) (outcome Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the solver panicked: %v", cause)
		}
	}()
	return solve(ctx, j.Args)
}

// finish stores the answer if it is the best so far, and only then the record, which thus vouches for it.
func (r *runner) finish(j *job, outcome Outcome, failure error, took time.Duration) error {
	record := &Record{Run: j.Run, Version: j.Version, Result: outcome.Result, Notes: outcome.Notes}
	for _, file := range j.Files {
		failure = cmp.Or(file.check(), failure)
	}
	if failure == nil {
		failure = record.parse()
	}
	if failure != nil && j.Stored != nil { // the earlier result stands
		return nil
	} else if failure != nil {
		record.Result, record.Error = nil, failure.Error()
		return r.keep(j, record, took)
	}
	own := j.rank(record)
	if r.leads(j, record, false) {
		if err := disk.Write(r.answerPath(j), outcome.Write); err != nil {
			return err
		}
	}
	if j.Stored == nil || *j.Stored != own.Score {
		if err := r.keep(j, record, took); err != nil {
			return err
		}
	}
	r.leads(j, record, true)
	return nil
}

func (r *runner) keep(j *job, record *Record, took time.Duration) error {
	err := r.store(j, record, took)
	if err == nil {
		r.stored(j, record)
	}
	return err
}

// leads reports whether a record beats all that are stored. Those that are not may yet be lost, so they do not count.
func (r *runner) leads(j *job, record *Record, isStored bool) bool {
	own, problem := j.rank(record), j.problemOf(record)
	r.lock.Lock()
	defer r.lock.Unlock()
	leads := own.beats(j.Rival) && own.beats(r.best[problem])
	if leads && isStored {
		r.best[problem] = &own
	}
	return leads
}
