package trp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Contender is a job that needs a resource for this stage or the next. Times count from the round's instant.
type Contender struct {
	Ready, Hold int64 // when it can take the resource, and for how long
	// After is how long it then needs a second resource, which is free from SecondFree on. Contenders with an After and
	// the same Second queue for that resource in their order.
	After, SecondFree int64
	Second            int32
}

// Terms are the three factors of the default score, for one order.
type Terms struct {
	Throughput  float64 `json:"throughput"`  // contenders over the time to the last end of either hop
	Utilization float64 `json:"utilization"` // the share of the time to the resource's last end in which it is held
	Execution   float64 `json:"execution"`   // 1 / (1 + the mean wait over both hops)
}

// permutation lists contenders, four bits each, the first highest. Orders of equal length compare as they do in a dictionary.
type permutation uint64

func (o permutation) then(i int) permutation { return o<<4 | permutation(i) }

// at is the contender in a place, of n.
func (o permutation) at(place, n int) int { return int(o >> (4 * (n - 1 - place)) & 15) }

// scored is an order and its cost, which falls as its score rises.
type scored struct {
	cost  float32
	order permutation
}

func (s *scored) keepBetter(other scored) {
	if other.cost < s.cost || other.cost == s.cost && other.order < s.order {
		*s = other
	}
}

// round is the contenders in 32-bit times.
type round struct {
	n       int
	hops    [MaxContenders]asm.Hop
	second  [MaxContenders]int // the first contender that has the same second resource
	start   play
	costing asm.Ending
	scale   float64 // the caller's units of time in one of these

	byHold, byReady []int
	ranks           [MaxContenders]ranks
}

// ranks has a bit for each place of some contenders in round.byHold and in round.byReady.
type ranks struct{ hold, ready uint }

// play is the state after some contenders have gone.
type play struct {
	clock, span, total int32
	free               [MaxContenders]int32 // by round.second
}

func checkContenders(contenders []Contender) error {
	if len(contenders) < 1 || len(contenders) > MaxContenders {
		return fmt.Errorf("there are %d contenders; give from 1 to %d", len(contenders), MaxContenders)
	}
	for _, c := range contenders {
		if c.Hold < 1 || min(c.Ready, c.After, c.SecondFree) < 0 || max(c.Ready, c.Hold, c.After, c.SecondFree) > shop.MaxTime {
			return errors.New("a contender has no hold, or a time that is negative or too large")
		}
	}
	return nil
}

// set rebases the contenders, whose times are in the given unit. Times too long for 32-bit sums are rounded up to a
// coarser unit.
func (r *round) set(contenders []Contender, unit int64, score Score) {
	var latest, work int64
	for _, c := range contenders {
		latest, work = max(latest, c.Ready, c.SecondFree), work+c.Hold+c.After
	}
	n := len(contenders)
	shift := max(0, bits.Len64(uint64(latest+work)*uint64(n))-30)
	narrow := func(time int64) int32 { return int32((time + 1<<shift - 1) >> shift) }
	*r = round{n: n, scale: math.Ldexp(float64(unit), shift), byHold: r.byHold[:0], byReady: r.byReady[:0]}
	for i, c := range contenders {
		hop := asm.Hop{Ready: narrow(c.Ready), Hold: narrow(c.Hold), After: narrow(c.After)}
		r.hops[i], r.second[i] = hop, i
		if c.After > 0 {
			r.second[i] = slices.IndexFunc(contenders, func(other Contender) bool { return other.After > 0 && other.Second == c.Second })
			r.start.free[r.second[i]] = max(r.start.free[r.second[i]], narrow(c.SecondFree))
		}
		r.start.total -= hop.Ready + hop.Hold + hop.After
		r.costing.Busy += hop.Hold
		r.byHold, r.byReady = append(r.byHold, i), append(r.byReady, i)
	}
	r.costing.Literal, r.costing.Bias = score == Literal, float32(1/r.scale)
	if score != Literal {
		r.costing.Bias = float32(float64(n) / r.scale)
	}
	slices.SortStableFunc(r.byHold, func(a, b int) int { return cmp.Compare(r.hops[a].Hold, r.hops[b].Hold) })
	slices.SortStableFunc(r.byReady, func(a, b int) int { return cmp.Compare(r.hops[a].Ready, r.hops[b].Ready) })
	for place := range n {
		r.ranks[r.byHold[place]].hold, r.ranks[r.byReady[place]].ready = 1<<place, 1<<place
	}
}

// step lets contender i go next.
func (r *round) step(p *play, i int) {
	free := &p.free[r.second[i]]
	p.clock, *free = asm.Play(&r.hops[i], p.clock, *free)
	p.span, p.total = max(p.span, *free), p.total+*free
}

// playOut lets the n contenders of an order go.
func (r *round) playOut(o permutation, n int) play {
	p := r.start
	for place := range n {
		r.step(&p, o.at(place, n))
	}
	return p
}

func (r *round) score(o permutation) scored {
	p := r.playOut(o, r.n)
	return r.scoreOf(&p, o)
}

func (r *round) scoreOf(p *play, o permutation) scored {
	return scored{asm.PlayCost(&r.costing, p.clock, p.span, p.total), o}
}

// guess is the better of two obvious orders.
func (r *round) guess() scored {
	var shortest, soonest permutation
	for place := range r.n {
		shortest, soonest = shortest.then(r.byHold[place]), soonest.then(r.byReady[place])
	}
	best := r.score(shortest)
	best.keepBetter(r.score(soonest))
	return best
}

// leastCost bounds the default cost of any way to go on with the contenders in one set, and then those in another.
// Rounding to float32 keeps the order of values, so the bound holds to the bit.
func (r *round) leastCost(p *play, sets ...uint) float32 {
	clock, packed, alone, queued, late, after := p.clock, p.clock, int32(0), int32(0), int32(0), int32(0)
	for _, set := range sets {
		began := clock
		after = math.MaxInt32
		var places ranks
		for ; set != 0; set &= set - 1 {
			own := r.ranks[bits.TrailingZeros(set)]
			places.ready, places.hold = places.ready|own.ready, places.hold|own.hold
		}
		for ready, hold := places.ready, places.hold; ready != 0; ready, hold = ready&(ready-1), hold&(hold-1) {
			soonest, shortest := &r.hops[r.byReady[bits.TrailingZeros(ready)]], &r.hops[r.byHold[bits.TrailingZeros(hold)]]
			clock, after = max(clock, soonest.Ready)+soonest.Hold, min(after, soonest.After)
			alone, late = alone+soonest.Ready+soonest.Hold+soonest.After, late+max(0, began-soonest.Ready)
			queued, packed = queued+packed-shortest.Ready, packed+shortest.Hold
		}
		packed = clock
	}
	return asm.PlayCost(&r.costing, clock, max(p.span, clock+after), p.total+alone+max(queued, late))
}

func (r *round) terms(o permutation) Terms {
	p, n := r.playOut(o, r.n), float64(r.n)
	return Terms{n / (float64(p.span) * r.scale), float64(r.costing.Busy) / float64(p.clock), 1 / (1 + float64(p.total)*r.scale/n)}
}
