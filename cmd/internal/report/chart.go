package report

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Figure is a chart, and what a reader needs to know of it.
type Figure struct {
	Title, Caption string
	*chart
}

// Sizes in points. A narrow chart suits one column of a paper.
const (
	narrow, wide = 400, 830
	usualHeight  = 220
	fontSize     = 9
)

// ink is a colour of a series: first those of Okabe and Ito, which the colour-blind tell apart, and then Paul Tol's.
func ink(series int) color.NRGBA {
	colours := [...]uint32{0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9, 0x332288, 0x999933, 0x882255, 0x44aa99, 0x777777, 0xaa4499, 0x663300}
	return rgb(colours[series%len(colours)])
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// blend mixes a colour with white.
func blend(c color.NRGBA, share float64) color.NRGBA {
	mix := func(part uint8) uint8 { return uint8(255 - share*float64(255-part)) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 255}
}

func lettering(size vg.Length) text.Style {
	return text.Style{
		Color: color.Black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler, YAlign: text.YCenter,
	}
}

// chart is a plot with its key above it, where that hides no data.
type chart struct {
	plot          *plot.Plot
	width, height vg.Length
	keys          []key
	err           error
}

type key struct {
	name  string
	style draw.LineStyle
}

func newChart(xLabel, yLabel string) *chart {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = lettering(fontSize).Font, lettering(fontSize-1).Font
		axis.Tick.Marker, axis.Tick.Length, axis.Label.Padding, axis.Padding = plot.TickerFunc(roundTicks), 3, 3, 2
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = rgb(0xdde1e6), rgb(0xdde1e6)
	p.Add(grid)
	return &chart{plot: p, width: narrow, height: usualHeight}
}

// Wide reports whether the chart takes the whole width of the page.
func (c *chart) Wide() bool { return c.width == wide }

func (c *chart) key(name string, style draw.LineStyle) {
	if name != "" {
		c.keys = append(c.keys, key{label(name), style})
	}
}

// line adds a series, and returns it for styling.
func (c *chart) line(name string, colour color.Color, points plotter.XYs, dashes ...vg.Length) *plotter.Line {
	l := &plotter.Line{XYs: points, Color: colour, Width: 1.1, Dashes: dashes}
	for _, point := range points {
		c.err = errors.Join(c.err, plotter.CheckFloats(point.X, point.Y))
	}
	if len(points) > 0 {
		c.plot.Add(l)
		c.key(name, l.LineStyle)
	}
	return l
}

// level adds a dashed line to compare with.
func (c *chart) level(name string, from, to plotter.XY) {
	c.line(name, color.Black, plotter.XYs{from, to}, 3, 2)
}

func (c *chart) dots(colour color.Color, points plotter.XYs) {
	c.plot.Add(&plotter.Scatter{XYs: points, Color: colour, Radius: 2, Shape: draw.CircleGlyph{}})
}

// rows names the rows of a chart, from the top, and makes each so high. Row i is at the height -i.
func (c *chart) rows(names []string, each vg.Length) {
	var ticks plot.ConstantTicks
	for i, name := range distinctLabels(names, labelRunes) {
		if name != "" {
			ticks = append(ticks, plot.Tick{Value: -float64(i), Label: name})
		}
	}
	y := &c.plot.Y
	y.Label.Padding = 8
	y.Tick.Marker, y.Tick.Length, y.Min, y.Max = ticks, 0, 0.5-float64(len(names)), 0.5
	c.height = 40 + max(50, each*vg.Length(len(names)))
}

// series has a value for each row.
type series struct {
	name   string
	values []float64
	ink    int // which colour it has, so that a policy keeps its own from figure to figure
}

// barChart has a row of bars for each name, and a bar in it for each series.
func barChart(xLabel string, names []string, all ...series) *chart {
	c := newChart(xLabel, "")
	thickness := vg.Length(max(2.5, 8/float64(len(all)), min(16, 150/float64(len(all)*len(names)))))
	for i, s := range all {
		bars, err := plotter.NewBarChart(plotter.Values(reversed(s.values)), thickness)
		c.err = errors.Join(c.err, err)
		if err == nil {
			bars.Horizontal, bars.XMin, bars.Color, bars.LineStyle.Width = true, 1-float64(len(names)), ink(s.ink), 0
			bars.Offset = thickness * vg.Length(float64(len(all)-1)/2-float64(i))
			c.plot.Add(bars)
			c.key(s.name, draw.LineStyle{Color: ink(s.ink), Width: 5})
		}
	}
	c.rows(names, thickness*vg.Length(len(all))+4)
	return c
}

func reversed(values []float64) []float64 {
	backwards := make([]float64, len(values))
	for i, value := range values {
		backwards[len(values)-1-i] = value
	}
	return backwards
}

// painter draws what no plotter does, given the place of each value.
type painter func(c draw.Canvas, x, y func(float64) vg.Length)

func (p painter) Plot(c draw.Canvas, on *plot.Plot) {
	x, y := on.Transforms(&c)
	p(c, x, y)
}

func (c *chart) svg() ([]byte, error) {
	const keyHeight, swatch, margin, keyGap = 13, 14, 4, 13
	if c.err != nil {
		return nil, c.err
	}
	for _, axis := range []*plot.Axis{&c.plot.X, &c.plot.Y} {
		if !(axis.Min <= axis.Max) { // nothing was added
			axis.Min, axis.Max = 0, 1
		} else if span := math.Abs(axis.Max) * 1e-9; axis.Max-axis.Min <= span {
			axis.Max = axis.Min + max(1, 1e6*span)
		}
	}
	if y := &c.plot.Y; y.Tick.Length > 0 { // room above the highest value, where the axis is not a list of rows
		y.Max += (y.Max - y.Min) / 30
	}
	style, places, at := lettering(fontSize), make([]vg.Point, len(c.keys)), vg.Point{X: margin}
	for i, k := range c.keys {
		length := swatch + margin + style.Width(k.name)
		if at.X+length > c.width || i == 0 {
			at = vg.Point{X: margin, Y: at.Y + keyHeight}
		}
		places[i], at.X = at, at.X+length+keyGap
	}
	canvas := vgsvg.New(c.width, c.height+at.Y)
	all := draw.New(canvas)
	all.SetColor(color.White)
	all.Fill(all.Path())
	c.plot.Draw(draw.Crop(all, margin/2, -margin, 0, -at.Y-margin))
	for i, k := range c.keys {
		x, y := places[i].X, all.Max.Y-places[i].Y+keyHeight/2
		all.StrokeLine2(k.style, x, y, x+swatch, y)
		all.FillText(style, vg.Point{X: x + swatch + margin, Y: y}, k.name)
	}
	var svg bytes.Buffer
	_, err := canvas.WriteTo(&svg)
	return fixWidths(svg.Bytes()), err
}

var svgText = regexp.MustCompile(`style="font-family:Liberation Sans([^"]*font-size:([0-9.]+)px[^"]*)">([^<]*)</text>`)

// fixWidths holds each text to the width that it was laid out for, which a reader's other font would exceed.
func fixWidths(svg []byte) []byte {
	return svgText.ReplaceAllFunc(svg, func(element []byte) []byte {
		parts := svgText.FindSubmatch(element)
		size, _ := strconv.ParseFloat(string(parts[2]), 64) // the pattern has only digits
		width := lettering(vg.Length(size)).Width(html.UnescapeString(string(parts[3])))
		return fmt.Appendf(nil, `textLength="%.1f" lengthAdjust="spacingAndGlyphs" style="font-family:Liberation Sans,Arial,Helvetica,sans-serif%s">%s</text>`, width, parts[1], parts[3])
	})
}

func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// largest returns the places of up to n values, from the largest.
func largest(values []float64, n int) []int {
	order := indices(len(values))
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) })
	return order[:min(n, len(order))]
}
