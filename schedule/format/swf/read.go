// Package swf reads and writes the Standard Workload Format of the Parallel Workloads Archive.
package swf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
)

// Options adjust how a trace becomes a problem. The zero value follows the trace.
type Options struct {
	// Clusters replaces the capacity in the trace's header.
	Clusters batch.Clusters
	// Nodes, which must make up Clusters, ask for a problem with a placement.
	Nodes []batch.Node
	// GPUsOnly says that the processors of the Nodes stand for their GPUs, so that a job of a Log has one for each of its own.
	GPUsOnly bool
	// ExactEstimates gives every job its run time as its estimate.
	ExactEstimates bool
}

// Notes counts, by cause, the lines and jobs that Read left out or changed.
type Notes struct {
	NoRunTime  int `json:"no_run_time"` // skipped: the run time is not positive
	NoWidth    int `json:"no_width"`    // skipped: neither processor count is positive
	TooWide    int `json:"too_wide"`    // skipped: too large for every cluster
	Cut        int `json:"cut"`         // ended at the estimate, which it overran
	NoEstimate int `json:"no_estimate"` // given the longest run time among such jobs
	NoSubmit   int `json:"no_submit"`   // submitted at -1, which is taken as a time
	PartLines  int `json:"part_lines"`  // lines with status 2 to 4, dropped or summed
	// These two come only from Slurm's history.
	Repeated   int `json:"repeated,omitempty"`    // rows dropped, since another has the same run
	EarlyStart int `json:"early_start,omitempty"` // recorded as starting before the submission, and given no wait
	batch.Ruling
	// Epoch is the date of the trace's time 0, in seconds since 1970, if the header gives it as UnixStartTime.
	Epoch int64 `json:"-"`
}

// Skipped is the number of jobs that are not in the problem.
func (n Notes) Skipped() int {
	return n.NoRunTime + n.NoWidth + n.TooWide + n.NoPartition + n.OverLimit
}

// ErrNoCapacity means that neither Options nor the header says how large the machine is.
var ErrNoCapacity = errors.New("the capacity is unknown")

// record is a job as the trace gives it. It holds no pointer, so that the collector need not scan it.
type record struct {
	number, submit             int64
	line                       int32
	idStart, idEnd             uint32 // in trace.ids
	wait, run, estimate, procs int32
	allocated, user            int32
	part                       bool
}

// recordsPerPage sizes the pages that records are kept in, which saves copying them as a trace grows.
const recordsPerPage = 1 << 12

type trace struct {
	pages              [][]record
	count              int
	ids                []byte
	maxProcs, maxNodes int32
	longest            int64 // the limit on durations
	rising             bool  // every job number exceeds the one before, and no line is a part
	keepWaits          bool
	demands            []batch.Demand // by record, if there are nodes
	origins            []int32        // by record, if the log has any
	lastNumber, epoch  int64
	columnNames        string // the line above the jobs that has them, if any
}

func (t *trace) at(i int32) *record { return &t.pages[i/recordsPerPage][i%recordsPerPage] }

// Read turns a trace into a valid problem, by the rules in docs/formats.md.
// A fault in the text is a *format.Error.
func Read(r io.Reader, options Options) (*batch.Problem, Notes, error) {
	t := newTrace(options)
	lines, err := format.EachLine(r, t.readLine)
	if err != nil {
		return nil, Notes{}, err
	}
	if t.count == 0 {
		return nil, Notes{}, format.At(max(lines, 1), errors.New("the trace ends without a job; give an SWF file with one job on each line"))
	}
	p, notes, err := t.problem(options)
	notes.Epoch = t.epoch
	return p, notes, err
}

func newTrace(options Options) *trace {
	t := &trace{longest: int64(options.Clusters.LongestEstimate()), rising: true}
	if options.Nodes != nil {
		t.demands = []batch.Demand{}
	}
	return t
}

var capacityHeader = regexp.MustCompile(`(?i)^[;#\s]*Max(Procs|Nodes)\s*:\s*(\d\S*(?: \d{3}\b)*)`)

var epochHeader = regexp.MustCompile(`(?i)^[;#\s]*UnixStartTime\s*:\s*(\d{1,12})\b`)

