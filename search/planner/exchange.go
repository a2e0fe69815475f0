package planner

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/search"
)

const (
	victims = 3  // the most jobs that make way for one in a plain exchange
	window  = 32 // the most jobs at the front that are placed again behind one that starts now
)

// exchange is a move on the node board. Its jobs give up their spots, and take their earliest again in this order:
// first the job that should gain, and then those that make way.
type exchange struct {
	slots [1 + window]int32
	n     int
}

// exchanges is the space of the node board. It works on the board itself, so one worker evaluates every move.
type exchanges struct {
	tabu
	board        *placed
	curve        asm.Curve
	slots        []int32 // the jobs that are costed, by start as it was at first; the search moves the first of them
	last, chosen exchange
	proposals    int
	tried        []int32 // by startNow
	delta        [1]int64
	undo         []former // since the best plan
}

// former is the spot that a job had.
type former struct {
	slot int32
	spot spot
}

func (b *placed) contended() bool {
	b.settle()
	b.front = b.firstSlots(b.front[:0], 2*b.misses())
	return slices.ContainsFunc(b.front, func(slot int32) bool { return b.fitsIdle(&b.jobs[slot], false) })
}

func (b *placed) quickIterations() int64 {
	return 1 + int64(min(2*int(math.Sqrt(float64(b.order.Len()))), b.misses()))
}

func (b *placed) defaultIterations() int64 { return movesPerJob * int64(min(b.order.Len(), shortPlan)) }

func (b *placed) optimize(run *search.Run, effort int64) {
	const quick = 64 // a search of fewer moves looks at no more jobs than this
	b.settle()
	x, reach := &b.exchanges, b.order.Len()
	if effort > 0 && effort < quick {
		reach = quick
	}
	x.reset(b.Planner)
	x.slots = b.firstSlots(x.slots[:0], reach)
	var longest float32
	for _, slot := range x.slots {
		longest = max(longest, b.expectedWait(slot, b.jobs[slot].start))
	}
	x.board, x.curve, x.jobs = b, b.curve(longest), min(len(x.slots), 2*mostReach)
	x.proposals, x.tried = 0, x.tried[:0]
	initial := x.cost()
	run.Start(initial)
	x.search(run, x, initial, 1, x.patience(1, effort))
	x.restore(0)

	// The moves leave holes, which a short plan closes at once and a long one as events come.
	if best := x.cost(); best < initial && b.order.Len() <= min(shortPlan, int(min(effort, shortPlan))*jobMoves) && !run.Interrupted() {
		for _, slot := range b.firstSlots(nil, shortPlan) {
			b.moveUp(slot)
		}
		if cost := x.cost(); cost < best {
			run.Improve(cost)
		}
	}
}

func (x *exchanges) cost() (total float64) {
	for _, slot := range x.slots {
		total += float64(x.board.cost(slot, x.board.jobs[slot].start, &x.curve))
	}
	return total
}

// propose tries first, and then now and again, to start a job at once.
func (x *exchanges) propose() exchange {
	if x.proposals++; x.proposals <= aimedMoves || x.random.Below(16) == 0 {
		if e := x.startNow(); e.n > 0 {
			return e
		}
	}
	return x.makeWay()
}

// startNow puts a job that fits the idle room before the whole front of the plan: the most urgent that has not been tried.
func (x *exchanges) startNow() (e exchange) {
	b, most := x.board, float32(0)
	for _, slot := range x.slots[:min(x.jobs, 2*window)] {
		if j := &b.jobs[slot]; j.start > b.now && !slices.Contains(x.tried, slot) && b.readyAt(j) == b.now {
			if urgency := b.urgency(j, &x.curve); urgency > most && b.fitsIdle(j, false) {
				most, e.slots[0], e.n = urgency, slot, 1
			}
		}
	}
	if e.n == 0 {
		return e
	}
	x.tried = append(x.tried, e.slots[0])
	for other := range b.order.All {
		if e.n > b.misses() {
			break
		}
		if other.Job != e.slots[0] {
			e.slots[e.n], e.n = other.Job, e.n+1
		}
	}
	return e
}

