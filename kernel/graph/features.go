package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/shop"
)

// Problem is the one that the shop was prepared from. With Features, their operations and times are the same.
func (s *Shop) Problem() *shop.Problem { return s.problem }

// Refuse names the features of the shop, but for those that a method models, if it has any.
func (s *Shop) Refuse(method string, modelled ...string) error {
	others := slices.DeleteFunc(slices.Clone(s.Features), func(name string) bool { return slices.Contains(modelled, name) })
	if len(others) == 0 {
		return nil
	}
	return fmt.Errorf("the method %s does not model %s; use tabu", method, strings.Join(others, ", "))
}

// CrewHours are those in which a choice has all that it needs. They are nil where Hours says as much.
func (s *Shop) CrewHours(c *Choice) *shop.Hours {
	if s.crews == nil {
		return nil
	}
	return s.crews[c.Origin]
}

// Hours are those outside which a choice pauses.
func (s *Shop) Hours(c *Choice) *shop.Hours {
	if s.hours == nil {
		return nil
	}
	return s.hours[c.Origin]
}

// MachineHours are those in which a machine can be set up.
func (s *Shop) MachineHours(machine int32) *shop.Hours {
	if r := s.Resource[machine]; int(r) < len(s.resourceHours) {
		return s.resourceHours[r]
	}
	return nil
}

// Fixed is the start of op, or shop.Unplanned.
func (s *Shop) Fixed(op int32) int64 { return s.problem.FixedStart(s.Origin[op]) }

// IsFirm reports whether a deadline or a fixed start depends on op.
func (s *Shop) IsFirm(op int32) bool { return s.Needed != nil && s.Needed[op] <= 2*shop.MaxTime }

// Needs returns the second resources that a choice holds.
func (s *Shop) Needs(c *Choice) []shop.Need {
	if c.Duration == 0 {
		return nil
	}
	return s.problem.Needs(c.Origin)
}

// Earliest is the time before which op may not start, whatever it follows.
func (s *Shop) Earliest(op int32) int64 {
	if !s.Timed {
		return s.Release[s.Job[op]]
	}
	if fixed := s.Fixed(op); fixed != shop.Unplanned {
		return max(fixed, s.problem.Jobs.Release[s.Job[op]])
	}
	return max(s.problem.Now, s.Release[s.Job[op]])
}

// Changeover is the open time that a machine needs between two families.
func (s *Shop) Changeover(machine, from, to int32) int64 {
	r := s.Resource[machine]
	switch {
	case from|to < 0 || s.changeovers == nil:
		return 0
	case s.squares != nil:
		return s.squares[r][int(from)*len(s.problem.Families)+int(to)]
	}
	return s.changeovers.Between(r, from, to)
}

func (s *Shop) setFeatures() {
	const mostCells = 1 << 23 // of the squares together
	p := s.problem
	s.hours, s.crews = p.ChoiceHours(), p.CrewHours()
	if s.hours != nil {
		s.resourceHours = p.ResourceHours()
	}
	if len(p.Changeovers) == 0 {
		return
	}
	s.changeovers = p.ChangeoverTimes()
	n, own := len(p.Families), map[int32][]int64{shop.AnyResource: nil}
	for _, c := range p.Changeovers {
		own[c.Resource] = nil
	}
	if n*n > mostCells/len(own) {
		return
	}
	for r := range own {
		own[r] = make([]int64, n*n)
		for i := range own[r] {
			own[r][i] = s.changeovers.Between(r, int32(i/n), int32(i%n))
		}
	}
	s.squares = slices.Repeat([][]int64{own[shop.AnyResource]}, len(s.FirstMachine)-1)
	delete(own, shop.AnyResource)
	for r, square := range own {
		s.squares[r] = square
	}
}

// Topological lists the operations, each after those that it follows.
func (s *Shop) Topological() []int32 {
	if !s.Joined {
		return Identity(s.Len())
	}
	order, waiting := make([]int32, 0, s.Len()), make([]int, s.Len())
	for op := range int32(s.Len()) {
		waiting[op] = len(s.Before.Of(op))
		if waiting[op] == 0 {
			order = append(order, op)
		}
	}
	for i := 0; i < len(order); i++ { // it grows
		for _, next := range s.After.Of(order[i]) {
			waiting[next]--
			if waiting[next] == 0 {
				order = append(order, next)
			}
		}
	}
	return order
}

// alone returns each operation's earliest start and end, if nothing competed with it.
func (s *Shop) alone() (heads, ends []int64) {
	heads, ends = make([]int64, s.Len()), make([]int64, s.Len())
	for _, op := range s.Topological() {
		heads[op], ends[op] = s.Earliest(op), math.MaxInt64
		for _, pred := range s.Before.Of(op) {
			heads[op] = max(heads[op], ends[pred])
		}
		choices := s.Choices(op)
		for i := range choices {
			c, from := &choices[i], heads[op]
			if c.Setup > 0 && s.Fixed(op) == shop.Unplanned {
				_, setUp := s.MachineHours(c.From).Work(s.problem.Now, c.Setup)
				from = max(from, setUp)
			}
			_, end := s.Hours(c).Work(from, c.Duration)
			ends[op] = min(ends[op], end)
		}
	}
	return heads, ends
}

// setLimits finds the tails and the latest ends. It refuses a fixed start or a deadline that cannot be kept even alone.
func (s *Shop) setLimits() error {
	s.Tail = s.Rest
	if s.Features == nil {
		return nil
	}
	p, when := s.problem, s.problem.Clock.Instant
	heads, ends := s.alone()
	s.Tail, s.Wanted, s.Needed = make([]int64, s.Len()), slices.Repeat([]int64{shop.NoDue}, s.Len()), slices.Repeat([]int64{shop.NoDue}, s.Len())
	for j, name := range p.Jobs.Name {
		end := s.Release[j]
		if last := s.First[j+1] - 1; last >= s.First[j] {
			end, s.Wanted[last], s.Needed[last] = ends[last], p.Jobs.Due[j], p.Deadline(j)
		}
		if end > p.Deadline(j) {
			return fmt.Errorf("job %.40q cannot end before %s, so its deadline of %s cannot be met; move that, or make it a due date", name, when(end), when(p.Deadline(j)))
		}
	}
	order := s.Topological()
	for _, op := range order {
		if fixed := s.Fixed(op); fixed != shop.Unplanned && heads[op] > fixed {
			return fmt.Errorf("%s is fixed at %s, but %s it cannot start before %s; move it", p.Describe(op), when(fixed), s.blame(op, ends), when(heads[op]))
		}
	}
	for _, op := range slices.Backward(order) {
		if fixed := s.Fixed(op); fixed != shop.Unplanned {
			s.Needed[op] = min(s.Needed[op], fixed+s.Least[op])
		}
		for _, pred := range s.Before.Of(op) {
			s.Tail[pred] = max(s.Tail[pred], s.Least[op]+s.Tail[op])
			s.Wanted[pred], s.Needed[pred] = min(s.Wanted[pred], s.Wanted[op]-s.Least[op]), min(s.Needed[pred], s.Needed[op]-s.Least[op])
		}
	}
	return nil
}

// blame says what holds op up.
func (s *Shop) blame(op int32, ends []int64) string {
	if preds := s.Before.Of(op); len(preds) > 0 {
		if last := slices.MaxFunc(preds, func(a, b int32) int { return cmp.Compare(ends[a], ends[b]) }); ends[last] > s.Earliest(op) {
			return "after " + s.problem.Describe(last)
		}
	}
	return "by its release"
}
