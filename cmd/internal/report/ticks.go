package report

import (
	"math"
	"strconv"
	"time"

	"gonum.org/v1/plot"
)

// roundTicks marks the multiples of 1, 2 or 5 times a power of ten, and spells them out where that is short.
func roundTicks(least, most float64) (ticks []plot.Tick) {
	const atMost = 7
	exponent := math.Floor(math.Log10((most - least) / atMost))
	step := math.Pow(10, exponent)
	for _, factor := range []float64{2, 2.5, 2} {
		if (most-least)/step > atMost {
			step *= factor
		}
	}
	unit, suffix := 1.0, ""
	if step >= 1e5 && most >= 1e6 {
		unit, suffix = 1e6, "M"
	}
	for i := range atMost + 1 {
		value := (math.Ceil(least/step-1e-9) + float64(i)) * step
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value/unit, 'g', 12, 64), 64) // it is a number
		switch {
		case value > most+step*1e-9:
		case value == 0:
			ticks = append(ticks, plot.Tick{Label: "0"})
		case most/unit >= 1e7 || most < 1e-4:
			ticks = append(ticks, plot.Tick{Value: min(value, most), Label: strconv.FormatFloat(value, 'g', 12, 64)})
		default:
			ticks = append(ticks, plot.Tick{Value: min(value, most), Label: strconv.FormatFloat(rounded, 'f', -1, 64) + suffix})
		}
	}
	return ticks
}

const minute, hour, day = 60, 3600, 24 * 3600

// timeUnit is the unit in which so many seconds read best.
func timeUnit(seconds float64) (unit float64, name string) {
	switch {
	case seconds >= 4*day:
		return day, "days"
	case seconds >= 3*hour:
		return hour, "hours"
	case seconds >= 5*minute:
		return minute, "minutes"
	}
	return 1, "seconds"
}

// durationTicks suit an axis that has the decimal logarithm of seconds.
func durationTicks() (ticks plot.ConstantTicks) {
	names := []string{"1 s", "10 s", "1 min", "10 min", "1 h", "6 h", "1 day", "1 week", "60 days", "2 years"}
	for i, seconds := range []float64{1, 10, minute, 10 * minute, hour, 6 * hour, day, 7 * day, 60 * day, 730 * day} {
		ticks = append(ticks, plot.Tick{Value: math.Log10(seconds), Label: names[i]})
	}
	return ticks
}

// dateTicks suit an axis of seconds from an origin. They mark whole hours or days, and weeks from Monday.
func dateTicks(origin time.Time) plot.TickerFunc {
	return func(least, most float64) (ticks []plot.Tick) {
		const atMost, monday = 10, 4 * day // the first after Unix's time 0
		step, layout := int64(7*day)*int64(1+(most-least)/(7*day*atMost)), "2 Jan 2006"
		for _, finer := range []int64{2 * day, day, 12 * hour, 6 * hour, 3 * hour, hour, 15 * minute, minute} {
			if (most-least)/float64(finer) <= atMost {
				step, layout = finer, "Mon 2 Jan"
			}
		}
		if step < day {
			layout += " 15:04"
		}
		from := origin.Unix() + int64(least)
		for at := from + ((monday-from)%step+step)%step; float64(at-origin.Unix()) <= most; at += step {
			ticks = append(ticks, plot.Tick{Value: float64(at - origin.Unix()), Label: time.Unix(at, 0).UTC().Format(layout)})
		}
		return ticks
	}
}
