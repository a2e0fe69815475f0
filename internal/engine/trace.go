package engine

import (
	"context"
	"slices"
	"time"

	"github.com/gridsched/gridsched/kernel/cpu"
)

// handOff is about what a parallel round costs beyond its tasks.
const handOff = 2 * time.Microsecond

// Trace times each task of the runs on one worker, and predicts from that how long they would take on more.
// It assumes that cores do not slow each other, and holds only under a budget of iterations. It serves one goroutine.
type Trace struct {
	workers []int
	saved   []time.Duration // by each of those numbers of workers
	tasks   time.Duration   // in rounds that more workers would share
	own     time.Duration   // spent on predicting
	inRound bool            // rounds within a task belong to it

	times, free []time.Duration
}

type traceKey struct{}

// NewTrace returns a trace that predicts for the given numbers of workers, and a context whose runs it records.
func NewTrace(ctx context.Context, workers ...int) (context.Context, *Trace) {
	t := &Trace{workers: workers, saved: make([]time.Duration, len(workers))}
	return context.WithValue(ctx, traceKey{}, t), t
}

// SpeedUps are the predictions for work that took so long in all, in the order of NewTrace's numbers.
func (t *Trace) SpeedUps(took time.Duration) []float64 {
	took -= t.own
	speedUps := make([]float64, len(t.saved))
	for i, saved := range t.saved {
		speedUps[i] = float64(took) / float64(took-saved)
	}
	return speedUps
}

// Serial is the share of that time which was outside any parallel round.
func (t *Trace) Serial(took time.Duration) float64 { return 1 - float64(t.tasks)/float64(took-t.own) }

// record runs a round's tasks in order, and then deals them out as each number of workers would claim them.
func (t *Trace) record(tasks int, nanoseconds int64, do func(worker, task int)) {
	t.inRound, t.times = true, t.times[:0]
	began := time.Now()
	var total time.Duration
	for task := range tasks {
		do(0, task)
		sofar := time.Since(began)
		t.times, total = append(t.times, sofar-total), sofar
	}
	for i, workers := range t.workers {
		t.saved[i] += total - t.deal(cpu.Tuning{Workers: workers}.Shards(tasks, nanoseconds))
	}
	t.inRound, t.tasks, t.own = false, t.tasks+total, t.own+time.Since(began)-total
}

// deal gives each task of the last round to the worker that is free first, and returns when the last one is done.
func (t *Trace) deal(workers int) time.Duration {
	t.free = append(t.free[:0], make([]time.Duration, workers)...)
	for _, took := range t.times {
		t.free[slices.Index(t.free, slices.Min(t.free))] += took
	}
	if workers == 1 {
		return t.free[0]
	}
	return slices.Max(t.free) + handOff
}
