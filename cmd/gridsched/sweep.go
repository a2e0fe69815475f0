package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/cmd/internal/sweep"
)

type sweepRun struct {
	*app
	results, engine string
	slurm           sweep.Slurm
	dry, mix        bool
}

// taskCommand is what an array task runs.
const taskCommand = "sweep-task"

func (a *app) sweepCommands() []*cobra.Command {
	s := &sweepRun{app: a}
	command := &cobra.Command{
		Use: "sweep CAMPAIGN.toml", Short: "Run inputs × methods × parameters × seeds, here or on Slurm", Args: cobra.ExactArgs(1),
		Example: "  gridsched sweep campaign.toml --report campaign.html\n  gridsched sweep campaign.toml --on slurm --partition batch --time-limit 30",
	}
	command.RunE = a.action(func(ctx context.Context, args []string) error { return s.run(ctx, command, args[0]) })
	flags := command.Flags()
	flags.StringVar(&s.results, "out", "", "keep the results in this `DIR` (default: the campaign's name with .results)")
	oneOf(flags, "on", "`local|slurm` (default local)", []string{"local", "slurm"}, func(choice string) { s.engine = choice })
	flags.StringVar(&s.slurm.Partition, "partition", "", "slurm: the `NAME` of the partition")
	flags.StringVar(&s.slurm.Account, "account", "", "slurm: the `NAME` of the account")
	flags.StringVar(&s.slurm.Time, "time-limit", "", "slurm: the `LIMIT` of each task, such as 30 (minutes) or 2:00:00")
	flags.BoolVar(&s.dry, "no-run", false, "only summarize the results so far")
	flags.BoolVar(&s.mix, "mix-versions", false, "average and rank the runs of different versions of gridsched together")
	a.addReport(flags)
	return []*cobra.Command{command, {
		Use: taskCommand + " RESULTS LIST NUMBER", Hidden: true, Args: cobra.ExactArgs(3),
		RunE: a.action(func(ctx context.Context, args []string) error { return sweep.Task(ctx, campaignSolver{}, args) }),
	}}
}

func (s *sweepRun) open(ctx context.Context, path string) (*sweep.Sweep, error) {
	if s.engine != "slurm" && s.slurm != (sweep.Slurm{}) {
		return nil, usageError{errors.New("--partition, --account and --time-limit need --on slurm")}
	}
	if path == disk.Stream && s.results == "" || s.results == disk.Stream {
		return nil, usageError{errors.New("give --out a folder for the results")}
	}
	var c *sweep.Campaign
	if err := readAll(ctx, input{path, func(r io.Reader) (err error) {
		c, err = sweep.Read(r)
		return err
	}}); err != nil {
		return nil, err
	}
	c.Slurm.Partition, c.Slurm.Account, c.Slurm.Time = cmp.Or(s.slurm.Partition, c.Slurm.Partition), cmp.Or(s.slurm.Account, c.Slurm.Account), cmp.Or(s.slurm.Time, c.Slurm.Time)
	s.results = cmp.Or(s.results, strings.TrimSuffix(path, filepath.Ext(path))+".results")
	runs, err := c.Expand(filepath.Dir(path), campaignSolver{s.tuning.Tuning})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	runs.Version, runs.MixVersions, runs.Note = exactVersion(), s.mix, s.note
	return runs, nil
}

func (s *sweepRun) run(ctx context.Context, command *cobra.Command, path string) error {
	runs, err := s.open(ctx, path)
	if err != nil {
		return err
	}
	if s.report != "" && slices.ContainsFunc(runs.Files(), func(file string) bool { return isSameFile(file, s.report) }) {
		return usageError{fmt.Errorf("--report %s would overwrite an input; give another name", s.report)}
	}
	if within, err := filepath.Rel(absolute(s.results), absolute(s.report)); s.report != "" && err == nil && filepath.IsLocal(within) && !strings.HasSuffix(within, ".html") {
		return usageError{errors.New("a report in the results folder must end in .html, so that it replaces no result")}
	}
	if _, err := os.Stat(s.results); s.dry && err != nil {
		return fmt.Errorf("%w; give --out the folder of the results", err)
	}
	if err := runs.Open(s.results); err != nil {
		return err
	}
	defer runs.Close() //nolint:errcheck // the lock ends with the process
	if err := s.checkOutputs(command.Flags(), []string{path}, false); err != nil {
		return err
	}
	ctx = catchInterrupt(ctx, syscall.SIGTERM)
	if err := s.complete(ctx, runs); err != nil {
		return err
	}
	summary, err := runs.Summarize()
	if err != nil {
		return err
	}
	printed, err := writeAll(ctx, output{s.report, func(w io.Writer) error {
		const mostRows = 2000
		return newPage(command, path, []report.Table{summaryTable(summary, mostRows)}, report.Campaign(summary)).Write(w)
	}})
	if !printed {
		t := summaryTable(summary, 2*mostRows)
		t.Note("summary.csv, runs.csv and the best answers are in " + s.results)
		err = errors.Join(err, s.print(&answer{json: asJSON(summary.Groups...), tables: func() []report.Table { return []report.Table{t} }}))
	}
	if failed := len(summary.Failures); err == nil && failed+summary.Unfinished > 0 && !s.dry {
		err = fmt.Errorf("%d runs failed and %d did not finish; the same command tries those again", failed, summary.Unfinished)
		if failed > 0 {
			err = fmt.Errorf("%w. The first failure: %s", err, summary.Failures[0].Error)
		}
	}
	return err
}

func (s *sweepRun) complete(ctx context.Context, runs *sweep.Sweep) error {
	missing := runs.Missing()
	s.note(fmt.Sprintf("%d of %d runs are yet to do", missing, runs.Runs()))
	if s.dry {
		return nil
	}
	bar := s.newProgress(missing)
	defer bar.close()
	runs.Progress = bar.add
	if s.engine == "slurm" {
		return runs.RunOnSlurm(ctx, taskCommand)
	}
	return runs.RunLocally(ctx, s.tuning.Cores())
}

func summaryTable(s *sweep.Summary, most int) report.Table {
	t := report.Table{
		Heading: fmt.Sprintf("%d runs; means over the seeds, with 95%% confidence intervals", s.Done),
		Header:  []string{"problem", "method", "runs", s.Score, "±", "best run", "seconds"},
	}
	for _, g := range s.Groups[:min(len(s.Groups), most)] {
		var mean, margin, best, seconds string
		if e, known := g.Figures[s.Score]; known {
			mean, seconds = digits(e.Mean, 7), fmt.Sprintf("%.3f", g.Figures["seconds"].Mean)
			if e.Margin != nil {
				margin = digits(*e.Margin, 2)
			}
		}
		if g.Best != nil {
			best = digits(g.Best.Score, 7)
		}
		t.Add(g.Problem, g.Label, strconv.Itoa(g.Runs), mean, margin, best, seconds)
	}
	if len(s.Groups) > most {
		t.Note("--json or summary.csv gives the rest.")
	}
	if s.Apart {
		t.Note(fmt.Sprintf("%d versions of gridsched did these runs, and are summed up apart; --mix-versions joins them, and a new --out runs all again", len(s.Versions)))
	}
	if len(s.Failures)+s.Unfinished > 0 {
		t.Note(fmt.Sprintf("%d runs failed and %d are missing; runs.csv lists them", len(s.Failures), s.Unfinished))
	}
	return t
}
