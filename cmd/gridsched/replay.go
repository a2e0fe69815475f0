package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/gridsched/gridsched/bench/sim"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/result"
	"github.com/gridsched/gridsched/search/policy"
)

type replay struct {
	*app
	trace    traceFlags
	planner  plannerFlags
	policies []string
	broker   string
	feedback policy.Feedback
	out      string
}

func (a *app) replayCommand() *cobra.Command {
	r := &replay{app: a}
	command := &cobra.Command{
		Use: "replay TRACE", Short: "Replay an SWF trace or Slurm history under several policies and compare them", Args: cobra.ExactArgs(1),
		Example: "  gridsched replay trace.swf.gz --policy easy,tabu --grace 24h --out jobs.csv",
		RunE:    a.action(func(ctx context.Context, args []string) error { return r.run(ctx, args[0]) }),
	}
	r.trace.register(command)
	flags := command.Flags()
	r.planner.register(flags, "moves that tabu tries in each scheduling pass (default: `N` follows the queue)")
	flags.StringSliceVar(&r.policies, "policy", []string{"fcfs", "easy", "conservative", "tabu"}, "any of "+strings.Join(policy.Names(), ", "))
	oneOf(flags, "broker", "the `NAME` of what chooses a job's cluster: "+strings.Join(policy.Brokers(), ", ")+" (default earliest)", policy.Brokers(),
		func(choice string) { r.broker = choice })
	flags.Func("quanta", "mlfq: the `DURATIONS` of a turn in its three queues (default 10m,2h,12h)", r.setQuanta)
	flags.Func("promote", "mlfq: the `DURATION` of waiting that lifts a job by one queue (default 12h)", func(text string) error {
		return parseWholeSeconds(text, 1, &r.feedback.Promote)
	})
	flags.Func("overhead", "mlfq: the `DURATION` for which a suspended job keeps its processors (default 0s)", func(text string) error {
		return parseWholeSeconds(text, 0, &r.feedback.Overhead)
	})
	flags.StringVar(&r.out, "out", "", "write every job's start and end to a CSV `FILE`")
	return command
}

func (r *replay) setQuanta(text string) (err error) {
	quanta := strings.Split(text, ",")
	if len(quanta) != len(r.feedback.Quanta) {
		return errors.New("give three durations, such as 10m,2h,12h")
	}
	for i := 0; i < len(quanta) && err == nil; i++ {
		err = parseWholeSeconds(strings.TrimSpace(quanta[i]), 1, &r.feedback.Quanta[i])
	}
	return err
}

func (r *replay) checkFlags() error {
	var names []string
	for _, name := range r.policies {
		name, err := choose(name, policy.Names())
		if err != nil {
			return fmt.Errorf("--policy: %w", err)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if r.policies = names; len(names) == 0 {
		return fmt.Errorf("--policy is empty; choose from %s", strings.Join(policy.Names(), ", "))
	}
	return nil
}

func (r *replay) run(ctx context.Context, path string) error {
	if err := r.checkFlags(); err != nil {
		return usageError{err}
	}
	if err := r.checkStreams(r.out, path, r.trace.clustersPath, r.trace.sinfoPath, r.trace.outagesPath); err != nil {
		return err
	}
	problem, notes, err := r.trace.read(ctx, path)
	if err != nil {
		return err
	}
	if r.broker != "" && r.broker != policy.DefaultBroker && (slices.Contains(r.policies, "conservative") || slices.Contains(r.policies, "tabu")) {
		fmt.Fprintln(os.Stderr, "note: conservative and tabu use no broker; they book the earliest gap on any cluster")
	}
	runs, rows, err := r.runAll(catchInterrupt(ctx), problem)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	write := func(w io.Writer) error { return result.Write(w, problem, runs) }
	if err := writeOut(ctx, r.out, write); err != nil || r.out == standardStream {
		return err
	}
	if problem.RecordedWait != nil {
		rows = append(rows, comparison{Policy: "recorded", Metrics: batch.Recorded(problem)})
	}
	return r.printComparison(problem, notes, rows)
}

// runAll replays the policies side by side, one to a worker.
func (r *replay) runAll(ctx context.Context, problem *batch.Problem) ([]result.Run, []comparison, error) {
	runs, rows := make([]result.Run, len(r.policies)), make([]comparison, len(r.policies))
	bar := newProgress(len(r.policies) * problem.Jobs.Len())
	defer bar.close()

	// Ctrl-C reaches only the search: the replay goes on to its end, so that there is an answer to write.
	group, alive := errgroup.WithContext(context.WithoutCancel(ctx))
	group.SetLimit(r.tuning.Cores())
	for _, last := range []bool{false, true} { // tabu goes last, and takes what is left of a time budget
		for i, name := range r.policies {
			if (name == "tabu") != last {
				continue
			}
			group.Go(func() error {
				s, row, err := r.runOne(pprof.WithLabels(alive, pprof.Labels("policy", name)), ctx, problem, name, bar.part())
				if rows[i] = row; r.out != "" {
					runs[i] = result.Run{Policy: name, Schedule: s}
				}
				return err
			})
		}
	}
	return runs, rows, group.Wait()
}

func (r *replay) runOne(ctx, searchCtx context.Context, problem *batch.Problem, name string, progress func(int)) (s *batch.Schedule, row comparison, err error) {
	options := r.planner.options(r.app, r.afterwards(problem))
	rule, err := policy.New(searchCtx, name, problem.Clusters, policy.Options{
		Planner: options, Jobs: problem.Jobs.Len(), Nodes: r.trace.options.Nodes, Broker: r.broker, Feedback: r.feedback,
	})
	if err != nil {
		return nil, row, err
	}
	began := time.Now()
	if err := phase(ctx, "simulate", func() (err error) {
		s, err = sim.Replay(ctx, problem, rule, progress)
		return err
	}); err != nil {
		return nil, row, fmt.Errorf("policy %s: %w", name, err)
	}
	seconds := time.Since(began).Seconds()
	row, err = assess(ctx, problem, result.Run{Policy: name, Schedule: s})
	row.Seconds = seconds
	return s, row, err
}

// afterwards is a generous guess at the time that checking and writing will take.
func (r *replay) afterwards(problem *batch.Problem) time.Duration {
	perJob := time.Microsecond
	if r.out != "" {
		perJob += time.Duration(len(r.policies)) * time.Microsecond
	}
	return time.Duration(problem.Jobs.Len()) * perJob
}
