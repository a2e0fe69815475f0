// Package grouper packs fine-grained jobs into groups: for remote resources with Solve, and for this machine's cores
// and caches with Run.
package grouper

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/groups"
)

// Options steer Solve.
type Options struct {
	// Ungrouped sends every job by itself, for comparison.
	Ungrouped bool
}

// Solve takes the jobs in order. A group goes to the most powerful of the resources that are free first and can hold
// its first job, and takes jobs until the next would break a constraint. A job that no resource can hold runs alone.
// It returns an error if the context is done first.
func Solve(ctx context.Context, p *groups.Problem, options Options) (*groups.Plan, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	const jobsPerCheck = 1024
	k := newPacker(p)
	for job, need := range p.Need {
		if job%jobsPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		broken := groups.End
		if k.open >= 0 && !options.Ungrouped {
			if broken = k.sum.Plus(need).Exceeds(&k.limits[k.rank]); broken == groups.End {
				k.plan.Of[job], k.sum = int32(k.open), k.sum.Plus(need)
				continue
			}
		}
		if k.fitsNowhere(need) {
			k.runAlone(job)
			continue
		}
		k.close(broken)
		k.begin(job)
	}
	k.close(groups.End)
	return k.plan, nil
}

// packer numbers the resources by rank, the most powerful first.
type packer struct {
	*groups.Problem
	plan     *groups.Plan
	resource []int
	limits   []groups.Amounts
	roomiest []groups.Amounts // the limits that no other resource's cover
	busy     []float64
	free     heap.Heap // by busy as it was when pushed, which is never later than it is
	skipped  []heap.Entry

	open, rank int // the group that is being filled or -1, and its resource
	sum        groups.Amounts
}

func newPacker(p *groups.Problem) *packer {
	k := &packer{Problem: p, plan: &groups.Plan{Of: make([]int32, len(p.Need))}, busy: make([]float64, len(p.Resources)), open: -1}
	for r := range p.Resources {
		k.resource = append(k.resource, r)
		k.free.Push(0, int32(r))
	}
	slices.SortStableFunc(k.resource, func(a, b int) int { return cmp.Compare(p.Resources[b].MIPS, p.Resources[a].MIPS) })
	for _, r := range k.resource {
		limits := p.Limits(r)
		if k.limits = append(k.limits, limits); k.fitsNowhere(limits) {
			k.roomiest = append(k.roomiest, limits)
		}
	}
	return k
}

func (k *packer) fitsNowhere(need groups.Amounts) bool {
	for i := range k.roomiest {
		if need.Exceeds(&k.roomiest[i]) == groups.End {
			return false
		}
	}
	return true
}

// firstFree returns the first resource in the heap's order that suits, or -1.
func (k *packer) firstFree(suits func(rank int) bool) (rank int) {
	for rank, k.skipped = -1, k.skipped[:0]; rank < 0 && len(k.free) > 0; {
		top := k.free[0]
		if key := heap.FloatKey(k.busy[top.Item]); key != top.Key {
			k.free.Replace(key, top.Item)
		} else if suits(int(top.Item)) {
			rank = int(top.Item)
		} else {
			k.skipped = append(k.skipped, k.free.Pop())
		}
	}
	for _, e := range k.skipped {
		k.free.Push(e.Key, e.Item)
	}
	return rank
}

func (k *packer) begin(job int) {
	k.sum = k.Need[job]
	k.rank = k.firstFree(func(rank int) bool { return k.sum.Exceeds(&k.limits[rank]) == groups.End })
	k.open = k.add(job, groups.Group{Resource: int32(k.resource[k.rank])})
}

func (k *packer) close(by groups.Constraint) {
	if k.open >= 0 {
		k.plan.Groups[k.open].ClosedBy = by
		k.charge(k.rank, k.sum)
	}
}

// runAlone gives a job to a resource that has the memory for it, or else to one with the most.
func (k *packer) runAlone(job int) {
	need, most := k.Need[job], 0.0
	for i := range k.roomiest {
		most = math.Max(most, k.roomiest[i][groups.Memory])
	}
	rank := k.firstFree(func(rank int) bool { return k.limits[rank][groups.Memory] >= min(most, need[groups.Memory]) })
	k.add(job, groups.Group{Resource: int32(k.resource[rank]), ClosedBy: need.Exceeds(&k.limits[rank]), Alone: true})
	k.charge(rank, need)
}

func (k *packer) add(job int, g groups.Group) int {
	k.plan.Of[job], k.plan.Groups = int32(len(k.plan.Groups)), append(k.plan.Groups, g)
	return len(k.plan.Groups) - 1
}

func (k *packer) charge(rank int, sum groups.Amounts) {
	processing, transfer := k.Times(k.resource[rank], sum)
	k.busy[rank] += processing + transfer
}
