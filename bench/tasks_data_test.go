package bench

import (
	"fmt"
	"math"
	"path"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/bench/reference"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
)

// eachMatrix visits the public matrices that a table lists, and whose names begin with the prefix.
func eachMatrix(t testing.TB, list, prefix string, visit func(*tasks.Problem, *table.Row)) {
	if err := table.Read(openFile(t, dataPath(t, "etc", list)), table.Columns{Required: []string{"name"}}, func(row *table.Row) error {
		if name := row.Text("name"); strings.HasPrefix(name, prefix) {
			visit(must(taskfile.Read(openFile(t, dataPath(t, "etc", name)), taskfile.Options{}))(t), row)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

func TestTheHeuristicsMatchTheReferenceMakespans(t *testing.T) {
	check := func(names ...string) func(*tasks.Problem, *table.Row) {
		return func(p *tasks.Problem, row *table.Row) {
			for _, name := range names {
				if got := must(greedy.Solve(t.Context(), p, greedy.Heuristic(name), search.Options{}))(t).Cost; math.Abs(got/row.Float(name)-1) > 1e-9 {
					t.Errorf("%s on %s: got %v, want %v", name, row.Text("name"), got, row.Float(name))
				}
			}
		}
	}
	eachMatrix(t, "heuristics.csv", "", check(greedy.Names()...))
	eachMatrix(t, "bounds.csv", "", check("minmin"))
}

func TestTheBoundIsJustBelowThatOfTheLinearProgramme(t *testing.T) {
	eachMatrix(t, "bounds.csv", "", func(p *tasks.Problem, row *table.Row) {
		if bound, err := mapper.Bound(t.Context(), p, search.Options{}); err != nil || bound > row.Float("lp_bound") || bound < 0.99999*row.Float("lp_bound") {
			t.Errorf("%s: got %v and %v, want nearly %v", row.Text("name"), bound, err, row.Float("lp_bound"))
		}
	})
}

// BenchmarkMapQuality reports the mean percentage above the linear programme's bound over seeds 1 to 3, and that of the
// best published assignments. It logs each record.
func BenchmarkMapQuality(b *testing.B) {
	const seeds = 3
	for _, set := range []struct {
		size string
		time time.Duration
	}{{"512x16", 2 * time.Second}, {"512x16", 10 * time.Second}, {"1024x32", 10 * time.Second}, {"2048x64", 10 * time.Second}, {"4096x128", 10 * time.Second}} {
		b.Run(fmt.Sprint(set.size, "/", set.time), func(b *testing.B) {
			var ours, published, n float64
			var records []string
			eachMatrix(b, "bounds.csv", set.size, func(p *tasks.Problem, row *table.Row) {
				bound, record, best := row.Float("lp_bound"), row.Float("best_published"), math.Inf(1)
				for seed := range uint64(seeds) {
					result := must(mapper.Solve(b.Context(), p, mapper.Options{Search: search.Options{Budget: search.Budget{Time: set.time}, Seed: seed + 1}}))(b)
					checkMapping(b, p, tasks.Makespan, result)
					ours, best = ours+100*(result.Cost/bound-1)/seeds, min(best, result.Cost)
				}
				if published, n = published+100*(record/bound-1), n+1; best < record*(1-1e-7) {
					records = append(records, fmt.Sprintf("%s %.2f", path.Base(row.Text("name")), best))
				}
			})
			b.Log(records)
			b.ReportMetric(ours/n, "%mean")
			b.ReportMetric(published/n, "%published")
		})
	}
}

// BenchmarkHeuristics times each on 8,192 tasks and 256 machines, and Min-min's textbook loop too.
func BenchmarkHeuristics(b *testing.B) {
	for _, class := range []string{"c_hihi", "i_hihi"} {
		p := must(workload.Matrix{Tasks: 8192, Machines: 256, Class: class}.Generate())(b)
		b.Run(class+"/textbook", func(b *testing.B) {
			for b.Loop() {
				reference.Textbook(p, greedy.MinMin)
			}
		})
		for _, name := range greedy.Names() {
			b.Run(class+"/"+name, func(b *testing.B) {
				for b.Loop() {
					must(greedy.Solve(b.Context(), p, greedy.Heuristic(name), search.Options{}))(b)
				}
			})
		}
	}
}

// BenchmarkPrices times the price kernel over a whole matrix.
func BenchmarkPrices(b *testing.B) {
	for _, machines := range []int{16, 64, 256} {
		p := must(workload.Matrix{Tasks: 32 * machines, Machines: machines, Class: "i_hihi"}.Generate())(b)
		weights, keys, tags := loads.FirstWeights(p), make([]asm.Key, p.Tasks), make([]int64, 2*machines)
		for _, mode := range []asm.Mode{asm.Plain, asm.Fastest} {
			b.Run(fmt.Sprint(p.Tasks, "x", machines, "/", mode), func(b *testing.B) {
				for b.Loop() {
					clear(keys)
					mode.Cheapest(keys, p.Times, weights, tags, 0)
				}
			})
		}
	}
}

// BenchmarkMapSearch times the same search under three settings.
func BenchmarkMapSearch(b *testing.B) {
	for _, machines := range []int{16, 64} {
		p := must(workload.Matrix{Tasks: 32 * machines, Machines: machines, Class: "s_hihi"}.Generate())(b)
		for _, tuning := range []cpu.Tuning{{Workers: 1, SIMD: asm.Plain}, {Workers: 1}, {Workers: 2}} {
			b.Run(fmt.Sprint(p.Tasks, "x", machines, "/", tuning.SIMD, "/workers=", tuning.Workers), func(b *testing.B) {
				for b.Loop() {
					must(mapper.Solve(b.Context(), p, mapper.Options{Search: search.Options{Budget: search.Budget{Iterations: 500_000}, Tuning: tuning}}))(b)
				}
			})
		}
	}
}

// BenchmarkLargeMap gives 100,000 tasks on 1,000 machines ten seconds. It reports the memory that the process has taken
// by then over the matrix's, so it must run alone.
func BenchmarkLargeMap(b *testing.B) {
	for _, class := range []string{"c_hihi", "i_hihi", "s_hihi"} {
		b.Run(class, func(b *testing.B) {
			p := must(workload.Matrix{Tasks: 100_000, Machines: 1000, Class: class}.Generate())(b)
			result := must(mapper.Solve(b.Context(), p, mapper.Options{Search: search.Options{Budget: search.Budget{Time: 10 * time.Second}}}))(b)
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			minMin := must(greedy.Solve(b.Context(), p, greedy.MinMin, search.Options{}))(b)
			b.ReportMetric(result.Elapsed.Seconds(), "s")
			b.ReportMetric(float64(memory.Sys)/float64(8*len(p.Times)), "memory")
			b.ReportMetric(100*(result.Cost/result.Bound-1), "%gap")
			b.ReportMetric(100*(minMin.Cost/result.Bound-1), "%minmin")
			b.ReportMetric(minMin.Elapsed.Seconds(), "s-minmin")
		})
	}
}
