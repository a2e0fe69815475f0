package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/format/sessionfile"
	"github.com/gridsched/gridsched/schedule/sessions"
	"github.com/gridsched/gridsched/search/share"
)

// shareResult is the command's result.
type shareResult struct {
	Idle     int64     `json:"idle"`
	Short    int       `json:"below_minimum"`
	Sessions []session `json:"sessions"`
}

type session struct {
	Name  string `json:"name"`
	Cores int64  `json:"cores"`
}

type shareRun struct {
	columns columnFlags
	cores   int64
}

func (s *shareRun) traits() traits {
	return traits{ProblemFlags: []string{"cores"}, Score: "below_minimum", Extension: ".csv"}
}

func (s *shareRun) command() *cobra.Command {
	command := &cobra.Command{
		Use: "share SESSIONS.csv --cores N", Short: "Divide cores between sessions by their minimums and priorities", Args: cobra.ExactArgs(1),
		Example: "  gridsched share sessions.csv --cores 64",
	}
	between(command.Flags(), "cores", "divide `N` cores", 0, sessions.MaxCores, func(n int64) { s.cores = n })
	s.columns.register(command.Flags())
	command.Flags().String("out", "", "write each session's cores as CSV to a `FILE`")
	_ = command.MarkFlagRequired("cores") // it exists
	return command
}

func (s *shareRun) check(*pflag.FlagSet, []string) error { return nil }

func (s *shareRun) read(ctx context.Context, args []string) (*problem, error) {
	p := new(problem)
	return p, readAll(ctx, input{args[0], func(r io.Reader) (err error) {
		p.sessions, err = sessionfile.Read(r, s.columns.of(args[0], p)...)
		return err
	}})
}

func (s *shareRun) solve(_ context.Context, read *problem) (*answer, error) {
	p := &sessions.Problem{Cores: s.cores, Sessions: read.sessions}
	cores, err := share.Solve(p)
	if err == nil {
		err = sessions.Check(p, cores)
	}
	if err != nil {
		return nil, err
	}
	summary := shareResult{Idle: p.Cores}
	for i, s := range p.Sessions {
		summary.Idle, summary.Sessions = summary.Idle-cores[i], append(summary.Sessions, session{s.Name, cores[i]})
		if cores[i] < s.Reserved() {
			summary.Short++
		}
	}
	return &answer{
		json: asJSON(summary), brief: asJSON(shareResult{Idle: summary.Idle, Short: summary.Short}), tables: alone(summary.table),
		write: func(w io.Writer) error { return sessionfile.Write(w, p, cores) },
	}, nil
}

func (l *shareResult) table() report.Table {
	t := report.Table{Header: []string{"session", "cores"}}
	for _, s := range l.Sessions[:min(len(l.Sessions), mostRows)] {
		t.Add(s.Name, fmt.Sprint(s.Cores))
	}
	if len(l.Sessions) > mostRows {
		t.Note(theRest)
	}
	t.Note(fmt.Sprintf("%d cores are idle, and %d sessions are below their minimum", l.Idle, l.Short))
	return t
}
