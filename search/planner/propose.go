package planner

// The mix of moves was tuned with the default objective. It matters little, so long as every kind is in it.
const (
	aimedMoves = 3  // after each change, these try to start the jobs with the most to gain
	nearby     = 64 // in a longer line, two moves in three stay within this many places
)

// place is a position in a line.
type place struct {
	line  *line
	index int
	gain  float32 // the job's weight for each processor
}

// findReady lists the jobs that fit the idle processors but are planned for later.
func (t *lines) findReady() {
	t.ready, t.aims = t.ready[:0], aimedMoves
	for i := range t.lines {
		l := &t.lines[i]
		for index, procs := range l.procs {
			if procs <= l.pool.idle && l.starts[index] > t.trials[0].curve.Now {
				t.ready = append(t.ready, place{l, index, l.weights[index] / float32(procs)})
			}
		}
	}
}

// propose draws a move. Most bear on the front of the plan, since the rest is planned again before it comes true.
func (t *lines) propose() move {
	if len(t.ready) > 0 && (t.aims > 0 || t.random.Below(4) == 0) {
		return t.startNow()
	}
	l, from := &t.lines[0], t.random.Below(t.jobs)
	for i := 1; from >= l.len(); i++ {
		l, from = &t.lines[i], from-l.len()
	}
	if len(t.lines) > 1 && (l.len() == 1 || t.random.Below(3) == 0) {
		if other := t.otherLine(l, l.procs[from]); other != nil {
			return move{source: l, target: other, from: from, to: t.early(other.len() + 1)}
		}
	}
	return t.reposition(l)
}

// startNow moves a ready job to the front.
func (t *lines) startNow() move {
	i, last := 0, len(t.ready)-1
	if t.aims--; t.aims < 0 {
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
		if earlier = t.early(later); later > nearby && t.random.Below(3) > 0 {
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

// otherLine draws another cluster that is large enough, or returns nil.
func (t *lines) otherLine(l *line, procs int32) *line {
	for range 8 {
		if other := &t.lines[t.random.Below(len(t.lines))]; other != l && other.pool.Procs >= procs {
			return other
		}
	}
	return nil
}
