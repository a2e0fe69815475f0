package taskfile

import (
	"fmt"
	"io"
	"slices"

	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// WriteAssignment writes an assignment that has passed tasks.Check as CSV, with a row for each task.
func WriteAssignment(w io.Writer, p *tasks.Problem, machine []int32) error {
	return table.WriteRows(w, columns("machine").Required, len(machine), func(task int) []string {
		return []string{table.Cell(p.Task(task)), table.Cell(p.Machine(int(machine[task])))}
	})
}

// ReadAssignment reads what WriteAssignment writes. The result passes tasks.Check.
func ReadAssignment(r io.Reader, p *tasks.Problem, options ...table.Option) ([]int32, error) {
	index := func(n int, name func(int) string) map[string]int {
		places := make(map[string]int, n)
		for i := range n {
			places[name(i)] = i
		}
		return places
	}
	taskOf, machineOf, assignment := index(p.Tasks, p.Task), index(p.Machines, p.Machine), slices.Repeat([]int32{-1}, p.Tasks)
	if err := table.Read(r, columns("machine"), func(row *table.Row) error {
		task, knownTask := taskOf[row.Text("task")]
		machine, knownMachine := machineOf[row.Text("machine")]
		if !knownTask || !knownMachine || assignment[task] >= 0 || p.Time(task, machine) == tasks.Forbidden() {
			return fmt.Errorf("task %.40q on machine %.40q is unknown, repeated or not allowed; give the problem that made this file", row.Text("task"), row.Text("machine"))
		}
		assignment[task] = int32(machine)
		return nil
	}, options...); err != nil {
		return nil, err
	}
	if task := slices.Index(assignment, -1); task >= 0 {
		return nil, fmt.Errorf("task %.40q has no row; give a whole assignment", p.Task(task))
	}
	return assignment, nil
}
