// Package project minimises the makespan of activities that share second resources, by a genetic search on their list.
//
// A child is booked from both ends of time in turn, which closes its gaps. The members must stay apart by a distance
// that falls to nothing as the budget is spent, so the search explores first and converges last.
package project

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Booking takes up to quadratic time, and a word for every few resources.
const mostActivities, mostResources = 10_000, 200

// Suits reports whether the method is made for a shop.
func Suits(s *graph.Shop) bool {
	p := s.Problem()
	return s.Objective == shop.Makespan && p.HasNeeds() && len(p.Choices.Resource) == s.Len() && s.Len() <= mostActivities &&
		p.Resources.Len() <= mostResources && !p.HasSetups() && !p.HasCalendars() && !p.HasFixedStarts() && !p.HasDeadlines()
}

// These did best on the hardest projects of 120 activities.
const (
	growth        = 1.7 // the size of the population, over the root of the children for each activity
	firstDistance = 0.5 // that members must keep, as a share of that between the founders
	shifts        = 2   // of one activity, in each child
	mostPasses    = 4   // of booking a child
)

const leastMembers, mostMembers = 16, 512

// vacant is the makespan of a member that has no schedule.
const vacant = math.MaxInt64

// member is a schedule, as the list to book in each direction.
type member struct {
	lists    [2][]int32
	places   []int32 // of each activity: its index in the forward list, less that in the backward one
	makespan int64
}

// Population is a search in progress.
type Population struct {
	*network
	shop              *graph.Shop
	run               *engine.Run
	members, children []member
	breeders          []*breeder // of each worker
	spread            float64    // the mean distance between the founders, once there are any
	pass, iteration   int64      // nanoseconds
	passes            []int64    // that each child took
}

// New returns a population for a run whose iterations each stand for so many nanoseconds.
func New(s *graph.Shop, run *engine.Run, iteration int64) *Population {
	const meanPasses = 2.5
	p := &Population{network: newNetwork(s), shop: s, run: run, iteration: iteration}
	n := len(p.durations)
	p.pass = int64(n) * int64(60+n/20) * int64(len(p.guards))
	children := float64(run.Forecast(iteration)) * float64(iteration) / float64(p.pass) / meanPasses
	size := run.EvenTasks(max(leastMembers, int(min(mostMembers, growth*math.Sqrt(children/float64(n))))/leastMembers*leastMembers))
	p.passes = make([]int64, size)
	blank := func() member { return member{[2][]int32{make([]int32, n), make([]int32, n)}, make([]int32, n), vacant} }
	for range size {
		p.members, p.children = append(p.members, blank()), append(p.children, blank())
	}
	for range run.Workers(size, mostPasses*p.pass) {
		p.breeders = append(p.breeders, p.newBreeder())
	}
	return p
}

func byMakespan(a, b member) int { return cmp.Compare(a.makespan, b.makespan) }

// Generation gives each member a child. It returns a schedule if one is shorter than the given makespan.
func (p *Population) Generation(makespan int64) *shop.Schedule {
	apart, worst := int64(p.spread*firstDistance*(1-p.run.Spent())), p.worst().makespan
	for i := range p.children {
		p.children[i].makespan = vacant
	}
	clear(p.passes)
	p.run.Share(len(p.children), mostPasses*p.pass, func(t engine.Task) int64 {
		b, child := p.breeders[t.Worker], &p.children[t.Number]
		b.random = t.Random
		p.passes[t.Number] = p.breed(b, t.Number)
		if child.makespan > worst || p.isBeaten(child, apart) {
			child.makespan = vacant
		}
		return 0 // a child is about one iteration, so they are counted together
	})
	var passes int64
	for _, n := range p.passes {
		passes += n
	}
	p.run.Spend(min(p.run.Left(), 1+passes*p.pass/p.iteration))
	if p.spread == 0 {
		p.found()
	}
	for i := range p.children {
		if child := &p.children[i]; child.makespan != vacant {
			p.admit(child, apart)
		}
	}
	best := slices.MinFunc(p.members, byMakespan)
	if best.makespan >= makespan {
		return nil
	}
	return p.schedule(&best)
}

// breed makes the child of one member, and returns the passes that it took.
func (p *Population) breed(b *breeder, i int) int64 {
	child, direction := &p.children[i], b.random.Below(2)
	list := child.lists[direction]
	if p.spread == 0 {
		b.draw(list, direction)
		return b.justify(child, direction)
	}
	b.cross(list, p.members[i].lists[direction], p.members[b.random.Below(len(p.members))].lists[direction])
	for range shifts {
		b.shift(list, direction)
	}
	return b.justify(child, direction)
}

func (p *Population) found() {
	p.members, p.children, p.spread = p.children, p.members, 1
	for i := range p.members {
		p.spread += float64(distance(&p.members[i], &p.members[(i+1)%len(p.members)], math.MaxInt64)) / float64(len(p.members))
	}
}

func (p *Population) worst() *member {
	worst := &p.members[0]
	for i := range p.members {
		if p.members[i].makespan > worst.makespan {
			worst = &p.members[i]
		}
	}
	return worst
}

// isBeaten reports whether a better member is too near to a child.
func (p *Population) isBeaten(child *member, apart int64) bool {
	for i := range p.members {
		if m := &p.members[i]; m.makespan < child.makespan && distance(child, m, apart) <= apart {
			return true
		}
	}
	return false
}

// admit puts a child in the place of those that are too near to it, or else of the worst, unless that loses a better
// one. Those that it ousts go on breeding until their places are taken.
func (p *Population) admit(child *member, apart int64) {
	place := p.worst()
	if place.makespan < child.makespan {
		return
	}
	for i := range p.members {
		if m := &p.members[i]; m.makespan >= child.makespan && distance(child, m, apart) <= apart {
			m.makespan, place = vacant, m
		}
	}
	*place, *child = *child, *place
}

// distance sums how far each activity is from its place in the other member. It stops once that is past a limit.
func distance(a, b *member, limit int64) (d int64) {
	others := b.places[:len(a.places)]
	for i, place := range a.places {
		d += int64(max(place-others[i], others[i]-place))
		if d > limit {
			break
		}
	}
	return d
}

// schedule books a member forward, which is no worse.
func (p *Population) schedule(m *member) *shop.Schedule {
	b := p.breeders[0]
	b.book(m.lists[forward], forward, make([]int32, len(p.durations)))
	s := shop.NewSchedule(p.shop.Len())
	copy(s.Resource, p.shop.Problem().Choices.Resource)
	for op := range s.End {
		s.Start[op], s.End[op] = b.ends[op]-p.durations[op], b.ends[op]
	}
	return s
}
