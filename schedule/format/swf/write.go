package swf

import (
	"bufio"
	"fmt"
	"io"
	"slices"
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
	if i := slices.IndexFunc(p.Jobs.ID, isName); i >= 0 {
		return fmt.Errorf("job %q cannot be written: an SWF job id is a number", p.Jobs.ID[i])
	}
	return write(w, p, notes, func(job int, _ *row) string { return p.Jobs.ID[job] })
}

// WriteSchedule writes a schedule that has passed batch.Check as the log of the machine: each job's wait, its times
// on its cluster, and that cluster as its partition. If any id is not a number, the jobs are numbered from 1.
func WriteSchedule(w io.Writer, p *batch.Problem, s *batch.Schedule, notes ...string) error {
	waits, ran := batch.Waits(p, s)
	clusters, renumber := make([]int32, p.Jobs.Len()), slices.ContainsFunc(p.Jobs.ID, isName)
	for i, job := range s.Job {
		if !s.IsKilled(i) {
			clusters[job] = s.Cluster[i]
		}
	}
	return write(w, p, notes, func(job int, r *row) string {
		r[colWait], r[colRun], r[colPartition] = waits[job], ran[job], int64(clusters[job])+1
		r[colEstimate] = p.Clusters[clusters[job]].Duration(p.Jobs.Estimate[job])
		if renumber {
			return strconv.Itoa(job + 1)
		}
		return p.Jobs.ID[job]
	})
}

func isName(id string) bool {
	_, err := parseNumber([]byte(id), colID)
	return err != nil
}

// write has complete give each job's id, and change its row.
func write(w io.Writer, p *batch.Problem, notes []string, complete func(job int, r *row) string) error {
	out := bufio.NewWriterSize(w, 64<<10) // keeps its first error for Flush
	_, _ = fmt.Fprintf(out, "; Version: 2.2\n; MaxJobs: %d\n; MaxProcs: %d\n", p.Jobs.Len(), p.Clusters.Procs())
	for _, note := range notes {
		_, _ = fmt.Fprintf(out, "; Note: %s\n", strings.Join(strings.Fields(note), " "))
	}
	var r row
	for column := range r {
		r[column] = -1
	}
	var line []byte
	for i := range p.Jobs.Len() {
		job := p.Jobs.At(i)
		r[colSubmit], r[colRun], r[colEstimate] = job.Submit, int64(job.Run), int64(job.Estimate)
		r[colAllocated], r[colRequested], r[colUser], r[colStatus] = int64(job.Procs), int64(job.Procs), int64(job.User), 1
		r[colMemory] = -1
		if p.Placement != nil && p.Placement.Demands[i].MemoryMB > 0 {
			r[colMemory] = max(1, 1024*int64(p.Placement.Demands[i].MemoryMB)/int64(job.Procs))
		}
		line = append(line[:0], complete(i, &r)...)
		if !p.HasLimit(i) {
			r[colEstimate] = -1
		}
		for _, value := range r[colID+1:] {
			line = strconv.AppendInt(append(line, ' '), value, 10)
		}
		line = append(line, '\n')
		_, _ = out.Write(line)
	}
	return out.Flush()
}
