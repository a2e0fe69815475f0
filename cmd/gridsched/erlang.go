package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/bench/queuesim"
	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/sitefile"
	"github.com/gridsched/gridsched/schedule/sites"
)

type erlangRun struct {
	*app
	usual      sitefile.Interval // the queue, or what a table's rows lack
	goal       mmc.Goal
	percentile float64
	within     *float64
	columns    columnFlags
	simulation simulationFlags
	out        string
}

// erlangResult is the command's result for one queue.
type erlangResult struct {
	Interval string `json:"interval,omitempty"`
	mmc.Staffing
	Percentile   float64                `json:"percentile"`
	Within       *float64               `json:"within,omitempty"`
	ServiceLevel *float64               `json:"service_level,omitempty"`
	Simulation   *queuesim.DeskEstimate `json:"simulation,omitempty"`
}

func (a *app) erlangCommand() *cobra.Command {
	e := &erlangRun{app: a}
	command := &cobra.Command{
		Use: "erlang [INTERVALS.csv]", Short: "Describe an M/M/c queue, or find the fewest servers that meet a target", Args: cobra.MaximumNArgs(1),
		Example: "  gridsched erlang --servers 12 --arrival-rate 10 --service-rate 1 --within 0.1 --patience 2\n" +
			"  gridsched erlang --arrival-rate 10 --service-rate 1 --target-wait 0.1 --percentile 80\n" +
			"  gridsched erlang day.csv --length 1800 --target-wait 20 --percentile 80 --out staff.csv",
	}
	flags := command.Flags()
	flags.IntVar(&e.usual.Servers, "servers", 0, "the number of servers")
	flags.Float64Var(&e.usual.ArrivalRate, "arrival-rate", 0, "jobs that arrive in a unit of time")
	flags.Float64Var(&e.usual.ServiceRate, "service-rate", 0, "jobs that one busy server completes in a unit of time")
	amount(flags, "patience", "arrivals give up after this `TIME`, on average (default: never)", func(value float64) { e.usual.Patience = value })
	amount(flags, "length", "the `TIME` in which an interval's arrivals come", func(value float64) { e.usual.Length = value })
	amount(flags, "within", "report the share whose service begins within this `TIME` (default: --target-wait)", func(value float64) { e.within = &value })
	flags.Float64Var(&e.goal.Wait, "target-mean", 0, "find the fewest servers that keep the mean wait to this `TIME`")
	flags.Float64Var(&e.goal.Wait, "target-wait", 0, "find the fewest servers that begin to serve the percentile within this `TIME`")
	flags.Func("target-abandoned", "find the fewest servers at which at most this `SHARE`, such as 5% or 0.05, gives up", e.setAbandoned)
	flags.Float64Var(&e.percentile, "percentile", 95, "of the wait, to report or to meet, in percent")
	flags.StringVar(&e.out, "out", "", "write the figures as CSV to a `FILE`")
	e.columns.register(flags)
	e.simulation.register(flags)
	command.MarkFlagsMutuallyExclusive("servers", "target-mean", "target-wait")
	command.MarkFlagsMutuallyExclusive("servers", "target-abandoned")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := e.check(flags, args); err != nil {
			return usageError{err}
		}
		if err := a.checkOutputs(flags, args, false); err != nil {
			return err
		}
		return e.run(ctx, flags, args)
	})
	return command
}

func (e *erlangRun) setAbandoned(text string) (err error) {
	number, inPercent := strings.CutSuffix(text, "%")
	e.goal.Abandoned, err = parseAmount(number)
	if inPercent {
		e.goal.Abandoned /= 100
	}
	if err != nil || !(e.goal.Abandoned > 0 && e.goal.Abandoned < 1) {
		return errors.New("give a share between 0 and 1, or a percentage, as in 0.05 or 5%")
	}
	return nil
}

func hasTarget(flags *pflag.FlagSet) bool {
	return flags.Changed("target-mean") || flags.Changed("target-wait") || flags.Changed("target-abandoned")
}

func (e *erlangRun) check(flags *pflag.FlagSet, args []string) error {
	switch one := len(args) == 0; {
	case !(e.percentile > 1 && e.percentile < 100):
		return errors.New("give a --percentile between 1 and 100, as in 80 for the share 0.8")
	case flags.Changed("patience") && e.usual.Patience == 0:
		return errors.New("give a positive --patience, or none if nobody gives up")
	case one && (!flags.Changed("arrival-rate") || !flags.Changed("service-rate")):
		return errors.New("give --arrival-rate and --service-rate, or a table of intervals")
	case one && !flags.Changed("servers") && !hasTarget(flags):
		return errors.New("give --servers, or one of --target-mean, --target-wait and --target-abandoned")
	case one && flags.Changed("length"), !one && (flags.Changed("arrival-rate") || e.simulation.wanted):
		return errors.New("--length is for a table of intervals, and --arrival-rate and --simulate are for one queue")
	}
	if flags.Changed("target-wait") {
		e.goal.Share = e.percentile / 100
		if e.within == nil {
			e.within = &e.goal.Wait
		}
	}
	return e.simulation.check()
}

