package planner

import "math"

// The mix of moves was tuned with the default objective. It matters little, so long as every kind is in it.
const (
	aimedMoves = 3  // after each change, these try to start the jobs with the most to gain
	nearby     = 64 // in a longer line, two moves in three stay within this many places
)

// wide is a part of the machine. Room for more is too rare to give to narrow jobs without a thought.
const wide = 0.1

// position is a job in a line.
type position struct {
	line  *line
	index int
	gain  float32 // the job's weight for each processor
}

// findReady lists the jobs that the running ones leave room for, but that are planned for later. The first of the widest is tried first:
// of a row of such jobs no other gains by starting now, and the room will not last.
func (t *lines) findReady() {
	t.ready, t.aims = t.ready[:0], aimedMoves
	widest, widestShare := -1, wide
	for i := range t.lines {
		l := &t.lines[i]
		p := l.site.planner
		idle := p.fleet.IdleUnits(i)
		for index, units := range l.units {
			if units > idle || l.starts[index] == l.curves.Now {
				continue
			}
			if j := &p.jobs[l.slots[index]]; units > 0 || j.mayRun {
				if j.share > widestShare {
					widest, widestShare = len(t.ready), j.share
				}
				t.ready = append(t.ready, position{l, index, l.curves.Weights[index] / float32(j.procs)})
			}
		}
	}
	if widest >= 0 {
		t.ready[widest].gain = math.MaxFloat32
	}
}

// propose draws a move. Most bear on the front of the plan, since the rest is planned again before it comes true.
func (t *lines) propose() move {
	m := t.draw()
	if m.source.ranked {
		m.to = m.source.withinRank(m.from, m.to)
	}
	return m
}

func (t *lines) draw() move {
	if len(t.ready) > 0 && (t.aims > 0 || t.random.Below(4) == 0) {
		return t.startNow()
	}
	l, from := &t.lines[0], t.random.Below(t.jobs)
	for i := 1; from >= l.len(); i++ {
		l, from = &t.lines[i], from-l.len()
	}
	if t.transfers && (l.len() == 1 || t.random.Below(3) == 0) {
		if other := t.otherLine(l, from); other != nil {
			return move{source: l, target: other, from: from, to: t.early(other.len() + 1)}
		}
	}
	return t.reposition(l)
}

// startNow moves a ready job to the front.
func (t *lines) startNow() move {
	i, last := 0, len(t.ready)-1
	t.aims--
	if t.aims < 0 {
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
	return move{source: chosen.line, target: chosen.line, from: chosen.index}
}

// reposition draws two places in a line. It promotes the later job, demotes the earlier one, or swaps them.
func (t *lines) reposition(l *line) move {
	const promote, swap, demote = 0, 1, 2
	kind, earlier, later := t.random.Below(3), 0, 0
	for draw := 0; draw < 4 && l.len() > 1; draw++ {
		later = 1 + t.random.Below(l.len()-1)
		earlier = t.early(later)
		if later > nearby && t.random.Below(3) > 0 {
			earlier = later - 1 - t.early(nearby)
		}
		if kind == promote || l.starts[later] <= l.latest[earlier] {
			break // the earlier job's promise may hold
		}
	}
	if kind == demote {
		return move{source: l, target: l, from: earlier, to: later}
	}
	return move{source: l, target: l, from: later, to: earlier, swap: kind == swap}
}

// otherLine draws another site that is large enough for a job, or returns nil. A job with ties stays where it is.
func (t *lines) otherLine(l *line, at int) *line {
	j := &l.site.planner.jobs[l.slots[at]]
	for draw := 0; draw < 8 && j.ties == nil; draw++ {
		if other := &t.lines[t.random.Below(len(t.lines))]; other != l && j.FitsOn(other.site.index) {
			return other
		}
	}
	return nil
}

// early draws a number below n, with a lean to the small.
func (t *lines) early(n int) int { return t.random.Below(1 + t.random.Below(n)) }
