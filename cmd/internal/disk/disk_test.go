package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func writing(text string, failure error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return errors.Join(err, failure)
	}
}

func TestAFailedWriteLeavesTheOldFileAndNoDraft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "jobs.csv")
	err := errors.Join(Write(path, writing("old", nil)), Write(path, writing("half", io.ErrShortWrite)))
	content, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(dir); !errors.Is(err, io.ErrShortWrite) || string(content) != "old" || len(files) != 1 {
		t.Errorf("got %v, %q and %d files", err, content, len(files))
	}
}

func TestALinkIsFollowedEvenToAFileThatIsNotThere(t *testing.T) {
	dir := t.TempDir()
	if err := os.Symlink("target", filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	err := Write(filepath.Join(dir, "link"), writing("new", nil))
	if content, _ := os.ReadFile(filepath.Join(dir, "target")); err != nil || string(content) != "new" {
		t.Errorf("got %v and %q", err, content)
	}
}
