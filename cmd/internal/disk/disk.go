// Package disk reads files by name, and replaces them all at once or not at all. A name that ends in .gz is zipped.
package disk

import (
	"bufio"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// Stream is the name of standard input, and of standard output.
	Stream = "-"
	// DraftPrefix begins the name of a file that is being written. One stays behind only if the process is killed.
	DraftPrefix = ".gridsched-"
)

// Extension returns the path's extension in lower case, less any .gz, and whether there was one.
func Extension(path string) (ext string, zipped bool) {
	plain, zipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	return filepath.Ext(plain), zipped
}

// Label is what messages call the file that is read from a path.
func Label(path string) string {
	if path == Stream {
		return "standard input"
	}
	return path
}

// Read passes a file's content to read, and names the file in any error.
func Read(path string, read func(io.Reader) error) error {
	file, name := os.Stdin, Label(path)
	if path != Stream {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return fmt.Errorf("%w; check the path", err)
		}
		defer file.Close() //nolint:errcheck // it was only read
	}
	var content io.Reader = file
	if _, zipped := Extension(path); zipped {
		var err error
		content, err = gzip.NewReader(bufio.NewReaderSize(file, 64<<10))
		if err != nil {
			return fmt.Errorf("%s: not a whole gzip file (%w); fetch it again, or drop .gz from its name if it is plain text", name, err)
		}
	}
	if err := read(content); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// CheckWritable fails if Write would not get to begin.
func CheckWritable(path string) error {
	if target, err := os.Stat(path); err == nil && target.IsDir() {
		return fmt.Errorf("%s is a folder; give a file name", path)
	} else if path == Stream || err == nil && !target.Mode().IsRegular() {
		return nil
	}
	draft, _, err := createDraft(path)
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

// Write replaces a file with what write gives. A device or a pipe is written directly.
func Write(path string, write func(io.Writer) error) error {
	if path == Stream {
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
	return Replace(path, func(draft *os.File) error {
		if exists {
			_ = draft.Chmod(old.Mode()) // some file systems have no modes
		}
		if _, zipped := Extension(path); zipped {
			zip := gzip.NewWriter(draft)
			return errors.Join(write(zip), zip.Close(), draft.Sync())
		}
		return errors.Join(write(draft), draft.Sync())
	})
}

// Replace has write fill a draft, which then takes the file's place. Unless write syncs it, a power cut may leave it cut short.
func Replace(path string, write func(draft *os.File) error) error {
	draft, target, err := createDraft(path)
	if err != nil {
		return err
	}
	err = errors.Join(write(draft), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), target)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s was not written: %w", path, err), os.Remove(draft.Name()))
	}
	return nil
}

// Copy replaces a file with the bytes of another.
func Copy(from, to string) error {
	return Write(to, func(w io.Writer) error {
		return Read(from, func(r io.Reader) error {
			_, err := io.Copy(w, r)
			return err
		})
	})
}

// createDraft makes a new file beside the one that path leads to.
func createDraft(path string) (draft *os.File, target string, err error) {
	const mostLinks = 40 // as many as Linux follows
	target = path
	for range mostLinks { // the last link may lead to a file that is yet to be made
		next, err := os.Readlink(target)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(target); !filepath.IsAbs(next) {
			next = dir + next // Join would cancel ".." against a linked folder
		}
		target = next
	}
	dir, _ := filepath.Split(target)
	draft, err = os.OpenFile(dir+DraftPrefix+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot write %s: %w; give a path in a folder that can be written", path, failed.Err)
	}
	return draft, target, err
}
