package sim

import (
	"errors"
	"fmt"

	"github.com/gridsched/gridsched/schedule/batch"
)

// The state of a job that is not running. A running job's state is its leaf in the endTree plus 1.
const (
	waiting = 0
	paused  = -1
	done    = -2
)

// grid is the simulated machine. It implements policy.Grid, and refuses what a real machine could not do.
type grid struct {
	problem  *batch.Problem
	jobs     batch.Jobs
	clusters batch.Clusters
	overrun  int32
	tiered   bool
	schedule *batch.Schedule

	now, wake           int64
	submitted, finished int
	free                []int32
	state               []int32
	running             endTree
	suspended           map[int32]remainder // nil until a job is suspended
	nodes               *nodeLayer          // nil without a placement
	err                 error
}

type remainder struct {
	cluster, slice int
	seconds        int64
}

func newGrid(p *batch.Problem) *grid {
	g := &grid{
		problem: p, jobs: p.Jobs, clusters: p.Clusters, overrun: p.Overrun, tiered: p.HasTiers(), schedule: batch.NewSchedule(p.Jobs.Len()),
		wake: never, running: newEndTree(p.Jobs.Submit[0]), state: make([]int32, p.Jobs.Len()),
	}
	for _, c := range p.Clusters {
		g.free = append(g.free, c.Procs)
	}
	return g
}

func (g *grid) Now() int64 { return g.now }

func (g *grid) Free(cluster int) int32 {
	if cluster < 0 || cluster >= len(g.free) {
		return 0
	}
	return g.free[cluster]
}

func (g *grid) Start(job int32, cluster int) {
	if g.nodes != nil {
		g.refuse(job, "starts", "it needs nodes, so call Place")
		return
	}
	g.start(job, cluster)
}

func (g *grid) start(job int32, cluster int) {
	if !g.known(job) || g.state[job] != waiting && g.state[job] != paused {
		g.refuse(job, "starts", "it is not waiting")
		return
	}
	if g.jobs.Procs[job] > g.Free(cluster) {
		g.refuse(job, "starts", fmt.Sprintf("it does not fit on cluster %d", cluster))
		return
	}
	seconds, slice := g.clusters[cluster].Duration(g.jobs.Run[job]), g.schedule.Len()
	if g.overrun > 0 && g.jobs.Run[job] == g.jobs.Estimate[job] && g.problem.HasLimit(int(job)) {
		seconds += int64(g.overrun)
	}
	if g.state[job] == paused {
		rest := g.suspended[job]
		if rest.cluster != cluster {
			g.refuse(job, "resumes", "it was suspended on another cluster")
			return
		}
		seconds = rest.seconds
		if g.schedule.End[rest.slice] == g.now {
			slice = rest.slice // it has lost no time, so its slice goes on
		}
		delete(g.suspended, job)
	}
	g.free[cluster] -= g.jobs.Procs[job]
	if slice == g.schedule.Len() {
		g.schedule.Append(job, int32(cluster), g.now, 0)
	}
	g.schedule.End[slice] = g.now + seconds
	g.state[job] = 1 + g.running.enter(runningJob{g.now, slice, job, int32(cluster)}, g.now+seconds)
}

func (g *grid) Suspend(job int32) {
	if !g.known(job) || g.state[job] <= 0 {
		g.refuse(job, "suspends", "it is not running")
		return
	}
	if end, _ := g.running.first(); end == g.now || g.nodes != nil {
		g.refuse(job, "suspends", "jobs are still ending at this instant, or it is on nodes")
		return
	}
	if g.suspended == nil {
		g.suspended = map[int32]remainder{}
	}
	s := g.halt(job, paused)
	g.suspended[job] = remainder{int(s.cluster), s.slice, g.schedule.End[s.slice] - g.now}
	g.schedule.End[s.slice] = g.now
}

func (g *grid) Promise(job int32, start int64) {
	if !g.known(job) || g.state[job] != waiting || g.schedule.PromiseOf(job) != batch.NoPromise {
		g.refuse(job, "makes a promise to", "it has started or has one")
		return
	}
	g.schedule.SetPromise(job, g.jobs.Len(), start)
}

func (g *grid) Forecast(job int32, f batch.Forecast) {
	if !g.known(job) {
		g.refuse(job, "foresees the start of", "")
		return
	}
	g.schedule.SetForecast(job, g.jobs.Len(), f)
}

func (g *grid) Withdraw(job int32) {
	switch {
	case !g.known(job) || g.overrun == 0 && !g.tiered && (g.nodes == nil || len(g.nodes.Outages) == 0):
		g.refuse(job, "withdraws the promise of", "there are no outages, overruns or tiers")
	case (g.nodes == nil || !g.nodes.begun[job]) && g.schedule.PromiseOf(job) != batch.NoPromise:
		g.schedule.Promise[job] = batch.NoPromise
		g.schedule.Withdrawn++
	}
}

func (g *grid) WakeAt(time int64) {
	if time <= g.now && g.err == nil {
		g.err = errors.New("the policy asks to be woken at a time that is not in the future")
	}
	g.wake = min(g.wake, time)
}

// halt takes a job off its processors before its end.
func (g *grid) halt(job, state int32) runningJob {
	s := g.running.leave(g.state[job] - 1)
	g.state[job] = state
	g.free[s.cluster] += g.jobs.Procs[job]
	return s
}

func (g *grid) known(job int32) bool { return job >= 0 && int(job) < g.submitted }

func (g *grid) refuse(job int32, action, cause string) {
	if g.err != nil {
		return
	}
	if g.known(job) {
		g.err = fmt.Errorf("the policy %s job %s, but %s", action, g.jobs.ID[job], cause)
	} else {
		g.err = fmt.Errorf("the policy %s job number %d, which has not been submitted", action, job)
	}
}
