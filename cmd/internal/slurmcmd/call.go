// Package slurmcmd runs Slurm's own commands, with no shell, and hands what they print to the readers.
package slurmcmd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// userDefaults matches the variables that would change what is asked of a command, or how it prints.
var userDefaults = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SINFO_|SPRIO_|SACCT_|SCONTROL_|SBATCH_(WAIT|CLUSTERS)=|SLURM_CLUSTERS=)`)

// Failure is a command's own report that it has failed.
type Failure struct{ Program, Message string }

func (f *Failure) Error() string { return fmt.Sprintf("%s failed: %.2000s", f.Program, f.Message) }

// Call runs a program with some input, and returns what it printed even if it fails. Times are printed in seconds.
// The error for a missing program wraps exec.ErrNotFound.
func Call(ctx context.Context, input, program string, args ...string) ([]byte, error) {
	var out, complaints bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Env = slices.DeleteFunc(os.Environ(), userDefaults.MatchString)
	if program != "sbatch" { // which would pass them on to the job
		command.Env = append(command.Env, "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0")
	}
	command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = strings.NewReader(input), &out, &complaints, time.Second
	err := command.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("%s gave no answer in time: %w", program, ctx.Err())
	case exited:
		err = &Failure{program, cmp.Or(strings.Join(strings.Fields(complaints.String()), " "), exit.Error())}
	case errors.Is(err, exec.ErrNotFound):
		err = notFound(program)
	}
	return out.Bytes(), err
}

type notFound string

func (n notFound) Error() string {
	return string(n) + " was not found; run on a machine that has Slurm's commands"
}

func (notFound) Unwrap() error { return exec.ErrNotFound }
