// Package suite has the benchmarks of gridsched bench: every figure in PERF.md, and solvers on a folder of instances.
package suite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/docker/go-units"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/cmd/internal/sweep"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/search"
)

// Case is one thing to measure.
type Case struct {
	Name    string // such as Replay/trace=KTH/policy=easy
	Tunings []cpu.Tuning
	Needs   Needs
	run     func(*trial) error
}

// Needs say why a case is not among the quick ones.
type Needs uint8

// A case may take from seconds to minutes, and may read public data.
const (
	Quick Needs = 0
	Time  Needs = 1
	Data  Needs = 2
)

func slowIf(slow bool) Needs {
	if slow {
		return Time
	}
	return Quick
}

// Cases lists the benchmarks.
func Cases() []Case {
	return slices.Concat(replayCases(), plannerCases(), teamCases(), shopCases(), mapCases(), costCases(), brokerCases(), groupCases(), siteCases(), scaleCases(), coreCases())
}

func oneCore() []cpu.Tuning { return []cpu.Tuning{{Workers: 1}} }

func allCores() []cpu.Tuning { return []cpu.Tuning{{}} }

func everyWidth() []cpu.Tuning {
	return []cpu.Tuning{{Workers: 1, SIMD: asm.Plain}, {Workers: 1, SIMD: asm.AVX2}, {Workers: 1}}
}

func widthsAndCores() []cpu.Tuning { return append(everyWidth(), cpu.Tuning{}) }

// cacheSizes begin with the detected one, and end in one so large that nothing is tiled.
func cacheSizes() (tunings []cpu.Tuning) {
	for _, kib := range []int{0, 32, 128, 512, 2 << 10, 8 << 10, 32 << 10, 1 << 20} {
		tunings = append(tunings, cpu.Tuning{Workers: 1, L2: kib << 10})
	}
	return tunings
}

// Options are the settings of one measurement.
type Options struct {
	Search  search.Options // a budget replaces that of the cases that search for quality
	Data    string         // the folder of public data
	AtLeast time.Duration  // a step is repeated for so long
	Solver  sweep.Solver   // does the runs of a campaign
	// Profile, if set, is called once the input is ready, with a name for a folder, and what it returns once the timing ends.
	Profile func(folder string) (stop func(), err error)
}

// Result is a measurement. Metrics are by unit.
type Result struct {
	Name    string             `json:"name"`
	Repeats int                `json:"repeats"`
	Seed    uint64             `json:"seed"`
	Metrics map[string]float64 `json:"metrics"`
	CPU     cpu.Info           `json:"cpu"` // as tuned
	System  string             `json:"system"`
}

// String is a line in the format of Go's benchmarks.
func (r Result) String() string {
	line := fmt.Sprintf("Benchmark%s\t%d\t%.1f ns/op", r.Name, r.Repeats, r.Metrics["ns/op"])
	for _, unit := range slices.Sorted(maps.Keys(r.Metrics)) {
		if unit != "ns/op" {
			value := r.Metrics[unit]
			decimals := 4 - min(4, int(math.Log10(max(1, math.Abs(value)))))
			line += fmt.Sprintf("\t%.*f %s", decimals, value, unit)
		}
	}
	return line
}

// Header describes the machine in the same format.
func Header() string {
	info := cpu.Tuning{}.Info()
	return fmt.Sprintf("goos: %s\ngoarch: %s\ngo: %s\ncpu: %s\ncores: %d\ninstructions: %s\ncaches: L1 %s, L2 %s, L3 %s\n",
		runtime.GOOS, runtime.GOARCH, runtime.Version(), info.Brand, info.Cores, info.SIMD, size(info.L1), size(info.L2), size(info.L3))
}

func size(bytes int) string { return units.BytesSize(float64(bytes)) }

// fullName adds a tuning to the name.
func (c Case) fullName(tuning cpu.Tuning) string {
	info := tuning.Info()
	return fmt.Sprintf("%s/workers=%d/simd=%s/l2=%s", c.Name, info.Cores, info.SIMD, size(info.L2))
}

// Run measures the case once.
func (c Case) Run(ctx context.Context, options Options) (Result, error) {
	tuning := options.Search.Tuning
	t := &trial{ctx: ctx, Options: options, tuning: tuning, result: Result{
		Name: c.fullName(tuning), Seed: options.Search.Seed, Metrics: map[string]float64{}, CPU: tuning.Info(),
		System: strings.Join([]string{runtime.GOOS, runtime.GOARCH, runtime.Version()}, " "),
	}}
	if err := cmp.Or(c.run(t), ctx.Err()); err != nil {
		return Result{}, fmt.Errorf("%s: %w", c.Name, err)
	}
	return t.result, nil
}

// trial is a measurement in progress.
type trial struct {
	Options
	ctx    context.Context
	tuning cpu.Tuning
	result Result
	paused time.Duration
}

// time repeats a step, and reports its mean time.
func (t *trial) time(step func() error) (err error) {
	if t.Profile != nil {
		stop, err := t.Profile(fmt.Sprint(strings.NewReplacer("/", ",", `\`, ",").Replace(t.result.Name), ",seed=", t.result.Seed))
		if err != nil {
			return err
		}
		defer stop()
	}
	runtime.GC()
	began, repeats := time.Now(), 0
	t.paused = 0
	for batch := 1; err == nil && (repeats == 0 || time.Since(began) < t.AtLeast); batch += repeats / 8 { // reading the clock costs as much as a short step
		for i := 0; i < batch && err == nil; i++ {
			err = step()
		}
		err, repeats = cmp.Or(err, t.ctx.Err()), repeats+batch
	}
	t.result.Repeats = repeats
	t.report(float64(time.Since(began)-t.paused)/float64(repeats), "ns/op")
	return err
}

// timeEach is time for a step over so many items.
func (t *trial) timeEach(items int, item string, step func() error) error {
	err := t.time(step)
	t.report(t.result.Metrics["ns/op"]/float64(items), "ns/"+item)
	return err
}

// untimed leaves a part of a step out of its time.
func (t *trial) untimed(work func() error) error {
	began := time.Now()
	defer func() { t.paused += time.Since(began) }()
	return work()
}

func (t *trial) report(value float64, unit string) { t.result.Metrics[unit] = value }

// budget is the options for a search of the case's own size.
func (t *trial) budget(b search.Budget) search.Options {
	options := t.Search
	options.Budget = b
	return options
}

func (t *trial) path(parts ...string) string { return filepath.Join(t.Data, filepath.Join(parts...)) }
