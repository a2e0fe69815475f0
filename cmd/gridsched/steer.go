package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/steer"
	"github.com/gridsched/gridsched/search"
)

func (a *app) steerCommand() *cobra.Command {
	options := steer.Options{Every: 30 * time.Second, MaxUpdates: 200}
	options.Client.Timeout = time.Minute
	var undo, verbose bool
	command := &cobra.Command{
		Use: "steer", Short: "Order the queue of a running Slurm by a plan, through SiteFactor", Args: cobra.NoArgs,
		Example: "  gridsched steer --cycles 1\n  gridsched steer --apply --comments --partition batch\n  gridsched steer --undo",
		RunE: a.action(func(ctx context.Context, _ []string) (err error) {
			options.Zone, err = localZone()
			if err != nil {
				return err
			}
			options.State = cmp.Or(options.State, defaultState())
			if options.State == "" {
				return usageError{errors.New("there is no home folder to keep the state in; give --state a file")}
			}
			options.Log, options.Search = a.logger(verbose), search.Options{Seed: 1, Tuning: a.tuning.Tuning}
			if undo {
				return steer.Undo(ctx, options)
			}
			return steer.Run(catchInterrupt(ctx, syscall.SIGTERM, syscall.SIGHUP), options)
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&options.Apply, "apply", false, "make the changes; without it they are only logged")
	flags.BoolVar(&undo, "undo", false, "take back the changes of a steer that was killed, and exit")
	flags.BoolVar(&options.Comments, "comments", false, "write each job's forecast into its comment, if that is empty")
	flags.StringSliceVar(&options.Partitions, "partition", nil, "change only the jobs in these partitions (default: all)")
	flags.StringVar(&options.State, "state", "", "keep the state in this `PATH` (default: steer.json in $STATE_DIRECTORY or ~/.local/state/gridsched)")
	positiveDuration(flags, "every", "the `DURATION` from one cycle to the next (default 30s)", &options.Every)
	positiveDuration(flags, "timeout", "the `DURATION` after which one of Slurm's commands is given up (default 1m)", &options.Client.Timeout)
	between(flags, "max-updates", "change at most `N` jobs in a cycle (default 200)", 1, 10_000, func(n int64) { options.MaxUpdates = int(n) })
	between(flags, "cycles", "stop after `N` cycles (default: never)", 1, 1<<30, func(n int64) { options.Cycles = int(n) })
	flags.BoolVar(&verbose, "verbose", false, "log every update")
	return command
}

func positiveDuration(flags *pflag.FlagSet, name, usage string, value *time.Duration) {
	flags.Func(name, usage, func(text string) (err error) {
		*value, err = parseDuration(text)
		if err != nil || *value <= 0 {
			return errors.New("give a positive duration with a unit, such as 30s")
		}
		return nil
	})
}

// defaultState follows systemd, and otherwise the XDG base directories.
func defaultState() string {
	if dir := os.Getenv("STATE_DIRECTORY"); dir != "" {
		return filepath.Join(dir, "steer.json")
	}
	dir := os.Getenv("XDG_STATE_HOME")
	if dir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(dir, "gridsched", "steer.json")
}

// logger writes text to standard error, or with --json objects to standard output.
func (a *app) logger(verbose bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: slog.LevelInfo}
	if verbose {
		options.Level = slog.LevelDebug
	}
	if a.json {
		return slog.New(slog.NewJSONHandler(os.Stdout, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
