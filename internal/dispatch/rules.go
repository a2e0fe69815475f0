package dispatch

import (
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Rule is a named priority.
type Rule struct {
	Name     string
	Priority Priority
	// Thrift is how much the choice of a resource prefers a short duration to an early end. 0 weighs only the end.
	Thrift int64
	// Batches keeps a machine on one family for as long as an operation of that waits.
	Batches  bool
	isFirm   bool
	machines []int32 // of each operation, if it does not choose
}

// Rules lists the rules that suit a shop and its objective, the likeliest to win first.
func Rules(s *graph.Shop) []Rule {
	rule := func(name string, priority Priority) Rule { return Rule{Name: name, Priority: priority} }
	var rules []Rule
	switch wspt, wlwkr := rule("wspt", shortestWeighted), rule("wlwkr", leastWeightedWork); s.Objective {
	case shop.Completion:
		rules = []Rule{wlwkr, wspt}
	case shop.LateJobs:
		rules = []Rule{rule("hopeful", hopefulFirst), rule("edd", earliestDue), rule("heavy", heaviestFirst)}
	case shop.Tardiness:
		rules = []Rule{rule("wmdd", modifiedDue), rule("edd", earliestDue), rule("slack", leastSlack), rule("heavy", heaviestFirst), wspt, wlwkr}
	case shop.Lateness:
		rules = []Rule{rule("slack", leastSlack), rule("edd", earliestDue)}
	default:
		rules = []Rule{
			rule("mwkr", mostWorkAfter), rule("johnson", lightFirstHalf), rule("mopr", mostOperations), rule("spt", shortest),
		}
	}
	if s.Joined && s.Objective.UsesDueDates() && s.Objective != shop.Lateness {
		rules[0], rules[2] = rule("slack", leastSlack), rules[0]
	}
	variants := func(suffix string, change func(*Rule)) []Rule {
		others := slices.Clone(rules)
		for i := range others {
			others[i].Name += suffix
			change(&others[i])
		}
		return others
	}
	if s.Flexible {
		rules = append(rules, variants("-thrifty", func(r *Rule) { r.Thrift = thrifty })...)
	}
	if len(s.Problem().Changeovers) > 0 {
		rules = append(variants("-batches", func(r *Rule) { r.Batches = true }), rules...)
	}
	if p := s.Problem(); p.HasDeadlines() || p.HasFixedStarts() {
		rules = append(variants("-firm", func(r *Rule) { *r = r.firm() }), rules[0])
	}
	if s.Timed {
		const mostBookings = 900_000 // which take about two seconds
		rules = rules[:min(len(rules), 1+mostBookings/(1+s.Len()))]
	}
	return rules
}

// Following returns the rule that prefers the order of a solution, and keeps its resources.
func Following(s graph.Solution) Rule {
	ranks := make([]float64, len(s.Order))
	for i, op := range s.Order {
		ranks[op] = float64(i)
	}
	rule := Rule{Name: "following", Priority: func(_ *Partial, op int32, _ int64) float64 { return ranks[op] }, machines: s.Machine}
	return rule.firm()
}

// firm returns the rule with what deadlines and fixed starts depend on ahead of all else, the most urgent first.
func (rule Rule) firm() Rule {
	firm := rule
	firm.isFirm = true
	firm.Priority = func(f *Partial, op int32, ready int64) float64 {
		if f.IsFirm(op) {
			return float64(f.Needed[op] - 4*shop.MaxTime)
		}
		return rule.Priority(f, op, ready)
	}
	return firm
}

// Noisy returns the rule with noise in its priorities.
func (rule Rule) Noisy(random *engine.Random) Rule {
	noisy := rule
	noisy.Priority = func(f *Partial, op int32, ready int64) float64 {
		rank, noise := rule.Priority(f, op, ready), random.Uniform()
		if f.Objective != shop.Makespan && rank > 0 { // these ranks are ratios
			return rank * (1 + noise)
		}
		return rank + float64(2*noise*float64(f.Typical))
	}
	return noisy
}

// thrifty accepts an end that is later by this many times the work that it saves. It wins in busy flexible shops.
const thrifty = 16

func shortest(f *Partial, op int32, _ int64) float64 { return float64(f.route[op].Duration) }

func mostWorkAfter(f *Partial, op int32, _ int64) float64 { return float64(-f.Tail[op]) }

func mostOperations(f *Partial, op int32, _ int64) float64 {
	return float64(int64(op-f.First[f.Job[op]+1]) * f.Typical)
}

// lightFirstHalf is Johnson's idea on the two halves of a job, mixed with the shortest duration. It suits shops in which
// jobs flow the same way.
func lightFirstHalf(f *Partial, op int32, _ int64) float64 {
	first, end := f.First[f.Job[op]], f.First[f.Job[op]+1]
	work, secondHalf := f.Least[first]+f.Rest[first], f.Rest[(first+end-1)/2]
	return float64((work-2*secondHalf)/2 + f.route[op].Duration)
}

func earliestDue(f *Partial, op int32, _ int64) float64 { return float64(f.Due[f.Job[op]]) }

// leastSlack is the latest start that keeps the due date. Jobs without one come last, by the most work left.
func leastSlack(f *Partial, op int32, _ int64) float64 {
	if f.Wanted != nil {
		return float64(min(f.Wanted[op], 2*f.Horizon()-f.Tail[op]))
	}
	return float64(min(f.Due[f.Job[op]], 2*f.Horizon()) - f.Rest[op])
}

// hopefulFirst goes by due date, but puts the jobs that can no longer make theirs behind all others.
func hopefulFirst(f *Partial, op int32, ready int64) float64 {
	due := f.Due[f.Job[op]]
	if ready+f.route[op].Duration+f.Rest[op] > due {
		due = shop.NoDue
	}
	return float64(min(due, 2*f.Horizon()))
}

// heaviestFirst ranks whole jobs by their work for their weight, and keeps that order at every stage. It suits a shop in
// which many jobs must be late.
func heaviestFirst(f *Partial, op int32, _ int64) float64 {
	first := f.First[f.Job[op]]
	return f.perWeight(op, f.Least[first]+f.Rest[first])
}

func shortestWeighted(f *Partial, op int32, _ int64) float64 {
	return f.perWeight(op, f.route[op].Duration)
}

func leastWeightedWork(f *Partial, op int32, _ int64) float64 {
	return f.perWeight(op, f.route[op].Duration+f.Rest[op])
}

// modifiedDue is the time to the due date or, for a job that can no longer make it, its work left.
func modifiedDue(f *Partial, op int32, ready int64) float64 {
	return f.perWeight(op, max(f.route[op].Duration+f.Rest[op], f.Due[f.Job[op]]-ready))
}

func (f *Partial) perWeight(op int32, time int64) float64 {
	return float64(time) / float64(f.Weight[f.Job[op]])
}
