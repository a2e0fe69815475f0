package grouper

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gridsched/gridsched/kernel/cpu"
)

// Tasks are a caller's small pieces of work, numbered from 0.
type Tasks struct {
	Count int
	// Bytes is a task's working set. It is called once or twice for each task, and never at the same time.
	Bytes func(task int) int
	// Steps are done for each task in order. Each is done for all tasks of a group before the next begins, so that it
	// finds their data in the cache. Different groups run at the same time.
	Steps []func(ctx context.Context, task int) error
}

// Run does the tasks in groups of neighbours whose working sets fill half of the L2 cache, across the cores. A task
// that is larger runs alone. After an error, or once the context is done, no further step begins. Run returns the first
// error when all steps have returned.
func Run(ctx context.Context, tasks Tasks, tuning cpu.Tuning) error {
	if tasks.Bytes == nil || len(tasks.Steps) == 0 {
		return errors.New("the tasks need Bytes and at least one step")
	}
	const groupsForEachWorker = 8 // at least, so that the workers end together
	workers := max(1, min(tuning.Cores(), tasks.Count))
	room, most := tuning.Tile(1), max(1, tasks.Count/workers/groupsForEachWorker)
	var lock sync.Mutex
	next := 0
	take := func() (from, to int) {
		lock.Lock()
		defer lock.Unlock()
		from = next
		for left := room; next < tasks.Count && next-from < most; next++ {
			left -= max(0, tasks.Bytes(next))
			if left < 0 && next > from {
				break
			}
		}
		return from, next
	}
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			for from, to := take(); from < to; from, to = take() {
				if err := tasks.runGroup(ctx, from, to); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (t *Tasks) runGroup(ctx context.Context, from, to int) error {
	for _, step := range t.Steps {
		for task := from; task < to; task++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := step(ctx, task); err != nil {
				return err
			}
		}
	}
	return nil
}
