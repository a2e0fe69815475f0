package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/cmd/internal/slurmcmd"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/slurm"
	"github.com/gridsched/gridsched/schedule/format/snapshot"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

type planRun struct {
	*app
	planner                     plannerFlags
	squeue, sinfo, reservations string
	conf                        string
	live                        bool
	now                         int64
	previous                    string
}

// planBrief is the figures of an answer, without its lists.
type planBrief struct {
	InitialCost float64 `json:"initial_cost"`
	Cost        float64 `json:"cost"`
	Planned     int     `json:"planned"`
	Unplaceable int     `json:"unplaceable"`
	Broken      int     `json:"broken"`
	effort
}

func (p *planRun) traits() traits {
	return traits{reading: []string{"now"}, ProblemFlags: []string{"objective", "half-life"}, Score: "cost", Extension: ".json"}
}

func (p *planRun) command() *cobra.Command {
	command := &cobra.Command{
		Use: "plan [SNAPSHOT.json]", Short: "Give each waiting job a forecast, a promise, a start and nodes", Args: cobra.MaximumNArgs(1),
		Example: "  gridsched plan snapshot.json --json\n  gridsched plan --squeue squeue.txt --sinfo sinfo.txt\n  gridsched plan --slurm",
	}
	flags := command.Flags()
	p.planner.register(flags, "moves that the search tries; 0 only fills gaps (default: `N` follows the queue)")
	flags.StringVar(&p.previous, "previous", "", "keep the promises of the earlier answer in this `FILE`")
	p.addReport(flags)
	flags.String("out", "", "write the answer as JSON to a `FILE`")
	flags.BoolVar(&p.live, "slurm", false, "ask Slurm for its queue, nodes and settings, in place of a snapshot")
	flags.StringVar(&p.squeue, "squeue", "", "read Slurm's queue from this `FILE`, in place of a snapshot")
	flags.StringVar(&p.sinfo, "sinfo", "", "read Slurm's nodes from this `FILE`")
	flags.StringVar(&p.reservations, "reservations", "", "read Slurm's reservations from this `FILE`")
	flags.StringVar(&p.conf, "slurm-conf", "", "read Slurm's settings from this `FILE`: slurm.conf, or what scontrol shows")
	flags.Int64Var(&p.now, "now", 0, "the time of Slurm's listings, in `SECONDS` since 1970 (default: their latest event)")
	command.MarkFlagsRequiredTogether("squeue", "sinfo")
	return command
}

func (p *planRun) check(_ *pflag.FlagSet, args []string) error {
	exported := p.squeue != ""
	if len(args) > 0 && p.live || (len(args) > 0 || p.live) == exported || !exported && (p.reservations+p.conf != "" || p.now != 0) {
		return errors.New("give either a snapshot, or --slurm, or --squeue and --sinfo with their other flags")
	}
	if p.live && p.inCampaign {
		return errors.New("a campaign plans files, so that it can be repeated; leave out --slurm")
	}
	return nil
}

func (p *planRun) read(ctx context.Context, args []string) (*problem, error) {
	var state *batch.Snapshot
	inputs := []input{{append(args, "")[0], func(r io.Reader) (err error) {
		state, err = snapshot.Read(r)
		return err
	}}}
	var cluster *slurm.Cluster
	if len(args) == 0 {
		zone, err := localZone()
		if err != nil {
			return nil, err
		}
		cluster = &slurm.Cluster{Snapshot: batch.Snapshot{Now: p.now}, Zone: zone}
		state = &cluster.Snapshot
		inputs = []input{{p.sinfo, cluster.ReadNodes}, {p.conf, cluster.ReadSettings}, {p.reservations, cluster.ReadReservations}, {p.squeue, cluster.ReadQueue}}
	}
	if p.live {
		if err := (slurmcmd.Client{}).Present(ctx, cluster, nil); err != nil {
			return nil, err
		}
		if err := cluster.Rebuild(); err != nil {
			return nil, err
		}
	}
	err := readAll(ctx, append(inputs, input{p.previous, func(r io.Reader) error {
		earlier, err := snapshot.ReadAnswer(r)
		if err == nil {
			snapshot.Remember(state, &earlier.Plan)
		}
		return err
	}})...)
	if err == nil && cluster != nil {
		options := p.planner.settings
		options.Search = search.Options{Iterations: search.NoIterations, Tuning: p.tuning.Tuning}
		err = cluster.Settle(func(s *batch.Snapshot) (*batch.Plan, error) {
			filled, err := planner.Solve(ctx, s, options)
			return &filled.Plan, err
		})
	}
	return &problem{snapshot: state, cluster: cluster}, err
}

