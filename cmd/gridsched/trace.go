package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/clusters"
	"github.com/gridsched/gridsched/schedule/format/slurm"
	"github.com/gridsched/gridsched/schedule/format/swf"
)

// traceFlags say how to read a trace.
type traceFlags struct {
	options                              swf.Options
	clustersPath, sinfoPath, outagesPath string
	place                                bool
}

func (t *traceFlags) register(command *cobra.Command) {
	flags := command.Flags()
	between(flags, "procs", "one cluster of `N` processors (default: the trace's MaxProcs)", 1, batch.MaxProcs,
		func(n int64) { t.options.Clusters = batch.SingleCluster(int32(n)) })
	flags.StringVar(&t.clustersPath, "clusters", "", "read the clusters from a CSV or .machines `FILE`")
	oneOf(flags, "estimates", "`trace|exact`; exact gives every job its run time", []string{"trace", "exact"},
		func(choice string) { t.options.ExactEstimates = choice == "exact" })
	flags.BoolVar(&t.place, "place", false, "put jobs on the nodes of --clusters, with their memory and GPUs")
	flags.StringVar(&t.sinfoPath, "sinfo", "", "put jobs on the nodes in this `FILE` from Slurm")
	flags.StringVar(&t.outagesPath, "outages", "", "take nodes down as this `FILE` says; implies --place")
	command.MarkFlagsMutuallyExclusive("procs", "clusters", "sinfo")
}

// read loads the problem, and warns of every job that was left out or changed.
func (t *traceFlags) read(ctx context.Context, path string) (problem *batch.Problem, notes swf.Notes, err error) {
	err = phase(ctx, "read", func() error {
		if err := t.readClusters(); err != nil {
			return err
		}
		err := readFile(path, func(r io.Reader) (err error) {
			text := bufio.NewReader(r)
			if top, _ := text.Peek(text.Size()); slurm.IsAccounting(top) {
				problem, notes, err = slurm.ReadAccounting(text, t.options, time.Local)
			} else {
				problem, notes, err = swf.Read(text, t.options)
			}
			if errors.Is(err, swf.ErrNoCapacity) {
				return fmt.Errorf("%w; pass --procs N or --clusters FILE", err)
			}
			return err
		})
		if err != nil || t.outagesPath == "" {
			return err
		}
		return readFile(t.outagesPath, func(r io.Reader) (err error) {
			problem.Placement.Outages, err = clusters.ReadOutages(r, t.options.Nodes, problem.Jobs.Submit[0])
			return err
		})
	})
	if err == nil {
		warn(notes)
		runtime.GC() // the schedules can then reuse the reader's memory
	}
	return problem, notes, err
}

func (t *traceFlags) readClusters() error {
	place := t.place || t.outagesPath != ""
	switch {
	case t.sinfoPath != "":
		return readFile(t.sinfoPath, func(r io.Reader) (err error) {
			t.options.Clusters, t.options.Nodes, err = slurm.ReadMachine(r)
			return err
		})
	case t.clustersPath == "" && place:
		return usageError{errors.New("--place and --outages need nodes; pass --clusters FILE or --sinfo FILE")}
	case t.clustersPath == "":
		return nil
	}
	read := clusters.ReadCSV
	if ext, _ := extension(t.clustersPath); ext == ".machines" {
		read = clusters.ReadMachines
	}
	return readFile(t.clustersPath, func(r io.Reader) error {
		machine, err := read(r)
		if t.options.Clusters = machine.Clusters; err == nil && place {
			t.options.Nodes, err = machine.Nodes()
		}
		return err
	})
}

func warn(notes swf.Notes) {
	for _, note := range []struct {
		count int
		text  string
	}{
		{notes.NoRunTime, "jobs skipped, with no run time"},
		{notes.NoWidth, "jobs skipped, with no processor count"},
		{notes.TooWide, "jobs skipped, too large for every cluster"},
		{notes.Cut, "jobs cut at their estimate"},
		{notes.NoEstimate, "jobs with no estimate"},
		{notes.NoSubmit, "jobs submitted at -1, which is taken as a time"},
		{notes.PartLines, "lines that are parts of a job"},
	} {
		if note.count > 0 {
			fmt.Fprintf(os.Stderr, "note: %s: %d\n", note.text, note.count)
		}
	}
}
