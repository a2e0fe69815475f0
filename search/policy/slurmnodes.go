package policy

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/batch"
)

// slurmNodes places jobs as Slurm's backfill does: a job that waits reserves its nodes whole, however little of them it needs.
type slurmNodes struct {
	*batch.Scheduler
	described []batch.Node
	nodes     []slurmNode
	cpus      int64
	groups    map[string][]*nodeGroup // by the partitions, one for each cluster
	shapes    map[slurmShapeKey]*slurmShape
	touched   []int32   // the nodes that are reserved or blocked
	pass      int       // counts the changes that may make room
	changes   heap.Heap // in the shares of a job that could start
	offers    []nodeRoom
}

type slurmNode struct {
	free     amounts
	tenants  []nodeHolder // by their ends
	reserved []period     // by their starts
	taken    int64        // the start of its first reservation
	down     bool
}

type nodeHolder struct {
	job     *slurmJob
	amounts amounts
}

type period struct{ from, until int64 }

// nodeGroup is the nodes of one cluster in some partitions.
type nodeGroup struct {
	cluster   batch.Cluster
	nodes     []int32
	blockedIn int // pass
}

type slurmShapeKey struct {
	each       amounts
	count      int64
	spreads    bool
	partitions string
}

// slurmShape is a request. Within a pass room only shrinks, so what has failed for one estimate fails for any longer.
type slurmShape struct {
	slurmShapeKey
	groups            []*nodeGroup
	pass              int
	noStart, noWindow int32 // the least estimates that have failed
}

// nodeRoom is a node's room for a job.
type nodeRoom struct {
	batch.Part
	cpus int64
}

func newSlurmNodes(described []batch.Node, s *batch.Scheduler) *slurmNodes {
	n := &slurmNodes{Scheduler: s, described: described, groups: map[string][]*nodeGroup{}, shapes: map[slurmShapeKey]*slurmShape{}, pass: 1}
	for _, node := range described {
		n.nodes, n.cpus = append(n.nodes, slurmNode{free: amountsOf(node.Resources), taken: math.MaxInt64}), n.cpus+node.Resources[batch.CPU]
	}
	return n
}

func (n *slurmNodes) setDown(name string, down bool) {
	n.nodes[slices.IndexFunc(n.described, func(node batch.Node) bool { return node.Name == name })].down = down
	n.pass++
}

func (n *slurmNodes) admit(grid Grid, j *slurmJob) error {
	request := grid.Request(j.ID)
	each, count := request.Shares()
	key := slurmShapeKey{amountsOf(each), count, request.Spreads(), strings.Join(request.Partitions, ",")}
	if n.shapes[key] == nil {
		n.shapes[key] = &slurmShape{slurmShapeKey: key, groups: n.groupsOf(key.partitions, request.Partitions)}
	}
	j.shape = n.shapes[key]
	if len(j.shape.groups) == 0 {
		return errors.New("no node is in its partition")
	}
	j.total.add(key.each, count)
	j.size = float64(j.total[0]) / float64(n.cpus)
	if !key.spreads {
		j.size = (j.size + float64(count)/float64(len(n.nodes))) / 2
	}
	return nil
}

func (n *slurmNodes) groupsOf(key string, partitions []string) []*nodeGroup {
	groups, known := n.groups[key]
	for i := 0; i < len(n.described) && !known; i++ {
		node := &n.described[i]
		if len(partitions) > 0 && !slices.ContainsFunc(partitions, func(p string) bool { return slices.Contains(node.Partitions, p) }) {
			continue
		}
		at := slices.IndexFunc(groups, func(g *nodeGroup) bool { return g.cluster.Name == node.Cluster })
		if at < 0 {
			at, groups = len(groups), append(groups, &nodeGroup{cluster: batch.Cluster{Name: node.Cluster, Speed: cmp.Or(node.Speed, 1)}})
		}
		groups[at].nodes = append(groups[at].nodes, int32(i))
	}
	n.groups[key] = groups
	return groups
}

