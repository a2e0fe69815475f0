package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/balancer"
)

// balanceResult is the command's result.
type balanceResult struct {
	Before tasks.Metrics `json:"before"`
	tasks.Metrics
	Threshold float64        `json:"threshold"`
	Levels    []balanceLevel `json:"levels"`
}

type balanceLevel struct {
	Level string     `json:"level"`
	Moves []taskMove `json:"moves"`
}

type taskMove struct {
	Task string `json:"task"`
	From string `json:"from"`
	To   string `json:"to"`
}

type balanceRun struct {
	files   taskFiles
	options balancer.Options
}

func (b *balanceRun) traits() traits {
	return traits{reading: []string{"columns"}, Score: "makespan", Extension: ".csv"}
}

func (b *balanceRun) command() *cobra.Command {
	command := &cobra.Command{
		Use: "balance FILE ASSIGNMENT.csv", Short: "Even out an assignment within groups, then regions, then the grid", Args: cobra.ExactArgs(2),
		Example: "  gridsched balance tasks.csv assignment.csv --machines machines.csv --out balanced.csv",
	}
	b.files.register(command.Flags())
	command.Flags().Float64Var(&b.options.Tolerance, "tolerance", 0.05, "the `SHARE` by which a machine may end later than the even level")
	_ = command.MarkFlagRequired("machines") // it exists
	return command
}

func (b *balanceRun) check(*pflag.FlagSet, []string) error {
	return tasks.CheckAmount("tolerance", b.options.Tolerance)
}

func (b *balanceRun) read(ctx context.Context, args []string) (*problem, error) {
	return b.files.read(ctx, args[0], args[1])
}

func (b *balanceRun) solve(ctx context.Context, read *problem) (_ *answer, err error) {
	p := read.tasks
	b.options.Groups, b.options.Regions, err = read.machines.Hierarchy(p)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", b.files.machines, err)
	}
	var result balancer.Result
	if err := phase(ctx, "solve", func() (err error) {
		result, err = balancer.Solve(ctx, p, read.assignment, b.options)
		return err
	}); err != nil {
		return nil, err
	}
	summary := balanceResult{Before: tasks.Measure(p, read.assignment), Threshold: result.Threshold}
	summary.Metrics, err = assessAssignment(ctx, p, result.Machine)
	brief := summary
	for l := range balancer.Grid + 1 {
		summary.Levels = append(summary.Levels, balanceLevel{l.String(), []taskMove{}})
	}
	for _, m := range result.Moves {
		l := &summary.Levels[m.Level]
		l.Moves = append(l.Moves, taskMove{p.Task(int(m.Task)), p.Machine(int(m.From)), p.Machine(int(m.To))})
	}
	return &answer{
		json: asJSON(summary), brief: asJSON(brief), tables: alone(summary.table), write: func(w io.Writer) error { return taskfile.WriteAssignment(w, p, result.Machine) },
	}, err
}

func (l *balanceResult) table() report.Table {
	t := report.Table{Header: []string{"within the", "moves"}}
	for _, level := range l.Levels {
		t.Add(level.Level, strconv.Itoa(len(level.Moves)))
	}
	t.Note(fmt.Sprintf("the makespan went from %s to %s; a machine that ends after %s counts as overloaded", long(l.Before.Makespan), long(l.Makespan), long(l.Threshold)))
	return t
}
