package planner

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// floors is the number of recent searches whose results bound later ones.
const floors = 128

// finder is the scratch of the search for a spot.
type finder struct {
	offers []offer
	rises  []rise
	needs  []timeline.Need

	near      []int32       // indices into offers
	summaries [32][]summary // by the bits of an amount and then by node; each is made when first needed

	floors []floor
	next   int // the floor to replace
}

// offer is what one node could give a job: shares at the time last tried, and no more until a later time.
type offer struct {
	node, most    int32
	shares, until int32
}

// rise is a time from which a node might give so many more shares.
type rise struct{ time, shares int32 }

// floor records that a job found no spot from from until start. Until time is freed, neither will a larger one.
type floor struct {
	shape       *shape
	estimate    int32
	from, start int64
}

func (f *finder) forget() { f.floors, f.next = f.floors[:0], 0 }

func (f *finder) floorOf(j *job, from int64) int64 {
	start := from
	for i := range f.floors {
		if fl := &f.floors[i]; fl.start > start && fl.from <= from && fl.estimate <= j.estimate && fl.shape.within(j.shape) {
			start = fl.start
		}
	}
	return start
}

func (f *finder) remember(fl floor) {
	if len(f.floors) < floors {
		f.floors = append(f.floors, fl)
	} else {
		f.floors[f.next], f.next = fl, (f.next+1)%floors
	}
}

// earliest returns a job's earliest spot that starts between from and by, on the fastest cluster if several tie.
func (b *placed) earliest(j *job, from, by int64) (best spot, found bool) {
	by = min(by, b.now+horizon)
	lowest, speed := b.finder.floorOf(j, from), 0.0
	for classes := j.shape.classes; len(classes) > 0 && lowest <= by; {
		cluster, n := b.clusters[classes[0].cluster], 1
		for n < len(classes) && classes[n].cluster == classes[0].cluster {
			n++
		}
		duration := cluster.Duration(j.estimate)
		start, parts := b.earliestOn(classes[:n], j.shape, int32(duration), b.relative(lowest), b.relative(min(by, b.now+horizon-duration)))
		if classes = classes[n:]; parts != nil && (b.absolute(start) < by || cluster.Speed > speed) {
			by, speed, found = b.absolute(start), cluster.Speed, true
			best = spot{by, by + duration, parts}
		}
	}
	if lowest <= by {
		fl := floor{j.shape, j.estimate, from, by}
		if !found {
			fl.start++
		}
		b.finder.remember(fl)
	}
	return best, found
}

// earliestOn searches one cluster. It asks the nodes, in order, what they can give at a time. If that is too little,
// it leaps to the first time at which their answers allow enough, and asks again only those whose answer may have changed.
// Most leaps are short, so they go over a shortlist: the nodes that may give something by a time not far ahead.
func (b *placed) earliestOn(classes []*class, s *shape, duration, time, by int32) (int32, []part) {
	f := &b.finder
	b.gatherOffers(classes, s, duration)
	for reach := int32(-1); time <= by; {
		if time > reach {
			reach = f.shortlist(s.shares, time)
		}
		lack, near, rises := s.shares, f.near[:0], f.rises[:0]
		for _, i := range f.near {
			o := &f.offers[i]
			if o.until <= time || o.shares > 0 {
				b.ask(o, s, duration, time)
			}
			if o.until > reach && o.shares == 0 {
				continue
			}
			if near, lack = append(near, i), lack-o.shares; lack <= 0 {
				o.shares += lack
				return time, f.partsOf(near)
			}
			if o.shares < o.most {
				rises = append(rises, rise{o.until, o.most - o.shares})
			}
		}
		f.near, f.rises = near, rises
		if time = enoughAt(rises, lack); time > reach {
			time = min(reach, timeline.Forever) + 1
		}
	}
	return 0, nil
}

// shortlist sets near to the offers that may give something from a time until reach, which is when they could give
// well over the shares that are needed.
func (f *finder) shortlist(shares, time int32) (reach int32) {
	const spare, sample = 48, 8 // a list this much longer is seldom used up, and one offer in so many judges its reach
	f.rises, f.near = f.rises[:0], f.near[:0]
	for i := 0; i < len(f.offers); i += sample {
		if o := &f.offers[i]; o.shares < o.most && o.until > time {
			f.rises = append(f.rises, rise{o.until, o.most})
		}
	}
	reach = enoughAt(f.rises, (2*shares+spare)/sample)
	near, n := slices.Grow(f.near, len(f.offers))[:len(f.offers)], 0
	for i := range f.offers {
		o := &f.offers[i]
		near[n] = int32(i)
		n += int(uint32((o.until-1-reach)|-o.shares) >> 31) // it counts if until <= reach or shares > 0, with no branch
	}
	f.near = near[:n]
	return reach
}

// ask brings an offer up to date.
func (b *placed) ask(o *offer, s *shape, duration, time int32) {
	n := &b.nodes[o.node]
	needs, _ := s.holds(b.classOf[o.node], 1)
	amounts := needs[:len(needs)-1]
	if b.reserved <= b.now {
		needs = amounts
	}
	if o.shares, o.until = 0, n.Gap(needs, duration, time); o.until > time {
		return
	}
	if o.shares = o.most; o.most == 1 || s.exclusive {
		return
	}
	for _, need := range amounts {
		o.shares = min(o.shares, n.Least(need.Row, time, time+duration)/need.Amount)
	}
	if o.shares < o.most {
		more := append(b.finder.needs[:0], needs...)
		for i := range more {
			more[i].Amount *= o.shares + 1
		}
		b.finder.needs, o.until = more, n.Gap(more, duration, time)
	}
}

func (f *finder) partsOf(near []int32) (parts []part) {
	for _, i := range near {
		if o := &f.offers[i]; o.shares > 0 {
			parts = append(parts, part{o.node, o.shares})
		}
	}
	return parts
}

// enoughAt returns the first time by which the rises add up to lack, or asm.NoGap. It halves the range of times,
// dropping the rises that are settled.
func enoughAt(rises []rise, lack int32) int32 {
	for need := int64(lack); len(rises) > 0; {
		least, most, total := int32(math.MaxInt32), int32(0), int64(0)
		for _, r := range rises {
			least, most, total = min(least, r.time), max(most, r.time), total+int64(r.shares)
		}
		if total < need {
			break
		}
		if least == most || need == 1 {
			return least
		}
		// The answer is nearly always among the earliest, so the cut leans that way.
		cut, early, kept := least+(most-least)/8, int64(0), 0
		for i, r := range rises {
			if r.time <= cut {
				rises[i], rises[kept] = rises[kept], r
				early, kept = early+int64(r.shares), kept+1
			}
		}
		if early >= need {
			rises = rises[:kept]
		} else {
			rises, need = rises[kept:], need-early
		}
	}
	return asm.NoGap
}

// holdsAt reports whether a job could keep its nodes and start at the given time.
func (b *placed) holdsAt(j *job, start, end int64) bool {
	if len(j.parts) == 0 || end > b.now+horizon {
		return false
	}
	for _, part := range j.parts {
		n := &b.nodes[part.node]
		needs, times := j.shape.holds(b.classOf[part.node], part.shares)
		for _, need := range needs {
			if n.down || n.Least(need.Row, b.relative(start), b.relative(end)) < need.Amount*times {
				return false
			}
		}
	}
	return true
}
