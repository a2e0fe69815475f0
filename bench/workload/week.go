package workload

import (
	"math"
	"slices"
)

const (
	hourSeconds = 3600
	weekHours   = 7 * 24
)

// week converts between clock time, from midnight on a Monday, and busy time, in which sessions begin at an even rate.
// Entry h is the busy time at which hour h begins.
type week [weekHours + 1]float64

func newWeek() *week {
	const peakHour, swing, weekend = 14, 0.7, 0.5
	var w week
	for hour := range weekHours {
		rate := 1 + swing*math.Cos(2*math.Pi*float64(hour-peakHour)/24)
		if hour >= 5*24 {
			rate *= weekend
		}
		w[hour+1] = w[hour] + rate
	}
	return &w
}

// busy is the busy time of a whole week.
func (w *week) busy() float64 { return w[weekHours] }

func (w *week) busyTime(seconds float64) float64 {
	hours, part := math.Modf(seconds / hourSeconds)
	weeks, hour := int(hours)/weekHours, int(hours)%weekHours
	return float64(weeks)*w.busy() + w[hour] + part*(w[hour+1]-w[hour])
}

func (w *week) clockTime(busy float64) float64 {
	weeks, part := math.Modf(busy / w.busy())
	busy = part * w.busy()
	hour, _ := slices.BinarySearch(w[1:weekHours], busy)
	return (weeks*weekHours + float64(hour) + (busy-w[hour])/(w[hour+1]-w[hour])) * hourSeconds
}
