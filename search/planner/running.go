package planner

import (
	"fmt"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Started reports a job that runs although Dispatch did not return it: one that was running before the planner was made,
// or a waiting one that the caller started itself. The plan makes way for it, even at the cost of a promise.
func (p *Planner) Started(r batch.Running) error {
	var j job
	if err := p.newRunning(&r, &j); err != nil {
		return err
	}
	slot, known := p.slots[r.ID]
	if known {
		p.board.cancel(slot)
		old := &p.jobs[slot]
		if j.user, j.estimate = old.user, old.estimate; old.constraints != nil {
			j.after, j.before = old.after, old.before
		}
		*old = j
	} else {
		slot = p.admit(&j, r.User)
	}
	p.board.occupy(&p.jobs[slot], p.now, j.end)
	p.begin(slot)
	return nil
}

func (p *Planner) newRunning(r *batch.Running, j *job) error {
	if slot, known := p.slots[r.ID]; known && p.jobs[slot].state == running {
		return jobError(ErrDuplicate, r.ID, "it is already running")
	}
	nodes, err := p.numbersOf(fmt.Sprintf("job %q", r.ID), r.Nodes)
	if err != nil {
		return err
	}
	if len(nodes) == 0 || r.End > p.now+batch.MaxDuration || !inRange(r.End) {
		return jobError(ErrInvalid, r.ID, "give it nodes, and an end within ten years")
	}
	shape, err := p.newShape(r.ID, &batch.Request{NodeCount: len(nodes), PerNode: r.PerNode, Exclusive: r.Exclusive})
	if err != nil {
		return err
	}
	*j = job{id: r.ID, submit: p.now, estimate: int32(max(r.End-p.now, 1)), spot: spot{start: p.now, end: max(r.End, p.now)}}
	pools, isPooled := p.board.(*pooled)
	for _, node := range nodes {
		c, idle := p.classOf[node], p.idleOn(node)
		if shape.room(c, idle) == 0 {
			return jobError(ErrInvalid, r.ID, fmt.Sprintf("it does not fit beside the other running jobs on node %q", p.names[node]))
		}
		j.parts = append(j.parts, part{node, 1})
	}
	if p.measure(j, shape, p.classOf[nodes[0]]); isPooled && len(nodes) == 1 && !r.Exclusive {
		j.pool = pools.pools[nodes[0]]
	} else {
		j.constraints = &constraints{shape: shape}
		p.byNode()
	}
	return nil
}

// idleOn is what running jobs leave of a node, by row.
func (p *Planner) idleOn(node int32) []int32 {
	if b, ok := p.board.(*pooled); ok {
		return []int32{b.pools[node].idle, 0}
	}
	return p.byNode().nodes[node].idle
}

// Finish reports that a running job has ended, early or late.
func (p *Planner) Finish(id string) error {
	slot, err := p.runningSlot(id)
	if err != nil {
		return err
	}
	j := &p.jobs[slot]
	p.predictor.observe(j, p.clusterOf(j).Work(p.now-j.start))
	p.stop(slot)
	p.forget(slot)
	return nil
}

// Extend changes when a running job is expected to end. The plan makes way for it, even at the cost of a promise.
func (p *Planner) Extend(id string, end int64) error {
	slot, err := p.runningSlot(id)
	if err != nil {
		return err
	}
	if end <= p.now || end > p.now+batch.MaxDuration {
		return jobError(ErrInvalid, id, fmt.Sprintf("its new end is %d; give a time after now, %d, and within ten years", end, p.now))
	}
	p.setEnd(slot, end)
	return nil
}

func (p *Planner) runningSlot(id string) (int32, error) {
	slot, known := p.slots[id]
	if !known || p.jobs[slot].state != running {
		return 0, jobError(ErrNotFound, id, "it is not running")
	}
	return slot, nil
}

func (p *Planner) clusterOf(j *job) batch.Cluster {
	if j.constraints == nil {
		return j.pool.Cluster
	}
	return p.clusters[p.classOf[j.parts[0].node].cluster]
}

// launch starts a job whose spot begins now.
func (p *Planner) launch(slot int32) {
	p.begin(slot)
	b := p.booking(&p.jobs[slot])
	b.Reason = batch.Ready
	p.started = append(p.started, b)
}

func (p *Planner) begin(slot int32) {
	j := &p.jobs[slot]
	j.state = running
	p.board.use(j, 1)
	p.running.Insert(queue.Entry{Key: j.end, Job: slot})
	p.charge(j, j.end-j.start)
}

func (p *Planner) stop(slot int32) {
	j := &p.jobs[slot]
	p.running.Remove(p.running.Find(j.end, slot))
	p.board.use(j, -1)
	if j.end > p.now {
		p.board.occupy(j, j.end, p.now)
	}
	p.charge(j, p.now-j.end)
}

func (p *Planner) setEnd(slot int32, end int64) {
	j := &p.jobs[slot]
	p.running.Remove(p.running.Find(j.end, slot))
	p.running.Insert(queue.Entry{Key: end, Job: slot})
	p.board.occupy(j, max(j.end, p.now), end)
	p.charge(j, end-j.end)
	j.end = end
}

// extendOverruns books more time for jobs that still run although they were booked to end by the given time.
// One that is booked to end now has until Dispatch to be reported.
func (p *Planner) extendOverruns(by int64) {
	const leastExtension = 60 // seconds; after that, each extension doubles the overrun
	for p.overdue(by) {
		slot := p.running.At(queue.Position{}).Job
		j := &p.jobs[slot]
		overrun := p.now - j.start - p.clusterOf(j).Duration(j.estimate)
		p.setEnd(slot, p.now+min(max(overrun, leastExtension), batch.MaxDuration))
	}
}

func (p *Planner) overdue(by int64) bool {
	return p.running.Len() > 0 && p.running.At(queue.Position{}).Key <= by
}
