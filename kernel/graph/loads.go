package graph

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/shop"
)

// fixedLoad is the work that a resource must do whatever the choices.
type fixedLoad struct {
	work       float64 // times the instances that it takes
	head, tail int64
	families   map[int32]bool // nil once an operation may have none
}

// sureNeeds are those that op has whatever its choice.
func (s *Shop) sureNeeds(op int32) []shop.Need {
	choices := s.Choices(op)
	return slices.DeleteFunc(slices.Clone(s.Needs(&choices[0])), func(need shop.Need) bool {
		return slices.ContainsFunc(choices[1:], func(c Choice) bool { return !slices.Contains(s.Needs(&c), need) })
	})
}

// loadBound is a bound on the makespan that knows second resources, calendars and setups.
func (s *Shop) loadBound(heads []int64) (bound int64) {
	p := s.problem
	loads := make([]fixedLoad, p.Resources.Len())
	for r := range loads {
		loads[r] = fixedLoad{head: math.MaxInt64, tail: math.MaxInt64, families: map[int32]bool{}}
	}
	setups := make([]float64, len(loads))
	for op := range int32(s.Len()) {
		choices := s.Choices(op)
		for _, c := range choices {
			if r := s.Resource[c.From]; int(r) < len(loads) && (c.Family == shop.NoFamily || len(choices) > 1) {
				loads[r].families = nil // it could bridge a changeover
			}
		}
		needs := s.sureNeeds(op)
		if r := s.Resource[choices[0].From]; len(choices) == 1 && int(r) < len(loads) {
			needs = append(needs, shop.Need{Resource: r, Amount: 1})
			if s.Fixed(op) == shop.Unplanned {
				setups[r] += float64(choices[0].Setup)
			}
			if loads[r].families != nil {
				loads[r].families[choices[0].Family] = true
			}
		}
		for _, need := range needs {
			l := &loads[need.Resource]
			l.work, l.head, l.tail = l.work+float64(float64(need.Amount)*float64(s.Least[op])), min(l.head, heads[op]), min(l.tail, s.Tail[op])
		}
	}
	const rounding = 1 - 1e-9
	for r, l := range loads {
		if l.work == 0 {
			continue
		}
		hours, instances := p.Hours(int32(r)), float64(p.Resources.Instances[r])
		_, end := hours.Work(l.head, int64(math.Ceil(l.work/instances*rounding)))
		_, setUp := hours.Work(0, int64(math.Ceil((l.work+setups[r]+s.leastChangeovers(int32(r), l.families))/instances*rounding)))
		bound = max(bound, max(end, setUp)+l.tail)
	}
	return bound
}

// leastChangeovers sums the shortest way into each family on a resource, but for those that its instances begin with.
func (s *Shop) leastChangeovers(resource int32, families map[int32]bool) (sum float64) {
	const most = 256 // families that are worth comparing
	instances := int(s.problem.Resources.Instances[resource])
	if len(families) <= instances || len(families) > most {
		return 0
	}
	var entries []int64
	for to := range families {
		least := int64(math.MaxInt64)
		for from := range families {
			if from != to {
				least = min(least, s.Changeover(s.FirstMachine[resource], from, to))
			}
		}
		entries = append(entries, least)
	}
	slices.Sort(entries)
	for _, entry := range entries[:len(entries)-instances] {
		sum += float64(entry)
	}
	return sum
}
