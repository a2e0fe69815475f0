package report

import (
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// overview shades a grid of bands of lanes and spans of time.
func (g *gantt) overview(end int64) *chart {
	const mostRows, columns, shades = 100, 240, 10
	band := (len(g.lanes) + mostRows - 1) / mostRows
	rows := (len(g.lanes) + band - 1) / band
	grid, capacities, names := make([]*profile, rows), make([]float64, rows), make([]string, rows)
	closed := make([]*profile, rows)
	each := max(4, min(26, 300/vg.Length(rows)))
	for row := range grid {
		closed[row] = newProfile(0, float64(end)/columns, columns)
		grid[row] = newProfile(0, float64(end)/columns, columns)
		if row%int(math.Ceil(fontSize/float64(each))) == 0 {
			names[row] = g.lanes[row*band]
		}
	}
	for lane, capacity := range g.capacities {
		capacities[lane/band] += float64(capacity)
	}
	for _, h := range g.holds {
		grid[int(h.Pool)/band].add(h.Start, h.End, float64(h.Units))
	}
	c := g.newChart(names, each, end)
	const closedLevel = shades + 1 // of a cell that is idle and mostly closed
	shade := func(level int) color.Color {
		if level == closedLevel {
			return closedKey().style.Color
		}
		return blend(ink(0), 0.8*float64(level)/shades)
	}
	for i, h := range g.closed {
		closed[int(h.Pool)/band].add(h.Start, h.End, 1/float64(band))
		if i == 0 {
			c.keys = append(c.keys, closedKey())
		}
	}
	for _, level := range []int{1, shades / 2, shades} {
		c.key(fmt.Sprint(100*level/shades, "% busy"), draw.LineStyle{Color: shade(level), Width: 7})
	}
	c.plot.Add(painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
		var paths [closedLevel + 1]vg.Path
		at := func(row, column int) vg.Point { // rounding keeps the file small
			tenths := func(l vg.Length) vg.Length { return vg.Length(math.Round(10*float64(l)) / 10) }
			return vg.Point{X: tenths(x(float64(end) / g.unit * float64(column) / columns)), Y: tenths(y(-float64(row)))}
		}
		for row, p := range grid {
			means, shut := p.means(), closed[row].means()
			level := func(column int) int {
				if busy := int(math.Ceil(shades*means[column]/max(1, capacities[row]) - 0.01)); busy > 0 || shut[column] < 0.5 {
					return min(shades, busy)
				}
				return closedLevel
			}
			for from, to := 0, 1; from < columns; to++ {
				if to == columns || level(to) != level(from) {
					paths[level(from)].Move(at(row, from))
					paths[level(from)].Line(at(row, to))
					from = to
				}
			}
		}
		for level := 1; level <= closedLevel; level++ {
			c.SetLineStyle(draw.LineStyle{Color: shade(level), Width: (y(0) - y(-1)) * 0.9})
			c.Stroke(paths[level])
		}
	}))
	if g.critical != nil {
		g.markCritical(c, band)
	}
	return c
}

// markCritical draws a dash for each stay of the path on a row. Joining them would hide the rest once they are many.
func (g *gantt) markCritical(c *chart, band int) {
	const mostDashes = 2000
	var path plotter.XYs // in pairs
	for _, hold := range g.critical {
		h := g.holds[hold]
		from := plotter.XY{X: float64(h.Start) / g.unit, Y: -float64(int(h.Pool) / band)}
		if n := len(path); n == 0 || path[n-1].Y != from.Y {
			path = append(path, from, from)
		}
		path[len(path)-1].X = float64(h.End) / g.unit
	}
	c.key("critical path", pathStyle())
	c.plot.Add(painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
		var dashes vg.Path
		for i := 0; i < len(path); i += 2 * (1 + len(path)/2/mostDashes) {
			from := vg.Point{X: x(path[i].X), Y: y(path[i].Y)}
			dashes.Move(from)
			dashes.Line(vg.Point{X: max(x(path[i+1].X), from.X+1), Y: from.Y})
		}
		c.SetLineStyle(draw.LineStyle{Color: color.Black, Width: 2})
		c.Stroke(dashes)
	}))
}
