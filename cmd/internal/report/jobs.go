package report

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gridsched/gridsched/internal/seats"
	"github.com/gridsched/gridsched/schedule/shop"
)

func dueKey() key { return key{"due date", draw.LineStyle{Color: color.Black, Width: 1.5}} }

func deadlineKey() key {
	return key{"hard deadline", draw.LineStyle{Color: ink(6), Width: 1.5, Dashes: []vg.Length{2, 1}}}
}

// byJob has a lane for each job with a due date or a deadline, or for the latest of them.
func byJob(p *shop.Problem, s *shop.Schedule, ends []int64) []Figure {
	date := func(j int) int64 { return min(p.Jobs.Due[j], p.Deadline(j)) }
	jobs := slices.DeleteFunc(indices(p.Jobs.Len()), func(j int) bool { return date(j) == shop.NoDue })
	if len(jobs) == 0 {
		return nil
	}
	caption := "Each job's stages, by due date."
	if len(jobs) > mostLanes {
		slices.SortStableFunc(jobs, func(a, b int) int { return cmp.Compare(date(a)-ends[a], date(b)-ends[b]) })
		caption, jobs = fmt.Sprintf("The %d of %d jobs that are latest or have least time to spare.", mostLanes, len(jobs)), jobs[:mostLanes]
	}
	slices.SortStableFunc(jobs, func(a, b int) int { return cmp.Compare(date(a), date(b)) })
	g, until := newShopGantt(p, "job"), int64(1)
	var names []string
	for lane, j := range jobs {
		g.lanes, g.capacities, until = append(g.lanes, p.Jobs.Name[j]), append(g.capacities, 1), max(until, ends[j])
		first, stages := p.Jobs.First[j], p.Jobs.First[j+1]-p.Jobs.First[j]
		for op, each := first, 1+stages*int32(len(jobs))/mostBars; op < first+stages; op += each { // a bar may stand for several
			g.holds = append(g.holds, seats.Hold{Pool: int32(lane), Start: s.Start[op], End: s.End[min(op+each, first+stages)-1], Units: 1})
			names = append(names, p.Stage(j, op))
		}
	}
	reach := until + until/4
	for _, j := range jobs {
		for _, date := range []int64{p.Jobs.Due[j], p.Deadline(j)} {
			if date <= reach {
				until = max(until, date)
			}
		}
	}
	g.describe = func(hold int) (string, color.NRGBA) { return names[hold], jobColour(jobs[g.holds[hold].Pool]) }
	g.marks = func(lane int) []int64 { return []int64{p.Jobs.Due[jobs[lane]], p.Deadline(jobs[lane])} }
	c := g.bars(indices(len(jobs)), until)
	c.height = 40 + max(50, 13*vg.Length(len(jobs)))
	c.keys = append(c.keys, dueKey(), lateKey())
	if p.HasDeadlines() {
		c.keys = append(c.keys, deadlineKey())
	}
	c.plot.Add(painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
		at := func(time int64) vg.Length { return x(float64(max(0, time)) / g.unit) }
		for lane, j := range jobs {
			top, bottom := y(0.5-float64(lane)), y(-0.5-float64(lane))
			if due := p.Jobs.Due[j]; due < ends[j] {
				c.StrokeLine2(lateKey().style, at(due), bottom+1, at(ends[j]), bottom+1)
			}
			for i, date := range []int64{p.Jobs.Due[j], p.Deadline(j)} {
				if date <= until {
					c.StrokeLine2([]key{dueKey(), deadlineKey()}[i].style, at(date), bottom, at(date), top)
				}
			}
		}
	}))
	return []Figure{{"Jobs and their due dates", caption, c}}
}
