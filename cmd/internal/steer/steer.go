// Package steer orders the queue of a real Slurm by a plan. It sets only SiteFactor and empty comments, so Slurm goes on
// starting jobs whatever becomes of it.
package steer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/gridsched/gridsched/cmd/internal/slurmcmd"
	"github.com/gridsched/gridsched/schedule/format/slurm"
	"github.com/gridsched/gridsched/search"
)

// mostRaised is how many families have a factor of ours at once. Slurm's backfill tests as many jobs by default.
const mostRaised = 500

// Options configure Run and Undo.
type Options struct {
	Client slurmcmd.Client
	Log    *slog.Logger
	State  string // the path of the file that outlasts a restart
	Zone   *time.Location
	Search search.Options

	Apply      bool     // without it, changes are only logged
	Comments   bool     // write forecasts into empty comments
	Partitions []string // none means all
	Every      time.Duration
	MaxUpdates int // in one cycle
	Cycles     int // after which Run returns; 0 means no end
}

type steerer struct {
	Options
	state   *savedState
	started bool            // a cycle has checked the site
	ended   map[string]bool // the jobs of the last reading that had ended
	last    lastPlan
}

// fatal is an error that no later cycle would get past.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// Run steers until the context is done, and then undoes its changes. A cycle that fails is logged and skipped.
// It returns an error if it cannot work at all, or cannot undo.
func Run(ctx context.Context, options Options) error {
	return with(options, options.Apply, func(s *steerer) error {
		err := s.loop(ctx)
		if !s.Apply || errors.Is(err, slurmcmd.ErrRights) || !s.started {
			return err
		}
		return errors.Join(err, s.undo(context.WithoutCancel(ctx)))
	})
}

// Undo takes back the changes of a Run that was killed.
func Undo(ctx context.Context, options Options) error {
	return with(options, true, func(s *steerer) error { return s.undo(ctx) })
}

// with loads the state, under a lock if it is to be written.
func with(options Options, writes bool, work func(*steerer) error) (err error) {
	if writes {
		l, err := lock(options.State)
		if err != nil {
			return err
		}
		defer l.Unlock() //nolint:errcheck // the end of the process frees it too
	}
	s := &steerer{Options: options}
	s.state, err = loadState(options.State)
	if err != nil {
		return err
	}
	return work(s)
}

func (s *steerer) loop(ctx context.Context) error {
	for cycle := 1; ; cycle++ {
		began := time.Now()
		err := s.cycle(ctx)
		if _, isFatal := errors.AsType[fatal](err); isFatal || errors.Is(err, slurmcmd.ErrRights) || errors.Is(err, exec.ErrNotFound) && !s.started {
			return err
		} else if err != nil && ctx.Err() == nil {
			s.Log.Warn("the cycle is skipped", "error", err)
		}
		if cycle == s.Cycles {
			return nil
		}
		// However slow Slurm is, it is left alone for half of the time.
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(max(s.Every-time.Since(began), time.Since(began))):
		}
	}
}

func (s *steerer) cycle(ctx context.Context) error {
	began := time.Now()
	if !s.started {
		if err := s.checkSite(ctx); err != nil {
			return err
		}
	}
	q, err := s.read(ctx)
	if err == nil && !s.started {
		err = s.start(q)
	}
	if err != nil {
		return err
	}
	read := time.Since(began)
	s.learn(q)
	order, err := s.order(ctx, q)
	if err != nil || ctx.Err() != nil {
		return err
	}
	updates := s.changes(q, order)
	deferred := max(0, len(updates)-s.MaxUpdates)
	updates = updates[:len(updates)-deferred]
	planned := time.Since(began)
	if s.Apply {
		err = s.send(ctx, updates)
	} else {
		s.show(q, order)
	}
	if err == nil {
		s.Log.Info("cycle", "applied", s.Apply, "planned", len(order), "updates", len(updates), "deferred", deferred,
			"reading", read.Round(time.Millisecond), "planning", (planned - read).Round(time.Millisecond))
	}
	return err
}

