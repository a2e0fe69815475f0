package shop

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Check returns the first rule that s breaks, if any. It shares only the arithmetic of Hours with the solvers.
func Check(p *Problem, s *Schedule) error {
	if err := p.Validate(); err != nil {
		return err
	}
	if !s.Fits(p) {
		return errors.New("the schedule does not have one element for each operation")
	}
	hours, crews := p.ChoiceHours(), p.CrewHours()
	for j, name := range p.Jobs.Name {
		ready := p.Jobs.Release[j]
		for op := p.Jobs.First[j]; op < p.Jobs.First[j+1]; op++ {
			if err := checkOperation(p, s, op, ready, hours, crews); err != nil {
				return fmt.Errorf("%s %w", p.Describe(op), err)
			}
			ready = s.End[op]
		}
		if ready > p.Deadline(j) {
			return fmt.Errorf("job %.40q ends at %s, after its deadline of %s", name, p.Clock.Instant(ready), p.Clock.Instant(p.Deadline(j)))
		}
	}
	for _, arc := range p.Arcs {
		if s.Start[arc.After] < s.End[arc.Before] {
			return fmt.Errorf("%s starts before the end of %s, which it must follow", p.Describe(arc.After), p.Describe(arc.Before))
		}
	}
	if err := checkCapacity(p, s); err != nil || !p.HasSetups() {
		return err
	}
	return checkSetups(p, s)
}

func checkOperation(p *Problem, s *Schedule, op int32, ready int64, hours, crews []*Hours) error {
	c, fixed, start, end := p.Choice(op, s.Resource[op]), p.FixedStart(op), s.Start[op], s.End[op]
	if fixed == Unplanned {
		ready = max(ready, p.Now)
	}
	switch when := p.Clock.Instant; {
	case c < 0:
		return errors.New("is on a resource that it cannot use")
	case start < ready:
		return fmt.Errorf("starts at %s, but the job is not ready until %s", when(start), when(ready))
	case fixed != Unplanned && start != fixed:
		return fmt.Errorf("starts at %s, but is fixed at %s", when(start), when(fixed))
	case end < start || at(hours, c, nil).Between(start, end) != p.Choices.Duration[c]:
		return fmt.Errorf("runs from %s to %s, but takes %s", when(start), when(end), p.Clock.Length(p.Choices.Duration[c]))
	case crews != nil && crews[c].Between(start, end) != p.Choices.Duration[c]:
		return fmt.Errorf("runs from %s to %s, and so while a resource that it needs is closed", when(start), when(end))
	case s.Instance != nil && s.Resource[op] != NoResource && (s.Instance[op] < 0 || s.Instance[op] >= p.Resources.Instances[s.Resource[op]]):
		return errors.New("is on an instance that its resource does not have")
	}
	return nil
}

// checkCapacity counts what each resource has in use as each operation starts. What ends then has left.
func checkCapacity(p *Problem, s *Schedule) error {
	type event struct {
		time       int64
		amount, op int32
	}
	starts, ends := make([][]event, p.Resources.Len()), make([][]event, p.Resources.Len())
	for op := range int32(len(s.Start)) {
		for need := range s.Holds(p, op) {
			r := need.Resource
			starts[r], ends[r] = append(starts[r], event{s.Start[op], need.Amount, op}), append(ends[r], event{s.End[op], need.Amount, op})
		}
	}
	byTime := func(a, b event) int { return cmp.Compare(a.time, b.time) }
	for r, name := range p.Resources.Name {
		slices.SortFunc(starts[r], byTime)
		slices.SortFunc(ends[r], byTime)
		used, left := int32(0), ends[r]
		for i, start := range starts[r] {
			for ; left[0].time <= start.time; left = left[1:] {
				used -= left[0].amount
			}
			used += start.amount
			if used > p.Resources.Instances[r] {
				other := starts[r][slices.IndexFunc(starts[r][:i], func(e event) bool { return s.End[e.op] > start.time })]
				return fmt.Errorf("resource %.40q is held more than %d at a time, at %s, by %s and %s",
					name, p.Resources.Instances[r], p.Clock.Instant(start.time), p.Describe(other.op), p.Describe(start.op))
			}
		}
	}
	return nil
}

func checkSetups(p *Problem, s *Schedule) error {
	hours := p.ResourceHours()
	for _, setup := range Setups(p, s) {
		h, start := hours[s.Resource[setup.Op]], s.Start[setup.Op]
		if start < setup.From || h.Between(setup.From, start) < setup.Duration {
			return fmt.Errorf("%s starts at %s, but resource %.40q is free only from %s and needs a setup of %s", p.Describe(setup.Op), p.Clock.Instant(start),
				p.Resources.Name[s.Resource[setup.Op]], p.Clock.Instant(setup.From), p.Clock.Length(setup.Duration))
		}
	}
	return nil
}

// Setup is the open time that an operation's instance needs between From and that operation's start.
type Setup struct {
	Op             int32
	From, Duration int64
}

// Setups has one for each operation that holds a machine, instance by instance and in order of time. Only an operation
// with a fixed start may be set up before Now, and the first on its instance that starts by then counts as set up.
func Setups(p *Problem, s *Schedule) (setups []Setup) {
	for op, r := range s.Resource {
		if r != NoResource && s.Start[op] < s.End[op] {
			setups = append(setups, Setup{Op: int32(op)})
		}
	}
	compareInstances := func(a, b Setup) int {
		return cmp.Or(cmp.Compare(s.Resource[a.Op], s.Resource[b.Op]), cmp.Compare(at(s.Instance, a.Op, 0), at(s.Instance, b.Op, 0)))
	}
	slices.SortFunc(setups, func(a, b Setup) int { return cmp.Or(compareInstances(a, b), cmp.Compare(s.Start[a.Op], s.Start[b.Op])) })
	changeovers := p.ChangeoverTimes()
	for i := range setups {
		setup := &setups[i]
		r, fixed := s.Resource[setup.Op], p.FixedStart(setup.Op)
		c := p.Choice(setup.Op, r)
		if i > 0 && compareInstances(setups[i-1], *setup) == 0 {
			last := setups[i-1].Op
			setup.From, setup.Duration = s.End[last], p.Setup(c)+changeovers.Between(r, p.Family(p.Choice(last, r)), p.Family(c))
		} else if fixed == Unplanned || fixed > p.Now {
			setup.Duration = p.Setup(c)
		}
		if fixed == Unplanned {
			setup.From = max(setup.From, p.Now)
		}
	}
	return setups
}
