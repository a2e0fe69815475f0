package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
)

const (
	lanes              = asm.BeamLanes
	statesPerIteration = 256             // that take a step; about the time of a tabu move
	dead               = math.MaxFloat32 // the score of a place without a state
)

// beam assigns the tasks one by one, and keeps the partial assignments with the best outlook. A state that survives a
// step stays in its place, and only its further options are copied, to the places of those that did not.
type beam struct {
	_ cpu.Pad
	*outlook
	points, scores, extended []float32 // in the blocks of asm.Extend
	last                     []int32   // each state's latest deviation
	deviations               []deviation
	used                     int // places, in whole blocks
	free                     []int32
	stays, copies            []child
	sample                   []float32
}

// deviation is a step at which a state left the base, and the one before it. Number 0 is the start.
type deviation struct{ before, task, machine int32 }

type child struct {
	place, option int32
	score         float32
}

// search returns an assignment, or nil if it is interrupted, and the iterations that it used.
func (b *beam) search(m *makespan, o *outlook, random *engine.Random, width int) ([]int32, int64) {
	b.outlook, width = o, width/lanes*lanes
	b.points, b.scores = append(b.points[:0], make([]float32, width*b.dims)...), append(b.scores[:0], slices.Repeat([]float32{dead}, width)...)
	b.last, b.deviations, b.used, b.scores[0] = append(b.last[:0], make([]int32, width)...), append(b.deviations[:0], deviation{}), lanes, 0
	var work int64
	for i := range b.steps {
		if m.run.Interrupted() {
			return nil, work / statesPerIteration
		}
		s := &b.steps[i]
		b.extended = slices.Grow(b.extended[:0], b.used*len(s.options))[:b.used*len(s.options)]
		m.run.Tuning().SIMD.Extend(b.extended, b.scores[:b.used], b.points, s.forms, b.dims, len(s.options)-1)
		work += int64(b.used)
		b.advance(s, b.threshold(width, random), width)
	}
	return b.best(), work / statesPerIteration
}

// threshold guesses, from a sample, the score below which the children nearly fill the beam.
func (b *beam) threshold(width int, random *engine.Random) float32 {
	const mostSampled, fill = 384, 0.9
	if len(b.extended) <= width {
		return dead / 2
	}
	b.sample = b.sample[:0]
	for range min(mostSampled, len(b.extended)/4) {
		b.sample = append(b.sample, b.extended[random.Below(len(b.extended))])
	}
	return min(dead/2, nthLeast(b.sample, int(fill*float64(len(b.sample)*width)/float64(len(b.extended)))))
}

// nthLeast is what values[n] would be after sorting, found in linear time. It spoils the values.
func nthLeast(values []float32, n int) float32 {
	for {
		pivot, below := values[len(values)/2], 0
		for i, v := range values { // always swapping leaves no branch to mispredict
			values[i], values[below] = values[below], v
			if v < pivot {
				below++
			}
		}
		if n < below {
			values = values[:below]
			continue
		}
		above := slices.DeleteFunc(values[below:], func(v float32) bool { return !(v > pivot) })
		n -= len(values) - len(above)
		if n < 0 {
			return pivot
		}
		values = above
	}
}

// advance replaces the states by their children that score at most threshold.
func (b *beam) advance(s *step, threshold float32, width int) {
	b.free, b.stays, b.copies = b.free[:0], b.stays[:0], b.copies[:0]
	options := len(s.options)
	for place := range int32(b.used) {
		scores, alive := b.extended[int(place)/lanes*lanes*options+int(place)%lanes:], false
		for k := range options {
			switch score := scores[k*lanes]; {
			case !(score <= threshold):
			case alive:
				b.copies = append(b.copies, child{place, int32(k), score})
			case k == 0:
				b.scores[place], alive = score, true
			default:
				b.stays, alive = append(b.stays, child{place, int32(k), score}), true
			}
		}
		if !alive {
			b.scores[place], b.free = dead, append(b.free, place)
		}
	}
	for len(b.free) < len(b.copies) && b.used < width {
		for range lanes {
			b.free, b.used = append(b.free, int32(b.used)), b.used+1
		}
	}
	for i, c := range b.copies[:min(len(b.copies), len(b.free))] {
		from, to := b.point(c.place), b.point(b.free[i])
		for d := 0; d < len(from); d += lanes {
			to[d] = from[d]
		}
		b.last[b.free[i]], c.place = b.last[c.place], b.free[i]
		b.take(s, c)
	}
	for _, c := range b.stays {
		b.take(s, c)
	}
}

// point has a state's coordinates, lanes apart.
func (b *beam) point(place int32) []float32 {
	return b.points[int(place)/lanes*lanes*b.dims+int(place)%lanes:][:(b.dims-1)*lanes+1]
}

func (b *beam) take(s *step, c child) {
	point, base, chosen := b.point(c.place), s.options[0], s.options[c.option]
	point[base.machine*lanes] -= float32(base.price)
	point[chosen.machine*lanes] += float32(chosen.price)
	b.deviations = append(b.deviations, deviation{b.last[c.place], s.task, chosen.machine})
	b.scores[c.place], b.last[c.place] = c.score, int32(len(b.deviations)-1)
}

// best returns the finished state with the least makespan.
func (b *beam) best() []int32 {
	at, least := int32(0), math.Inf(1)
	for place := range int32(b.used) {
		end, point := 0.0, b.point(place)
		for m := 0; m < len(b.load) && end < least && b.scores[place] != dead; m++ {
			end = max(end, b.load[m]+float64(float64(point[m*lanes])*b.perUnit[m]))
		}
		if end < least && b.scores[place] != dead {
			at, least = b.last[place], end
		}
	}
	for ; at != 0; at = b.deviations[at].before {
		b.base[b.deviations[at].task] = b.deviations[at].machine
	}
	return b.base
}
