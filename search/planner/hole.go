package planner

import "github.com/gridsched/gridsched/kernel/queue"

// fillHole books for now the jobs that fit the idle processors without touching any other booking, and reports whether
// there were any. Moving up does not reach them: they are deep in this plan, or planned on another cluster.
func (p *pool) fillHole() (moved bool) {
	if !p.opened {
		return false
	}
	p.opened = false
	if p.idle == 0 || p.planner.waiting() == 0 {
		return false
	}
	for _, source := range p.planner.pools {
		if (source != p || p.isDeep) && source.fits(p.idle) {
			moved = p.takeFrom(source) || moved
		}
	}
	return moved
}

// takeFrom goes down the hole's staircase, from its widest and shortest rectangle to its narrowest and longest.
func (p *pool) takeFrom(source *pool) (moved bool) {
	if !p.isDeep {
		p.settle()
	}
	for procs := p.idle; procs > 0; {
		until, then := p.shortage(procs)
		if slot, found := source.take(queue.Hole{Wide: procs, Short: p.Work(int64(until - p.now()))}, p); found {
			p.book(slot, p.now())
			moved = true
		} else {
			procs = then
		}
	}
	return moved
}

func (p *pool) shortage(procs int32) (time, free int32) {
	if p.isDeep {
		return p.ledger.Shortage(procs)
	}
	return p.filled.Shortage(procs)
}

// take removes the first job that fits the hole and is planned for later than now.
func (p *pool) take(hole queue.Hole, taker *pool) (slot int32, found bool) {
	if hole.Short == 0 {
		return 0, false
	}
	if p.isDeep {
		if p.deep.Len() == 0 {
			return 0, false
		}
		at, found := p.deep.FirstFit(p.deep.Find(p.planner.now+1, 0), hole)
		if !found {
			return 0, false
		}
		e := p.dequeue(at)
		p.release(e)
		p.loose = p.loose || p != taker
		return e.Job, true
	}
	for i, slot := range p.flat.slots {
		if p.flat.procs[i] <= hole.Wide && p.flat.starts[i] > p.now() && p.planner.jobs[slot].estimate <= hole.Short {
			p.flat.delete(i, i+1)
			p.loose, p.current = true, false
			return slot, true
		}
	}
	return 0, false
}
