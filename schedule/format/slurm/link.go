package slurm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxDependencies bounds the pairs of jobs of which one waits for the other. An array that waits for an array has many.
const maxDependencies = 10_000_000

var dependencyPattern = regexp.MustCompile(`after(ok|notok|any|corr|burstbuffer):([^,(]+)`)

// link sets dependencies and priorities. In an array that may run n tasks at once, each waits for the one n places before it.
func (q *queueReader) link() error {
	before, present := map[string]string{}, map[string]bool{}
	for array, n := range q.throttles {
		for i, tasks := n, q.tasks[array]; n > 0 && i < len(tasks); i++ {
			before[tasks[i]] = tasks[i-n]
		}
	}
	var highest float64
	for _, job := range q.Snapshot.Queue {
		highest, present[job.ID] = max(highest, job.Priority), true
	}
	for _, job := range q.Snapshot.Running {
		present[job.ID] = true
	}
	dependencies := 0
	for i := range q.Snapshot.Queue {
		job := &q.Snapshot.Queue[i]
		job.Priority /= max(highest, 1)
		// A job that is not listed has ended.
		job.After = slices.DeleteFunc(append(q.dependencies(job.ID, q.waitsFor[i]), before[job.ID]), func(id string) bool { return !present[id] })
		if dependencies += len(job.After); dependencies > maxDependencies {
			return fmt.Errorf("job %s brings the dependencies between tasks past %d; export the queue without its array", job.ID, maxDependencies)
		}
	}
	return nil
}

// dependencies lists the jobs that Slurm's text makes a job wait for. Of alternatives, the first counts.
func (q *queueReader) dependencies(job, text string) (ids []string) {
	first, _, _ := strings.Cut(text, "?")
	for _, match := range dependencyPattern.FindAllStringSubmatch(first, -1) {
		for id := range strings.SplitSeq(match[2], ":") {
			id = strings.TrimSuffix(id, "_*")
			if _, task, isTask := strings.Cut(job, "_"); isTask && match[1] == "corr" && q.tasks[id+"_"+task] != nil {
				id += "_" + task
			}
			ids = append(ids, q.tasks[id]...)
		}
	}
	return ids
}
