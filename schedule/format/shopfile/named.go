package shopfile

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/shop"
)

// shopColumns is a table of a shop with the given columns, and the job's release, due date and weight.
func shopColumns(required []string, optional ...string) table.Columns {
	const precedence = "orders one job after another, which shop cannot do"
	return table.Columns{
		Required: required, Optional: append(optional, "release", "due", "weight"), Strict: true, Keys: []string{"process", "resource"},
		Aliases: table.Aliases(
			"process job job_id job_no job_number job_nr process_id",
			"resource machine machine_id machine_no machine_number resource_id",
			"duration processing_time process_time proc_time operation_time run_time",
			"stage stage_id stage_no step step_no seq sequence seq_no sequence_no sequence_number op_seq operation_sequence",
			"release release_time release_date ready ready_time ready_date arrival arrival_time earliest_start",
			"due due_date due_time deadline",
			"weight job_weight", "instances capacity"),
		Fallbacks: table.Aliases(
			"process order order_id order_no order_number work_order job_name",
			"resource work_center work_centre workstation station machine_name",
			"duration time hours hrs minutes mins seconds",
			"stage operation operation_id operation_no operation_number op op_id op_no task task_id"),
		Unsupported: map[string]string{
			"after": precedence, "depends_on": precedence, "predecessor": precedence, "predecessors": precedence,
			"needs": "asks for a second resource, which shop cannot hold",
		},
	}
}

// stageColumns is the table with a row for each stage, or for each choice of one.
func stageColumns() table.Columns {
	return shopColumns([]string{"process", "resource", "duration"}, "stage", "instances")
}

// routeColumns is the table with a row for each job, in which two cells are lists. Its completion time is their sum, and is not read.
func routeColumns() table.Columns {
	return shopColumns([]string{"process", "resources_required", "resource_access_time"}, "completion_time")
}

func readStages(r io.Reader, options []table.Option) (*shop.Problem, error) {
	d := newDraft()
	return d.read(r, stageColumns(), options, func(row *table.Row, job *draftJob) error {
		c := draftChoice{line: row.Line, resource: row.Text("resource"), duration: row.Int("duration")}
		if row.Has("stage") {
			c.stage = row.Text("stage")
		}
		if len(job.choices) > 0 && (job.choices[0].stage == "") != (c.stage == "") {
			return fmt.Errorf("only some rows of process %.40q have a stage; give one on each", job.name)
		}
		return cmp.Or(d.add(job, c), d.instances[c.resource].take(row, "instances", c.resource))
	})
}

func readRoutes(r io.Reader, options []table.Option) (*shop.Problem, error) {
	d := newDraft()
	return d.read(r, routeColumns(), options, func(row *table.Row, job *draftJob) error {
		resources, durations := table.Items(row.Text("resources_required"), ",;"), table.Items(row.Text("resource_access_time"), ",;")
		if len(job.choices) > 0 {
			return fmt.Errorf("process %.40q has an earlier row; give each its own name", job.name)
		}
		if len(resources) != len(durations) {
			return fmt.Errorf("the row has %d resources and %d times; give one time for each", len(resources), len(durations))
		}
		for i, resource := range resources {
			duration, err := whole(durations[i])
			if err = cmp.Or(err, d.add(job, draftChoice{line: row.Line, resource: resource, duration: duration})); err != nil {
				return err
			}
		}
		return nil
	})
}

// draft gathers the rows of a table, which may come in any order.
type draft struct {
	jobs                    []*draftJob
	byName                  map[string]*draftJob
	resources               []string
	resourceLines           []int
	instances               map[string]*setting
	jobNames, resourceNames table.Spellings
}

type draftJob struct {
	name                 string
	release, due, weight setting
	choices              []draftChoice
}

type draftChoice struct {
	line            int
	stage, resource string
	duration        int64
	place           float64 // of the stage in its job
}

