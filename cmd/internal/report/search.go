package report

import (
	"time"

	"gonum.org/v1/plot/plotter"

	"github.com/gridsched/gridsched/search"
)

// Search draws the course of a search that took so long.
func Search(objective string, h *search.History, took time.Duration) Figure {
	const mostPoints = 500
	unit, axis := time.Second, "seconds"
	if took < time.Second/2 {
		unit, axis = time.Millisecond, "milliseconds"
	}
	c := newChart(axis, objective)
	for i, course := range [][]search.Point{h.Costs, h.Bounds} {
		var points plotter.XYs
		for at, point := range course {
			if at == 0 || at == len(course)-1 || (course[at+1].Elapsed-point.Elapsed)*mostPoints > took || at%(1+len(course)/mostPoints) == 0 {
				x := float64(point.Elapsed) / float64(unit)
				if n := len(points); n > 0 { // the plotter's own steps go astray where they are clipped
					points = append(points, plotter.XY{X: x, Y: points[n-1].Y})
				}
				points = append(points, plotter.XY{X: x, Y: point.Value})
			}
		}
		if n := len(points); n > 0 {
			points = append(points, plotter.XY{X: max(points[n-1].X, float64(took)/float64(unit)), Y: points[n-1].Y})
			c.line([]string{"best answer", "lower bound"}[i], ink(i), points)
			c.dots(ink(i), points[n:])
		}
	}
	caption := "No answer can be below the bound."
	c.plot.X.Min = 0
	if len(h.Bounds) == 0 {
		caption = "This search has no lower bound."
	} else if len(h.Costs) > 0 { // rough first values would flatten the rest
		best, bound := h.Costs[len(h.Costs)-1].Value, h.Bounds[len(h.Bounds)-1].Value
		if reach := max(20*(best-bound), best/6); reach > 0 {
			c.plot.Y.Min, c.plot.Y.Max = max(c.plot.Y.Min, bound-reach), min(c.plot.Y.Max, best+reach)
		}
	}
	if y := &c.plot.Y; y.Min == y.Max {
		y.Min, y.Max = 0, 1.2*y.Max
	} else {
		y.Min = max(0, y.Min-(y.Max-y.Min)/20)
	}
	return Figure{"Search over time", caption, c}
}
