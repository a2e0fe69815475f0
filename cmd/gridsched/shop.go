package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/exact"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

type shopRun struct {
	*app
	search               searchFlags
	method               string
	objective            shop.Objective
	instance, start, out string
	trp                  trp.Options
	terms                bool
}

// shopLine is the command's result.
type shopLine struct {
	Method    string `json:"method"`
	Objective string `json:"objective"`
	Value     int64  `json:"value"`
	Bound     int64  `json:"lower_bound"`
	Optimal   bool   `json:"optimal"`
	shop.Metrics
	Jobs       int `json:"jobs"`
	Operations int `json:"operations"`
	effort
	Rounds    int        `json:"rounds,omitempty"`
	CutRounds int        `json:"cut_rounds,omitempty"`
	Terms     []trpRound `json:"terms,omitempty"`
}

type trpRound struct {
	Time     int64    `json:"time"`
	Resource string   `json:"resource"`
	Order    []string `json:"order"`
	trp.Terms
}

func (a *app) shopCommand() *cobra.Command {
	s := &shopRun{app: a, method: "tabu", trp: trp.Options{Contenders: trp.DefaultContenders}}
	command := &cobra.Command{
		Use: "shop FILE", Short: "Order the stages of jobs on shared resources", Args: cobra.ExactArgs(1),
		Example: "  gridsched shop workshop.csv --out schedule.csv\n  gridsched shop jobshop1.txt --instance ft10 --method exact",
	}
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if s.method == "trp" && s.start != "" {
			return usageError{errors.New("--method trp builds its own schedule; leave out --start")}
		}
		if s.method != "trp" && slices.ContainsFunc([]string{"score", "contenders", "no-prune", "terms"}, command.Flags().Changed) {
			return usageError{errors.New("--score, --contenders, --no-prune and --terms need --method trp")}
		}
		return s.run(ctx, args[0])
	})
	flags := command.Flags()
	s.search.register(flags, "tabu moves and tree nodes, or orders for trp; 0 only dispatches (default: `N` follows the shop)")
	oneOf(flags, "method", "`tabu|trp|exact` (default tabu)", []string{"tabu", "trp", "exact"}, func(choice string) { s.method = choice })
	oneOf(flags, "objective", "minimise `makespan|completion|tardiness`; the last two are weighted sums (default makespan)", shop.Objectives(),
		func(choice string) { s.objective = shop.Objective(slices.Index(shop.Objectives(), choice)) })
	flags.StringVar(&s.instance, "instance", "", "the `NAME`, or place from 1, of a shop in a file of many")
	flags.StringVar(&s.start, "start", "", "improve the schedule in this `FILE`")
	flags.StringVar(&s.out, "out", "", "write the schedule as CSV to a `FILE`")
	scores := []string{trp.Product: "product", trp.Literal: "literal"}
	oneOf(flags, "score", "trp: `product|literal`; literal is the paper's formula (default product)", scores,
		func(choice string) { s.trp.Score = trp.Score(slices.Index(scores, choice)) })
	between(flags, "contenders", fmt.Sprintf("trp: enumerate the `N` most urgent contenders (default %d)", trp.DefaultContenders),
		1, trp.MaxContenders, func(n int64) { s.trp.Contenders = int(n) })
	flags.BoolVar(&s.trp.Unpruned, "no-prune", false, "trp: score even the orders that cannot win")
	flags.BoolVar(&s.terms, "terms", false, "trp: print the throughput, utilization and execution terms of each round")
	return command
}

func (s *shopRun) run(ctx context.Context, path string) error {
	if err := s.checkStreams(s.out, path, s.start); err != nil {
		return err
	}
	problem, start, err := s.read(ctx, path)
	if err != nil {
		return err
	}
	var line shopLine
	var schedule *shop.Schedule
	ctx = catchInterrupt(ctx)
	if err := phase(ctx, "solve", func() (err error) {
		schedule, err = s.solve(ctx, problem, start, &line)
		return err
	}); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := phase(ctx, "check", func() error { return shop.Check(problem, schedule) }); err != nil {
		return err
	}
	line.Metrics, line.Jobs, line.Operations = shop.Measure(problem, schedule), problem.Jobs.Len(), problem.Operations.Len()
	write := func(w io.Writer) error { return shopfile.WriteSchedule(w, problem, schedule) }
	if err := writeOut(ctx, s.out, write); err != nil || s.out == standardStream {
		return err
	}
	return report(s.app, &line, line.text)
}

