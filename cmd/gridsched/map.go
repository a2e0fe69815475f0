package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
)

// taskFiles are the files of every command that assigns tasks.
type taskFiles struct {
	options  taskfile.Options
	machines string
	columns  columnFlags
}

func (f *taskFiles) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.machines, "machines", "", "read the machines' speed, ready time, memory, price, limit, group and region from a CSV `FILE`")
	f.columns.register(flags)
	flags.String("out", "", "write the assignment as CSV to a `FILE`")
	between(flags, "columns", "a matrix without a header has `N` machines", 1, tasks.MaxMachines, func(n int64) { f.options.Columns = int(n) })
}

// read reads the problem, and the assignment if one is named.
func (f *taskFiles) read(ctx context.Context, path, assignment string) (*problem, error) {
	p := new(problem)
	return p, readAll(ctx,
		input{f.machines, func(r io.Reader) (err error) {
			p.machines, err = taskfile.ReadMachines(r, f.columns.of(f.machines, p)...)
			return err
		}},
		input{path, func(r io.Reader) (err error) {
			f.options.Machines = p.machines
			p.tasks, err = taskfile.Read(r, f.options, f.columns.of(path, p)...)
			return err
		}},
		input{assignment, func(r io.Reader) (err error) {
			p.assignment, err = taskfile.ReadAssignment(r, p.tasks, f.columns.of(assignment, p)...)
			return err
		}})
}

// assessAssignment checks an assignment and measures it.
func assessAssignment(ctx context.Context, p *tasks.Problem, machine []int32) (m tasks.Metrics, err error) {
	err = phase(ctx, "check", func() error {
		err := tasks.Check(p, machine)
		if err == nil {
			m = tasks.Measure(p, machine)
		}
		return err
	})
	return m, err
}

type mapRun struct {
	*app
	files            taskFiles
	search           searchFlags
	method, start    string
	objective        tasks.Objective
	deadline, budget *float64
}

// mapResult is the command's result.
type mapResult struct {
	Method    string  `json:"method"`
	Objective string  `json:"objective"`
	Value     float64 `json:"value"`
	tasks.Metrics
	Cost         *float64  `json:"cost,omitempty"`
	Bound        float64   `json:"lower_bound"`
	Gap          float64   `json:"gap"`
	Tasks        int       `json:"tasks"`
	Machines     int       `json:"machines"`
	Names        []string  `json:"machine_names,omitempty"`
	ShadowPrices []float64 `json:"shadow_prices,omitempty"`
	effort
}

func (m *mapRun) traits() traits {
	return traits{
		reading:    []string{"columns", "objective", "budget"},
		MethodFlag: "method", DefaultMethods: []string{"tabu"}, Defaults: map[string]string{"objective": "makespan"},
		ProblemFlags: []string{"objective", "deadline", "budget"}, Score: "value", Extension: ".csv",
	}
}

func (m *mapRun) command() *cobra.Command {
	m.method = "tabu"
	command := &cobra.Command{
		Use: "map FILE", Short: "Assign independent tasks to machines that differ", Args: cobra.ExactArgs(1),
		Example: "  gridsched generate matrix | gridsched map -\n  gridsched map tasks.csv --machines machines.csv --out assignment.csv\n" +
			"  gridsched map tasks.csv --machines machines.csv --objective cost --deadline 60",
	}
	flags := command.Flags()
	m.files.register(flags)
	m.search.register(flags, "tabu moves, or as much other work; 0 only prices and rounds (default: `N` follows the tasks)")
	oneOf(flags, "method", "`tabu|minmin|maxmin|sufferage|mct|met|olb` (default tabu)", append([]string{"tabu"}, greedy.Names()...),
		func(choice string) { m.method = choice })
	oneOf(flags, "objective", "tabu: minimise `makespan|flowtime|cost` (default makespan)", tasks.Objectives(),
		func(choice string) { m.objective = tasks.Objective(slices.Index(tasks.Objectives(), choice)) })
	amount(flags, "deadline", "tabu: every machine must be done by this `TIME`, in the unit of the tasks", func(value float64) { m.deadline = &value })
	amount(flags, "budget", "tabu: all tasks together may cost this `AMOUNT`", func(value float64) { m.budget = &value })
	m.addReport(flags)
	flags.StringVar(&m.start, "start", "", "tabu: improve the assignment in this `FILE`")
	return command
}

