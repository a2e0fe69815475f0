package nodeset

import "github.com/gridsched/gridsched/kernel/timeline"

const (
	// rebaseAfter is how far the present may drift from the origin: about four years.
	rebaseAfter = 1 << 27
	// Horizon is how far ahead a new job may end. With rebaseAfter it stays within timeline.Forever.
	Horizon = 60 * 365 * 24 * 3600
)

// Clock converts between the caller's times and the 32-bit times of the boards.
type Clock struct{ Now, origin int64 }

// Absolute is a board's time as the caller counts it.
func (c *Clock) Absolute(time int32) int64 { return c.origin + int64(time) }

// Relative clamps times that are out of the boards' range.
func (c *Clock) Relative(time int64) int32 {
	return int32(min(max(time-c.origin, 0), timeline.Forever))
}

// Span is Relative for two times.
func (c *Clock) Span(from, until int64) timeline.Span {
	return timeline.Span{From: c.Relative(from), Until: c.Relative(until)}
}
