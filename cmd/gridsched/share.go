package main

import (
	"context"
	"fmt"
	"io"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/schedule/format/sessionfile"
	"github.com/gridsched/gridsched/schedule/sessions"
	"github.com/gridsched/gridsched/search/share"
)

// shareLine is the command's result.
type shareLine struct {
	Idle     int64     `json:"idle"`
	Short    int       `json:"below_minimum"`
	Sessions []session `json:"sessions"`
}

type session struct {
	Name  string `json:"name"`
	Cores int64  `json:"cores"`
}

func (a *app) shareCommand() *cobra.Command {
	var problem sessions.Problem
	var out string
	command := &cobra.Command{
		Use: "share SESSIONS.csv --cores N", Short: "Divide cores between sessions by their minimums and priorities", Args: cobra.ExactArgs(1),
		Example: "  gridsched share sessions.csv --cores 64",
		RunE:    a.action(func(ctx context.Context, args []string) error { return a.share(ctx, args[0], &problem, out) }),
	}
	between(command.Flags(), "cores", "divide `N` cores", 0, sessions.MaxCores, func(n int64) { problem.Cores = n })
	command.Flags().StringVar(&out, "out", "", "write each session's cores as CSV to a `FILE`")
	_ = command.MarkFlagRequired("cores") // it exists
	return command
}

func (a *app) share(ctx context.Context, path string, p *sessions.Problem, out string) error {
	if err := a.checkStreams(out, path); err != nil {
		return err
	}
	if err := readAll(ctx, input{path, func(r io.Reader) (err error) {
		p.Sessions, err = sessionfile.Read(r)
		return err
	}}); err != nil {
		return err
	}
	cores, err := share.Solve(p)
	if err == nil {
		err = sessions.Check(p, cores)
	}
	if err == nil {
		err = writeOut(ctx, out, func(w io.Writer) error { return sessionfile.Write(w, p, cores) })
	}
	if err != nil || out == standardStream {
		return err
	}
	line := shareLine{Idle: p.Cores}
	for i, s := range p.Sessions {
		if line.Idle, line.Sessions = line.Idle-cores[i], append(line.Sessions, session{s.Name, cores[i]}); cores[i] < s.Reserved() {
			line.Short++
		}
	}
	return report(a, &line, line.text)
}

func (l *shareLine) text() string {
	t := newTable()
	t.AppendHeader(table.Row{"session", "cores"})
	for _, s := range l.Sessions[:min(len(l.Sessions), mostRows)] {
		t.AppendRow(table.Row{printable(s.Name), s.Cores})
	}
	if len(l.Sessions) > mostRows {
		t.SetCaption(theRest)
	}
	return fmt.Sprintf("%s\n%d cores are idle, and %d sessions are below their minimum", t.Render(), l.Idle, l.Short)
}
