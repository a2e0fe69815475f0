package batch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Placement describes the clusters of a Problem node by node, and what its jobs need besides processors.
type Placement struct {
	Nodes   []Node   // each names its cluster, and has that cluster's speed
	Demands []Demand // by job
	Outages []Outage
}

// Demand is a job's memory and GPUs in all, and its number of nodes, which is 0 if it can be spread over any.
// A resource that the nodes do not list is not asked for.
type Demand struct{ MemoryMB, GPUs, Nodes int32 }

// Outage takes a node out of service from Start until End. The jobs on it are killed, and must run again from the beginning.
type Outage struct {
	Node       int32
	Start, End int64
}

// Part is so many shares of a job's request on one node.
type Part struct{ Node, Shares int32 }

// Request is what a job of the given width and demand asks of the nodes.
func (pl *Placement) Request(procs int32, d Demand) Request {
	amounts := Resources{CPU: int64(procs)}
	if _, listed := pl.Nodes[0].Resources[Memory]; listed && d.MemoryMB > 0 {
		amounts[Memory] = int64(max(d.MemoryMB, procs))
	}
	if _, listed := pl.Nodes[0].Resources[GPU]; listed && d.GPUs > 0 {
		amounts[GPU] = int64(d.GPUs)
	}
	if d.Nodes <= 0 {
		return Request{Total: amounts}
	}
	for name, amount := range amounts {
		amounts[name] = (amount + int64(d.Nodes) - 1) / int64(d.Nodes)
	}
	return Request{NodeCount: int(d.Nodes), PerNode: amounts}
}

// Fits reports whether one cluster, when it is empty, can hold a job.
func (pl *Placement) Fits(procs int32, d Demand) bool {
	return pl.holds(new(pl.Request(procs, d)))
}

func (pl *Placement) holds(request *Request) bool {
	held := map[string]int64{}
	each, count := request.Shares()
	return slices.ContainsFunc(pl.Nodes, func(node Node) bool {
		if !suits(&node, &node, request) {
			return false
		}
		room := count
		if request.NodeCount > 0 {
			room = 1
		}
		for name, amount := range each {
			room = min(room, node.Resources[name]/amount)
		}
		held[node.Cluster] += room
		return held[node.Cluster] >= count
	})
}

// ClusterOfNodes returns the index of each node's cluster, or -1.
func (p *Problem) ClusterOfNodes() []int32 {
	clusters := make([]int32, len(p.Placement.Nodes))
	for i, node := range p.Placement.Nodes {
		clusters[i] = int32(slices.IndexFunc(p.Clusters, func(c Cluster) bool { return c.Name == node.Cluster && c.Speed == node.Speed }))
	}
	return clusters
}

func (pl *Placement) validate(p *Problem) error {
	if len(pl.Nodes) == 0 || len(pl.Demands) != p.Jobs.Len() {
		return errors.New("a placement needs nodes, and a demand for each job")
	}
	if i := slices.Index(p.ClusterOfNodes(), -1); i >= 0 {
		return fmt.Errorf("node %q matches no cluster in name and speed", pl.Nodes[i].Name)
	}
	for _, o := range pl.Outages {
		if o.Node < 0 || int(o.Node) >= len(pl.Nodes) || o.Start >= o.End || o.Start < -MaxTime || o.End > 2*MaxTime {
			return fmt.Errorf("the outage of node %d from %d to %d is out of range", o.Node, o.Start, o.End)
		}
	}
	return nil
}

// checkPlacement holds each slice to its request, its partitions and limits, the outages and the nodes' capacity.
func checkPlacement(p *Problem, s *Schedule) error {
	pl, clusters := p.Placement, p.ClusterOfNodes()
	nodes, outages := newLoads(pl.Nodes), make([][]Outage, len(pl.Nodes))
	for _, o := range pl.Outages {
		outages[o.Node] = append(outages[o.Node], o)
	}
	limits := newLimitLoads(p.Limits())
	lastSlice := make([]int, len(pl.Nodes)) // counted from 1
	for i, job := range s.Job {
		request := p.Request(int(job))
		each, lack := request.Shares()
		if len(request.Limits) > 0 {
			total := Resources{}
			for name, amount := range each {
				total[name] = amount * lack
			}
			limits.add(&stay{start: s.Start[i], end: s.End[i]}, total, request.Limits)
		}
		struck, stay := false, nodes.newStay(s.Start[i], s.End[i], each, false)
		for _, part := range s.Parts[i] {
			if part.Node < 0 || int(part.Node) >= len(pl.Nodes) || clusters[part.Node] != s.Cluster[i] || lastSlice[part.Node] == i+1 ||
				part.Shares < 1 || part.Shares > 1 && request.NodeCount > 0 {
				return fmt.Errorf("job %s has a node twice, outside its cluster, or with the wrong shares", p.Jobs.ID[job])
			}
			if node := &pl.Nodes[part.Node]; len(request.Partitions) > 0 && !suits(node, node, &request) {
				return fmt.Errorf("job %s runs on node %q, outside its partition", p.Jobs.ID[job], node.Name)
			}
			for _, o := range outages[part.Node] {
				struck = struck || o.Start == s.End[i]
				if o.Start < s.End[i] && s.Start[i] < o.End {
					return fmt.Errorf("job %s runs on node %q while it is down", p.Jobs.ID[job], pl.Nodes[part.Node].Name)
				}
			}
			nodes.add(part.Node, stay, part.Shares)
			lack, lastSlice[part.Node] = lack-int64(part.Shares), i+1
		}
		if lack != 0 || s.Killed[i] && !struck {
			return fmt.Errorf("job %s does not get what it asks for at %d, or is killed by no outage", p.Jobs.ID[job], s.Start[i])
		}
	}
	return cmp.Or(nodes.check(), limits.check())
}
