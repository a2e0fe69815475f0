package policy

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// local is a queue policy on a single cluster.
type local interface {
	Policy
	// yield gives up a waiting job of at most so many processors.
	yield(procs int32) (job int32, ok bool)
	// ran is how long a job that ends now has run, given when it last started.
	ran(grid Grid, job Job, start int64) int64
	// backlog is the number of waiting jobs.
	backlog() int
}

// brokered gives each cluster its own queue policy, and has a broker choose the cluster of each job as it arrives.
type brokered struct {
	broker   broker
	branches []branch
	jobs     []Job // by number
	arrivals []arrival
}

type arrival struct {
	Job
	branch *branch
}

// branch is one cluster, and the grid as its policy sees it.
type branch struct {
	Grid
	batch.Cluster
	index  int
	policy local
	work   float64 // the processor-seconds that its unfinished jobs asked for
	asked  int64   // and their processors
	wake   int64   // when its policy next needs a pass
}

const asleep = math.MaxInt64

func (b *branch) Start(job int32, _ int) { b.Grid.Start(job, b.index) }

func (b *branch) Free(int) int32 { return b.Grid.Free(b.index) }

func (b *branch) WakeAt(time int64) { b.wake = min(b.wake, time) }

// count adds a job to the cluster's, or with a sign of -1 takes it away, and asks for a pass.
func (b *branch) count(job Job, sign int64) {
	b.asked, b.wake = b.asked+sign*int64(job.Procs), b.Now()
	b.work += float64(sign * int64(job.Procs) * b.Duration(job.Estimate))
}

func newBrokered(clusters batch.Clusters, broker broker, newLocal func(batch.Cluster) local) *brokered {
	b := &brokered{broker: broker}
	for i, c := range clusters {
		b.branches = append(b.branches, branch{Cluster: c, index: i, policy: newLocal(c), wake: asleep})
	}
	return b
}

func (b *brokered) Submit(_ Grid, job Job) error {
	b.jobs, b.arrivals = append(b.jobs, job), append(b.arrivals, arrival{Job: job})
	return nil
}

func (b *brokered) Finish(grid Grid, job Job, cluster int, start int64) error {
	at := &b.branches[cluster]
	at.count(job, -1)
	b.broker.learn(at, job, at.policy.ran(at, job, start), grid.Now())
	return at.policy.Finish(at, job, 0, start)
}

func (b *brokered) Schedule(grid Grid) error {
	for i := 0; b.branches[len(b.branches)-1].Grid == nil; i++ {
		b.branches[i].Grid = grid
	}
	if b.broker.shortestFirst {
		slices.SortStableFunc(b.arrivals, func(x, y arrival) int { return int(x.Estimate - y.Estimate) })
	}
	for i, a := range b.arrivals {
		b.arrivals[i].branch = b.broker.choose(b.branches, a.Job)
		b.arrivals[i].branch.count(a.Job, 1)
	}
	slices.SortFunc(b.arrivals, func(x, y arrival) int { return int(x.ID - y.ID) })
	now, wake := grid.Now(), int64(asleep)
	for _, a := range b.arrivals {
		if err := a.branch.policy.Submit(a.branch, a.Job); err != nil {
			return err
		}
	}
	b.arrivals = b.arrivals[:0]
	err := b.pass(now)
	if err == nil && b.broker.moves {
		err = b.fillIdle(now)
	}
	for i := range b.branches {
		wake = min(wake, b.branches[i].wake)
	}
	if wake != asleep {
		grid.WakeAt(wake)
	}
	return err
}

// pass runs the policies that have news, or asked to be woken.
func (b *brokered) pass(now int64) (err error) {
	for i := 0; i < len(b.branches) && err == nil; i++ {
		if at := &b.branches[i]; at.wake <= now {
			at.wake = asleep
			err = at.policy.Schedule(at)
		}
	}
	return err
}

// fillIdle moves waiting jobs to clusters that have free processors and no queue.
func (b *brokered) fillIdle(now int64) error {
	for i := range b.branches {
		from := &b.branches[i]
		for k := 0; k < len(b.branches) && from.policy.backlog() > 0; k++ {
			for to := &b.branches[k]; to.policy.backlog() == 0 && to.Free(0) > 0; {
				number, ok := from.policy.yield(to.Free(0))
				if !ok {
					break
				}
				job := b.jobs[number]
				from.count(job, -1)
				to.count(job, 1)
				if err := to.policy.Submit(to, job); err != nil {
					return err
				}
				if err := b.pass(now); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
