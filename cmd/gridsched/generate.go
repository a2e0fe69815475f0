package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/swf"
)

func (a *app) generateCommand() *cobra.Command {
	options, out := workload.DefaultOptions(), ""
	command := &cobra.Command{
		Use: "generate", Short: "Write a realistic workload as an SWF trace", Args: cobra.NoArgs,
		Example: "  gridsched generate --jobs 50000 --procs 1024 --load 0.85 --out trace.swf",
		RunE:    a.action(func(ctx context.Context, _ []string) error { return a.generate(ctx, options, out) }),
	}
	flags := command.Flags()
	flags.IntVar(&options.Jobs, "jobs", options.Jobs, "number of jobs")
	flags.IntVar(&options.Users, "users", options.Users, "number of users")
	flags.Int32Var(&options.Procs, "procs", options.Procs, "processors of the machine")
	flags.Float64Var(&options.Load, "load", options.Load, "the jobs' share of the machine's time")
	flags.Uint64Var(&options.Seed, "seed", options.Seed, "seed of the workload")
	flags.StringVar(&out, "out", standardStream, "write the trace to a `FILE`")
	return command
}

func (a *app) generate(ctx context.Context, options workload.Options, out string) error {
	if err := options.Validate(); err != nil {
		return usageError{err}
	}
	if err := a.checkStreams(out); err != nil {
		return err
	}
	var problem *batch.Problem
	if err := phase(ctx, "generate", func() (err error) {
		problem, err = workload.Generate(options)
		return err
	}); err != nil {
		return err
	}
	note := fmt.Sprintf("made by gridsched generate --jobs %d --users %d --procs %d --load %v --seed %d",
		options.Jobs, options.Users, options.Procs, options.Load, options.Seed)
	if out != standardStream {
		ctx = catchInterrupt(ctx) // so that no draft is left behind
	}
	write := func(w io.Writer) error { return swf.Write(w, problem, note) }
	if err := writeOut(ctx, out, write); err != nil || out == standardStream {
		return err
	}
	span := problem.Jobs.Submit[options.Jobs-1] - problem.Jobs.Submit[0]
	if a.json {
		return json.NewEncoder(os.Stdout).Encode(struct {
			File  string `json:"file"`
			Jobs  int    `json:"jobs"`
			Procs int32  `json:"procs"`
			Span  int64  `json:"span"`
		}{out, options.Jobs, options.Procs, span})
	}
	_, err := fmt.Printf("%s: %d jobs on %d processors over %.1f days\n", out, options.Jobs, options.Procs, float64(span)/(24*3600))
	return err
}
