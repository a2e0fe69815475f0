package slurm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/schedule/format/table"
)

var (
	// slurmWord matches a column's name that Slurm has, outside an SWF comment, or the start of its JSON.
	slurmWord = regexp.MustCompile(`(?im)^(?:[^;#\n].*)??\b(?:JobID|(?:JobID|Elapsed|Timelimit|CPUTime)Raw|(?:Alloc|Req)(?:CPUS|TRES|Nodes)|NCPUS|ReqMem|ExitCode|NodeList|ReservationName)\b` +
		`|\A\s*\{[\s\S]*slurm|\A(?:[^;#\n].*)?(?-i:\b(?:Elapsed|Timelimit|Eligible)\b)`)
	// slurmRow matches a first line with a clock's digits between bars, or with a job's state.
	slurmRow = regexp.MustCompile(`\A\s*[^;#\s].*(?:\|.*\d:\d\d|\d:\d\d.*\||\b(?:COMPLETED|CANCELLED|FAILED|RUNNING|PENDING|TIMEOUT)\b)`)
)

// IsAccounting reports whether a file that begins with top comes from Slurm, even if it lacks what ReadAccounting needs.
// A comment in an SWF trace does not count.
func IsAccounting(top []byte) bool {
	const enough = 4096
	text, _ := io.ReadAll(io.LimitReader(format.Text(bytes.NewReader(top)), enough)) // what is not text is not Slurm's
	return slurmWord.Match(text) || slurmRow.Match(text)
}

func accountingColumns() table.Columns {
	return table.Columns{
		Required: []string{"jobid", "submit", "start", "elapsed", "timelimit"},
		Aliases:  table.Aliases("jobid jobidraw", "elapsed elapsedraw", "timelimit timelimitraw"), Fallbacks: table.Aliases("elapsed end"),
		FreeText: freeText(), Shapes: shapes(), Remedy: "export the file with: " + SacctCommand,
	}
}

// ReadAccounting reads the output of sacct by the rules for SWF traces, and keeps the recorded waits.
// A job arrives when it became eligible. Steps are left out, and each run of a requeued job is a job, with #2 and on added to its id.
// A run that several rows describe, as in overlapping exports, counts once. zone is that of times that have no offset.
func ReadAccounting(r io.Reader, options swf.Options, zone *time.Location) (*batch.Problem, swf.Notes, error) {
	a := accountingReader{zone: zone, export: SacctCommand, log: swf.NewLog(options)}
	columns := accountingColumns()
	err := table.Read(r, columns, a.readRow)
	if err == nil && len(a.runs) == 0 {
		err = format.At(1, errors.New("the file has only job steps; "+columns.Remedy))
	}
	if err != nil {
		return nil, swf.Notes{}, err
	}
	return a.problem()
}

type accountingReader struct {
	parser
	log            *swf.Log
	runs           []accountedRun
	elapsed, limit string // the Key of the columns that give them
}

// accountedRun is a row that is no step.
type accountedRun struct {
	swf.Entry
	line             int
	submitted, start int64 // Entry.Submit is when it became eligible
	started          bool
}

func (a *accountingReader) readRow(row *table.Row) error {
	if a.elapsed == "" {
		names, elapsed := row.Header("elapsed")
		_, limit := row.Header("timelimit")
		a.elapsed, a.limit = table.Key(names[elapsed]), table.Key(names[limit])
	}
	id := row.Text("jobid")
	a.whole(id)
	if strings.Contains(id, ".") {
		return a.err
	}
	cpus, tres := row.Optional("ncpus", "alloccpus", "reqcpus"), row.Optional("alloctres", "reqtres")
	r := accountedRun{line: row.Line, ID: strings.Clone(id), User: a.log.User(row.Optional("user", "uid")), Estimate: a.timeLimit(row),
		Origin: a.log.Origin(batch.Origin{
			User: row.Optional("user", "uid"), Account: row.Optional("account"), Partition: row.Optional("partition"), QOS: row.Optional("qos"),
		})}
	a.readTimes(row, &r)
	if r.started && tres != "" {
		total, nodes := a.resources(tres)
		r.Procs = total[batch.CPU]
		r.Demand = batch.Demand{MemoryMB: int32(min(total[batch.Memory], batch.MaxAmount)), GPUs: int32(min(total[batch.GPU], batch.MaxAmount)), Nodes: int32(nodes)}
	}
	if r.started && cpus != "" {
		r.Procs = a.amount(cpus, "")
	} else if r.started && tres == "" {
		return errors.New("no column gives the job's CPUs; export the file with: " + SacctCommand)
	}
	a.runs = append(a.runs, r)
	return a.err
}

