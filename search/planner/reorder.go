package planner

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/asm"
)

// urgentMisses is how many of the most urgent jobs an event tries to move up, besides those that it starts.
const urgentMisses = 4

// ranked is a job in the order of urgency that the last reorder found.
type ranked struct {
	id          string
	slot, index int32 // index is its place in moving at that time
	urgency     float32
}

// reorder is the one move that is big enough for a deep plan. It pushes every job in moving as late as its promise
// allows, and then pulls each to its earliest gap in order of urgency. Each step sees every other booking,
// so no promise can break.
func (p *pool) reorder() {
	planner := p.planner
	p.oldest = planner.now
	for i := range slices.Backward(p.moving) {
		e := &p.moving[i]
		j := &planner.jobs[e.Job]
		if p.oldest = min(p.oldest, j.submit); j.promise > e.Key {
			p.release(*e)
			e.Key = max(e.Key, planner.absolute(p.ledger.LastGap(e.Procs, p.duration(e.Duration), planner.relative(j.promise))))
			p.hold(*e)
		}
	}

	curve := planner.curve(float32(planner.now - p.oldest))
	p.urgent = p.urgent[:0]
	for i, e := range p.moving {
		j := &planner.jobs[e.Job]
		p.urgent = append(p.urgent, ranked{j.id, e.Job, int32(i), planner.urgency(j, &curve)})
	}
	slices.SortFunc(p.urgent, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.urgency, a.urgency), int(a.index-b.index)) })
	for _, r := range p.urgent {
		e := &p.moving[r.index]
		p.release(*e)
		p.place(e, p.now())
	}
	p.nextUrgent = 0
	sortByStart(p.moving)
}

// tryReorder returns the cost of a deep plan before and after a reorder, which it makes only if allowed and keeps
// only if it is cheaper.
func (p *pool) tryReorder(curve *asm.Curve, allowed bool) (before, after float64) {
	cost := func() (total float64) {
		for _, e := range p.moving {
			total += float64(p.planner.cost(e.Job, e.Key, curve))
		}
		return total
	}
	p.takeAll()
	defer p.putAll()
	if before = cost(); !allowed {
		return before, before
	}
	old := slices.Clone(p.moving)
	p.reorder()
	if p.moveAllUp(); cost() < before {
		return before, cost()
	}
	for _, e := range p.moving {
		p.release(e)
	}
	for _, e := range old {
		p.hold(e)
	}
	copy(p.moving, old)
	return before, before
}

// compressUrgent offers new room to the most urgent jobs first. Without it, the room that one job of an array leaves
// goes to whatever is planned earliest, and not to the next job of the array.
func (p *pool) compressUrgent() {
	for i, misses := p.nextUrgent, 0; i < len(p.urgent) && misses < urgentMisses; i++ {
		r := p.urgent[i]
		j := &p.planner.jobs[r.slot]
		if j.id != r.id || j.state != waiting || j.pool != p || j.start == p.planner.now {
			copy(p.urgent[p.nextUrgent+1:], p.urgent[p.nextUrgent:i])
			p.nextUrgent++
			continue
		}
		e := p.entry(r.slot, j.start)
		p.release(e)
		if p.place(&e, p.now()); e.Key != j.start {
			p.deep.Remove(p.deep.Find(j.start, r.slot))
			p.enqueue(e)
		}
		if e.Key != p.planner.now {
			misses++
		}
	}
}
