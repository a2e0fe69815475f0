package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/slurmcmd"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/clusters"
	"github.com/gridsched/gridsched/schedule/format/jobfile"
	"github.com/gridsched/gridsched/schedule/format/slurm"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// traceFlags say how to read a trace.
type traceFlags struct {
	options                              swf.Options
	columns                              columnFlags
	clustersPath, nodesPath, outagesPath string
	site                                 siteFlags
	onNodes                              bool
	from, until                          int64 // seconds after the first submission
	overrun                              int64
	load                                 float64
}

func (t *traceFlags) register(command *cobra.Command) {
	flags := command.Flags()
	between(flags, "procs", "one cluster of `N` processors (default: the trace's MaxProcs)", 1, batch.MaxProcs,
		func(n int64) { t.options.Clusters = batch.SingleCluster(int32(n)) })
	flags.StringVar(&t.clustersPath, "clusters", "", "read the clusters from a CSV or .machines `FILE`")
	oneOf(flags, "estimates", "`trace|exact`; exact gives every job its run time", []string{"trace", "exact"},
		func(choice string) { t.options.ExactEstimates = choice == "exact" })
	flags.BoolVar(&t.onNodes, "place", false, "put jobs on the nodes of --clusters, with their memory and GPUs")
	flags.StringVar(&t.nodesPath, "nodes", "", "put jobs on the nodes in this CSV `FILE`")
	t.site.register(flags)
	flags.StringVar(&t.outagesPath, "outages", "", "take nodes down as this `FILE` says; implies --place")
	seconds(flags, "from", "leave out the jobs submitted within this `DURATION`, such as 30d, of the first", &t.from)
	seconds(flags, "overrun", "let jobs that reach their limit run on for this `DURATION`, as Slurm does", &t.overrun)
	flags.Func("until", "leave out the jobs submitted this `DURATION` or more after the first", func(text string) error { return parseSeconds(text, 1, &t.until) })
	flags.Func("scale-load", "multiply the load by a `FACTOR`, by bringing the submissions closer together", func(text string) (err error) {
		t.load, err = parseAmount(text)
		if err == nil && t.load == 0 {
			err = errors.New("give a factor above 0")
		}
		return err
	})
	t.columns.register(flags)
	command.MarkFlagsMutuallyExclusive("procs", "clusters", "nodes", "sinfo")
}

// read asks Slurm for the history if there is no path.
func (t *traceFlags) read(ctx context.Context, path string) (*problem, error) {
	p := new(problem)
	rules, err := t.site.read(ctx, p, &t.columns, t.options.Clusters != nil || t.clustersPath+t.nodesPath != "")
	if err == nil {
		err = phase(ctx, "read", func() error { return t.readMachine(p, rules) })
	}
	readJobs := func(r io.Reader) (err error) {
		p.trace, p.notes, err = t.readJobs(r, t.columns.of(path, p))
		if errors.Is(err, swf.ErrNoCapacity) {
			return fmt.Errorf("%w; pass --procs N or --clusters FILE, or the nodes with --nodes FILE or --sinfo FILE", err)
		}
		return err
	}
	if err == nil && path == "" {
		err = slurmcmd.Client{}.History(ctx, t.site.since, readJobs)
	}
	if err != nil {
		return nil, err
	}
	err = readAll(ctx, input{path, readJobs}, input{t.outagesPath, func(r io.Reader) (err error) {
		submits := p.trace.Jobs.Submit
		period := clusters.Period{First: submits[0], Last: submits[len(submits)-1]}
		if period.First < p.notes.Epoch { // some logs give dates in spite of their header
			period.First, period.Last = period.First+p.notes.Epoch, period.Last+p.notes.Epoch
		}
		p.trace.Placement.Outages, err = clusters.ReadOutagesDuring(r, t.options.Nodes, submits[0], period)
		return err
	}})
	if err == nil && t.nodesPath != "" {
		err = inFile(t.nodesPath, checkGPUsListed(p.trace.Placement))
	}
	if err == nil && rules != nil {
		err = rules.apply(p, t.site.limits)
	}
	if err == nil && p.trace.Jobs.Len() > 100_000 {
		runtime.GC() // the schedules can then reuse the reader's memory
	}
	return p, err
}

// checkGPUsListed refuses jobs with GPUs beside nodes that say nothing of any, where they would all run at once.
func checkGPUsListed(placement *batch.Placement) error {
	_, listed := placement.Nodes[0].Resources[batch.GPU]
	if !listed && slices.ContainsFunc(placement.Demands, func(d batch.Demand) bool { return d.GPUs > 0 }) {
		return errors.New("jobs ask for GPUs, and no node lists any; add the column gpus, or leave the jobs' GPUs out")
	}
	return nil
}

