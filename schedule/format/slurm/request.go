package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/batch"
)

// shapeKey is all that a waiting job's request follows from.
type shapeKey struct {
	ask
	detail
	partitions string
	confined   *reservation
	floating   string // marks the reservations that always lie less than its time limit ahead
}

// shape is a request, and the nodes that it may use.
type shape struct {
	batch.Request
	nodes  []int
	spread *batch.Request // what it may be, if the listing does not say whether its CPUs must share nodes
	fault  string

	tested, fitsNow bool
}

// nodesOf lists the nodes of some partitions.
func (b *builder) nodesOf(partitions []string) (numbers []int) {
	for _, name := range partitions {
		if p := b.Partitions[name]; p != nil && len(partitions) == 1 {
			return p.Nodes
		} else if p != nil {
			numbers = append(numbers, p.Nodes...)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func (b *builder) shapeOf(key *shapeKey) *shape {
	if b.shapes[*key] == nil {
		var p parser
		s := &shape{Partitions: strings.Split(key.partitions, ","), On: p.expand(key.required), Avoid: p.expand(key.excluded)}
		b.choose(s, key)
		b.size(s, key, &p)
		if err := cmp.Or(p.err, s.Validate()); err != nil {
			s.Request, s.fault = batch.Request{Exclusive: true}, "its request was not understood: "+strings.SplitN(err.Error(), ";", 2)[0]
		}
		b.shapes[*key] = s
	}
	return b.shapes[*key]
}

// choose narrows a job's nodes. Each condition becomes a feature of those that meet it.
func (b *builder) choose(s *shape, key *shapeKey) {
	if key.features != "" {
		s.Features = append(s.Features, b.mark(key.features, func(number int) bool { return satisfies(b.nodes[number].features, key.features) }))
	}
	if r := key.confined; r != nil && len(r.nodes) > 0 && !r.has("ANY_NODES") {
		s.Features = append(s.Features, b.mark("in reservation "+r.name, func(number int) bool { return slices.Contains(r.nodes, number) }))
	}
	for i, floats := range key.floating {
		if r := &b.reservations[i]; floats == '1' {
			s.Features = append(s.Features, b.mark("clear of the floating reservation "+r.name, func(number int) bool { return !slices.Contains(r.nodes, number) }))
		}
	}
	s.Avoid = slices.DeleteFunc(s.Avoid, func(name string) bool { _, known := b.numbers[name]; return !known })
	s.nodes = b.nodesOf(s.Partitions)
	if len(s.Features)+len(s.Avoid) > 0 {
		s.nodes = slices.DeleteFunc(slices.Clone(s.nodes), func(number int) bool {
			n := &b.Snapshot.Nodes[number]
			return slices.Contains(s.Avoid, n.Name) || slices.ContainsFunc(s.Features, func(feature string) bool { return !slices.Contains(n.Features, feature) })
		})
	}
	s.Exclusive = slices.Contains([]string{"NO", "USER", "MCS"}, key.sharing) || b.Setting("SelectType") == "select/linear" ||
		!slices.ContainsFunc(s.Partitions, func(name string) bool { return b.Partitions[name] == nil || !b.Partitions[name].exclusive })
}

// eligibleNodes sums up the nodes that a job may use.
type eligibleNodes struct {
	largest     batch.Resources
	leastMemory int64
	grain       int64 // the fewest CPUs that Slurm hands out on any of them: a core, or a socket
	threads     int64
}

func (b *builder) layoutOf(s *shape) *eligibleNodes {
	key := fmt.Sprint(s.Partitions, s.Features, s.Avoid)
	if b.layouts[key] != nil {
		return b.layouts[key]
	}
	l, bySocket := &eligibleNodes{largest: batch.Resources{}, grain: 1, threads: 1}, strings.Contains(strings.ToLower(b.Setting("SelectTypeParameters")), "cr_socket")
	for i, number := range s.nodes {
		n := &b.nodes[number]
		grain := n.threads
		if bySocket {
			grain *= n.cores
		}
		if i == 0 {
			l.leastMemory, l.grain, l.threads = n.Resources[batch.Memory], grain, n.threads
		}
		l.leastMemory, l.grain, l.threads = min(l.leastMemory, n.Resources[batch.Memory]), min(l.grain, grain), min(l.threads, n.threads)
		raise(l.largest, n.Resources, 1)
	}
	b.layouts[key] = l
	return l
}

// fewestNodes is how many of the largest nodes would hold a total.
func (l *eligibleNodes) fewestNodes(total batch.Resources) (nodes int64) {
	for name, amount := range total {
		if l.largest[name] > 0 {
			nodes = max(nodes, ceil.Div(amount, l.largest[name]))
		}
	}
	return nodes
}

// size sets what a job takes. It is tasks over a range of nodes where every amount grows with the tasks, and otherwise equal
// amounts on as many nodes as Slurm expects.
func (b *builder) size(s *shape, key *shapeKey, p *parser) {
	listed, least := p.resources(key.resources)
	l, total, perNode := b.layoutOf(s), b.onNodes(listed), batch.Resources{}
	raise(perNode, p.generic(key.perNode), 1)
	raise(perNode, p.generic(key.perSocket), 1)
	raise(total, p.generic(key.perJob), 1)
	raise(total, p.generic(key.perTask), key.tasks)
	total[batch.CPU] = max(total[batch.CPU], least, key.tasks*key.cpusPerTask)
	if key.oneThread {
		total[batch.CPU] = max(total[batch.CPU], key.tasks*key.cpusPerTask*l.threads)
	}
	b.sizeMemory(s, key, least, total, perNode)
	for name := range perNode {
		delete(total, name)
	}
	tasks := min(cmp.Or(key.tasks, total[batch.CPU]), total[batch.CPU])
	nodes := max(least, int64(len(s.On)), l.fewestNodes(total))
	if key.tasksPerNode > 0 {
		nodes = max(nodes, ceil.Div(tasks, key.tasksPerNode))
	}
	inShares := len(perNode) == 0 && !s.Exclusive && len(s.On) == 0 && key.tasksPerNode == 0 && tasks > nodes
	for name, amount := range total {
		inShares = inShares && (name == batch.CPU || name == batch.Memory || amount%tasks == 0)
	}
	if !inShares {
		nodes = max(nodes, min(key.likelyNodes, tasks))
	}
	s.NodeCount, s.PerNode = int(min(nodes, batch.MaxNodes)), divide(total, nodes)
	wholeCores(s.PerNode, l.grain, key)
	raise(s.PerNode, perNode, 1)
	if !inShares || key.maxNodes == 1 {
		return
	}
	if each := ceil.Div(total[batch.CPU], tasks); each < l.grain { // several tasks share a core
		tasks = max(ceil.Div(total[batch.CPU], l.grain), least)
	}
	spread := s.Request
	spread.NodeCount, spread.PerNode, spread.Tasks, spread.PerTask = 0, nil, int(min(tasks, batch.MaxAmount)), divide(total, tasks)
	spread.MinNodes, spread.MaxNodes = int(least), int(key.maxNodes)
	if least == 1 {
		spread.MinNodes = 0
	}
	wholeCores(spread.PerTask, l.grain, key)
	s.spread = &spread
	if key.known || nodes > least {
		s.Request, s.spread = spread, nil
	}
}

// sizeMemory tells memory for each node from memory for each CPU, and all of a node's from the amount that Slurm shows for it.
func (b *builder) sizeMemory(s *shape, key *shapeKey, least int64, total, perNode batch.Resources) {
	l, each := b.layoutOf(s), total[batch.Memory]/least
	var large int64
	for i := 0; !key.hasDetail && each == l.largest[batch.Memory] && i < len(s.nodes); i++ {
		if b.nodes[s.nodes[i]].Resources[batch.Memory] == each {
			large++
		}
	}
	switch all := key.memory == "0" || large > 0 && large < least; {
	case each == 0:
	case all && l.leastMemory < l.largest[batch.Memory]:
		s.Exclusive = true
		delete(total, batch.Memory)
	case all:
		perNode[batch.Memory] = l.leastMemory
	case key.memoryByNode:
		perNode[batch.Memory] = each
	}
}

// wholeCores rounds the CPUs up to what Slurm hands out. Memory that is asked for by the CPU grows with them.
func wholeCores(each batch.Resources, grain int64, key *shapeKey) {
	cpus := max(each[batch.CPU], 1)
	each[batch.CPU] = ceil.Div(cpus, grain) * grain
	if each[batch.Memory] > 0 && key.known && !key.memoryByNode && !key.oneThread {
		each[batch.Memory] = int64(min(float64(each[batch.Memory])*float64(each[batch.CPU])/float64(cpus), batch.MaxQuantity))
	}
}

// fits reports whether the jobs that run now leave room for a request at a time.
func (b *builder) fits(r *batch.Request, nodes []int, at int64) bool {
	each, lack := r.Shares()
	for _, number := range nodes {
		room := int64(1)
		if r.Spreads() {
			room = lack
		}
		for name, amount := range each {
			room = min(room, max(0, b.free(number, name, at)-b.reserved(number, name, at))/amount)
		}
		if b.nodes[number].down || r.Exclusive && b.free(number, batch.CPU, at) < b.nodes[number].Resources[batch.CPU] {
			continue
		}
		lack -= room
		if lack <= 0 {
			return true
		}
	}
	return false
}

// reserved is what reservations of some cores hold of a node's resource at a time.
func (b *builder) reserved(number int, name string, at int64) (amount int64) {
	for i := 0; i < len(b.reservations) && name == batch.CPU; i++ {
		if r := &b.reservations[i]; r.start <= at && at < r.end {
			amount += r.cpus[number]
		}
	}
	return amount
}

func (b *builder) fitsNow(s *shape) bool {
	if !s.tested {
		s.tested, s.fitsNow = true, b.fits(&s.Request, s.nodes, b.now)
	}
	return s.fitsNow
}
