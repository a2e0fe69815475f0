package sim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/policy"
)

// nodes adds placement and outages to the grid. It stands between the event loop and the policy, so that the loop
// need not know of either. It leaves the nodes' capacity to batch.Check.
type nodes struct {
	policy.NodePolicy
	*batch.Placement
	grid      *grid
	numbers   map[string]int32
	clusterOf []int32
	jobsOn    []map[int32]bool
	sliceOf   map[int32]int  // of running jobs
	changes   []change       // to come, by time
	outages   []int          // that hold each node down
	begun     map[int32]bool // jobs that were killed, whose promise is behind them
	requests  map[size]batch.Request
}

type size struct {
	procs  int32
	demand batch.Demand
}

// change is the start of an outage, or for -1 its end.
type change struct {
	time       int64
	node, sign int32
}

func newNodes(g *grid, p *batch.Problem, rule policy.NodePolicy) *nodes {
	n := &nodes{
		NodePolicy: rule, Placement: p.Placement, grid: g, numbers: map[string]int32{}, clusterOf: p.ClusterOfNodes(),
		sliceOf: map[int32]int{}, begun: map[int32]bool{}, requests: map[size]batch.Request{}, outages: make([]int, len(p.Placement.Nodes)),
	}
	for i, node := range n.Nodes {
		n.numbers[node.Name], n.jobsOn = int32(i), append(n.jobsOn, map[int32]bool{})
	}
	for _, o := range n.Outages {
		n.changes = append(n.changes, change{o.Start, o.Node, 1}, change{o.End, o.Node, -1})
	}
	slices.SortStableFunc(n.changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.time, b.time), int(b.sign-a.sign)) })
	return n
}

func (n *nodes) Finish(grid policy.Grid, job policy.Job, cluster int, start int64) error {
	n.vacate(job.ID)
	return n.NodePolicy.Finish(grid, job, cluster, start)
}

func (n *nodes) Submit(grid policy.Grid, job policy.Job) error {
	if err := n.applyOutages(); err != nil {
		return err
	}
	return n.NodePolicy.Submit(grid, job)
}

func (n *nodes) Schedule(grid policy.Grid) error {
	if err := n.applyOutages(); err != nil {
		return err
	}
	if len(n.changes) > 0 {
		grid.WakeAt(n.changes[0].time)
	}
	return n.NodePolicy.Schedule(grid)
}

func (n *nodes) applyOutages() (err error) {
	g := n.grid
	for ; err == nil && len(n.changes) > 0 && n.changes[0].time <= g.now; n.changes = n.changes[1:] {
		c := n.changes[0]
		switch n.outages[c.node] += int(c.sign); {
		case n.outages[c.node] == 0:
			err = n.NodeUp(g, n.Nodes[c.node].Name)
		case n.outages[c.node] == 1 && c.sign > 0:
			var killed []policy.Job
			for _, job := range slices.Sorted(maps.Keys(n.jobsOn[c.node])) {
				s := g.halt(job, waiting)
				g.schedule.End[s.slice], g.schedule.Killed[s.slice] = g.now, true
				n.vacate(job)
				n.begun[job] = true
				killed = append(killed, g.visible(job))
			}
			err = n.NodeDown(g, n.Nodes[c.node].Name, killed)
		}
	}
	return err
}

func (n *nodes) vacate(job int32) {
	for _, part := range n.grid.schedule.Parts[n.sliceOf[job]] {
		delete(n.jobsOn[part.Node], job)
	}
	delete(n.sliceOf, job)
}

func (g *grid) Request(job int32) batch.Request {
	if g.nodes == nil || !g.known(job) {
		g.refuse(job, "asks for the request of", "there are no nodes")
		return batch.Request{}
	}
	n, size := g.nodes, size{g.jobs.Procs[job], g.nodes.Demands[job]}
	request, known := n.requests[size]
	if !known {
		request = n.Request(size.procs, size.demand)
		n.requests[size] = request
	}
	return request
}

func (g *grid) Place(job int32, names []string, shares []int32) {
	n := g.nodes
	if n == nil || len(names) == 0 || shares != nil && len(shares) != len(names) {
		g.refuse(job, "places", "there are no nodes, or their shares are missing")
		return
	}
	parts := make([]batch.Part, len(names))
	for i, name := range names {
		node, known := n.numbers[name]
		if !known || n.outages[node] > 0 {
			g.refuse(job, "places", "node "+name+" is unknown or down")
			return
		}
		if parts[i] = (batch.Part{Node: node, Shares: 1}); shares != nil {
			parts[i].Shares = shares[i]
		}
	}
	if g.start(job, int(n.clusterOf[parts[0].Node])); g.err != nil {
		return
	}
	s := g.schedule
	s.Parts, s.Killed, n.sliceOf[job] = append(s.Parts, parts), append(s.Killed, false), s.Len()-1
	for _, part := range parts {
		n.jobsOn[part.Node][job] = true
	}
}

func (g *grid) Withdraw(job int32) {
	if g.nodes == nil || len(g.nodes.Outages) == 0 || !g.known(job) {
		g.refuse(job, "withdraws the promise of", "there are no outages")
	} else if !g.nodes.begun[job] && g.schedule.PromiseOf(job) != batch.NoPromise {
		g.schedule.Promise[job] = batch.NoPromise
		g.schedule.Withdrawn++
	}
}
