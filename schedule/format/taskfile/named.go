package taskfile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// columns is a table with the column task and some others.
func columns(others ...string) table.Columns {
	c := table.Columns{
		Required: append([]string{"task"}, others...), Optional: []string{"memory"}, Open: len(others) == 0,
		Strict: true, Keys: []string{"task", "machine"}, Unsupported: map[string]string{},
		Aliases:   table.Aliases("task job task_id job_id", "memory memory_mb mem"),
		Fallbacks: table.Aliases("task name id task_name job_name"),
	}
	otherNames := map[string]string{
		"machine": "resource machine_id machine_name host", "size": "task_size",
		"time": "duration runtime processing_time execution_time exec_time seconds minutes hours",
	}
	for _, column := range others {
		maps.Copy(c.Aliases, table.Aliases(column+" "+otherNames[column]))
	}
	for name := range strings.FieldsSeq(`after before depends depends_on dependency dependencies deps parent parents parent_id parent_task child children
		pred preds predecessor predecessors successor successors prerequisite prerequisites requires blocked_by`) {
		c.Unsupported[name] = "orders the tasks, and map takes only independent ones (for work in stages, use gridsched shop)"
	}
	return c
}

// addTask returns the number of the row's task, and whether it is new.
func (d *draft) addTask(row *table.Row) (task int, added bool, err error) {
	name := row.Text("task")
	task, known := d.byName[name]
	if !known {
		if d.byName == nil {
			d.byName = map[string]int{}
		}
		name = strings.Clone(name) // or it would keep its whole row
		task, d.byName[name], d.Tasks = d.Tasks, d.Tasks, d.Tasks+1
		d.TaskName, d.lines = append(d.TaskName, name), append(d.lines, row.Line)
	}
	if row.Has("memory") || d.Memory != nil {
		d.Memory = append(d.Memory, make([]float64, d.Tasks-len(d.Memory))...)
		memory := row.FloatOr("memory", 0)
		d.Memory[task], err = max(d.Memory[task], memory), tasks.CheckAmount("memory", memory)
	}
	return task, !known, errors.Join(row.Err(), err, tasks.CheckShape(d.Tasks, max(1, d.Machines), d.Size == nil))
}

func (d *draft) addNewTask(row *table.Row) error {
	task, added, err := d.addTask(row)
	if !added {
		return fmt.Errorf("task %.40q is on line %d too; give each its own name", d.Task(task), d.lines[task])
	}
	return err
}

// time reads a cell. A pair is forbidden if it is empty, or a mark that says so.
func (d *draft) time(row *table.Row, task, machine int, cell string) (float64, error) {
	if cell == "" || cell[0] < '0' || cell[0] > '9' {
		if slices.Contains([]string{"", "-", "x", "inf", "+inf", "infinity", "∞"}, strings.ToLower(cell)) {
			return tasks.Forbidden(), nil
		}
	}
	time := row.Number("the time", cell)
	if row.Err() != nil {
		row.Explain(fmt.Sprintf("task %.40q on machine %.40q", d.Task(task), d.Machine(machine)))
		return 0, row.Err()
	}
	if err := tasks.CheckAmount("time", time); err != nil {
		return 0, pairError(&d.Problem, task, machine, err)
	}
	return time, nil
}

// readRows reads a row for each task, with a column for each machine.
func (d *draft) readRows(text io.Reader) error {
	var places []int
	return table.Read(text, columns(), func(row *table.Row) (err error) {
		if places == nil {
			places, err = d.takeMachines(row)
			if err != nil {
				return err
			}
		}
		if err := d.addNewTask(row); err != nil {
			return err
		}
		task, cells := d.Tasks-1, row.Cells()
		for machine, place := range places {
			if place >= len(cells) {
				return pairError(&d.Problem, task, machine, errors.New("the row ends before it; give a time, or an empty cell to forbid the pair"))
			}
			time, err := d.time(row, task, machine, cells[place])
			d.Times = append(d.Times, time)
			if err != nil {
				return err
			}
		}
		return nil
	}, d.columns...)
}

// readPairs reads a row for each allowed pair.
func (d *draft) readPairs(text io.Reader) error {
	type pair struct{ task, machine int32 }
	machines, times, taskNames, machineNames := map[string]int{}, map[pair]float64{}, table.Spellings{}, table.Spellings{}
	var machineLines []int
	costs, withCosts := map[pair]float64{}, columns("machine", "time")
	withCosts.Optional, withCosts.Aliases["price"] = append(withCosts.Optional, "cost"), "cost"
	allowed := 0
	if err := table.Read(text, withCosts, func(row *table.Row) error {
		name := row.Text("machine")
		machine, known := machines[name]
		if !known {
			machine, machines[name], d.Machines, d.MachineName = d.Machines, d.Machines, d.Machines+1, append(d.MachineName, name)
			machineLines = append(machineLines, row.Line)
		}
		task, _, err := d.addTask(row)
		err = errors.Join(err, taskNames.Check(d.Task(task)), machineNames.Check(name))
		if err != nil {
			return err
		}
		key := pair{int32(task), int32(machine)}
		if _, twice := times[key]; twice {
			return pairError(&d.Problem, task, machine, errors.New("an earlier row has this pair too; keep one"))
		}
		times[key], err = d.time(row, task, machine, row.Optional("time"))
		if err != nil || times[key] == tasks.Forbidden() {
			return err
		}
		allowed++
		if row.Has("cost") {
			costs[key] = row.Float("cost")
			err = tasks.CheckAmount("cost", costs[key])
		}
		if len(costs) != 0 && len(costs) != allowed {
			err = errors.New("only some pairs have a cost; give each one, and 0 to those that are free")
		}
		if err != nil {
			return pairError(&d.Problem, task, machine, err)
		}
		return nil
	}, d.columns...); err != nil {
		return err
	}
	for machine, name := range d.MachineName {
		err := machineNames.CheckSingle(name)
		if err != nil {
			return format.At(machineLines[machine], err)
		}
	}
	d.Times = slices.Repeat([]float64{tasks.Forbidden()}, d.Tasks*d.Machines)
	for key, time := range times {
		d.Times[int(key.task)*d.Machines+int(key.machine)] = time
	}
	if len(costs) > 0 {
		d.Costs = make([]float64, len(d.Times))
	}
	for key, cost := range costs {
		d.Costs[int(key.task)*d.Machines+int(key.machine)] = cost
	}
	return nil
}

// readSizes reads a row for each task, whose times follow from the machines' speeds.
func (d *draft) readSizes(text io.Reader, machines *Machines) error {
	d.Size = []float64{}
	err := table.Read(text, columns("size"), func(row *table.Row) error {
		d.Size = append(d.Size, row.Float("size"))
		return d.addNewTask(row)
	}, d.columns...)
	switch {
	case err != nil:
		return err
	case machines == nil || machines.speed == nil:
		return errors.New("the tasks have sizes; give --machines a file with the columns name and speed")
	}
	d.MachineName, d.Machines = machines.names, len(machines.names)
	return nil
}
