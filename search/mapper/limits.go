package mapper

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
)

// UnmetError says that no assignment was found within the limits or the budget.
type UnmetError struct {
	What Constraint
	// Given is the constraint's value. No assignment needs less than Least, and one was found that needs Found.
	Given, Least, Found float64
}

// Constraint is what an assignment could not meet.
type Constraint string

// The constraints. Limits that differ are measured as a multiple of each machine's time from ready to its limit.
const (
	Deadline Constraint = "deadline"
	Limits   Constraint = "limits"
	Budget   Constraint = "budget"
)

// Proven reports whether there is no such assignment.
func (e *UnmetError) Proven() bool { return !tasks.Within(e.Least, e.Given) }

func (e *UnmetError) Error() string {
	subject, least, enough := fmt.Sprintf("the %s of %.12g", e.What, e.Given), fmt.Sprintf("%.12g", e.Least), fmt.Sprintf("%.13g", e.Found)
	if e.What == Limits {
		subject, least, enough = "the machines' limits", least+" times their time", enough+" times"
	}
	switch {
	case math.IsInf(e.Least, 1):
		return subject + " cannot be met: some task is allowed only on machines that have no time; raise their limits"
	case e.Proven():
		return fmt.Sprintf("%s cannot be met: it takes at least %s, and %s is enough", subject, least, enough)
	}
	return fmt.Sprintf("no assignment was found within %s, though no bound rules one out: it takes at least %s, and %s is enough; allow that, or search longer",
		subject, least, enough)
}

// fitsLimits reports whether every machine that has a task is done by its limit.
func (s *solver) fitsLimits(machine []int32) bool {
	if s.Limit == nil {
		return true
	}
	ends, _ := tasks.Loads(s.Problem, machine)
	return !slices.ContainsFunc(machine, func(m int32) bool { return !tasks.Within(ends[m], s.Limit[m]) })
}

// sub prepares a search of another problem, with a share of the budget that is left.
// Without a given budget, one for a makespan has its own default, and so finds what Solve would.
func (s *solver) sub(p *tasks.Problem, objective tasks.Objective, share float64) *solver {
	options := Options{Objective: objective, Search: search.Options{Tuning: s.run.Tuning(), Seed: s.run.Seed()}}
	if objective != tasks.Makespan || s.options.Search.Budget != (search.Budget{}) {
		options.Search.Iterations = cmp.Or(int64(share*float64(min(s.run.Left(), 1<<62))), search.NoIterations)
	}
	if whole := s.options.Search.Time; whole > 0 {
		options.Search.Time = max(1, time.Duration(share*(1-s.run.TimeSpent())*float64(whole)))
	}
	sub := begin(s.ctx, engine.Begin(s.ctx, &options.Search, 0), p, &options)
	sub.closeEnough, sub.largestFirst = s.closeEnough, s.largestFirst
	return sub
}

// consult runs a search from sub, and offers its answer.
func (s *solver) consult(sub *solver) {
	sub.solve()
	sub.run.End()
	if sub.options.Search.Budget != (search.Budget{}) {
		s.run.Spend(sub.run.Iterations())
	}
	s.offer(s.find(sub.best))
}

// unlimited returns the problem without its limits and budget.
func (s *solver) unlimited() *tasks.Problem {
	p := *s.Problem
	p.Limit, p.Budget = nil, nil
	return &p
}

// meetLimits looks for any assignment within the limits, as a makespan. It leaves an *UnmetError if it finds none.
func (s *solver) meetLimits(share float64) {
	if s.best != nil || s.hopeless() {
		return
	}
	p, unmet := s.unlimited(), &UnmetError{What: Deadline, Given: math.Inf(1)}
	if s.Limit != nil {
		unmet.Given = s.Limit[0]
	}
	if slices.ContainsFunc(s.Limit, func(limit float64) bool { return limit != unmet.Given }) {
		p, unmet.What, unmet.Given = s.inRooms(), Limits, 1
	}
	if p.Validate() != nil {
		unmet.Least, unmet.Found, s.unmet = math.Inf(1), math.Inf(1), unmet
		return
	}
	sub := s.sub(p, tasks.Makespan, share)
	sub.goal, sub.probe = unmet.Given, s.probe
	s.consult(sub)
	unmet.Least, unmet.Found = sub.bound, sub.cost
	if s.best == nil && unmet.Proven() {
		s.unmet = unmet
	}
	s.nearest = unmet
}

// inRooms returns the problem with each machine's times as shares of its room, so that a makespan of 1 keeps the limits.
func (s *solver) inRooms() *tasks.Problem {
	p, room := s.unlimited(), rooms(s.Problem)
	p.Ready, p.Costs, p.Price = nil, nil, nil
	for m := range room {
		room[m] /= 1 + tasks.Tolerance
	}
	if p.Size != nil {
		p.Speed = slices.Clone(p.Speed)
		for m := range p.Speed {
			p.Speed[m] = min(tasks.MaxTime, max(1/tasks.MaxTime, p.Speed[m]*room[m]))
		}
		return p
	}
	p.Times = slices.Clone(p.Times)
	for i, time := range p.Times {
		switch room := room[i%p.Machines]; {
		case room < 0 || time/room > tasks.MaxTime:
			p.Times[i] = tasks.Forbidden()
		case time > 0:
			p.Times[i] = time / room
		}
	}
	return p
}

// failure is why there is no assignment, or nil if there is one.
func (s *solver) failure() *UnmetError {
	if s.best != nil {
		return nil
	}
	return cmp.Or(s.unmet, s.nearest)
}
