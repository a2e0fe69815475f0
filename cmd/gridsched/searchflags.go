package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

type tuningFlags struct{ cpu.Tuning }

func (t *tuningFlags) register(flags *pflag.FlagSet) {
	between(flags, "workers", "use `N` cores (default: all usable)", 1, maxWorkers, func(n int64) { t.Workers = int(n) })
	flags.Func("simd", "`on|avx2|off`; avx2 leaves out AVX-512 and off runs the plain Go twins, with the same results", func(text string) (err error) {
		t.SIMD, err = parseSIMD(text)
		return err
	})
	offer(flags, "simd", []string{"on", "avx2", "off"})
	flags.Func("l2", "tile for a cache of this `SIZE`, such as 512KiB (default: as detected)", func(text string) (err error) {
		t.L2, err = parseCache(text)
		return err
	})
}

func parseSIMD(text string) (asm.Mode, error) {
	choice, err := choose(text, []string{"on", "auto", "avx2", "off"})
	return map[string]asm.Mode{"avx2": asm.AVX2, "off": asm.Plain}[choice], err
}

func parseCache(text string) (int, error) {
	size, err := units.RAMInBytes(strings.TrimSpace(text))
	if err != nil || size < 1 || size > units.GiB {
		return 0, errors.New("give a size up to 1GiB, such as 512KiB")
	}
	return int(size), nil
}

// searchFlags are those of every command that searches.
type searchFlags struct {
	budget  search.Budget
	seed    uint64
	history *search.History // that a report is to show
}

func (s *searchFlags) register(flags *pflag.FlagSet, iterations string) {
	flags.Uint64Var(&s.seed, "seed", 1, "seed of the search")
	between(flags, "iterations", iterations, 0, 1<<60, func(n int64) {
		s.budget.Iterations = n
		if n == 0 {
			s.budget.Iterations = search.NoIterations
		}
	})
	flags.Func("time", "search until this `DURATION`, such as 10s, has passed since the command began", func(text string) (err error) {
		s.budget.Time, err = time.ParseDuration(text)
		if err != nil || s.budget.Time <= 0 {
			return errors.New("give a positive duration with a unit, such as 10s")
		}
		return nil
	})
}

// options returns the search's settings, less the time that has passed and that must be kept for the work to follow.
func (s *searchFlags) options(a *app, keep time.Duration) search.Options {
	options := search.Options{Budget: s.budget, Seed: s.seed, Tuning: a.tuning.Tuning}
	if a.report != "" {
		keep = 3*keep + 40*time.Millisecond // a guess at drawing
		options.History = s.history
	}
	if options.Time > 0 {
		options.Time = max(1, options.Time-time.Since(a.began)-keep)
	}
	return options
}

// plannerFlags are those of every command that plans.
type plannerFlags struct {
	search   searchFlags
	settings planner.Options
}

func (p *plannerFlags) register(flags *pflag.FlagSet, iterations string) {
	p.search.register(flags, iterations)
	p.settings = planner.DefaultOptions()
	seconds(flags, "grace", "the `DURATION` that the search may make any job wait (default 48h, or more in a long backlog)", &p.settings.Grace)
	seconds(flags, "half-life", "share fairly between users, by usage that halves in this `DURATION`", &p.settings.HalfLife)
	flags.Func("objective", "the search's weights, as `NAME=VALUE,...`: wait, slowdown, width, tail", p.setWeights)
}

func (p *plannerFlags) setWeights(text string) error {
	o := &p.settings.Objective
	weights := map[string]*float64{"wait": &o.Wait, "slowdown": &o.Slowdown, "width": &o.Width, "tail": &o.Tail}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(pair, "=")
		name, err := choose(name, slices.Sorted(maps.Keys(weights)))
		if err != nil {
			return err
		}
		*weights[name], err = strconv.ParseFloat(strings.TrimSpace(value), 64)
		if err != nil {
			return fmt.Errorf("give %s a number, as in %s=1", name, name)
		}
	}
	return o.Validate()
}

func (p *plannerFlags) options(a *app, keep time.Duration) planner.Options {
	options := p.settings
	options.Search = p.search.options(a, keep)
	return options
}
