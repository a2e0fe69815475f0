package sim

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/policy"
)

// script is a policy that does only what its function does in each pass.
type script func(policy.Grid)

func (script) Submit(policy.Grid, policy.Job) error             { return nil }
func (script) Finish(policy.Grid, policy.Job, int, int64) error { return nil }
func (s script) Schedule(grid policy.Grid) error                { s(grid); return nil }

func twoJobs() *batch.Problem {
	p := &batch.Problem{Clusters: batch.Clusters{{Name: "x", Procs: 3, Speed: 1}, {Name: "y", Procs: 3, Speed: 1}}}
	p.Jobs.Append(batch.Job{ID: "a", Run: 10, Estimate: 20, Procs: 2})
	p.Jobs.Append(batch.Job{ID: "b", Run: 10, Estimate: 20, Procs: 2})
	return p
}

func TestAPolicyCannotBreakTheRules(t *testing.T) {
	for want, pass := range map[string]script{
		"leaves 2 jobs waiting":        func(policy.Grid) {},
		"job b, but it does not fit":   func(g policy.Grid) { g.Start(0, 0); g.Start(1, 0) },
		"does not fit on cluster 2":    func(g policy.Grid) { g.Start(0, 2) },
		"job a, but it is not waiting": func(g policy.Grid) { g.Start(0, 0); g.Start(0, 1) },
		"has not been submitted":       func(g policy.Grid) { g.Start(2, 0) },
		"it is not running":            func(g policy.Grid) { g.Suspend(0) },
		"on another cluster":           func(g policy.Grid) { g.Start(0, 0); g.Suspend(0); g.Start(0, 1) },
		"has one":                      func(g policy.Grid) { g.Promise(0, 5); g.Promise(0, 6) },
		"not in the future":            func(g policy.Grid) { g.WakeAt(g.Now()) },
	} {
		if _, err := Replay(t.Context(), twoJobs(), pass, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// A pass at the time when a suspended job would have ended would give its run time away.
func TestASuspendedJobCausesNoPassAndNoEmptySlice(t *testing.T) {
	var passes []int64
	s, err := Replay(t.Context(), twoJobs(), script(func(g policy.Grid) {
		passes = append(passes, g.Now())
		switch g.Now() {
		case 0:
			g.Start(0, 0)
			g.Suspend(0)
			g.WakeAt(50)
		case 50:
			g.Start(0, 0)
			g.Start(1, 1)
		}
	}), nil)
	if err := errors.Join(err, batch.Check(twoJobs(), s)); err != nil || !slices.Equal(passes, []int64{0, 50, 60}) {
		t.Errorf("passes at %v, %v", passes, err)
	}
}

func TestReplayStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	dawdle := script(func(g policy.Grid) { cancel(); g.WakeAt(g.Now() + 1) })
	if _, err := Replay(ctx, twoJobs(), dawdle, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