// makeWay picks an urgent job, and jobs of little urgency that are planned earlier on nodes that it could use.
func (x *exchanges) makeWay() (e exchange) {
	b := x.board
	urgency := func(i int) float32 { return b.urgency(&b.jobs[x.slots[i]], &x.curve) }
	at := x.early(x.jobs)
	if other := x.early(x.jobs); urgency(other) > urgency(at) {
		at = other
	}
	j := &b.jobs[x.slots[at]]
	e.slots[0], e.n = x.slots[at], 1
	inTheWay := func(i int) bool {
		other := &b.jobs[x.slots[i]]
		return other.start < j.start && other.start < other.promise && !slices.Contains(e.slots[:e.n], x.slots[i]) &&
			slices.Contains(j.shape.classes, b.classOf[other.parts[0].node])
	}
	victim := -1
	for range 8 {
		if i := x.early(min(at+8, x.jobs)); inTheWay(i) && (victim < 0 || x.random.Below(4) > 0 && urgency(i) < urgency(victim)) {
			victim = i
		}
	}
	// Its neighbours in time join the first until they free about as much as the job needs, or by chance.
	for i, freed := victim, 0.0; victim >= 0 && i < min(victim+16, x.jobs) && e.n <= victims; i++ {
		if inTheWay(i) && (freed < j.share || x.random.Below(8) == 0) {
			e.slots[e.n], e.n, freed = x.slots[i], e.n+1, freed+b.jobs[x.slots[i]].share
		}
	}
	return e
}

// make carries out an exchange and returns the change in cost. If that is inadmissible, the caller must restore the board.
func (x *exchanges) make(e *exchange, bound int64) (delta int64) {
	b, slots, mark := x.board, e.slots[:e.n], len(x.undo)
	for _, slot := range slots {
		x.undo = append(x.undo, former{slot, b.jobs[slot].spot})
		b.unbook(slot)
		b.jobs[slot].parts = nil
	}
	for i, slot := range slots {
		j := &b.jobs[slot]
		old, by := x.undo[mark+i].spot.start, max(j.promise, j.start)
		if i == 0 {
			by = old - 1
		}
		spot, found := b.earliest(j, b.readyAt(j), by)
		if !found {
			return inadmissible
		}
		j.spot = spot
		b.book(slot)
		if delta += b.cost(slot, j.start, &x.curve) - b.cost(slot, old, &x.curve); delta >= bound {
			return inadmissible
		}
	}
	breaksOrder := func(f former) bool {
		j := &b.jobs[f.slot]
		return j.start < b.readyAt(j) || j.end > b.dueBy(j, f.spot)
	}
	if delta == 0 || slices.ContainsFunc(x.undo[mark:], breaksOrder) {
		return inadmissible
	}
	return delta
}

// restore undoes the changes from mark on, latest first. A job with no parts is off the board.
func (x *exchanges) restore(mark int) {
	b := x.board
	for _, f := range slices.Backward(x.undo[mark:]) {
		j := &b.jobs[f.slot]
		if j.parts != nil {
			b.unbook(f.slot)
		}
		j.spot = f.spot
		b.book(f.slot)
	}
	x.undo = x.undo[:mark]
}

func (x *exchanges) round(_ *search.Run, _ int, bound int64) []int64 {
	mark := len(x.undo)
	x.last = x.propose()
	x.delta[0] = x.make(&x.last, bound)
	x.restore(mark)
	return x.delta[:]
}

func (x *exchanges) forbidden(int) bool {
	return slices.ContainsFunc(x.last.slots[:x.last.n], func(slot int32) bool { return x.memory.Forbidden(int(slot)) })
}

func (x *exchanges) choose(int) { x.chosen = x.last }

func (x *exchanges) apply() {
	x.forbid(x.chosen.slots[0])
	x.make(&x.chosen, inadmissible)
}

func (x *exchanges) keep() { x.undo = x.undo[:0] }
