package policy

import (
	"errors"
	"fmt"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// onNodes is a queue policy for a problem with a placement.
type onNodes struct {
	queued
	nodes nodeBackend
}

// nodeBackend is the backend of a placement. Its boards hold the running jobs and the reservation.
type nodeBackend struct {
	*nodeset.Fleet
	line       *waitQueue
	jobs       []nodeJob // by number
	candidates nodeset.Backlog
	held       nodeGap // for the first job, if its demand is set
	trial      nodeGap
	parts      []nodeset.Part
	shares     []int32
}

type nodeJob struct {
	nodeset.Demand
	key          int64 // on arrival
	tenancy      int32
	total, lumpy bool
}

// nodeGap is where and when a job could run. It has no parts if there is no such place.
type nodeGap struct {
	nodeset.Demand
	cluster int
	span    timeline.Span
	parts   []nodeset.Part
}

func newOnNodes(o *Options, order, backfillOrder queueOrder) (Policy, error) {
	m, err := nodeset.NewMachine(o.Nodes, o.Limits)
	if err != nil {
		return nil, err
	}
	q, simd := new(onNodes), o.Planner.Search.SIMD
	q.waitQueue = newWaitQueue(&q.nodes, order, backfillOrder, simd)
	if o.HasTiers && order == byPriority {
		return nil, errors.New("pb-fcfs has priorities of its own, and takes no tiers; choose another policy")
	} else if o.HasTiers {
		q.ruleOf = o.RuleOf
	}
	q.nodes, q.apart = nodeBackend{Fleet: nodeset.NewFleet(m, -batch.MaxTime, simd), line: &q.waitQueue}, backfillOrder != never
	return q, nil
}

func (q *onNodes) Submit(grid Grid, job Job) error {
	n, request, e := &q.nodes, grid.Request(job.ID), q.entry(grid, job)
	d, err := n.Demand(&request)
	if err != nil {
		return err
	}
	if cause := n.Unplaceable(d, &request); cause != "" {
		return fmt.Errorf("the job can never run: %s", cause)
	}
	n.jobs = append(n.jobs, nodeJob{Demand: d, key: e.Key, total: len(request.Total) > 0, lumpy: n.Admit(d, false)})
	q.catchUp(grid)
	e.Procs = d.Shares
	q.enqueue(grid, e)
	return nil
}

func (q *onNodes) Schedule(grid Grid) error {
	q.catchUp(grid)
	return q.queued.Schedule(grid)
}

// catchUp brings the boards to the present. It comes after an instant's ends.
func (q *onNodes) catchUp(grid Grid) {
	n := &q.nodes
	n.Advance(grid.Now())
	if n.Stale {
		n.held.Size, q.unsettled = nil, true
		n.Rebuild()
	}
	for tenancy, end, found := n.Overdue(n.Now); found; tenancy, end, found = n.Overdue(n.Now) {
		q.upset()
		n.SetEnd(tenancy, end)
	}
}

// NodeDown gives killed jobs their old places in the queue.
func (q *onNodes) NodeDown(grid Grid, node string, killed []Job) error {
	n := &q.nodes
	n.SetDown(n.Numbers[node], true)
	for _, job := range killed {
		j := &n.jobs[job.ID]
		n.Stop(j.tenancy)
		q.join(grid.Now(), queue.Entry{Key: j.key, Job: job.ID, Procs: j.Shares, Duration: job.Estimate})
	}
	return nil
}

func (q *onNodes) NodeUp(_ Grid, node string) error {
	q.nodes.SetDown(q.nodes.Numbers[node], false)
	return nil
}

func (n *nodeBackend) fitsIdle(job queue.Entry) bool {
	for cluster := range n.Boards {
		if n.FitsIdle(cluster, n.jobs[job.Job].Demand) {
			return true
		}
	}
	return false
}

// find gives s a job's earliest gap that starts by a time, on the fastest cluster if several tie.
func (n *nodeBackend) find(s *nodeGap, job queue.Entry, by int32) {
	s.Demand, s.parts = n.jobs[job.Job].Demand, s.parts[:0]
	for cluster, b := range n.Boards {
		var start int32
		duration := int32(n.Clusters[cluster].Duration(job.Duration))
		start, n.parts = b.Find(n.parts[:0], s.Demand, duration, n.Relative(n.Now), by)
		if start <= by && (len(s.parts) == 0 || start < by || n.Clusters[cluster].Speed > n.Clusters[s.cluster].Speed) {
			s.cluster, s.span, s.parts, n.parts = cluster, timeline.Span{From: start, Until: start + duration}, n.parts, s.parts
			by = start
		}
	}
}

func (n *nodeBackend) start(grid Grid, job queue.Entry) bool {
	if !n.fitsIdle(job) {
		return false
	}
	j, s := &n.jobs[job.Job], &n.trial
	n.find(s, job, n.Relative(n.Now))
	if len(s.parts) == 0 {
		return false
	}
	n.Boards[s.cluster].BookEarliest(j.Demand, s.parts, s.span)
	j.tenancy = n.Start(job.Job, s.cluster, j.Demand, s.parts, n.Absolute(s.span.Until))
	on := n.Tenancy(j.tenancy).Nodes
	var shares []int32
	if j.total {
		shares = n.shares[:0]
		for _, part := range on {
			shares = append(shares, part.Shares)
		}
		n.shares = shares
	}
	grid.Place(job.Job, n.NamesOf(on), shares)
	n.line.started++
	return true
}

func (n *nodeBackend) finish(grid Grid, job Job, _ int, _ int64) {
	n.Advance(grid.Now())
	n.unreserve()
	n.Stop(n.jobs[job.ID].tenancy)
	n.Forget(n.jobs[job.ID].Demand, n.jobs[job.ID].lumpy)
}

// reserve books nothing for a job that needs nodes that are down.
func (n *nodeBackend) reserve(_ Grid, job queue.Entry) {
	n.find(&n.held, job, timeline.Forever)
	if len(n.held.parts) > 0 {
		n.Boards[n.held.cluster].Book(n.held.Demand, n.held.parts, n.held.span)
	}
}

func (n *nodeBackend) reserved() bool { return n.held.Size != nil }

func (n *nodeBackend) unreserve() {
	if n.reserved() && len(n.held.parts) > 0 && !n.Stale {
		n.Boards[n.held.cluster].Release(n.held.Demand, n.held.parts, n.held.span)
	}
	n.held.Size = nil
}

func (n *nodeBackend) addCandidate(job queue.Entry) {
	n.candidates.Insert(n.Fleet, n.jobs[job.Job].Size, job)
}

func (n *nodeBackend) removeCandidate(job queue.Entry) {
	n.candidates.Remove(n.jobs[job.Job].Size, job.Key, job.Job)
}

func (n *nodeBackend) backfill(grid Grid, l *waitQueue) {
	if !n.candidates.FitsIdle(n.Fleet) {
		return
	}
	if !n.reserved() {
		n.reserve(grid, l.first())
	}
	n.candidates.Sift(n.Fleet, n.Boards, func(job queue.Entry) bool {
		started := n.start(grid, job)
		if started {
			l.backfilled(job)
		}
		return started
	})
}
