package slurm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// Phase says how far a job has come.
type Phase uint8

// The phases.
const (
	Waiting Phase = iota
	Started       // it holds something, though it may be suspended or ending
	Ended
)

// Job is a row of the queue: a job, a part of a heterogeneous one, or some tasks of an array.
type Job struct {
	ID     string // as Slurm spells it
	Family string // the id of its array or its heterogeneous job, or else its own
	Number int64  // by which scontrol and sprio know it
	batch.Origin
	Phase         Phase
	State, Reason string
	Comment       string
	Priority      int64
	// Start, for a waiting job, is what Slurm expects. Times that are not known are 0, and so is the Limit of a job that has none.
	Submit, Eligible, Start, End, Limit int64

	ask
	ids, nodes       []string
	total            batch.Resources
	name, dependency string
	minTime, elapsed int64
	throttle         int
	hasName          bool
	fault            string // why the row could not be read
}

// ask is what a job asks for, as Slurm spells it. Jobs that agree in it and in their partitions have one shape.
type ask struct {
	resources, perNode, perJob, perTask, perSocket string
	licences, features, required, reservation      string
	sharing, memory                                string
	likelyNodes, tasks, cpusPerTask, tasksPerNode  int64
	oneThread                                      bool
	hasDetail                                      bool // the listing has more than the columns of SqueueCommand
}

// Partitions lists those that the job may run in.
func (j *Job) Partitions() []string { return strings.Split(j.Partition, ",") }

// Ran reports whether the job has had nodes, and has an end.
func (j *Job) Ran() bool { return len(j.nodes) > 0 && j.Start > 0 && j.End >= j.Start }

// QueueColumns pairs each field of squeue that ReadQueue has use for with the name of its column.
func QueueColumns() (fields, names []string) {
	for pair := range strings.FieldsSeq(`JobArrayID=jobid JobID=number UserName=user Account=account QOS=qos State=state SubmitTime=submit_time
		EligibleTime=eligible_time StartTime=start_time EndTime=end_time TimeLimit=time_limit MinTime=time_min TimeUsed=time Partition=partition PriorityLong=priority
		Dependency=dependency tres-alloc=tres_alloc tres-per-node=tres_per_node tres-per-job=tres_per_job tres-per-task=tres_per_task
		tres-per-socket=tres_per_socket NumNodes=nodes NumTasks=tasks cpus-per-task=cpus_per_task NTPerNode=ntasks_per_node Threads=threads_per_core
		MinMemory=min_memory OverSubscribe=over_subscribe Feature=features ReqNodes=req_nodes Licenses=licenses Reservation=reservation
		NodeList=nodelist Reason=reason Name=name Comment=comment`) {
		field, name, _ := strings.Cut(pair, "=")
		fields, names = append(fields, field), append(names, name)
	}
	return fields, names
}

// ReadQueue reads the output of squeue, and makes the snapshot. Arrays are written out task by task, and priorities scaled so that
// the highest is 1. A row that cannot be read is set aside, unless no row can.
func (c *Cluster) ReadQueue(r io.Reader) error {
	if err := c.ReadJobs(r); err != nil {
		return err
	}
	return c.Rebuild()
}

// ReadJobs is ReadQueue without making the snapshot.
func (c *Cluster) ReadJobs(r io.Reader) error {
	columns := table.Columns{
		Required: []string{"jobid", "user", "state", "submit_time", "start_time", "time_limit", "partition", "dependency", "tres_alloc", "nodelist"},
		FreeText: freeText(), Shapes: shapes(), Remedy: "export the file with: " + SqueueCommand,
	}
	c.Jobs, c.faults, c.hasQueue = nil, nil, true
	q := queueReader{seen: map[string]bool{}, totals: map[string]batch.Resources{}}
	var first error
	err := table.Read(r, columns, func(row *table.Row) error {
		q.parser = parser{zone: c.Zone, export: SqueueCommand}
		j := q.read(row)
		if q.err != nil {
			first, j.fault = cmp.Or(first, format.At(row.Line, q.err)), q.err.Error()
			c.faults = append(c.faults, batch.Warning{Item: fmt.Sprintf("job %.40q on line %d", j.ID, row.Line), Cause: j.fault})
		}
		if len(j.ids) > 0 {
			c.Jobs = append(c.Jobs, j)
		}
		q.rows++
		return nil
	})
	slices.SortStableFunc(c.Jobs, func(a, b Job) int { return cmp.Compare(a.Number, b.Number) })
	if errors.Is(err, table.ErrEmpty) {
		return nil
	} else if err == nil && len(c.faults) == q.rows {
		return first
	}
	return err
}

