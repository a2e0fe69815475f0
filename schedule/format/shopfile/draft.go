package shopfile

import (
	"cmp"
	"errors"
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

// Draft is a shop whose files are being read. Rows may come in any order, and the unit of time is known only at the end.
type Draft struct {
	// Notes say what was assumed, for the user.
	Notes []string

	options Options
	numeric *shop.Problem // if the file was in a benchmark format
	times   times
	// deadline is what that column means: a due date, unless the table has those too.
	deadline              string
	hasMachines, hasNeeds bool
	onlyStage             string // of a job that is one task, so that its rows are choices

	jobs                    []*draftJob
	byName                  map[string]*draftJob
	resources               []*draftResource
	resourcesByName         map[string]*draftResource
	everyResource           draftResource
	jobNames, resourceNames table.Spellings
	families                table.Spellings
	misspelled              error // a family; it matters only with changeovers
	changeovers             []draftChangeover
	periods                 int // of the calendars
	now, freeze             setting[float64]
	start                   []plannedRow
}

type draftJob struct {
	name                   string
	release, due, deadline setting[moment]
	weight                 setting[int64]
	quantity               float64 // the first that a row gives
	after                  []setting[string]
	choices                []draftChoice
	stages                 [][]draftChoice // the choices, once they are sorted
}

type draftChoice struct {
	line                                     int
	stage, resource, family, needs, waitsFor string
	duration, setup, quantity                float64
	start                                    setting[moment]
	instance                                 int
	place                                    float64 // of the stage in its job
}

type draftResource struct {
	name      string
	line      int
	instances setting[int64]
	closed    [][2]moment
	shifts    []shop.Period // in seconds from the start of Monday
}

// setting is a value that any of several rows may give.
type setting[T moment | int64 | float64 | string] struct {
	line  int // 0 until it is given
	text  string
	value T
}

func (s *setting[T]) take(row *table.Row, column, owner string, read func(column string) T) {
	if !row.Has(column) {
		return
	}
	given := setting[T]{row.Line, row.Text(column), read(column)}
	if s.line == 0 {
		*s = given
	} else if given.value != s.value {
		row.Fail(fmt.Errorf("%s of %.40q is %.40s here and %.40s on line %d; give one value", column, owner, given.text, s.text, s.line))
	}
}

func newDraft(options Options) *Draft {
	return &Draft{
		options: options, times: newTimes(options), byName: map[string]*draftJob{}, resourcesByName: map[string]*draftResource{},
		jobNames: table.Spellings{}, resourceNames: table.Spellings{}, families: table.Spellings{},
	}
}

func (d *Draft) readTable(r io.Reader, layout table.Columns, options []table.Option) error {
	visit := d.readChoice
	if slices.Contains(layout.Required, "resources_required") {
		visit = d.readRoute
	}
	if layout.Fallbacks["task"] == "process" {
		d.onlyStage = "0"
	}
	var job *draftJob
	err := d.times.read(r, layout, options, func(row *table.Row) error {
		if job == nil {
			d.readHeader(row)
		}
		if job == nil || row.Has("process") { // or else the row is under a merged cell
			job = d.job(row)
		}
		d.readJob(row, job)
		return visit(row, job)
	})
	for _, r := range d.resources {
		if list := d.resourceNames.CheckSingle(r.name); err == nil && list != nil {
			err = format.At(r.line, list)
		}
	}
	for i := 0; i < len(d.jobs) && err == nil; i++ {
		err = d.jobs[i].sortStages()
	}
	if err == nil && d.options.Unit == 0 && d.times.unit != 1 {
		err = d.checkSerials()
	}
	return cmp.Or(err, d.readPresent())
}

func (d *Draft) readHeader(row *table.Row) {
	has := func(column string) bool {
		_, place := row.Header(column)
		return place >= 0
	}
	d.times.unit = cmp.Or(d.times.unit, headerUnit(row, "duration"))
	d.deadline, d.hasMachines, d.hasNeeds = "due", has("resource"), has("needs")
	if has("due") {
		d.deadline = "hard_deadline"
	}
}

// readPresent reads the options' times, once the table has shown how to.
func (d *Draft) readPresent() error {
	for _, flag := range []struct {
		name, text string
		to         *setting[float64]
	}{{"--now", d.options.Now, &d.now}, {"--freeze", d.options.Freeze, &d.freeze}} {
		if flag.text == "" {
			continue
		}
		value, err := d.times.flag(flag.name, flag.text)
		if err != nil {
			return err
		}
		*flag.to = setting[float64]{1, flag.text, value}
	}
	return nil
}

func (d *Draft) job(row *table.Row) *draftJob {
	name := row.Text("process")
	if d.byName[name] == nil {
		d.byName[name] = &draftJob{name: name}
		d.jobs = append(d.jobs, d.byName[name])
		row.Fail(d.jobNames.Check(name))
	}
	return d.byName[name]
}

func (d *Draft) moments(row *table.Row, bare int64) func(column string) moment {
	return func(column string) moment { return d.times.moment(row, column, bare) }
}

func (d *Draft) readJob(row *table.Row, job *draftJob) {
	deadline := &job.deadline
	if d.deadline == "due" {
		deadline = &job.due
	}
	job.release.take(row, "release", job.name, d.moments(row, dayBegins))
	job.due.take(row, "due", job.name, d.moments(row, dayEnds))
	deadline.take(row, "deadline", job.name, d.moments(row, dayEnds))
	job.deadline.take(row, "hard_deadline", job.name, d.moments(row, dayEnds))
	job.weight.take(row, "weight", job.name, row.Int)
	if after := optional(row, "after"); after != "" && (job.after == nil || job.after[len(job.after)-1].value != after) {
		job.after = append(job.after, setting[string]{line: row.Line, value: after})
	}
}

// optional is the text of a cell, unless that is a mark for nothing.
func optional(row *table.Row, column string) string {
	if cell := row.Optional(column); cell == "" || cell == "-" || cell == "'-" || cell == "–" {
		return ""
	}
	return row.Text(column)
}

func (d *Draft) readChoice(row *table.Row, job *draftJob) error {
	c := draftChoice{
		stage: cmp.Or(optional(row, "stage"), d.onlyStage), resource: optional(row, "resource"), family: optional(row, "family"),
		needs: optional(row, "needs"), waitsFor: optional(row, "waits_for"), duration: d.times.length(row, "duration"),
	}
	mayLackMachine := !d.hasMachines || c.needs != "" || d.hasNeeds && row.Has("process")
	if !row.Has("resource") && !mayLackMachine {
		return errors.New("resource is empty; give it a value, or - if the stage holds no machine")
	}
	if row.Has("setup") {
		c.setup = d.times.length(row, "setup")
	}
	c.start.take(row, "start", job.name, d.moments(row, dayBegins))
	if len(job.choices) > 0 && (job.choices[0].stage == "") != (c.stage == "") {
		return fmt.Errorf("only some rows of process %.40q have a stage; give one on each", job.name)
	}
	if r := d.add(row, job, c); r != nil {
		r.instances.take(row, "instances", r.name, row.Int)
	}
	return nil
}

func (d *Draft) readRoute(row *table.Row, job *draftJob) error {
	resources, durations := table.Items(row.Text("resources_required"), ",;"), table.Items(row.Text("resource_access_time"), ",;")
	if len(job.choices) > 0 {
		return fmt.Errorf("process %.40q has an earlier row; give each its own name", job.name)
	}
	if len(resources) != len(durations) {
		return fmt.Errorf("the row has %d resources and %d times; give one time for each", len(resources), len(durations))
	}
	for i, resource := range resources {
		d.add(row, job, draftChoice{resource: resource, duration: d.times.lengthIn(row, "a time", durations[i], 0)})
	}
	return nil
}

// add gives a job a choice, and returns its machine if it has one.
func (d *Draft) add(row *table.Row, job *draftJob, c draftChoice) *draftResource {
	c.line = row.Line
	if row.Has("quantity") {
		c.quantity = row.Float("quantity")
		if c.quantity <= 0 || table.MayGroupThousands(row.Text("quantity")) {
			row.Fail(fmt.Errorf("quantity is %.40q; write a number above 0, without separators", row.Text("quantity")))
		}
		job.quantity = cmp.Or(job.quantity, c.quantity)
	}
	job.choices = append(job.choices, c)
	if c.family != "" && d.misspelled == nil {
		if err := d.families.Check(c.family); err != nil {
			d.misspelled = format.At(c.line, err)
		}
	}
	if c.resource == "" {
		return nil
	}
	return d.resource(row, c.resource)
}

func (d *Draft) resource(row *table.Row, name string) *draftResource {
	if d.resourcesByName[name] == nil {
		d.resourcesByName[name] = &draftResource{name: name, line: row.Line, instances: setting[int64]{value: 1}}
		d.resources = append(d.resources, d.resourcesByName[name])
		row.Fail(d.resourceNames.Check(name))
	}
	return d.resourcesByName[name]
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
		c.place = float64(i)
		switch {
		case c.stage == "":
		case i > 0 && c.stage == j.choices[i-1].stage:
			c.place = j.choices[i-1].place
		case seen[c.stage]:
			return format.At(c.line, fmt.Errorf("process %.40q returns to stage %.40q; rename it, or put it beside the earlier row if it is a choice", j.name, c.stage))
		}
		seen[c.stage] = true
	}
	slices.SortStableFunc(j.choices, func(a, b draftChoice) int { return cmp.Compare(a.place, b.place) })
	for from, to := 0, 1; to <= len(j.choices); to++ {
		if to == len(j.choices) || j.choices[to].place != j.choices[from].place {
			j.stages, from = append(j.stages, j.choices[from:to]), to
		}
	}
	return nil
}

// stage returns the choices of the stage that has a name or, if none has, that number from 0.
func (j *draftJob) stage(name string) []draftChoice {
	if place, err := strconv.Atoi(name); err == nil && j.choices[0].stage == "" && place >= 0 && place < len(j.stages) {
		return j.stages[place]
	}
	if i := slices.IndexFunc(j.stages, func(choices []draftChoice) bool { return choices[0].stage == name }); i >= 0 && name != "" {
		return j.stages[i]
	}
	return nil
}
