package planner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/kernel/nodeset"
)

const (
	restartCost   = 60 // seconds that ending a job costs, beyond those that it has run
	exactVictims  = 14 // among so many jobs every set is tried, and among more hopefulTrials sets
	hopefulTrials = 256
)

// Victims returns the running jobs whose end would start a waiting one now, at the least loss of work: each job's part of the machine
// times the time that it has run. They are of lower tiers than the job, or borrow what it is guaranteed. No job depends on them,
// and a gang is taken whole. The list is empty if
// the running jobs leave it room. If no such jobs would do, the error is ErrUnplaceable. The plan stays as it is.
//
// The set is the cheapest that there is if up to 14 jobs could be ended, or as many on each node for a job that needs one.
// Beyond that it is the cheapest found, and has no job too many.
func (p *Planner) Victims(id string) ([]string, error) {
	vs, err := p.newVictimSearch(id)
	if err != nil {
		return nil, err
	}
	vs.search()
	if vs.best == nil {
		return nil, jobError(ErrUnplaceable, id, "it could not start now even if all jobs of lower tiers were ended")
	}
	vs.prune(vs.best)
	ids := []string{}
	for _, v := range vs.best {
		for _, j := range v.jobs {
			ids = append(ids, j.id)
		}
	}
	slices.Sort(ids)
	return ids, nil
}

// Preempt cancels running jobs, and gives their room to a waiting one, which the next Dispatch starts. Other waiting jobs
// make way, even at the cost of a promise. It fails if that would not be room enough. Submit a victim again if it should be retried.
func (p *Planner) Preempt(id string, victims []string) error {
	vs, err := p.newVictimSearch(id)
	if err != nil {
		return err
	}
	victims = slices.Compact(slices.Sorted(slices.Values(victims)))
	for _, victim := range victims {
		slot, err := p.runningSlot(victim)
		if err != nil {
			return err
		}
		if p.jobs[slot].awaitedBy() > 0 {
			return jobError(ErrInvalid, victim, "other jobs depend on it, and would start as if it had ended; Cancel it if they should")
		}
		vs.trial.Move(p.jobs[slot].tenancy, 1)
	}
	if !vs.fits() {
		return jobError(ErrUnplaceable, id, "it could not start now even if those jobs were ended; ask Victims")
	}
	p.extendOverruns(p.fleet.Now - 1)
	p.liftNamed()
	for _, victim := range victims {
		slot := p.slots[victim]
		p.stop(slot)
		p.forget(slot)
		p.counters.Preempted++
	}
	j := &p.jobs[p.slots[id]]
	p.setRank(j, preemptor)
	j.allocations, j.end = nil, j.start
	return nil
}

// victimSearch is a search for victims.
type victimSearch struct {
	planner *Planner
	job     *job
	trial   *nodeset.Trial
	best    []*victim
	cost    float64
	trials  int
}

// victim is a running job, or all that still runs of a gang.
type victim struct {
	jobs []*job
	cost float64
}

func (p *Planner) newVictimSearch(id string) (*victimSearch, error) {
	slot, known := p.slots[id]
	if !known || p.jobs[slot].state == running {
		return nil, jobError(ErrNotFound, id, "it is not waiting")
	}
	if j := &p.jobs[slot]; j.ties != nil && (len(j.after) > 0 || j.earliest > p.fleet.Now) {
		return nil, jobError(ErrUnplaceable, id, "it is not yet free to start")
	}
	if _, _, overdue := p.fleet.Overdue(p.fleet.Now); overdue || p.lifted || p.fleet.Stale {
		p = p.Clone()
		p.extendOverruns(p.fleet.Now)
		p.repair()
	}
	return &victimSearch{planner: p, job: &p.jobs[slot], trial: p.fleet.Trial(true, true)}, nil
}

func (vs *victimSearch) fits() bool { return vs.trial.Fits(vs.job.Demand, vs.job.estimate) }