type queueReader struct {
	parser
	rows              int
	seen              map[string]bool
	totals            map[string]batch.Resources // by their text; they are shared, and never change
	hasName, detailed bool
}

var throttlePattern = regexp.MustCompile(`%(\d+)\]`)

func (q *queueReader) read(row *table.Row) Job {
	const overAYear = 366 * 24 * 3600 // which squeue prints as INVALID
	if q.rows == 0 {
		_, name := row.Header("name")
		_, perNode := row.Header("tres_per_node")
		q.hasName, q.detailed = name >= 0, perNode >= 0
	}
	given := func(column string) string {
		if text := row.Optional(column); !absent(text) {
			return text
		}
		return ""
	}
	j := Job{
		ID: unfloat(row.Optional("jobid")), State: strings.ToUpper(row.Optional("state")), Reason: given("reason"), hasName: q.hasName,
		User: row.Optional("user"), Account: given("account"), Partition: row.Optional("partition"), QOS: given("qos"),
		name: row.Optional("name"), dependency: given("dependency"), Priority: q.amount(cmp.Or(given("priority"), "1"), ""),
		resources: row.Optional("tres_alloc"), perNode: given("tres_per_node"), perJob: given("tres_per_job"), perTask: given("tres_per_task"),
		perSocket: given("tres_per_socket"), licences: given("licenses"), features: given("features"), required: given("req_nodes"),
		reservation: given("reservation"), sharing: given("over_subscribe"), memory: given("min_memory"), likelyNodes: count(given("nodes")),
		tasks: count(given("tasks")), cpusPerTask: count(given("cpus_per_task")), tasksPerNode: count(given("ntasks_per_node")),
		oneThread: given("threads_per_core") == "1", hasDetail: q.detailed,
	}
	if comment := row.Optional("comment"); comment != "(null)" {
		j.Comment = comment
	}
	j.Family = j.ID[:strings.IndexAny(j.ID+"_", "_+")]
	j.Number, j.Phase = cmp.Or(count(given("number")), count(j.Family)), phaseOf(j.State)
	j.Submit, _ = q.time(row.Optional("submit_time"))
	j.Eligible, _ = q.time(row.Optional("eligible_time"))
	j.Start, _ = q.time(row.Optional("start_time"))
	j.End, _ = q.time(row.Optional("end_time"))
	j.Limit, j.minTime, j.elapsed = min(q.duration(row.Optional("time_limit")), batch.MaxDuration), q.duration(given("time_min")), q.duration(given("time"))
	if strings.EqualFold(row.Optional("time_limit"), "invalid") {
		j.Limit = overAYear
	}
	j.nodes = q.expand(row.Optional("nodelist"))
	j.total = q.totals[j.resources]
	if j.total == nil && j.Phase != Ended {
		j.total, _ = q.resources(j.resources)
		if q.err == nil {
			q.totals[j.resources] = j.total
		}
	}
	q.readIDs(&j)
	return j
}

// readIDs lists the row's jobs, less those of earlier rows.
func (q *queueReader) readIDs(j *Job) {
	id := j.ID
	if match := throttlePattern.FindStringSubmatch(id); match != nil {
		j.throttle, id = int(count(match[1])), strings.Replace(id, match[0], "]", 1)
	}
	ids := q.expand(id)
	if len(q.seen)+len(ids) > maxNames {
		q.fail("within a million jobs", id)
	} else if j.ID == "" || j.State == "" {
		q.fail("a job with an id and a state", j.ID)
	} else if strings.ContainsAny(j.Family, ".,") {
		q.fail("a job id", j.ID)
	}
	if q.err != nil {
		ids = []string{cmp.Or(j.ID, "?")}
	}
	for _, id := range ids {
		if !q.seen[id] {
			q.seen[id], j.ids = true, append(j.ids, id)
		}
	}
}

// phaseOf takes a state that it does not know for one in which the job waits.
func phaseOf(state string) Phase {
	switch state {
	case "RUNNING", "CONFIGURING", "COMPLETING", "SIGNALING", "STAGE_OUT", "RESIZING", "SUSPENDED", "STOPPED", "POWER_UP_NODE":
		return Started
	case "COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY", "REVOKED":
		return Ended
	}
	return Waiting
}
