package planner

import (
	"iter"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// pooled is the board for plain jobs on pools of one resource.
type pooled struct {
	*Planner
	pools  []*pool
	widest int32
	lines  lines
}

func newPooled(p *Planner) *pooled {
	b := &pooled{Planner: p}
	for i, c := range p.clusters {
		c.Procs = p.classOf[i].capacity[0]
		b.pools, b.widest = append(b.pools, newPool(b, c, i)), max(b.widest, c.Procs)
	}
	return b
}

func (b *pooled) advance(rebase bool) {
	for _, pool := range b.pools {
		pool.advance(rebase)
	}
}

func (b *pooled) settled() bool {
	return !slices.ContainsFunc(b.pools, func(p *pool) bool { return p.loose || p.upset })
}

func (b *pooled) settle() {
	for _, pool := range b.pools {
		pool.settle()
	}
}

func (b *pooled) find(j *job) bool {
	start := int32(math.MaxInt32)
	for _, pool := range b.pools {
		if j.procs > pool.Procs {
			continue
		}
		if gap, found := pool.gap(j.procs, pool.duration(j.estimate)); found && (gap < start || gap == start && pool.Speed > j.pool.Speed) {
			j.pool, start = pool, gap
		}
	}
	if j.pool != nil {
		j.pool.assign(j, b.absolute(start))
	}
	return j.pool != nil
}

func (b *pooled) book(slot int32) { b.jobs[slot].pool.book(slot, b.relative(b.jobs[slot].start)) }

func (b *pooled) cancel(slot int32) {
	j := &b.jobs[slot]
	pool := j.pool
	if pool.isDeep {
		pool.release(pool.dequeue(pool.deep.Find(j.start, slot)))
	} else {
		i := slices.Index(pool.flat.slots, slot)
		pool.flat.delete(i, i+1)
	}
	pool.loose, pool.opened, pool.current = true, true, false
}

func (b *pooled) occupy(j *job, from, to int64) {
	pool := j.pool
	if pool.current = false; from < to {
		pool.ledger.Add(b.relative(from), b.relative(to), -j.procs)
		pool.upset = true
	} else {
		pool.ledger.Add(b.relative(to), b.relative(from), j.procs)
		pool.loose, pool.opened = true, true
	}
}

func (b *pooled) use(j *job, sign int32) {
	j.pool.idle -= sign * j.procs
	j.pool.running += int(sign)
	j.pool.opened = j.pool.opened || sign < 0
}

func (b *pooled) dispatch() {
	for again := true; again; {
		again = false
		for _, pool := range b.pools {
			pool.startDue()
		}
		for _, pool := range b.pools {
			again = pool.fillHole() || again
		}
	}
}

func (b *pooled) firstStart() int64 {
	start := int64(math.MaxInt64)
	for _, pool := range b.pools {
		start = min(start, pool.firstStart())
	}
	return start
}

func (b *pooled) booked() iter.Seq[int32] {
	var slots []int32
	for _, pool := range b.pools {
		for i, slot := range pool.flat.slots {
			pool.assign(&b.jobs[slot], b.absolute(pool.flat.starts[i]))
		}
		slots = append(slots, pool.flat.slots...)
		for e := range pool.deep.All {
			slots = append(slots, e.Job)
		}
	}
	return slices.Values(slots)
}

func (b *pooled) obstacle(j *job) batch.Reason {
	if slices.ContainsFunc(b.pools, func(p *pool) bool { return j.procs <= p.idle }) {
		return batch.ForPriority
	}
	return batch.ForResources
}

func (b *pooled) room(int64) (most int64) {
	for _, pool := range b.pools {
		most = max(most, int64(pool.idle))
	}
	return most
}

func (b *pooled) clone(p *Planner) board {
	c := &pooled{Planner: p, widest: b.widest}
	for _, old := range b.pools {
		pool := new(*old)
		pool.planner, pool.ledger, pool.deep, pool.urgent = c, old.ledger.Clone(), old.deep.Clone(), slices.Clone(old.urgent)
		pool.flat, pool.filled, pool.moving = order{}, timeline.Timeline{}, nil
		pool.flat.set(&old.flat)
		pool.filled.Copy(&old.filled)
		c.pools = append(c.pools, pool)
	}
	for i := range p.jobs {
		if j := &p.jobs[i]; j.pool != nil {
			j.pool = c.pools[j.pool.index]
		}
	}
	return c
}

// byNode returns the node board, to which it first moves every job if they are on the pooled one.
func (p *Planner) byNode() *placed {
	old, isPooled := p.board.(*pooled)
	if !isPooled {
		b, _ := p.board.(*placed)
		return b
	}
	old.settle()
	waiting, b := old.booked(), newPlaced(p)
	p.board = b
	for i := range p.jobs {
		j := &p.jobs[i]
		if j.state == finished {
			continue
		}
		request := batch.Request{PerNode: batch.Resources{p.resources[0]: int64(j.procs)}}
		shape, _ := p.newShape(j.id, &request) // it was admitted, so it is valid and fits
		_ = p.chooseClasses(j.id, &request, shape)
		j.constraints, j.parts, j.pool = &constraints{shape: shape, earliest: math.MinInt64}, []part{{int32(j.pool.index), 1}}, nil
		if j.state == running {
			b.hold(j)
			b.use(j, 1)
		}
	}
	for slot := range waiting {
		b.book(slot)
	}
	return b
}
