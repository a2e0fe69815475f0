// Package result writes batch schedules as CSV, one row per slice, and reads them back.
package result

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// Run is the schedule that one policy made.
type Run struct {
	Policy   string
	Schedule *batch.Schedule
}

func header() []string {
	return []string{"policy", "job", "cluster", "submit", "start", "end", "procs", "promise"}
}

// Write writes schedules that have passed batch.Check against p.
func Write(w io.Writer, p *batch.Problem, runs []Run) error {
	out := csv.NewWriter(w)
	names := header()
	if p.Placement != nil {
		names = append(names, "nodes", "killed")
	}
	if slices.ContainsFunc(runs, func(run Run) bool { return run.Schedule.Forecast != nil }) {
		names = append(names, "forecast", "forecast_p90")
	}
	withoutOrigin := len(names)
	if p.OriginOf != nil {
		names = append(names, "user", "account", "partition")
	}
	if err := out.Write(names); err != nil {
		return err
	}
	number := func(value int64) string { return strconv.FormatInt(value, 10) }
	time := func(value int64) string {
		if value == batch.Never {
			return ""
		}
		return number(value)
	}
	row := make([]string, 0, len(names))
	for _, run := range runs {
		s := run.Schedule
		for i, job := range s.Job {
			row = append(row[:0], table.Cell(run.Policy), table.Cell(p.Jobs.ID[job]), table.Cell(p.Clusters[s.Cluster[i]].Name),
				number(p.Jobs.Submit[job]), number(s.Start[i]), number(s.End[i]), number(int64(p.Jobs.Procs[job])), time(s.PromiseOf(job)))
			if p.Placement != nil {
				row = append(row, spellParts(p.Placement, s.Parts[i]), strconv.FormatBool(s.Killed[i]))
			}
			f := s.ForecastOf(job)
			row = append(row, time(f.Median), time(f.P90))[:withoutOrigin]
			if p.OriginOf != nil {
				o := p.Origin(int(job))
				row = append(row, table.Cell(o.User), table.Cell(o.Account), table.Cell(o.Partition))
			}
			if err := out.Write(row); err != nil {
				return err
			}
		}
		for _, job := range s.Rejected { // such a row has no cluster and no times
			row := []string{table.Cell(run.Policy), table.Cell(p.Jobs.ID[job]), "", number(p.Jobs.Submit[job]), "", "", number(int64(p.Jobs.Procs[job]))}
			if err := out.Write(append(row, make([]string, len(names)-len(row))...)); err != nil {
				return err
			}
		}
	}
	out.Flush()
	return out.Error()
}

// maxRuns bounds the policies in one file, each of which may cost memory for every job.
const maxRuns = 1000

// Read returns the schedule of each policy in the file, in order of first appearance. It matches the rows to p,
// but leaves the rest to batch.Check. If p has one cluster, its name in the file does not matter.
// A fault in the text is a *format.Error.
func Read(r io.Reader, p *batch.Problem, options ...table.Option) ([]Run, error) {
	reader := reader{problem: p, jobs: make(map[string]int32, p.Jobs.Len()), clusters: map[string]int32{}, nodes: map[string]int32{}}
	for i, id := range p.Jobs.ID {
		reader.jobs[id] = int32(i)
	}
	for i, c := range p.Clusters {
		reader.clusters[c.Name] = int32(i)
	}
	for i := 0; p.Placement != nil && i < len(p.Placement.Nodes); i++ {
		reader.nodes[p.Placement.Nodes[i].Name] = int32(i)
	}
	last := len(header()) - 1
	columns := table.Columns{
		Required: header()[:last], Optional: append(header()[last:], "nodes", "killed", "forecast", "forecast_p90", "user", "account", "partition"),
		Strict: true, Keys: []string{"job", "cluster"},
		Aliases: table.Aliases("job job_id", "submit submit_time", "start start_time", "end end_time"),
	}
	err := table.Read(r, columns, reader.add, options...)
	if err != nil {
		return nil, err
	}
	return reader.runs, nil
}

type reader struct {
	problem               *batch.Problem
	jobs, clusters, nodes map[string]int32
	runs                  []Run
}

func (r *reader) add(row *table.Row) error {
	jobs, id := &r.problem.Jobs, row.Text("job")
	job, known := r.jobs[id]
	if !known {
		return fmt.Errorf("job %.40q is not among the trace's runnable jobs; give the trace and capacity that made this file", id)
	}
	if row.Optional("cluster", "start", "end") == "" {
		s, err := r.schedule(row.Text("policy"))
		if err == nil {
			s.Rejected = append(s.Rejected, job)
		}
		return err
	}
	cluster, known := r.clusters[row.Text("cluster")]
	if !known && len(r.clusters) > 1 {
		return fmt.Errorf("cluster %.40q is unknown; give the clusters that made this file", row.Text("cluster"))
	}
	if row.Int("submit") != jobs.Submit[job] || row.Int("procs") != int64(jobs.Procs[job]) {
		return fmt.Errorf("the trace submits job %s at %d with %d processors; give the trace that made this file", id, jobs.Submit[job], jobs.Procs[job])
	}
	s, err := r.schedule(row.Text("policy"))
	if err != nil {
		return err
	}
	s.Append(job, cluster, row.Int("start"), row.Int("end"))
	if row.Has("promise") {
		s.SetPromise(job, jobs.Len(), min(row.Int("promise"), s.PromiseOf(job)))
	}
	if row.Has("forecast") && row.Has("forecast_p90") {
		s.SetForecast(job, jobs.Len(), batch.Forecast{Median: row.Int("forecast"), P90: row.Int("forecast_p90")})
	}
	if r.problem.Placement != nil {
		return r.addParts(s, row)
	}
	return nil
}

func (r *reader) schedule(policy string) (*batch.Schedule, error) {
	i := slices.IndexFunc(r.runs, func(run Run) bool { return run.Policy == policy })
	if i < 0 {
		i = len(r.runs)
		if i == maxRuns {
			return nil, fmt.Errorf("the file has more than %d policies; split it", maxRuns)
		}
		r.runs = append(r.runs, Run{policy, batch.NewSchedule(0)})
	}
	return r.runs[i].Schedule, nil
}
