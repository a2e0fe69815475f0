package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gridsched/gridsched/internal/seats"
)

// gantt is holds on lanes. A lane is a pool of units, and a hold is as thick as its share of them.
type gantt struct {
	lanes      []string
	capacities []int64
	holds      []seats.Hold
	// describe gives a hold's label and colour.
	describe func(hold int) (string, color.NRGBA)
	closed   []seats.Hold           // when lanes take nothing new
	isLate   func(hold int) bool    // may be nil
	marks    func(lane int) []int64 // times at which a line will cross a lane, for labels to avoid; may be nil
	critical []int                  // holds, in order of time
	keys     []key

	laneNoun, timeLabel string
	unit                float64     // of time
	ticks               plot.Ticker // of time, if not round numbers
	closedName          string      // if work pauses in the closed periods
}

// More lanes or bars than these cannot be told apart.
const mostLanes, mostBars, closeLanes, closeBars = 60, 3000, 24, 600

func pathStyle() draw.LineStyle { return draw.LineStyle{Color: color.Black, Width: 1.3} }

func closedKey() key { return key{"reserved or down", draw.LineStyle{Color: rgb(0xf6dcdc), Width: 7}} }

// jobColour is light enough for a label. Hues a golden angle apart stay distinct for as long as any can.
func jobColour(job int) color.NRGBA {
	_, hue := math.Modf(0.58 + float64(job)*(math.Phi-1))
	return color.NRGBAModel.Convert(palette.HSVA{H: hue, S: 0.24 + 0.09*float64(job%3), V: 0.95 - 0.07*float64(job%2), A: 1}).(color.NRGBA)
}

// figures draws every hold if there are few, and otherwise how busy the lanes are. A close-up follows where that
// shows more.
func (g *gantt) figures(caption string) []Figure {
	busy, end := make([]float64, len(g.lanes)), int64(1)
	for _, h := range g.holds {
		busy[h.Pool] += float64(h.End-h.Start) * float64(h.Units) / float64(max(1, g.capacities[h.Pool]))
		end = max(end, h.End)
	}
	lanes, part, whole := indices(len(g.lanes)), "The start of the schedule.", Figure{Title: "Gantt chart", Caption: caption}
	if len(g.lanes) <= mostLanes && len(g.holds) <= mostBars {
		whole.chart = g.bars(lanes, end)
		if g.closeEnd(lanes, end, mostBars) == end {
			return []Figure{whole}
		}
	} else {
		whole.Caption, whole.chart = fmt.Sprintf("There are too many bars to draw, so the shade shows how busy each %s, or band of them, is.", g.laneNoun), g.overview(end)
		lanes = slices.Sorted(slices.Values(largest(busy, closeLanes)))
		if len(lanes) < len(g.lanes) {
			part = fmt.Sprintf("The start of the schedule on the %d busiest of %d %ss.", len(lanes), len(g.lanes), g.laneNoun)
		}
	}
	return []Figure{whole, {"Gantt chart, close up", part + " " + caption, g.bars(lanes, g.closeEnd(lanes, end, closeBars))}}
}

// closeEnd is the time up to which some lanes have about so many bars. It is sooner if a few long ones would dwarf the rest.
func (g *gantt) closeEnd(lanes []int, end int64, bars int) int64 {
	var starts, ends []int64
	for _, h := range g.holds {
		if _, shown := slices.BinarySearch(lanes, int(h.Pool)); shown && h.Start < h.End {
			starts, ends = append(starts, h.Start), append(ends, h.End)
		}
	}
	slices.Sort(ends)
	if len(ends) > 0 && ends[len(ends)*2/3] < end/10 {
		end = 2 * ends[len(ends)*2/3]
	}
	slices.Sort(starts)
	if len(starts) > bars {
		if later, _ := slices.BinarySearch(starts, max(starts[0]+1, starts[bars])); later < len(starts) {
			end = min(end, starts[later])
		}
	}
	return end
}

func (g *gantt) newChart(names []string, each vg.Length, end int64) *chart {
	c := newChart(g.timeLabel, g.laneNoun)
	c.rows(names, each)
	c.width, c.plot.X.Min, c.plot.X.Max = wide, 0, float64(end)/g.unit
	if g.ticks != nil {
		c.plot.X.Tick.Marker = g.ticks
	}
	return c
}

