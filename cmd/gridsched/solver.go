package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/cmd/internal/sweep"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/federation"
	"github.com/gridsched/gridsched/schedule/format/slurm"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/groups"
	"github.com/gridsched/gridsched/schedule/sessions"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// solvingCommand is a command that reads a problem and answers it. The command line and campaigns both drive it.
type solvingCommand interface {
	// command has the help and the flags, and no action.
	command() *cobra.Command
	traits() traits
	// check refuses flags that do not go together.
	check(flags *pflag.FlagSet, args []string) error
	read(ctx context.Context, args []string) (*problem, error)
	// solve returns an answer that has passed its Check. It does not change the problem.
	solve(ctx context.Context, p *problem) (*answer, error)
}

func (a *app) solvers() map[string]solvingCommand {
	return map[string]solvingCommand{
		"replay": &replayRun{app: a}, "plan": &planRun{app: a}, "shop": &shopRun{app: a}, "map": &mapRun{app: a},
		"balance": &balanceRun{}, "group": &groupRun{}, "route": &routeRun{app: a}, "share": &shareRun{},
	}
}

type traits struct {
	sweep.Traits
	reading []string // the flags, other than files, that read depends on
}

// problem is what a solver has read. Each uses its own fields.
type problem struct {
	remarks []string // for the user, from reading

	trace      *batch.Problem
	notes      swf.Notes
	terms      federation.Terms
	scheduler  batch.Scheduler
	cluster    *slurm.Cluster
	snapshot   *batch.Snapshot
	shop       *shop.Problem
	schedule   *shop.Schedule
	guide      *shop.Schedule
	tasks      *tasks.Problem
	machines   *taskfile.Machines
	assignment []int32
	groups     groups.Problem
	sites      *sites.Problem
	streams    []float64
	sessions   []sessions.Session
}

// answer is a result in each of its forms.
type answer struct {
	json    func(io.Writer) error
	brief   func(io.Writer) error // for a campaign, where json has more than the figures of one result
	tables  func() []report.Table
	write   func(io.Writer) error
	exports []output                        // further files that were asked for
	figures func() ([]report.Figure, error) // if the command has --report
}

// solverCommand makes a solver a command: read, solve, write, print.
func (a *app) solverCommand(s solvingCommand) *cobra.Command {
	command := s.command()
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		flags := command.Flags()
		if err := s.check(flags, args); err != nil {
			return usageError{err}
		}
		if err := a.checkOutputs(flags, args, s.traits().Extension == ".json"); err != nil {
			return err
		}
		p, err := s.read(ctx, args)
		if err != nil {
			return err
		}
		a.remark(p)
		path := append(args, cmp.Or(valueOf(flags, "squeue"), "Slurm"))[0]
		ctx = catchInterrupt(ctx)
		found, err := s.solve(ctx, p)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		page := func(w io.Writer) error {
			figures, err := found.figures()
			if err != nil {
				return err
			}
			tables := found.tables()
			tables[len(tables)-1].Notes = append(tables[len(tables)-1].Notes, a.notes...)
			return newPage(command, path, tables, figures).Write(w)
		}
		outputs := append(found.exports, output{valueOf(flags, "out"), found.write}, output{a.report, page})
		if printed, err := writeAll(ctx, outputs...); err != nil || printed {
			return err
		}
		return a.print(found)
	})
	return command
}

func (a *app) print(found *answer) error {
	if a.json {
		return found.json(os.Stdout)
	}
	return printTables(found.tables()...)
}

// addReport gives a command the flag --report.
func (a *app) addReport(flags *pflag.FlagSet) {
	flags.StringVar(&a.report, "report", "", "draw the result as one HTML page in a `FILE`")
}

// newPage names files without their folders, since pages are passed on.
func newPage(command *cobra.Command, path string, tables []report.Table, figures []report.Figure) report.Page {
	words := []string{"gridsched"}
	for _, arg := range os.Args[1:] {
		flag, value, joined := strings.Cut(arg, "=")
		if joined && strings.HasPrefix(arg, "--") {
			words = append(words, flag+"="+filepath.Base(value))
		} else {
			words = append(words, filepath.Base(arg))
		}
	}
	return report.Page{
		Title: fmt.Sprintf("gridsched %s: %s", command.Name(), filepath.Base(disk.Label(path))), Tables: tables, Figures: figures,
		Footer: fmt.Sprintf("%s (version %s)", strings.Join(words, " "), version()),
	}
}
