package smooth

import "github.com/gridsched/gridsched/schedule/shop"

// patience is the tardiness, in mean durations, at which a late job pulls a quarter as hard under LateJobs.
const patience = 2

// pull starts the tails at the ends of the jobs. All paths to a job together get as much weight as the objective
// gains from each unit of time that the job ends sooner.
func (g *Graph) pull() {
	span, worst := int64(never), int64(never)
	g.eachEnd(func(j int, _ *vertex, end int64) {
		span = soft(span, end)
		if g.Objective == shop.Lateness && g.Due[j] != shop.NoDue {
			worst = soft(worst, end-g.date(j, g.Due[j], end))
		}
	})
	g.eachEnd(func(j int, last *vertex, end int64) {
		last.ready = g.tie - span
		switch {
		case g.Objective == shop.Makespan || g.Due[j] == shop.NoDue:
		case g.Objective == shop.Lateness:
			last.ready = soft(last.ready, -g.date(j, g.Due[j], end)-worst)
		case g.Objective == shop.LateJobs: // the later a job is, the less is gained by hurrying it
			late := float64(max(0, g.ends[j]-g.Due[j])) / float64(patience*float64(g.Typical))
			last.ready = soft(last.ready-logarithm(float64(g.Jobs())), -2*logarithm(1+late)-soft(end, g.date(j, g.Due[j], end)))
		default:
			last.ready = soft(last.ready, g.pulls[j]-soft(end, g.date(j, g.Due[j], end)))
		}
		if deadline := g.Problem().Deadline(j); deadline != shop.NoDue {
			last.ready = soft(last.ready, g.firm-soft(end, g.date(j, deadline, end)))
		}
	})
	for op := int32(0); g.Problem().Operations.Start != nil && int(op) < g.Len(); op++ {
		if g.Fixed(op) != shop.Unplanned {
			g.tails.blank[op].ready = g.firm - g.heads.vertices[op].reach
		}
	}
}

// eachEnd visits the last operation of each job, as the tails begin, and its soft end.
func (g *Graph) eachEnd(visit func(j int, last *vertex, end int64)) {
	for j := range g.ends {
		if last := g.First[j+1] - 1; last >= g.First[j] {
			visit(j, &g.tails.blank[last], g.heads.vertices[last].reach)
		}
	}
}

// date lies as far from a job's soft end as a true date lies from its true end.
func (g *Graph) date(j int, date, end int64) int64 {
	const farthest = 1 << 55
	return end + int64(max(-farthest, min(farthest, float64(date-g.ends[j])*g.scale)))
}
