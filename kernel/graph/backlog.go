package graph

import (
	"cmp"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/shop"
)

// poolWork is the work that jobs bring to a pool. The jobs that have ended by some time must fit in the pool by then, so
// a knapsack bounds the weight of those that have not. A weighted objective is the sum of that weight over time.
type poolWork struct {
	visits   []jobWork // by falling weight for their work
	machines int64
	idle     int64 // the least head plus the least tail
	cleared  int64 // when all would fit
}

type jobWork struct {
	work, weight int64
	counts       int64 // from when it counts to be unfinished: its due date, or when it could end if that is later
}

func (s *Shop) newPoolWork(p pool, heads, ends []int64) poolWork {
	b := poolWork{machines: int64(max(1, p.capacity, s.machinesOf(p)))}
	head, rest, job, work := int64(shop.MaxTime), int64(shop.MaxTime), int32(-1), int64(0)
	for _, op := range slices.Sorted(slices.Values(p.ops)) {
		j := s.Job[op]
		if s.Due[j] == shop.NoDue || s.Weight[j] == 0 || s.Objective == shop.LateJobs && ends[j] > s.Due[j] {
			continue
		}
		if j != job {
			job, b.visits = j, append(b.visits, jobWork{weight: s.Weight[j], counts: max(s.Due[j], ends[j])})
		}
		own := s.Least[op] * int64(max(1, p.amounts[op]))
		b.visits[len(b.visits)-1].work += own
		head, rest, work = min(head, heads[op]), min(rest, s.Rest[op]), work+own
	}
	slices.SortFunc(b.visits, func(a, b jobWork) int { return cmp.Compare(a.work*b.weight, b.work*a.weight) })
	if len(b.visits) > 0 {
		b.idle = head + rest
		b.cleared = b.idle + ceil.Div(work, b.machines)
	}
	return b
}

// unfinished is the least weight, among the jobs that count from one time, that has not ended at another.
func (b *poolWork) unfinished(from, at int64) (weight int64) {
	if at >= b.cleared {
		return 0
	}
	room := max(0, at-b.idle) * b.machines
	for _, v := range b.visits {
		switch {
		case v.counts > from:
		case v.work <= room:
			room -= v.work
		case room > 0:
			weight, room = v.weight-v.weight*room/v.work, 0
		default:
			weight += v.weight
		}
	}
	return weight
}

// queueingScore is what the pools add at least to the score of jobs that would end at the given times alone.
func (s *Shop) queueingScore(pools []pool, heads, ends []int64) (score int64) {
	// More steps tighten the bound, and take longer.
	const leastSteps, mostSteps, mostLooks = 4, 2048, 10_000_000 // of time; at visits, over all steps
	var backlogs []poolWork
	first, last, visits := int64(shop.MaxTime), int64(0), int64(1)
	for _, p := range slices.Concat(pools, s.crewPools()) {
		b := s.newPoolWork(p, heads, ends)
		for _, v := range b.visits {
			first = min(first, v.counts)
		}
		backlogs, last, visits = append(backlogs, b), max(last, b.cleared), visits+int64(len(b.visits))
	}
	step := max(1, ceil.Div(last-first, min(mostSteps, leastSteps+mostLooks/visits)))
	for from := first; from < last; from += step {
		var weight int64
		for i := range backlogs {
			if s.Objective == shop.LateJobs {
				score = max(score, backlogs[i].unfinished(from, from))
			} else {
				weight = max(weight, backlogs[i].unfinished(from, from+step-1))
			}
		}
		score += weight * step
	}
	return score
}

// crewPools has a pool for each second resource, but for those whose work times a weight could overflow.
func (s *Shop) crewPools() (pools []pool) {
	if s.problem.Choices.Needs == nil {
		return nil
	}
	for _, capacity := range s.problem.Resources.Instances {
		pools = append(pools, pool{capacity: int(capacity)})
	}
	for op := range int32(s.Len()) {
		for _, need := range s.sureNeeds(op) {
			p := &pools[need.Resource]
			if p.amounts == nil {
				p.amounts = map[int32]int32{}
			}
			p.ops, p.amounts[op] = append(p.ops, op), need.Amount
		}
	}
	most := shop.MaxCost / (1 + s.Horizon()) / max(1, slices.Max(s.Weight))
	return slices.DeleteFunc(pools, func(p pool) bool { return p.ops == nil || int64(p.capacity) > most })
}
