// Package smooth anneals shop schedules of any size under any objective, at a constant cost for each move.
//
// It replaces the maximum in a longest path by a soft one, so that every path counts by the exponential of its length.
// Each job's end then pulls on its paths as hard as the objective depends on it, and the pull of all jobs adds up in
// one tail for each operation. A sweep passes through time with fresh heads behind it and the last sweep's tails ahead,
// and so knows at each operation what a move there does to the sum over all paths. The next sweep runs backwards.
//
// The paths know precedence and setups. Calendars only slow their machines evenly, and second resources are left out; but
// the costs, and the tardiness that sets each pull, are those of the true times.
package smooth

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/serial"
	"github.com/gridsched/gridsched/schedule/shop"
)

// vertex is an operation, or the end of a machine, as seen from one end of time.
type vertex struct {
	ready   int64 // the soft length of the paths that arrive by its job
	reach   int64 // and of all, its own duration included
	key     int64 // orders the next sweep
	machine int32 // its neighbour towards that end
	waiting int32 // how many of the operations that it follows are not swept yet; swept once it is itself
}

const swept = -1

// direction is the graph as seen from one end of time. Its vertices are the operations, and then the ends of the machines.
type direction struct {
	vertices []vertex
	blank    []vertex // the vertices as a sweep begins, but for their links
	onward   *graph.Arcs
	backward bool
}

// operation is an operation on its present machine.
type operation struct {
	duration int64 // in the graph's units
	kept     int32 // the logarithm of 1 - exp(-duration)
	machine  int32
}

// setupClass is what setups know of an operation, or of the end of a machine.
type setupClass struct {
	setup  int64
	family int32
}

// Graph is one solution under change. It serves one goroutine at a time.
type Graph struct {
	_ cpu.Pad
	*graph.Shop
	heads, tails direction
	tasks        []operation
	takes        []int64      // each operation's duration in the shop's units
	scale        float64      // the graph's units in one of the shop's
	setupClasses []setupClass // by vertex, if there are setups
	slowness     []float64    // of each machine: the time that passes for each unit in which it is open
	meanSlowness float64
	decoder      *serial.Decoder // if the shop is Timed
	forward      graph.Solution  // its scratch
	noise        int64           // times one
	randomBits   uint64

	order, emitted []int32 // of the next sweep; of the last, reversed
	buckets        []int32
	lasts          []int32 // of each machine, the last vertex that the sweep has passed

	pulls     []int64 // the logarithm of each job's weight
	tie, firm int64   // that of the makespan's, and of a deadline's
	starts    []int64 // scratch of time
	free      []int64
	ends      []int64
	_         cpu.Pad
}

// New returns a graph that awaits Load. It needs a decoder if the shop is Timed.
func New(s *graph.Shop, decoder *serial.Decoder) *Graph {
	n := s.Len()
	g := &Graph{
		Shop: s, tasks: make([]operation, n), takes: make([]int64, n), order: make([]int32, n), emitted: make([]int32, n),
		buckets: make([]int32, n/2+2), lasts: make([]int32, s.Machines()),
		starts: make([]int64, n), free: make([]int64, s.Machines()), ends: slices.Clone(s.Release),
	}
	newSide := func(back, onward *graph.Arcs) direction {
		d := direction{make([]vertex, n+s.Machines()), make([]vertex, n), onward, onward == &s.Before}
		for op := range int32(n) {
			d.blank[op] = vertex{ready: never, key: math.MaxInt64, waiting: int32(len(back.Of(op)))}
		}
		for end := n; end < len(d.vertices); end++ {
			d.vertices[end] = vertex{reach: never, key: math.MaxInt64, waiting: swept}
		}
		return d
	}
	g.heads, g.tails = newSide(&s.Before, &s.After), newSide(&s.After, &s.Before)
	g.setSlowness()
	if s.Timed {
		g.decoder, g.ends, g.forward = decoder, decoder.Ends, graph.Solution{Order: make([]int32, n), Machine: make([]int32, n)}
	}
	if s.Problem().HasSetups() {
		g.setupClasses = slices.Repeat([]setupClass{{family: shop.NoFamily}}, n+s.Machines())
	}
	lightest := int64(shop.MaxWeight)
	for _, weight := range s.Weight {
		pull := int64(never)
		if weight > 0 {
			pull, lightest = logarithm(float64(weight)), min(lightest, weight)
		}
		g.pulls = append(g.pulls, pull)
	}
	g.tie, g.firm = logarithm(tieWeight*float64(lightest)), logarithm(firmWeight*float64(max(1, slices.Max(s.Weight))))
	if s.Objective == shop.Makespan {
		g.tie = 0
	}
	return g
}

// tieWeight is the pull of the makespan where it only breaks ties, beside that of the lightest job.
const tieWeight = 0.02

// firmWeight is the pull of a deadline or a fixed start, beside that of the heaviest job.
const firmWeight = 30

