package graph

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Bound returns a cost that no solution beats, from the length of each job and the work of each set of machines.
func (s *Shop) Bound() int64 {
	heads, opEnds := s.alone()
	ends := slices.Clone(s.Release)
	for op, j := range s.Job {
		ends[j] = opEnds[op]
	}
	pools := s.pools()
	score, span := s.Score(ends), max(slices.Max(ends), s.pricedSpan)
	for i := 0; s.Objective != shop.Completion && i < len(pools); i++ {
		span = max(span, s.poolBound(pools[i], heads, s.Tail))
	}
	if s.Timed {
		span = max(span, s.loadBound(heads))
	}
	switch s.Objective {
	case shop.Makespan:
		score = span
	case shop.Lateness:
		score = max(score, s.latenessBound(pools, heads))
	default:
		score += s.queueingScore(pools, heads, ends)
	}
	return s.Fold(score, span)
}

// latenessBound is the bound on the makespan, where each job with a due date has a tail as long as that is early.
func (s *Shop) latenessBound(pools []pool, heads []int64) (bound int64) {
	tails := make([]int64, s.Len())
	for op, j := range s.Job {
		tails[op] = s.Rest[op] - s.Due[j]
	}
	for _, p := range pools {
		p.ops = slices.DeleteFunc(slices.Clone(p.ops), func(op int32) bool { return s.Due[s.Job[op]] == shop.NoDue })
		bound = max(bound, s.poolBound(p, heads, tails))
	}
	return bound
}

// pool is some resources, and operations that can use no others.
type pool struct {
	resources []int32 // ascending
	ops       []int32
	// A second resource has no machines, but a capacity of which each operation takes some amount.
	capacity int
	amounts  map[int32]int32
}

// pools has one pool for each set of resources that an operation chooses from, and one of everything.
func (s *Shop) pools() []pool {
	const mostToNest = 1000 // nesting compares every two pools
	var resources []int32
	var key []byte
	bySet := map[string]*pool{}
	for op := range int32(s.Len()) {
		resources, key = resources[:0], key[:0]
		for _, c := range s.Choices(op) {
			resources = append(resources, s.Resource[c.From])
		}
		slices.Sort(resources)
		for _, r := range resources {
			key = binary.AppendUvarint(key, uint64(r))
		}
		p := bySet[string(key)]
		if p == nil {
			p = &pool{resources: slices.Clone(resources)}
			bySet[string(key)] = p
		}
		p.ops = append(p.ops, op)
	}
	sets := slices.Collect(maps.Values(bySet))
	pools := []pool{{resources: slices.Compact(slices.Clone(s.Resource)), ops: Identity(s.Len())}}
	for _, outer := range sets {
		nested := pool{resources: outer.resources, ops: slices.Clip(outer.ops)}
		for i := 0; len(sets) <= mostToNest && i < len(sets); i++ {
			if inner := sets[i]; inner != outer && isSubset(inner.resources, outer.resources) {
				nested.ops = append(nested.ops, inner.ops...)
			}
		}
		pools = append(pools, nested)
	}
	return pools
}

func isSubset(inner, outer []int32) bool {
	return !slices.ContainsFunc(inner, func(r int32) bool {
		_, found := slices.BinarySearch(outer, r)
		return !found
	})
}

func (s *Shop) machinesOf(p pool) (machines int) {
	for _, r := range p.resources {
		machines += int(s.FirstMachine[r+1] - s.FirstMachine[r])
	}
	return machines
}

func (s *Shop) poolBound(p pool, heads, rests []int64) int64 {
	machines := s.machinesOf(p)
	if machines == 1 {
		return s.preemptiveBound(p.ops, heads, rests)
	}
	// Each machine in use idles for some head at the start, and some tail at the end.
	var work int64
	starts, tails := make([]int64, len(p.ops)), make([]int64, len(p.ops))
	for i, op := range p.ops {
		starts[i], tails[i], work = heads[op], rests[op], work+s.Least[op]
	}
	slices.Sort(starts)
	slices.Sort(tails)
	const most = 1 << 62 // a sum that has reached this still gives a bound
	var bound int64
	for i := range min(machines, len(p.ops)) {
		work = min(most, work+starts[i]+tails[i])
		if each := ceil.Div(work, int64(i+1)); i == 0 || each < bound {
			bound = each
		}
	}
	return bound
}

// preemptiveBound is the makespan on one machine if operations could be interrupted: the longest tail always runs.
func (s *Shop) preemptiveBound(ops []int32, heads, rests []int64) (bound int64) {
	ops = slices.SortedFunc(slices.Values(ops), func(a, b int32) int { return cmp.Compare(heads[a], heads[b]) })
	left := make([]int64, len(ops))
	var ready heap.Heap
	var now int64
	for next := 0; next < len(ops) || len(ready) > 0; {
		if len(ready) == 0 {
			now = max(now, heads[ops[next]])
		}
		for ; next < len(ops) && heads[ops[next]] <= now; next++ {
			left[next] = s.Least[ops[next]]
			ready.Push(-rests[ops[next]], int32(next))
		}
		i := ready[0].Item
		slice := left[i]
		if next < len(ops) {
			slice = min(slice, heads[ops[next]]-now)
		}
		now, left[i] = now+slice, left[i]-slice
		if left[i] == 0 {
			bound = max(bound, now+rests[ops[ready.Pop().Item]])
		}
	}
	return bound
}
