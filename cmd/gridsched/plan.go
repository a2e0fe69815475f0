package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/slurm"
	"github.com/gridsched/gridsched/schedule/format/snapshot"
	"github.com/gridsched/gridsched/search/planner"
)

type plan struct {
	*app
	planner                     plannerFlags
	squeue, sinfo, reservations string
	now                         int64
	previous, out               string
}

func (a *app) planCommand() *cobra.Command {
	p := &plan{app: a}
	command := &cobra.Command{
		Use: "plan [SNAPSHOT.json]", Short: "Give each waiting job a start, nodes and a promise", Args: cobra.MaximumNArgs(1),
		Example: "  gridsched plan snapshot.json --json\n  gridsched plan --squeue squeue.txt --sinfo sinfo.txt",
		RunE:    a.action(p.run),
	}
	flags := command.Flags()
	p.planner.register(flags, "moves that the search tries; 0 only fills gaps (default: `N` follows the queue)")
	flags.StringVar(&p.previous, "previous", "", "keep the promises of the earlier answer in this `FILE`")
	flags.StringVar(&p.out, "out", "", "write the answer as JSON to a `FILE`")
	flags.StringVar(&p.squeue, "squeue", "", "read Slurm's queue from this `FILE`, in place of a snapshot")
	flags.StringVar(&p.sinfo, "sinfo", "", "read Slurm's nodes from this `FILE`")
	flags.StringVar(&p.reservations, "reservations", "", "read Slurm's reservations from this `FILE`")
	flags.Int64Var(&p.now, "now", 0, "the time of Slurm's listings, in `SECONDS` since 1970 (default: their latest event)")
	command.MarkFlagsRequiredTogether("squeue", "sinfo")
	return command
}

func (p *plan) run(ctx context.Context, args []string) error {
	if (len(args) == 0) == (p.squeue == "") || len(args) == 1 && (p.reservations != "" || p.now != 0) {
		return usageError{errors.New("give either a snapshot, or --squeue and --sinfo with their other flags")}
	}
	path := append(args, p.squeue)[0]
	if err := checkOutput(p.out, path, p.sinfo, p.reservations); err != nil {
		return err
	}
	state, err := p.read(ctx, path)
	if err != nil {
		return err
	}
	answer, err := p.solve(catchInterrupt(ctx), state)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	write := func(w io.Writer) error { return json.NewEncoder(w).Encode(answer) }
	if err := writeOut(ctx, p.out, write); err != nil || p.out == standardStream {
		return err
	}
	if p.json {
		return write(os.Stdout)
	}
	return printPlan(state.Now, answer)
}

func (p *plan) read(ctx context.Context, path string) (state *batch.Snapshot, err error) {
	inputs := []input{{path, func(r io.Reader) (err error) {
		state, err = snapshot.Read(r)
		return err
	}}}
	if p.squeue != "" {
		cluster := slurm.Cluster{Snapshot: batch.Snapshot{Now: p.now}, Zone: time.Local}
		state = &cluster.Snapshot
		inputs = []input{{p.sinfo, cluster.ReadNodes}, {p.squeue, cluster.ReadQueue}, {p.reservations, cluster.ReadReservations}}
	}
	err = readAll(ctx, append(inputs, input{p.previous, func(r io.Reader) error {
		earlier, err := snapshot.ReadAnswer(r)
		if err == nil {
			snapshot.Remember(state, &earlier.Plan)
		}
		return err
	}})...)
	return state, err
}

func (p *plan) solve(ctx context.Context, state *batch.Snapshot) (*snapshot.Answer, error) {
	const afterwards = 15 * time.Microsecond // for each job: a generous guess at listing, checking and writing it
	began := time.Now()
	var result planner.Result
	if err := phase(ctx, "plan", func() (err error) {
		result, err = planner.Solve(ctx, state, p.planner.options(p.app, time.Duration(len(state.Queue))*afterwards))
		return err
	}); err != nil {
		return nil, err
	}
	answer := &snapshot.Answer{
		Plan: result.Plan, InitialCost: result.InitialCost, Cost: result.Cost,
		Iterations: result.Iterations, Stopped: string(result.Stopped), Seconds: time.Since(began).Seconds(),
	}
	return answer, phase(ctx, "check", func() error { return batch.CheckPlan(state, &answer.Plan) })
}

func printPlan(now int64, answer *snapshot.Answer) error {
	const mostNodes = 4
	t := newTable()
	t.AppendHeader(table.Row{"job", "starts in", "promised within", "nodes", "reason"})
	for _, b := range answer.Jobs[:min(len(answer.Jobs), mostRows)] {
		nodes, promise := strings.Join(b.Nodes[:min(len(b.Nodes), mostNodes)], ","), "broken"
		if len(b.Nodes) > mostNodes {
			nodes += fmt.Sprintf(" and %d more", len(b.Nodes)-mostNodes)
		}
		if b.Start <= b.Promise {
			promise = clock(b.Promise - now)
		}
		t.AppendRow(table.Row{printable(b.ID), clock(b.Start - now), promise, printable(nodes), b.Reason})
	}
	lines := []string{t.Render()}
	for _, u := range answer.Unplaceable[:min(len(answer.Unplaceable), mostRows)] {
		lines = append(lines, fmt.Sprintf("not planned: %s: %s", printable(u.ID), printable(u.Reason)))
	}
	if max(len(answer.Jobs), len(answer.Unplaceable)) > mostRows {
		lines = append(lines, theRest)
	}
	_, err := fmt.Printf("%s\n%d jobs planned, %d not planned, %d promises broken; the search took the cost from %.0f to %.0f\n",
		strings.Join(lines, "\n"), len(answer.Jobs), len(answer.Unplaceable), len(answer.Broken), answer.InitialCost, answer.Cost)
	return err
}
