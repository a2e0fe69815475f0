package graph

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Bound returns a cost that no solution beats, from the length of each job and the work of each set of machines.
func (s *Shop) Bound() int64 {
	heads, ends := make([]int64, s.Len()), slices.Clone(s.Release)
	for op, j := range s.Job {
		heads[op] = ends[j]
		ends[j] += s.Least[op]
	}
	alone, horizon := s.Cost(ends), s.Horizon()
	bound := alone
	for _, pool := range s.pools() {
		if s.Objective == shop.Makespan {
			bound = max(bound, s.poolBound(pool, heads))
		} else {
			bound = max(bound, alone+s.queueingCost(pool, heads, ends, horizon))
		}
	}
	return bound
}

// pool is some resources, and operations that can use no others.
type pool struct {
	resources []int32 // ascending
	ops       []int32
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
	pools := []pool{{slices.Compact(slices.Clone(s.Resource)), Identity(s.Len())}}
	for _, outer := range sets {
		nested := pool{outer.resources, slices.Clip(outer.ops)}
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

// queueingCost is what a pool adds at least to the cost of jobs that would end at the given times alone. It takes the
// machines as one that is as fast as all, where Smith's rule is best: the least work for its weight goes first.
func (s *Shop) queueingCost(p pool, heads, ends []int64, horizon int64) (cost int64) {
	type visit struct {
		job        int32
		work, rest int64
	}
	var visits []visit
	first := horizon
	for _, op := range slices.Sorted(slices.Values(p.ops)) {
		if j := s.Job[op]; s.Due[j] < horizon {
			if len(visits) == 0 || visits[len(visits)-1].job != j {
				visits = append(visits, visit{job: j})
			}
			v := &visits[len(visits)-1]
			v.work, v.rest, first = v.work+s.Least[op], s.Rest[op], min(first, heads[op])
		}
	}
	slices.SortFunc(visits, func(a, b visit) int { return cmp.Compare(a.work*s.Weight[b.job], b.work*s.Weight[a.job]) })
	var work, weighted int64
	for _, v := range visits {
		work += v.work
		weighted += s.Weight[v.job] * work
		cost += s.Weight[v.job]*(first+v.rest-s.Due[v.job]) - s.JobCost(int(v.job), ends[v.job])
	}
	return cost + weighted/int64(max(1, s.machinesOf(p)))
}

func (s *Shop) poolBound(p pool, heads []int64) int64 {
	machines := s.machinesOf(p)
	if machines == 1 {
		return s.preemptiveBound(p.ops, heads)
	}
	// Each machine in use idles for some head at the start, and some tail at the end.
	var work int64
	starts, tails := make([]int64, len(p.ops)), make([]int64, len(p.ops))
	for i, op := range p.ops {
		starts[i], tails[i], work = heads[op], s.Rest[op], work+s.Least[op]
	}
	slices.Sort(starts)
	slices.Sort(tails)
	const most = 1 << 62 // a sum that has reached this still gives a bound
	var bound int64
	for i := range min(machines, len(p.ops)) {
		work = min(most, work+starts[i]+tails[i])
		if share := ceilDiv(work, int64(i+1)); i == 0 || share < bound {
			bound = share
		}
	}
	return bound
}

// preemptiveBound is the makespan on one machine if operations could be interrupted: the longest tail always runs.
func (s *Shop) preemptiveBound(ops []int32, heads []int64) (bound int64) {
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
			ready.Push(-s.Rest[ops[next]], int32(next))
		}
		i := ready[0].Item
		slice := left[i]
		if next < len(ops) {
			slice = min(slice, heads[ops[next]]-now)
		}
		if now, left[i] = now+slice, left[i]-slice; left[i] == 0 {
			bound = max(bound, now+s.Rest[ops[ready.Pop().Item]])
		}
	}
	return bound
}
