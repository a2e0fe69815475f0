package suite

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/search/grouper"
)

func groupCases() (cases []Case) {
	for i, size := range [][2]int{{100_000, 100}, {1_000_000, 100}, {1_000_000, 10_000}} {
		cases = append(cases, Case{fmt.Sprintf("Group/jobs=%d/resources=%d", size[0], size[1]), oneCore(), Needs(min(i, 1)), func(t *trial) error {
			p := workload.FineGrained(size[0], size[1], 1)
			return t.timeEach(size[0], "job", func() error {
				_, err := grouper.Solve(t.ctx, p, grouper.Options{})
				return err
			})
		}})
	}
	grouped := func(n int) func(*trial) error {
		return func(t *trial) error {
			tasks := linearSolves(n)
			return t.time(func() error { return grouper.Run(t.ctx, tasks, t.tuning) })
		}
	}
	for _, n := range []int{4, 16, 64, 256} {
		cases = append(cases, Case{fmt.Sprint("Solves/size=", n), []cpu.Tuning{{}, {L2: 1 << 30}}, Time, grouped(n)},
			Case{fmt.Sprint("Solves/size=", n, "-ungrouped"), allCores(), Time, func(t *trial) error { return t.ungrouped(linearSolves(n)) }})
	}
	return append(cases, Case{"Cache/kernel=solves", cacheSizes(), Time, grouped(16)})
}

// ungrouped gives each task its own goroutine.
func (t *trial) ungrouped(tasks grouper.Tasks) error {
	return t.time(func() error {
		group, ctx := errgroup.WithContext(t.ctx)
		group.SetLimit(t.tuning.Cores())
		for task := range tasks.Count {
			group.Go(func() (err error) {
				for i := 0; i < len(tasks.Steps) && err == nil; i++ {
					err = tasks.Steps[i](ctx, task)
				}
				return err
			})
		}
		return group.Wait()
	})
}

// linearSolves are dense systems that fill 128 MiB. Each is set up, factorised and solved in three steps.
func linearSolves(n int) grouper.Tasks {
	each := n*n + n
	count := 128 << 20 / 8 / each
	values, pivots := make([]float64, count*each), make([]int, count*n)
	system := func(task int) (a, b blas64.General, pivot []int) {
		own := values[task*each:][:each]
		return blas64.General{Rows: n, Cols: n, Stride: n, Data: own[:n*n]}, blas64.General{Rows: n, Cols: 1, Stride: 1, Data: own[n*n:]}, pivots[task*n:][:n]
	}
	return grouper.Tasks{Count: count, Bytes: func(int) int { return 8 * (each + n) }, Steps: []func(context.Context, int) error{
		func(_ context.Context, task int) error {
			random, own := engine.NewRandom(1, uint64(task)), values[task*each:][:each]
			for i := range own {
				own[i] = random.Uniform()
			}
			return nil
		},
		func(_ context.Context, task int) error {
			if a, _, pivot := system(task); !lapack64.Getrf(a, pivot) {
				return fmt.Errorf("system %d is singular", task)
			}
			return nil
		},
		func(_ context.Context, task int) error {
			a, b, pivot := system(task)
			lapack64.Getrs(blas.NoTrans, a, b, pivot)
			return nil
		},
	}}
}
