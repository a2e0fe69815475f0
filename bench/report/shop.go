package report

import (
	"image/color"
	"slices"

	"github.com/gridsched/gridsched/schedule/seats"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Shop draws a schedule that has passed shop.Check.
func Shop(p *shop.Problem, s *shop.Schedule) []Figure {
	g := gantt{lanes: p.Resources.Name, capacities: make([]int64, p.Resources.Len()), laneNoun: "resource", timeLabel: "time", unit: 1}
	jobs := make([]int32, len(s.Start))
	for j := range p.Jobs.Name {
		for op := p.Jobs.First[j]; op < p.Jobs.First[j+1]; op++ {
			r := s.Resource[op]
			jobs[op], g.holds = int32(j), append(g.holds, seats.Hold{Pool: r, Start: s.Start[op], End: s.End[op], Units: 1})
			g.capacities[r] = min(g.capacities[r]+1, int64(p.Resources.Instances[r]))
		}
	}
	g.describe = func(op int) (string, color.NRGBA) { return p.Jobs.Name[jobs[op]], jobColour(int(jobs[op])) }
	g.critical = criticalPath(s, jobs)
	return g.figures("Each colour is a job. On the critical path, each operation starts as the one before ends, so a delay to any delays the last.")
}

// criticalPath walks back from the last end, through the operation of the same job or resource that ends at each start.
func criticalPath(s *shop.Schedule, jobs []int32) (path []int) {
	type release struct {
		resource int32
		time     int64
	}
	ending, last := make(map[release]int, len(jobs)), -1
	for op, end := range s.End {
		if end > s.Start[op] {
			ending[release{s.Resource[op], end}] = op
		}
		if last < 0 || end > s.End[last] {
			last = op
		}
	}
	for op, found := last, last >= 0; found; {
		if path = append(path, op); op > 0 && jobs[op-1] == jobs[op] && s.End[op-1] == s.Start[op] {
			op--
		} else {
			op, found = ending[release{s.Resource[op], s.Start[op]}]
		}
	}
	slices.Reverse(path)
	return path
}