func (p *planRun) solve(ctx context.Context, read *problem) (*answer, error) {
	const afterwards = 15 * time.Microsecond // for each job: a generous guess at listing, checking and writing it
	state, began := read.snapshot, time.Now()
	if len(state.Queue) > 50_000 {
		defer debug.SetGCPercent(debug.SetGCPercent(40)) // the snapshot and the plan are both large, and both live
	}
	var result planner.Result
	p.planner.search.history = new(search.History)
	if err := phase(ctx, "plan", func() (err error) {
		result, err = planner.Solve(ctx, state, p.planner.options(p.app, time.Duration(len(state.Queue))*afterwards))
		return err
	}); err != nil {
		return nil, err
	}
	took := time.Since(began)
	if err := phase(ctx, "check", func() error { return batch.CheckPlan(state, &result.Plan) }); err != nil {
		return nil, err
	}
	if read.cluster != nil {
		read.cluster.Explain(&result.Plan)
	}
	whole := &snapshot.Answer{
		Plan: result.Plan, InitialCost: result.InitialCost, Cost: result.Cost,
		Iterations: result.Iterations, Stopped: string(result.Stopped), Seconds: took.Seconds(),
	}
	brief := planBrief{result.InitialCost, result.Cost, len(result.Jobs), len(result.Unplaceable), len(result.Broken), effort{result.Iterations, result.Stopped, whole.Seconds}}
	return &answer{
		json: asJSON(whole), brief: asJSON(brief), write: asJSON(whole), tables: alone(func() report.Table { return planTable(state.Now, whole) }),
		figures: func() ([]report.Figure, error) {
			return append(report.Plan(state, &whole.Plan), report.Search("cost", p.planner.search.history, result.Elapsed)), nil
		},
	}, nil
}

func planTable(now int64, a *snapshot.Answer) report.Table {
	const mostNodes = 4
	t := report.Table{Header: []string{"job", "likely in", "9 in 10 within", "promised within", "planned in", "nodes", "reason"}}
	for _, b := range a.Jobs[:min(len(a.Jobs), mostRows)] {
		nodes, promise := strings.Join(b.Nodes[:min(len(b.Nodes), mostNodes)], ","), "broken"
		if len(b.Nodes) > mostNodes {
			nodes += fmt.Sprintf(" and %d more", len(b.Nodes)-mostNodes)
		}
		if b.Promise == batch.NoPromise {
			promise = "none"
		} else if b.Start <= b.Promise {
			promise = clock(b.Promise - now)
		}
		t.Add(b.ID, clock(b.Median-now), clock(b.P90-now), promise, clock(b.Start-now), nodes, string(b.Reason))
	}
	for _, u := range a.Unplaceable[:min(len(a.Unplaceable), mostRows)] {
		t.Note(fmt.Sprintf("not planned: %s: %s", u.ID, u.Reason))
	}
	for _, w := range a.Warnings[:min(len(a.Warnings), mostRows)] {
		t.Note(fmt.Sprintf("warning: %s: %s", w.Item, w.Cause))
	}
	if max(len(a.Jobs), len(a.Unplaceable), len(a.Warnings)) > mostRows {
		t.Note(theRest)
	}
	t.Note(fmt.Sprintf("%d jobs planned, %d not planned, %d promises broken; the search took the cost from %.0f to %.0f",
		len(a.Jobs), len(a.Unplaceable), len(a.Broken), a.InitialCost, a.Cost))
	return t
}
