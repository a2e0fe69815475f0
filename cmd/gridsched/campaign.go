package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/sweep"
	"github.com/gridsched/gridsched/kernel/cpu"
)

// campaignSolver does a campaign's runs in this process, as the solvers' commands would.
type campaignSolver struct{ tuning cpu.Tuning }

func (campaignSolver) Describe(name string) (sweep.Traits, error) {
	solvers := new(app).solvers()
	if _, err := choose(name, slices.Sorted(maps.Keys(solvers))); err != nil {
		return sweep.Traits{}, err
	}
	s := solvers[name]
	traits := s.traits()
	traits.FileFlags, _ = fileFlags(s.command().Flags())
	traits.ProblemFlags = slices.Concat(traits.ProblemFlags, traits.FileFlags, readingFlags(s))
	return traits.Traits, nil
}

// readingFlags are those, other than files, on which the reading of a problem depends.
func readingFlags(s solvingCommand) []string { return append(s.traits().reading, "ignore", "column") }

func (c campaignSolver) Check(args []string) error {
	_, err := c.parse(args)
	return err
}

// parsed is a run's command line.
type parsed struct {
	*app
	solvingCommand
	files   []string
	reading string // the same for runs that would read the same problem
}

func (c campaignSolver) parse(args []string) (*parsed, error) {
	a := &app{inCampaign: true, tuning: tuningFlags{c.tuning}}
	p := &parsed{app: a, solvingCommand: a.solvers()[args[0]]}
	command := p.command()
	flags := command.Flags()
	a.tuning.register(flags)
	reading, _ := fileFlags(flags)
	reading = append(reading, readingFlags(p.solvingCommand)...)
	err := flags.ParseAll(args[1:], func(flag *pflag.Flag, value string) error {
		if isOutput(flag.Name) || value == "" {
			return fmt.Errorf("%s is empty or names a file to write; leave it out", flag.Name)
		}
		if slices.Contains(reading, flag.Name) {
			p.reading += flag.Name + "=" + value + "\x00"
		}
		return flags.Set(flag.Name, value)
	})
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var known []string
		flags.VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
		known = slices.DeleteFunc(known, func(name string) bool {
			return isOutput(name) || name == "seed" || name == "workers" || name == p.traits().MethodFlag
		})
		return nil, fmt.Errorf("%s takes no %q; its parameters are %s", args[0], unknown.GetSpecifiedName(), strings.Join(known, ", "))
	}
	p.files = flags.Args()
	if err == nil && command.ValidateArgs(p.files) != nil {
		return nil, fmt.Errorf("the command is %q; give the first file under inputs, and a second only if it has one, under with", command.Use)
	}
	return p, cmp.Or(err, command.ValidateRequiredFlags(), command.ValidateFlagGroups(), p.check(flags, p.files))
}

func (c campaignSolver) Open() func(context.Context, []string) (sweep.Outcome, error) {
	var lock sync.Mutex
	problems := map[string]func() (*problem, error){}
	return func(ctx context.Context, args []string) (sweep.Outcome, error) {
		run, err := c.parse(args)
		if err != nil {
			return sweep.Outcome{}, err
		}
		lock.Lock()
		read := problems[run.reading]
		if read == nil {
			read = sync.OnceValues(func() (*problem, error) { return run.read(ctx, run.files) })
			problems[run.reading] = read
		}
		lock.Unlock()
		p, err := read()
		if err != nil {
			return sweep.Outcome{}, err
		}
		run.remark(p)
		run.began = time.Now()
		found, err := run.solve(ctx, p)
		if err != nil {
			return sweep.Outcome{}, err
		}
		if found.brief == nil {
			found.brief = found.json
		}
		var result bytes.Buffer
		err = found.brief(&result)
		return sweep.Outcome{Result: result.Bytes(), Notes: run.notes, Write: found.write}, err
	}
}
