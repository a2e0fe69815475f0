// Package greedy has the six classic heuristics that map independent tasks to machines. Each gives the assignment of
// its textbook loop, with ties to the lowest task and then the lowest machine, without that loop's cost.
package greedy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/radix"
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
)

// Heuristic names one of the six.
type Heuristic string

// The heuristics. The first three take the tasks in order, and the others choose the next from all that are left.
const (
	OLB       Heuristic = "olb"       // the machine that is free first
	MET       Heuristic = "met"       // the machine on which the task is shortest
	MCT       Heuristic = "mct"       // the machine on which it ends first
	MinMin    Heuristic = "minmin"    // the task that can end first
	MaxMin    Heuristic = "maxmin"    // the task whose first possible end is last
	Sufferage Heuristic = "sufferage" // the task that would lose most on its second best machine
)

// Names lists the heuristics.
func Names() []string {
	return []string{string(MinMin), string(MaxMin), string(Sufferage), string(MCT), string(MET), string(OLB)}
}

// Result is the machine of each task.
type Result struct {
	search.Result
	Machine []int32
}

// Solve maps the tasks. If the time or the context ends first, those that are left are placed by MCT or,
// if they have sizes and that would take long, packed largest first.
func Solve(ctx context.Context, p *tasks.Problem, h Heuristic, options search.Options) (Result, error) {
	run := engine.Begin(ctx, &options, math.MaxInt64)
	if !slices.Contains(Names(), string(h)) {
		return Result{}, fmt.Errorf("the heuristic %q is not one of %v", h, Names())
	}
	if err := p.Validate(); err != nil {
		return Result{}, err
	}
	if p.Limited() {
		return Result{}, errors.New("the heuristics know no limits, deadline or budget; use the tabu search")
	}
	machine := h.Map(&run, p)
	_, makespan := tasks.Loads(p, machine)
	run.Start(makespan)
	return Result{run.End(), machine}, nil
}

// Map is Solve as a step of another search, on a problem that is known to be valid.
func (h Heuristic) Map(run *engine.Run, p *tasks.Problem) []int32 {
	m := newMapping(run, p)
	switch h {
	case OLB:
		m.firstFree()
	case MET:
		m.shortest()
	case MinMin:
		m.minMin()
	case MaxMin:
		m.maxMin()
	case Sufferage:
		m.sufferage()
	}
	m.inOrder(m.left())
	return m.finish()
}

// InOrder is MCT with the tasks in the given order, which lists each once.
func InOrder(run *engine.Run, p *tasks.Problem, order []int32) []int32 {
	m := newMapping(run, p)
	m.inOrder(order)
	return m.finish()
}

// inOrder reports whether it has placed all the tasks.
func (m *mapping) inOrder(order []int32) bool {
	for _, task := range order {
		if m.givesUp() {
			return false
		}
		m.assignEarliest(int(task))
	}
	return true
}

func (m *mapping) left() (left []int32) {
	for task, on := range m.machine {
		if on == unplaced {
			left = append(left, int32(task))
		}
	}
	return left
}

// givesUp reports whether a pass over the rows of many tasks with sizes should end, as the run is interrupted.
func (m *mapping) givesUp() bool {
	const manyPairs = 1 << 26 // a pass over fewer takes under 0.1 s
	m.gaveUp = m.gaveUp || m.Size != nil && int64(m.Tasks)*int64(m.Machines) > manyPairs && !m.goOn(0)
	return m.gaveUp
}

// finish packs the tasks that a pass has given up on.
func (m *mapping) finish() []int32 {
	if m.gaveUp {
		order := slices.DeleteFunc(new(radix.Sorter).OrderFloats(m.Size), func(task int32) bool { return m.machine[task] != unplaced })
		slices.Reverse(order)
		loads.Pack(m.Problem, order, m.machine, m.load, loads.SizeBound(m.Problem))
	}
	return m.machine
}

const unplaced = -1

type mapping struct {
	*tasks.Problem
	run     *engine.Run
	simd    asm.Mode
	machine []int32
	load    []float64
	scratch []float64
	asked   int // calls of goOn
	gaveUp  bool
}

func newMapping(run *engine.Run, p *tasks.Problem) *mapping {
	return &mapping{Problem: p, run: run, simd: run.Tuning().SIMD, machine: slices.Repeat([]int32{unplaced}, p.Tasks), load: p.ReadyTimes()}
}

func (m *mapping) row(task int) []float64 { return m.Rows(task, task+1, &m.scratch) }

func (m *mapping) assign(task, machine int) {
	m.machine[task] = int32(machine)
	m.load[machine] += m.Time(task, machine)
}

func (m *mapping) assignEarliest(task int) { m.assign(task, m.simd.Earliest(m.row(task), m.load)) }

// goOn reports whether there are tasks left, and time for them. It reads the clock only now and then.
func (m *mapping) goOn(round int) bool {
	const every = 16
	m.asked++
	return round < m.Tasks && (m.asked%every != 1 || !m.run.Interrupted() || !m.run.Stopped())
}

func (m *mapping) shortest() {
	idle := make([]float64, m.Machines)
	for task := 0; task < m.Tasks && !m.givesUp(); task++ {
		m.assign(task, m.simd.Earliest(m.row(task), idle))
	}
}

func (m *mapping) firstFree() {
	var free heap.Heap
	var skipped []heap.Entry
	for machine, load := range m.load {
		free.Push(heap.FloatKey(load), int32(machine))
	}
	for task := 0; task < m.Tasks && !m.givesUp(); task++ {
		for skipped = skipped[:0]; m.Time(task, int(free[0].Item)) == tasks.Forbidden(); {
			skipped = append(skipped, free.Pop())
		}
		machine := free[0].Item
		m.assign(task, int(machine))
		free.Replace(heap.FloatKey(m.load[machine]), machine)
		for _, e := range skipped {
			free.Push(e.Key, e.Item)
		}
	}
}
