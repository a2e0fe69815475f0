package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/schedule/format/table"
)

func nodeColumns() table.Columns {
	return table.Columns{
		Required: []string{"name"}, Optional: []string{"cpus", "memory_mb", "memory_gb", "gpus", "count", "cluster", "speed"},
		Strict: true, Keys: []string{"name"}, Small: true,
		Aliases: table.Aliases(cpuNames+" cpus_per_node cores_per_node", gpuNames+" gpus_per_node",
			memoryNames+" memory_mb_per_node", gigabyteNames+" memory_gb_per_node",
			"name node node_name host hostname", "count num_nodes node_count quantity"),
		Fallbacks: table.Aliases("name node_id id machine"),
	}
}

// ReadNodes reads the column name and any of cpus, memory_mb and gpus, and optionally count, cluster and speed.
// It returns the options that put a trace on those nodes. Nodes that list no CPUs have a processor for each GPU.
func ReadNodes(r io.Reader, columns ...table.Option) (swf.Options, error) {
	m := nodeTable{lines: map[string]int{}, clusterNames: table.Spellings{}}
	err := table.Read(r, nodeColumns(), m.addRow, columns...)
	if err != nil {
		return swf.Options{}, err
	}
	for _, node := range m.Nodes { // every node lists the same resources
		if !m.hasMemory {
			delete(node.Resources, batch.Memory)
		}
		if !m.hasGPUs {
			delete(node.Resources, batch.GPU)
		}
	}
	return m.Options, m.Clusters.Validate()
}

// nodeTable gathers the rows of nodes.
type nodeTable struct {
	swf.Options
	lines              map[string]int // by name
	clusterNames       table.Spellings
	hasMemory, hasGPUs bool
}

func (m *nodeTable) addRow(row *table.Row) error {
	name, copies := row.Text("name"), row.IntOr("count", 1)
	cpus, memory, gpus := count(row, "cpus"), megabytes(row), count(row, "gpus")
	if m.Nodes == nil {
		m.GPUsOnly = !row.Has("cpus")
	}
	switch {
	case row.Has("cpus") == m.GPUsOnly:
		return errors.New("only some nodes have CPUs; give them for each")
	case m.GPUsOnly && !row.Has("gpus"):
		return fmt.Errorf("node %.40q has neither CPUs nor GPUs; give it the column cpus or gpus", name)
	case copies < 1 || copies > batch.MaxNodes-int64(len(m.Nodes)):
		return fmt.Errorf("the count is %d; give 1 or more, and up to %d nodes in all", copies, batch.MaxNodes)
	case m.GPUsOnly:
		cpus = gpus
	}
	if row.Optional("memory_mb", "memory_gb") == "" {
		memory = batch.MaxAmount
	} else {
		m.hasMemory = true
	}
	m.hasGPUs = m.hasGPUs || row.Has("gpus")
	node := batch.Node{Name: name, Cluster: cmp.Or(optionalText(row, "cluster"), batch.SingleCluster(1)[0].Name), Speed: row.FloatOr("speed", 1)}
	for n := range copies {
		if copies > 1 {
			node.Name = fmt.Sprintf("%s/%d", name, n)
		}
		if m.lines[node.Name] != 0 {
			return fmt.Errorf("node %.40q is on line %d too; give each its own name", node.Name, m.lines[node.Name])
		}
		node.Resources = batch.Resources{batch.CPU: int64(cpus), batch.Memory: int64(memory), batch.GPU: int64(gpus)}
		m.Nodes, m.lines[node.Name] = append(m.Nodes, node), row.Line
	}
	return cmp.Or(m.clusterNames.Check(node.Cluster), m.grow(node, copies*int64(cpus)))
}

// grow adds processors to a node's cluster.
func (m *nodeTable) grow(node batch.Node, procs int64) error {
	i := slices.IndexFunc(m.Clusters, func(c batch.Cluster) bool { return c.Name == node.Cluster })
	if i < 0 {
		i, m.Clusters = len(m.Clusters), append(m.Clusters, batch.Cluster{Name: node.Cluster, Speed: node.Speed})
	}
	c := &m.Clusters[i]
	switch {
	case i == batch.MaxClusters:
		return fmt.Errorf("there are more than %d clusters; merge those that are alike", batch.MaxClusters)
	case c.Speed != node.Speed:
		return fmt.Errorf("the nodes of %.40q differ in speed; give each speed its own name in the column cluster", c.Name)
	}
	c.Procs = int32(min(int64(c.Procs)+procs, batch.MaxProcs+1))
	return batch.Cluster{Name: c.Name, Procs: max(c.Procs, 1), Speed: c.Speed}.Validate() // a later row may bring the first processor
}