func (s *shopRun) read(ctx context.Context, path string) (problem *shop.Problem, start *shop.Schedule, err error) {
	ext, _ := extension(path)
	err = readAll(ctx,
		input{path, func(r io.Reader) (err error) {
			problem, err = shopfile.Read(r, shopfile.Options{Instance: s.instance, Flexible: ext == ".fjs"})
			return err
		}},
		input{s.start, func(r io.Reader) (err error) {
			if start, err = shopfile.ReadSchedule(r, problem); err == nil {
				err = shop.Check(problem, start)
			}
			return err
		}})
	return problem, start, err
}

func (s *shopRun) solve(ctx context.Context, p *shop.Problem, start *shop.Schedule, line *shopLine) (*shop.Schedule, error) {
	afterwards := 400 * time.Nanosecond // for each operation: a guess at checking it, and as much again for writing it
	if s.out != "" {
		afterwards *= 2
	}
	options := s.search.options(s.app, time.Duration(p.Operations.Len())*afterwards)
	describe := func(result search.Result, answer shop.Answer) *shop.Schedule {
		line.Method, line.Objective, line.effort = s.method, s.objective.String(), effortOf(result)
		line.Value, line.Bound, line.Optimal = answer.Value, answer.Bound, answer.Optimal()
		return answer.Schedule
	}
	if s.method != "trp" {
		result, err := sequencer.Solve(ctx, p, sequencer.Options{Search: options, Objective: s.objective, Exact: s.method == "exact", Start: start})
		if result.TooLargeToProve {
			fmt.Fprintf(os.Stderr, "note: more than %d pairs of operations share a resource, so only tabu search ran\n", exact.MaxPairs)
		}
		return describe(result.Result, result.Answer), err
	}
	if s.trp.Search, s.trp.Objective = options, s.objective; s.terms {
		s.trp.Observe = func(r trp.Round) {
			round := trpRound{Time: r.Time, Resource: p.Resources.Name[r.Resource], Terms: r.Terms}
			for _, job := range r.Order {
				round.Order = append(round.Order, p.Jobs.Name[job])
			}
			line.Terms = append(line.Terms, round)
		}
	}
	result, err := trp.Solve(ctx, p, s.trp)
	if line.Rounds, line.CutRounds = result.Rounds, result.CutRounds; result.CutRounds > 0 {
		fmt.Fprintf(os.Stderr, "note: %d of %d rounds had more than %d contenders, and enumerated only the most urgent; see --contenders\n",
			result.CutRounds, result.Rounds, s.trp.Contenders)
	}
	if err == nil && result.Stopped != search.Converged {
		fmt.Fprintf(os.Stderr, "note: enumeration stopped (%s) after %d rounds; from then on the most urgent contender went first\n", result.Stopped, result.Rounds)
	}
	return describe(result.Result, result.Answer), err
}

func (l *shopLine) text() string {
	var rounds string
	if len(l.Terms) > 0 {
		t := newTable()
		t.AppendHeader(table.Row{"time", "resource", "throughput", "utilization", "execution", "best order"})
		for _, r := range l.Terms {
			t.AppendRow(table.Row{
				r.Time, printable(r.Resource), short(r.Throughput), short(r.Utilization), short(r.Execution), printable(strings.Join(r.Order, " ")),
			})
		}
		rounds = t.Render() + "\n\n"
	}
	t := newTable()
	t.AppendRow(table.Row{l.Objective, fmt.Sprint(l.Value, " ", verdict(float64(l.Value), float64(l.Bound), fmt.Sprint(l.Bound)))})
	if l.Objective != shop.Makespan.String() {
		t.AppendRow(table.Row{"makespan", l.Makespan})
	}
	t.AppendRows([]table.Row{
		{"throughput", short(l.Throughput) + " jobs for each unit of time"}, {"utilization", percent(l.Utilization)},
		{"wait", fmt.Sprintf("mean %.1f, longest %d", l.MeanWait, l.MaxWait)},
	})
	if l.LateJobs > 0 {
		t.AppendRow(table.Row{"late jobs", fmt.Sprintf("%d, with a weighted tardiness of %.0f", l.LateJobs, l.WeightedTardiness)})
	}
	return fmt.Sprintf("%s%d jobs, %d operations; %s %s\n%s", rounds, l.Jobs, l.Operations, l.Method, l.effort, t.Render())
}