func (n *slurmNodes) shapeOf(j *slurmJob) *slurmShape {
	if s := j.shape; s.pass != n.pass {
		s.pass, s.noStart, s.noWindow = n.pass, math.MaxInt32, math.MaxInt32
	}
	return j.shape
}

// most is how many shares one node may hold.
func (s *slurmShape) most() int64 {
	if s.spreads {
		return s.count
	}
	return 1
}

// at returns what is free on a node for a job that would run through a period. Only a later start counts on jobs to end.
func (node *slurmNode) at(run period, now int64) (free amounts) {
	if node.down || node.taken < run.until && slices.ContainsFunc(node.reserved, func(r period) bool { return r.from < run.until && run.from < r.until }) {
		return amounts{}
	}
	free = node.free
	for i := 0; run.from > now && i < len(node.tenants) && node.tenants[i].job.end <= run.from; i++ {
		free.add(node.tenants[i].amounts, 1)
	}
	return free
}

// gather lists the offers of a group's nodes, and reports whether they are enough.
func (n *slurmNodes) gather(s *slurmShape, g *nodeGroup, run period, now int64) bool {
	lack := s.count
	n.offers = n.offers[:0]
	for _, number := range g.nodes {
		node := &n.nodes[number]
		if run.from == now && node.free[0] < s.each[0] {
			continue
		}
		free := node.at(run, now)
		if shares := free.holds(s.each, s.most()); shares > 0 {
			n.offers, lack = append(n.offers, nodeRoom{batch.Part{Node: number, Shares: int32(shares)}, free[0]}), lack-shares
		}
	}
	return lack <= 0
}

// pick takes offers in order, until one node can take the rest. That is then the one with the fewest free CPUs.
func (n *slurmNodes) pick(s *slurmShape) (parts []batch.Part) {
	for i, lack := 0, int32(s.count); lack > 0; i++ {
		best := n.offers[i]
		for k := i + 1; k < len(n.offers) && (i == 0 || best.Shares >= lack); k++ {
			if o := n.offers[k]; o.Shares >= lack && (best.Shares < lack || o.cpus < best.cpus) {
				best = o
			}
		}
		best.Shares = min(best.Shares, lack)
		parts, lack = append(parts, best.Part), lack-best.Shares
	}
	return parts
}

// fits leaves the offers of the first cluster that has room.
func (n *slurmNodes) fits(j *slurmJob, now int64) bool {
	s := n.shapeOf(j)
	if j.Estimate >= s.noStart {
		return false
	}
	for _, g := range s.groups {
		j.end = now + g.cluster.Duration(j.Estimate)
		if g.blockedIn != n.pass && n.gather(s, g, period{now, j.end}, now) {
			return true
		}
	}
	s.noStart = j.Estimate
	return false
}

func (n *slurmNodes) start(grid Grid, j *slurmJob) {
	j.parts = n.pick(j.shape)
	names, shares := make([]string, len(j.parts)), make([]int32, len(j.parts))
	for i, part := range j.parts {
		node, t := &n.nodes[part.Node], nodeHolder{job: j}
		t.amounts.add(j.shape.each, int64(part.Shares))
		node.free.add(t.amounts, -1)
		at, _ := slices.BinarySearchFunc(node.tenants, j.end, func(t nodeHolder, end int64) int { return cmp.Compare(t.job.end, end) })
		node.tenants = slices.Insert(node.tenants, at, t)
		names[i], shares[i] = n.described[part.Node].Name, part.Shares
	}
	grid.Place(j.ID, names, shares)
}

func (n *slurmNodes) finish(j *slurmJob, _ int64) {
	for _, part := range j.parts {
		node := &n.nodes[part.Node]
		node.free.add(j.shape.each, int64(part.Shares))
		node.tenants = slices.DeleteFunc(node.tenants, func(t nodeHolder) bool { return t.job == j })
	}
	n.pass++
}

