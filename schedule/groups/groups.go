// Package groups models fine-grained jobs that are sent to resources in groups. It owns the problem, the groups, Check
// and the metrics. Sizes are in megabytes, work in millions of instructions, and times in seconds.
package groups

import (
	"errors"
	"fmt"
	"math"

	"github.com/gridsched/gridsched/schedule/tasks"
)

// Limits of a problem.
const (
	MaxJobs      = 100_000_000
	MaxResources = 100_000
)

// Constraint is a limit on a group, and indexes Amounts.
type Constraint uint8

// The constraints.
const (
	Instructions Constraint = iota // within MIPS × granularity
	Memory                         // within the resource's
	Bandwidth                      // the size to send is within bandwidth × transfer time
	L2                             // the working set is within the resource's cache
	End                            // not a limit: no job was left
)

func (c Constraint) String() string {
	return [...]string{"instructions", "memory", "bandwidth", "l2", "end"}[min(c, End)]
}

// Amounts has what jobs need, or what a group may hold, under each constraint.
type Amounts [End]float64

// Plus is the sum.
func (a Amounts) Plus(b Amounts) Amounts {
	return Amounts{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}
}

// Exceeds returns the first constraint that a breaks, or End. It forgives what rounding adds to a sum.
func (a Amounts) Exceeds(limits *Amounts) (c Constraint) {
	const rounding = 1e-12 // relative
	for c < End && a[c] <= limits[c]*(1+rounding) {
		c++
	}
	return c
}

// Resource is a place to run groups, one after another. A limit may be infinite.
type Resource struct {
	Name                        string
	MIPS, Memory, Bandwidth, L2 float64
}

// Problem is jobs in the order in which they are to be grouped, and the resources.
type Problem struct {
	JobName   []string
	Need      []Amounts // of each job
	Resources []Resource
	// Granularity and Transfer are the longest that a group may run, and take to send.
	Granularity, Transfer float64
	// Overhead is what sending anything costs, be it a group or a single job.
	Overhead float64
	IgnoreL2 bool
}

// Limits is what a group on a resource may hold.
func (p *Problem) Limits(resource int) Amounts {
	r := &p.Resources[resource]
	limits := Amounts{r.MIPS * p.Granularity, r.Memory, r.Bandwidth * p.Transfer, r.L2}
	if p.IgnoreL2 {
		limits[L2] = math.Inf(1)
	}
	return limits
}

// Times is how long a group takes to run on a resource, and to send there.
func (p *Problem) Times(resource int, sum Amounts) (processing, transfer float64) {
	r := &p.Resources[resource]
	return sum[Instructions] / r.MIPS, p.Overhead + sum[Bandwidth]/r.Bandwidth
}

// Validate refuses a need that is negative or not a number.
func (a Amounts) Validate() error {
	for c, what := range [...]string{"number of instructions", "memory", "size", "working set"} {
		if err := tasks.CheckAmount(what, a[c]); err != nil {
			return err
		}
	}
	return nil
}

// Validate refuses a limit that is not positive.
func (r *Resource) Validate() error {
	if !(r.Memory > 0 && r.Bandwidth >= 1/tasks.MaxTime && r.L2 > 0) {
		return fmt.Errorf("resource %.40q has memory, bandwidth or a cache that is not positive; give a positive number, or none", r.Name)
	}
	if err := tasks.CheckSpeed(r.MIPS); err != nil {
		return fmt.Errorf("resource %.40q: %w", r.Name, err)
	}
	return nil
}

// Validate checks the arrays and the limits.
func (p *Problem) Validate() error {
	if n := len(p.Need); n < 1 || n > MaxJobs || len(p.JobName) != n || len(p.Resources) < 1 || len(p.Resources) > MaxResources {
		return fmt.Errorf("give from 1 to %d jobs with a name each, and from 1 to %d resources", MaxJobs, MaxResources)
	}
	if !(p.Granularity > 0 && p.Transfer > 0) {
		return errors.New("the granularity and the transfer time must be positive")
	}
	err := tasks.CheckAmount("overhead", p.Overhead)
	for i := 0; i < len(p.Resources) && err == nil; i++ {
		err = p.Resources[i].Validate()
	}
	for job := 0; job < len(p.Need) && err == nil; job++ {
		err = p.Need[job].Validate()
		if err != nil {
			err = fmt.Errorf("job %.40q: %w", p.JobName[job], err)
		}
	}
	return err
}
