package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/bench/sim"
	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/evalys"
	"github.com/gridsched/gridsched/schedule/format/result"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/search/policy"
)

type replayRun struct {
	*app
	trace            traceFlags
	planner          plannerFlags
	policies         []string
	broker           string
	feedback         policy.Feedback
	scheduler        batch.Scheduler
	federation       federationFlags
	out, swf, evalys string
}

func defaultPolicies() []string { return []string{"fcfs", "easy", "saf", "conservative", "tabu"} }

func (r *replayRun) traits() traits {
	return traits{
		reading:    []string{"procs", "estimates", "place", "hop-delay"},
		MethodFlag: "policy", DefaultMethods: defaultPolicies(), Defaults: map[string]string{"estimates": "trace", "place": "false"},
		ProblemFlags: []string{"from", "until", "scale-load", "overrun"}, Score: "mean_bounded_slowdown", Extension: ".csv",
	}
}

func (r *replayRun) command() *cobra.Command {
	command := &cobra.Command{
		Use: "replay [TRACE]", Short: "Replay an SWF trace, a CSV of jobs or Slurm history under several policies and compare them", Args: cobra.MaximumNArgs(1),
		Example: "  gridsched replay trace.swf.gz --policy easy,tabu --grace 24h --out jobs.csv\n  gridsched replay --slurm --since 14d --report history.html",
	}
	r.trace.register(command)
	flags := command.Flags()
	r.trace.site.registerLive(flags)
	r.planner.register(flags, "moves that tabu tries in each scheduling pass (default: `N` follows the queue)")
	flags.StringSliceVar(&r.policies, "policy", defaultPolicies(), "any of "+strings.Join(policy.Names(), ", "))
	offer(flags, "policy", policy.Names())
	oneOf(flags, "broker", "the `NAME` of what chooses a job's cluster: "+strings.Join(policy.Brokers(), ", ")+" (default earliest)", policy.Brokers(),
		func(choice string) { r.broker = choice })
	r.federation.register(flags)
	flags.Func("quanta", "mlfq: the `DURATIONS` of a turn in its three queues (default 10m,2h,12h)", r.setQuanta)
	flags.Func("promote", "mlfq: the `DURATION` of waiting that lifts a job by one queue (default 12h)", func(text string) error {
		return parseWholeSeconds(text, 1, &r.feedback.Promote)
	})
	flags.Func("overhead", "mlfq: the `DURATION` for which a suspended job keeps its processors (default 0s)", func(text string) error {
		return parseWholeSeconds(text, 0, &r.feedback.Overhead)
	})
	flags.StringVar(&r.out, "out", "", "write every job's start and end to a CSV `FILE`")
	flags.StringVar(&r.swf, "swf", "", "write the schedule as an SWF log to a `FILE`, or to one for each policy")
	flags.StringVar(&r.evalys, "evalys", "", "write the schedule as Evalys's jobs CSV to a `FILE`, or to one for each policy")
	r.addReport(flags)
	return command
}

func (r *replayRun) setQuanta(text string) (err error) {
	quanta := strings.Split(text, ",")
	if len(quanta) != len(r.feedback.Quanta) {
		return errors.New("give three durations, such as 10m,2h,12h")
	}
	for i := 0; i < len(quanta) && err == nil; i++ {
		err = parseWholeSeconds(strings.TrimSpace(quanta[i]), 1, &r.feedback.Quanta[i])
	}
	return err
}

func (r *replayRun) check(flags *pflag.FlagSet, args []string) error {
	switch site := &r.trace.site; {
	case site.live && r.inCampaign:
		return errors.New("a campaign replays files, so that it can be repeated; export Slurm's history, and leave out --slurm")
	case len(args) == 0 && !site.live && !r.inCampaign:
		return errors.New("give a trace, or --slurm")
	case flags.Changed("since") && len(args) > 0:
		return errors.New("--since chooses from Slurm's history; for a trace, use --from and --until")
	case !flags.Changed("policy") && !r.inCampaign && (site.live || site.conf != ""):
		r.policies = append([]string{"slurm"}, r.policies...)
	}
	if err := r.federation.check(flags, r.broker, r.inCampaign); err != nil {
		return err
	}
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
	r.policies = names
	if len(names) == 0 {
		return fmt.Errorf("--policy is empty; choose from %s", strings.Join(policy.Names(), ", "))
	}
	if r.inCampaign && len(names) > 1 {
		return errors.New("a method is one policy; list them apart")
	}
	if r.trace.until != 0 && r.trace.until <= r.trace.from {
		return errors.New("--until is not after --from")
	}
	r.split = map[string][]string{}
	for flag, path := range map[string]string{"swf": r.swf, "evalys": r.evalys} {
		if path == disk.Stream && len(names) > 1 {
			return fmt.Errorf("--%s writes one policy to a file; give it a name, or choose one --policy", flag)
		}
		for _, name := range names {
			r.split[flag] = append(r.split[flag], r.pathFor(path, name))
		}
	}
	return nil
}

