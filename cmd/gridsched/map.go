package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
)

// taskFiles are the files of every command that assigns tasks.
type taskFiles struct {
	options                   taskfile.Options
	machines, assignment, out string
}

func (f *taskFiles) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.machines, "machines", "", "read the machines' speed, ready time, memory, group and region from a CSV `FILE`")
	flags.StringVar(&f.out, "out", "", "write the assignment as CSV to a `FILE`")
	between(flags, "columns", "a matrix without a header has `N` machines", 1, tasks.MaxMachines, func(n int64) { f.options.Columns = int(n) })
}

// read returns the problem, and the assignment if one was named.
func (f *taskFiles) read(ctx context.Context, a *app, path string) (p *tasks.Problem, machine []int32, err error) {
	if err := a.checkStreams(f.out, path, f.machines, f.assignment); err != nil {
		return nil, nil, err
	}
	err = readAll(ctx,
		input{f.machines, func(r io.Reader) (err error) {
			f.options.Machines, err = taskfile.ReadMachines(r)
			return err
		}},
		input{path, func(r io.Reader) (err error) {
			p, err = taskfile.Read(r, f.options)
			return err
		}},
		input{f.assignment, func(r io.Reader) (err error) {
			machine, err = taskfile.ReadAssignment(r, p)
			return err
		}})
	return p, machine, err
}

// finish checks an assignment, measures it and writes it.
func (f *taskFiles) finish(ctx context.Context, p *tasks.Problem, machine []int32) (tasks.Metrics, error) {
	if err := phase(ctx, "check", func() error { return tasks.Check(p, machine) }); err != nil {
		return tasks.Metrics{}, err
	}
	return tasks.Measure(p, machine), writeOut(ctx, f.out, func(w io.Writer) error { return taskfile.WriteAssignment(w, p, machine) })
}

type mapRun struct {
	*app
	files     taskFiles
	search    searchFlags
	method    string
	objective tasks.Objective
}

// mapLine is the command's result.
type mapLine struct {
	Method    string `json:"method"`
	Objective string `json:"objective"`
	tasks.Metrics
	Bound    float64 `json:"lower_bound"`
	Gap      float64 `json:"gap"`
	Tasks    int     `json:"tasks"`
	Machines int     `json:"machines"`
	effort
	value float64
}

func (a *app) mapCommand() *cobra.Command {
	m := &mapRun{app: a, method: "tabu"}
	command := &cobra.Command{
		Use: "map FILE", Short: "Assign independent tasks to machines that differ", Args: cobra.ExactArgs(1),
		Example: "  gridsched generate matrix | gridsched map -\n  gridsched map tasks.csv --machines machines.csv --out assignment.csv",
		RunE:    a.action(func(ctx context.Context, args []string) error { return m.run(ctx, args[0]) }),
	}
	flags := command.Flags()
	m.files.register(flags)
	m.search.register(flags, "tabu moves, or as much other work; 0 only prices and rounds (default: `N` follows the tasks)")
	oneOf(flags, "method", "`tabu|minmin|maxmin|sufferage|mct|met|olb` (default tabu)", append([]string{"tabu"}, greedy.Names()...),
		func(choice string) { m.method = choice })
	oneOf(flags, "objective", "tabu: minimise `makespan|flowtime` (default makespan)", tasks.Objectives(),
		func(choice string) { m.objective = tasks.Objective(slices.Index(tasks.Objectives(), choice)) })
	flags.StringVar(&m.files.assignment, "start", "", "tabu: improve the assignment in this `FILE`")
	return command
}

func (m *mapRun) run(ctx context.Context, path string) error {
	if m.method != "tabu" && (m.objective != tasks.Makespan || m.files.assignment != "") {
		return usageError{errors.New("--objective flowtime and --start need --method tabu")}
	}
	p, start, err := m.files.read(ctx, m.app, path)
	if err != nil {
		return err
	}
	var result mapper.Result
	ctx = catchInterrupt(ctx)
	if err := phase(ctx, "solve", func() (err error) {
		result, err = m.solve(ctx, p, start)
		return err
	}); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	line := mapLine{
		Method: m.method, Objective: tasks.Objectives()[m.objective], Bound: result.Bound, Tasks: p.Tasks, Machines: p.Machines, effort: effortOf(result.Result),
	}
	if line.Metrics, err = m.files.finish(ctx, p, result.Machine); err != nil || m.files.out == standardStream {
		return err
	}
	if line.value = line.Value(m.objective); line.value > line.Bound {
		line.Gap = 1 - line.Bound/line.value
	}
	return report(m.app, &line, line.text)
}

func (m *mapRun) solve(ctx context.Context, p *tasks.Problem, start []int32) (mapper.Result, error) {
	afterwards := time.Duration(p.Tasks) * 400 * time.Nanosecond // a guess at checking and writing
	options := m.search.options(m.app, afterwards)
	if m.method == "tabu" {
		return mapper.Solve(ctx, p, mapper.Options{Search: options, Objective: m.objective, Start: start})
	}
	mapped, err := greedy.Solve(ctx, p, greedy.Heuristic(m.method), options)
	if err != nil {
		return mapper.Result{}, err
	}
	bound, err := mapper.Bound(ctx, p, m.search.options(m.app, afterwards))
	return mapper.Result{Result: mapped.Result, Machine: mapped.Machine, Bound: bound}, err
}

func (l *mapLine) text() string {
	const shownAsOptimal = 1e-7 // the bound is lowered for safety by less than this
	figures := map[string]string{"makespan": long(l.Makespan), "flowtime": long(l.Flowtime)}
	if l.Gap < shownAsOptimal {
		l.value = l.Bound
	}
	figures[l.Objective] += " " + verdict(l.value, l.Bound, long(l.Bound))
	t := newTable()
	t.AppendRows([]table.Row{{"makespan", figures["makespan"]}, {"flowtime", figures["flowtime"]}, {"utilization", percent(l.Utilization)}})
	return fmt.Sprintf("%d tasks on %d machines; %s %s\n%s", l.Tasks, l.Machines, l.Method, l.effort, t.Render())
}
