package planner

import (
	"math/bits"

	"github.com/gridsched/gridsched/kernel/nodeset"
)

// manyNodes is too many to search every rack from the present on.
const manyNodes = 512

// recentGaps is how many earlier gaps a job is compared with. More shorten its search, and take longer to compare.
const recentGaps = 128

// newcomers books a snapshot's jobs one after another. No room opens meanwhile, so earlier searches shorten later ones.
type newcomers struct {
	recent [recentGaps]recentGap
	count  int
	tried  []bool             // by slot
	waits  map[gapClass]int64 // of the last such job, where there are too many nodes to ask them all
}

// recentGap is a job without ties and its gap. No job that it is within can start sooner.
type recentGap struct {
	nodeset.Demand
	estimate int32
	start    int64
}

// gapClass is shared by jobs whose gaps lie near each other.
type gapClass struct {
	kind, within     string
	shares, estimate int // in bits
}

// book gives a job its gap. Where the search is not exact anyway, it looks only from a little before the gap of the last like job.
func (n *newcomers) book(p *Planner, slot int32) {
	const back = 16 // the search begins this part of the like job's wait before its start
	j, now := &p.jobs[slot], p.fleet.Now
	if n.tried[slot] {
		return
	}
	n.tried[slot] = true
	for i := 0; j.ties != nil && i < len(j.after); i++ {
		n.book(p, j.after[i]) // it may be of a lower rank
	}
	p.settle()
	if j.state != blocked {
		return
	}
	like := gapClass{j.Kind(), j.Level(), bits.Len32(uint32(j.Shares)), bits.Len32(uint32(j.estimate))}
	wait, guessed := n.waits[like]
	from := now + wait - wait/back
	for i := 0; !guessed && i < min(n.count, len(n.recent)); i++ {
		if a := &n.recent[i]; a.start > from && a.estimate <= j.estimate && a.Within(j.Demand) {
			from = a.start
		}
	}
	if !p.locate(j, from, false) {
		j.state = blocked
		return
	}
	s := p.sites[j.cluster]
	switch {
	case j.ties != nil || j.Compound() || j.Listed() || s.board().Limited(j.Demand, j.parts, s.clock.Span(from, j.start)):
	case j.Level() != "" && (guessed || len(p.fleet.Names) > manyNodes):
		n.waits[like], guessed = j.start-now, true
	case j.Terms != nil && !guessed && !s.board().Hurried():
	case guessed || s.board().Hurried():
		n.waits[like], guessed = j.start-now, true
	default:
		n.recent[n.count%len(n.recent)] = recentGap{j.Demand, j.estimate, j.start}
		n.count++
	}
	s.book(slot, j.ties == nil && !guessed)
}