// checkSite refuses a site that cannot be steered, or not by this user.
func (s *steerer) checkSite(ctx context.Context) error {
	var c slurm.Cluster
	if err := s.Client.Config(ctx, &c); err != nil {
		return err
	}
	if err := errors.Join(unfit(&c), s.checkCluster(&c)); err != nil {
		return fatal{err}
	}
	if !s.Apply {
		return nil
	}
	return s.Client.CheckRights(ctx, &c)
}

func (s *steerer) checkCluster(c *slurm.Cluster) error {
	name := c.Setting("ClusterName")
	if s.state.Cluster != "" && s.state.Cluster != name {
		return fmt.Errorf("%s is the state for the cluster %s, and this is %s; give --state another file", s.State, s.state.Cluster, name)
	}
	s.state.Cluster = name
	return nil
}

func (s *steerer) start(q *slurmQueue) error {
	for _, name := range s.Partitions {
		if q.Partitions[name] == nil {
			return fatal{fmt.Errorf("there is no partition %q; choose from %s", name, strings.Join(slices.Sorted(maps.Keys(q.Partitions)), ", "))}
		}
	}
	if s.Apply {
		if err := s.state.save(s.State); err != nil {
			return fatal{err}
		}
	} else {
		s.Log.Info("nothing is changed without --apply")
	}
	s.started = true
	s.Log.Info("steering", "cluster", s.state.Cluster, "state", s.State, "every", s.Every)
	for _, remark := range s.advice(q) {
		s.Log.Warn(remark)
	}
	return nil
}

// learn takes in the jobs that have ended since the last reading.
func (s *steerer) learn(q *slurmQueue) {
	ended := map[string]bool{}
	var news []*slurm.Job
	for i := range q.Jobs {
		j := &q.Jobs[i]
		if j.Phase != slurm.Ended || !j.Ran() {
			continue
		}
		ended[j.ID] = true
		if !s.ended[j.ID] && (s.ended != nil || j.End > s.state.Seen) {
			news = append(news, j)
		}
	}
	slices.SortStableFunc(news, func(a, b *slurm.Job) int { return int(a.End - b.End) })
	for _, j := range news {
		s.state.Learned.Observe(j.User, Outcome{End: j.End, Run: max(1, j.End-j.Start), Limit: j.Limit})
	}
	s.ended, s.state.Seen = ended, q.Snapshot.Now
}

// send saves what it is about to do, and then does it.
func (s *steerer) send(ctx context.Context, updates []slurmcmd.Update) error {
	for _, u := range updates {
		if s.state.Marks[u.Job] == nil {
			s.state.Marks[u.Job] = new(mark)
		}
		if u.SiteFactor != nil {
			s.state.Marks[u.Job].Sent = u.SiteFactor
			s.Log.Debug("update", "job", u.Job, "site_factor", *u.SiteFactor)
		}
	}
	if err := s.state.save(s.State); err != nil {
		return err
	}
	return s.Client.Send(ctx, updates)
}

// show logs the front of a new order.
func (s *steerer) show(q *slurmQueue, order []plannedStart) {
	const shown = 10
	for i := 0; i < min(len(order), shown) && s.last.at == q.Snapshot.Now; i++ {
		s.Log.Info("would order", "rank", i+1, "job", order[i].family, "forecast", time.Unix(order[i].start, 0).In(s.Zone).Format(time.DateTime))
	}
}

// undo tries again after a failure, since the signal that ends a process often reaches the commands that it runs too.
func (s *steerer) undo(ctx context.Context) error {
	const tries = 3
	updates, err := s.takeBack(ctx)
	for try := 1; try < tries && err != nil && !errors.Is(err, context.DeadlineExceeded); try++ {
		updates, err = s.takeBack(ctx)
	}
	if err != nil {
		return fmt.Errorf("the changes are not undone: %w; jobs start all the same, and gridsched steer --undo tries again", err)
	}
	s.Log.Info("undone", "updates", updates)
	clear(s.state.Marks)
	return s.state.save(s.State)
}

func (s *steerer) takeBack(ctx context.Context) (updates int, err error) {
	if len(s.state.Marks) == 0 {
		return 0, nil
	}
	q, err := s.read(ctx)
	if err != nil {
		return 0, err
	}
	undoing := s.undoing(q)
	return len(undoing), s.Client.Send(ctx, undoing)
}
