package graph

import (
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/schedule/shop"
)

// longestTrial bounds times in Trials, so that a difference of two fits 32 bits.
const longestTrial = 1 << 29

// SuitsTrials reports whether the shop's times fit the lanes of Trials.
func (s *Shop) SuitsTrials() bool {
	return s.Horizon() < longestTrial && slices.Min(s.Due) > -longestTrial
}

// Trials estimates moves under the objectives other than Makespan, one in each vector lane. A move changes the ends
// of a few operations, which follow from the ends before them. Its lane gives those operations the durations that
// lead to the same ends in the graph as it stands, so one pass in one order times every lane.
type Trials struct {
	g           *Graph
	simd        asm.Mode
	ends, takes []asm.Times // by vertex
	steps       []asm.Step  // by rank
	dues        []asm.Due
	most        int32 // of a job's tardiness that counts
	changed     []oldEnd
}

// oldEnd is an operation, and its end before a move.
type oldEnd struct {
	op  int32
	end int64
}

// NewTrials serves a graph whose shop SuitsTrials.
func NewTrials(g *Graph, simd asm.Mode) *Trials {
	t := &Trials{
		g: g, simd: simd, most: asm.Uncapped, steps: make([]asm.Step, g.Len()),
		ends: make([]asm.Times, len(g.before)), takes: make([]asm.Times, g.Len()),
	}
	if g.Objective == shop.LateJobs {
		t.most = 1
	}
	for j, release := range g.Release {
		row := int32(g.Len() + j)
		fill(&t.ends[row], release)
		if g.First[j] < g.First[j+1] {
			row = g.First[j+1] - 1
		}
		t.dues = append(t.dues, asm.Due{Row: row, Date: int32(min(g.Due[j], longestTrial)), Weight: float32(g.Weight[j])})
	}
	return t
}

func fill(times *asm.Times, time int64) {
	for i := range times {
		times[i] = int32(time)
	}
}

// Estimate sets the Estimate of each move to about the cost after it. The graph's ends must be fresh.
// Moves that are listed from the last operation to the first take least time.
func (t *Trials) Estimate(moves []Move) {
	g := t.g
	for rank, op := range g.order {
		n := &g.before[op]
		t.steps[rank] = asm.Step{Op: op, Job: n.job, Machine: n.machine}
		if t.takes[op][0] != int32(n.duration) {
			fill(&t.takes[op], n.duration)
		}
	}
	var score int64
	for j := range t.dues {
		due := &t.dues[j]
		due.Late = min(t.most, max(0, int32(g.before[due.Row].reach)-due.Date))
		score += g.JobScore(j, g.before[due.Row].reach)
	}
	var tardy asm.Tardy
	for stale := int32(0); len(moves) > 0; {
		batch, first := moves[:min(len(moves), asm.Trials)], int32(g.Len())
		t.changed = t.changed[:0]
		for lane := range batch {
			first = min(first, t.stage(&batch[lane], lane))
		}
		t.simd.Ends(t.ends, t.takes, t.steps[min(first, stale):])
		t.simd.Tardiness(&tardy, t.ends, t.dues, t.most)
		for _, c := range t.changed {
			t.takes[c.op>>laneBits][c.op&(asm.Trials-1)] = int32(g.Takes(c.op >> laneBits))
		}
		for lane := range batch {
			after := int64(tardy.Worst[lane])
			if g.IsSum() {
				after = score + int64(tardy.Change[lane])
			}
			batch[lane].Estimate = g.Fold(after, int64(tardy.Last[lane]))
		}
		moves, stale = moves[len(batch):], first
	}
}

const laneBits = 4

// stage gives a lane the durations of a move, and returns the least rank that it changes.
func (t *Trials) stage(m *Move, lane int) (first int32) {
	g, before, from := t.g, t.g.before, len(t.changed)
	book := func(op int32, free, takes int64) int64 {
		if op != g.none {
			n := &before[op]
			t.changed = append(t.changed, oldEnd{op, n.reach})
			n.reach = max(free, before[n.job].reach) + takes
		}
		return before[op].reach
	}
	follow := func(op int32, free int64) int64 { return book(op, free, before[op].duration) }
	index, pred, succ := g.index[m.Op], before[m.Op].machine, g.after[m.Op].machine
	sequence := g.sequences[m.Machine]
	switch {
	case m.Machine != g.machine[m.Op]:
		end := book(m.Op, before[g.at(m.Machine, m.Index-1)].reach, g.Duration(m.Op, m.Machine))
		follow(g.at(m.Machine, m.Index), end)
		follow(succ, before[pred].reach)
	case m.Index < index:
		end := follow(m.Op, before[g.at(m.Machine, m.Index-1)].reach)
		for _, op := range sequence[m.Index:index] {
			end = follow(op, end)
		}
		follow(succ, end)
	default:
		end := before[pred].reach
		for _, op := range sequence[index+1 : m.Index+1] {
			end = follow(op, end)
		}
		follow(g.at(m.Machine, m.Index+1), follow(m.Op, end))
	}
	changed := t.changed[from:]
	first = int32(g.Len())
	for _, c := range changed {
		n := &before[c.op]
		t.takes[c.op][lane] = int32(n.reach - max(before[n.job].reach, before[n.machine].reach))
		first = min(first, g.rank[c.op])
	}
	for i, c := range changed {
		before[c.op].reach, changed[i].op = c.end, c.op<<laneBits|int32(lane)
	}
	return first
}
