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

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/disk"
)

// input is a file, if its path is not empty, and what reads it.
type input struct {
	path string
	read func(io.Reader) error
}

// output is a file, if its path is not empty, and what writes it.
type output struct {
	path  string
	write func(io.Writer) error
}

// readAll is a command's read phase.
func readAll(ctx context.Context, inputs ...input) error {
	return phase(ctx, "read", func() (err error) {
		for i := 0; i < len(inputs) && err == nil; i++ {
			if inputs[i].path != "" {
				err = disk.Read(inputs[i].path, inputs[i].read)
			}
		}
		return err
	})
}

// writeAll is a command's write phase. A file that fails does not cost the others. It reports whether one went to
// standard output, which then takes nothing else.
func writeAll(ctx context.Context, outputs ...output) (printed bool, err error) {
	err = phase(ctx, "write", func() (err error) {
		for _, o := range outputs {
			printed = printed || o.path == disk.Stream
			if o.path != "" {
				err = errors.Join(err, disk.Write(o.path, o.write))
			}
		}
		return err
	})
	return printed, err
}

// isOutput tells the flags that name a file to write from those that name one to read.
func isOutput(flag string) bool {
	return slices.Contains([]string{"out", "nodes-out", "report", "swf", "evalys"}, flag)
}

// fileFlags lists the flags whose help calls their value a FILE.
func fileFlags(flags *pflag.FlagSet) (inputs, outputs []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if value, _ := pflag.UnquoteUsage(flag); value == "FILE" && isOutput(flag.Name) {
			outputs = append(outputs, flag.Name)
		} else if value == "FILE" {
			inputs = append(inputs, flag.Name)
		}
	})
	return inputs, outputs
}

// valueOf is the value of a flag that takes text, or "" if the command has none such.
func valueOf(flags *pflag.FlagSet, name string) string {
	value, _ := flags.GetString(name)
	return value
}

// checkOutputs fails before any work is done if a file cannot be written, is one of the inputs, or is named twice.
func (a *app) checkOutputs(flags *pflag.FlagSet, args []string, outIsJSON bool) error {
	inputFlags, outputFlags := fileFlags(flags)
	inputs, taken := slices.Clone(args), map[string]string{}
	for _, name := range inputFlags {
		inputs = append(inputs, valueOf(flags, name))
	}
	if i := slices.Index(inputs, disk.Stream); i >= 0 && slices.Contains(inputs[i+1:], disk.Stream) {
		return usageError{errors.New("two inputs are standard input; give one of them a file")}
	}
	for _, name := range outputFlags {
		paths := []string{valueOf(flags, name)}
		if split := a.split[name]; split != nil {
			paths = split
		}
		for _, path := range paths {
			whole := absolute(path)
			switch {
			case path == "":
				continue
			case path == disk.Stream && a.json && (name != "out" || !outIsJSON):
				return usageError{fmt.Errorf("--json and --%s both write to standard output; give --%[1]s a file", name)}
			case taken[whole] != "":
				return usageError{fmt.Errorf("--%s and --%s both write to %s; give each its own file", taken[whole], name, path)}
			case slices.ContainsFunc(inputs, func(input string) bool {
				return isSameFile(input, path) && (name != "out" || input != valueOf(flags, "previous") || slices.Contains(args, input))
			}):
				return usageError{fmt.Errorf("--%s %s would overwrite an input; give another name", name, path)}
			}
			taken[whole] = name
			if err := disk.CheckWritable(path); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
		}
	}
	return nil
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // it fails only without a working folder
	return cmp.Or(whole, path)
}

func isSameFile(input, output string) bool {
	source, err := os.Stat(input)
	if input == disk.Stream {
		source, err = os.Stdin.Stat()
	}
	target, missing := os.Stat(output)
	return err == nil && missing == nil && output != disk.Stream && target.Mode().IsRegular() && os.SameFile(source, target)
}
