// Package grouper packs fine-grained jobs into groups: for remote resources with Solve, and for this machine's cores
// and caches with Run.
package grouper

import (
	"cmp"
	"context"
	"slices"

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
			broken = k.sum.Plus(need).Exceeds(&k.limits[k.rank])
			if broken == groups.End {
				k.plan.Of[job], k.sum = int32(k.open), k.sum.Plus(need)
				continue
			}
		}
		if (k.open < 0 || need.Exceeds(&k.limits[k.rank]) != groups.End) && k.resources.firstFree(need) < 0 {
			k.runAlone(job)
			continue
		}
		k.close(broken)
		k.sum, k.rank = need, k.resources.firstFree(need)
		k.open = k.add(job, groups.Group{Resource: k.resource[k.rank]})
	}
	k.close(groups.End)
	return k.plan, nil
}

// packer numbers the resources by rank, the most powerful first.
type packer struct {
	*groups.Problem
	plan      *groups.Plan
	resource  []int32
	limits    []groups.Amounts
	resources resourceTree

	open, rank int // the group that is being filled or -1, and its resource
	sum        groups.Amounts
}

func newPacker(p *groups.Problem) *packer {
	k := &packer{Problem: p, plan: &groups.Plan{Of: make([]int32, len(p.Need))}, open: -1}
	for r := range p.Resources {
		k.resource = append(k.resource, int32(r))
	}
	slices.SortStableFunc(k.resource, func(a, b int32) int { return cmp.Compare(p.Resources[b].MIPS, p.Resources[a].MIPS) })
	for _, r := range k.resource {
		k.limits = append(k.limits, p.Limits(int(r)))
	}
	k.resources = newTournament(k.limits)
	return k
}

func (k *packer) close(by groups.Constraint) {
	if k.open >= 0 {
		k.plan.Groups[k.open].ClosedBy = by
		k.charge(k.rank, k.sum)
	}
}

// runAlone gives a job to a resource that has the memory for it, or else to one with the most.
func (k *packer) runAlone(job int) {
	need := k.Need[job]
	rank := k.resources.firstFree(groups.Amounts{groups.Memory: min(need[groups.Memory], k.resources.greatest()[groups.Memory])})
	k.add(job, groups.Group{Resource: k.resource[rank], ClosedBy: need.Exceeds(&k.limits[rank]), Alone: true})
	k.charge(rank, need)
}

func (k *packer) add(job int, g groups.Group) int {
	k.plan.Of[job], k.plan.Groups = int32(len(k.plan.Groups)), append(k.plan.Groups, g)
	return len(k.plan.Groups) - 1
}

func (k *packer) charge(rank int, sum groups.Amounts) {
	processing, transfer := k.Times(int(k.resource[rank]), sum)
	k.resources.delay(rank, processing+transfer)
}
