package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/schedule/format/result"
)

func (a *app) checkCommand() *cobra.Command {
	var flags traceFlags
	command := &cobra.Command{
		Use: "check TRACE JOBS.csv", Short: "Check schedules against their trace and print their metrics", Args: cobra.ExactArgs(2),
		Example: "  gridsched check trace.swf.gz jobs.csv",
		RunE: a.action(func(ctx context.Context, args []string) error {
			p, err := flags.read(ctx, args[0])
			if err != nil {
				return err
			}
			trace, err := flags.reshape(a, p)
			if err != nil {
				return err
			}
			var rows []comparison
			if err := readAll(ctx, input{args[1], func(r io.Reader) error {
				runs, err := result.Read(r, trace, flags.columns.of(args[1], p)...)
				rows = make([]comparison, len(runs))
				for i := 0; i < len(runs) && err == nil; i++ {
					rows[i], err = assess(ctx, trace, p.notes, runs[i])
				}
				return err
			}}); err != nil {
				return err
			}
			a.remark(p)
			return a.print(compare(trace, rows))
		}),
	}
	flags.register(command)
	return command
}
