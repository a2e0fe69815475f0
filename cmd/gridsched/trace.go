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
	options      swf.Options
	clustersPath string
}

func (t *traceFlags) register(command *cobra.Command) {
	flags := command.Flags()
	between(flags, "procs", "one cluster of `N` processors (default: the trace's MaxProcs)", 1, batch.MaxProcs,
		func(n int64) { t.options.Clusters = batch.SingleCluster(int32(n)) })
	flags.StringVar(&t.clustersPath, "clusters", "", "read the clusters from a CSV or .machines `FILE`")
	oneOf(flags, "estimates", "`trace|exact`; exact gives every job its run time", []string{"trace", "exact"},
		func(choice string) { t.options.ExactEstimates = choice == "exact" })
	command.MarkFlagsMutuallyExclusive("procs", "clusters")
}

// read loads the problem, and warns of every job that was left out or changed.
func (t *traceFlags) read(ctx context.Context, path string) (problem *batch.Problem, notes swf.Notes, err error) {
	err = phase(ctx, "read", func() error {
		if err := t.readClusters(); err != nil {
			return err
		}
		return readFile(path, func(r io.Reader) (err error) {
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
	})
	if err == nil {
		warn(notes)
		runtime.GC() // the schedules can then reuse the reader's memory
	}
	return problem, notes, err
}

func (t *traceFlags) readClusters() error {
	if t.clustersPath == "" {
		return nil
	}
	read := clusters.ReadCSV
	if ext, _ := extension(t.clustersPath); ext == ".machines" {
		read = clusters.ReadMachines
	}
	return readFile(t.clustersPath, func(r io.Reader) (err error) {
		t.options.Clusters, err = read(r)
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
		{notes.TooWide, "jobs skipped, wider than every cluster"},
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
