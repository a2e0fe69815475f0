package sim

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/policy"
)

// nodeLayer adds placement and outages to the grid. It stands between the event loop and the policy, so that the loop
// need not know of either. It leaves the nodes' capacity to batch.Check.
type nodeLayer struct {
	policy.NodePolicy
	*batch.Placement
	grid      *grid
	numbers   map[string]int32
	clusterOf []int32
	spare     []batch.Part   // room for the parts of jobs to come
	changes   []outageEvent  // to come, by time
	outages   []int          // that hold each node down
	begun     map[int32]bool // jobs that were killed, whose promise is behind them
	requests  map[jobShape]batch.Request
}

type jobShape struct {
	procs  int32
	demand batch.Demand
	rule   *batch.Rule
}

// outageEvent is the start of an outage, or for -1 its end.
type outageEvent struct {
	time       int64
	node, sign int32
}

func newNodes(g *grid, p *batch.Problem, rule policy.NodePolicy) *nodeLayer {
	n := &nodeLayer{
		NodePolicy: rule, Placement: p.Placement, grid: g, numbers: map[string]int32{}, clusterOf: p.ClusterOfNodes(),
		begun: map[int32]bool{}, requests: map[jobShape]batch.Request{}, outages: make([]int, len(p.Placement.Nodes)),
	}
	for i, node := range n.Nodes {
		n.numbers[node.Name] = int32(i)
	}
	for _, o := range n.Outages {
		n.changes = append(n.changes, outageEvent{o.Start, o.Node, 1}, outageEvent{o.End, o.Node, -1})
	}
	slices.SortStableFunc(n.changes, func(a, b outageEvent) int { return cmp.Or(cmp.Compare(a.time, b.time), int(b.sign-a.sign)) })
	return n
}

func (n *nodeLayer) Submit(grid policy.Grid, job policy.Job) error {
	if err := n.applyOutages(); err != nil {
		return err
	}
	return n.NodePolicy.Submit(grid, job)
}

func (n *nodeLayer) Schedule(grid policy.Grid) error {
	if err := n.applyOutages(); err != nil {
		return err
	}
	if len(n.changes) > 0 {
		grid.WakeAt(n.changes[0].time)
	}
	return n.NodePolicy.Schedule(grid)
}

func (n *nodeLayer) applyOutages() (err error) {
	g := n.grid
	for ; err == nil && len(n.changes) > 0 && n.changes[0].time <= g.now; n.changes = n.changes[1:] {
		c := n.changes[0]
		n.outages[c.node] += int(c.sign)
		switch {
		case n.outages[c.node] == 0:
			err = n.NodeUp(g, n.Nodes[c.node].Name)
		case n.outages[c.node] == 1 && c.sign > 0:
			var killed []policy.Job
			for _, job := range n.jobsOn(c.node) {
				s := g.halt(job, waiting)
				g.schedule.End[s.slice], g.schedule.Killed[s.slice] = g.now, true
				n.begun[job] = true
				killed = append(killed, g.visible(job))
			}
			err = n.NodeDown(g, n.Nodes[c.node].Name, killed)
		}
	}
	return err
}

// jobsOn returns the jobs that run on a node, in order.
func (n *nodeLayer) jobsOn(node int32) (jobs []int32) {
	g := n.grid
	for at, s := range g.running.leaves {
		running := g.known(s.job) && g.state[s.job] == int32(at)+1 // a vacant leaf holds the number of another
		if running && slices.ContainsFunc(g.schedule.Parts[s.slice], func(part batch.Part) bool { return part.Node == node }) {
			jobs = append(jobs, s.job)
		}
	}
	slices.Sort(jobs)
	return jobs
}

// number looks a node up. A job's nodes mostly follow each other.
func (n *nodeLayer) number(name string, previous int32) (node int32, known bool) {
	if next := previous + 1; int(next) < len(n.Nodes) && n.Nodes[next].Name == name {
		return next, true
	}
	node, known = n.numbers[name]
	return node, known
}

func (g *grid) Request(job int32) batch.Request {
	if g.nodes == nil || !g.known(job) {
		g.refuse(job, "asks for the request of", "there are no nodes")
		return batch.Request{}
	}
	n, size := g.nodes, jobShape{g.jobs.Procs[job], g.nodes.Demands[job], g.problem.Rule(int(job))}
	request, known := n.requests[size]
	if !known {
		request = g.problem.Request(int(job))
		n.requests[size] = request
	}
	return request
}

func (g *grid) Place(job int32, names []string, shares []int32) {
	const partsAtOnce = 4096 // more take fewer allocations, and leave more unused at the end
	n := g.nodes
	if n == nil || len(names) == 0 || shares != nil && len(shares) != len(names) {
		g.refuse(job, "places", "there are no nodes, or their shares are missing")
		return
	}
	if len(n.spare) < len(names) {
		n.spare = make([]batch.Part, max(len(names), partsAtOnce))
	}
	parts := n.spare[:len(names):len(names)]
	n.spare = n.spare[len(names):]
	for i, name := range names {
		node, known := n.number(name, parts[max(i-1, 0)].Node)
		if !known || n.outages[node] > 0 {
			g.refuse(job, "places", "node "+name+" is unknown or down")
			return
		}
		parts[i] = (batch.Part{Node: node, Shares: 1})
		if shares != nil {
			parts[i].Shares = shares[i]
		}
	}
	g.start(job, int(n.clusterOf[parts[0].Node]))
	if g.err != nil {
		return
	}
	s := g.schedule
	s.Parts, s.Killed = append(s.Parts, parts), append(s.Killed, false)
}
