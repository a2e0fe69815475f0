package swf

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
)

// Write writes the jobs of p as a trace whose capacity is the total of its clusters. Each note becomes a header line.
// Job ids must be numbers.
func Write(w io.Writer, p *batch.Problem, notes ...string) error {
	if err := p.Validate(); err != nil {
		return err
	}
	out := bufio.NewWriter(w) // keeps its first error for Flush
	_, _ = fmt.Fprintf(out, "; Version: 2.2\n; MaxJobs: %d\n; MaxProcs: %d\n", p.Jobs.Len(), p.Clusters.Procs())
	for _, note := range notes {
		_, _ = fmt.Fprintf(out, "; Note: %s\n", strings.Join(strings.Fields(note), " "))
	}
	var r row
	for column := range r {
		r[column] = -1
	}
	for i := range p.Jobs.Len() {
		job := p.Jobs.At(i)
		if _, err := parseNumber([]byte(job.ID), colID); err != nil {
			return fmt.Errorf("job %q cannot be written: an SWF job id is a number", job.ID)
		}
		r[colSubmit], r[colRun], r[colEstimate] = job.Submit, int64(job.Run), int64(job.Estimate)
		r[colAllocated], r[colRequested], r[colUser], r[colStatus] = int64(job.Procs), int64(job.Procs), int64(job.User), 1
		line := append(out.AvailableBuffer(), job.ID...)
		for _, value := range r[colID+1:] {
			line = strconv.AppendInt(append(line, ' '), value, 10)
		}
		_, _ = out.Write(append(line, '\n'))
	}
	return out.Flush()
}
