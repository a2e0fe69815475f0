// Package graph evaluates shop schedules. It owns the disjunctive graph, with heads, tails and a topological order in
// flat arrays, the moves on it with their estimates, and the lower bounds that need no search.
package graph

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Shop is a problem as the searches see it. Operations that can take no time are left out, each instance of a resource
// that can be of use is a machine, and times are divided by their greatest common divisor. It is only read.
//
// A shop with Features keeps all its operations and its times. What holds no machine gets one of its own, on a resource
// that is numbered after those of the problem.
type Shop struct {
	Objective shop.Objective
	Unit      int64    // of the problem's time
	Typical   int64    // the mean of Least, rounded up
	Tie       int64    // a cost is the score times this, plus what breaks ties
	Flexible  bool     // some operation has more than one machine
	Features  []string // of the problem
	Joined    bool     // it has arcs between jobs
	Timed     bool     // it has features that a Graph cannot time

	// For each job.
	First                []int32 // its operations are First[j] to First[j+1]-1
	Release, Due, Weight []int64
	// For each operation.
	Job           []int32
	Origin        []int32 // its number in the problem
	Least         []int64 // its shortest duration
	Rest          []int64 // the sum of Least over the later operations of its job
	Tail          []int64 // the longest such sum over all that follows it
	Before, After Arcs
	// With Features: about by when it must end for the due dates that depend on it, and for the deadlines and fixed starts.
	Wanted, Needed []int64
	// Resource r has the machines FirstMachine[r] to FirstMachine[r+1]-1.
	FirstMachine []int32
	Resource     []int32 // of each machine
	Scarcity     []int64 // of each machine's time

	problem     *shop.Problem
	choices     []Choice
	firstChoice []int32
	idleEnd     int64 // the latest release of a job without operations
	horizon     int64
	pricedSpan  int64 // a bound on the makespan
	grain       int64 // of the makespan, in a cost
	lastDue     int64 // what was taken from the due dates

	hours, crews  []*shop.Hours // by the problem's choices
	resourceHours []*shop.Hours
	changeovers   shop.Changeovers
	squares       [][]int64 // the same for each resource, by both families, unless they are too many
}

// Choice lets an operation use any of the machines From to To-1, which are those of one resource.
type Choice struct {
	Duration, Setup int64
	From, To        int32
	Family          int32
	Origin          int32 // its number in the problem
}

// Solution fixes a schedule: each operation starts as early as its job and those before it on its machine allow.
type Solution struct {
	Order   []int32 // all operations, each after its predecessors in its job and on its machine
	Machine []int32 // of each operation
	Cost    int64
}

// Clone returns a copy that shares nothing.
func (s Solution) Clone() Solution {
	return Solution{slices.Clone(s.Order), slices.Clone(s.Machine), s.Cost}
}

// CopyTo overwrites a solution that has room.
func (s Solution) CopyTo(other *Solution) {
	copy(other.Order, s.Order)
	copy(other.Machine, s.Machine)
	other.Cost = s.Cost
}

