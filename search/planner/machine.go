package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// machine is the nodes by number. It never changes, so clones share it.
type machine struct {
	names     []string
	numbers   map[string]int32
	resources []string // one for each row of a node's timeline; a last row counts its reservations
	classOf   []*class
	classes   []*class // by cluster, and within one those with least to offer first
	clusters  batch.Clusters
	total     []float64 // of each resource
	mainRow   int       // the resource that measures a job's size: CPU if there is any
	longest   int32     // the limit on estimates
}

// class is the nodes that are alike.
type class struct {
	cluster              int
	capacity             []int32 // by row
	whole                []timeline.Need
	partitions, features []string
	nodes                []int32
}

func newMachine(nodes []batch.Node) (*machine, error) {
	if len(nodes) < 1 || len(nodes) > batch.MaxNodes {
		return nil, &Error{ErrInvalid, "nodes", fmt.Sprintf("there are %d; give from 1 to %d", len(nodes), batch.MaxNodes)}
	}
	m := &machine{numbers: make(map[string]int32, len(nodes))}
	for i, node := range nodes {
		if _, taken := m.numbers[node.Name]; taken {
			return nil, nodeError(ErrDuplicate, node.Name, "it is listed twice; give each node its own name")
		}
		if err := node.Resources.Validate(); err != nil {
			return nil, nodeError(ErrInvalid, node.Name, err.Error())
		}
		for name := range node.Resources {
			if !slices.Contains(m.resources, name) {
				m.resources = append(m.resources, name)
			}
			if len(m.resources) > batch.MaxResources {
				return nil, nodeError(ErrInvalid, node.Name, fmt.Sprintf("there are more than %d kinds of resource", batch.MaxResources))
			}
		}
		if node.Name == "" || len(node.Resources) == 0 {
			return nil, nodeError(ErrInvalid, node.Name, "give it a name and resources")
		}
		m.names, m.numbers[node.Name] = append(m.names, node.Name), int32(i)
	}
	slices.Sort(m.resources)
	m.total, m.mainRow = make([]float64, len(m.resources)), max(0, slices.Index(m.resources, batch.CPU))
	return m, m.classify(nodes)
}

func (m *machine) classify(nodes []batch.Node) error {
	clusters, classes := map[string]int{}, map[string]*class{}
	for i, node := range nodes {
		cluster := batch.Cluster{Name: node.Cluster, Procs: 1, Speed: cmp.Or(node.Speed, 1)}
		if _, seen := clusters[node.Cluster]; !seen {
			clusters[node.Cluster], m.clusters = len(m.clusters), append(m.clusters, cluster)
		}
		c := &class{cluster: clusters[node.Cluster], partitions: slices.Clone(node.Partitions), features: slices.Clone(node.Features)}
		if err := cluster.Validate(); err != nil {
			return nodeError(ErrInvalid, node.Name, err.Error())
		} else if cluster != m.clusters[c.cluster] {
			return nodeError(ErrInvalid, node.Name, "its speed differs from the rest of its cluster; give it a cluster of its own")
		}
		for row, name := range m.resources {
			amount := int32(node.Resources[name])
			c.capacity, m.total[row] = append(c.capacity, amount), m.total[row]+float64(amount)
		}
		c.whole, c.capacity = needsOf(c.capacity), append(c.capacity, 0)
		key := fmt.Sprintf("%d %d %q %q", c.cluster, c.capacity, c.partitions, c.features)
		if classes[key] == nil {
			classes[key], m.classes = c, append(m.classes, c)
		}
		c = classes[key]
		c.nodes, m.classOf = append(c.nodes, int32(i)), append(m.classOf, c)
	}
	// Filling the plainest nodes first keeps scarce ones, such as those with GPUs, for the jobs that need them.
	worth := func(c *class) float64 { return m.share(c.whole, 1) }
	slices.SortStableFunc(m.classes, func(a, b *class) int {
		return cmp.Or(a.cluster-b.cluster, cmp.Compare(worth(a), worth(b)), len(a.features)-len(b.features))
	})
	m.longest = m.clusters.LongestEstimate()
	return nil
}

// pooled reports whether every cluster is one pool of one resource.
func (m *machine) pooled() bool { return len(m.resources) == 1 && len(m.clusters) == len(m.names) }

// share is the largest part of any resource of the machine that the needs, so many times over, take.
func (m *machine) share(needs []timeline.Need, times int32) (share float64) {
	for _, need := range needs[:len(needs)-1] {
		share = max(share, float64(need.Amount)*float64(times)/max(1, m.total[need.Row]))
	}
	return share
}

// needsOf lists the amounts that are not 0, and last the need for a node that is not reserved.
func needsOf(amounts []int32) (needs []timeline.Need) {
	for row, amount := range amounts {
		if amount > 0 {
			needs = append(needs, timeline.Need{Row: int32(row), Amount: amount})
		}
	}
	return append(needs, timeline.Need{Row: int32(len(amounts))})
}

// amounts turns resources into rows.
func (m *machine) amounts(id string, resources batch.Resources) ([]int32, error) {
	amounts := make([]int32, len(m.resources))
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if row := slices.Index(m.resources, name); row >= 0 {
			amounts[row] = int32(resources[name])
		} else if resources[name] > 0 {
			return nil, jobError(ErrNotFound, id, fmt.Sprintf("no node has the resource %q; the nodes have %q", name, m.resources))
		}
	}
	return amounts, nil
}

// numbersOf looks up nodes that an item names.
func (m *machine) numbersOf(item string, names []string) ([]int32, error) {
	numbers := make([]int32, len(names))
	for i, name := range names {
		var known bool
		if numbers[i], known = m.numbers[name]; !known {
			return nil, &Error{ErrNotFound, item, fmt.Sprintf("there is no node %q", name)}
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(numbers)))) < len(numbers) {
		return nil, &Error{ErrDuplicate, item, "it names a node twice"}
	}
	return numbers, nil
}
