package planner

import (
	"fmt"

	"github.com/gridsched/gridsched/kernel/timeline"
)

const (
	// rebaseAfter is how far the present may drift from the origin: about four years.
	rebaseAfter = 1 << 27
	// horizon is how far ahead a new job may end. With rebaseAfter it stays within timeline.Forever.
	horizon = 60 * 365 * 24 * 3600
)

// clock converts between the caller's times and the 32-bit times of the timelines.
type clock struct{ now, origin int64 }

func (c *clock) absolute(time int32) int64 { return c.origin + int64(time) }

// relative clamps times that are out of the timelines' range.
func (c *clock) relative(time int64) int32 {
	return int32(min(max(time-c.origin, 0), timeline.Forever))
}

// inRange reports whether sums of a time and any duration are safe.
func inRange(time int64) bool { return time >= -1<<60 && time <= 1<<60 }

func errTimeRange(now int64) error {
	return &Error{ErrInvalid, "clock", fmt.Sprintf("the time %d is beyond ±2^60; give times in seconds", now)}
}
