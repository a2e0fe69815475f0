package slurm

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// Cluster gathers a snapshot. Read its nodes, then its queue, and then any reservations.
type Cluster struct {
	// Snapshot's Now, unless it is set first, becomes the latest submission or start in the queue.
	Snapshot batch.Snapshot
	// Zone is that of times that are not in seconds.
	Zone *time.Location

	limits map[string]int64 // of partitions
}

var (
	inService = regexp.MustCompile(`(?i)^(idle|mix|alloc|comp|maint|resv|reserved|plnd|planned|pow)[a-z_]*[~#!%$@^+-]*$`)
	gpuGres   = regexp.MustCompile(`(?:^|,)gpu(?::([^:(,]+))?:(\d+)`)
)

// ReadNodes reads the output of sinfo. A type of GPU is a resource, such as gpu:a100, beside gpu.
// A node under maintenance is in service, since its reservation says for how long it is not.
func (c *Cluster) ReadNodes(r io.Reader) error {
	p, index := parser{export: SinfoCommand}, map[string]int{}
	c.limits = map[string]int64{}
	columns := table.Columns{
		Required: []string{"nodelist", "partition", "state", "cpus", "memory", "gres"},
		FreeText: freeText(), Remedy: "export the file with: " + SinfoCommand,
	}
	return table.Read(r, columns, func(row *table.Row) error {
		partition := strings.TrimSuffix(row.Text("partition"), "*")
		c.limits[partition] = p.duration(row.Optional("timelimit"))
		node := batch.Node{Resources: batch.Resources{batch.CPU: p.amount(row.Text("cpus"), ""), batch.Memory: p.amount(row.Text("memory"), "M"), batch.GPU: 0}}
		for _, match := range gpuGres.FindAllStringSubmatch(row.Optional("gres"), -1) {
			if node.Resources[batch.GPU] += p.amount(match[2], ""); match[1] != "" {
				node.Resources["gpu:"+match[1]] += p.amount(match[2], "")
			}
		}
		for _, node.Name = range p.expand(row.Text("nodelist")) {
			if _, seen := index[node.Name]; !seen {
				index[node.Name], c.Snapshot.Nodes = len(index), append(c.Snapshot.Nodes, node)
				if !inService.MatchString(row.Text("state")) {
					c.Snapshot.Down = append(c.Snapshot.Down, node.Name)
				}
			}
			known := &c.Snapshot.Nodes[index[node.Name]]
			known.Partitions = append(known.Partitions, partition)
		}
		if len(index) > maxNames {
			p.fail("within a million nodes", row.Text("nodelist"))
		}
		return p.err
	})
}

// ReadMachine reads the output of sinfo as one cluster to replay on, with every node in service.
func ReadMachine(r io.Reader) (batch.Clusters, []batch.Node, error) {
	var c Cluster
	if err := c.ReadNodes(r); err != nil {
		return nil, nil, err
	}
	machine, procs := batch.SingleCluster(0), int64(0)
	for i := range c.Snapshot.Nodes {
		node := &c.Snapshot.Nodes[i]
		node.Cluster, node.Speed, procs = machine[0].Name, 1, min(procs+node.Resources[batch.CPU], batch.MaxProcs+1)
	}
	machine[0].Procs = int32(procs)
	return machine, c.Snapshot.Nodes, machine.Validate()
}

// repeatFor is how far ahead, in days, a reservation that repeats is planned around.
const repeatFor = 60

// ReadReservations reads the output of scontrol, with one line for each reservation or several.
// A reservation of some cores closes the whole node.
func (c *Cluster) ReadReservations(r io.Reader) error {
	p := parser{zone: c.Zone, export: ReservationCommand}
	var fields map[string]string
	_, err := format.EachLine(io.MultiReader(format.Text(r), strings.NewReader("\nReservationName=")), func(_ int, line []byte) error {
		for pair := range strings.FieldsSeq(string(line)) {
			key, value, isPair := strings.Cut(pair, "=")
			switch {
			case key == "ReservationName":
				c.reserve(&p, fields)
				fields = map[string]string{}
			case fields != nil:
				fields[key] = cmp.Or(fields[key], value)
			case isPair || !strings.HasPrefix(string(line), "No reservations"):
				return errors.New("this is not a list of reservations; export the file with: " + ReservationCommand)
			}
		}
		return p.err
	})
	return err
}

func (c *Cluster) reserve(p *parser, fields map[string]string) {
	if fields == nil {
		return
	}
	start, starts := p.time(fields["StartTime"])
	end, ends := p.time(fields["EndTime"])
	if _, hasNodes := fields["Nodes"]; !starts || !ends || !hasNodes {
		p.fail("a whole reservation", "StartTime="+fields["StartTime"])
	}
	nodes, flags := p.expand(fields["Nodes"]), strings.Split(fields["Flags"], ",")
	has := func(flag string) bool { return slices.Contains(flags, flag) }
	if len(nodes) == 0 || start >= end { // it holds only licences
		return
	}
	add := func(from int64) {
		c.Snapshot.Reservations = append(c.Snapshot.Reservations, batch.Reservation{Nodes: nodes, Start: from, End: from + end - start})
	}
	for hours := int64(1); has("HOURLY") && hours <= 24*repeatFor; hours++ {
		add(start + 3600*hours)
	}
	for days := 0; days <= repeatFor; days++ {
		day := time.Unix(start, 0).In(c.Zone).AddDate(0, 0, days)
		weekend := day.Weekday() == time.Saturday || day.Weekday() == time.Sunday
		if days == 0 || has("DAILY") || has("WEEKLY") && days%7 == 0 || has("WEEKEND") && weekend || has("WEEKDAY") && !weekend {
			add(day.Unix())
		}
	}
}