// pathFor puts the policy before the extension, if there are several.
func (r *replayRun) pathFor(path, policy string) string {
	if path == "" || len(r.policies) == 1 {
		return path
	}
	ext, zipped := disk.Extension(path)
	if zipped {
		ext += ".gz"
	}
	stem := max(0, len(path)-len(ext))
	return path[:stem] + "." + policy + path[stem:]
}

func (r *replayRun) read(ctx context.Context, args []string) (*problem, error) {
	p, err := r.trace.read(ctx, append(args, "")[0])
	if err != nil {
		return nil, err
	}
	return p, r.federation.read(ctx, p, &r.trace.columns)
}

func (r *replayRun) solve(ctx context.Context, p *problem) (*answer, error) {
	trace, err := r.trace.reshape(r.app, p)
	if err != nil {
		return nil, err
	}
	if r.broker != "" && r.broker != policy.DefaultBroker && (slices.Contains(r.policies, "conservative") || slices.Contains(r.policies, "tabu")) {
		r.note("conservative and tabu use no broker; they book the earliest gap on any cluster")
	}
	if r.broker != "" && r.broker != policy.DefaultBroker && slices.Contains(r.policies, "slurm") {
		r.note("slurm uses no broker; it takes the first cluster that has room")
	}
	r.scheduler = p.scheduler
	r.federation.options.Terms = p.terms
	runs, rows, err := r.runAll(ctx, trace, p.notes)
	if err != nil {
		return nil, err
	}
	if trace.RecordedWait != nil && !r.inCampaign {
		rows = append(rows, comparison{Policy: "recorded", Metrics: batch.Recorded(trace), Skipped: p.notes.Skipped(), Notes: p.notes})
	}
	found := compare(trace, rows)
	withBrokerage(found, rows)
	found.write = func(w io.Writer) error { return result.Write(w, trace, runs) }
	found.figures = func() ([]report.Figure, error) { return report.Replay(trace, runs), nil }
	for _, run := range runs {
		found.exports = append(found.exports,
			output{r.pathFor(r.swf, run.Policy), func(w io.Writer) error {
				ran, s := batch.Admitted(trace, run.Schedule)
				return swf.WriteSchedule(w, ran, s, "scheduled by gridsched under "+run.Policy)
			}},
			output{r.pathFor(r.evalys, run.Policy), func(w io.Writer) error { return evalys.Write(w, trace, run.Schedule, run.Policy) }})
	}
	return found, nil
}

// runAll replays the policies side by side, one to a worker.
func (r *replayRun) runAll(ctx context.Context, trace *batch.Problem, notes swf.Notes) ([]result.Run, []comparison, error) {
	runs, rows := make([]result.Run, len(r.policies)), make([]comparison, len(r.policies))
	bar := r.newProgress(len(r.policies) * trace.Jobs.Len())
	defer bar.close()

	// Ctrl-C reaches only the search: the replay goes on to its end, so that there is an answer to write.
	lasting := context.WithoutCancel(ctx)
	if r.inCampaign {
		lasting = ctx
	}
	group, alive := errgroup.WithContext(lasting)
	group.SetLimit(r.tuning.Cores())
	for _, last := range []bool{false, true} { // tabu goes last, and takes what is left of a time budget
		for i, name := range r.policies {
			if (name == "tabu") != last {
				continue
			}
			group.Go(func() error {
				alive := pprof.WithLabels(alive, pprof.Labels("policy", name))
				s, rule, took, err := r.simulate(alive, ctx, trace, name, bar.part())
				if err != nil {
					return err
				}
				rows[i], err = assess(alive, trace, notes, result.Run{Policy: name, Schedule: s})
				if err == nil {
					rows[i].brokerage, err = r.federation.audit(r.broker, trace, s, rule)
				}
				rows[i].Seconds = took.Seconds()
				if r.writes() {
					runs[i] = result.Run{Policy: name, Schedule: s}
				}
				return err
			})
		}
	}
	return runs, rows, group.Wait()
}

func (r *replayRun) writes() bool { return r.inCampaign || r.out+r.swf+r.evalys+r.report != "" }

func (r *replayRun) simulate(ctx, searchCtx context.Context, trace *batch.Problem, name string, progress func(int)) (s *batch.Schedule, rule policy.Policy, took time.Duration, err error) {
	perJob := time.Microsecond // a generous guess at checking and writing
	if r.writes() {
		perJob += time.Duration(len(r.policies)) * time.Microsecond
	}
	options := r.planner.options(r.app, time.Duration(trace.Jobs.Len())*perJob)
	began := time.Now()
	rule, err = sim.NewPolicy(searchCtx, trace, name, policy.Options{Planner: options, Broker: r.broker, Feedback: r.feedback, Slurm: r.scheduler, Federation: r.federation.options})
	if err != nil {
		return nil, nil, 0, err
	}
	if err := phase(ctx, "simulate", func() (err error) {
		s, err = sim.Replay(ctx, trace, rule, progress)
		return err
	}); err != nil {
		return nil, nil, 0, fmt.Errorf("policy %s: %w", name, err)
	}
	return s, rule, time.Since(began), nil
}
