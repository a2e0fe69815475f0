// Package groupfile reads the jobs and resources of a grouping problem as CSV, and writes their groups.
// A fault in the text is a *format.Error.
package groupfile

import (
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/groups"
)

const kilobyte = 1.0 / 1024 // in megabytes

// names refuses a name that an earlier row has, or one too many.
type names map[string]int

func (n names) add(row *table.Row, most int) (string, error) {
	name := row.Text("name")
	if line, taken := n[name]; taken {
		return "", fmt.Errorf("%.40q is on line %d too; give each its own name", name, line)
	}
	if n[name] = row.Line; len(n) > most {
		return "", fmt.Errorf("the file has more than %d rows; split it", most)
	}
	return name, nil
}

// ReadJobs adds to p the columns name, mi and memory_mb and, optionally, size_mb and working_set_kb.
// Those two default to the memory.
func ReadJobs(r io.Reader, p *groups.Problem) error {
	seen, columns := names{}, table.Columns{
		Required: []string{"name", "mi", "memory_mb"}, Optional: []string{"size_mb", "working_set_kb"},
		Aliases: map[string]string{"job": "name", "task": "name"},
	}
	return table.Read(r, columns, func(row *table.Row) error {
		name, err := seen.add(row, groups.MaxJobs)
		if err != nil {
			return err
		}
		memory := row.Float("memory_mb")
		need := groups.Amounts{row.Float("mi"), memory, row.FloatOr("size_mb", memory), row.FloatOr("working_set_kb", memory/kilobyte) * kilobyte}
		if err := need.Validate(); err != nil {
			return fmt.Errorf("job %.40q: %w", name, err)
		}
		p.JobName, p.Need = append(p.JobName, name), append(p.Need, need)
		return nil
	})
}

// ReadResources adds to p the columns name, mips, memory_mb, bandwidth_mb_s and l2_kb. An empty cell in the last three
// is no limit, and l2_kb may be left out if p ignores it.
func ReadResources(r io.Reader, p *groups.Problem) error {
	seen, columns := names{}, table.Columns{
		Required: []string{"name", "mips", "memory_mb", "bandwidth_mb_s", "l2_kb"}, Aliases: map[string]string{"resource": "name", "machine": "name"},
	}
	if p.IgnoreL2 {
		columns.Required = columns.Required[:len(columns.Required)-1]
	}
	return table.Read(r, columns, func(row *table.Row) error {
		name, err := seen.add(row, groups.MaxResources)
		if err != nil {
			return err
		}
		limit := func(column string) float64 { return row.FloatOr(column, math.Inf(1)) }
		resource := groups.Resource{Name: name, MIPS: row.Float("mips"), Memory: limit("memory_mb"), Bandwidth: limit("bandwidth_mb_s"), L2: limit("l2_kb") * kilobyte}
		p.Resources = append(p.Resources, resource)
		return resource.Validate()
	})
}

// WritePlan writes a plan that has passed groups.Check, with a row for each job.
func WritePlan(w io.Writer, p *groups.Problem, plan *groups.Plan) error {
	return table.Write(w, []string{"job", "group", "resource", "closed_by", "alone"}, func(yield func([]string) bool) {
		for job, number := range plan.Of {
			g := plan.Groups[number]
			if !yield([]string{
				table.Cell(p.JobName[job]), strconv.Itoa(int(number)), table.Cell(p.Resources[g.Resource].Name), g.ClosedBy.String(), strconv.FormatBool(g.Alone),
			}) {
				return
			}
		}
	})
}
