package policy

import (
	"math"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// queueOrder ranks waiting jobs. Ties go to the earlier submission.
type queueOrder uint8

const (
	never queueOrder = iota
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

// waitQueue is the waiting jobs in a policy's order. Its backend has them in the order in which it backfills.
type waitQueue struct {
	order, backfillOrder queueOrder
	waiting              *queue.Queue
	backend              backend
	apart                bool // the backend keeps its candidates apart from waiting
	started              int64
	ruleOf               func(job int32) *batch.Rule // nil unless there are tiers
	arrivals             []waitStart                 // by area: the jobs that have not been found to starve, of which some have started
}

// waitStart is a job that began to wait at a time.
type waitStart struct {
	time, key int64
	job       int32
}

func newWaitQueue(g backend, order, backfillOrder queueOrder, simd asm.Mode) waitQueue {
	return waitQueue{order: order, backfillOrder: backfillOrder, waiting: &queue.Queue{SIMD: simd}, backend: g}
}

// entry ranks a job that is submitted now.
func (w *waitQueue) entry(grid Grid, job Job) queue.Entry {
	e := queue.Entry{Job: job.ID, Procs: job.Procs, Duration: job.Estimate}
	switch w.order {
	case byEstimate:
		e.Key = int64(job.Estimate)
	case byArea:
		e.Key = int64(job.Estimate) * int64(job.Procs)
	case byDueDate:
		e.Key = grid.Now() + dueFactor*int64(job.Estimate)
	case byClass:
		e.Key = classOf(job.Estimate)
	case byPriority: // a job's priority is l.started less its key
		e.Key = w.started - classPriority*(2-classOf(job.Estimate))
	}
	if w.ruleOf != nil {
		e.Key = w.tierKey(job.ID) + min(e.Key, tierStep/2-1)
	}
	return e
}

// tierKey lies in the middle of the keys of a job's tier.
func (w *waitQueue) tierKey(job int32) int64 {
	if w.ruleOf == nil {
		return 0
	}
	return -tierStep * int64(min(max(w.ruleOf(job).Tier, -batch.MaxTier), batch.MaxTier))
}

// join inserts a job that begins to wait now.
func (w *waitQueue) join(now int64, e queue.Entry) {
	w.insert(e)
	if w.order == byArea {
		w.arrivals = append(w.arrivals, waitStart{now, e.Key, e.Job})
	}
}

func (w *waitQueue) insert(e queue.Entry) {
	w.waiting.Insert(e)
	if w.apart {
		w.backend.addCandidate(w.asCandidate(e))
	}
}

// asCandidate ranks a waiting job for backfilling. Where the two orders differ, they are by arrival and by estimate.
func (w *waitQueue) asCandidate(e queue.Entry) queue.Entry {
	if w.backfillOrder != w.order {
		e.Key = w.tierKey(e.Job) + int64(e.Duration)
	}
	return e
}

func (w *waitQueue) first() queue.Entry { return w.waiting.At(queue.Position{}) }

func (w *waitQueue) removeFirst() { w.remove(queue.Position{}) }

func (w *waitQueue) remove(at queue.Position) {
	if w.apart {
		w.backend.removeCandidate(w.asCandidate(w.waiting.At(at)))
	}
	w.waiting.Remove(at)
}

// backfilled removes a job that the backend has taken from its own candidates.
func (w *waitQueue) backfilled(e queue.Entry) {
	if w.backfillOrder != w.order {
		e.Key = w.tierKey(e.Job)
	}
	w.waiting.Remove(w.waiting.Find(e.Key, e.Job))
}

// age ranks by arrival the jobs that starve or whose priority has reached the ceiling, and reports whether there were any.
func (w *waitQueue) age(now int64) (aged bool) {
	for ; len(w.arrivals) > 0 && now-w.arrivals[0].time >= starving; w.arrivals = w.arrivals[1:] {
		if at, waits := w.waiting.Locate(w.arrivals[0].key, w.arrivals[0].job); waits {
			w.putFirst(at)
			aged = true
		}
	}
	for w.order == byPriority && w.waiting.Len() > 0 {
		at, found := w.waiting.FirstFit(w.waiting.Find(atCeiling+1, 0), queue.Hole{Narrow: math.MaxInt32})
		if !found || w.started-w.waiting.At(at).Key < ceiling {
			break
		}
		w.putFirst(at)
		aged = true
	}
	return aged
}

func (w *waitQueue) putFirst(at queue.Position) {
	e := w.waiting.At(at)
	w.remove(at)
	e.Key = atCeiling
	if w.ruleOf != nil {
		e.Key = w.tierKey(e.Job) - tierStep/2
	}
	w.insert(e)
}
