package planner

import (
	"fmt"

	"github.com/gridsched/gridsched/asm"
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

// curve is the objective's shape at this instant, for a plan whose longest expected wait is given.
func (p *Planner) curve(longestWait float32) asm.Curve {
	curve := asm.Curve{Now: p.relative(p.now), Pace: p.predictor.pace}
	if tail := float32(p.options.Objective.Tail); tail > 0 {
		curve.Tail = 1 / max(tail, longestWait/tailSpan, 1)
	}
	return curve
}

func (p *Planner) expectedWait(slot int32, start int64) float32 {
	return float32(p.now-p.jobs[slot].submit) + float32(p.predictor.pace*float32(start-p.now))
}

// cost is that of one job's start.
func (p *Planner) cost(slot int32, start int64, curve *asm.Curve) int64 {
	j := &p.jobs[slot]
	return p.options.Search.SIMD.Cost([]int32{p.relative(start)}, []float32{float32(p.now - j.submit)}, []float32{p.weight(j)}, curve)
}

// weight is the cost of delaying a job by one second, apart from the tail.
func (p *Planner) weight(j *job) float32 {
	if p.predictor.update(j) {
		o := &p.options.Objective
		j.weight = float32(j.boost * (o.Wait + float64(o.Slowdown*j.inverseRun) + float64(o.Width*j.share)))
	}
	if p.options.HalfLife > 0 {
		return j.weight * p.fairFactor(j.user)
	}
	return j.weight
}

// urgency is the cost of delaying a job by one second, for each processor-second that it is predicted to use.
func (p *Planner) urgency(j *job, curve *asm.Curve) float32 {
	x := float32(p.now-j.submit) * curve.Tail
	x *= x
	slope := p.weight(j) + float32(5*curve.Pace*x*x)
	return slope / (float32(j.run) * float32(j.procs))
}
