package suite

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
)

func mapCases() []Case {
	cases := []Case{quality("MapQuality", "512x16", "etc", 2*time.Second, "512x16")}
	for _, size := range []string{"512x16", "1024x32", "2048x64", "4096x128"} {
		cases = append(cases, quality("MapQuality", size, "etc", 10*time.Second, size))
	}
	add := func(family, detail string, m workload.Matrix, tunings []cpu.Tuning, needs Needs, run func(*trial, *tasks.Problem) error) {
		cases = append(cases, Case{fmt.Sprintf("%s/matrix=%dx%d-%s%s", family, m.Tasks, m.Machines, m.Class, detail), tunings, needs, onMatrix(m, run)})
	}
	for _, machines := range []int{16, 64, 256} {
		add("Prices", "", workload.Matrix{Tasks: 32 * machines, Machines: machines, Class: "i_hihi"}, everyWidth(), Quick, (*trial).prices)
	}
	add("MapSearch", "", workload.Matrix{Tasks: 512, Machines: 16, Class: "s_hihi"}, widthsAndCores(), Quick, searchFor(100_000))
	add("MapSearch", "", workload.Matrix{Tasks: 2048, Machines: 64, Class: "s_hihi"}, widthsAndCores(), Time, searchFor(500_000))
	for _, class := range []string{"c_hihi", "i_hihi"} {
		m := workload.Matrix{Tasks: 8192, Machines: 256, Class: class}
		add("Heuristics", "/method=minmin-reference", m, oneCore(), Time, func(t *trial, p *tasks.Problem) error {
			return t.time(func() error { reference.Textbook(p, greedy.MinMin); return nil })
		})
		for _, name := range greedy.Names() {
			add("Heuristics", "/method="+name, m, allCores(), slowIf(class == "c_hihi"), greedily(greedy.Heuristic(name)))
		}
	}
	for _, class := range []string{"c_hihi", "i_hihi", "s_hihi"} {
		add("LargeMap", "", workload.Matrix{Tasks: 100_000, Machines: 1000, Class: class}, allCores(), Time, (*trial).largeMap)
	}
	return append(cases, Case{"Cache/kernel=prices", cacheSizes(), Time, onMatrix(workload.Matrix{Tasks: 100_000, Machines: 256, Class: "i_hihi"},
		func(t *trial, p *tasks.Problem) error {
			weights, lists, pricer := loads.FirstWeights(p), loads.NewLists(p, 8), loads.NewPricer(p, t.tuning)
			return t.time(func() error { pricer.Fill(lists, weights, 0, p.Tasks); return nil })
		})})
}

func onMatrix(m workload.Matrix, run func(*trial, *tasks.Problem) error) func(*trial) error {
	return func(t *trial) error {
		debug.FreeOSMemory() // so that the process holds no earlier matrix
		p, err := m.Generate()
		if err != nil {
			return err
		}
		return run(t, p)
	}
}

func greedily(h greedy.Heuristic) func(*trial, *tasks.Problem) error {
	return func(t *trial, p *tasks.Problem) error {
		return t.time(func() error {
			_, err := greedy.Solve(t.ctx, p, h, t.budget(search.Budget{}))
			return err
		})
	}
}

// prices times the price kernel over a whole matrix.
func (t *trial) prices(p *tasks.Problem) error {
	weights, keys, tags := loads.FirstWeights(p), make([]asm.Key, p.Tasks), make([]int64, 2*p.Machines)
	return t.timeEach(len(p.Times), "pair", func() error {
		clear(keys)
		t.tuning.SIMD.Cheapest(keys, p.Times, weights, tags, 0)
		return nil
	})
}

func searchFor(iterations int64) func(*trial, *tasks.Problem) error {
	return func(t *trial, p *tasks.Problem) error {
		return t.time(func() error {
			found, err := t.assign(p, t.budget(search.Budget{Iterations: iterations}))
			t.report(excess(found.Cost, found.Bound), "%-above-bound")
			return err
		})
	}
}

// largeMap also reports the memory that the process then holds, over the matrix's.
func (t *trial) largeMap(p *tasks.Problem) error {
	var bound float64
	if err := t.time(func() error {
		found, err := t.assign(p, t.budget(cmp.Or(t.Search.Budget, search.Budget{Time: 10 * time.Second})))
		bound = found.Bound
		t.report(excess(found.Cost, bound), "%-above-bound")
		return err
	}); err != nil {
		return err
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	t.report(float64(memory.Sys-memory.HeapReleased)/float64(8*len(p.Times)), "memory/matrix")
	minMin, err := greedy.Solve(t.ctx, p, greedy.MinMin, t.budget(search.Budget{}))
	t.report(excess(minMin.Cost, bound), "%-minmin-above-bound")
	return err
}