func (m *mapRun) check(*pflag.FlagSet, []string) error {
	if m.method != "tabu" && (m.objective != tasks.Makespan || m.start != "" || m.deadline != nil || m.budget != nil) {
		return errors.New("--objective flowtime or cost, --deadline, --budget and --start need --method tabu")
	}
	return nil
}

func (m *mapRun) read(ctx context.Context, args []string) (*problem, error) {
	m.files.options.Costs = m.objective == tasks.Cost || m.budget != nil
	return m.files.read(ctx, args[0], m.start)
}

func (m *mapRun) solve(ctx context.Context, read *problem) (*answer, error) {
	var result mapper.Result
	p := new(*read.tasks)
	p.Budget = m.budget
	if m.deadline != nil {
		p = p.WithDeadline(*m.deadline)
	}
	m.search.history = new(search.History)
	err := phase(ctx, "solve", func() (err error) {
		result, err = m.assign(ctx, p, read.assignment)
		return err
	})
	if err != nil {
		return nil, err
	}
	summary := mapResult{
		Method: m.method, Objective: tasks.Objectives()[m.objective], Bound: result.Bound, Tasks: p.Tasks, Machines: p.Machines, effort: effortOf(result.Result),
	}
	summary.Metrics, err = assessAssignment(ctx, p, result.Machine)
	summary.Value = summary.Metrics.Value(m.objective)
	if summary.Value > summary.Bound {
		summary.Gap = 1 - summary.Bound/summary.Value
	}
	if p.Priced() {
		summary.Cost = new(summary.Metrics.Cost)
	}
	brief := summary
	summary.Names, summary.ShadowPrices = p.MachineName, result.ShadowPrices
	tables := alone(summary.table)
	if summary.ShadowPrices != nil {
		tables = func() []report.Table { return []report.Table{summary.table(), shadowTable(p, result)} }
	}
	return &answer{
		json: asJSON(summary), brief: asJSON(brief), tables: tables, write: func(w io.Writer) error { return taskfile.WriteAssignment(w, p, result.Machine) },
		figures: func() ([]report.Figure, error) { return m.draw(p, result), nil },
	}, err
}

func (m *mapRun) draw(p *tasks.Problem, result mapper.Result) []report.Figure {
	if m.objective != tasks.Makespan {
		result.Bound = 0 // it is none on the loads
	}
	figures := []report.Figure{report.Loads(p, result.Machine, result.Bound)}
	if m.method == "tabu" {
		figures = append(figures, report.Search(tasks.Objectives()[m.objective], m.search.history, result.Elapsed))
	}
	return figures
}

func (m *mapRun) assign(ctx context.Context, p *tasks.Problem, start []int32) (mapper.Result, error) {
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

func (l mapResult) table() report.Table {
	const shownAsOptimal = 1e-7 // the bound is lowered for safety by less than this
	figures := map[string]string{"makespan": long(l.Makespan), "flowtime": long(l.Flowtime), "cost": long(l.Metrics.Cost)}
	if l.Gap < shownAsOptimal {
		l.Value = l.Bound
	}
	figures[l.Objective] += " " + verdict(l.Value, l.Bound, long(l.Bound))
	t := report.Table{
		Heading: fmt.Sprintf("%d tasks on %d machines; %s %s", l.Tasks, l.Machines, l.Method, l.effort),
		Rows:    [][]string{{"makespan", figures["makespan"]}, {"flowtime", figures["flowtime"]}, {"utilization", percent(l.Utilization)}},
	}
	if l.Cost != nil {
		t.Add("cost", figures["cost"])
	}
	if l.ShadowPrices != nil { // their table names the machines
		return t
	}
	if l.Names != nil {
		t.Note("machines: " + strings.Join(l.Names[:min(len(l.Names), mostRows)], ", "))
	}
	if len(l.Names) > mostRows {
		t.Note(theRest)
	}
	return t
}

func shadowTable(p *tasks.Problem, result mapper.Result) report.Table {
	t := report.Table{Header: []string{"machine", "done at", "limit", "shadow price"}}
	ends, _ := tasks.Loads(p, result.Machine)
	for m, price := range result.ShadowPrices[:min(p.Machines, mostRows)] {
		limit := "-"
		if p.Limit != nil && !math.IsInf(p.Limit[m], 1) {
			limit = long(p.Limit[m])
		}
		t.Add(p.Machine(m), long(ends[m]), limit, short(price))
	}
	t.Note("a shadow price is what one more unit of that machine's time would save, if tasks could be split")
	if p.Machines > mostRows {
		t.Note("--json gives the rest.")
	}
	return t
}
