package bench

import (
	"context"
	"errors"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/grouper"
	"github.com/gridsched/gridsched/search/mapper"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/router"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

const module = "github.com/gridsched/gridsched/"

// layers orders the folders. A package may link those of its own layer, and of lower ones.
var layers = map[string]int{
	"asm": 0, "schedule": 0, "internal/ceil": 0, "internal/radix": 0, "internal/seats": 0,
	"kernel": 1,
	"search": 2, "internal/engine": 2, "internal/dispatch": 2,
	"bench": 3, "internal/reference": 3,
	"cmd": 4, "examples": 4,
	"internal/testkit": 5, // so only tests may import it
}

// folderOf is the key in layers for a package of this module.
func folderOf(path string) string {
	parts := strings.Split(strings.TrimPrefix(path, module), "/")
	if parts[0] == "internal" && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

func TestImportsPointOneWayAndSolversLinkLittle(t *testing.T) {
	list, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	if err != nil {
		t.Skip("go list cannot run here: ", err)
	}
	embedded := regexp.MustCompile(`^` + module + `(asm|schedule|kernel|search|internal/(ceil|radix|seats|engine|dispatch)|bench/(sim|queuesim|workload))\b`)
	allowed := regexp.MustCompile(`^([^./]*(/|$)|golang.org/x/(sync|sys|text)|gonum.org/v1/gonum|github.com/klauspost/cpuid)`)
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		layer, known := layers[folderOf(paths[0])]
		if !known {
			t.Errorf("%s is in no layer", paths[0])
			continue
		}
		for _, path := range paths[1:] {
			ours := strings.HasPrefix(path, module)
			heavy := !allowed.MatchString(path) || slices.Contains([]string{"runtime/cgo", "runtime/pprof", "net"}, path)
			if ours && layers[folderOf(path)] > layer || !ours && heavy && embedded.MatchString(paths[0]) {
				t.Errorf("%s links %s", paths[0], path)
			}
		}
	}
}

// Each problem is shared by two calls. The searches have a day, so the test ends only if they heed the context.
func TestSolversRunSideBySideAndLeaveNothingBehindWhenCancelled(t *testing.T) {
	before := runtime.NumGoroutine()
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	tuning := cpu.Tuning{Workers: 3}
	options := search.Options{Budget: search.Budget{Time: 24 * time.Hour}, Tuning: tuning}
	shop, matrix := testkit.Must(workload.Shop{Jobs: 30, Machines: 20, Longest: 99}.Generate())(t), testkit.Must(workload.Matrix{Tasks: 512, Machines: 16, Class: "i_hihi"}.Generate())(t)
	nodes, small := workload.MixedNodes(20, 200, 1), workload.FineGrained(1000, 10, 1)
	sites, spare := workload.Sites(5000, 64, 1)
	plan := planner.DefaultOptions()
	plan.Search = options
	var calls sync.WaitGroup
	for range 2 {
		for name, solve := range map[string]func() error{
			"planner":   func() error { _, err := planner.Solve(ctx, nodes, plan); return err },
			"sequencer": func() error { _, err := sequencer.Solve(ctx, shop, sequencer.Options{Search: options}); return err },
			"exact": func() error {
				_, err := sequencer.Solve(ctx, shop, sequencer.Options{Search: options, Exact: true})
				return err
			},
			"trp": func() error {
				_, err := trp.Solve(ctx, shop, trp.Options{Search: options, Contenders: 14, Unpruned: true})
				return err
			},
			"mapper": func() error { _, err := mapper.Solve(ctx, matrix, mapper.Options{Search: options}); return err },
			"flowtime": func() error {
				_, err := mapper.Solve(ctx, matrix, mapper.Options{Search: options, Objective: tasks.Flowtime})
				return err
			},
			"greedy":  func() error { _, err := greedy.Solve(ctx, matrix, greedy.Sufferage, options); return err },
			"grouper": func() error { _, err := grouper.Solve(ctx, small, grouper.Options{}); return err },
			"router": func() error {
				_, err := router.Compete(ctx, sites, []float64{spare / 3, spare / 2}, tuning)
				return err
			},
		} {
			calls.Go(func() {
				if err := solve(); err != nil && !errors.Is(err, context.DeadlineExceeded) {
					t.Error(name, err)
				}
			})
		}
	}
	calls.Wait()
	for range 1000 { // a goroutine ends a little after it reports
		if runtime.NumGoroutine() <= before {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("%d goroutines have become %d", before, runtime.NumGoroutine())
}
