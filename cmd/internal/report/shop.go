package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg/draw"

	"github.com/gridsched/gridsched/internal/seats"
	"github.com/gridsched/gridsched/schedule/shop"
)

func setupKey() key { return key{"setup", draw.LineStyle{Color: rgb(0x6b7480), Width: 7}} }

func lateKey() key { return key{"late", draw.LineStyle{Color: rgb(0xd7191c), Width: 2}} }

// Shop draws a schedule that has passed shop.Check: by resource and, if there are dates to keep, by job.
func Shop(p *shop.Problem, s *shop.Schedule) []Figure {
	g, ends := newShopGantt(p, "resource"), s.JobEnds(p)
	g.lanes, g.capacities = slices.Clip(p.Resources.Name), make([]int64, p.Resources.Len()+1)
	var jobs []int32 // of each hold, or -1 for a setup
	firstHolds := make([]int, len(s.Start))
	add := func(job int32, h seats.Hold) {
		jobs, g.holds = append(jobs, job), append(g.holds, h)
		g.capacities[h.Pool] += h.Units
	}
	for j := range p.Jobs.Name {
		for op := p.Jobs.First[j]; op < p.Jobs.First[j+1]; op++ {
			firstHolds[op] = len(jobs)
			for need := range s.Holds(p, op) {
				add(int32(j), seats.Hold{Pool: need.Resource, Start: s.Start[op], End: s.End[op], Units: int64(need.Amount)})
			}
			if firstHolds[op] == len(jobs) && s.Start[op] < s.End[op] {
				add(int32(j), seats.Hold{Pool: int32(p.Resources.Len()), Start: s.Start[op], End: s.End[op], Units: 1})
			}
		}
	}
	for _, h := range setupHolds(p, s) {
		add(-1, h)
		g.keys = []key{setupKey()}
	}
	for r, instances := range p.Resources.Instances {
		g.capacities[r] = min(g.capacities[r], int64(instances))
	}
	if none := p.Resources.Len(); g.capacities[none] > 0 || none == 0 {
		g.lanes, g.capacities[none] = append(g.lanes, "(no resource)"), 1
	}
	g.capacities = g.capacities[:len(g.lanes)]
	g.closed = closedHolds(p, slices.Max(ends))
	g.describe = func(hold int) (string, color.NRGBA) {
		if jobs[hold] < 0 {
			return "", setupKey().style.Color.(color.NRGBA)
		}
		return p.Jobs.Name[jobs[hold]], jobColour(int(jobs[hold]))
	}
	g.isLate = func(hold int) bool { return jobs[hold] >= 0 && ends[jobs[hold]] > p.Jobs.Due[jobs[hold]] }
	caption := "Each colour is a job."
	if !p.HasSetups() && !p.HasCalendars() && !p.HasNeeds() {
		for _, op := range criticalPath(p, s) {
			if s.Start[op] < s.End[op] {
				g.critical = append(g.critical, firstHolds[op])
			}
		}
		caption += " On the critical path, each operation starts as the one before ends, so a delay to any delays the last."
	}
	return append(g.figures(caption), byJob(p, s, ends)...)
}

func newShopGantt(p *shop.Problem, laneNoun string) *gantt {
	g := &gantt{laneNoun: laneNoun, timeLabel: "time", unit: float64(max(1, p.Clock.Ticks)), closedName: "closed"}
	if p.Clock.IsDated() {
		g.timeLabel, g.unit, g.ticks = "", 1, dateTicks(p.Clock.Origin)
	}
	return g
}

// setupHolds puts each setup just before its operation.
func setupHolds(p *shop.Problem, s *shop.Schedule) (holds []seats.Hold) {
	if !p.HasSetups() {
		return nil
	}
	hours := p.ResourceHours()
	for _, setup := range shop.Setups(p, s) {
		if r, end := s.Resource[setup.Op], s.Start[setup.Op]; setup.Duration > 0 {
			holds = append(holds, seats.Hold{Pool: r, Start: hours[r].Instant(hours[r].Open(end) - setup.Duration), End: end, Units: 1})
		}
	}
	return holds
}

// closedHolds has only the first periods of each resource where they are too many to draw.
func closedHolds(p *shop.Problem, until int64) (holds []seats.Hold) {
	for r, hours := range p.ResourceHours() {
		most := len(holds) + mostBars/min(mostLanes, p.Resources.Len())
		for period := range hours.ClosedBefore(until) {
			if len(holds) == most {
				break
			}
			holds = append(holds, seats.Hold{Pool: int32(r), Start: period.Start, End: period.End})
		}
	}
	return holds
}

// criticalPath walks back from the last end, through an operation that ends at each start: one that must come before,
// or else one of the same resource.
func criticalPath(p *shop.Problem, s *shop.Schedule) (path []int32) {
	type release struct {
		resource int32
		time     int64
	}
	ending, awaited, last := make(map[release]int32, len(s.End)), map[int32]int32{}, int32(-1)
	for op, end := range s.End {
		if end > s.Start[op] && s.Resource[op] != shop.NoResource {
			ending[release{s.Resource[op], end}] = int32(op)
		}
		if last < 0 || end > s.End[last] {
			last = int32(op)
		}
	}
	for _, arc := range p.Arcs {
		if s.End[arc.Before] == s.Start[arc.After] {
			awaited[arc.After] = arc.Before
		}
	}
	for op, found := last, last >= 0; found; {
		path = append(path, op)
		pred, awaits := awaited[op]
		switch {
		case op > p.Jobs.First[p.JobOf(op)] && s.End[op-1] == s.Start[op]:
			op--
		case awaits:
			op = pred
		default:
			op, found = ending[release{s.Resource[op], s.Start[op]}]
		}
	}
	slices.Reverse(path)
	return path
}
