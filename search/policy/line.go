package policy

import (
	"math"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// order ranks waiting jobs. Ties go to the earlier submission.
type order uint8

const (
	never order = iota
	byArrival
	byEstimate
	byArea     // processors times estimate, but by arrival ahead of all others after a wait of starving
	byDueDate  // the submission plus dueFactor times the estimate
	byClass    // short, normal and long, as the queues of a PBS site
	byPriority // which starts from the class, and rises with each job that starts meanwhile, up to a ceiling
	byKey      // that the caller gives
)

const (
	dueFactor              = 3
	shortClass, longClass  = 2 * 3600, 24 * 3600 // the longest estimate of a short job, and of a normal one
	classPriority, ceiling = 32, 96              // a class starts so much above the next longer one, and long jobs at 0
	starving               = 200_000             // seconds
	atCeiling              = math.MinInt64
	tierStep               = 1 << 46 // between the keys of two tiers; only an area beyond all real ones is cut to keep within it
)

func classOf(estimate int32) int64 {
	switch {
	case estimate <= shortClass:
		return 0
	case estimate <= longClass:
		return 1
	}
	return 2
}

// line is the waiting jobs in a policy's order. Its ground has them in the order in which it backfills.
type line struct {
	order, backfillOrder order
	waiting              *queue.Queue
	ground               ground
	apart                bool // the ground keeps its candidates apart from waiting
	started              int64
	ruleOf               func(job int32) *batch.Rule // nil unless there are tiers
	arrivals             []joining                   // by area: the jobs that have not been found to starve, of which some have started
}

// joining is a job that began to wait at a time.
type joining struct {
	time, key int64
	job       int32
}

func newLine(g ground, order, backfillOrder order, simd asm.Mode) line {
	return line{order: order, backfillOrder: backfillOrder, waiting: &queue.Queue{SIMD: simd}, ground: g}
}

// entry ranks a job that is submitted now.
func (l *line) entry(grid Grid, job Job) queue.Entry {
	e := queue.Entry{Job: job.ID, Procs: job.Procs, Duration: job.Estimate}
	switch l.order {
	case byEstimate:
		e.Key = int64(job.Estimate)
	case byArea:
		e.Key = int64(job.Estimate) * int64(job.Procs)
	case byDueDate:
		e.Key = grid.Now() + dueFactor*int64(job.Estimate)
	case byClass:
		e.Key = classOf(job.Estimate)
	case byPriority: // a job's priority is l.started less its key
		e.Key = l.started - classPriority*(2-classOf(job.Estimate))
	}
	if l.ruleOf != nil {
		e.Key = l.tierKey(job.ID) + min(e.Key, tierStep/2-1)
	}
	return e
}

// tierKey lies in the middle of the keys of a job's tier.
func (l *line) tierKey(job int32) int64 {
	if l.ruleOf == nil {
		return 0
	}
	return -tierStep * int64(min(max(l.ruleOf(job).Tier, -batch.MaxTier), batch.MaxTier))
}

// join inserts a job that begins to wait now.
func (l *line) join(now int64, e queue.Entry) {
	l.insert(e)
	if l.order == byArea {
		l.arrivals = append(l.arrivals, joining{now, e.Key, e.Job})
	}
}

func (l *line) insert(e queue.Entry) {
	l.waiting.Insert(e)
	if l.apart {
		l.ground.addCandidate(l.asCandidate(e))
	}
}

// asCandidate ranks a waiting job for backfilling. Where the two orders differ, they are by arrival and by estimate.
func (l *line) asCandidate(e queue.Entry) queue.Entry {
	if l.backfillOrder != l.order {
		e.Key = l.tierKey(e.Job) + int64(e.Duration)
	}
	return e
}

func (l *line) first() queue.Entry { return l.waiting.At(queue.Position{}) }

func (l *line) removeFirst() { l.remove(queue.Position{}) }

func (l *line) remove(at queue.Position) {
	if l.apart {
		l.ground.removeCandidate(l.asCandidate(l.waiting.At(at)))
	}
	l.waiting.Remove(at)
}

// backfilled removes a job that the ground has taken from its own candidates.
func (l *line) backfilled(e queue.Entry) {
	if l.backfillOrder != l.order {
		e.Key = l.tierKey(e.Job)
	}
	l.waiting.Remove(l.waiting.Find(e.Key, e.Job))
}

// age ranks by arrival the jobs that starve or whose priority has reached the ceiling, and reports whether there were any.
func (l *line) age(now int64) (aged bool) {
	for ; len(l.arrivals) > 0 && now-l.arrivals[0].time >= starving; l.arrivals = l.arrivals[1:] {
		if at, waits := l.waiting.Locate(l.arrivals[0].key, l.arrivals[0].job); waits {
			l.putFirst(at)
			aged = true
		}
	}
	for l.order == byPriority && l.waiting.Len() > 0 {
		at, found := l.waiting.FirstFit(l.waiting.Find(atCeiling+1, 0), queue.Hole{Narrow: math.MaxInt32})
		if !found || l.started-l.waiting.At(at).Key < ceiling {
			break
		}
		l.putFirst(at)
		aged = true
	}
	return aged
}

func (l *line) putFirst(at queue.Position) {
	e := l.waiting.At(at)
	l.remove(at)
	e.Key = atCeiling
	if l.ruleOf != nil {
		e.Key = l.tierKey(e.Job) - tierStep/2
	}
	l.insert(e)
}
