package slurm

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/schedule/format/table"
)

var accountingHeader = regexp.MustCompile(`(?im)^(?:[^;#\n].*)??\bJobID(?:Raw)?\b`)

// IsAccounting reports whether a file that begins with top comes from sacct. A comment in an SWF trace does not count.
func IsAccounting(top []byte) bool {
	text, _ := io.ReadAll(format.Text(strings.NewReader(string(top)))) // memory cannot fail to be read
	return accountingHeader.Match(text)
}

// ReadAccounting reads the output of sacct by the rules for SWF traces, and keeps the recorded waits.
// A job arrives when it became eligible. Steps are left out, and each run of a requeued job is a job, with #2 and on added to its id.
// zone is that of times that are not in seconds.
func ReadAccounting(r io.Reader, options swf.Options, zone *time.Location) (*batch.Problem, swf.Notes, error) {
	p, log := parser{zone: zone, export: SacctCommand}, swf.NewLog(options)
	runs, users := map[string]int{}, map[string]int64{}
	var names []string
	columns := table.Columns{
		Required: []string{"jobid", "submit", "start", "elapsed", "timelimit"},
		FreeText: []string{"jobname"}, Remedy: "export the file with: " + SacctCommand,
	}
	err := table.Read(r, columns, func(row *table.Row) error {
		id, user := row.Text("jobid"), row.Optional("user", "uid")
		if p.whole(id); strings.Contains(id, ".") {
			return p.err
		}
		if runs[id]++; runs[id] > 1 {
			id = fmt.Sprintf("%s#%d", id, runs[id])
		}
		if _, seen := users[user]; !seen {
			users[user], names = int64(len(users)), append(names, user)
		}
		e := swf.Entry{User: users[user], Estimate: p.duration(row.Optional("timelimit"))}
		cpus := row.Optional("ncpus", "alloccpus", "reqcpus")
		if cpus == "" {
			return errors.New("no column gives the job's CPUs; " + columns.Remedy)
		}
		e.Submit, _ = p.time(row.Text("submit"))
		if start, started := p.time(row.Optional("start")); started && !strings.EqualFold(row.Optional("nodelist"), "none assigned") {
			if eligible, known := p.time(row.Optional("eligible")); known && eligible <= start {
				e.Submit = max(e.Submit, eligible)
			}
			e.ID, e.Wait, e.Run, e.Procs = id, start-e.Submit, p.duration(row.Text("elapsed")), p.amount(cpus, "")
			if tres := row.Optional("alloctres", "reqtres"); tres != "" {
				total, nodes := p.resources(tres)
				e.Demand = batch.Demand{MemoryMB: int32(min(total[batch.Memory], batch.MaxAmount)), GPUs: int32(min(total[batch.GPU], batch.MaxAmount)), Nodes: int32(nodes)}
			}
		}
		if p.err != nil {
			return p.err
		}
		return log.Add(row.Line, e)
	})
	if err == nil && len(runs) == 0 {
		err = format.At(1, errors.New("the file has only job steps; "+columns.Remedy))
	}
	if err != nil {
		return nil, swf.Notes{}, err
	}
	problem, notes, err := log.Problem()
	if err == nil {
		problem.UserNames = names
	}
	return problem, notes, err
}
