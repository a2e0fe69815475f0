package sweep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/gridsched/gridsched/cmd/internal/disk"
)

// A batch is a folder with all that array tasks need: a script, a copy of this program, and lists of their jobs.
const (
	scriptFile  = "task.sh"
	programFile = "gridsched"
	// script is the same for every campaign, so no name can become code.
	script = "#!/bin/sh\nexec \"$@\" \"$SLURM_ARRAY_TASK_ID\"\n"
)

// newBatch copies the program, since the nodes may not see it where it is, and it may be replaced before they start.
func (c *slurmSweep) newBatch() (string, error) {
	batch := c.path(slurmDir, time.Now().UTC().Format("20060102-150405.000"))
	program, err := os.Executable()
	err = errors.Join(err, os.MkdirAll(batch, 0o777))
	if err != nil {
		return "", err
	}
	copied := filepath.Join(batch, programFile)
	return batch, cmp.Or(disk.Copy(program, copied), os.Chmod(copied, 0o755), os.WriteFile(filepath.Join(batch, scriptFile), []byte(script), 0o666))
}

// tidy leaves only the logs that say something.
func (c *slurmSweep) tidy(batch string) {
	files, _ := os.ReadDir(batch)
	for _, file := range files {
		if info, err := file.Info(); err == nil && (info.Size() == 0 || filepath.Ext(file.Name()) != ".log") {
			_ = os.Remove(filepath.Join(batch, file.Name())) // what stays only takes room
		}
	}
	_, _ = os.Remove(batch), os.Remove(c.path(slurmDir)) // only if they are empty
}

// writeTasks writes a line for each task.
func writeTasks(path string, tasks [][]job) error {
	return disk.Write(path, func(w io.Writer) (err error) {
		for i := 0; i < len(tasks) && err == nil; i++ {
			err = json.NewEncoder(w).Encode(tasks[i])
		}
		return err
	})
}

// Task does the jobs of one array task. Its arguments are the results folder, the list and the task's number.
func Task(ctx context.Context, solver Solver, args []string) error {
	text, err := os.ReadFile(args[1])
	if err != nil {
		return err
	}
	lines, jobs := slices.Collect(bytes.Lines(text)), []job{}
	if i, err := strconv.Atoi(args[2]); err != nil || i < 0 || i >= len(lines) || json.Unmarshal(lines[i], &jobs) != nil {
		return fmt.Errorf("%s has no task %s", args[1], args[2])
	}
	r := runner{folder: folder(args[0]), solver: solver, stored: func(*job, *Record) {}}
	return r.run(ctx, jobs, 1)
}
