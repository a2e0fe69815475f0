package bench

import (
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
	"github.com/gridsched/gridsched/search/router"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

// TestMain fixes the seed. The flag -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// must returns a function that fails the test on an error, and otherwise passes the value on.
func must[T *shop.Problem | *graph.Shop | sequencer.Result | trp.Result | *tasks.Problem | mapper.Result | greedy.Result |
	*sites.Problem | *router.Split](value T, err error) func(rapid.TB) T {
	return func(t rapid.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// tunings are machines that must all give the same answers.
func tunings() []cpu.Tuning {
	return []cpu.Tuning{{Workers: 1}, {Workers: 3, L2: 2 << 10}, {Workers: 2, SIMD: asm.Plain, L2: 1 << 26}, {Workers: 1, SIMD: asm.AVX2}}
}

func iterations(n int64) search.Options { return search.Options{Budget: search.Budget{Iterations: n}} }

// seeds is how many cases a slow test runs: a quarter under -short, as under the race detector in CI.
func seeds(n uint64) uint64 {
	if testing.Short() {
		return max(2, n/4)
	}
	return n
}
