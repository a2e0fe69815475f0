package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
)

// addWaiting queues every job that has not started.
func (b *builder) addWaiting() error {
	var highest int64 = 1
	tasks, siblings := 0, map[string]string{} // what a running task of each array was given
	for i := range b.Jobs {
		switch j := &b.Jobs[i]; {
		case j.Phase == Waiting:
			highest, tasks = max(highest, j.Priority), tasks+len(j.ids)
		case j.State == "RUNNING" && j.isArray() && j.fault == "" && len(j.nodes) == 1:
			siblings[j.Family] = j.resources
		}
	}
	b.Snapshot.Queue = make([]batch.Queued, 0, tasks)
	for i := range b.Jobs {
		j := &b.Jobs[i]
		if j.Phase != Waiting {
			continue
		}
		q := batch.Queued{Submit: &j.Submit, User: j.User, Earliest: j.Eligible, Priority: float64(j.Priority) / float64(highest)}
		key := shapeKey{ask: j.ask, detail: b.details[j.Number]}
		if !j.hasDetail { // the listing does not show how CPUs are rounded up to cores
			key.resources = cmp.Or(siblings[j.Family], j.resources)
		}
		cause, err := b.describe(j, &q, &key)
		if err != nil {
			return err
		}
		for _, q.ID = range j.ids {
			b.remember(j, q.ID)
			if cause != "" {
				b.block(&q, cause)
			}
			b.Snapshot.Queue = append(b.Snapshot.Queue, q)
		}
	}
	return nil
}

func (j *Job) isArray() bool { return strings.HasPrefix(j.ID[len(j.Family):], "_") }

// limitOf is a job's time limit, or else that of its first partition, or 0.
func (b *builder) limitOf(j *Job) int64 {
	name, _, _ := strings.Cut(j.Partition, ",")
	if p := b.Partitions[name]; p != nil && j.Limit == 0 {
		return min(p.maxTime, batch.MaxDuration)
	}
	return j.Limit
}

// describe fills in what a job asks for and when. It returns why the job cannot be planned, or "".
func (b *builder) describe(j *Job, q *batch.Queued, key *shapeKey) (cause string, err error) {
	q.Exclusive = true // a request, should the row give none
	if j.Submit < b.now-farAhead || j.Submit > b.now+farAhead {
		q.Submit = nil
	}
	if j.fault != "" {
		q.Earliest = 0
		return "its row was not understood: " + j.fault, nil
	}
	own := b.reservationOf(j)
	limit := b.shortened(j, b.limitOf(j), own)
	partitions, closed := b.openTo(j, limit)
	key.partitions, key.floating = strings.Join(partitions, ","), b.floating(limit, own)
	if own.confines(j) {
		key.confined, q.Earliest = own, max(q.Earliest, own.start)
	}
	s := b.shapeOf(key)
	q.Request, q.Estimate, q.Tier = s.Request, int32(limit), b.tierOf(j, partitions)
	if own != nil {
		q.Reservation = own.name
	}
	if strings.HasPrefix(j.ID[len(j.Family):], "+") {
		q.Gang = j.Family
	}
	if q.Earliest > b.now+farAhead {
		q.Earliest, closed = 0, "it may not begin within 50 years"
	}
	if j.reservation != "" && own == nil {
		closed = fmt.Sprintf("its reservation %.40q is not among those that were read", j.reservation)
	}
	cause = cmp.Or(j.obstacle(), closed, s.fault)
	if cause != "" {
		return cause, nil
	}
	return "", b.heed(j, q, s)
}

// openTo returns the partitions that would start a job. If there are none, it returns them all, and why.
func (b *builder) openTo(j *Job, limit int64) (open []string, cause string) {
	for _, name := range j.Partitions() {
		// A QOS may lift a partition's bounds, so they count only if Slurm says so, or has yet to look, or has other partitions.
		bound := j.Reason == "" || strings.HasPrefix(j.Reason, "Partition") || strings.Contains(j.Partition, ",")
		switch p := b.Partitions[name]; {
		case p == nil || len(p.Nodes) == 0:
			cause = fmt.Sprintf("sinfo lists no node in its partition %.40q; export them with: %s", name, SinfoCommand)
		case p.closed:
			cause = fmt.Sprintf("its partition %q is down", name)
		case bound && p.maxTime > 0 && cmp.Or(j.minTime, limit) > p.maxTime:
			cause = fmt.Sprintf("its time limit is beyond that of its partition %q", name)
		case bound && j.likelyNodes > 0 && (j.likelyNodes < p.minNodes || p.maxNodes > 0 && j.likelyNodes > p.maxNodes):
			cause = fmt.Sprintf("its partition %q does not take jobs of %d nodes", name, j.likelyNodes)
		default:
			open = append(open, name)
		}
	}
	if open == nil {
		return j.Partitions(), cause
	}
	return open, ""
}

// floating has a 1 for each reservation that always lies less than a time limit ahead.
func (b *builder) floating(limit int64, own *reservation) (marks string) {
	for i := range b.reservations {
		if r := &b.reservations[i]; r != own && r.has("TIME_FLOAT") && (limit == 0 || limit > r.start-b.now) {
			marks += strings.Repeat("0", i-len(marks)) + "1"
		}
	}
	return marks
}

// tierOf is the highest of the partitions' tiers. Where those were not read, Slurm's reason may tell of a higher one.
func (b *builder) tierOf(j *Job, partitions []string) (tier int32) {
	for _, name := range partitions {
		if p := b.Partitions[name]; p != nil && p.hasTier {
			tier = max(tier, p.Tier)
		} else if strings.HasPrefix(j.Reason, behindTier) {
			return -1
		}
	}
	return tier
}

var errHiddenGPUs = errors.New("jobs wait for resources beside idle CPUs on nodes with GPUs, and the listing does not show who holds those, " +
	"since AccountingStorageTRES leaves them out; use gridsched plan --slurm, or add tres-per-node:|,tres-per-job:|,tres-per-task:|,NumTasks:|, to the fields of squeue")

// heed takes what Slurm expects of a job as a sign of what the listing does not show.
func (b *builder) heed(j *Job, q *batch.Queued, s *shape) error {
	expects := j.Start > b.now && j.Start < b.now+farAhead
	switch {
	case b.TrustFit:
	case expects && s.spread != nil && !b.fits(&s.Request, s.nodes, j.Start):
		q.NodeCount, q.PerNode = 0, nil
		q.Tasks, q.PerTask, q.MinNodes = s.spread.Tasks, s.spread.PerTask, s.spread.MinNodes
	case expects && (!j.hasDetail || j.Reason == "Resources") && b.fitsNow(s):
		q.Earliest = max(q.Earliest, j.Start)
	case !expects && !j.hasDetail && j.Reason == "Resources" && b.fitsNow(s) && b.mayHideGPUs(s):
		return errHiddenGPUs
	}
	return nil
}

// mayHideGPUs reports whether no job shows GPUs, and jobs run on all of a shape's nodes that have any.
func (b *builder) mayHideGPUs(s *shape) bool {
	if !b.lookedForGPUs {
		b.lookedForGPUs, b.showsGPUs = true, slices.ContainsFunc(b.Jobs, func(j Job) bool { return j.total[batch.GPU] > 0 })
	}
	withGPUs := func(number int) bool { return b.nodes[number].Resources[batch.GPU] > 0 && !b.nodes[number].down }
	return !b.showsGPUs && slices.ContainsFunc(s.nodes, withGPUs) &&
		!slices.ContainsFunc(s.nodes, func(number int) bool { return withGPUs(number) && len(b.holds[number]) == 0 })
}
