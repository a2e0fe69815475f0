package batch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// MaxTier bounds the tier of a rule, on either side of 0.
const MaxTier = 1 << 16

// Origin is who submitted a job, and where to. What the trace does not say is empty.
type Origin struct{ User, Account, Partition, QOS string }

// Rule is what a site holds the jobs of one origin to. The zero value leaves them free.
type Rule struct {
	Partitions []string // that they may use; none means every node
	Limits     []Limit  // that they count against. Limits of one name are one.
	Tier       int32
	MaxTime    int32 // the longest estimate, or 0

	// The rest steers only the policy that models Slurm. The factors go from 0 to 1.
	PartitionFactor, QOSFactor float64
	Shares                     []Share // from the topmost account down to the user
}

// Share is the part of an account or a user in the account above it.
type Share struct {
	Holder string
	Shares float64
}

// Origin returns a job's, which has at least its user.
func (p *Problem) Origin(job int) Origin {
	if p.OriginOf != nil {
		return p.Origins[p.OriginOf[job]]
	}
	switch user := p.Jobs.User[job]; {
	case user >= 0 && int(user) < len(p.UserNames):
		return Origin{User: p.UserNames[user]}
	case user != UnknownUser:
		return Origin{User: strconv.Itoa(int(user))}
	}
	return Origin{}
}

// Rule returns a job's, or nil if the problem has none.
func (p *Problem) Rule(job int) *Rule {
	if p.Rules == nil {
		return nil
	}
	return &p.Rules[p.OriginOf[job]]
}

// Limits lists those of all rules, each once.
func (p *Problem) Limits() (limits []Limit) {
	seen := map[string]bool{}
	for _, rule := range p.Rules {
		for _, l := range rule.Limits {
			if !seen[l.Name] {
				seen[l.Name], limits = true, append(limits, l)
			}
		}
	}
	return limits
}

// HasTiers reports whether the rules put some jobs ahead of others.
func (p *Problem) HasTiers() bool {
	return slices.ContainsFunc(p.Rules, func(r Rule) bool { return r.Tier != p.Rules[0].Tier })
}

// Request is what a job of a problem with a placement asks of the nodes, under its rule.
func (p *Problem) Request(job int) Request {
	return p.Rule(job).restrict(p.Placement.Request(p.Jobs.Procs[job], p.Placement.Demands[job]))
}

func (r *Rule) restrict(request Request) Request {
	if r != nil {
		request.Partitions = r.Partitions
		for _, l := range r.Limits {
			request.Limits = append(request.Limits, l.Name)
		}
	}
	return request
}

// allows reports whether a request, alone, is within the rule's limits.
func (r *Rule) allows(request *Request) bool {
	each, count := request.Shares()
	return !slices.ContainsFunc(r.Limits, func(l Limit) bool {
		for name, most := range l.Resources {
			if each[name]*count > most {
				return true
			}
		}
		return l.Jobs != nil && *l.Jobs < 1
	})
}

// Ruling counts the jobs that rules have left out or changed.
type Ruling struct {
	NoPartition int `json:"no_partition,omitempty"` // skipped: its partition is missing, or too small for it
	OverLimit   int `json:"over_limit,omitempty"`   // skipped: alone, it exceeds one of its limits
	Shortened   int `json:"shortened,omitempty"`    // given its partition's time limit in place of a longer one
	TimedOut    int `json:"timed_out,omitempty"`    // of those, the ones that it cuts short
}

