package engine

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gridsched/gridsched/kernel/cpu"
)

// helpers are the goroutines that help one run. They linger between rounds, since waking a sleeping thread takes as long
// as a short round does.
type helpers struct {
	current   atomic.Pointer[taskRound]
	dismissed atomic.Bool
	_         cpu.Pad
	present   []*atomic.Bool // by worker, less one
	running   sync.WaitGroup
}

// taskRound is tasks that workers claim in order.
type taskRound struct {
	do             func(worker, task int)
	workers, tasks int
	finished       chan struct{}
	_              cpu.Pad
	claimed        atomic.Int64
	_              cpu.Pad
	done           atomic.Int64
}

// run works on a round as worker 0. It does not wait for helpers that come too late to claim a task.
func (h *helpers) run(r *taskRound) {
	h.current.Store(r)
	for worker := 1; worker < r.workers; worker++ {
		if worker > len(h.present) {
			h.present = append(h.present, new(atomic.Bool))
		}
		if present := h.present[worker-1]; present.CompareAndSwap(false, true) {
			h.running.Go(func() { h.help(worker, present) })
		}
	}
	r.work(0)
	if !linger(func() bool { return r.done.Load() == int64(r.tasks) }) {
		<-r.finished
	}
}

// help joins each round until none has come for a while.
func (h *helpers) help(worker int, present *atomic.Bool) {
	for !h.dismissed.Load() {
		last := h.current.Load()
		if worker < last.workers {
			last.work(worker)
		}
		if linger(func() bool { return h.current.Load() != last || h.dismissed.Load() }) {
			continue
		}
		present.Store(false)
		if h.current.Load() == last || !present.CompareAndSwap(false, true) {
			return // no round has begun that counts on this goroutine
		}
	}
}

// dismiss returns once the helpers have.
func (h *helpers) dismiss() {
	h.dismissed.Store(true)
	h.running.Wait()
}

func (r *taskRound) work(worker int) {
	var done int64
	for task := int(r.claimed.Add(1)) - 1; task < r.tasks; task = int(r.claimed.Add(1)) - 1 {
		r.do(worker, task)
		done++
	}
	if done > 0 && r.done.Add(done) == int64(r.tasks) {
		close(r.finished)
	}
}

// linger waits about a millisecond for a condition, and lets other goroutines run meanwhile.
func linger(met func() bool) bool {
	const turns, looksInTurn = 256, 2048
	for range turns {
		for range looksInTurn {
			if met() {
				return true
			}
		}
		runtime.Gosched()
	}
	return false
}
