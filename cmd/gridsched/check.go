package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/result"
)

func (a *app) checkCommand() *cobra.Command {
	var trace traceFlags
	command := &cobra.Command{
		Use: "check TRACE JOBS.csv", Short: "Check schedules against their trace and print their metrics", Args: cobra.ExactArgs(2),
		Example: "  gridsched check trace.swf.gz jobs.csv",
		RunE: a.action(func(ctx context.Context, args []string) error {
			problem, notes, err := trace.read(ctx, args[0])
			if err != nil {
				return err
			}
			var rows []comparison
			if err := readFile(args[1], func(r io.Reader) (err error) {
				rows, err = assessFile(ctx, problem, r)
				return err
			}); err != nil {
				return err
			}
			return a.printComparison(problem, notes, rows)
		}),
	}
	trace.register(command)
	return command
}

func assessFile(ctx context.Context, problem *batch.Problem, r io.Reader) ([]comparison, error) {
	var runs []result.Run
	err := phase(ctx, "read", func() (err error) {
		runs, err = result.Read(r, problem)
		return err
	})
	rows := make([]comparison, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		rows[i], err = assess(ctx, problem, runs[i])
	}
	return rows, err
}

// assess checks a schedule and measures it.
func assess(ctx context.Context, problem *batch.Problem, run result.Run) (row comparison, err error) {
	err = phase(ctx, "check", func() error {
		if err := batch.Check(problem, run.Schedule); err != nil {
			return fmt.Errorf("the schedule of policy %q is invalid: %w", run.Policy, err)
		}
		row = comparison{Policy: run.Policy, Metrics: batch.Measure(problem, run.Schedule)}
		return nil
	})
	return row, err
}