// readJobs tells the format from the content.
func (t *traceFlags) readJobs(r io.Reader, columns []table.Option) (*batch.Problem, swf.Notes, error) {
	text := bufio.NewReaderSize(r, 64<<10)
	raw, _ := text.Peek(text.Size()) // the reader will meet any failure again
	top, _, _ := table.Peek(bytes.NewReader(raw))
	if swf.IsTrace(top) {
		return swf.Read(text, t.options)
	}
	// A table of jobs may borrow some of sacct's names, but it has its own for the run time.
	named, elapsed := jobfile.Matches(top, columns...), table.Columns{Required: []string{"elapsed"}}
	switch {
	case slurm.IsAccounting(top) && (named < 2 || elapsed.Matches(top, columns...) > 0):
		zone, err := localZone()
		if err != nil {
			return nil, swf.Notes{}, err
		}
		return slurm.ReadAccounting(text, t.options, zone)
	case named > 0:
		return jobfile.ReadJobs(text, t.options, columns...)
	}
	return swf.Read(text, t.options)
}

// reshape takes the window and scales its load. It tells of every job that the trace rules left out or changed.
func (t *traceFlags) reshape(a *app, p *problem) (trace *batch.Problem, err error) {
	a.warn(p.notes)
	if t.overrun > batch.MaxOverrun {
		return nil, usageError{errors.New("--overrun is more than a day")}
	}
	late := *p.trace
	late.Overrun = int32(t.overrun)
	first := late.Jobs.Submit[0]
	trace, err = late.Window(first+t.from, first+cmp.Or(t.until, 3*batch.MaxTime))
	if err != nil || t.load == 0 || t.load == 1 {
		return trace, err
	}
	return trace.ScaleLoad(t.load)
}

func (t *traceFlags) readMachine(p *problem, rules *siteRules) (err error) {
	place := t.onNodes || t.outagesPath != ""
	switch {
	case t.nodesPath != "":
		return disk.Read(t.nodesPath, func(r io.Reader) error {
			machine, err := jobfile.ReadNodes(r, t.columns.of(t.nodesPath, p)...)
			t.options.Clusters, t.options.Nodes, t.options.GPUsOnly = machine.Clusters, machine.Nodes, machine.GPUsOnly
			return err
		})
	case rules != nil && len(rules.Snapshot.Nodes) > 0:
		t.options.Clusters, t.options.Nodes, err = rules.Machine()
		return err
	case t.clustersPath == "" && place:
		return usageError{errors.New("--place and --outages need nodes; pass --clusters FILE, --nodes FILE or --sinfo FILE")}
	case t.clustersPath == "":
		return nil
	}
	ext, _ := disk.Extension(t.clustersPath)
	return disk.Read(t.clustersPath, func(r io.Reader) (err error) {
		var machine clusters.Machine
		if ext == ".machines" {
			machine, err = clusters.ReadMachines(r)
		} else {
			machine, err = clusters.ReadCSV(r, t.columns.of(t.clustersPath, p)...)
		}
		p.terms.Prices = machine.Prices
		t.options.Clusters = machine.Clusters
		if err == nil && place {
			t.options.Nodes, err = machine.Nodes()
		}
		return err
	})
}

func (a *app) warn(notes swf.Notes) {
	for _, note := range []struct {
		count int
		text  string
	}{
		{notes.NoRunTime, "jobs skipped, with no run time"},
		{notes.NoWidth, "jobs skipped, with no processor count"},
		{notes.TooWide, "jobs skipped, too large for every cluster"},
		{notes.NoPartition, "jobs skipped, whose partition is missing or too small for them"},
		{notes.OverLimit, "jobs skipped, each of which alone exceeds a limit"},
		{notes.Shortened, "jobs given a shorter time limit, by their partition or the limits"},
		{notes.TimedOut, "jobs cut short by that limit, whose lost work shortens the others' waits"},
		{notes.Cut, "jobs cut at their estimate"},
		{notes.NoEstimate, "jobs with no estimate"},
		{notes.NoSubmit, "jobs submitted at -1, which is taken as a time"},
		{notes.PartLines, "lines that are parts of a job"},
		{notes.Repeated, "rows dropped, which repeat a job"},
		{notes.EarlyStart, "jobs recorded as starting before their submission, perhaps under another TZ"},
	} {
		if note.count > 0 {
			a.note(fmt.Sprint(note.text, ": ", note.count))
		}
	}
}
