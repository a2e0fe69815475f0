package reference

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/shop"
)

// instantChecker judges a shop with any features one instant at a time. It uses none of the model's arithmetic.
type instantChecker struct {
	*shop.Problem
	placed []placedOp // in order of start
}

type placedOp struct {
	op, choice, instance int32
	start, end           int64
}

// FeatureOptimum tries every order in which the operations could start, and every choice and instance of each.
// It reports whether any schedule is valid. Times must be small.
func FeatureOptimum(p *shop.Problem, objective shop.Objective) (best int64, feasible bool) {
	t, best := instantChecker{Problem: p}, int64(math.MaxInt64)
	var extend func()
	extend = func() {
		value := ShopValue(p, objective, t.jobEnds())
		if value < best && len(t.placed) == p.Operations.Len() {
			best = value
		}
		for op := int32(0); value < best && int(op) < p.Operations.Len(); op++ {
			for c := p.Operations.First[op]; t.find(op) == nil && c < p.Operations.First[op+1]; c++ {
				for instance := range t.instances(c) {
					if next, ok := t.earliest(placedOp{op: op, choice: c, instance: instance}); ok {
						t.placed = append(t.placed, next)
						extend()
						t.placed = t.placed[:len(t.placed)-1]
					}
				}
			}
		}
	}
	extend()
	return best, best < math.MaxInt64
}

// IsValid is shop.Check for a schedule whose times are small and whose choices exist.
func IsValid(p *shop.Problem, s *shop.Schedule) bool {
	var all []placedOp
	for op := range int32(len(s.Start)) {
		all = append(all, placedOp{op, p.Choice(op, s.Resource[op]), 0, s.Start[op], s.End[op]})
		if s.Instance != nil {
			all[op].instance = s.Instance[op]
		}
	}
	slices.SortStableFunc(all, func(a, b placedOp) int { return int(a.start - b.start) })
	t := instantChecker{Problem: p, placed: all}
	for i, next := range all {
		ready, _ := t.ready(next.op)
		if next.start < ready || !(&instantChecker{p, all[:i]}).allows(next) {
			return false
		}
	}
	return true
}

func (t *instantChecker) instances(choice int32) int32 {
	if r := t.Choices.Resource[choice]; r != shop.NoResource && t.HasSetups() {
		return t.Resources.Instances[r]
	}
	return 1
}

func (t *instantChecker) find(op int32) *placedOp {
	if i := slices.IndexFunc(t.placed, func(p placedOp) bool { return p.op == op }); i >= 0 {
		return &t.placed[i]
	}
	return nil
}

func (t *instantChecker) jobEnds() []int64 {
	ends := slices.Clone(t.Jobs.Release)
	for _, p := range t.placed {
		ends[t.JobOf(p.op)] = max(ends[t.JobOf(p.op)], p.end)
	}
	return ends
}

// ready is when all that op follows has ended, if all of that is placed.
func (t *instantChecker) ready(op int32) (time int64, ok bool) {
	arcs := t.Arcs
	if op > t.Jobs.First[t.JobOf(op)] {
		arcs = append(slices.Clip(arcs), shop.Arc{Before: op - 1, After: op})
	}
	time = t.Jobs.Release[t.JobOf(op)]
	for _, arc := range arcs {
		if before := t.find(arc.Before); arc.After == op && before == nil {
			return 0, false
		} else if arc.After == op {
			time = max(time, before.end)
		}
	}
	return time, true
}

// earliest tries each start from the last one placed on.
func (t *instantChecker) earliest(next placedOp) (placedOp, bool) {
	const patience = 120
	from, ok := t.ready(next.op)
	if len(t.placed) > 0 {
		from = max(from, t.placed[len(t.placed)-1].start)
	}
	for next.start = from; ok && next.start < from+patience; next.start++ {
		next.end = next.start
		for left := t.Choices.Duration[next.choice]; left > 0; next.end++ {
			if !t.pauses(next.choice, next.end) {
				left--
			}
		}
		if t.allows(next) {
			return next, true
		}
		fixed := t.FixedStart(next.op)
		ok = next.end <= t.Deadline(t.JobOf(next.op)) && (fixed == shop.Unplanned || next.start < fixed)
	}
	return next, false
}

func (t *instantChecker) isOffShift(r int32, time int64) bool {
	return r != shop.NoResource && t.Resources.Calendar != nil && t.Resources.Calendar[r].Shifts != nil &&
		!slices.ContainsFunc(t.Resources.Calendar[r].Shifts, func(s shop.Period) bool { return ((time-s.Start)%t.Week+t.Week)%t.Week < s.End-s.Start })
}

func (t *instantChecker) isClosed(r int32, time int64) bool {
	return t.isOffShift(r, time) || r != shop.NoResource && t.Resources.Calendar != nil &&
		slices.ContainsFunc(t.Resources.Calendar[r].Closed, func(p shop.Period) bool { return p.Start <= time && time < p.End })
}

func (t *instantChecker) pauses(choice int32, time int64) bool {
	machine := t.Choices.Resource[choice]
	return t.isClosed(machine, time) || slices.ContainsFunc(t.Needs(choice), func(n shop.Need) bool {
		return t.isOffShift(n.Resource, time) || machine == shop.NoResource && t.isClosed(n.Resource, time)
	})
}

// holds is how much of a resource a choice takes.
func (t *instantChecker) holds(choice, r int32) (amount int32) {
	for _, need := range append([]shop.Need{{Resource: t.Choices.Resource[choice], Amount: 1}}, t.Needs(choice)...) {
		if need.Resource == r {
			amount += need.Amount
		}
	}
	return amount
}

// allows judges an operation that starts no earlier than those placed, but not its precedences.
func (t *instantChecker) allows(next placedOp) bool {
	fixed, worked := t.FixedStart(next.op), int64(0)
	if fixed == shop.Unplanned && next.start < t.Now || fixed != shop.Unplanned && next.start != fixed || next.end > t.Deadline(t.JobOf(next.op)) {
		return false
	}
	for time := next.start; time < next.end; time++ {
		if t.pauses(next.choice, time) {
			continue
		}
		worked++
		if slices.ContainsFunc(t.Needs(next.choice), func(n shop.Need) bool { return t.isClosed(n.Resource, time) }) {
			return false
		}
	}
	for r, capacity := range t.Resources.Instances {
		used := t.holds(next.choice, int32(r))
		for _, p := range t.placed {
			if p.end > next.start {
				used += t.holds(p.choice, int32(r))
			}
		}
		if next.end > next.start && used > capacity {
			return false
		}
	}
	return worked == t.Choices.Duration[next.choice] && t.isSetUp(next)
}

func (t *instantChecker) isSetUp(next placedOp) bool {
	machine, fixed := t.Choices.Resource[next.choice], t.FixedStart(next.op)
	if machine == shop.NoResource || next.start == next.end || !t.HasSetups() {
		return true
	}
	from, setup := int64(0), t.Setup(next.choice)
	if fixed != shop.Unplanned && fixed <= t.Now {
		setup = 0
	}
	for _, p := range t.placed {
		if t.Choices.Resource[p.choice] == machine && p.instance == next.instance && p.start < p.end {
			from, setup = p.end, t.Setup(next.choice)+t.ChangeoverTimes().Between(machine, t.Family(p.choice), t.Family(next.choice))
		}
	}
	if fixed == shop.Unplanned {
		from = max(from, t.Now)
	}
	for time := from; time < next.start; time++ {
		if !t.isClosed(machine, time) {
			setup--
		}
	}
	return from <= next.start && setup <= 0
}
