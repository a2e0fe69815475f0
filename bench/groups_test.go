package bench

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/groups"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/grouper"
)

// fineGrained has a few jobs that are too large for some resources, or for all.
func fineGrained(jobs, resources int, seed uint64) *groups.Problem {
	random, p := search.NewRandom(seed, 0), &groups.Problem{Granularity: 1, Transfer: 1, Overhead: 0.1}
	for r := range resources {
		limit := func() float64 { return float64(10 + random.Below(90)) }
		p.Resources = append(p.Resources, groups.Resource{Name: strconv.Itoa(r), MIPS: limit(), Memory: limit(), Bandwidth: limit(), L2: limit()})
	}
	for job := range jobs {
		need := func() float64 { return math.Floor(120 * math.Pow(random.Uniform(), 30)) }
		p.JobName, p.Need = append(p.JobName, strconv.Itoa(job)), append(p.Need, groups.Amounts{need(), need(), need(), need()})
	}
	return p
}

func TestGroupsAreFullAndOnlyAJobThatFitsNowhereRunsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := fineGrained(rapid.IntRange(1, 300).Draw(t, "jobs"), rapid.IntRange(1, 6).Draw(t, "resources"), rapid.Uint64().Draw(t, "seed"))
		p.IgnoreL2 = rapid.Bool().Draw(t, "ignore")
		plan, err := grouper.Solve(t.Context(), p, grouper.Options{})
		if err != nil || groups.Check(p, plan) != nil {
			t.Fatal(err, groups.Check(p, plan))
		}
		open, sum := int32(-1), groups.Amounts{}
		for job, g := range plan.Of {
			fits := false
			for r := range p.Resources {
				limits := p.Limits(r)
				fits = fits || p.Need[job].Exceeds(&limits) == groups.End
			}
			if plan.Groups[g].Alone == fits {
				t.Fatalf("job %d: fits is %v, and so is Alone", job, fits)
			}
			if !fits {
				continue
			}
			if sum = sum.Plus(p.Need[job]); g != open && open >= 0 {
				if limits := p.Limits(int(plan.Groups[open].Resource)); plan.Groups[open].ClosedBy != sum.Exceeds(&limits) || sum.Exceeds(&limits) == groups.End {
					t.Fatalf("group %d was closed by %v, but job %d breaks %v", open, plan.Groups[open].ClosedBy, job, sum.Exceeds(&limits))
				}
				sum = p.Need[job]
			}
			open = g
		}
	})
}

// BenchmarkGroup shows how the time for a job grows with the jobs and the resources.
func BenchmarkGroup(b *testing.B) {
	for _, size := range [][2]int{{100_000, 100}, {1_000_000, 100}, {1_000_000, 10_000}} {
		b.Run(fmt.Sprint(size[0], "x", size[1]), func(b *testing.B) {
			p := fineGrained(size[0], size[1], 1)
			for b.Loop() {
				if _, err := grouper.Solve(b.Context(), p, grouper.Options{}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size[0]), "ns/job")
		})
	}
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
			random, own := search.NewRandom(1, uint64(task)), values[task*each:][:each]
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

func benchmarkRun(b *testing.B, tasks grouper.Tasks, tuning cpu.Tuning) {
	for b.Loop() {
		if err := grouper.Run(b.Context(), tasks, tuning); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkSolves runs the same systems in L2-sized groups, in groups without that constraint, and each on its own goroutine.
func BenchmarkSolves(b *testing.B) {
	for _, n := range []int{4, 16, 64, 256} {
		tasks := linearSolves(n)
		b.Run(fmt.Sprint(n, "/l2"), func(b *testing.B) { benchmarkRun(b, tasks, cpu.Tuning{}) })
		b.Run(fmt.Sprint(n, "/no-l2"), func(b *testing.B) { benchmarkRun(b, tasks, cpu.Tuning{L2: 1 << 30}) })
		b.Run(fmt.Sprint(n, "/ungrouped"), func(b *testing.B) {
			for b.Loop() {
				group, ctx := errgroup.WithContext(b.Context())
				group.SetLimit(runtime.GOMAXPROCS(0))
				for task := range tasks.Count {
					group.Go(func() (err error) {
						for i := 0; i < len(tasks.Steps) && err == nil; i++ {
							err = tasks.Steps[i](ctx, task)
						}
						return err
					})
				}
				if err := group.Wait(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
