package planner

import (
	"fmt"
	"math"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Auto makes a Grace or a Tail follow the workload.
const Auto = math.MinInt32

// Objective weighs what the search minimises. A waiting job that is planned to start in delay seconds costs
//
//	delay × (Wait + Slowdown / run + Width × bulk)  +  rank × wait × (wait / Tail)⁴
//
// where run is predicted from its user's recent jobs, and wait is the whole wait that it can expect. bulk and rank grow with
// its part of the machine, and with the number of jobs that the machine serves. Priority and fair share scale the first term,
// and both count for more if the job is likely to end well before its estimate.
type Objective struct {
	Wait     float64 // for each second of delay
	Slowdown float64 // for each unit of bounded slowdown
	// Width prices the processors that stand idle while a wide job is put off, which jobs yet to come pay for.
	Width float64
	// Tail is the wait, in seconds, from which long waits outweigh the rest, or Auto. 0 turns the term off.
	Tail float64
}

// DefaultObjective was tuned on months of the KTH, SDSC SP2, CTC, RICC and Curie logs.
func DefaultObjective() Objective {
	return Objective{Wait: 1, Slowdown: 3500, Width: 130, Tail: Auto}
}

// Validate reports a weight that is out of range.
func (o Objective) Validate() error {
	const limit = 1e9
	if o.Tail == Auto {
		o.Tail = 0
	}
	for _, weight := range []float64{o.Wait, o.Slowdown, o.Width, o.Tail} {
		if !(weight >= 0 && weight <= limit) {
			return fmt.Errorf("the objective has a weight of %v; give from 0 to %v", weight, limit)
		}
	}
	return nil
}

func (o *Objective) steers() bool { return *o != Objective{} }

// These were tuned with the default objective.
const (
	tailScale = 1.35 // an Auto tail, over the workload's scale
	// tailSpan is the most tails that the longest wait may span. The tail stretches to keep it so, since in a long backlog
	// the fifth power would otherwise drown the other terms and overflow.
	tailSpan = 8
	// In a deep plan a job that has waited for overdueTails ranks by age, ahead of all but the tiniest jobs: its urgency is
	// that of a job with a weight of overdueUrgency that would fill the machine for one tail.
	overdueTails, overdueUrgency = 3, 1e6

	wideRank  = 4    // what taking the whole machine adds to a job's rank
	widePace  = 0.5  // how far that moves its pace towards 1, since it waits for the last of many jobs
	guessPace = 0.7  // the pace of a job without a limit
	longBulk  = 0.35 // what running for the typical time adds to a job's bulk, so that long jobs do not pay for all gains
	drainBulk = 0.5  // prices the chance that a job which needs most of the machine has to empty it once more

	// A job that uses less of its estimate than is usual holds up others for less time than the plan shows.
	// Its cost is raised to match, up to usualUse / leastUse times.
	usualUse, leastUse = 0.4, 0.08
)

// curve is the objective's shape at this instant.
type curve struct {
	tail            float32 // the inverse of the objective's, for a job of the least rank
	overdue, perAge float32 // a wait, and the urgency for each second of a longer one
	long, drain     float32 // what a job's work and its drain add to its weight
	// Costs are scaled down where high priorities would reach asm.MaxCost. The first is the fourth power of the second.
	scale, scaleRoot float32
}

func (c *curve) unscaled(cost float64) float64 { return cost / float64(c.scale) }

// curve returns that of a plan whose longest expected wait is given.
func (p *Planner) curve(longestWait float32) curve {
	const longDelay, mostFair = 1 << 27, 4
	o, crowd := &p.options.Objective, p.workload.crowd()
	c := curve{long: float32(o.Width * longBulk / p.workload.typicalRun()), drain: float32(o.Width * drainBulk * crowd * crowd), scale: 1, scaleRoot: 1}
	tail := o.Tail
	if tail == Auto {
		tail = tailScale * p.workload.scale()
	}
	c.overdue = math.MaxFloat32
	if tail > 0 {
		c.overdue = float32(overdueTails * tail)
		c.perAge = float32(overdueUrgency/(p.fleet.Procs()*tail)) / c.overdue
		c.tail = float32(fourthRoot(crowd) / max(tail, float64(longestWait)/tailSpan, 1))
	}
	heaviest := mostFair * usualUse / leastUse * p.mostBoost * (o.Wait + o.Slowdown/batch.SlowdownBound + o.Width + float64(c.drain))
	for heaviest*longDelay*float64(c.scale) > asm.MaxCost {
		c.scale, c.scaleRoot = c.scale/16, c.scaleRoot/2
	}
	return c
}

func fourthRoot(x float64) float64 { return math.Sqrt(math.Sqrt(x)) }

// factors are the parts of a job's cost that change only with its prediction.
type factors struct {
	weight, work, drain float32
	rankRoot            float32 // the fourth root of its rank
}

// predict brings a job's prediction and factors up to date.
func (p *Planner) predict(j *job) {
	if !p.predictor.update(j) {
		return
	}
	o, square, haste := &p.options.Objective, j.fraction*j.fraction, 1.0
	if !j.unlimited {
		haste = usualUse / (leastUse + j.run/float64(j.estimate))
	}
	j.factors = factors{
		weight: float32(j.boost * haste * (o.Wait + float64(o.Slowdown*j.inverseRun) + float64(o.Width*j.fraction))),
		work:   float32(j.boost * j.fraction * j.run), drain: float32(j.boost * haste * square * square),
		rankRoot: float32(fourthRoot(haste * (1 + float64(wideRank*j.fraction)))),
	}
}

// pace is the part of a job's planned delay that is likely to come true.
func (p *Planner) pace(j *job) float32 {
	pace := p.predictor.pace
	if j.unlimited {
		pace = float32(guessPace)
	}
	return pace + float32((1-pace)*float32(widePace*min(1, j.fraction)))
}

func (p *Planner) expectedWait(slot int32, start int64) float32 {
	j := &p.jobs[slot]
	return float32(p.fleet.Now-j.submit) + float32(p.pace(j)*float32(start-p.fleet.Now))
}

// terms are a job's, before they are scaled.
func (p *Planner) terms(j *job, c *curve) costTerms {
	p.predict(j)
	weight := j.weight + float32(c.long*j.work) + float32(c.drain*j.drain)
	if p.options.HalfLife > 0 {
		weight *= p.users.fairFactor(j.user, p.fleet.Now)
	}
	return costTerms{float32(p.fleet.Now - j.submit), weight, p.pace(j), c.tail * j.rankRoot}
}

// cost is that of one job's start, in the curve's scale.
func (p *Planner) cost(slot int32, start int64, c *curve) int64 {
	p.one.reset(p.fleet.Relative(p.fleet.Now))
	p.one.append(p.terms(&p.jobs[slot], c).scaled(c))
	return p.options.Search.SIMD.Cost(&p.one.Curves, 0, []int32{p.fleet.Relative(start)})
}

// urgency is the cost of delaying a job by one second, for each processor-second that it is predicted to use.
func (p *Planner) urgency(j *job, c *curve) float32 {
	t := p.terms(j, c)
	x := t.age * t.tail
	x *= x
	slope := t.weight + float32(5*t.pace*x*x)
	urgency := slope / (float32(j.run) * float32(j.procs))
	if t.age > c.overdue {
		return max(urgency, t.age*c.perAge)
	}
	return urgency
}
