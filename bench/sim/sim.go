// Package sim replays a workload under a policy. It alone knows how long jobs really run.
package sim

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/policy"
)

const never = math.MaxInt64

// reportEvery is the number of instants between looks at the context and reports of progress.
const reportEvery = 1 << 10

// Replay runs every job of p under a fresh policy and returns the schedule.
// progress, if not nil, is told the number of finished jobs from time to time.
func Replay(ctx context.Context, p *batch.Problem, rule policy.Policy, progress func(finished int)) (*batch.Schedule, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	g := newGrid(p)
	if p.Placement != nil {
		onNodes, ok := rule.(policy.NodePolicy)
		if !ok {
			return nil, errors.New("the problem has nodes, and the policy is not a NodePolicy")
		}
		g.nodes = newNodes(g, p, onNodes)
		rule = g.nodes
	}
	for g.finished < p.Jobs.Len() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if progress != nil {
			progress(g.finished)
		}
		if err := g.run(rule, reportEvery); err != nil || g.err != nil {
			return nil, fmt.Errorf("at time %d: %w", g.now, errors.Join(g.err, err))
		}
	}
	return g.result(), nil
}

// NewPolicy returns a built-in policy for a problem. It fills in the options' Jobs, Nodes and rules.
func NewPolicy(ctx context.Context, p *batch.Problem, name string, options policy.Options) (policy.Policy, error) {
	options.Jobs = p.Jobs.Len()
	if p.Placement != nil {
		options.Nodes = p.Placement.Nodes
	}
	if p.Rules != nil {
		options.RuleOf, options.Limits, options.HasTiers = func(job int32) *batch.Rule { return p.Rule(int(job)) }, p.Limits(), p.HasTiers()
	}
	return policy.New(ctx, name, p.Clusters, options)
}

// run goes through some instants. At each it applies the ends, then the submissions, and then makes one pass.
func (g *grid) run(rule policy.Policy, instants int) error {
	submits := g.jobs.Submit
	for ; instants > 0 && g.finished < len(submits) && g.err == nil; instants-- {
		end, at := g.running.first()
		now := min(end, g.wake)
		if g.submitted < len(submits) {
			now = min(now, submits[g.submitted])
		}
		if now == never {
			return fmt.Errorf("the policy leaves %d jobs waiting on an idle machine", len(submits)-g.finished)
		}
		g.now, g.wake = now, never
		for ; end == now; end, at = g.running.first() {
			s := g.running.leave(at)
			job := g.visible(s.job)
			g.state[s.job] = done
			g.free[s.cluster] += job.Procs
			g.finished++
			if err := rule.Finish(g, job, int(s.cluster), s.start); err != nil {
				return err
			}
		}
		for next := g.submitted; next < len(submits) && submits[next] == now; next++ {
			g.submitted++
			if err := rule.Submit(g, g.visible(int32(next))); err != nil {
				return fmt.Errorf("job %s: %w", g.jobs.ID[next], err)
			}
		}
		if err := rule.Schedule(g); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) visible(job int32) policy.Job {
	return policy.Job{ID: job, Estimate: g.jobs.Estimate[job], Procs: g.jobs.Procs[job], User: g.jobs.User[job], Unlimited: !g.problem.HasLimit(int(job))}
}

// result leaves out the slices that were suspended as they began.
func (g *grid) result() *batch.Schedule {
	s := g.schedule
	if g.suspended == nil {
		return s
	}
	kept := batch.NewSchedule(s.Len())
	kept.Promise, kept.Forecast, kept.Rejected = s.Promise, s.Forecast, s.Rejected
	for i, job := range s.Job {
		if s.End[i] > s.Start[i] {
			kept.Append(job, s.Cluster[i], s.Start[i], s.End[i])
		}
	}
	return kept
}