// setting is a value that any of several rows may give.
type setting struct {
	line  int // 0 until it is given
	value int64
}

func newDraft() *draft {
	return &draft{byName: map[string]*draftJob{}, instances: map[string]*setting{}, jobNames: table.Spellings{}, resourceNames: table.Spellings{}}
}

func (s *setting) take(row *table.Row, column, owner string) error {
	if !row.Has(column) {
		return nil
	}
	value := row.Int(column)
	if s.line == 0 {
		*s = setting{row.Line, value}
	} else if value != s.value {
		return fmt.Errorf("%s of %.40q is %d here and %d on line %d; give one value", column, owner, value, s.value, s.line)
	}
	return nil
}

func (d *draft) read(r io.Reader, columns table.Columns, options []table.Option, visit func(*table.Row, *draftJob) error) (*shop.Problem, error) {
	if err := table.Read(r, columns, func(row *table.Row) error {
		name := row.Text("process")
		job := d.byName[name]
		if job == nil {
			job = &draftJob{name: name}
			d.jobs, d.byName[name] = append(d.jobs, job), job
		}
		return cmp.Or(d.jobNames.Check(name), job.release.take(row, "release", name), job.due.take(row, "due", name), job.weight.take(row, "weight", name), visit(row, job))
	}, options...); err != nil {
		return nil, err
	}
	for i, name := range d.resources {
		err := d.resourceNames.CheckSingle(name)
		if err != nil {
			return nil, format.At(d.resourceLines[i], err)
		}
	}
	return d.build()
}

func (d *draft) add(job *draftJob, c draftChoice) error {
	if job.choices = append(job.choices, c); d.instances[c.resource] != nil {
		return nil
	}
	d.resources, d.instances[c.resource] = append(d.resources, c.resource), &setting{value: 1}
	d.resourceLines = append(d.resourceLines, c.line)
	return d.resourceNames.Check(c.resource)
}

func (d *draft) build() (*shop.Problem, error) {
	var b shop.Builder
	var err error
	from := func(line int, b *shop.Builder) {
		if err == nil && b.Err() != nil {
			err = format.At(max(1, line), b.Err())
		}
	}
	for _, name := range d.resources {
		from(d.instances[name].line, b.Resource(name, int(d.instances[name].value)))
	}
	for _, job := range d.jobs {
		b.Job(job.name)
		set := func(s setting, to func(int64) *shop.Builder) {
			if s.line > 0 {
				from(s.line, to(s.value))
			}
		}
		set(job.release, b.Release)
		set(job.due, b.Due)
		set(job.weight, b.Weight)
		err = cmp.Or(err, job.sortStages())
		for i, c := range job.choices {
			if i > 0 && c.place == job.choices[i-1].place {
				from(c.line, b.Or(c.resource, c.duration))
			} else {
				from(c.line, b.Stage(c.resource, c.duration).Named(c.stage))
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return b.Build()
}

// sortStages orders stages by number if all have one, and otherwise by their rows.
func (j *draftJob) sortStages() error {
	numbered := true
	for i := range j.choices {
		number, err := strconv.ParseFloat(strings.Replace(j.choices[i].stage, ",", ".", 1), 64)
		j.choices[i].place, numbered = number, numbered && err == nil && !math.IsNaN(number)
	}
	seen := map[string]bool{}
	for i := 0; !numbered && i < len(j.choices); i++ {
		c := &j.choices[i]
		switch c.place = float64(i); {
		case c.stage == "":
		case i > 0 && c.stage == j.choices[i-1].stage:
			c.place = j.choices[i-1].place
		case seen[c.stage]:
			return format.At(c.line, fmt.Errorf("process %.40q returns to stage %.40q; rename it, or put it beside the earlier row if it is a choice", j.name, c.stage))
		}
		seen[c.stage] = true
	}
	slices.SortStableFunc(j.choices, func(a, b draftChoice) int { return cmp.Compare(a.place, b.place) })
	return nil
}