func (e *erlangRun) run(ctx context.Context, flags *pflag.FlagSet, args []string) error {
	if flags.Changed("servers") && e.usual.Servers == 0 {
		return sites.CheckServers(0, e.usual.ServiceRate)
	}
	intervals, p := []sitefile.Interval{e.usual}, new(problem)
	for _, path := range args {
		if err := readAll(ctx, input{path, func(r io.Reader) (err error) {
			intervals, err = sitefile.ReadIntervals(r, e.usual, e.columns.of(path, p)...)
			return err
		}}); err != nil {
			return err
		}
	}
	e.remark(p)
	lines, err := e.staff(ctx, intervals, hasTarget(flags))
	if fault, ok := errors.AsType[*mmc.DeskError](err); ok {
		err = fault.Err
		if len(args) > 0 {
			i := intervals[fault.Desk]
			err = fmt.Errorf("%s: %w", args[0], format.At(i.Line, fmt.Errorf("interval %.40q: %w", i.Name, err)))
		}
	}
	if err != nil {
		return err
	}
	if printed, err := writeAll(ctx, output{e.out, func(w io.Writer) error { return writeStaffing(w, lines) }}); err != nil || printed {
		return err
	}
	table := func() report.Table { return lines[0].table(e.usual.Patience > 0) }
	if len(args) > 0 {
		table = func() report.Table { return intervalTable(lines) }
	}
	return e.print(&answer{json: asJSON(lines...), tables: alone(table)})
}

// staff finds the servers of every interval if there is a target, and otherwise takes those that are given.
func (e *erlangRun) staff(ctx context.Context, intervals []sitefile.Interval, targeted bool) (lines []erlangResult, err error) {
	desks, reported := make([]mmc.Desk, len(intervals)), mmc.Target{Share: e.percentile / 100}
	for i, interval := range intervals {
		desks[i] = mmc.Desk{Servers: interval.Servers, ArrivalRate: interval.ArrivalRate, ServiceRate: interval.ServiceRate, Patience: interval.Patience}
		switch {
		case targeted && interval.Servers > 0:
			return nil, &mmc.DeskError{Desk: i, Err: errors.New("it has servers, and there is a target; leave the target out, or give --ignore with that column's name")}
		case !targeted && interval.Servers == 0 && interval.ArrivalRate > 0:
			return nil, &mmc.DeskError{Desk: i, Err: errors.New("it has no servers; give that column, --servers or a target")}
		}
	}
	if e.within != nil {
		reported.Wait = *e.within
	}
	if !targeted {
		e.goal.Wait = 1 // only intervals without arrivals are left to staff, and they meet any goal
	}
	staffed, err := mmc.StaffAll(desks, e.goal, reported, e.tuning.Tuning)
	for i, s := range staffed {
		lines = append(lines, erlangResult{Interval: intervals[i].Name, Staffing: s, Percentile: e.percentile, Within: e.within})
		if e.within != nil {
			lines[i].ServiceLevel = &staffed[i].Level
		}
	}
	if err != nil || !e.simulation.wanted {
		return lines, err
	}
	desks[0].Servers = max(1, staffed[0].Servers)
	estimate, err := queuesim.SimulateDesk(ctx, desks[0], reported.Wait, e.simulation.options(e.app))
	lines[0].Simulation = &estimate
	if err == nil && !estimate.Settled {
		e.note("the queue had too few jobs to settle, so the simulated waits may be too low; raise --jobs")
	}
	return lines, err
}

func writeStaffing(w io.Writer, lines []erlangResult) error {
	header := []string{"interval", "servers", "utilization", "erlang_c", "mean_wait", "percentile_wait", "abandoned"}
	if lines[0].Within != nil {
		header = append(header, "service_level")
	}
	return sitefile.WriteFigures(w, header, len(lines), func(i int) (string, []float64) {
		l := &lines[i]
		return l.Interval, []float64{float64(l.Servers), l.Utilization, l.ErlangC, l.MeanWait, l.PercentileWait, l.Abandoned, l.Level}[:len(header)-1]
	})
}

func (l *erlangResult) table(impatient bool) report.Table {
	waits := "share that waits (Erlang C)"
	if impatient {
		waits = "share that waits (Erlang A)"
	}
	t := report.Table{Rows: [][]string{
		{"servers", strconv.Itoa(l.Servers)}, {"utilization", percent(l.Utilization)},
		{waits, short(l.ErlangC)}, {"share lost without a queue (Erlang B)", short(l.ErlangB)},
		{"mean wait", short(l.MeanWait)}, {fmt.Sprintf("wait at percentile %v", l.Percentile), short(l.PercentileWait)}, {"mean sojourn", short(l.MeanSojourn)},
	}}
	if impatient {
		t.Add("share that gives up", short(l.Abandoned))
	}
	if l.Within != nil {
		t.Add(fmt.Sprintf("share served within %v", *l.Within), short(l.Level))
	}
	if s := l.Simulation; s != nil {
		t.Note(fmt.Sprintf("simulated over %d jobs, with %.10g%% confidence:", s.Jobs, 100*s.Confidence))
		span := func(what string, i queuesim.Interval) {
			t.Note(fmt.Sprintf("  %s from %.4g to %.4g", what, i.Low, i.High))
		}
		span("share that waits", s.Waiting)
		span("mean wait", s.MeanWait)
		if impatient {
			span("share that gives up", s.Abandoned)
		}
		if l.Within != nil {
			span("share served in time", s.Level)
		}
	}
	return t
}

func intervalTable(lines []erlangResult) report.Table {
	const mostIntervals = 96 // a day's quarters of an hour
	t := report.Table{Header: []string{"interval", "servers", "utilization", "waits", "mean wait", "gives up"}}
	if within := lines[0].Within; within != nil {
		t.Header = append(t.Header, fmt.Sprintf("served within %v", *within))
	}
	var most, total int
	for i, l := range lines {
		most, total = max(most, l.Servers), total+l.Servers
		if i < mostIntervals {
			t.Add([]string{l.Interval, strconv.Itoa(l.Servers), percent(l.Utilization), percent(l.ErlangC), short(l.MeanWait), percent(l.Abandoned), percent(l.Level)}[:len(t.Header)]...)
		}
	}
	if len(lines) > mostIntervals {
		t.Note(theRest)
	}
	t.Note(fmt.Sprintf("at most %d servers, and %d summed over the %d intervals", most, total, len(lines)))
	return t
}