// numbersFirst matches a file whose first line, below any comments and SWF's own column names, is numbers between spaces.
var numbersFirst = regexp.MustCompile(`(?i)^(?:\s*[;#].*\n)*\s*(?:.*sub.*wait.*run.*\n(?:\s*[;#].*\n)*\s*(?:[-\d.]+[ \t]+){17}|(?:[-\d.]+[ \t]+){3})`)

// IsTrace reports whether text that begins with top is plainly in SWF.
func IsTrace(top []byte) bool { return numbersFirst.Match(top) }

// isColumnNames reports whether a line has several words and no number.
func isColumnNames(line []byte) bool {
	words := strings.Fields(string(line))
	return len(words) > 2 && !slices.ContainsFunc(words, func(word string) bool { return !isName(word) })
}

func (t *trace) readLine(number int, line []byte) error {
	for len(line) > 0 && line[0] <= ' ' {
		line = line[1:]
	}
	if len(line) == 0 {
		return nil
	}
	if line[0] == ';' || line[0] == '#' {
		return t.readComment(line)
	}
	var r row
	id, err := r.parse(line)
	if err != nil && isColumnNames(line) && (t.columnNames == "" && t.count == 0 || t.columnNames == string(line)) {
		t.columnNames = string(line)
		return nil
	}
	if err != nil {
		return err
	}
	return t.add(number, id, &r)
}

func (t *trace) readComment(line []byte) error {
	if match := epochHeader.FindSubmatch(line); match != nil {
		t.epoch, _ = strconv.ParseInt(string(match[1]), 10, 64) // the pattern allows only digits that fit
	}
	match := capacityHeader.FindSubmatch(line)
	if match == nil {
		return nil
	}
	size, err := strconv.Atoi(string(match[2]))
	if err != nil || size > batch.MaxProcs {
		return fmt.Errorf("the header gives %.40q as Max%s; write a whole number up to %d, without separators", match[2], match[1], batch.MaxProcs)
	}
	field := &t.maxProcs
	if bytes.EqualFold(match[1], []byte("Nodes")) {
		field = &t.maxNodes
	}
	if *field == 0 {
		*field = int32(size)
	}
	return nil
}

func (t *trace) add(line int, id []byte, r *row) error {
	const maxID = 256 // bytes
	switch {
	case r[colSubmit] < -batch.MaxTime || r[colSubmit] > batch.MaxTime:
		return fmt.Errorf("the submit time %d is beyond ±%d; give times in seconds", r[colSubmit], int64(batch.MaxTime))
	case r[colRun] > t.longest:
		return fmt.Errorf("the run time %d is beyond the limit of %d; give times in seconds", r[colRun], t.longest)
	case r[colEstimate] > t.longest && r[colRun] > 0:
		return fmt.Errorf("the requested time %d is beyond the limit of %d; give it in seconds, or -1 for none", r[colEstimate], t.longest)
	case len(id) > maxID:
		return fmt.Errorf("the job's id has more than %d characters; shorten it", maxID)
	case t.count == batch.MaxJobs || uint64(len(t.ids)) > math.MaxUint32-maxID:
		return fmt.Errorf("the trace has more than %d jobs, or 4 GiB of ids; split it", batch.MaxJobs)
	}
	procs := r[colRequested]
	if procs <= 0 {
		procs = r[colAllocated]
	}
	narrow := func(value int64) int32 { return int32(min(max(value, -1), 1<<31-1)) }
	job := record{
		number: r[colID], submit: r[colSubmit], line: int32(line),
		idStart: uint32(len(t.ids)), idEnd: uint32(len(t.ids) + len(id)),
		wait: narrow(r[colWait]), run: narrow(r[colRun]), estimate: narrow(r[colEstimate]), procs: narrow(procs),
		allocated: narrow(r[colAllocated]), user: narrow(r[colUser]), part: r[colStatus] >= 2 && r[colStatus] <= 4,
	}
	t.rising = t.rising && !job.part && (t.count == 0 || job.number > t.lastNumber)
	t.lastNumber = job.number
	t.ids = append(t.ids, id...)
	if t.demands != nil { // SWF gives kilobytes for each processor
		t.demands = append(t.demands, batch.Demand{MemoryMB: int32(min(math.Ceil(float64(max(r[colMemory], 0))*float64(max(procs, 0))/1024), batch.MaxAmount))})
	}
	if t.count%recordsPerPage == 0 {
		t.pages = append(t.pages, make([]record, recordsPerPage))
	}
	*t.at(int32(t.count)) = job
	t.count++
	return nil
}
