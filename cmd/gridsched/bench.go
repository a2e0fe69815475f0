package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/suite"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/search"
)

type benchRun struct {
	*app
	options        suite.Options
	search         searchFlags
	pattern        *regexp.Regexp
	bounds, solver string
	all, list      bool
	count          int64
	// sweeps has, for each flag that was given, what sets each of its values.
	sweeps [][]func(*cpu.Tuning)
}

func (a *app) benchCommand() *cobra.Command {
	b := &benchRun{app: a, count: 1}
	command := &cobra.Command{
		Use: "bench [FOLDER]", Short: "Time the kernels and solvers, or solve a folder of instances against their bounds", Args: cobra.MaximumNArgs(1),
		Example: "  gridsched bench --run Prices --simd on,off --count 6 > prices.txt\n  gridsched bench shops --time 10s --workers 1,2",
		RunE:    a.action(b.run),
	}
	flags := command.Flags()
	flags.Func("run", "only the cases whose names match a `REGEXP`, however long they take", func(text string) (err error) {
		b.pattern, err = regexp.Compile(text)
		return err
	})
	flags.BoolVar(&b.all, "all", false, "also the long cases: every figure of PERF.md")
	flags.BoolVar(&b.list, "list", false, "name the cases, and run none")
	flags.StringVar(&b.options.Data, "data", os.Getenv("GRIDSCHED_DATA"), "the `DIR` of the public data; $GRIDSCHED_DATA sets it too")
	flags.StringVar(&b.bounds, "bounds", "", "the CSV `FILE` of the instances' names and bounds (default FOLDER/bounds.csv)")
	oneOf(flags, "solver", "the instances are for `shop|map` (default: map if the bounds have a column of tasks)", []string{"shop", "map"}, func(choice string) { b.solver = choice })
	between(flags, "count", "measure each case `N` times, with rising seeds (default 1)", 1, 1_000_000, func(n int64) { b.count = n })
	flags.DurationVar(&b.options.AtLeast, "benchtime", 500*time.Millisecond, "repeat a short case for this long")
	b.search.register(flags, "`N` for each instance, or each search that is judged by its quality")
	flags.Lookup("time").Usage = "a `DURATION` in place of --iterations"
	b.sweep(flags, "workers", "try each `N,...` of workers", func(text string) (func(*cpu.Tuning), error) {
		n, err := parseBetween(text, 1, maxWorkers)
		return func(t *cpu.Tuning) { t.Workers = int(n) }, err
	})
	b.sweep(flags, "simd", "try each of `on,avx2,off`", func(text string) (func(*cpu.Tuning), error) {
		mode, err := parseSIMD(text)
		return func(t *cpu.Tuning) { t.SIMD = mode }, err
	})
	b.sweep(flags, "l2", "try each cache `SIZE,...`", func(text string) (func(*cpu.Tuning), error) {
		size, err := parseCache(text)
		return func(t *cpu.Tuning) { t.L2 = size }, err
	})
	return command
}

// sweep replaces a flag of every command with one that takes a list.
func (b *benchRun) sweep(flags *pflag.FlagSet, name, usage string, parse func(string) (func(*cpu.Tuning), error)) {
	place := len(b.sweeps)
	b.sweeps = append(b.sweeps, nil)
	flags.Func(name, usage, func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			set, err := parse(text)
			b.sweeps[place] = append(b.sweeps[place], set)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// tunings are the case's own under each combination of the flags' values, without repeats.
func (b *benchRun) tunings(c suite.Case) (distinct []cpu.Tuning) {
	tunings := c.Tunings
	for _, values := range b.sweeps {
		var crossed []cpu.Tuning
		for _, tuning := range tunings {
			for _, set := range values {
				set(&tuning)
				crossed = append(crossed, tuning)
			}
		}
		if values != nil {
			tunings = crossed
		}
	}
	for _, tuning := range tunings {
		if !slices.ContainsFunc(distinct, func(t cpu.Tuning) bool { return t.Info() == tuning.Info() }) {
			distinct = append(distinct, tuning)
		}
	}
	return distinct
}

func (b *benchRun) cases(args []string) (cases []suite.Case, err error) {
	if len(args) == 1 {
		instances, err := suite.ReadInstances(args[0], b.bounds)
		if err != nil {
			return nil, err
		}
		for _, i := range instances {
			i.Matrix = b.solver == "map" || b.solver == "" && i.Matrix
			cases = append(cases, i.Case())
		}
	} else if b.bounds+b.solver != "" {
		return nil, usageError{errors.New("--bounds and --solver need a folder of instances")}
	} else {
		cases = suite.Cases()
	}
	cases = slices.DeleteFunc(cases, func(c suite.Case) bool {
		return b.pattern != nil && !b.pattern.MatchString(c.Name) || b.pattern == nil && !b.all && c.Needs != suite.Quick
	})
	if chosen := len(cases); b.options.Data == "" && !b.list {
		cases = slices.DeleteFunc(cases, func(c suite.Case) bool { return c.Needs&suite.Data != 0 })
		if len(cases) < chosen {
			b.note(fmt.Sprintf("%d cases are left out, since they need the public data; see --data", chosen-len(cases)))
		}
	}
	if len(cases) == 0 {
		return nil, errors.New("no case is left to run; --list --all names them")
	}
	return cases, nil
}

func (b *benchRun) run(ctx context.Context, args []string) error {
	cases, err := b.cases(args)
	if err != nil {
		return err
	}
	b.options.Profile, b.options.Solver = b.profile.start, campaignSolver{}
	if !b.json && !b.list {
		fmt.Print(suite.Header())
	}
	ctx = catchInterrupt(ctx)
	var failures error
	for _, c := range cases {
		if err := b.measure(ctx, c); ctx.Err() != nil {
			return errors.New("interrupted")
		} else if err != nil {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// measure alternates between the tunings, so that a drift in the machine's speed favours none.
func (b *benchRun) measure(ctx context.Context, c suite.Case) error {
	if b.list && b.json {
		return asJSON(suite.Result{Name: c.Name})(os.Stdout)
	} else if b.list {
		_, err := fmt.Println(c.Name)
		return err
	}
	for i := range uint64(b.count) {
		for _, tuning := range b.tunings(c) {
			b.options.Search = search.Options{Budget: b.search.budget, Tuning: tuning, Seed: b.search.seed + i}
			result, err := c.Run(ctx, b.options)
			if err == nil && b.json {
				err = asJSON(result)(os.Stdout)
			} else if err == nil {
				_, err = fmt.Println(result)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
