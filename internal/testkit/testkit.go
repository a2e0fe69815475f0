// Package testkit owns what the tests of several packages share: the seed, the tunings, and the way to the public data.
// The packages below it draw problems and check answers, each for one kind of problem. Only tests import any of them.
package testkit

import (
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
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

// Main runs the tests of a package with a fixed seed for rapid. The flag -rapid.seed overrides it.
func Main(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// Must returns a function that fails the test on an error, and otherwise passes the value on.
func Must[T *shop.Problem | *graph.Shop | sequencer.Result | trp.Result | *tasks.Problem | mapper.Result | greedy.Result |
	*sites.Problem | *router.Split](value T, err error) func(rapid.TB) T {
	return func(t rapid.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Tunings are machines that must all give the same answers.
func Tunings() []cpu.Tuning {
	return []cpu.Tuning{{Workers: 1}, {Workers: 3, L2: 2 << 10}, {Workers: 2, SIMD: asm.Plain, L2: 1 << 26}, {Workers: 1, SIMD: asm.AVX2}}
}

// Iterations is a budget of so many iterations, and no time.
func Iterations(n int64) search.Options { return search.Options{Budget: search.Budget{Iterations: n}} }

// Seeds is how many cases a slow test runs: a quarter under -short, as under the race detector in CI.
func Seeds(n uint64) uint64 {
	if testing.Short() {
		return max(2, n/4)
	}
	return n
}

// DataPath names a file under $GRIDSCHED_DATA, and skips the test if that variable is unset.
func DataPath(t testing.TB, parts ...string) string {
	t.Helper()
	root := os.Getenv("GRIDSCHED_DATA")
	if root == "" {
		t.Skip("GRIDSCHED_DATA is not set")
	}
	return filepath.Join(root, filepath.Join(parts...))
}

// Open reads a file until the test ends, and unzips one whose name ends in .gz.
func Open(t testing.TB, name string) io.Reader {
	t.Helper()
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	if !strings.HasSuffix(name, ".gz") {
		return file
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	return unzipped
}
