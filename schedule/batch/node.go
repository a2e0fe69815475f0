package batch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Size limits of a machine that is described node by node.
const (
	MaxNodes     = 1_000_000
	MaxResources = 64
	MaxAmount    = MaxProcs
)

// The resources that the readers of other formats use. CPU also stands for a pooled cluster's processors.
const (
	CPU    = "cpu"
	Memory = "memory_mb"
	GPU    = "gpu"
)

// Resources are amounts by name, in any units.
type Resources map[string]int64

// Validate reports an amount that is out of range.
func (r Resources) Validate() error {
	for _, amount := range r {
		if amount < 0 || amount > MaxAmount {
			for _, name := range slices.Sorted(maps.Keys(r)) { // the same one each time
				if r[name] < 0 || r[name] > MaxAmount {
					return fmt.Errorf("%s is %d; give from 0 to %d", name, r[name], MaxAmount)
				}
			}
		}
	}
	return nil
}

// Node is one computer, or a pool that counts as one.
type Node struct {
	Name       string    `json:"name"`
	Resources  Resources `json:"resources"`
	Partitions []string  `json:"partitions,omitempty"`
	Features   []string  `json:"features,omitempty"`
	// Cluster groups nodes. All of a job's nodes are in one cluster, and all of a cluster's have one Speed; 0 means 1.
	Cluster string  `json:"cluster,omitempty"`
	Speed   float64 `json:"speed,omitempty"`
}

// Nodes describes each cluster as one node, in a cluster of its own.
func (cs Clusters) Nodes() []Node {
	nodes := make([]Node, len(cs))
	for i, c := range cs {
		nodes[i] = Node{Name: c.Name, Resources: Resources{CPU: int64(c.Procs)}, Cluster: c.Name, Speed: c.Speed}
	}
	return nodes
}

// Request is what a job needs, and where it may go. It has PerNode or Total, or neither if it is Exclusive.
type Request struct {
	// NodeCount nodes, or 1 if it is 0, each give PerNode.
	NodeCount int       `json:"node_count,omitempty"`
	PerNode   Resources `json:"per_node,omitempty"`
	// Total is spread over any nodes. It is cut into as many equal shares as its smallest amount, each rounded up.
	Total Resources `json:"total,omitempty"`
	// Exclusive takes the whole of each node.
	Exclusive bool `json:"exclusive,omitempty"`
	// A node must be in one of the Partitions, if there are any, and have all of the Features.
	Partitions []string `json:"partitions,omitempty"`
	Features   []string `json:"features,omitempty"`
}

// Shares returns the request as so many equal shares. A node holds one of them, or any number if they are of a Total.
func (r *Request) Shares() (each Resources, count int64) {
	if len(r.Total) == 0 {
		return r.PerNode, int64(max(r.NodeCount, 1))
	}
	each, count = make(Resources, len(r.Total)), MaxAmount
	for _, amount := range r.Total {
		if amount > 0 {
			count = min(count, amount)
		}
	}
	for name, amount := range r.Total {
		each[name] = (amount + count - 1) / count
	}
	return each, count
}

// Validate reports a request that contradicts itself or is out of range.
func (r *Request) Validate() error {
	if err := errors.Join(r.PerNode.Validate(), r.Total.Validate()); err != nil {
		return err
	}
	asks := func(resources Resources) bool {
		for _, amount := range resources {
			if amount > 0 {
				return true
			}
		}
		return false
	}
	switch {
	case r.NodeCount < 0 || r.NodeCount > MaxNodes:
		return fmt.Errorf("the node count is %d; give from 1 to %d", r.NodeCount, MaxNodes)
	case len(r.Total) > 0 && (r.NodeCount > 0 || len(r.PerNode) > 0):
		return errors.New("it has both a total and a node count or amounts per node; keep one")
	case !asks(r.PerNode) && !asks(r.Total) && (!r.Exclusive || len(r.Total) > 0):
		return errors.New("it asks for nothing; give an amount above 0, or ask for whole nodes")
	}
	return nil
}
