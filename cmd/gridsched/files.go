package main

import (
	"bufio"
	"compress/gzip"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// standardStream is the name of standard input, or of standard output after --out.
const standardStream = "-"

// extension returns the path's extension in lower case, less any .gz, and whether there was one.
func extension(path string) (ext string, zipped bool) {
	plain, zipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	return filepath.Ext(plain), zipped
}

// readFile passes a file's content to read, and names the file in any error.
func readFile(path string, read func(io.Reader) error) error {
	file, name := os.Stdin, "standard input"
	if path != standardStream {
		var err error
		if file, err = os.Open(path); err != nil {
			return fmt.Errorf("%w; check the path", err)
		}
		defer file.Close() //nolint:errcheck // it was only read
		name = path
	}
	var content io.Reader = file
	if _, zipped := extension(path); zipped {
		var err error
		if content, err = gzip.NewReader(bufio.NewReaderSize(file, 64<<10)); err != nil {
			return fmt.Errorf("%s: not a whole gzip file (%w); fetch it again, or drop .gz from its name if it is plain text", name, err)
		}
	}
	if err := read(content); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// input is a file, if its path is not empty, and what reads it.
type input struct {
	path string
	read func(io.Reader) error
}

// readAll is a command's read phase.
func readAll(ctx context.Context, inputs ...input) error {
	return phase(ctx, "read", func() (err error) {
		for i := 0; i < len(inputs) && err == nil; i++ {
			if inputs[i].path != "" {
				err = readFile(inputs[i].path, inputs[i].read)
			}
		}
		return err
	})
}

// checkStreams is checkOutput for a command whose --out is not JSON.
func (a *app) checkStreams(out string, inputs ...string) error {
	if a.json && out == standardStream {
		return usageError{errors.New("--json and --out both write to standard output; give --out a file")}
	}
	return checkOutput(out, inputs...)
}

// checkOutput fails before any work is done if path cannot be written or is one of the inputs.
func checkOutput(path string, inputs ...string) error {
	if path == "" || path == standardStream {
		return nil
	}
	if target, err := os.Stat(path); err == nil {
		if target.IsDir() {
			return fmt.Errorf("%s is a folder; give --out a file name", path)
		}
		if !target.Mode().IsRegular() {
			return nil
		}
		for _, input := range inputs {
			source, err := os.Stat(input)
			if input == standardStream {
				source, err = os.Stdin.Stat()
			}
			if err == nil && os.SameFile(source, target) {
				return usageError{fmt.Errorf("--out %s would overwrite an input; give another name", path)}
			}
		}
	}
	draft, _, err := createDraft(path)
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// writeOut is a command's write phase. It does nothing if no file was asked for.
func writeOut(ctx context.Context, path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	return phase(ctx, "write", func() error { return writeFile(path, write) })
}

// writeFile replaces a file with what write gives, all at once or not at all. A device or a pipe is written directly.
func writeFile(path string, write func(io.Writer) error) error {
	if path == standardStream {
		return write(os.Stdout)
	}
	old, err := os.Stat(path)
	exists := err == nil
	if stdout, err := os.Stdout.Stat(); exists && err == nil && os.SameFile(old, stdout) {
		return write(os.Stdout) // such as /dev/stdout, which may lead to a file that must not be replaced
	}
	if exists && !old.Mode().IsRegular() {
		device, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(device), device.Close())
	}
	draft, target, err := createDraft(path)
	if err != nil {
		return err
	}
	if exists {
		_ = draft.Chmod(old.Mode()) // some file systems have no modes
	}
	if _, zipped := extension(path); zipped {
		zip := gzip.NewWriter(draft)
		err = errors.Join(write(zip), zip.Close())
	} else {
		err = write(draft)
	}
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), target)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s was not written: %w", path, err), os.Remove(draft.Name()))
	}
	return nil
}

// createDraft makes a new file beside the one that path leads to.
func createDraft(path string) (draft *os.File, target string, err error) {
	if target, err = filepath.EvalSymlinks(path); err != nil {
		target = path
	}
	name := filepath.Join(filepath.Dir(target), ".gridsched-"+rand.Text())
	draft, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot write %s: %w; give --out a path in a folder that can be written", path, failed.Err)
	}
	return draft, target, err
}
