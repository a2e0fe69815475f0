package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/format/jobfile"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
)

// generated describes a file that was made.
type generated struct {
	File     string `json:"file"`
	Jobs     int    `json:"jobs,omitempty"`
	Procs    int32  `json:"procs,omitempty"`
	Span     *int64 `json:"span,omitempty"`
	Tasks    int    `json:"tasks,omitempty"`
	Machines int    `json:"machines,omitempty"`
	summary  string
	write    func(io.Writer) error
	beside   output // a second file, if it has a path
}

// generator completes a command that writes what build makes, once validate has passed its flags.
func (a *app) generator(command *cobra.Command, seed *uint64, validate func() error, build func() (generated, error)) *cobra.Command {
	out := command.Flags().String("out", disk.Stream, "write to a `FILE`")
	command.Flags().Uint64Var(seed, "seed", 1, "seed of the random numbers")
	command.Args, command.RunE = cobra.NoArgs, a.action(func(ctx context.Context, _ []string) error {
		if err := validate(); err != nil {
			return usageError{err}
		}
		if err := a.checkOutputs(command.Flags(), nil, false); err != nil {
			return err
		}
		var g generated
		if err := phase(ctx, "generate", func() (err error) {
			g, err = build()
			return err
		}); err != nil {
			return err
		}
		g.File = *out
		if g.File != disk.Stream {
			ctx = catchInterrupt(ctx) // so that no draft is left behind
		}
		if printed, err := writeAll(ctx, output{g.File, g.write}, g.beside); err != nil || printed {
			return err
		}
		return a.print(&answer{json: asJSON(g), tables: alone(func() report.Table { return report.Table{Heading: g.File + ": " + g.summary} })})
	})
	return command
}

func (a *app) generateCommand() *cobra.Command {
	options := workload.DefaultOptions()
	command := &cobra.Command{
		Use: "generate", Short: "Write a realistic workload as an SWF trace, or a matrix or a shop",
		Example: "  gridsched generate --jobs 50000 --procs 1024 --load 0.85 --out trace.swf",
	}
	flags := command.Flags()
	flags.IntVar(&options.Jobs, "jobs", options.Jobs, "number of jobs")
	flags.IntVar(&options.Users, "users", options.Users, "number of users")
	flags.Int32Var(&options.Procs, "procs", options.Procs, "processors of the machine")
	flags.Float64Var(&options.Load, "load", options.Load, "the jobs' share of the machine's time")
	var cores int32
	between(flags, "node-cores", "pack the jobs on nodes of `N` cores, and write them as CSV", 1, workload.MaxNodeCores, func(n int64) { cores = int32(n) })
	nodesPath := flags.String("nodes-out", "", "write those nodes to a CSV `FILE`")
	command.MarkFlagsRequiredTogether("node-cores", "nodes-out")
	command.AddCommand(a.matrixCommand(), a.jobShopCommand(), a.plantCommand())
	return a.generator(command, &options.Seed, func() error { return options.Validate() }, func() (generated, error) {
		problem, err := workload.Generate(options)
		if err != nil {
			return generated{}, err
		}
		note := fmt.Sprintf("made by gridsched generate --jobs %d --users %d --procs %d --load %v --seed %d",
			options.Jobs, options.Users, options.Procs, options.Load, options.Seed)
		g := generated{write: func(w io.Writer) error { return swf.Write(w, problem, note) }}
		if cores > 0 {
			problem, err = workload.Packed(problem, cores)
			if err != nil {
				return g, usageError{err}
			}
			g.write = func(w io.Writer) error { return jobfile.WriteJobs(w, problem) }
			g.beside = output{*nodesPath, func(w io.Writer) error { return jobfile.WriteNodes(w, problem.Placement.Nodes) }}
		}
		g.Jobs, g.Procs = problem.Jobs.Len(), problem.Clusters[0].Procs
		g.Span = new(problem.Jobs.Submit[g.Jobs-1] - problem.Jobs.Submit[0])
		g.summary = fmt.Sprintf("%d jobs on %d processors over %.1f days", g.Jobs, g.Procs, float64(*g.Span)/(24*3600))
		return g, nil
	})
}

func (a *app) matrixCommand() *cobra.Command {
	matrix := workload.Matrix{Class: "i_hihi"}
	command := &cobra.Command{
		Use: "matrix", Short: "Write a matrix of expected times in the manner of Braun et al.",
		Example: "  gridsched generate matrix --tasks 4096 --machines 128 --class c_hilo --out matrix.txt",
	}
	flags := command.Flags()
	flags.IntVar(&matrix.Tasks, "tasks", 512, "number of tasks")
	flags.IntVar(&matrix.Machines, "machines", 16, "number of machines")
	oneOf(flags, "class", "the `CLASS`: "+strings.Join(workload.MatrixClasses(), ", ")+" (default i_hihi)", workload.MatrixClasses(),
		func(choice string) { matrix.Class = choice })
	return a.generator(command, &matrix.Seed, func() error { return matrix.Validate() }, func() (generated, error) {
		problem, err := matrix.Generate()
		return generated{
			Tasks: matrix.Tasks, Machines: matrix.Machines, write: func(w io.Writer) error { return taskfile.WriteMatrix(w, problem) },
			summary: fmt.Sprintf("%d tasks on %d machines", matrix.Tasks, matrix.Machines),
		}, err
	})
}

func (a *app) jobShopCommand() *cobra.Command {
	var s workload.Shop
	command := &cobra.Command{
		Use: "shop", Short: "Write a job shop in the manner of Taillard",
		Example: "  gridsched generate shop --jobs 30 --machines 20 --out shop.txt",
	}
	flags := command.Flags()
	flags.IntVar(&s.Jobs, "jobs", 15, "number of jobs")
	flags.IntVar(&s.Machines, "machines", 10, "number of machines, each of which every job visits")
	flags.Int64Var(&s.Longest, "longest", 99, "durations are uniform from 1 to this")
	return a.generator(command, &s.Seed, func() error { return s.Validate() }, func() (generated, error) {
		problem, err := s.Generate()
		return generated{
			Jobs: s.Jobs, Machines: s.Machines, write: func(w io.Writer) error { return shopfile.Write(w, problem) },
			summary: fmt.Sprintf("%d jobs on %d machines", s.Jobs, s.Machines),
		}, err
	})
}

func (a *app) plantCommand() *cobra.Command {
	var p workload.Plant
	command := &cobra.Command{
		Use: "plant", Short: "Write a table of a shop with setups, or with every feature",
		Example: "  gridsched generate plant --everything --out shop.csv\n  gridsched generate plant --everything --table setups --out setups.csv",
	}
	flags, name := command.Flags(), "shop"
	flags.IntVar(&p.Jobs, "jobs", 40, "number of jobs")
	flags.IntVar(&p.Stages, "stages", 5, "number of stages of each job")
	flags.IntVar(&p.Machines, "machines", 10, "number of machines")
	flags.BoolVar(&p.Everything, "everything", false, "add assemblies, closed time, second resources, started work and dates to keep")
	oneOf(flags, "table", "write `"+strings.Join(workload.PlantTables(), "|")+"` (default shop)", workload.PlantTables(), func(choice string) { name = choice })
	return a.generator(command, &p.Seed, func() error { return p.Validate() }, func() (generated, error) {
		return generated{
			Jobs: p.Jobs, Machines: p.Machines, write: func(w io.Writer) error { return p.Write(w, name) },
			summary: fmt.Sprintf("the table %s of %d jobs on %d machines", name, p.Jobs, p.Machines),
		}, nil
	})
}
