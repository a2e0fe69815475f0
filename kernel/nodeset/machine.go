// Package nodeset books time on nodes without naming them until a job starts.
//
// Nodes that any job would take for one another form a bank. A job that fills its nodes is only counted against the bank's
// ledger. Jobs that share a node are booked on a track, which stands for any one node of the bank and takes one from the ledger
// while it is busy. If no ledger or track is ever overdrawn, handing out idle nodes in order of start always succeeds.
// Where no job cares about the bounds of a node, as in a pool, the ledger counts processors and there are no tracks.
//
// A Machine describes the nodes, a Board holds the bookings of one cluster, and a Fleet has the running jobs and the boards.
package nodeset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Machine is the nodes by number. It never changes.
type Machine struct {
	Names     []string
	Numbers   map[string]int32
	Clusters  batch.Clusters // their Procs mean nothing
	Resources []string       // by row
	Limits    []batch.Limit

	largest          []int64 // by row: the most that a node has
	units            []int64 // by row: so many of a resource count as one, where they would not fit 32 bits
	devices          []deviceKind
	topology         []map[string]string // by node
	limits           map[string]limit
	caps, guarantees []quota

	classOf   []*nodeClass
	classes   []*nodeClass // by cluster, and within one those with least to offer first
	total     []float64    // of each resource
	mainRow   int32        // the resource that measures a job's size: CPU if there is any
	pooled    bool         // every cluster is one node with one resource
	countable bool         // a ledger can count the main resource of any cluster
}

// nodeClass is the nodes that are alike.
type nodeClass struct {
	index, cluster       int
	declared             []int64         // by row
	capacity             []int32         // the same in units
	everything           []timeline.Need // and as needs
	partitions, features []string
	labels               string // the last two as a key
	nodes                []int32
}

// NodeError is a fault in the description of a node.
type NodeError struct {
	Node, Cause string
	Duplicate   bool
}

func (e *NodeError) Error() string { return fmt.Sprintf("node %q: %s", e.Node, e.Cause) }

// NewMachine numbers the nodes in their order. A fault in a node is a *NodeError.
func NewMachine(nodes []batch.Node, limits []batch.Limit) (*Machine, error) {
	m := &Machine{Numbers: make(map[string]int32, len(nodes))}
	for i, node := range nodes {
		if _, taken := m.Numbers[node.Name]; taken {
			return nil, &NodeError{node.Name, "it is listed twice; give each node its own name", true}
		}
		if cause := m.addResources(&node); cause != "" {
			return nil, &NodeError{Node: node.Name, Cause: cause}
		}
		m.Names, m.Numbers[node.Name], m.topology = append(m.Names, node.Name), int32(i), append(m.topology, maps.Clone(node.Topology))
	}
	if len(nodes) == 0 {
		m.Resources, m.Clusters = []string{batch.CPU}, batch.SingleCluster(1)
	}
	slices.Sort(m.Resources)
	if err := m.findDevices(nodes); err != nil {
		return nil, err
	}
	m.total, m.mainRow = make([]float64, len(m.Resources)), int32(max(0, slices.Index(m.Resources, batch.CPU)))
	if err := m.classify(nodes); err != nil {
		return nil, err
	}
	m.pooled = len(m.Resources) == 1 && len(m.Clusters) == len(nodes) && m.units[0] == 1
	m.countable = m.pooled || m.total[m.mainRow] <= batch.MaxProcs
	return m, m.addLimits(limits)
}

// unitFor is the least power of two in which an amount counts no more than batch.MaxAmount.
func unitFor(amount int64) (unit int64) {
	for unit = 1; amount/unit > batch.MaxAmount; {
		unit *= 2
	}
	return unit
}

// scaled is a needed amount in units, rounded up. Any that no node or limit could have is the same.
func scaled(amount, unit int64) int32 { return int32(min(ceil.Div(amount, unit), batch.MaxAmount+1)) }

// scaledWithin is scaled, but rounding takes no amount past the most that there is: it then takes all.
func scaledWithin(amount, most, unit int64) int32 {
	if amount > most {
		return scaled(amount, unit)
	}
	return min(scaled(amount, unit), int32(most/unit))
}

// declaredBy returns a node's amounts by row.
func (m *Machine) declaredBy(node *batch.Node) []int64 {
	amounts := make([]int64, len(m.Resources))
	for row, name := range m.Resources {
		amounts[row] = node.Resources[name]
	}
	for _, kind := range m.devices {
		for device := range kind.most {
			amounts[kind.first+device] = kind.size * int64(byteOf(device < node.Devices[m.Resources[kind.row]]))
		}
	}
	return amounts
}

