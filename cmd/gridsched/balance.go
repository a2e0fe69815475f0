package main

import (
	"context"
	"fmt"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/balancer"
)

// balanceLine is the command's result.
type balanceLine struct {
	Before tasks.Metrics `json:"before"`
	tasks.Metrics
	Threshold float64 `json:"threshold"`
	Levels    []level `json:"levels"`
}

type level struct {
	Level string `json:"level"`
	Moves []move `json:"moves"`
}

type move struct {
	Task string `json:"task"`
	From string `json:"from"`
	To   string `json:"to"`
}

func (a *app) balanceCommand() *cobra.Command {
	var files taskFiles
	var options balancer.Options
	command := &cobra.Command{
		Use: "balance FILE ASSIGNMENT.csv", Short: "Even out an assignment within groups, then regions, then the grid", Args: cobra.ExactArgs(2),
		Example: "  gridsched balance tasks.csv assignment.csv --machines machines.csv --out balanced.csv",
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := tasks.CheckAmount("tolerance", options.Tolerance); err != nil {
				return usageError{err}
			}
			files.assignment = args[1]
			return a.balance(ctx, args[0], &files, options)
		}),
	}
	files.register(command.Flags())
	command.Flags().Float64Var(&options.Tolerance, "tolerance", 0.05, "the `SHARE` by which a machine may end later than the even level")
	_ = command.MarkFlagRequired("machines") // it exists
	return command
}

func (a *app) balance(ctx context.Context, path string, files *taskFiles, options balancer.Options) error {
	p, start, err := files.read(ctx, a, path)
	if err != nil {
		return err
	}
	if options.Groups, options.Regions, err = files.options.Machines.Hierarchy(p); err != nil {
		return fmt.Errorf("%s: %w", files.machines, err)
	}
	var result balancer.Result
	ctx = catchInterrupt(ctx)
	if err := phase(ctx, "solve", func() (err error) {
		result, err = balancer.Solve(ctx, p, start, options)
		return err
	}); err != nil {
		return err
	}
	line := balanceLine{Before: tasks.Measure(p, start), Threshold: result.Threshold}
	if line.Metrics, err = files.finish(ctx, p, result.Machine); err != nil || files.out == standardStream {
		return err
	}
	for l := range balancer.Grid + 1 {
		line.Levels = append(line.Levels, level{l.String(), []move{}})
	}
	for _, m := range result.Moves {
		l := &line.Levels[m.Level]
		l.Moves = append(l.Moves, move{p.Task(int(m.Task)), p.Machine(int(m.From)), p.Machine(int(m.To))})
	}
	return report(a, &line, line.text)
}

func (l *balanceLine) text() string {
	t := newTable()
	t.AppendHeader(table.Row{"within the", "moves"})
	for _, level := range l.Levels {
		t.AppendRow(table.Row{level.Level, len(level.Moves)})
	}
	return fmt.Sprintf("%s\nthe makespan went from %s to %s; a machine that ends after %s counts as overloaded",
		t.Render(), long(l.Before.Makespan), long(l.Makespan), long(l.Threshold))
}
