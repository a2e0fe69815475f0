package planner

import "math"

// The mix of moves was tuned with the default objective. It matters little, so long as every kind is in it.
const (
	aimedMoves = 3  // after each change, these try to start the jobs with the most to gain
	nearby     = 64 // in a longer sequence, most moves stay within this many positions

	readyOdds    = 4 // after the aimed moves, one in so many starts a ready job
	transferOdds = 3 // one in so many of the rest goes to another site
	farOdds      = 3 // one in so many may go farther than nearby
)

// A draw that is of no use is made again up to so many times. More draws waste fewer evaluations, but slow a plan that has few moves.
const repositionDraws, siteDraws = 4, 8

// wideFraction is a part of the machine. Room for more is too rare to give to narrow jobs without a thought.
const wideFraction = 0.1

// position is a job in a sequence.
type position struct {
	sequence *sequence
	index    int
	gain     float32 // the job's weight for each processor
}

// findReady lists the jobs that the running ones leave room for, but that are planned for later. The first of the widest is tried first:
// of a row of such jobs no other gains by starting now, and the room will not last.
func (t *tabuSearch) findReady() {
	t.ready, t.aimedLeft = t.ready[:0], aimedMoves
	widest, widestFraction := -1, wideFraction
	for i := range t.sequences {
		seq := &t.sequences[i]
		p := seq.site.planner
		idle := p.fleet.IdleUnits(i)
		for index, units := range seq.units {
			if units > idle || seq.starts[index] == seq.curves.Now {
				continue
			}
			if j := &p.jobs[seq.slots[index]]; units > 0 || j.mayRun {
				if j.fraction > widestFraction {
					widest, widestFraction = len(t.ready), j.fraction
				}
				t.ready = append(t.ready, position{seq, index, seq.curves.Weights[index] / float32(j.procs)})
			}
		}
	}
	if widest >= 0 {
		t.ready[widest].gain = math.MaxFloat32
	}
}

// propose draws a move. Most bear on the front of the plan, since the rest is planned again before it comes true.
func (t *tabuSearch) propose() move {
	m := t.draw()
	if m.source.ranked {
		m.to = m.source.withinRank(m.from, m.to)
	}
	return m
}

func (t *tabuSearch) draw() move {
	if len(t.ready) > 0 && (t.aimedLeft > 0 || t.random.Below(readyOdds) == 0) {
		return t.startNow()
	}
	seq, from := &t.sequences[0], t.random.Below(t.jobs)
	for i := 1; from >= seq.len(); i++ {
		seq, from = &t.sequences[i], from-seq.len()
	}
	if t.transfers && (seq.len() == 1 || t.random.Below(transferOdds) == 0) {
		if other := t.otherSequence(seq, from); other != nil {
			return move{source: seq, target: other, from: from, to: t.early(other.len() + 1)}
		}
	}
	return t.reposition(seq)
}

// startNow moves a ready job to the front.
func (t *tabuSearch) startNow() move {
	i, last := 0, len(t.ready)-1
	t.aimedLeft--
	if t.aimedLeft < 0 {
		i = t.random.Below(len(t.ready))
	} else {
		for k, p := range t.ready {
			if p.gain > t.ready[i].gain {
				i = k
			}
		}
	}
	chosen := t.ready[i]
	t.ready[i], t.ready = t.ready[last], t.ready[:last]
	return move{source: chosen.sequence, target: chosen.sequence, from: chosen.index}
}

// reposition draws two positions in a sequence. It promotes the later job, demotes the earlier one, or swaps them.
func (t *tabuSearch) reposition(seq *sequence) move {
	const promote, swap, demote = 0, 1, 2
	kind, earlier, later := t.random.Below(3), 0, 0
	for draw := 0; draw < repositionDraws && seq.len() > 1; draw++ {
		later = 1 + t.random.Below(seq.len()-1)
		earlier = t.early(later)
		if later > nearby && t.random.Below(farOdds) > 0 {
			earlier = later - 1 - t.early(nearby)
		}
		if kind == promote || seq.starts[later] <= seq.latest[earlier] {
			break // the earlier job's promise may hold
		}
	}
	if kind == demote {
		return move{source: seq, target: seq, from: earlier, to: later}
	}
	return move{source: seq, target: seq, from: later, to: earlier, swap: kind == swap}
}

// otherSequence draws another site that is large enough for a job, or returns nil. A job with ties stays where it is.
func (t *tabuSearch) otherSequence(seq *sequence, at int) *sequence {
	j := &seq.site.planner.jobs[seq.slots[at]]
	for draw := 0; draw < siteDraws && j.ties == nil; draw++ {
		if other := &t.sequences[t.random.Below(len(t.sequences))]; other != seq && j.FitsOn(other.site.index) {
			return other
		}
	}
	return nil
}

// early draws a number below n, with a lean to the small.
func (t *tabuSearch) early(n int) int { return t.random.Below(1 + t.random.Below(n)) }
