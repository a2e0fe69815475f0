package shop

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Objective is what a search minimises. The zero value is the makespan.
type Objective uint8

// The objectives.
const (
	Makespan   Objective = iota // the last end
	Completion                  // the sum of weight × end over the jobs
	Tardiness                   // the sum of weight × the time by which a job ends after its due date
)

// Objectives lists the names of the objectives, in order.
func Objectives() []string { return []string{"makespan", "completion", "tardiness"} }

func (o Objective) String() string {
	if names := Objectives(); int(o) < len(names) {
		return names[o]
	}
	return "unknown"
}

// Supports reports why the objective cannot be minimised on a valid problem, if it cannot.
func (p *Problem) Supports(o Objective) error {
	const maxCost = math.MaxInt64 / 4
	var weights int64
	for _, weight := range p.Jobs.Weight {
		weights += weight
	}
	switch {
	case o > Tardiness:
		return fmt.Errorf("objective %d is unknown", o)
	case o == Tardiness && slices.Min(p.Jobs.Due) == NoDue:
		return errors.New("no job has a due date, so none can be late; give due dates or another objective")
	case o != Makespan && p.Horizon() > maxCost/max(1, weights):
		return errors.New("the weights times the durations would overflow; use smaller weights or a larger unit of time")
	}
	return nil
}

// Metrics describe a schedule. Time counts from 0.
type Metrics struct {
	Makespan           int64   `json:"makespan"`
	Throughput         float64 `json:"throughput"`  // jobs for each unit of time
	Utilization        float64 `json:"utilization"` // of all instances, over the makespan
	MeanWait           float64 `json:"mean_wait"`   // the time from a job's release to its end in which it holds nothing
	MaxWait            int64   `json:"max_wait"`
	WeightedCompletion float64 `json:"weighted_completion"`
	WeightedTardiness  float64 `json:"weighted_tardiness"`
	LateJobs           int     `json:"late_jobs"`
}

// Measure describes a schedule that has passed Check. A job without stages ends at its release.
func Measure(p *Problem, s *Schedule) (m Metrics) {
	var busy, instances int64
	for j, release := range p.Jobs.Release {
		end, held := release, int64(0)
		for op := p.Jobs.First[j]; op < p.Jobs.First[j+1]; op++ {
			end, held = s.End[op], held+s.End[op]-s.Start[op]
		}
		wait, late, weight := end-release-held, max(0, end-p.Jobs.Due[j]), float64(p.Jobs.Weight[j])
		busy, m.Makespan, m.MaxWait = busy+held, max(m.Makespan, end), max(m.MaxWait, wait)
		m.MeanWait += float64(wait)
		m.WeightedCompletion += float64(weight * float64(end))
		m.WeightedTardiness += float64(weight * float64(late))
		m.LateJobs += int(min(late, 1))
	}
	for _, n := range p.Resources.Instances {
		instances += int64(n)
	}
	m.MeanWait /= float64(p.Jobs.Len())
	if m.Makespan > 0 {
		m.Throughput = float64(p.Jobs.Len()) / float64(m.Makespan)
		m.Utilization = float64(busy) / float64(max(1, instances)) / float64(m.Makespan)
	}
	return m
}
