package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/bench/report"
	"github.com/gridsched/gridsched/kernel/mmc"
)

// erlangLine is the command's result.
type erlangLine struct {
	Servers int `json:"servers"`
	mmc.Metrics
	Percentile     float64 `json:"percentile"`
	PercentileWait float64 `json:"percentile_wait"`
}

func (a *app) erlangCommand() *cobra.Command {
	var queue mmc.Queue
	var target mmc.Target
	var line erlangLine
	command := &cobra.Command{
		Use: "erlang", Short: "Describe an M/M/c queue, or find the fewest servers that meet a target", Args: cobra.NoArgs,
		Example: "  gridsched erlang --servers 12 --arrival-rate 10 --service-rate 1\n" +
			"  gridsched erlang --arrival-rate 10 --service-rate 1 --target-wait 0.1 --percentile 80",
	}
	flags := command.Flags()
	flags.IntVar(&queue.Servers, "servers", 0, "the number of servers")
	flags.Float64Var(&queue.ArrivalRate, "arrival-rate", 0, "jobs that arrive in a unit of time")
	flags.Float64Var(&queue.ServiceRate, "service-rate", 0, "jobs that one busy server completes in a unit of time")
	flags.Float64Var(&target.Wait, "target-mean", 0, "find the fewest servers that keep the mean wait to this `TIME`")
	flags.Float64Var(&target.Wait, "target-wait", 0, "find the fewest servers that keep the wait at the percentile to this `TIME`")
	flags.Float64Var(&line.Percentile, "percentile", 95, "of the wait, to report or to meet, in percent")
	command.MarkFlagsOneRequired("servers", "target-mean", "target-wait")
	command.MarkFlagsMutuallyExclusive("servers", "target-mean", "target-wait")
	_, _ = command.MarkFlagRequired("arrival-rate"), command.MarkFlagRequired("service-rate") // they exist
	command.RunE = a.action(func(context.Context, []string) (err error) {
		if !(line.Percentile > 1 && line.Percentile < 100) {
			return usageError{errors.New("give a --percentile between 1 and 100, as in 80 for the share 0.8")}
		}
		if flags.Changed("target-wait") {
			target.Share = line.Percentile / 100
		}
		if !flags.Changed("servers") {
			if queue.Servers, err = mmc.Staff(queue.ArrivalRate, queue.ServiceRate, target); err != nil {
				return err
			}
		}
		if line.Metrics, err = queue.Solve(); err != nil {
			return err
		}
		line.Servers, line.PercentileWait = queue.Servers, line.WaitQuantile(line.Percentile/100)
		return a.print(&answer{json: asJSON(line), tables: alone(line.table)})
	})
	return command
}

func (l *erlangLine) table() report.Table {
	return report.Table{Rows: [][]string{
		{"servers", strconv.Itoa(l.Servers)}, {"utilization", percent(l.Utilization)},
		{"share that waits (Erlang C)", short(l.ErlangC)}, {"share lost without a queue (Erlang B)", short(l.ErlangB)},
		{"mean wait", short(l.MeanWait)}, {fmt.Sprintf("wait at percentile %v", l.Percentile), short(l.PercentileWait)}, {"mean sojourn", short(l.MeanSojourn)},
	}}
}
