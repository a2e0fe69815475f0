package shopfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/shop"
)

// WriteSchedule writes a schedule that has passed shop.Check as CSV, with a row for each operation.
func WriteSchedule(w io.Writer, p *shop.Problem, s *shop.Schedule) error {
	job, header, resources := 0, []string{"job", "stage", "resource", "start", "end"}, append([]string{""}, p.Resources.Name...)
	if s.Instance != nil {
		header = append(header, "instance")
	}
	return table.WriteRows(w, header, p.Operations.Len(), func(op int) []string {
		for int(p.Jobs.First[job+1]) <= op {
			job++
		}
		cells := []string{
			table.Cell(p.Jobs.Name[job]), table.Cell(p.Stage(job, int32(op))), table.Cell(resources[s.Resource[op]-shop.NoResource]),
			p.Clock.Instant(s.Start[op]), p.Clock.Instant(s.End[op]),
		}
		if s.Instance != nil {
			cells = append(cells, strconv.Itoa(int(s.Instance[op])))
		}
		return cells
	})
}

// plannedRow is a row of a schedule.
type plannedRow struct {
	line                 int
	job, stage, resource string
	start, end           setting[moment]
	instance             int
}

// readRows leaves out those without a start.
func (d *Draft) readRows(r io.Reader, options []table.Option) error {
	columns := table.Columns{
		Required: []string{"job", "stage", "resource", "start"}, Optional: []string{"end", "instance"}, Strict: true, Keys: []string{"job", "resource"},
		Aliases: table.Aliases("job process job_id", "stage operation op step", "resource machine machine_id", "start start_time", "end end_time finish"),
	}
	seen := map[[2]string]bool{}
	return d.times.read(r, columns, options, func(row *table.Row) error {
		planned := plannedRow{line: row.Line, job: row.Text("job"), stage: row.Text("stage"), resource: optional(row, "resource"), instance: int(row.IntOr("instance", 0))}
		planned.start.take(row, "start", planned.job, d.moments(row, dayBegins))
		planned.end.take(row, "end", planned.job, d.moments(row, dayBegins))
		key := [2]string{planned.job, planned.stage}
		if seen[key] || len(seen) == shop.MaxChoices {
			return fmt.Errorf("job %.40q stage %.40q is repeated, or the file has more than %d rows; give one for each operation", planned.job, planned.stage, shop.MaxChoices)
		}
		seen[key] = true
		if planned.start.line > 0 {
			d.start = append(d.start, planned)
		}
		return nil
	})
}

// ReadStart reads an earlier schedule, which may lack some operations and have others that have left the shop.
// Those that start before Options.Now or Options.Freeze get fixed starts, unless the table gives them one.
func (d *Draft) ReadStart(r io.Reader, options ...table.Option) error {
	if err := d.readRows(r, options); err != nil {
		return err
	}
	for _, row := range d.start {
		start, job := d.times.settle(row.start.value), d.byName[row.job]
		if job == nil || !(d.now.line > 0 && start < d.now.value || d.freeze.line > 0 && start < d.freeze.value) {
			continue
		}
		choices := job.stage(row.stage)
		if choices == nil || slices.ContainsFunc(choices, func(c draftChoice) bool { return c.start.line > 0 }) {
			continue
		}
		i := slices.IndexFunc(choices, func(c draftChoice) bool { return c.resource == row.resource })
		if i < 0 {
			return format.At(row.line, fmt.Errorf("job %.40q stage %.40q is frozen on %.40q, which it cannot use; add that choice to the shop", row.job, row.stage, row.resource))
		}
		choices[i].start, choices[i].instance = row.start, row.instance
	}
	return nil
}

// Start returns what ReadStart read as a schedule of the built shop, in which the other operations are shop.Unplanned.
// It also reports whether that had a whole row for each operation, and no others.
func (d *Draft) Start(p *shop.Problem) (s *shop.Schedule, whole bool, err error) {
	ops, resources := make(map[[2]string]int32, p.Operations.Len()), map[string]int32{"": shop.NoResource}
	for j, name := range p.Jobs.Name {
		for op := p.Jobs.First[j]; op < p.Jobs.First[j+1]; op++ {
			ops[[2]string{name, p.Stage(j, op)}] = op
		}
	}
	for i, name := range p.Resources.Name {
		resources[name] = int32(i)
	}
	n, scale := p.Operations.Len(), scale{&d.times, p.Clock}
	if len(d.start) > 0 && (d.times.date != "") != p.Clock.IsDated() {
		return nil, false, errors.New("only one of the shop and the schedule has dates; give the shop that made this file")
	}
	s = shop.NewSchedule(n)
	s.Start, whole = slices.Repeat([]int64{shop.Unplanned}, n), len(d.start) == n
	var strangers []plannedRow
	for _, row := range d.start {
		op, known := ops[[2]string{row.job, row.stage}]
		resource, exists := resources[row.resource]
		if !known || !exists {
			strangers = append(strangers, row)
			continue
		}
		s.Resource[op], s.Start[op], s.End[op], whole = resource, scale.instant(row.start.value), scale.instant(row.end.value), whole && row.end.line > 0
		if row.instance != 0 && s.Instance == nil {
			s.Instance = make([]int32, n)
		}
		if row.instance != 0 {
			s.Instance[op] = int32(max(-1, min(row.instance, shop.MaxInstances)))
		}
	}
	if len(strangers) > 0 {
		row := strangers[0]
		stranger := fmt.Sprintf("job %.40q stage %.40q on %.40q", row.job, row.stage, row.resource)
		if len(strangers) == len(d.start) {
			return nil, false, format.At(row.line, fmt.Errorf("%s is not in the shop, nor is any other row; give the shop that made this file", stranger))
		}
		d.Notes = append(d.Notes, fmt.Sprintf("%d rows of the start are not in the shop and were left out, the first of them %s", len(strangers), stranger))
	}
	return s, whole && strangers == nil, nil
}

// ReadSchedule matches the rows that WriteSchedule gives to the operations of p. It leaves the rest to shop.Check.
func ReadSchedule(r io.Reader, p *shop.Problem, options ...table.Option) (*shop.Schedule, error) {
	d := newDraft(Options{})
	if err := d.readRows(r, options); err != nil {
		return nil, err
	}
	s, whole, err := d.Start(p)
	if err == nil && !whole {
		return nil, errors.New("the rows are not those of the shop's operations; give a whole schedule, and the shop that made it")
	}
	return s, err
}