// NewShop validates p and prepares it.
func NewShop(p *shop.Problem, objective shop.Objective) (*Shop, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	if err := p.Supports(objective); err != nil {
		return nil, err
	}
	s := &Shop{Objective: objective, problem: p, First: []int32{0}, Features: p.Features(), Joined: len(p.Arcs) > 0}
	s.Timed = p.HasSetups() || p.HasCalendars() || p.HasNeeds() || p.HasFixedStarts() || p.HasDeadlines()
	for j := range int32(p.Jobs.Len()) {
		for op := p.Jobs.First[j]; op < p.Jobs.First[j+1]; op++ {
			if s.Features != nil || slices.Min(p.Durations(op)) > 0 {
				s.Job, s.Origin = append(s.Job, j), append(s.Origin, op)
			}
		}
		s.First = append(s.First, int32(len(s.Job)))
	}
	s.setMachines()
	s.setArcs()
	s.setTimes()
	s.setScarcity()
	s.setCosts()
	s.setFeatures()
	if err := s.setLimits(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Shop) setMachines() {
	p := s.problem
	users := make([]int32, p.Resources.Len())
	for _, op := range s.Origin {
		for _, r := range p.Choices.Resource[p.Operations.First[op]:p.Operations.First[op+1]] {
			if r != shop.NoResource {
				users[r]++
			}
		}
	}
	s.FirstMachine, s.firstChoice = []int32{0}, []int32{0}
	for r, instances := range p.Resources.Instances {
		for range min(instances, users[r], int32(s.Jobs())) {
			s.Resource = append(s.Resource, int32(r))
		}
		s.FirstMachine = append(s.FirstMachine, int32(len(s.Resource)))
	}
	for _, op := range s.Origin {
		first, end := p.Operations.First[op], p.Operations.First[op+1]
		if instant := int32(slices.Index(p.Durations(op), 0)); instant >= 0 && len(p.Changeovers) == 0 { // work could spare one
			first, end = first+instant, first+instant+1
		}
		for c := first; c < end; c++ {
			r, choice := p.Choices.Resource[c], Choice{Duration: p.Choices.Duration[c], Setup: p.Setup(c), Family: p.Family(c), Origin: c}
			if r == shop.NoResource || choice.Duration == 0 {
				r, choice.Setup, choice.Family = int32(len(s.FirstMachine))-1, 0, shop.NoFamily
				s.Resource = append(s.Resource, r)
				s.FirstMachine = append(s.FirstMachine, int32(len(s.Resource)))
			}
			choice.From, choice.To = s.FirstMachine[r], s.FirstMachine[r+1]
			s.choices, s.Flexible = append(s.choices, choice), s.Flexible || c > first || choice.To > choice.From+1
		}
		s.firstChoice = append(s.firstChoice, int32(len(s.choices)))
	}
}

func (s *Shop) setTimes() {
	s.Release, s.Due = slices.Clone(s.problem.Jobs.Release), make([]int64, s.Jobs())
	if s.Objective.UsesDueDates() {
		copy(s.Due, s.problem.Jobs.Due)
	}
	for j := range s.Release {
		if p := s.problem; !s.Timed && p.Jobs.First[j] < p.Jobs.First[j+1] {
			s.Release[j] = max(s.Release[j], p.Now)
		}
	}
	if s.Features != nil {
		s.Unit = 1
	}
	eachTime := func(visit func(time *int64)) {
		for j := range s.Release {
			visit(&s.Release[j])
			if s.Due[j] != shop.NoDue {
				visit(&s.Due[j])
			}
		}
		for c := range s.choices {
			visit(&s.choices[c].Duration)
		}
	}
	eachTime(func(time *int64) {
		for rest := max(*time, -*time); rest != 0 && s.Unit != 1; {
			s.Unit, rest = rest, s.Unit%rest
		}
	})
	s.Unit = max(s.Unit, 1)
	if s.Unit > 1 {
		eachTime(func(time *int64) { *time /= s.Unit })
	}
	s.horizon = s.problem.Horizon() / s.Unit
	s.Least, s.Rest = make([]int64, s.Len()), make([]int64, s.Len())
	for j := range s.Release {
		var rest int64
		for op := s.First[j+1] - 1; op >= s.First[j]; op-- {
			s.Least[op] = slices.MinFunc(s.Choices(op), func(a, b Choice) int { return cmp.Compare(a.Duration, b.Duration) }).Duration
			s.Rest[op], rest = rest, rest+s.Least[op]
		}
		s.Typical += rest
		if rest == 0 {
			s.idleEnd = max(s.idleEnd, s.Release[j])
		}
	}
	s.Typical = max(1, ceil.Div(s.Typical, int64(max(1, s.Len()))))
}

// Len is the number of operations.
func (s *Shop) Len() int { return len(s.Job) }

// Jobs is the number of jobs.
func (s *Shop) Jobs() int { return len(s.First) - 1 }

// Machines is the number of machines.
func (s *Shop) Machines() int { return len(s.Resource) }

// Choices returns the ways to do op.
func (s *Shop) Choices(op int32) []Choice { return s.choices[s.firstChoice[op]:s.firstChoice[op+1]] }

// Choice returns the way to do op on one of its machines.
func (s *Shop) Choice(op, machine int32) *Choice {
	i := s.firstChoice[op]
	for machine < s.choices[i].From || machine >= s.choices[i].To {
		i++
	}
	return &s.choices[i]
}

// Duration is the time that op takes on one of its machines.
func (s *Shop) Duration(op, machine int32) int64 { return s.Choice(op, machine).Duration }

// Horizon is a time by which every solution has ended.
func (s *Shop) Horizon() int64 { return s.horizon }