func (a *accountingReader) timeLimit(row *table.Row) int64 {
	text := row.Optional("timelimit")
	if a.limit == "timelimitraw" && isDigits(text) {
		return 60 * a.amount(text, "")
	}
	return a.duration(text)
}

// readTimes takes each time in the hour that repeats when clocks go back as the first that follows the time before it.
func (a *accountingReader) readTimes(row *table.Row, r *accountedRun) {
	r.submitted, _ = a.time(row.Text("submit"))
	r.Submit = r.submitted
	start, started := a.moment(row.Optional("start"))
	r.started = started && !strings.EqualFold(row.Optional("nodelist"), "none assigned")
	if !r.started {
		r.start = math.MaxInt64
		return
	}
	eligible, known := a.moment(row.Optional("eligible"))
	if known && eligible.NotBefore(r.Submit) <= start.Late {
		r.Submit = max(r.Submit, eligible.NotBefore(r.Submit))
	}
	r.start = start.NotBefore(r.Submit)
	switch text := row.Text("elapsed"); a.elapsed {
	case "end":
		end, ended := a.moment(text)
		if ended {
			r.Run = end.NotBefore(r.start) - r.start - a.duration(row.Optional("suspended"))
		}
	case "elapsedraw":
		r.Run = a.amount(text, "")
	default:
		r.Run = a.duration(text)
	}
	if r.start != start.Late { // the end may show that it was the later one
		end, _ := a.moment(row.Optional("end"))
		if end.NotBefore(r.start+r.Run) == start.Late+r.Run {
			r.start = start.Late
		}
	}
	r.Wait = r.start - r.Submit
}

func (a *accountingReader) problem() (*batch.Problem, swf.Notes, error) {
	runs, startsEarly := distinct(a.runs), 0
	for _, r := range runs {
		if !r.started {
			r.ID = "" // it is only counted, and may list a whole array
		}
		err := a.log.Add(r.line, r.Entry)
		if err != nil {
			return nil, swf.Notes{}, format.At(r.line, err)
		}
		if r.Wait < 0 {
			startsEarly++
		}
	}
	p, notes, err := a.log.Problem()
	notes.Repeated, notes.EarlyStart = len(a.runs)-len(runs), startsEarly
	return p, notes, err
}

// distinct keeps one row for each run, and numbers the runs that share an id. An earlier export may show a run as
// waiting, or as shorter than it became, so the longest stands.
func distinct(runs []accountedRun) []accountedRun {
	first, shared := make(map[string]int, len(runs)), map[int][]int{}
	for i, r := range runs {
		earlier, seen := first[r.ID]
		if seen {
			shared[earlier] = append(shared[earlier], i)
		} else {
			first[r.ID] = i
		}
	}
	for earlier, rows := range shared {
		rows = append(rows, earlier)
		slices.SortFunc(rows, func(i, j int) int {
			x, y := &runs[i], &runs[j]
			return cmp.Or(cmp.Compare(x.submitted, y.submitted), cmp.Compare(x.start, y.start), cmp.Compare(y.Run, x.Run), i-j)
		})
		kept, number := &runs[rows[0]], 1
		for _, i := range rows[1:] {
			r := &runs[i]
			if r.submitted == kept.submitted && (!r.started || r.start == kept.start) {
				r.line = 0
				continue
			}
			kept, number = r, number+1
			r.ID = fmt.Sprintf("%s#%d", r.ID, number)
		}
	}
	return slices.DeleteFunc(runs, func(r accountedRun) bool { return r.line == 0 })
}
