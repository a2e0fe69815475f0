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

// ReadJobs adds to p the columns name, mi and memory_mb and, optionally, size_mb and working_set_kb.
// Those two default to the memory.
func ReadJobs(r io.Reader, p *groups.Problem, options ...table.Option) error {
	seen, columns := table.Names{}, table.Columns{
		Required: []string{"name", "mi", "memory_mb"}, Optional: []string{"size_mb", "working_set_kb"},
		Strict: true, Keys: []string{"name"},
		Aliases: table.Aliases("name job task", "memory_mb mem_mb"), Fallbacks: table.Aliases("name job_name job_id task_id id"),
	}
	return table.Read(r, columns, func(row *table.Row) error {
		name, err := seen.Add(row, groups.MaxJobs)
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
	}, options...)
}

// ReadResources adds to p the columns name, mips, memory_mb, bandwidth_mb_s and l2_kb. An empty cell in the last three
// is no limit, and l2_kb may be left out if p ignores it.
func ReadResources(r io.Reader, p *groups.Problem, options ...table.Option) error {
	seen, columns := table.Names{}, table.Columns{
		Required: []string{"name", "mips", "memory_mb", "bandwidth_mb_s", "l2_kb"}, Strict: true, Keys: []string{"name"},
		Aliases: table.Aliases("name resource machine", "memory_mb mem_mb"), Fallbacks: table.Aliases("name resource_id machine_id id"),
	}
	if p.IgnoreL2 {
		columns.Required, columns.Optional = columns.Required[:len(columns.Required)-1], []string{"l2_kb"}
	}
	return table.Read(r, columns, func(row *table.Row) error {
		name, err := seen.Add(row, groups.MaxResources)
		if err != nil {
			return err
		}
		limit := func(column string) float64 { return row.FloatOr(column, math.Inf(1)) }
		resource := groups.Resource{Name: name, MIPS: row.Float("mips"), Memory: limit("memory_mb"), Bandwidth: limit("bandwidth_mb_s"), L2: limit("l2_kb") * kilobyte}
		p.Resources = append(p.Resources, resource)
		return resource.Validate()
	}, options...)
}

// WritePlan writes a plan that has passed groups.Check, with a row for each job.
func WritePlan(w io.Writer, p *groups.Problem, plan *groups.Plan) error {
	return table.WriteRows(w, []string{"job", "group", "resource", "closed_by", "alone"}, len(plan.Of), func(job int) []string {
		g := plan.Groups[plan.Of[job]]
		return []string{
			table.Cell(p.JobName[job]), strconv.Itoa(int(plan.Of[job])), table.Cell(p.Resources[g.Resource].Name), g.ClosedBy.String(), strconv.FormatBool(g.Alone),
		}
	})
}
