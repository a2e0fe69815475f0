package policy

import (
	"math"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/queue"
)

// order ranks waiting jobs. Ties go to the earlier submission.
type order uint8

const (
	never order = iota
	byArrival
	byEstimate
	byDueDate  // the submission plus dueFactor times the estimate
	byClass    // short, normal and long, as the queues of a PBS site
	byPriority // which starts from the class, and rises with each job that starts meanwhile, up to a ceiling
	byKey      // that the caller gives
)

const (
	dueFactor              = 3
	shortClass, longClass  = 2 * 3600, 24 * 3600 // the longest estimate of a short job, and of a normal one
	classPriority, ceiling = 32, 96              // a class starts so much above the next longer one, and long jobs at 0
	atCeiling              = math.MinInt64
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

// line is the waiting jobs in a policy's order, and in the order in which it backfills.
type line struct {
	order, backfillOrder order
	waiting              *queue.Queue
	candidates           *queue.Queue // waiting itself if the orders agree; otherwise by estimate, and waiting by arrival
	started              int64
}

func newLine(order, backfillOrder order, simd asm.Mode) line {
	l := line{order: order, backfillOrder: backfillOrder, waiting: &queue.Queue{SIMD: simd}}
	if l.candidates = l.waiting; backfillOrder != never && backfillOrder != order {
		l.candidates = &queue.Queue{SIMD: simd}
	}
	return l
}

// entry ranks a job that is submitted now.
func (l *line) entry(grid Grid, job Job) queue.Entry {
	e := queue.Entry{Job: job.ID, Procs: job.Procs, Duration: job.Estimate}
	switch l.order {
	case byEstimate:
		e.Key = int64(job.Estimate)
	case byDueDate:
		e.Key = grid.Now() + dueFactor*int64(job.Estimate)
	case byClass:
		e.Key = classOf(job.Estimate)
	case byPriority: // a job's priority is l.started less its key
		e.Key = l.started - classPriority*(2-classOf(job.Estimate))
	}
	return e
}

func (l *line) insert(e queue.Entry) {
	if l.waiting.Insert(e); l.candidates != l.waiting {
		e.Key = int64(e.Duration)
		l.candidates.Insert(e)
	}
}

func (l *line) first() queue.Entry { return l.waiting.At(queue.Position{}) }

func (l *line) removeFirst() {
	if l.candidates != l.waiting {
		l.candidates.Remove(l.candidates.Find(int64(l.first().Duration), l.first().Job))
	}
	l.waiting.Remove(queue.Position{})
}

// removeCandidate returns the position from which a scan reaches the candidates after it.
func (l *line) removeCandidate(at queue.Position) queue.Position {
	if l.candidates != l.waiting {
		l.waiting.Remove(l.waiting.Find(0, l.candidates.At(at).Job))
	}
	return l.candidates.Remove(at)
}

// age ranks by arrival the jobs whose priority has reached the ceiling, and reports whether there were any.
func (l *line) age() (aged bool) {
	for l.order == byPriority && l.waiting.Len() > 0 {
		at, found := l.waiting.FirstFit(l.waiting.Find(atCeiling+1, 0), queue.Hole{Narrow: math.MaxInt32})
		if !found || l.started-l.waiting.At(at).Key < ceiling {
			break
		}
		e := l.waiting.At(at)
		l.waiting.Remove(at)
		e.Key, aged = atCeiling, true
		l.waiting.Insert(e)
	}
	return aged
}