// search looks among the jobs of each node, of each domain from its cheapest node on, and then among all.
func (vs *victimSearch) search() {
	p, all, onNode := vs.planner, vs.candidates(), map[int32][]*victim{}
	for _, v := range all {
		for _, j := range v.jobs {
			for _, on := range p.fleet.Tenancy(j.tenancy).Nodes {
				if !slices.Contains(onNode[on.Node], v) {
					onNode[on.Node] = append(onNode[on.Node], v)
				}
			}
		}
	}
	byCost := func(a, b *victim) int { return cmp.Compare(a.cost, b.cost) }
	slices.SortStableFunc(all, byCost)
	vs.prune(all)
	if len(vs.best) == 0 { // none would do, or none are needed
		return
	}
	nodes := slices.SortedFunc(maps.Keys(onNode), func(a, b int32) int { return cmp.Or(cmp.Compare(total(onNode[a]), total(onNode[b])), int(a-b)) })
	var domains [][]*victim
	positions := map[nodeset.Domain]int{}
	for _, node := range nodes {
		slices.SortStableFunc(onNode[node], byCost)
		if vs.job.Shares == 1 || vs.job.Spreads() {
			vs.searchAll(onNode[node])
		}
		domain := p.fleet.Domain(vs.job.Demand, node)
		if _, seen := positions[domain]; !seen {
			positions[domain], domains = len(domains), append(domains, nil)
		}
		domains[positions[domain]] = append(domains[positions[domain]], onNode[node]...)
	}
	for _, domain := range domains {
		seen := map[*victim]bool{}
		vs.prune(slices.DeleteFunc(domain, func(v *victim) (again bool) {
			again, seen[v] = seen[v], true
			return again
		}))
	}
	vs.searchAll(all)
}

// candidates are of lower ranks, and no job waits for them.
func (vs *victimSearch) candidates() (all []*victim) {
	p, gangs := vs.planner, map[string]*victim{}
	for i := range p.jobs {
		j := &p.jobs[i]
		if j.state != running {
			continue
		}
		v := gangs[j.gangName]
		if v == nil {
			v = new(victim)
			all = append(all, v)
		}
		if j.gangName != "" {
			gangs[j.gangName] = v
		}
		v.jobs, v.cost = append(v.jobs, j), v.cost+j.fraction*float64(p.fleet.Now-j.start+restartCost)
	}
	return slices.DeleteFunc(all, func(v *victim) bool {
		return slices.ContainsFunc(v.jobs, func(j *job) bool { return j.rank >= vs.job.rank || j.awaitedBy() > 0 })
	})
}

// searchAll tries every set of a few jobs, or the first sets of more, which are in order of cost.
func (vs *victimSearch) searchAll(victims []*victim) {
	vs.move(victims, 1)
	enough := vs.fits()
	vs.move(victims, -1)
	vs.trials = 1 << exactVictims
	if len(victims) > exactVictims {
		vs.trials = hopefulTrials
	}
	if enough {
		vs.branch(nil, victims, 0)
	}
}

func total(victims []*victim) (cost float64) {
	for _, v := range victims {
		cost += v.cost
	}
	return cost
}

func (vs *victimSearch) move(victims []*victim, sign int32) {
	for _, v := range victims {
		for _, j := range v.jobs {
			vs.trial.Move(j.tenancy, sign)
		}
	}
}

func (vs *victimSearch) offer(victims []*victim) {
	if cost := total(victims); vs.best == nil || cost < vs.cost {
		vs.best, vs.cost = append([]*victim{}, victims...), cost
	}
}

// prune ends jobs in order until there is room, and then spares each that it can, from the dearest on.
func (vs *victimSearch) prune(order []*victim) {
	n := 0
	for ; !vs.fits(); n++ {
		if n == len(order) {
			vs.move(order, -1)
			return
		}
		vs.move(order[n:n+1], 1)
	}
	var needed []*victim
	for _, v := range slices.SortedStableFunc(slices.Values(order[:n]), func(a, b *victim) int { return cmp.Compare(b.cost, a.cost) }) {
		vs.move([]*victim{v}, -1)
		if !vs.fits() {
			vs.move([]*victim{v}, 1)
			needed = append(needed, v)
		}
	}
	vs.move(needed, -1)
	vs.offer(needed)
}

// branch tries the sets that add some of the rest, which are in order of cost, to those that have been ended.
func (vs *victimSearch) branch(ended, rest []*victim, cost float64) {
	for i := 0; i < len(rest) && cost+rest[i].cost < vs.cost && vs.trials > 0; i++ {
		vs.trials--
		more := append(ended, rest[i])
		vs.move(rest[i:i+1], 1)
		fits := vs.fits()
		if !fits {
			vs.branch(more, rest[i+1:], cost+rest[i].cost)
		}
		vs.move(rest[i:i+1], -1)
		if fits {
			vs.offer(more)
		}
	}
}
