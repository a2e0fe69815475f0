package planner

import (
	"math"

	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/search"
)

// leastReach is the fewest jobs that a search takes from the front of a deep plan. It takes all of a flat one.
const leastReach = 32

func (b *pooled) defaultIterations() int64 {
	return int64(max(movesPerJob*min(b.waiting(), mostReach), jobMoves*b.waiting()))
}

// optimize first tries the whole plan in order of urgency, if the budget can serve every job.
func (b *pooled) optimize(run *search.Run, effort int64) {
	for _, pool := range b.pools {
		if pool.upset || pool.isDeep {
			pool.settle()
		}
	}
	reach := int(min(max(effort/jobMoves, leastReach), mostReach))
	if effort == 0 || b.waiting() > leastReach && effort/jobMoves >= int64(b.waiting()) {
		b.optimizeWhole(run, reach, effort)
	} else {
		b.flattenFront(reach)
		b.lines.load(b, b.curve(b.longestWait()))
		run.Start(float64(b.lines.cost()))
		b.lines.improve(run, effort, float64(b.lines.cost()))
	}
	b.store()
}

func (b *pooled) optimizeWhole(run *search.Run, reach int, effort int64) {
	var longest float32
	for _, pool := range b.pools {
		pool.settle()
		pool.deepen()
		for e := range pool.deep.All {
			longest = max(longest, b.expectedWait(e.Job, e.Key))
		}
	}
	curve := b.curve(longest)
	var initial, reordered float64
	for _, pool := range b.pools {
		before, after := pool.tryReorder(&curve, !run.Stopped())
		initial, reordered = initial+before, reordered+after
	}
	b.flattenFront(reach)
	b.lines.load(b, curve)
	run.Start(initial)
	if reordered < initial {
		run.Improve(reordered)
	}
	b.lines.improve(run, effort, reordered)
}

func (b *pooled) contended() bool {
	idle := int32(b.room(b.now))
	for _, pool := range b.pools {
		if pool.fits(idle) {
			return true
		}
	}
	return false
}

func (b *pooled) quickIterations() int64 {
	const flatMoves, deepMoves = 5.5, 8 // a deep move costs more, and reorder does most of the work there
	flat, deep := 0, int64(0)
	for _, pool := range b.pools {
		if pool.isDeep {
			deep = deepMoves
		}
		flat += pool.flat.len()
	}
	return max(1, int64(flatMoves*math.Sqrt(float64(flat)))+deep)
}

func (b *pooled) flattenFront(reach int) {
	for _, pool := range b.pools {
		pool.flatten(min(reach, pool.deep.Len()))
	}
}

// longestWait is the longest wait that a flat job can expect, or that a deep one has had.
func (b *pooled) longestWait() (longest float32) {
	for _, pool := range b.pools {
		if pool.deep.Len() > 0 {
			longest = max(longest, float32(b.now-min(pool.oldest, b.now)))
		}
		for i, slot := range pool.flat.slots {
			longest = max(longest, b.expectedWait(slot, b.absolute(pool.flat.starts[i])))
		}
	}
	return longest
}

// searchEnd is the time by which a searched job must end. Behind the front of a deep plan there is no room to speak of.
func (p *pool) searchEnd() (end int32) {
	if p.deep.Len() == 0 {
		return timeline.Forever
	}
	for i, start := range p.flat.starts {
		end = max(end, start+min(p.flat.durations[i], timeline.Forever-start))
	}
	return end
}

// store returns each pool, which has been given the best order, to its usual form.
func (b *pooled) store() {
	for i := range b.lines.lines {
		pool := b.lines.lines[i].pool
		pool.flat.sort(0)
		pool.loose, pool.current, pool.opened = false, false, true
		for _, slot := range pool.flat.slots {
			b.jobs[slot].pool = pool
		}
		if pool.isDeep {
			pool.deepen()
		}
	}
}
