package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/serve"
	"github.com/gridsched/gridsched/search/planner"
)

func (a *app) serveCommand() *cobra.Command {
	var settings plannerFlags
	var path string
	command := &cobra.Command{
		Use: "serve", Short: "Keep a live plan for another program, as lines of JSON on standard input and output", Args: cobra.NoArgs,
		Example: "  gridsched serve --state plan.state",
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if path == disk.Stream {
				return usageError{errors.New("--state needs a file, since the requests take standard input")}
			}
			if path != "" {
				lock, err := disk.Lock(path + ".lock")
				if err != nil {
					return fmt.Errorf("%s cannot be locked: %w; give each server a --state of its own, in a folder that can be written", path, err)
				}
				defer lock.Close() //nolint:errcheck // the end of the process frees it too
			}
			options := settings.options(a, 0)
			options.Timed = true
			server, err := newServer(path, options)
			if err != nil {
				return err
			}
			ctx, ended := catchInterrupt(ctx, syscall.SIGTERM), make(chan error, 1)
			go func() { ended <- server.Serve(ctx, os.Stdin, os.Stdout) }()
			select {
			case err = <-ended:
			case <-ctx.Done():
			}
			return errors.Join(err, server.Close())
		}),
	}
	settings.register(command.Flags(), "")
	for _, name := range []string{"time", "iterations"} { // each request gives its own budget
		command.Flags().Lookup(name).Hidden = true
	}
	command.Flags().StringVar(&path, "state", "", "go on from this `FILE` if it exists, and save to it on request and at the end")
	return command
}

// newServer goes on from the state in a file, if there is one.
func newServer(path string, options planner.Options) (*serve.Server, error) {
	p, err := planner.New(nil, 0, options)
	if path == "" || err != nil {
		return serve.New(p, options, nil), err
	}
	if _, missing := os.Stat(path); !errors.Is(missing, fs.ErrNotExist) {
		err = disk.Read(path, func(r io.Reader) (err error) {
			p, err = planner.Restore(r, options)
			return err
		})
	}
	store := func(p *planner.Planner) error { return disk.Write(path, p.Save) }
	return serve.New(p, options, store), errors.Join(err, disk.CheckWritable(path))
}
