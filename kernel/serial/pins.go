package serial

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Pins are the operations with fixed starts, booked before any other. They are only read.
type Pins struct {
	*graph.Shop
	byMachine [][]pin // in order of time
	byOp      []*pin  // nil for the others
	profiles  []resourceProfile
}

type pin struct {
	op, machine int32
	choice      *graph.Choice
	start, end  int64
}

// Pin books the fixed starts of a shop with features, or says which collide. One with several machines takes that
// on which it ends first and has room, once those without a choice have theirs.
func Pin(s *graph.Shop) (*Pins, error) {
	problem := s.Problem()
	p := &Pins{Shop: s, byMachine: make([][]pin, s.Machines()), byOp: make([]*pin, s.Len())}
	for r := 0; problem.Choices.Needs != nil && r < problem.Resources.Len(); r++ {
		p.profiles = append(p.profiles, resourceProfile{steps: []resourceStep{{0, problem.Resources.Instances[r], None}}})
	}
	ops := slices.DeleteFunc(graph.Identity(s.Len()), func(op int32) bool { return s.Fixed(op) == shop.Unplanned })
	slices.SortStableFunc(ops, func(a, b int32) int {
		return cmp.Or(len(s.Choices(a))-len(s.Choices(b)), cmp.Compare(s.Fixed(a), s.Fixed(b)))
	})
	for _, op := range ops {
		if err := p.add(op); err != nil {
			return nil, fmt.Errorf("%s is fixed at %s, but %w; move a fixed start", problem.Describe(op), problem.Clock.Instant(s.Fixed(op)), err)
		}
	}
	for m, pins := range p.byMachine {
		if len(pins) > 0 && pins[0].start > problem.Now && s.MachineHours(int32(m)).Open(pins[0].start) < pins[0].choice.Setup {
			return nil, fmt.Errorf("%s is fixed at %s, which leaves no time for its setup; move it", problem.Describe(pins[0].op), problem.Clock.Instant(pins[0].start))
		}
	}
	return p, nil
}

// Machine is the one on which op is pinned, or else the given one.
func (p *Pins) Machine(op, otherwise int32) int32 {
	if p.byOp[op] != nil {
		return p.byOp[op].machine
	}
	return otherwise
}

func (p *Pins) add(op int32) (err error) {
	choices := slices.SortedStableFunc(slices.Values(p.Choices(op)), func(a, b graph.Choice) int { return cmp.Compare(p.end(op, &a), p.end(op, &b)) })
	for i := range choices {
		c := &choices[i]
		next := pin{op: op, choice: c, start: p.Fixed(op), end: p.end(op, c)}
		if crew := p.CrewHours(c); crew != nil && crew.Between(next.start, next.end) < c.Duration {
			err = errors.New("a resource that it needs is closed while it runs")
			continue
		}
		for tried := range c.To - c.From {
			next.machine = c.From + (p.preferred(op)+tried)%(c.To-c.From)
			pins := p.byMachine[next.machine]
			at, _ := slices.BinarySearchFunc(pins, next.start, func(other pin, start int64) int { return cmp.Compare(other.start, start) })
			err = p.collision(&next, pins, at)
			if err != nil {
				continue
			}
			p.byMachine[next.machine], p.byOp[op] = slices.Insert(pins, at, next), &next
			for _, need := range p.Needs(c) {
				p.profiles[need.Resource].book(op, next.start, next.end, need.Amount)
			}
			return nil
		}
	}
	return err
}

func (p *Pins) end(op int32, c *graph.Choice) int64 {
	_, end := p.Hours(c).Work(p.Fixed(op), c.Duration)
	return end
}

// preferred is the instance that op tries first.
func (p *Pins) preferred(op int32) int32 {
	if instances := p.Problem().Operations.Instance; instances != nil {
		return max(0, min(instances[op], shop.MaxInstances))
	}
	return 0
}

// collision says what keeps a pin from its place among those of its machine.
func (p *Pins) collision(next *pin, pins []pin, at int) error {
	problem := p.Problem()
	for _, i := range []int{at - 1, at} {
		if i == at-1 && i >= 0 && !p.leavesRoom(pins[i].choice, pins[i].end, next) || i == at && i < len(pins) && !p.leavesRoom(next.choice, next.end, &pins[i]) {
			return fmt.Errorf("it collides on %.40q with %s, or with the setup between them", problem.Resources.Name[p.Resource[next.machine]], problem.Describe(pins[i].op))
		}
	}
	for _, need := range p.Needs(next.choice) {
		profile := &p.profiles[need.Resource]
		if blocked := profile.obstacle(next.start, next.end, need.Amount); blocked != nil {
			i := profile.find(blocked.from)
			for profile.steps[i].ender == None {
				i++
			}
			return fmt.Errorf("it collides over %.40q with %s", problem.Resources.Name[need.Resource], problem.Describe(profile.steps[i].ender))
		}
	}
	return nil
}

// leavesRoom reports whether a choice that ends at some time may come just before a pin.
func (p *Pins) leavesRoom(c *graph.Choice, end int64, next *pin) bool {
	hours := p.MachineHours(next.machine)
	return end <= next.start && hours.Between(end, next.start) >= next.choice.Setup+p.Changeover(next.machine, c.Family, next.choice.Family)
}
