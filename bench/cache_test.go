package bench

import (
	"fmt"
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/loads"
)

// BenchmarkCache runs each kernel that tiles under one cache size after another, on one core. The last size is so large
// that nothing is tiled.
func BenchmarkCache(b *testing.B) {
	sweep := func(name string, prepare func(*testing.B) func(*testing.B, cpu.Tuning)) {
		b.Run(name, func(b *testing.B) {
			run := prepare(b)
			for _, kib := range []int{32, 128, 512, 2 << 10, 8 << 10, 32 << 10, 1 << 20} {
				b.Run(fmt.Sprint("l2=", kib, "KiB"), func(b *testing.B) { run(b, cpu.Tuning{Workers: 1, L2: kib << 10}) })
			}
		})
	}
	sweep("orders", func(*testing.B) func(*testing.B, cpu.Tuning) {
		return func(b *testing.B, tuning cpu.Tuning) { benchmarkOrders(b, busyRound(13), tuning, true) }
	})
	sweep("prices", func(b *testing.B) func(*testing.B, cpu.Tuning) {
		p := must(workload.Matrix{Tasks: 100_000, Machines: 256, Class: "i_hihi"}.Generate())(b)
		weights, lists := loads.FirstWeights(p), loads.NewLists(p, 8)
		return func(b *testing.B, tuning cpu.Tuning) {
			for pricer := loads.NewPricer(p, tuning); b.Loop(); {
				pricer.Fill(lists, weights, 0, p.Tasks)
			}
		}
	})
	sweep("sites", func(b *testing.B) func(*testing.B, cpu.Tuning) {
		p, spare := randomSites(b, 500_000, 64, 1)
		return func(b *testing.B, tuning cpu.Tuning) { benchmarkRoute(b, p, 0.8*spare, tuning) }
	})
	sweep("solves", func(*testing.B) func(*testing.B, cpu.Tuning) {
		tasks := linearSolves(16)
		return func(b *testing.B, tuning cpu.Tuning) { benchmarkRun(b, tasks, tuning) }
	})
}