// Under returns the problem with each job under the rule for its origin. Limits and tiers need a placement, so they make one node
// of each pooled cluster. A job that could never start is left out, and one that is too long is cut.
func (p *Problem) Under(ruleFor func(Origin) Rule) (*Problem, Ruling, error) {
	ruled := &Problem{Clusters: p.Clusters, UserNames: p.UserNames, Overrun: p.Overrun}
	origins := ruled.number(p, ruleFor)
	if p.Placement != nil {
		ruled.Placement = &Placement{Nodes: p.Placement.Nodes, Outages: p.Placement.Outages}
	} else if len(ruled.Limits()) > 0 || ruled.HasTiers() {
		ruled.Placement = &Placement{Nodes: p.Clusters.Nodes()}
	}
	var ruling Ruling
	judge := admission{ruled.Placement, map[jobShape]verdict{}}
	for i, origin := range origins {
		job, rule, unlimited, demand := p.Jobs.At(i), &ruled.Rules[origin], !p.HasLimit(i), Demand{Nodes: 1}
		if p.Placement != nil {
			demand = p.Placement.Demands[i]
		}
		v := judge.verdict(jobShape{job.Procs, demand, rule})
		switch {
		case !v.fits:
			ruling.NoPartition++
			continue
		case !v.allowed:
			ruling.OverLimit++
			continue
		case rule.MaxTime > 0 && (job.Estimate > rule.MaxTime || unlimited):
			ruling.Shortened++
			if job.Run > rule.MaxTime {
				ruling.TimedOut++
			}
			job.Estimate, job.Run, unlimited = rule.MaxTime, min(job.Run, rule.MaxTime), false
		}
		ruled.Jobs.Append(job)
		ruled.OriginOf = append(ruled.OriginOf, origin)
		if p.RecordedWait != nil {
			ruled.RecordedWait = append(ruled.RecordedWait, p.RecordedWait[i])
		}
		if p.Unlimited != nil {
			ruled.Unlimited = append(ruled.Unlimited, unlimited)
		}
		if pl := ruled.Placement; pl != nil {
			pl.Demands = append(pl.Demands, v.demand)
		}
	}
	if ruled.Jobs.Len() == 0 {
		return nil, ruling, fmt.Errorf("no job can run: %d fit no partition of theirs, and %d exceed a limit; check those", ruling.NoPartition, ruling.OverLimit)
	}
	return ruled, ruling, nil
}

// number gives p the origins of another problem's jobs and their rules, and returns each job's number among them.
func (p *Problem) number(other *Problem, ruleFor func(Origin) Rule) []int32 {
	numbers, byJob := map[Origin]int32{}, make([]int32, other.Jobs.Len())
	for job := range byJob {
		origin := other.Origin(job)
		number, seen := numbers[origin]
		if !seen {
			number, numbers[origin] = int32(len(numbers)), int32(len(numbers))
			p.Origins, p.Rules = append(p.Origins, origin), append(p.Rules, ruleFor(origin))
		}
		byJob[job] = number
	}
	return byJob
}

// admission remembers whether jobs of each size could ever start.
type admission struct {
	*Placement
	verdicts map[jobShape]verdict
}

type jobShape struct {
	procs  int32
	demand Demand
	rule   *Rule
}

type verdict struct {
	demand        Demand // spread over any nodes, if it fits only so
	fits, allowed bool
}

func (j admission) verdict(s jobShape) verdict {
	if j.Placement == nil {
		return verdict{fits: true, allowed: true}
	}
	v, known := j.verdicts[s]
	for _, nodes := range []int32{s.demand.Nodes, 0} {
		if !known && !v.fits {
			v.demand = Demand{s.demand.MemoryMB, s.demand.GPUs, nodes}
			request := s.rule.restrict(j.Request(s.procs, v.demand))
			v.fits, v.allowed = j.holds(&request), s.rule.allows(&request)
			j.verdicts[s] = v
		}
	}
	return v
}

func (p *Problem) validateRules() error {
	outside := func(origin int32) bool { return origin < 0 || int(origin) >= len(p.Origins) }
	if (p.OriginOf != nil || p.Rules != nil) && (len(p.OriginOf) != p.Jobs.Len() || slices.ContainsFunc(p.OriginOf, outside)) ||
		p.Rules != nil && len(p.Rules) != len(p.Origins) {
		return errors.New("the origins, or their rules, do not match the jobs")
	}
	if p.Placement == nil && (len(p.Limits()) > 0 || p.HasTiers()) {
		return errors.New("limits and tiers need a placement; see Under")
	}
	return nil
}