// bars draws the holds of some lanes, in order, that start before a time.
func (g *gantt) bars(lanes []int, until int64) *chart {
	const filled, mostPieces = 0.88, 3 * mostBars // of a row's height; of holds whose units lie apart
	var holds []seats.Hold
	var numbers []int
	for i, h := range g.holds {
		if row, shown := slices.BinarySearch(lanes, int(h.Pool)); shown && h.Start < until {
			holds, numbers = append(holds, seats.Hold{Pool: int32(row), Start: h.Start, End: min(h.End, until), Units: h.Units}), append(numbers, i)
		}
	}
	names, units, ranges := make([]string, len(lanes)), make([]int64, len(lanes)), seats.Assign(holds)
	for row, lane := range lanes {
		names[row], units[row] = g.lanes[lane], g.capacities[lane]
	}
	for i, h := range holds {
		for _, r := range ranges[i] {
			units[h.Pool] = max(units[h.Pool], r.To)
		}
	}
	each := max(11, min(26+2*vg.Length(slices.Max(units)-1), max(50, 240/vg.Length(len(lanes))), 420/vg.Length(len(lanes))))
	c := g.newChart(names, each, until)
	c.keys = slices.Clone(g.keys)
	if g.critical != nil {
		c.key("critical path", pathStyle())
	}
	if g.closedName == "" {
		g.shadeClosed(c, lanes, until, closedKey())
	}
	if g.isLate != nil && slices.ContainsFunc(numbers, g.isLate) {
		c.key("of a late job", lateKey().style)
	}
	critical := map[int]bool{}
	for _, hold := range g.critical {
		critical[hold] = true
	}
	var labels []barLabel
	c.plot.Add(painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
		var outlined []vg.Rectangle
		pieces := 0
		labels = labels[:0]
		for i, h := range holds {
			name, colour := g.describe(numbers[i])
			height := func(unit int64) vg.Length {
				return y(filled*(0.5-float64(unit)/float64(units[h.Pool])) - float64(h.Pool))
			}
			for _, r := range ranges[i] {
				box := vg.Rectangle{Min: vg.Point{X: x(float64(h.Start) / g.unit), Y: height(r.To)}, Max: vg.Point{X: x(float64(h.End) / g.unit), Y: height(r.From)}}
				size := box.Size()
				pieces++
				if pieces > mostPieces {
					break
				}
				if critical[numbers[i]] {
					outlined = append(outlined, box)
				}
				box.Max.X, box.Max.Y = box.Max.X-min(0.5, size.X/8), box.Max.Y-min(0.5, size.Y/8) // a gap between neighbours
				c.SetColor(colour)
				c.Fill(box.Path())
				if g.isLate != nil && g.isLate(numbers[i]) {
					c.StrokeLine2(lateKey().style, box.Min.X, box.Min.Y+1, box.Max.X, box.Min.Y+1)
				}
				labels = append(labels, barLabel{name, g.clearOfMarks(box, lanes[h.Pool], x)})
			}
		}
		c.SetLineStyle(pathStyle())
		for _, box := range outlined {
			c.Stroke(box.Path())
		}
	}))
	if g.closedName != "" { // over the bars, which pause there
		g.shadeClosed(c, lanes, until, key{g.closedName, draw.LineStyle{Color: color.NRGBA{R: 218, G: 222, B: 228, A: 160}, Width: 7}})
	}
	c.plot.Add(painter(func(c draw.Canvas, _, _ func(float64) vg.Length) { // last, so that no shade dims them
		for _, l := range labels {
			l.draw(c)
		}
	}))
	return c
}

// clearOfMarks cuts a bar at each mark that crosses it, and keeps the wider side.
func (g *gantt) clearOfMarks(box vg.Rectangle, lane int, x func(float64) vg.Length) vg.Rectangle {
	if g.marks == nil {
		return box
	}
	for _, mark := range g.marks(lane) {
		switch at := x(float64(mark) / g.unit); {
		case at <= box.Min.X || at >= box.Max.X:
		case at-box.Min.X > box.Max.X-at:
			box.Max.X = at
		default:
			box.Min.X = at
		}
	}
	return box
}

// barLabel is a name, and the room that it has on its bar.
type barLabel struct {
	name string
	room vg.Rectangle
}

// draw writes the name across its room, or else upright, or not at all.
func (l barLabel) draw(c draw.Canvas) {
	const leastUpright = 4 // letters; a short number on its side is misread, as 66 for 99
	size := l.room.Size()
	if min(size.X, size.Y) < fontSize-1 {
		return
	}
	name, letters := label(l.name), lettering(fontSize-2)
	letters.XAlign = text.XCenter
	length := letters.Width(name) + 2
	if length > size.X {
		if length > size.Y || len(name) < leastUpright {
			return
		}
		letters.Rotation = math.Pi / 2
	}
	c.FillText(letters, l.room.Min.Add(size.Scale(0.5)), name)
}

func (g *gantt) shadeClosed(c *chart, lanes []int, until int64, shade key) {
	drawn := 0
	for _, h := range g.closed {
		if row, shown := slices.BinarySearch(lanes, int(h.Pool)); shown && h.Start < until && drawn < mostBars {
			drawn++
			c.plot.Add(painter(func(c draw.Canvas, x, y func(float64) vg.Length) {
				c.SetColor(shade.style.Color)
				c.Fill(vg.Rectangle{
					Min: vg.Point{X: x(float64(h.Start) / g.unit), Y: y(-0.5 - float64(row))},
					Max: vg.Point{X: x(float64(min(h.End, until)) / g.unit), Y: y(0.5 - float64(row))},
				}.Path())
			}))
		}
	}
	if drawn > 0 {
		c.keys = append(c.keys, shade)
	}
}
