package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
)

// A job's rank is twice its tier, and one more if its limits' guarantees cover it. A job is booked as if those of lower ranks
// were not there. One that running jobs were ended for has the highest.
const preemptor = math.MaxInt64

// rankCounts counts the waiting jobs by rank, and what is left of each guarantee.
type rankCounts struct {
	waiting  map[int64]int // without rank 0
	ranked   int           // the sum of those
	left     []int64
	openings int // the times that room has opened since the jobs were last booked by rank
}

func (p *Planner) countRank(rank int64, sign int) {
	r := &p.ranks
	if rank == 0 {
		return
	}
	r.waiting[rank], r.ranked = r.waiting[rank]+sign, r.ranked+sign
	if r.waiting[rank] == 0 {
		delete(r.waiting, rank)
	}
}

func (p *Planner) setRank(j *job, rank int64) {
	if j.state != running {
		p.countRank(j.rank, -1)
		p.countRank(rank, 1)
	}
	j.rank = rank
}

// mixed reports whether jobs of several ranks wait.
func (p *Planner) mixed() bool {
	return len(p.ranks.waiting) > 1 || len(p.ranks.waiting) == 1 && p.ranks.ranked < p.waiting()
}

// lowestRank is that of the waiting jobs.
func (p *Planner) lowestRank() (lowest int64) {
	lowest = math.MaxInt64
	if p.ranks.ranked < p.waiting() {
		lowest = 0
	}
	for rank := range p.ranks.waiting {
		lowest = min(lowest, rank)
	}
	return lowest
}

// outranks reports whether a new job would go ahead of some that wait.
func (p *Planner) outranks(j *job) bool {
	return (j.rank != 0 || p.ranks.ranked > 0) && j.rank > p.lowestRank()
}

// unranked reports whether room has opened that higher ranks have yet to be offered first. In a long plan that waits for credit.
func (p *Planner) unranked() bool {
	return p.ranks.openings > 0 && p.mixed() && p.waiting() <= max(shortPlan, p.ranks.openings*modestCredit)
}

// rankOf is the rank that a job would get now.
func (p *Planner) rankOf(j *job) int64 {
	claims := j.Claims()
	p.take(claims, 1)
	covered := len(claims) > 0 && !slices.ContainsFunc(claims, func(c nodeset.Claim) bool { return p.ranks.left[c.Guarantee] < 0 })
	p.take(claims, -1)
	if covered {
		return 2*int64(j.tier) + 1
	}
	return 2 * int64(j.tier)
}

func (p *Planner) take(claims []nodeset.Claim, sign int64) {
	for _, c := range claims {
		p.ranks.left[c.Guarantee] -= sign * c.Amount
	}
}

// assignRank gives a job its rank, and what that takes of the guarantees.
func (p *Planner) assignRank(j *job) {
	rank := p.rankOf(j)
	if rank&1 == 1 {
		j.claimed = j.Claims()
		p.take(j.claimed, 1)
	}
	if j.rank != preemptor {
		p.setRank(j, rank)
	}
}

// passOn gives what a job that has left had of the guarantees to those that borrow: the running ones first, and then by age.
func (p *Planner) passOn(claims []nodeset.Claim) {
	if len(claims) == 0 {
		return
	}
	p.take(claims, -1)
	var borrowers []*job
	for i := range p.jobs {
		j := &p.jobs[i]
		if j.state != finished && j.claimed == nil && j.Terms != nil && p.rankOf(j)&1 == 1 {
			borrowers = append(borrowers, j)
		}
	}
	runs := func(j *job) int {
		if j.state == running {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(borrowers, func(a, b *job) int { return cmp.Or(runs(b)-runs(a), cmp.Compare(a.submit, b.submit)) })
	for _, j := range borrowers {
		p.assignRank(j)
	}
	p.ranks.openings++
}

// advanceRank gives the jobs of one rank, which have just been booked, their earliest gaps. It appends those that have moved.
func (p *Planner) advanceRank(slots, movers []int32, was []spot) []int32 {
	for _, slot := range slots {
		j := &p.jobs[slot]
		if j.state != waiting {
			continue
		}
		s := p.sites[j.cluster]
		if s.pullQueued(s.entry(slot), j.start) != was[slot].start || j.end != was[slot].end {
			movers = append(movers, slot)
		}
	}
	return movers
}

// blame notes which of the jobs that went ahead has put one past its promise: one that is now where it was, or else the first.
func (p *Planner) blame(j *job, movers []int32, was spot) {
	if j.start <= j.promise() || j.start <= was.start || len(movers) == 0 {
		return
	}
	const looked = 64 // of the movers; more would name the right one more often, at a cost for each late job
	movers = movers[:min(len(movers), looked)]
	i := slices.IndexFunc(movers, func(slot int32) bool { return p.jobs[slot].start < was.end && p.jobs[slot].end > was.start })
	j.takenBy = p.jobs[movers[max(i, 0)]].id
}
