package planner

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/kernel/queue"
)

// The work that one event may cause in a deep plan, in jobs. Larger values bought little on the RICC log.
const (
	eventCredit = 12 // towards a pass over the whole plan
	frontMisses = 4  // from the front, past the last that could start now
)

// deepen books the flat jobs in the ledger.
func (p *pool) deepen() {
	for i, slot := range slices.Backward(p.flat.slots) {
		e := p.entry(slot, p.planner.absolute(p.flat.starts[i]))
		p.hold(e)
		p.enqueue(e)
	}
	p.flat.delete(0, p.flat.len())
	p.isDeep, p.current = true, false
}

// flatten takes the first n deep jobs out of the ledger.
func (p *pool) flatten(n int) {
	for range n {
		e := p.dequeue(queue.Position{})
		p.release(e)
		p.flat.append(e.Job, e.Procs, p.duration(e.Duration), p.planner.relative(e.Key))
	}
}

// compress moves deep jobs up. It takes the most urgent and the earliest each time, and the whole plan when enough
// credit has built up, so the work for an event stays the same however many jobs wait.
func (p *pool) compress() {
	p.credit += eventCredit
	if n := int64(p.deep.Len()); p.credit >= n+n*n>>14 { // the search for a gap lengthens with the plan
		p.compressAll()
		return
	}
	p.compressUrgent()
	p.moving = p.moving[:0]
	for misses := 0; misses < frontMisses && p.deep.Len() > 0; misses++ {
		p.moving = append(p.moving, p.dequeue(queue.Position{}))
		if p.moveUp(len(p.moving)-1) == p.planner.now {
			misses = -1
		}
	}
	for _, e := range slices.Backward(p.moving) {
		p.enqueue(e)
	}
}

func (p *pool) compressAll() {
	p.takeAll()
	if p.planner.options.Objective != (Objective{}) {
		p.reorder()
	}
	p.moveAllUp()
	p.putAll()
}

func (p *pool) moveAllUp() {
	p.credit = 0
	for i := range p.moving {
		p.moveUp(i)
	}
}

// replan books every waiting job afresh in order of start. Unlike compress, it may delay them.
func (p *pool) replan() {
	p.deepen()
	p.takeAll()
	for _, e := range p.moving {
		p.release(e)
	}
	for i := range p.moving {
		p.place(&p.moving[i], p.now())
	}
	p.putAll()
	p.upset, p.opened = false, true
}

// moveUp gives moving[i] its earliest gap, and returns its start. The job before it has just had the same.
func (p *pool) moveUp(i int) int64 {
	e, from := &p.moving[i], p.now()
	// A job that is no narrower and no shorter than the one before cannot start earlier.
	if before := &p.moving[max(i-1, 0)]; i > 0 && before.Procs <= e.Procs && before.Duration <= e.Duration && before.Key <= e.Key {
		if before.Key == e.Key {
			return e.Key
		}
		from = p.planner.relative(before.Key)
	}
	p.release(*e)
	p.place(e, from)
	return e.Key
}

// place books a job that holds no time in its earliest gap from a given time on.
func (p *pool) place(e *queue.Entry, from int32) {
	start, _ := p.ledger.Gap(e.Procs, p.duration(e.Duration), from) // only an overrun can push it past Forever
	e.Key = p.planner.absolute(start)
	p.hold(*e)
}

func (p *pool) hold(e queue.Entry) { p.add(e, -e.Procs) }

func (p *pool) release(e queue.Entry) { p.add(e, e.Procs) }

func (p *pool) add(e queue.Entry, procs int32) {
	p.ledger.Add(p.planner.relative(e.Key), p.planner.relative(e.Key+p.Duration(e.Duration)), procs)
}

func (p *pool) entry(slot int32, start int64) queue.Entry {
	j := &p.planner.jobs[slot]
	return queue.Entry{Key: start, Job: slot, Procs: j.procs, Duration: j.estimate}
}

func (p *pool) enqueue(e queue.Entry) {
	p.assign(&p.planner.jobs[e.Job], e.Key)
	p.deep.Insert(e)
}

func (p *pool) dequeue(at queue.Position) queue.Entry {
	e := p.deep.At(at)
	p.deep.Remove(at)
	return e
}

// takeAll empties the deep queue into moving. The jobs keep their time in the ledger.
func (p *pool) takeAll() {
	p.moving = slices.AppendSeq(p.moving[:0], p.deep.All)
	p.deep.Clear()
}

func (p *pool) putAll() {
	sortByStart(p.moving)
	for _, e := range p.moving {
		p.enqueue(e)
	}
}

func sortByStart(jobs []queue.Entry) {
	slices.SortFunc(jobs, func(a, b queue.Entry) int {
		if a.Key != b.Key {
			return cmp.Compare(a.Key, b.Key)
		}
		return int(a.Job - b.Job)
	})
}
