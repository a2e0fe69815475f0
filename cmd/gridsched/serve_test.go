package main

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/gridsched/gridsched/cmd/internal/disk"
)

// Two servers would each save a plan without the other's jobs.
func TestASecondServerOnOneStateIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.state")
	first, err := disk.Lock(path + ".lock")
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close() //nolint:errcheck // nothing was written
	root := new(app).root()
	root.SetArgs([]string{"serve", "--state", path})
	if err := root.Execute(); !errors.Is(err, disk.ErrLocked) {
		t.Errorf("got %v", err)
	}
}