func (g *Graph) setSlowness() {
	var work float64
	for op, least := range g.Least {
		work += float64(least) / float64(len(g.Choices(int32(op))))
	}
	// Calendars are judged over the time that the busiest machines would take if they were open a quarter of it.
	const usualSlowness = 4
	const mostSlowness = 20 // keeps a machine that is closed for all of that time from outweighing the rest
	p := g.Problem()
	span := max(p.Week, int64(usualSlowness*max(work/float64(g.Machines()), float64(slices.Max(g.Tail)+g.Typical))))
	for m := range int32(g.Machines()) {
		hours := g.MachineHours(m)
		open := max(span/mostSlowness, 1, hours.Open(p.Now+span)-hours.Open(p.Now))
		g.slowness = append(g.slowness, float64(span)/float64(open))
		g.meanSlowness += g.slowness[m] / float64(g.Machines())
	}
}

// Heat says how freely a graph moves.
type Heat struct {
	// Softness is the time by which a path must be shorter than another to count e times less, over the mean duration.
	Softness float64
	// Noise is the spread of the logarithm by which the paths that a move lengthens may outweigh those that it shortens.
	Noise float64
}

// Load replaces the graph's solution, its heat and its random bits. It takes as long as a Sweep.
func (g *Graph) Load(s graph.Solution, heat Heat, luck uint64) {
	const longest = 1 << 40 // of the graph's times
	g.scale = min(one/float64(heat.Softness*g.meanSlowness*float64(g.Typical)), longest/float64(g.Horizon()))
	g.noise, g.randomBits = int64(heat.Noise*one), luck
	for op := range int32(g.Len()) {
		if op == g.First[g.Job[op]] || g.Timed && (g.Fixed(op) != shop.Unplanned || g.Fixed(op-1) != shop.Unplanned) {
			g.heads.blank[op].ready = g.scaled(g.Earliest(op))
		}
	}
	g.rewind()
	copy(g.order, s.Order)
	for _, op := range s.Order {
		m := s.Machine[op]
		if g.decoder != nil {
			m = g.decoder.Machine(op, m)
		}
		g.assign(op, m, g.Choice(op, m))
		link(g.heads.vertices, g.tails.vertices, g.lasts[m], op)
		g.lasts[m] = op
	}
	for m, last := range g.lasts {
		link(g.heads.vertices, g.tails.vertices, last, int32(g.Len()+m))
	}
	g.follow(&g.heads)
	g.time()
	g.pull()
	g.follow(&g.tails)
}

// Sweep goes forward through the schedule and back. If the solution in between costs no more than best, it replaces
// that. It returns that solution's cost.
func (g *Graph) Sweep(best *graph.Solution) int64 {
	g.sweep(&g.heads, &g.tails)
	cost := g.time()
	if cost <= best.Cost {
		g.Store(best)
		slices.Reverse(best.Order)
		best.Cost = cost
	}
	g.pull()
	g.sweep(&g.tails, &g.heads)
	return cost
}

// Store copies the graph's solution to s, which must have room for it. It leaves the cost alone.
func (g *Graph) Store(s *graph.Solution) {
	copy(s.Order, g.order)
	for op := range g.tasks {
		s.Machine[op] = g.tasks[op].machine
	}
}

func (g *Graph) scaled(time int64) int64 { return int64(float64(time) * g.scale) }

// scaledOn is the time that some open time takes on a machine.
func (g *Graph) scaledOn(machine int32, open int64) int64 {
	return int64(float64(float64(open)*g.slowness[machine]) * g.scale)
}

func (g *Graph) assign(op, machine int32, c *graph.Choice) {
	duration := g.scaledOn(machine, c.Duration)
	g.tasks[op], g.takes[op] = operation{duration, int32(differences.at(duration)), machine}, c.Duration
	if g.setupClasses != nil {
		g.setupClasses[op] = setupClass{c.Setup, c.Family}
	}
}

func link(in, out []vertex, first, second int32) {
	out[first].machine, in[second].machine = second, first
}

func (g *Graph) rewind() {
	for m := range g.lasts {
		g.lasts[m] = int32(g.Len() + m)
	}
}

// time finds the true ends of the jobs, and their cost, while the order runs backwards.
func (g *Graph) time() int64 {
	if g.decoder != nil {
		g.Store(&g.forward)
		slices.Reverse(g.forward.Order)
		return g.decoder.Decode(g.forward)
	}
	clear(g.free)
	starts, free, after := g.starts, g.free, &g.After
	clear(starts)
	for j, release := range g.Release {
		if g.First[j] < g.First[j+1] {
			starts[g.First[j]] = release
		}
	}
	for _, op := range slices.Backward(g.order) {
		m := g.tasks[op].machine
		starts[op] = max(starts[op], free[m])
		end := starts[op] + g.takes[op]
		free[m] = end
		for _, next := range after.Of(op) {
			starts[next] = max(starts[next], end)
		}
	}
	for j := range g.ends {
		if last := g.First[j+1] - 1; last >= g.First[j] {
			g.ends[j] = starts[last] + g.takes[last]
		}
	}
	return g.Cost(g.ends)
}
