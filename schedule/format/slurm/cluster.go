package slurm

import (
	"cmp"
	"slices"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
)

// Cluster gathers a snapshot. Read its nodes first. Settings, reservations and details are best read before the queue,
// since each of them makes the snapshot anew once there is one.
type Cluster struct {
	// Snapshot's Now, unless it is set first, becomes the latest submission or start in the queue.
	Snapshot batch.Snapshot
	// Zone is that of times that are not in seconds.
	Zone *time.Location
	// TrustFit plans a job for now if it seems to fit, even where Slurm has looked and expects a later start.
	// That suits a caller that reads the queue often, and so meets expectations that are out of date.
	TrustFit bool

	// Jobs are the rows of the queue, with those of any jobs that have ended.
	Jobs []Job
	// Partitions are by name.
	Partitions map[string]*Partition

	settings
	nodes        []node
	numbers      map[string]int
	reservations []reservation
	details      map[int64]detail // by a job's number
	hasQueue     bool
	faults       []batch.Warning // of rows that could not be read

	outcome
}

// outcome is what Explain needs to know of how the snapshot was made.
type outcome struct {
	rows     map[string]*Job   // of each job in the snapshot
	blocked  map[string]string // why a job is held there
	lags     map[string][]lag  // that Settle has yet to settle, by the job that waits
	warnings []batch.Warning
}

// Row returns the row of a waiting or running job in the snapshot, or nil.
func (c *Cluster) Row(id string) *Job { return c.rows[id] }

// builder makes the snapshot from all that has been read.
type builder struct {
	*Cluster
	now       int64
	tasks     map[string][]string // the jobs that an id stands for in a dependency
	ends      map[string]int64    // of the jobs that have started
	holds     [][]nodeUse         // on each node
	shapes    map[shapeKey]*shape
	layouts   map[string]*eligibleNodes
	features  map[string]bool // that the nodes have been tested for
	hasMemory bool            // jobs hold memory, and do not just need a node that has it

	lookedForGPUs, showsGPUs bool
}

// Rebuild makes the snapshot anew, as after a change to the Jobs.
func (c *Cluster) Rebuild() error {
	if !c.hasQueue {
		c.Snapshot = batch.Snapshot{Now: c.Snapshot.Now}
		c.addNodes()
		return nil
	}
	var latest int64
	for i := range c.Jobs {
		if j := &c.Jobs[i]; j.Phase != Waiting {
			latest = max(latest, j.Start)
		}
		latest = max(latest, c.Jobs[i].Submit)
	}
	b := builder{
		Cluster: c, now: cmp.Or(c.Snapshot.Now, latest, time.Now().Unix()), tasks: map[string][]string{}, ends: map[string]int64{},
		holds: make([][]nodeUse, len(c.nodes)), shapes: map[shapeKey]*shape{}, layouts: map[string]*eligibleNodes{}, features: map[string]bool{}, hasMemory: c.memoryIsConsumable(),
	}
	c.Snapshot = batch.Snapshot{Now: b.now}
	c.outcome = outcome{rows: make(map[string]*Job, len(c.Jobs)), blocked: map[string]string{}, lags: map[string][]lag{}, warnings: slices.Clone(c.faults)}
	c.addNodes()
	b.addReservations()
	b.addRunning()
	b.addBlocked()
	if err := b.addWaiting(); err != nil {
		return err
	}
	b.addLimits()
	b.link()
	return nil
}

// remember lets dependencies and Row find a job.
func (b *builder) remember(j *Job, id string) {
	b.rows[id] = j
	if id != j.Family {
		b.tasks[j.Family] = append(b.tasks[j.Family], id)
	}
}

// block leaves a job out of the plan. The first cause stands.
func (b *builder) block(q *batch.Queued, cause string) {
	q.Held, b.blocked[q.ID] = true, cmp.Or(b.blocked[q.ID], cause)
}

func (b *builder) warn(item, cause string) {
	b.warnings = append(b.warnings, batch.Warning{Item: item, Cause: cause})
}
