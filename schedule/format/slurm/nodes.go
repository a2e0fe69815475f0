package slurm

import (
	"cmp"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/table"
)

type node struct {
	batch.Node
	features                 []string
	down, blocked, hasLayout bool
	threads, cores           int64 // the CPUs in a core, and the cores in a socket
}

// Partition is what sinfo and the settings say of one.
type Partition struct {
	// Nodes are the numbers of its nodes in the snapshot. Total is how many the settings give it, or -1.
	Nodes []int
	Total int
	Tier  int32

	maxTime, minNodes, maxNodes int64 // 0 where there is no bound
	factor                      int64
	qos                         string
	closed, exclusive, hasTier  bool
}

func (c *Cluster) partition(name string) *Partition {
	if c.Partitions == nil {
		c.Partitions = map[string]*Partition{}
	}
	if c.Partitions[name] == nil {
		c.Partitions[name] = &Partition{Total: -1, factor: 1}
	}
	return c.Partitions[name]
}

func (p *Partition) setTier(text string) {
	if isDigits(text) {
		p.Tier, p.hasTier = int32(min(count(text), batch.MaxTier)), true
	}
}

// setState takes a partition that drains for open, since its jobs still start.
func (p *Partition) setState(text string) {
	if text != "" {
		p.closed = slices.Contains([]string{"down", "inact", "inactive"}, strings.ToLower(text))
	}
}

var inService = regexp.MustCompile(`(?i)^(idle|mix|alloc|comp|maint|resv|reserved|plnd|planned|pow|block)[a-z_]*[~#!%$@^+-]*$`)

// ReadNodes reads the output of sinfo. A type of a generic resource is a resource too, such as gpu:a100 beside gpu.
// A node under maintenance is in service, since its reservation says for how long it is not.
func (c *Cluster) ReadNodes(r io.Reader) error {
	p := parser{export: SinfoCommand}
	c.nodes, c.numbers = nil, map[string]int{}
	columns := table.Columns{
		Required: []string{"nodelist", "partition", "state", "cpus", "memory", "gres"},
		FreeText: freeText(), Remedy: "export the file with: " + SinfoCommand,
	}
	err := table.Read(r, columns, func(row *table.Row) error {
		name := strings.TrimSuffix(row.Text("partition"), "*")
		partition := c.partition(name)
		partition.maxTime = p.duration(row.Optional("timelimit"))
		partition.exclusive = partition.exclusive || strings.EqualFold(row.Optional("oversubscribe"), "exclusive")
		partition.setTier(row.Optional("prio_tier"))
		partition.setState(row.Optional("avail"))
		n := p.node(row)
		for _, n.Name = range p.expand(row.Text("nodelist")) {
			number, seen := c.numbers[n.Name]
			if !seen {
				number, c.numbers[n.Name], c.nodes = len(c.nodes), len(c.nodes), append(c.nodes, n)
			}
			if known := &c.nodes[number]; !slices.Contains(known.Partitions, name) {
				known.Partitions, partition.Nodes = append(known.Partitions, name), append(partition.Nodes, number)
			}
		}
		if len(c.nodes) > maxNames {
			p.fail("within a million nodes", row.Text("nodelist"))
		}
		return p.err
	})
	return cmp.Or(err, c.Rebuild())
}

func (p *parser) node(row *table.Row) node {
	n := node{down: !inService.MatchString(row.Text("state")), blocked: strings.HasPrefix(strings.ToLower(row.Text("state")), "block"), threads: 1, cores: 1,
		Resources: batch.Resources{batch.CPU: p.amount(row.Text("cpus"), ""), batch.Memory: p.amount(row.Text("memory"), "M"), batch.GPU: 0}}
	raise(n.Resources, p.generic(row.Optional("gres")), 1)
	n.features = strings.Split(row.Optional("active_features", "avail_features"), ",")
	if layout := strings.Split(row.Optional("s:c:t"), ":"); len(layout) == 3 {
		n.cores, n.hasLayout = max(count(layout[1]), 1), true
		if count(layout[0])*n.cores < n.Resources[batch.CPU] { // else the site counts cores as CPUs
			n.threads = max(count(layout[2]), 1)
		}
	}
	return n
}

func (c *Cluster) addNodes() {
	c.Snapshot.Nodes = make([]batch.Node, len(c.nodes))
	for i := range c.nodes {
		n := &c.nodes[i]
		c.Snapshot.Nodes[i] = n.Node
		c.Snapshot.Nodes[i].Resources = maps.Clone(n.Resources)
		if n.down {
			c.Snapshot.Down = append(c.Snapshot.Down, n.Name)
		}
	}
}

// Machine returns the nodes as one cluster to replay on, with every node in service.
func (c *Cluster) Machine() (batch.Clusters, []batch.Node, error) {
	machine, nodes, procs := batch.SingleCluster(0), make([]batch.Node, len(c.nodes)), int64(0)
	for i := range nodes {
		has := c.nodes[i].Resources
		nodes[i] = batch.Node{
			Name: c.nodes[i].Name, Partitions: c.nodes[i].Partitions, Cluster: machine[0].Name, Speed: 1,
			Resources: batch.Resources{batch.CPU: has[batch.CPU], batch.Memory: has[batch.Memory], batch.GPU: has[batch.GPU]},
		}
		procs = min(procs+has[batch.CPU], batch.MaxProcs+1)
	}
	machine[0].Procs = int32(procs)
	return machine, nodes, machine.Validate()
}

// ReadMachine reads the output of sinfo as a Machine.
func ReadMachine(r io.Reader) (batch.Clusters, []batch.Node, error) {
	var c Cluster
	if err := c.ReadNodes(r); err != nil {
		return nil, nil, err
	}
	return c.Machine()
}
