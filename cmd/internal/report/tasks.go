package report

import (
	"gonum.org/v1/plot/plotter"

	"github.com/gridsched/gridsched/schedule/tasks"
)

// mostNames is how many bars a chart can name.
const mostNames = 40

// Loads draws when each machine is done with an assignment that has passed tasks.Check, and a positive bound on the makespan.
func Loads(p *tasks.Problem, machine []int32, bound float64) Figure {
	const title, axis = "Machine loads", "time at which the machine is done"
	loads, _ := tasks.Loads(p, machine)
	if p.Machines > mostNames {
		c := rankChart("machines, from the most loaded", axis, loads)
		if bound > 0 {
			c.level("lower bound", plotter.XY{Y: bound}, plotter.XY{X: float64(p.Machines), Y: bound})
		}
		return Figure{title, "Each includes the machine's ready time.", c}
	}
	names := make([]string, p.Machines)
	for m := range names {
		names[m] = p.Machine(m)
	}
	c := barChart(axis, names, series{values: loads})
	c.plot.Y.Label.Text = "machine"
	if bound > 0 {
		c.level("lower bound", plotter.XY{X: bound, Y: c.plot.Y.Min}, plotter.XY{X: bound, Y: c.plot.Y.Max})
	}
	return Figure{title, "Each includes the machine's ready time.", c}
}

// rankChart draws values that are too many to name, from the largest.
func rankChart(xLabel, yLabel string, values []float64) *chart {
	const mostPoints = 1000
	var points plotter.XYs
	order := largest(values, len(values))
	for rank := 0; rank < len(order); rank += 1 + len(order)/mostPoints {
		points = append(points, plotter.XY{X: float64(rank), Y: values[order[rank]]})
	}
	c := newChart(xLabel, yLabel)
	l := c.line("", ink(0), append(points, plotter.XY{X: float64(len(order)), Y: values[order[len(order)-1]]}))
	l.StepStyle, l.FillColor, c.plot.Y.Min = plotter.PostStep, blend(ink(0), 0.3), 0
	return c
}
