package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/format/groupfile"
	"github.com/gridsched/gridsched/schedule/groups"
	"github.com/gridsched/gridsched/search/grouper"
)

type groupRun struct {
	columns                         columnFlags
	granularity, transfer, overhead time.Duration
	ignoreL2                        bool
}

// groupResult is the command's result.
type groupResult struct {
	Jobs int `json:"jobs"`
	groups.Metrics
	ClosedBy  map[string]int `json:"closed_by"`
	Ungrouped groups.Metrics `json:"ungrouped"`
	Seconds   float64        `json:"seconds"`
}

func (g *groupRun) traits() traits {
	return traits{ProblemFlags: []string{"overhead"}, Score: "makespan", Extension: ".csv"}
}

func (g *groupRun) command() *cobra.Command {
	command := &cobra.Command{
		Use: "group JOBS.csv RESOURCES.csv", Short: "Pack fine-grained jobs into groups that fit their resources", Args: cobra.ExactArgs(2),
		Example: "  gridsched group jobs.csv resources.csv --granularity 30s --out groups.csv",
	}
	flags := command.Flags()
	flags.DurationVar(&g.granularity, "granularity", 10*time.Second, "the longest that a group may run")
	flags.DurationVar(&g.transfer, "transfer", 10*time.Second, "the longest that a group may take to send")
	flags.DurationVar(&g.overhead, "overhead", 100*time.Millisecond, "what it costs to send anything, be it a group or one job")
	flags.BoolVar(&g.ignoreL2, "no-l2", false, "switch off the L2 constraint")
	g.columns.register(flags)
	flags.String("out", "", "write each job's group as CSV to a `FILE`")
	return command
}

func (g *groupRun) check(*pflag.FlagSet, []string) error {
	if g.granularity <= 0 || g.transfer <= 0 || g.overhead < 0 {
		return errors.New("--granularity and --transfer must be positive, and --overhead not negative")
	}
	return nil
}

func (g *groupRun) read(ctx context.Context, args []string) (*problem, error) {
	p := new(problem)
	return p, readAll(ctx,
		input{args[1], func(r io.Reader) error { return groupfile.ReadResources(r, &p.groups, g.columns.of(args[1], p)...) }},
		input{args[0], func(r io.Reader) error { return groupfile.ReadJobs(r, &p.groups, g.columns.of(args[0], p)...) }})
}

func (g *groupRun) solve(ctx context.Context, read *problem) (*answer, error) {
	p := new(read.groups)
	p.Granularity, p.Transfer, p.Overhead, p.IgnoreL2 = g.granularity.Seconds(), g.transfer.Seconds(), g.overhead.Seconds(), g.ignoreL2
	summary := groupResult{Jobs: len(p.Need), ClosedBy: map[string]int{}}
	var plan *groups.Plan
	for _, metrics := range []*groups.Metrics{&summary.Ungrouped, &summary.Metrics} {
		began := time.Now()
		if err := phase(ctx, "solve", func() (err error) {
			plan, err = grouper.Solve(ctx, p, grouper.Options{Ungrouped: metrics == &summary.Ungrouped})
			return err
		}); err != nil {
			return nil, err
		}
		summary.Seconds = time.Since(began).Seconds()
		if err := phase(ctx, "check", func() error { return groups.Check(p, plan) }); err != nil {
			return nil, err
		}
		*metrics = groups.Measure(p, plan)
	}
	for _, group := range plan.Groups {
		if !group.Alone {
			summary.ClosedBy[group.ClosedBy.String()]++
		}
	}
	return &answer{json: asJSON(summary), tables: alone(summary.table), write: func(w io.Writer) error { return groupfile.WritePlan(w, p, plan) }}, nil
}

func (l *groupResult) table() report.Table {
	t := report.Table{Heading: fmt.Sprintf("%d jobs; times are in seconds", l.Jobs), Header: []string{"", "groups", "processing", "transfer", "makespan"}}
	for i, m := range []groups.Metrics{l.Metrics, l.Ungrouped} {
		t.Add([]string{"grouped", "ungrouped"}[i], strconv.Itoa(m.Groups), long(m.Processing), long(m.Transfer), long(m.Makespan))
	}
	var causes []string
	for c := range groups.End + 1 {
		causes = append(causes, fmt.Sprint(c, " ", l.ClosedBy[c.String()]))
	}
	t.Note("groups closed by: " + strings.Join(causes, ", "))
	t.Note(fmt.Sprintf("%d jobs fit no group and run alone; --out flags them", l.Alone))
	return t
}
