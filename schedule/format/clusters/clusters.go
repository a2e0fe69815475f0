// Package clusters reads descriptions of a machine: a CSV file or a .machines file of the Alea simulator, and its outages.
// A fault in the text is a *format.Error.
package clusters

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/federation"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// Machine is clusters, and how each is made of nodes.
type Machine struct {
	Clusters batch.Clusters
	Prices   []float64 // of a processor-hour on each cluster, or nil
	layouts  []nodeSizes
	names    map[string]bool
}

// nodeSizes gives a cluster's nodes, and the memory and GPUs of each, which are -1 if they are not known.
type nodeSizes struct{ nodes, memory, gpus int64 }

// ReadCSV reads the columns name and procs and, optionally, speed, price, nodes, memory_mb_per_node and gpus_per_node.
func ReadCSV(r io.Reader, options ...table.Option) (Machine, error) {
	var m Machine
	columns := table.Columns{
		Required: []string{"name", "procs"}, Optional: []string{"speed", "price", "nodes", "memory_mb_per_node", "gpus_per_node"},
		Strict: true, Keys: []string{"name"}, Small: true,
		Aliases:   table.Aliases("name cluster", "procs processors", "nodes node_count num_nodes", "memory_mb_per_node mem_mb_per_node", "gpus_per_node gpu_per_node"),
		Fallbacks: table.Aliases("name cluster_name cluster_id id"),
	}
	top, text, err := table.Peek(r)
	if err != nil {
		return m, err
	}
	nodes := table.Columns{Required: []string{"nodes"}, Aliases: columns.Aliases}
	if nodes.Matches(top, options...) == 0 { // beside that column, these may as well count for each node
		maps.Copy(columns.Fallbacks, table.Aliases("procs cores cpus"))
	}
	err = table.Read(text, columns, func(row *table.Row) error {
		name, procs, speed := row.Text("name"), row.Int("procs"), row.FloatOr("speed", 1)
		row.Fail(m.addPrice(name, row))
		return m.add(name, procs, speed, nodeSizes{row.IntOr("nodes", 1), row.IntOr("memory_mb_per_node", -1), row.IntOr("gpus_per_node", -1)})
	}, options...)
	return m, err
}

func (m *Machine) addPrice(name string, row *table.Row) (err error) {
	if row.Has("price") {
		m.Prices = append(m.Prices, row.Float("price"))
		err = federation.CheckAmount("price", m.Prices[len(m.Prices)-1])
	}
	if m.Prices != nil && len(m.Prices) != len(m.Clusters)+1 {
		err = errors.New("only some clusters have a price; give each one, and 0 to those that are free")
	}
	if err != nil {
		return fmt.Errorf("cluster %.40q: %w", name, err)
	}
	return nil
}

// add checks each cluster as it comes, so that an error can name its line.
func (m *Machine) add(name string, procs int64, speed float64, l nodeSizes) error {
	switch {
	case len(m.Clusters) == batch.MaxClusters:
		return fmt.Errorf("there are more than %d clusters; merge those that are alike", batch.MaxClusters)
	case procs < 1 || procs > batch.MaxProcs:
		return fmt.Errorf("cluster %q has %d processors; give from 1 to %d", name, procs, batch.MaxProcs)
	case l.nodes < 1 || l.nodes > procs || min(l.memory, l.gpus) < -1 || max(l.memory, l.gpus) > batch.MaxAmount:
		return fmt.Errorf("cluster %q needs from 1 to %d nodes, and memory and GPUs from 0 to %d", name, procs, batch.MaxAmount)
	case m.names[name]:
		return fmt.Errorf("an earlier cluster is named %q too; give each its own name", name)
	case m.names == nil:
		m.names = map[string]bool{}
	}
	c := batch.Cluster{Name: name, Procs: int32(procs), Speed: speed}
	m.Clusters, m.layouts, m.names[name] = append(m.Clusters, c), append(m.layouts, l), true
	return c.Validate()
}

// Nodes lists the nodes as CLUSTER/0 and on, with the processors shared out as evenly as they can be.
// If some cluster gives memory, one that does not has no limit. If some gives GPUs, one that does not has none.
func (m *Machine) Nodes() (nodes []batch.Node, err error) {
	hasMemory := slices.ContainsFunc(m.layouts, func(l nodeSizes) bool { return l.memory >= 0 })
	hasGPUs := slices.ContainsFunc(m.layouts, func(l nodeSizes) bool { return l.gpus >= 0 })
	for i, c := range m.Clusters {
		l := m.layouts[i]
		if int64(len(nodes))+l.nodes > batch.MaxNodes {
			return nil, fmt.Errorf("there are more than %d nodes; replay without placement", batch.MaxNodes)
		}
		if l.memory < 0 {
			l.memory = batch.MaxAmount
		}
		for n := range l.nodes {
			resources := batch.Resources{batch.CPU: (int64(c.Procs) + l.nodes - 1 - n) / l.nodes}
			if hasMemory {
				resources[batch.Memory] = l.memory
			}
			if hasGPUs {
				resources[batch.GPU] = max(l.gpus, 0)
			}
			nodes = append(nodes, batch.Node{Name: fmt.Sprintf("%s/%d", c.Name, n), Resources: resources, Cluster: c.Name, Speed: c.Speed})
		}
	}
	return nodes, nil
}
