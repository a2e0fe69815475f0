// Package evalys writes a batch schedule as the table of jobs that Evalys reads and Batsim writes.
package evalys

import (
	"io"
	"strconv"

	"github.com/gridsched/gridsched/internal/seats"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// Write writes one row for each slice of a schedule that has passed batch.Check, and has each job's slices in order.
// A later slice has @2 and on added to its id, and is submitted when the one before ends. Processors are numbered
// from 0 through all clusters, or all nodes.
func Write(w io.Writer, p *batch.Problem, s *batch.Schedule, workload string) error {
	header := []string{
		"job_id", "workload_name", "submission_time", "requested_number_of_resources", "requested_time", "success",
		"starting_time", "execution_time", "finish_time", "waiting_time", "turnaround_time", "stretch", "allocated_resources",
	}
	number := func(value int64) string { return strconv.FormatInt(value, 10) }
	processors, slices, ready := numberProcessors(p, s), make([]int64, p.Jobs.Len()), append([]int64(nil), p.Jobs.Submit...)
	return table.WriteRows(w, header, s.Len(), func(i int) []string {
		job, start, end, success := s.Job[i], s.Start[i], s.End[i], "1"
		id, submit := p.Jobs.ID[job], ready[job]
		ready[job], slices[job] = end, slices[job]+1
		if slices[job] > 1 {
			id += "@" + number(slices[job])
		}
		if s.IsKilled(i) {
			success = "0"
		}
		return []string{
			table.Cell(id), table.Cell(workload), number(submit), number(int64(p.Jobs.Procs[job])), number(p.Clusters[s.Cluster[i]].Duration(p.Jobs.Estimate[job])),
			success, number(start), number(end - start), number(end), number(start - submit), number(end - submit),
			strconv.FormatFloat(float64(end-submit)/float64(max(1, end-start)), 'f', 6, 64), processors(i),
		}
	})
}

// numberProcessors returns what spells a slice's processors, as in "0-3 8".
func numberProcessors(p *batch.Problem, s *batch.Schedule) func(slice int) string {
	var holds []seats.Hold
	firstHold, firstProcessor := make([]int, 1, s.Len()+1), []int64{0}
	addPool := func(size int64) { firstProcessor = append(firstProcessor, firstProcessor[len(firstProcessor)-1]+size) }
	if pl := p.Placement; pl == nil {
		for _, c := range p.Clusters {
			addPool(int64(c.Procs))
		}
		for i, job := range s.Job {
			holds = append(holds, seats.Hold{Pool: s.Cluster[i], Start: s.Start[i], End: s.End[i], Units: int64(p.Jobs.Procs[job])})
			firstHold = append(firstHold, len(holds))
		}
	} else {
		for _, node := range pl.Nodes {
			addPool(node.Resources[batch.CPU])
		}
		for i, job := range s.Job {
			request := pl.Request(p.Jobs.Procs[job], pl.Demands[job])
			each, _ := request.Shares()
			for _, part := range s.Parts[i] {
				holds = append(holds, seats.Hold{Pool: part.Node, Start: s.Start[i], End: s.End[i], Units: each[batch.CPU] * int64(part.Shares)})
			}
			firstHold = append(firstHold, len(holds))
		}
	}
	ranges := seats.Assign(holds)
	var text []byte
	return func(slice int) string {
		text = text[:0]
		for hold := firstHold[slice]; hold < firstHold[slice+1]; hold++ {
			for _, r := range ranges[hold] {
				first := firstProcessor[holds[hold].Pool]
				text = strconv.AppendInt(append(text, ' '), first+r.From, 10)
				if r.To > r.From+1 {
					text = strconv.AppendInt(append(text, '-'), first+r.To-1, 10)
				}
			}
		}
		return string(text[min(1, len(text)):])
	}
}
