// Package policy decides which waiting jobs start, and where. It defines the interface that a simulator drives,
// and holds the built-in policies.
package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/broker"
	"github.com/gridsched/gridsched/search/planner"
)

// Job is what a policy may know of a job. Its run time is not part of it.
type Job struct {
	ID                    int32 // counts submissions from 0
	Estimate, Procs, User int32
	// Unlimited says that the job has no time limit. Its Estimate is then the same as that of all such jobs.
	Unlimited bool
}

// Policy hears of every end and then every submission at an instant, and then makes one scheduling pass.
// An error ends the replay.
type Policy interface {
	Submit(grid Grid, job Job) error
	// Finish tells of a job that has just ended on the cluster where it last started at start.
	Finish(grid Grid, job Job, cluster int, start int64) error
	Schedule(grid Grid) error
}

// Grid is the machine as a policy sees it. Clusters are numbered in the order of the problem.
// A call that breaks a rule, such as starting a job where it does not fit, ends the replay with an error.
type Grid interface {
	NodeGrid
	Now() int64
	// Free is the number of idle processors on a cluster.
	Free(cluster int) int32
	// Start runs a waiting job, or resumes a suspended one on its cluster.
	Start(job int32, cluster int)
	// Suspend stops a running job, which keeps its progress and gives up its processors. It is not for Finish to call.
	Suspend(job int32)
	// Promise records, once, the latest time at which a waiting job will start.
	Promise(job int32, start int64)
	// Withdraw takes back a promise that an outage, an overrun or a higher tier has made impossible.
	Withdraw(job int32)
	// WakeAt asks for a pass at a later time. The request lapses at the next instant that has a pass.
	WakeAt(time int64)
}

// ForecastGrid is a Grid that records forecasts, as the simulator's does.
type ForecastGrid interface {
	Grid
	// Forecast records when a job that has just arrived is likely to start.
	Forecast(job int32, f batch.Forecast)
}

// NodePolicy is a policy for a problem with a placement. It starts jobs through the grid's NodeGrid methods.
// Outages come after an instant's ends and before its submissions.
type NodePolicy interface {
	Policy
	// NodeDown tells of an outage, and of the jobs that it has killed, which wait again.
	NodeDown(grid Grid, node string, killed []Job) error
	NodeUp(grid Grid, node string) error
}

// NodeGrid is the part of Grid that only a problem with a placement has use for.
type NodeGrid interface {
	// Request is what a job asks of the nodes. Its maps are shared; do not change them.
	Request(job int32) batch.Request
	// Place runs a waiting job on nodes, with so many shares on each, or one if shares is nil.
	Place(job int32, nodes []string, shares []int32)
}

// Options configure the built-in policies.
type Options struct {
	// Planner's iteration budget is for each pass, and its time budget for the whole replay.
	Planner planner.Options
	// Jobs is the number of jobs to come, over which a time budget is spread.
	Jobs int
	// Nodes, those of the problem's placement, make every policy a NodePolicy.
	Nodes []batch.Node
	// RuleOf, if not nil, returns the rule of a job. Limits are those of all rules, and HasTiers says that their tiers differ.
	RuleOf   func(job int32) *batch.Rule
	Limits   []batch.Limit
	HasTiers bool
	// Slurm steers the policy slurm. The zero value stands for batch.DefaultScheduler.
	Slurm batch.Scheduler
	// Broker, one of Brokers, chooses the cluster for every policy but conservative, tabu and slurm. "" is DefaultBroker.
	Broker   string
	Feedback Feedback
	// Federation steers the brokers among broker.Names.
	Federation broker.Options
}

type builtin struct {
	name string
	make func(context.Context, batch.Clusters, Options) (Policy, error)
}

func builtins() []builtin {
	queued := func(queue, backfill queueOrder) func(context.Context, batch.Clusters, Options) (Policy, error) {
		return func(_ context.Context, clusters batch.Clusters, o Options) (Policy, error) {
			simd := o.Planner.Search.SIMD
			switch {
			case cmp.Or(o.Broker, DefaultBroker) != DefaultBroker:
				return o.broker(clusters, func(c batch.Cluster) local { return newOnPools(batch.Clusters{c}, queue, backfill, simd) })
			case o.Nodes != nil:
				return newOnNodes(&o, queue, backfill)
			}
			return newOnPools(clusters, queue, backfill, simd), clusters.Validate() // one queue for all clusters
		}
	}
	return []builtin{
		{"fcfs", queued(byArrival, never)},
		{"easy", queued(byArrival, byArrival)},
		{"conservative", newConservative},
		{"sjf", queued(byEstimate, byEstimate)},
		{"sjbf", queued(byArrival, byEstimate)},
		{"saf", queued(byArea, byArea)},
		{"tabu", newTabu},
		{"edf", queued(byDueDate, byDueDate)},
		{"pb-fcfs", queued(byPriority, byPriority)},
		{"pbs", queued(byClass, byClass)},
		{"mlfq", newFeedback},
		{"slurm", newSlurm},
	}
}

func newFeedback(_ context.Context, clusters batch.Clusters, o Options) (Policy, error) {
	settings, err := o.Feedback.withDefaults()
	if err != nil {
		return nil, err
	}
	jobs := make([]turn, 0, max(0, o.Jobs))
	return o.broker(clusters, func(c batch.Cluster) local { return newMLFQ(c, settings, &jobs, o.Planner.Search.SIMD) })
}

// broker puts a policy on each cluster, under the options' broker.
func (o *Options) broker(clusters batch.Clusters, newLocal func(batch.Cluster) local) (Policy, error) {
	if o.Nodes == nil && slices.Contains(broker.Names(), o.Broker) {
		return o.federate(clusters, newLocal)
	}
	b, err := newChooser(cmp.Or(o.Broker, DefaultBroker), len(clusters), o.Planner.Search.Tuning)
	err = cmp.Or(err, clusters.Validate())
	switch {
	case o.Nodes != nil:
		return nil, errors.New("mlfq and the brokers work on pooled clusters only; replay without nodes and outages")
	case err != nil:
		return nil, err
	case len(clusters) == 1:
		return newLocal(clusters[0]), nil
	}
	return newBrokered(clusters, b, newLocal), nil
}

// Names lists the built-in policies.
func Names() (names []string) {
	for _, b := range builtins() {
		names = append(names, b.name)
	}
	return names
}

// New returns a built-in policy, good for one replay. Once ctx is done, tabu stops searching and only fills gaps.
func New(ctx context.Context, name string, clusters batch.Clusters, options Options) (Policy, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("unknown policy %q; choose from %s", name, strings.Join(Names(), ", "))
	}
	return builtins()[i].make(ctx, clusters, options)
}