// Nodes describes the nodes again.
func (m *Machine) Nodes() []batch.Node {
	nodes, rows := make([]batch.Node, len(m.Names)), m.Kinds()
	for i, c := range m.classOf {
		cluster := m.Clusters[c.cluster]
		nodes[i] = batch.Node{
			Name: m.Names[i], Resources: batch.Resources{}, Partitions: slices.Clone(c.partitions), Features: slices.Clone(c.features),
			Cluster: cluster.Name, Speed: cluster.Speed, Topology: maps.Clone(m.topology[i]),
		}
		for row, name := range rows {
			nodes[i].Resources[name] = c.declared[row]
		}
		for _, kind := range m.devices {
			nodes[i].Devices = map[string]int{rows[kind.row]: int(c.declared[kind.row] / kind.size)}
		}
	}
	return nodes
}

// Kinds are the Resources that the nodes name, without the rows of devices.
func (m *Machine) Kinds() []string {
	if len(m.devices) > 0 {
		return m.Resources[:m.devices[0].first]
	}
	return m.Resources
}

func (m *Machine) addResources(node *batch.Node) (cause string) {
	if err := node.Resources.Validate(); err != nil {
		return err.Error()
	}
	for name := range node.Resources {
		if !slices.Contains(m.Resources, name) {
			m.Resources = append(m.Resources, name)
		}
		if len(m.Resources) > batch.MaxResources {
			return fmt.Sprintf("there are more than %d kinds of resource", batch.MaxResources)
		}
	}
	if node.Name == "" || len(node.Resources) == 0 {
		return "give it a name and resources"
	}
	return ""
}

func (m *Machine) classify(nodes []batch.Node) *NodeError {
	clusters, classes := map[string]int{}, map[string]*nodeClass{}
	for i, node := range nodes {
		cluster := batch.Cluster{Name: node.Cluster, Procs: 1, Speed: cmp.Or(node.Speed, 1)}
		if _, seen := clusters[node.Cluster]; !seen {
			clusters[node.Cluster], m.Clusters = len(m.Clusters), append(m.Clusters, cluster)
		}
		c := &nodeClass{cluster: clusters[node.Cluster], partitions: slices.Clone(node.Partitions), features: slices.Clone(node.Features)}
		if err := cluster.Validate(); err != nil {
			return &NodeError{Node: node.Name, Cause: err.Error()}
		}
		if cluster != m.Clusters[c.cluster] {
			return &NodeError{Node: node.Name, Cause: "its speed differs from the rest of its cluster; give it a cluster of its own"}
		}
		c.declared = m.declaredBy(&node)
		c.labels = fmt.Sprintf("%q %q", c.partitions, c.features)
		key := fmt.Sprint(c.cluster, c.declared, c.labels)
		if classes[key] == nil {
			classes[key], m.classes = c, append(m.classes, c)
		}
		c = classes[key]
		c.nodes, m.classOf = append(c.nodes, int32(i)), append(m.classOf, c)
	}
	m.measure()
	// Filling the plainest nodes first keeps scarce ones, such as those with GPUs, for the jobs that need them.
	slices.SortStableFunc(m.classes, func(a, b *nodeClass) int {
		return cmp.Or(a.cluster-b.cluster, cmp.Compare(m.fraction(a.capacity), m.fraction(b.capacity)), len(a.features)-len(b.features))
	})
	for i, c := range m.classes {
		c.index = i
	}
	return nil
}

// measure chooses the units, and counts the classes and the machine in them.
func (m *Machine) measure() {
	m.units, m.largest = slices.Repeat([]int64{1}, len(m.Resources)), make([]int64, len(m.Resources))
	for _, c := range m.classes {
		for row, amount := range c.declared {
			m.units[row], m.largest[row] = max(m.units[row], unitFor(amount)), max(m.largest[row], amount)
		}
	}
	for _, c := range m.classes {
		for row, declared := range c.declared {
			amount := int32(declared / m.units[row])
			c.capacity, m.total[row] = append(c.capacity, amount), m.total[row]+float64(amount)*float64(len(c.nodes))
			if amount > 0 {
				c.everything = append(c.everything, timeline.Need{Row: int32(row), Amount: amount})
			}
		}
	}
}

// fraction is the largest part of any resource of the machine that the amounts make up.
func (m *Machine) fraction(amounts []int32) (fraction float64) {
	for row, amount := range amounts[:len(m.Kinds())] {
		fraction = max(fraction, float64(amount)/max(1, m.total[row]))
	}
	return fraction
}

// ClusterOf returns the number of a node's cluster.
func (m *Machine) ClusterOf(node int32) int { return m.classOf[node].cluster }

// Procs is the machine's total of its main resource.
func (m *Machine) Procs() float64 { return max(1, m.total[m.mainRow]) }

// NamesOf returns the names of one or more nodes. The result may be shared; do not change it.
func (m *Machine) NamesOf(nodes []batch.Part) []string {
	first, n := int(nodes[0].Node), 1
	for n < len(nodes) && int(nodes[n].Node) == first+n {
		n++
	}
	if n == len(nodes) {
		return m.Names[first : first+n : first+n]
	}
	names := make([]string, len(nodes))
	for i, on := range nodes {
		names[i] = m.Names[on.Node]
	}
	return names
}
