// Command gridsched is the command line of the solvers: it parses, calls and prints.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func main() {
	// Short runs on a small heap would spend their time collecting it. These pages are never touched.
	const ballastBytes = 16 << 20 // more put off the first collection, and let more garbage build up
	ballast := make([]byte, ballastBytes)
	status := run()
	runtime.KeepAlive(ballast)
	os.Exit(status)
}

// usageError is a mistake on the command line.
type usageError struct{ error }

// app holds what all commands share.
type app struct {
	began   time.Time
	json    bool
	tuning  tuningFlags
	profile profileFlags
	running bool // the command line has been parsed

	report string
	split  map[string][]string // the files of each output flag that writes several

	inCampaign bool     // this is one run of many, which prints nothing
	notes      []string // for a record or a page
}

func (a *app) note(text string) {
	a.notes = append(a.notes, text)
	if !a.inCampaign {
		fmt.Fprintln(os.Stderr, "note:", escape(text))
	}
}

func run() int {
	a := &app{began: time.Now()}
	command, err := a.root().ExecuteC()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "gridsched:", describe(err, !a.running))
	if _, misused := errors.AsType[usageError](err); misused || !a.running {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
		return 2
	}
	return 1
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "gridsched", Short: "Schedule batch queues, shops, independent tasks and streams of jobs, and compare policies",
		Example: "  gridsched generate | gridsched replay -",
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print one JSON object per result instead of a table")
	a.tuning.register(flags)
	a.profile.register(flags)
	for _, s := range a.solvers() {
		root.AddCommand(a.solverCommand(s))
	}
	root.AddCommand(a.erlangCommand(), a.checkCommand(), a.generateCommand(), a.benchCommand(), a.infoCommand(), a.serveCommand(), a.steerCommand())
	root.AddCommand(a.sweepCommands()...)
	completeChoices(root)
	return root
}

// action runs a command's work under the profile that was asked for.
func (a *app) action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		var misuse error
		command.Flags().Visit(func(flag *pflag.Flag) {
			if flag.Value.Type() == "string" && flag.Value.String() == "" {
				misuse = fmt.Errorf("--%s is empty; give it a value or leave it out", flag.Name)
			}
		})
		if slices.Contains(args, "") {
			misuse = errors.New("a file name is empty")
		}
		a.running = misuse == nil
		if !a.running {
			return misuse
		}
		if command.Name() == "bench" { // it has a profile for each case
			return work(command.Context(), args)
		}
		stop, err := a.profile.start("")
		if err != nil {
			return err
		}
		defer stop()
		return work(command.Context(), args)
	}
}

// catchInterrupt makes the first Ctrl-C from now on cancel the context. A second one ends the program.
func catchInterrupt(ctx context.Context, others ...os.Signal) context.Context {
	ctx, restore := signal.NotifyContext(ctx, append(others, os.Interrupt)...)
	const echo = 50 * time.Millisecond // timeout(1) signals the process, and then its group
	context.AfterFunc(ctx, func() { time.AfterFunc(echo, restore) })
	return ctx
}

// phase labels the profile samples of work, and of the goroutines that it starts.
func phase(ctx context.Context, name string, work func() error) (err error) {
	pprof.Do(ctx, pprof.Labels("phase", name), func(context.Context) { err = work() })
	return err
}