func (n *slurmNodes) reserve(j *slurmJob, now int64) {
	s := n.shapeOf(j)
	if j.Estimate >= s.noWindow {
		return
	}
	var group *nodeGroup
	start := now + n.Window + 1
	for _, g := range s.groups {
		if earliest := n.earliest(s, g, g.cluster.Duration(j.Estimate), now); earliest < start {
			group, start = g, earliest
		}
	}
	if group == nil {
		s.noWindow = j.Estimate
		return
	}
	run := period{start, start + group.cluster.Duration(j.Estimate)}
	n.gather(s, group, run, now)
	for _, part := range n.pick(s) {
		n.take(part.Node, period{max(n.round(run.from), now+1), max(n.round(run.until), now+2)})
	}
}

func (n *slurmNodes) round(time int64) int64 { return time - time%n.Resolution }

// earliest sweeps over the times, within the window, at which a node's room for a job changes.
func (n *slurmNodes) earliest(s *slurmShape, g *nodeGroup, duration, now int64) int64 {
	n.changes = n.changes[:0]
	for _, number := range g.nodes {
		if node := &n.nodes[number]; !node.down {
			n.listChanges(node, s, duration, period{now + 1, now + n.Window + 1})
		}
	}
	for room := int64(0); len(n.changes) > 0; {
		change := n.changes.Pop()
		room += int64(change.Item)
		if room >= s.count {
			return change.Key >> 1
		}
	}
	return math.MaxInt64
}

// listChanges adds the steps in the shares that could start on a node: as its jobs end, and on either side of a reservation.
func (n *slurmNodes) listChanges(node *slurmNode, s *slurmShape, duration int64, window period) {
	free, tenants, reserved, before := node.free, node.tenants, node.reserved, int64(0)
	for time := window.from; time < window.until; {
		for len(reserved) > 0 && reserved[0].from < time+duration {
			if reserved[0].until > time {
				n.addChange(time, -before)
				time, before = reserved[0].until, 0
			}
			reserved = reserved[1:]
		}
		if time >= window.until {
			return
		}
		for ; len(tenants) > 0 && tenants[0].job.end <= time; tenants = tenants[1:] {
			free.add(tenants[0].amounts, 1)
		}
		shares := free.holds(s.each, s.most())
		n.addChange(time, shares-before)
		time, before = window.until, shares
		if len(tenants) > 0 && shares < s.most() {
			time = tenants[0].job.end
		}
		if len(reserved) > 0 && shares > 0 {
			time = min(time, reserved[0].from-duration+1)
		}
	}
}

// addChange keys a change so that losses come before the gains of the same time.
func (n *slurmNodes) addChange(time, shares int64) {
	if shares > 0 {
		n.changes.Push(time<<1|1, int32(shares))
	} else if shares < 0 {
		n.changes.Push(time<<1, int32(shares))
	}
}

func (n *slurmNodes) take(number int32, p period) {
	node := &n.nodes[number]
	if len(node.reserved) == 0 {
		n.touched = append(n.touched, number)
	}
	at, _ := slices.BinarySearchFunc(node.reserved, p.from, func(r period, from int64) int { return cmp.Compare(r.from, from) })
	node.reserved, node.taken = slices.Insert(node.reserved, at, p), min(node.taken, p.from)
}

func (n *slurmNodes) block(j *slurmJob) bool {
	if j.shape.partitions == "" {
		return false
	}
	for _, g := range j.shape.groups {
		for i := 0; i < len(g.nodes) && g.blockedIn != n.pass; i++ {
			n.take(g.nodes[i], period{math.MinInt64, math.MaxInt64})
		}
		g.blockedIn = n.pass
	}
	return len(n.touched) < len(n.nodes)
}

func (n *slurmNodes) clear() {
	for _, number := range n.touched {
		n.nodes[number].reserved, n.nodes[number].taken = n.nodes[number].reserved[:0], math.MaxInt64
	}
	n.touched, n.pass = n.touched[:0], n.pass+1
}
