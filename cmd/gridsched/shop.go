package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

type shopRun struct {
	*app
	search      searchFlags
	files       shopFiles
	method, out string
	objective   *shop.Objective // nil follows the shop
	trp         trp.Options
	terms       bool
}

func (s *shopRun) traits() traits {
	return traits{
		reading:    []string{"instance", "now", "freeze", "unit", "dates"},
		MethodFlag: "method", DefaultMethods: []string{"tabu"}, Defaults: map[string]string{"objective": "makespan"},
		ProblemFlags: []string{"objective"}, Follows: "objective", Score: "value", Extension: ".csv",
	}
}

func (s *shopRun) command() *cobra.Command {
	s.method, s.trp.Contenders = "tabu", trp.DefaultContenders
	command := &cobra.Command{
		Use: "shop FILE", Short: "Order the stages of jobs on shared resources", Args: cobra.ExactArgs(1),
		Example: "  gridsched shop workshop.csv --out schedule.csv\n  gridsched shop orders.xlsx --now 2027-03-01 --report plan.html\n  gridsched shop jobshop1.txt --instance ft10 --method exact",
	}
	flags := command.Flags()
	s.search.register(flags, "tabu moves and tree nodes, or orders for trp; 0 only dispatches (default: `N` follows the shop)")
	oneOf(flags, "method", "`tabu|trp|exact` (default tabu)", []string{"tabu", "trp", "exact"}, func(choice string) { s.method = choice })
	oneOf(flags, "objective", "minimise `"+strings.Join(shop.Objectives(), "|")+"` (default: tardiness if a job has a due date, or else makespan)", shop.Objectives(),
		func(choice string) { s.objective = new(shop.Objective(slices.Index(shop.Objectives(), choice))) })
	s.files.register(flags)
	s.addReport(flags)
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

func (s *shopRun) check(flags *pflag.FlagSet, _ []string) error {
	if s.method == "trp" && s.files.start != "" {
		return errors.New("--method trp builds its own schedule; leave out --start")
	}
	if s.files.options.Freeze != "" && s.files.start == "" {
		return errors.New("--freeze keeps part of a schedule; give that with --start")
	}
	if s.method != "trp" && slices.ContainsFunc([]string{"score", "contenders", "no-prune", "terms"}, flags.Changed) {
		return errors.New("--score, --contenders, --no-prune and --terms need --method trp")
	}
	return nil
}

func (s *shopRun) read(ctx context.Context, args []string) (p *problem, err error) {
	err = phase(ctx, "read", func() (err error) {
		p, err = s.files.read(args[0])
		return err
	})
	return p, err
}

func (s *shopRun) solve(ctx context.Context, p *problem) (*answer, error) {
	summary, objective := shopResult{Method: s.method}, *cmp.Or(s.objective, new(p.shop.DefaultObjective()))
	var found shop.Answer
	s.search.history = new(search.History)
	if err := phase(ctx, "solve", func() (err error) {
		found, err = s.sequence(ctx, p, objective, &summary)
		return err
	}); err != nil {
		return nil, err
	}
	if err := phase(ctx, "check", func() error { return shop.Check(p.shop, found.Schedule) }); err != nil {
		return nil, err
	}
	summary.describe(p.shop, objective, found)
	return &answer{
		json: asJSON(summary), tables: summary.tables, write: func(w io.Writer) error { return shopfile.WriteSchedule(w, p.shop, found.Schedule) },
		figures: func() ([]report.Figure, error) {
			course := inUnitsOf(valueClock(p.shop, objective), s.search.history)
			return append(report.Shop(p.shop, found.Schedule), report.Search(summary.Objective, course, summary.elapsed())), nil
		},
	}, nil
}

func inUnitsOf(clock shop.Clock, h *search.History) *search.History {
	scaled := &search.History{Costs: slices.Clone(h.Costs), Bounds: slices.Clone(h.Bounds)}
	for _, course := range [][]search.Point{scaled.Costs, scaled.Bounds} {
		for i := range course {
			course[i].Value /= float64(max(1, clock.Ticks))
		}
	}
	return scaled
}

// sequence also notes the effort in the summary.
func (s *shopRun) sequence(ctx context.Context, given *problem, objective shop.Objective, summary *shopResult) (shop.Answer, error) {
	p := given.shop
	afterwards := 400 * time.Nanosecond // for each operation: a guess at checking it, and as much again for writing it
	if p.Features() != nil {
		afterwards *= 4
	}
	if s.out != "" {
		afterwards *= 2
	}
	options := s.search.options(s.app, time.Duration(p.Operations.Len())*afterwards)
	if s.method != "trp" {
		result, err := sequencer.Solve(ctx, p, sequencer.Options{Search: options, Objective: objective, Exact: s.method == "exact", Start: given.schedule, Guide: given.guide})
		if result.TooLargeToProve {
			s.note(fmt.Sprintf("more than %d pairs of operations share a resource, so only tabu search ran", sequencer.MaxProofPairs))
		}
		summary.effort = effortOf(result.Result)
		return result.Answer, err
	}
	s.trp.Search, s.trp.Objective = options, objective
	if s.terms {
		s.trp.Observe = func(r trp.Round) {
			round := trpRound{Time: inUnits(p.Clock, r.Time), Resource: p.Resources.Name[r.Resource], Terms: r.Terms}
			for _, job := range r.Order {
				round.Order = append(round.Order, p.Jobs.Name[job])
			}
			summary.Terms = append(summary.Terms, round)
		}
	}
	result, err := trp.Solve(ctx, p, s.trp)
	summary.Rounds, summary.CutRounds = result.Rounds, result.CutRounds
	if result.CutRounds > 0 {
		s.note(fmt.Sprintf("%d of %d rounds had more than %d contenders, and enumerated only the most urgent; see --contenders",
			result.CutRounds, result.Rounds, s.trp.Contenders))
	}
	if err == nil && result.Stopped != search.Converged {
		s.note(fmt.Sprintf("enumeration stopped (%s) after %d rounds; from then on the most urgent contender went first", result.Stopped, result.Rounds))
	}
	summary.effort = effortOf(result.Result)
	return result.Answer, err
}
