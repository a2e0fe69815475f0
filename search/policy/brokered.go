package policy

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/broker"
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
	broker   chooser
	branches []localCluster
	jobs     []Job // by number
	arrivals []arrival
	alarms   heap.Heap // of the clusters. One is stale unless its cluster is to wake then.
}

type arrival struct {
	Job
	branch *localCluster
}

// localCluster is one cluster, and the grid as its policy sees it.
type localCluster struct {
	Grid
	batch.Cluster
	index  int
	policy local
	load   broker.Load
	wake   int64 // when its policy next needs a pass
	alarms *heap.Heap

	// As of its last pass, for moving jobs:
	spare int32 // its free processors if it has no queue, and otherwise 0
	stuck int32 // it has no job of at most so many processors to give up
}

const asleep = math.MaxInt64

func (b *localCluster) Start(job int32, _ int) { b.Grid.Start(job, b.index) }

func (b *localCluster) Free(int) int32 { return b.Grid.Free(b.index) }

func (b *localCluster) WakeAt(time int64) {
	if time < b.wake {
		b.wake = time
		b.alarms.Push(time, int32(b.index))
	}
}

// count adds a job to the cluster's, or with a sign of -1 takes it away, and asks for a pass.
func (b *localCluster) count(job Job, sign int64) {
	b.load.Add(b.Cluster, job.brokered(), sign)
	b.WakeAt(b.Now())
}

func newBrokered(clusters batch.Clusters, chooser chooser, newLocal func(batch.Cluster) local) *brokered {
	b := &brokered{broker: chooser}
	for i, c := range clusters {
		b.branches = append(b.branches, localCluster{
			Cluster: c, index: i, policy: newLocal(c), load: broker.Idle(c), wake: asleep, alarms: &b.alarms, spare: c.Procs, stuck: math.MaxInt32,
		})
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

// attach gives the clusters their grid, once.
func (b *brokered) attach(grid Grid) {
	for i := 0; b.branches[len(b.branches)-1].Grid == nil; i++ {
		b.branches[i].Grid = grid
	}
}

func (b *brokered) Schedule(grid Grid) error {
	b.attach(grid)
	if b.broker.shortestFirst {
		slices.SortStableFunc(b.arrivals, func(x, y arrival) int { return int(x.Estimate - y.Estimate) })
	}
	for i, a := range b.arrivals {
		b.arrivals[i].branch = b.broker.choose(b.branches, a.Job)
		b.arrivals[i].branch.count(a.Job, 1)
	}
	slices.SortFunc(b.arrivals, func(x, y arrival) int { return int(x.ID - y.ID) })
	now := grid.Now()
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
	if wake := b.nextAlarm(); wake != asleep {
		grid.WakeAt(wake)
	}
	return err
}

func (b *brokered) nextAlarm() int64 {
	for ; len(b.alarms) > 0; b.alarms.Pop() {
		if first := b.alarms[0]; b.branches[first.Item].wake == first.Key {
			return first.Key
		}
	}
	return asleep
}

// pass runs the policies that have news, or asked to be woken.
func (b *brokered) pass(now int64) (err error) {
	for err == nil && b.nextAlarm() <= now {
		at := &b.branches[b.alarms.Pop().Item]
		at.wake = asleep
		err = at.policy.Schedule(at)
		at.spare, at.stuck = 0, 0
		if at.policy.backlog() == 0 {
			at.spare, at.stuck = at.Free(0), math.MaxInt32
		}
	}
	return err
}

// fillIdle moves waiting jobs to clusters that have free processors and no queue.
func (b *brokered) fillIdle(now int64) error {
	most := b.mostSpare()
	for i := 0; i < len(b.branches) && most > 0; i++ {
		from := &b.branches[i]
		for k := 0; from.stuck < most && k < len(b.branches); k++ {
			for to := &b.branches[k]; from.stuck < to.spare; {
				number, ok := from.policy.yield(to.spare)
				if !ok {
					from.stuck = to.spare
					break
				}
				job := b.jobs[number]
				from.count(job, -1)
				to.count(job, 1)
				if err := cmp.Or(to.policy.Submit(to, job), b.pass(now)); err != nil {
					return err
				}
				most = b.mostSpare()
			}
		}
	}
	return nil
}

func (b *brokered) mostSpare() (most int32) {
	for i := range b.branches {
		most = max(most, b.branches[i].spare)
	}
	return most
}
