package slurm

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// unlimited is the estimate of a job that has no time limit in a partition that has none, as in Slurm: a year.
const unlimited = 365 * 24 * 3600

// queueReader keeps what can be settled only once every row is read.
type queueReader struct {
	*Cluster
	parser
	tasks     map[string][]string // the jobs that an id stands for in a dependency, running ones first
	waitsFor  []string            // each queued job's dependencies as Slurm spells them
	throttles map[string]int      // of arrays
	latest    int64
}

// ReadQueue reads the output of squeue. Arrays are written out task by task, and priorities scaled so that the highest is 1.
func (c *Cluster) ReadQueue(r io.Reader) error {
	q := queueReader{Cluster: c, parser: parser{zone: c.Zone, export: SqueueCommand}, tasks: map[string][]string{}, throttles: map[string]int{}}
	columns := table.Columns{
		Required: []string{"jobid", "user", "state", "submit_time", "start_time", "time_limit", "partition", "dependency", "tres_alloc", "nodelist"},
		FreeText: []string{"name", "reason"}, Remedy: "export the file with: " + SqueueCommand,
	}
	if err := table.Read(r, columns, q.readRow); err != nil && !errors.Is(err, table.ErrEmpty) {
		return err
	}
	c.Snapshot.Now = cmp.Or(c.Snapshot.Now, q.latest, time.Now().Unix())
	q.link()
	return nil
}

var throttlePattern = regexp.MustCompile(`%(\d+)\]`)

func (q *queueReader) readRow(row *table.Row) error {
	id, partitions := row.Text("jobid"), strings.Split(row.Text("partition"), ",")
	array, _, _ := strings.Cut(strings.Replace(id, "+", "_", 1), "_")
	if match := throttlePattern.FindStringSubmatch(id); match != nil {
		q.throttles[array], _ = strconv.Atoi(match[1]) // too large a number is no limit
		id = strings.Replace(id, match[0], "]", 1)
	}
	ids := q.expand(id)
	submit, _ := q.time(row.Text("submit_time"))
	limit := min(cmp.Or(q.duration(row.Text("time_limit")), q.limits[partitions[0]], unlimited), batch.MaxDuration)
	total, nodes, features := q.resources(row.Text("tres_alloc"))
	q.latest = max(q.latest, submit)

	switch strings.ToUpper(row.Text("state")) {
	case "RUNNING", "CONFIGURING", "COMPLETING", "SIGNALING", "STAGE_OUT", "RESIZING":
		start, _ := q.time(row.Text("start_time"))
		running := batch.Running{ID: id, User: row.Text("user"), Nodes: q.expand(row.Optional("nodelist")), End: start + limit}
		if len(running.Nodes) == 0 {
			return q.err
		}
		// Slurm gives only the total. Rounding down keeps an uneven job within every node.
		running.PerNode = divide(total, int64(len(running.Nodes)), 0)
		running.PerNode[batch.CPU] = max(running.PerNode[batch.CPU], 1)
		q.Snapshot.Running, q.latest = append(q.Snapshot.Running, running), max(q.latest, start)
		q.tasks[array] = slices.Concat(ids, q.tasks[array])
	case "PENDING", "REQUEUED", "REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD":
		job := batch.Queued{Submit: &submit, Submission: batch.Submission{User: row.Text("user"), Estimate: int32(limit)}}
		job.Request = batch.Request{NodeCount: int(nodes), PerNode: divide(total, nodes, nodes-1), Partitions: partitions, Features: features}
		job.Earliest, _ = q.time(row.Optional("eligible_time"))
		job.Priority = float64(q.amount(cmp.Or(row.Optional("priority"), "1"), ""))
		job.Held = job.Priority == 0 || row.Optional("reason") == "DependencyNeverSatisfied"
		for _, job.ID = range ids {
			q.Snapshot.Queue, q.waitsFor = append(q.Snapshot.Queue, job), append(q.waitsFor, row.Optional("dependency"))
		}
		q.tasks[array] = append(q.tasks[array], ids...)
	default:
		return q.err
	}
	if len(q.waitsFor) > maxNames {
		q.fail("within a million jobs", id)
	}
	for _, id := range ids {
		if id != array {
			q.tasks[id] = []string{id}
		}
	}
	return q.err
}

func divide(total batch.Resources, by, roundUp int64) batch.Resources {
	each := batch.Resources{}
	for name, amount := range total {
		each[name] = (amount + roundUp) / by
	}
	return each
}

var dependencyPattern = regexp.MustCompile(`after(?:ok|notok|any|corr|burstbuffer):([^,(]+)`)

// link sets dependencies and priorities. Of alternatives, a job waits for the first.
// In an array that may run n tasks at once, each task waits for the one n places before it.
func (q *queueReader) link() {
	before := map[string]string{}
	for array, n := range q.throttles {
		for i, tasks := n, q.tasks[array]; n > 0 && i < len(tasks); i++ {
			before[tasks[i]] = tasks[i-n]
		}
	}
	var highest float64
	for _, job := range q.Snapshot.Queue {
		highest = max(highest, job.Priority)
	}
	for i := range q.Snapshot.Queue {
		job := &q.Snapshot.Queue[i]
		if job.Priority /= max(highest, 1); before[job.ID] != "" {
			job.After = []string{before[job.ID]}
		}
		first, _, _ := strings.Cut(q.waitsFor[i], "?")
		for _, match := range dependencyPattern.FindAllStringSubmatch(first, -1) {
			for id := range strings.SplitSeq(match[1], ":") {
				job.After = append(job.After, q.tasks[strings.TrimSuffix(id, "_*")]...) // one that is gone has ended
			}
		}
	}
}
