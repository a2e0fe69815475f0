package planner

import (
	"fmt"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Objective weighs what the search minimises. A waiting job that is planned to start in delay seconds costs
//
//	delay × (Wait + Slowdown / run + Width × share)  +  wait × (wait / Tail)⁴
//
// where 1 / run is predicted from its user's recent jobs, share is its part of all processors,
// and wait is the whole wait that it can expect. Priority and fair share scale the first term.
type Objective struct {
	Wait     float64 // for each second of delay
	Slowdown float64 // for each unit of bounded slowdown
	// Width prices the processors that stand idle while a wide job is put off, which jobs yet to come pay for.
	Width float64
	// Tail is the wait, in seconds, from which long waits outweigh the rest. 0 turns the term off.
	Tail float64
}

// DefaultObjective was tuned on the KTH, SDSC SP2 and CTC logs.
func DefaultObjective() Objective {
	return Objective{Wait: 1, Slowdown: 3500, Width: 80, Tail: 48_000}
}

// Validate reports a weight that is out of range.
func (o Objective) Validate() error {
	const limit = 1e9
	for _, weight := range []float64{o.Wait, o.Slowdown, o.Width, o.Tail} {
		if !(weight >= 0 && weight <= limit) {
			return fmt.Errorf("the objective has a weight of %v; give from 0 to %v", weight, limit)
		}
	}
	return nil
}

// tailSpan is the most Tails that the longest wait may span. Tail stretches to keep it so, since in a long backlog
// the fifth power would otherwise drown the other terms and overflow.
const tailSpan = 8

// curve is the objective's shape at this instant. Its costs are scaled down where high priorities would reach asm.MaxCost.
type curve struct {
	asm.Curve
	scale float32 // a power of two
	tail  float32 // as it is before scaling
}

func (c *curve) unscaled(cost float64) float64 { return cost / float64(c.scale) }

// curve returns that of a plan whose longest expected wait is given.
func (p *Planner) curve(longestWait float32) curve {
	const longDelay, mostFair = 1 << 27, 4
	o := &p.options.Objective
	c := curve{Curve: asm.Curve{Now: p.fleet.Relative(p.fleet.Now), Pace: p.predictor.pace}, scale: 1}
	if o.Tail > 0 {
		c.tail = 1 / max(float32(o.Tail), longestWait/tailSpan, 1)
	}
	c.Tail = c.tail
	heaviest := mostFair * p.mostBoost * (o.Wait + o.Slowdown/batch.SlowdownBound + o.Width)
	for heaviest*longDelay*float64(c.scale) > asm.MaxCost {
		c.scale, c.Tail = c.scale/16, c.Tail/2
	}
	return c
}

func (p *Planner) expectedWait(slot int32, start int64) float32 {
	return float32(p.fleet.Now-p.jobs[slot].submit) + float32(p.predictor.pace*float32(start-p.fleet.Now))
}

// cost is that of one job's start, in the curve's scale.
func (p *Planner) cost(slot int32, start int64, c *curve) int64 {
	j := &p.jobs[slot]
	return p.options.Search.SIMD.Cost([]int32{p.fleet.Relative(start)}, []float32{float32(p.fleet.Now - j.submit)}, []float32{p.weight(j) * c.scale}, &c.Curve)
}

// weight is the cost of delaying a job by one second, apart from the tail.
func (p *Planner) weight(j *job) float32 {
	if p.predictor.update(j) {
		o := &p.options.Objective
		j.weight = float32(j.boost * (o.Wait + float64(o.Slowdown*j.inverseRun) + float64(o.Width*j.share)))
	}
	if p.options.HalfLife > 0 {
		return j.weight * p.users.fairFactor(j.user, p.fleet.Now)
	}
	return j.weight
}

// urgency is the cost of delaying a job by one second, for each processor-second that it is predicted to use.
func (p *Planner) urgency(j *job, c *curve) float32 {
	x := float32(p.fleet.Now-j.submit) * c.tail
	x *= x
	slope := p.weight(j) + float32(5*c.Pace*x*x)
	return slope / (float32(j.run) * float32(j.procs))
}
