package shopfile

import (
	"fmt"
	"io"
	"strconv"

	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/shop"
)

func scheduleHeader() []string { return []string{"job", "stage", "resource", "start", "end"} }

// WriteSchedule writes a schedule that has passed shop.Check as CSV, with a row for each operation.
func WriteSchedule(w io.Writer, p *shop.Problem, s *shop.Schedule) error {
	job := 0
	return table.WriteRows(w, scheduleHeader(), p.Operations.Len(), func(op int) []string {
		for int(p.Jobs.First[job+1]) <= op {
			job++
		}
		return []string{
			table.Cell(p.Jobs.Name[job]), table.Cell(p.Stage(job, int32(op))), table.Cell(p.Resources.Name[s.Resource[op]]),
			strconv.FormatInt(s.Start[op], 10), strconv.FormatInt(s.End[op], 10),
		}
	})
}

// ReadSchedule matches the rows that WriteSchedule gives to the operations of p. It leaves the rest to shop.Check.
func ReadSchedule(r io.Reader, p *shop.Problem, options ...table.Option) (*shop.Schedule, error) {
	type key struct{ job, stage string }
	unread, resources := make(map[key]int32, p.Operations.Len()), map[string]int32{}
	for j, name := range p.Jobs.Name {
		for op := p.Jobs.First[j]; op < p.Jobs.First[j+1]; op++ {
			unread[key{name, p.Stage(j, op)}] = op
		}
	}
	for i, name := range p.Resources.Name {
		resources[name] = int32(i)
	}
	s := shop.NewSchedule(p.Operations.Len())
	columns := table.Columns{Required: scheduleHeader(), Strict: true, Keys: []string{"job", "resource"}, Aliases: table.Aliases(
		"job process job_id", "stage operation op step", "resource machine machine_id", "start start_time", "end end_time finish")}
	if err := table.Read(r, columns, func(row *table.Row) error {
		k := key{row.Text("job"), row.Text("stage")}
		op, known := unread[k]
		if !known {
			return fmt.Errorf("job %.40q stage %.40q is repeated or not in the shop; give the shop that made this file", k.job, k.stage)
		}
		delete(unread, k)
		if s.Resource[op], known = resources[row.Text("resource")]; !known {
			return fmt.Errorf("resource %.40q is unknown; give the shop that made this file", row.Text("resource"))
		}
		s.Start[op], s.End[op] = row.Int("start"), row.Int("end")
		return nil
	}, options...); err != nil {
		return nil, err
	}
	if len(unread) > 0 {
		return nil, fmt.Errorf("%d of the shop's operations have no row; give a whole schedule", len(unread))
	}
	return s, nil
}
