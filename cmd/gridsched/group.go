package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/schedule/format/groupfile"
	"github.com/gridsched/gridsched/schedule/groups"
	"github.com/gridsched/gridsched/search/grouper"
)

type groupRun struct {
	*app
	granularity, transfer, overhead time.Duration
	ignoreL2                        bool
	out                             string
}

// groupLine is the command's result.
type groupLine struct {
	Jobs int `json:"jobs"`
	groups.Metrics
	ClosedBy  map[string]int `json:"closed_by"`
	Ungrouped groups.Metrics `json:"ungrouped"`
	Seconds   float64        `json:"seconds"`
}

func (a *app) groupCommand() *cobra.Command {
	g := &groupRun{app: a}
	command := &cobra.Command{
		Use: "group JOBS.csv RESOURCES.csv", Short: "Pack fine-grained jobs into groups that fit their resources", Args: cobra.ExactArgs(2),
		Example: "  gridsched group jobs.csv resources.csv --granularity 30s --out groups.csv",
		RunE:    a.action(func(ctx context.Context, args []string) error { return g.run(ctx, args[0], args[1]) }),
	}
	flags := command.Flags()
	flags.DurationVar(&g.granularity, "granularity", 10*time.Second, "the longest that a group may run")
	flags.DurationVar(&g.transfer, "transfer", 10*time.Second, "the longest that a group may take to send")
	flags.DurationVar(&g.overhead, "overhead", 100*time.Millisecond, "what it costs to send anything, be it a group or one job")
	flags.BoolVar(&g.ignoreL2, "no-l2", false, "switch off the L2 constraint")
	flags.StringVar(&g.out, "out", "", "write each job's group as CSV to a `FILE`")
	return command
}

func (g *groupRun) run(ctx context.Context, jobs, resources string) error {
	if g.granularity <= 0 || g.transfer <= 0 || g.overhead < 0 {
		return usageError{errors.New("--granularity and --transfer must be positive, and --overhead not negative")}
	}
	if err := g.checkStreams(g.out, jobs, resources); err != nil {
		return err
	}
	p := &groups.Problem{Granularity: g.granularity.Seconds(), Transfer: g.transfer.Seconds(), Overhead: g.overhead.Seconds(), IgnoreL2: g.ignoreL2}
	if err := readAll(ctx,
		input{resources, func(r io.Reader) error { return groupfile.ReadResources(r, p) }},
		input{jobs, func(r io.Reader) error { return groupfile.ReadJobs(r, p) }},
	); err != nil {
		return err
	}
	ctx = catchInterrupt(ctx)
	line := groupLine{Jobs: len(p.Need), ClosedBy: map[string]int{}}
	var plan *groups.Plan
	for _, metrics := range []*groups.Metrics{&line.Ungrouped, &line.Metrics} {
		began := time.Now()
		if err := phase(ctx, "solve", func() (err error) {
			plan, err = grouper.Solve(ctx, p, grouper.Options{Ungrouped: metrics == &line.Ungrouped})
			return err
		}); err != nil {
			return err
		}
		line.Seconds = time.Since(began).Seconds()
		if err := phase(ctx, "check", func() error { return groups.Check(p, plan) }); err != nil {
			return err
		}
		*metrics = groups.Measure(p, plan)
	}
	for _, group := range plan.Groups {
		if !group.Alone {
			line.ClosedBy[group.ClosedBy.String()]++
		}
	}
	if err := writeOut(ctx, g.out, func(w io.Writer) error { return groupfile.WritePlan(w, p, plan) }); err != nil || g.out == standardStream {
		return err
	}
	return report(g.app, &line, line.text)
}

func (l *groupLine) text() string {
	t := newTable()
	t.AppendHeader(table.Row{"", "groups", "processing", "transfer", "makespan"})
	for i, m := range []groups.Metrics{l.Metrics, l.Ungrouped} {
		t.AppendRow(table.Row{[]string{"grouped", "ungrouped"}[i], m.Groups, long(m.Processing), long(m.Transfer), long(m.Makespan)})
	}
	var causes []string
	for c := range groups.End + 1 {
		causes = append(causes, fmt.Sprint(c, " ", l.ClosedBy[c.String()]))
	}
	return fmt.Sprintf("%d jobs; times are in seconds\n%s\ngroups closed by: %s\n%d jobs fit no group and run alone; --out flags them",
		l.Jobs, t.Render(), strings.Join(causes, ", "), l.Alone)
}
