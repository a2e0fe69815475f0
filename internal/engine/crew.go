package engine

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/gridsched/gridsched/kernel/cpu"
)

// crew is the goroutines that help one run. They linger between rounds, since waking a sleeping thread takes as long
// as a short round does.
type crew struct {
	current   atomic.Pointer[round]
	dismissed atomic.Bool
	_         cpu.Pad
	present   []*atomic.Bool // by worker, less one
	helpers   sync.WaitGroup
}

// round is tasks that workers claim in order.
type round struct {
	do             func(worker, task int)
	workers, tasks int
	finished       chan struct{}
	_              cpu.Pad
	claimed        atomic.Int64
	_              cpu.Pad
	done           atomic.Int64
}

// run works on a round as worker 0. It does not wait for helpers that come too late to claim a task.
func (c *crew) run(r *round) {
	c.current.Store(r)
	for worker := 1; worker < r.workers; worker++ {
		if worker > len(c.present) {
			c.present = append(c.present, new(atomic.Bool))
		}
		if present := c.present[worker-1]; present.CompareAndSwap(false, true) {
			c.helpers.Go(func() { c.help(worker, present) })
		}
	}
	r.work(0)
	if !linger(func() bool { return r.done.Load() == int64(r.tasks) }) {
		<-r.finished
	}
}

// help joins each round until none has come for a while.
func (c *crew) help(worker int, present *atomic.Bool) {
	for !c.dismissed.Load() {
		last := c.current.Load()
		if worker < last.workers {
			last.work(worker)
		}
		if linger(func() bool { return c.current.Load() != last || c.dismissed.Load() }) {
			continue
		}
		present.Store(false)
		if c.current.Load() == last || !present.CompareAndSwap(false, true) {
			return // no round has begun that counts on this goroutine
		}
	}
}

// dismiss returns once the helpers have.
func (c *crew) dismiss() {
	c.dismissed.Store(true)
	c.helpers.Wait()
}

func (r *round) work(worker int) {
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
