package smooth

import (
	"math"
	"math/bits"
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// begin clears what a sweep is about to find.
func (d *direction) begin() {
	vertices := d.vertices[:len(d.blank)]
	for op, blank := range d.blank {
		n := &vertices[op]
		n.ready, n.key, n.waiting = blank.ready, blank.key, blank.waiting
	}
}

// pass ends op, which follows a swept vertex on its machine, and tells those that wait for it. Its key becomes no
// greater than the given one.
func (d *direction) pass(op int32, setup, duration, key int64) {
	vertices := d.vertices
	n := &vertices[op]
	pred := &vertices[n.machine]
	reach := soft(n.ready, pred.reach+setup) + duration
	key = min(key, n.key, pred.key)
	n.reach, n.key, n.waiting = reach, key, swept
	for _, next := range d.onward.Of(op) {
		n = &vertices[next]
		n.ready, n.key = soft(n.ready, reach), min(n.key, key)
		n.waiting--
	}
}

// follow is a sweep without moves.
func (g *Graph) follow(in *direction) {
	in.begin()
	for _, op := range g.order {
		in.pass(op, g.setupOf(in, op), g.tasks[op].duration, 0)
	}
	slices.Reverse(g.order)
}

// sweep is written for the way forward. Each operation may go to another machine, and then lets those behind it go first
// for as long as that is better, give or take the noise.
func (g *Graph) sweep(in, out *direction) {
	in.begin()
	g.rewind()
	heads, tails, tasks := in.vertices, out.vertices, g.tasks
	left := len(g.emitted)
	for _, op := range g.order {
		if heads[op].waiting == swept {
			continue
		}
		if g.Flexible {
			g.transfer(in, tails, op)
		}
		for {
			passed := op
			if next := tails[op].machine; heads[next].waiting == 0 && g.gainsBySwap(in, tails, op, next) {
				link(heads, tails, heads[op].machine, next)
				link(heads, tails, op, tails[next].machine)
				link(heads, tails, next, op)
				passed = next
			}
			var setup int64
			if g.setupClasses != nil { // which spares a plain shop the call
				setup = g.setupOf(in, passed)
			}
			in.pass(passed, setup, tasks[passed].duration, tails[passed].reach)
			left--
			g.emitted[left] = passed
			if passed == op {
				break
			}
		}
		g.lasts[tasks[op].machine] = op
	}
	g.reorder(heads[:g.Len()])
}

// draw returns 32 random bits.
func (g *Graph) draw() uint64 {
	const multiplier, increment = 6364136223846793005, 1442695040888963407 // Knuth's
	g.randomBits = g.randomBits*multiplier + increment
	return g.randomBits >> 32
}

// gains decides on a move by how much it changes the soft length of the paths that it touches.
func (g *Graph) gains(change int64) bool {
	return change*one < int64(logistic[g.draw()*entries>>32])*g.noise
}

// gainsBySwap judges whether v, which is ready, should go before u. What both orders share is left out of the sums.
func (g *Graph) gainsBySwap(in *direction, tails []vertex, u, v int32) bool {
	if g.setupClasses != nil {
		return g.gainsWithSetups(in, tails, u, v)
	}
	heads := in.vertices
	enter, leave := heads[heads[u].machine].reach, tails[tails[v].machine].reach
	uReady, vReady, uKept, vKept := heads[u].ready, heads[v].ready, int64(g.tasks[u].kept), int64(g.tasks[v].kept)
	return g.gains(
		soft(soft(enter+vKept, vReady)+tails[u].ready, vReady+leave+uKept) -
			soft(soft(enter+uKept, uReady)+tails[v].ready, uReady+leave+vKept))
}

// A transfer is judged with less noise than a swap, and the work that it adds counts beyond the paths that it lengthens:
// it delays others sooner or later. Busy shops did best with 3 times the work, and those with time to spare with 1.
const transferCalm, thriftHalves = 5, 3

// transfer may take op, which is first among what is left of its machine, to that place on another.
func (g *Graph) transfer(in *direction, tails []vertex, op int32) {
	heads, choices, own := in.vertices, g.Choices(op), g.tasks[op].machine
	lot := g.draw() * uint64(len(choices))
	c := &choices[lot>>32]
	machine := c.From + int32(lot&math.MaxUint32*uint64(c.To-c.From)>>32)
	if machine == own || g.decoder != nil && g.Fixed(op) != shop.Unplanned {
		return
	}
	pred, succ, newPred := heads[op].machine, tails[op].machine, g.lasts[machine]
	newSucc, was, duration := tails[newPred].machine, g.tasks[op].duration, g.scaledOn(machine, c.Duration)
	var here, there setups
	if g.setupClasses != nil {
		here, there = g.setupsAround(in, own, pred, g.setupClasses[op], succ), g.setupsAround(in, machine, newPred, setupClass{c.Setup, c.Family}, newSucc)
	}
	through := func(pred, succ int32, duration int64, s setups) int64 {
		return soft(heads[pred].reach+s.before, heads[op].ready) + duration + soft(tails[op].ready, s.after+tails[succ].reach)
	}
	past := func(pred, succ int32, s setups) int64 { return heads[pred].reach + s.without + tails[succ].reach }
	change := soft(through(newPred, newSucc, duration, there), past(pred, succ, here)) - soft(through(pred, succ, was, here), past(newPred, newSucc, there))
	work := ((duration+there.added())*g.Scarcity[machine] - (was+here.added())*g.Scarcity[own]) / graph.FullScarcity
	if g.gains(transferCalm * (change + work*thriftHalves/2)) {
		link(heads, tails, pred, succ)
		link(heads, tails, newPred, op)
		link(heads, tails, op, newSucc)
		g.assign(op, machine, c)
	}
}

// reorder lists the operations for the way back, by how early they end in that direction, so that whatever could pass
// an operation is ready by its turn. The keys never rise along an arc, and the sort is stable, so the order is topological.
func (g *Graph) reorder(vertices []vertex) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for i := range vertices {
		least, most = min(least, vertices[i].key), max(most, vertices[i].key)
	}
	buckets := g.buckets
	shift := uint(bits.Len64(uint64(most-least)/uint64(len(buckets)-1))) & 63
	clear(buckets)
	for i := range vertices {
		buckets[(vertices[i].key-least)>>shift+1]++
	}
	var sum int32
	for i, count := range buckets {
		sum += count
		buckets[i] = sum
	}
	for _, op := range g.emitted {
		next := &buckets[(vertices[op].key-least)>>shift]
		g.order[*next] = op
		*next++
	}
}
