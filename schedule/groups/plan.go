package groups

import (
	"errors"
	"fmt"
	"slices"
)

// Group is jobs that are sent together.
type Group struct {
	Resource int32
	// ClosedBy is the constraint that the next job would have broken or, if Alone, the one that its own job breaks.
	ClosedBy Constraint
	// Alone flags a job that fits no group on any resource.
	Alone bool
}

// Plan puts each job in a group. A resource takes its groups in the order of their numbers.
type Plan struct {
	Groups []Group
	Of     []int32 // the group of each job
}

// totals returns what each group holds, and its number of jobs.
func (plan *Plan) totals(p *Problem) ([]Amounts, []int32) {
	sums, jobs := make([]Amounts, len(plan.Groups)), make([]int32, len(plan.Groups))
	for job, g := range plan.Of {
		sums[g], jobs[g] = sums[g].Plus(p.Need[job]), jobs[g]+1
	}
	return sums, jobs
}

// Check returns the first rule that a plan for a valid problem breaks, if any.
func Check(p *Problem, plan *Plan) error {
	if len(plan.Of) != len(p.Need) || slices.ContainsFunc(plan.Of, func(g int32) bool { return g < 0 || int(g) >= len(plan.Groups) }) {
		return errors.New("not every job is in a group")
	}
	sums, jobs := plan.totals(p)
	for i, g := range plan.Groups {
		if g.Resource < 0 || int(g.Resource) >= len(p.Resources) || jobs[i] == 0 || g.Alone && jobs[i] > 1 {
			return fmt.Errorf("group %d has no resource, no job, or company for a job that runs alone", i)
		}
		limits := p.Limits(int(g.Resource))
		if broken := sums[i].Exceeds(&limits); (broken != End) != g.Alone {
			return fmt.Errorf("group %d has Alone set to %v, but its first broken constraint is %q", i, g.Alone, broken)
		}
	}
	return nil
}

// Metrics describe a plan. A resource receives a group, runs it, and then receives the next.
type Metrics struct {
	Groups     int     `json:"groups"`
	Alone      int     `json:"alone"`
	Processing float64 `json:"processing_time"` // summed over the groups
	Transfer   float64 `json:"transfer_time"`   // summed too, with the overhead
	Makespan   float64 `json:"makespan"`
}

// Measure describes a plan that has passed Check.
func Measure(p *Problem, plan *Plan) Metrics {
	m, busy := Metrics{Groups: len(plan.Groups)}, make([]float64, len(p.Resources))
	sums, _ := plan.totals(p)
	for i, g := range plan.Groups {
		processing, transfer := p.Times(int(g.Resource), sums[i])
		m.Processing, m.Transfer, busy[g.Resource] = m.Processing+processing, m.Transfer+transfer, busy[g.Resource]+processing+transfer
		if g.Alone {
			m.Alone++
		}
	}
	m.Makespan = slices.Max(busy)
	return m
}
