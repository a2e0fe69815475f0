// Package balancer evens out an assignment of tasks with few moves: within groups of machines first, then within
// regions, and only then across the grid.
package balancer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// Level is how far a task moves.
type Level uint8

// The levels.
const (
	Group Level = iota
	Region
	Grid
)

func (l Level) String() string { return [...]string{"group", "region", "grid"}[min(l, Grid)] }

// Options steer Solve.
type Options struct {
	// Groups and Regions name those of each machine. Groups of the same name in different regions are different.
	Groups, Regions []string
	// Tolerance is the share by which a machine may end later than it would if all ended together.
	Tolerance float64
}

// Move takes a task to another machine.
type Move struct {
	Task, From, To int32
	Level          Level
}

// Result is the new assignment. No task moves twice, and the makespan never rises.
type Result struct {
	Machine   []int32
	Moves     []Move
	Threshold float64 // the end past which a machine is overloaded
}

type balancer struct {
	*tasks.Problem
	Result
	load  []float64
	tasks [][]int32 // of each machine, that have not moved, the longest first
}

// Solve moves work off overloaded machines. It returns an error if the context is done first.
func Solve(ctx context.Context, p *tasks.Problem, machine []int32, options Options) (Result, error) {
	if err := p.Validate(); err != nil {
		return Result{}, err
	}
	if err := cmp.Or(tasks.Check(p, machine), tasks.CheckAmount("tolerance", options.Tolerance)); err != nil {
		return Result{}, err
	}
	if p.Limited() {
		return Result{}, errors.New("balancing knows no limits or budget; leave them out")
	}
	if len(options.Groups) != p.Machines || len(options.Regions) != p.Machines {
		return Result{}, errors.New("give a group and a region for each machine")
	}
	b := newBalancer(p, machine, options.Tolerance)
	scopes := options.scopes()
	// A level takes work only where it stays within the threshold. What is too lumpy for that then goes, level by level
	// again, wherever it ends sooner than it does now.
	for _, absorb := range []bool{true, false} {
		for level := Group; level <= Grid; level++ {
			for _, from := range b.overloaded() {
				if err := b.relieve(ctx, from, scopes, level, absorb); err != nil {
					return Result{}, err
				}
			}
		}
	}
	return b.Result, nil
}

func newBalancer(p *tasks.Problem, machine []int32, tolerance float64) *balancer {
	b := &balancer{Problem: p, Result: Result{Machine: slices.Clone(machine)}, tasks: make([][]int32, p.Machines)}
	b.load, _ = tasks.Loads(p, machine)
	weights, work := loads.FirstWeights(p), 0.0
	for task, m := range machine {
		b.tasks[m], work = append(b.tasks[m], int32(task)), work+float64(weights[m]*p.Time(task, int(m)))
	}
	for m, list := range b.tasks {
		slices.SortStableFunc(list, func(x, y int32) int { return cmp.Compare(p.Time(int(y), m), p.Time(int(x), m)) })
	}
	b.Threshold = loads.Bound(p, weights, work) / loads.Safety(p) * (1 + tolerance)
	return b
}

// scopes has, for each level and machine, the machines that are that near.
type scopes [Grid + 1][]*[]int32

func (o *Options) scopes() (s scopes) {
	for level := range s {
		members := map[[2]string]*[]int32{}
		for m, region := range o.Regions {
			key := [...][2]string{{region, o.Groups[m]}, {region}, {}}[level]
			if members[key] == nil {
				members[key] = new([]int32)
			}
			*members[key], s[level] = append(*members[key], int32(m)), append(s[level], members[key])
		}
	}
	return s
}

// overloaded lists the machines past the threshold, the latest first.
func (b *balancer) overloaded() (machines []int32) {
	for m, load := range b.load {
		if load > b.Threshold {
			machines = append(machines, int32(m))
		}
	}
	slices.SortStableFunc(machines, func(x, y int32) int { return cmp.Compare(b.load[y], b.load[x]) })
	return machines
}

// relieve offers each of a machine's tasks to the machine within the level on which it would end first.
func (b *balancer) relieve(ctx context.Context, from int32, s scopes, level Level, absorb bool) error {
	const leastGain = 1e-12 // relative; less may be only rounding
	b.tasks[from] = slices.DeleteFunc(b.tasks[from], func(task int32) bool {
		own := b.Time(int(task), int(from))
		if b.load[from] <= b.Threshold || own == 0 || ctx.Err() != nil {
			return false
		}
		to, end := from, b.load[from]*(1-leastGain)
		for _, m := range *s[level][from] {
			if there := b.load[m] + b.Time(int(task), int(m)); there < end {
				to, end = m, there
			}
		}
		if to == from || absorb && end > b.Threshold {
			return false
		}
		reached := Group
		for s[reached][to] != s[reached][from] {
			reached++
		}
		b.load[from], b.load[to], b.Result.Machine[task] = b.load[from]-own, end, to
		b.Moves = append(b.Moves, Move{task, from, to, reached})
		return true
	})
	return ctx.Err()
}
