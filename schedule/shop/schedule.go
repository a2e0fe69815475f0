package shop

import (
	"errors"
	"fmt"
	"slices"
)

// Schedule has one element for each operation.
type Schedule struct {
	Resource   []int32
	Start, End []int64
}

// NewSchedule returns room for n operations.
func NewSchedule(n int) *Schedule {
	return &Schedule{make([]int32, n), make([]int64, n), make([]int64, n)}
}

// Answer is a schedule, and what a solver knows about it.
type Answer struct {
	Schedule *Schedule
	Value    int64 // of the objective
	Bound    int64 // no schedule has a lower value
}

// Optimal reports whether the schedule is proven best.
func (a Answer) Optimal() bool { return a.Value == a.Bound }

// Check returns the first rule that s breaks, if any. It shares no code with the solvers.
func Check(p *Problem, s *Schedule) error {
	if err := p.Validate(); err != nil {
		return err
	}
	if n := p.Operations.Len(); s == nil || len(s.Resource) != n || len(s.Start) != n || len(s.End) != n {
		return errors.New("the schedule does not have one element for each operation")
	}
	for j, name := range p.Jobs.Name {
		ready := p.Jobs.Release[j]
		for op := p.Jobs.First[j]; op < p.Jobs.First[j+1]; op++ {
			if err := checkOperation(p, s, op, ready); err != nil {
				return fmt.Errorf("job %.40q stage %.40s %w", name, p.Stage(j, op), err)
			}
			ready = s.End[op]
		}
	}
	return checkCapacity(p, s)
}

func checkOperation(p *Problem, s *Schedule, op int32, ready int64) error {
	switch c := p.Choice(op, s.Resource[op]); {
	case c < 0:
		return errors.New("is on a resource that it cannot use")
	case s.Start[op] < ready:
		return fmt.Errorf("starts at %d, but the job is not ready until %d", s.Start[op], ready)
	case s.End[op] < s.Start[op] || s.End[op]-s.Start[op] != p.Choices.Duration[c]:
		return fmt.Errorf("runs from %d to %d, but takes %d", s.Start[op], s.End[op], p.Choices.Duration[c])
	}
	return nil
}

// checkCapacity needs, on a resource of k instances, the i-th end to come no later than the (i+k)-th start.
func checkCapacity(p *Problem, s *Schedule) error {
	starts, ends := make([][]int64, p.Resources.Len()), make([][]int64, p.Resources.Len())
	for op, r := range s.Resource {
		if s.Start[op] < s.End[op] {
			starts[r], ends[r] = append(starts[r], s.Start[op]), append(ends[r], s.End[op])
		}
	}
	for r, name := range p.Resources.Name {
		slices.Sort(starts[r])
		slices.Sort(ends[r])
		k := int(p.Resources.Instances[r])
		for i := k; i < len(starts[r]); i++ {
			if starts[r][i] < ends[r][i-k] {
				return fmt.Errorf("resource %.40q is held more than %d at a time, at %d", name, k, starts[r][i])
			}
		}
	}
	return nil
}
