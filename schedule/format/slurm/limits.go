package slurm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
)

// limitedJob is a job of the snapshot, or a piece of a running one, as limits see it.
type limitedJob struct {
	*Job
	limits  *[]string
	running *batch.Running
	queued  *batch.Queued
	isPiece bool // it follows the first of its job
}

func (m limitedJob) join(limit string) { *m.limits = append(slices.Clip(*m.limits), limit) }

// addLimits caps the jobs of associations, QOSs, arrays and licences. Where Slurm tells that a limit binds and its size was not read,
// it is taken to be what is in use.
func (b *builder) addLimits() {
	var members []limitedJob
	for i := range b.Snapshot.Running {
		r := &b.Snapshot.Running[i]
		id, _, isPiece := strings.Cut(r.ID, "@")
		members = append(members, limitedJob{Job: cmp.Or(b.rows[r.ID], b.rows[id]), limits: &r.Limits, running: r, isPiece: isPiece})
	}
	for i := range b.Snapshot.Queue {
		if q := &b.Snapshot.Queue[i]; !q.Held {
			members = append(members, limitedJob{Job: b.rows[q.ID], limits: &q.Limits, queued: q})
		}
	}
	if len(b.associations)+len(b.qos) > 0 {
		b.limitAssociations(members)
	} else {
		b.guessLimits(members)
	}
	b.limitArrays(members)
	b.limitLicences(members)
}

// limitAssociations makes a limit on jobs and one on resources of each, since only the first piece of a job counts as one.
func (b *builder) limitAssociations(members []limitedJob) {
	type key struct {
		batch.Origin
		isPiece bool
	}
	names, added := map[key][]string{}, map[string]bool{}
	for _, m := range members {
		k := key{m.Origin, m.isPiece}
		k.Partition, _, _ = strings.Cut(k.Partition, ",")
		if _, known := names[k]; !known {
			names[k] = nil
			for _, l := range b.limitsOf(k.Origin) {
				for _, part := range []batch.Limit{{Name: l.Name, Resources: b.limitable(l.Resources)}, {Name: l.Name + ", in jobs", Jobs: l.Jobs}} {
					if len(part.Resources) == 0 && (part.Jobs == nil || m.isPiece) {
						continue
					}
					names[k] = append(names[k], part.Name)
					if !added[part.Name] {
						added[part.Name], b.Snapshot.Limits = true, append(b.Snapshot.Limits, part)
					}
				}
			}
		}
		*m.limits = names[k]
	}
}

// limitable keeps the amounts of the resources that the nodes hand out.
func (b *builder) limitable(amounts batch.Resources) batch.Resources {
	kept := b.onNodes(amounts)
	maps.DeleteFunc(kept, func(name string, _ int64) bool {
		return !slices.ContainsFunc(b.nodes, func(n node) bool { return n.Resources[name] > 0 })
	})
	return kept
}

// guessLimits caps the jobs that wait for a limit at what their user's running jobs hold.
func (b *builder) guessLimits(members []limitedJob) {
	running, added := map[string][]limitedJob{}, map[string]bool{}
	for _, m := range members {
		if m.running != nil {
			running[m.User] = append(running[m.User], m)
			continue
		}
		match := limitReason.FindStringSubmatch(m.Reason)
		if match == nil {
			continue
		}
		name := m.Reason + " of user " + m.User
		m.join(name)
		if added[name] {
			continue
		}
		resource := map[string]string{"cpu": batch.CPU, "mem": batch.Memory, "gre": batch.GPU}[strings.ToLower(match[1][:3])]
		var used int64
		for _, r := range running[m.User] {
			if resource != "" {
				used += r.running.PerNode[resource] * int64(len(r.running.Nodes))
			} else if r.isPiece {
				continue
			} else {
				used++
			}
			r.join(name)
		}
		l := batch.Limit{Name: name, Resources: batch.Resources{resource: min(used, batch.MaxQuantity)}}
		if resource == "" {
			l = batch.Limit{Name: name, Jobs: new(int(used))}
		}
		added[name], b.Snapshot.Limits = true, append(b.Snapshot.Limits, l)
	}
}

func (b *builder) limitArrays(members []limitedJob) {
	throttles, running := map[string]int{}, map[string]int{}
	for _, m := range members {
		switch {
		case m.running != nil && !m.isPiece:
			running[m.Family]++
		case m.throttle > 0:
			throttles[m.Family] = m.throttle
		case m.Reason == "JobArrayTaskLimit" && throttles[m.Family] == 0:
			throttles[m.Family] = running[m.Family]
		}
	}
	for _, m := range members {
		if _, throttled := throttles[m.Family]; throttled && !m.isPiece {
			m.join("array " + m.Family)
		}
	}
	for _, array := range slices.Sorted(maps.Keys(throttles)) {
		b.Snapshot.Limits = append(b.Snapshot.Limits, batch.Limit{Name: "array " + array, Jobs: new(throttles[array])})
	}
}

// licensee is a job, and how many it takes of one licence.
type licensee struct {
	limitedJob
	count int64
}

func (b *builder) limitLicences(members []limitedJob) {
	var p parser
	users := map[string][]licensee{}
	for _, m := range members {
		counts := p.licences(m.licences)
		if counts == nil && strings.Contains(m.resources, licence) {
			counts = m.total
		}
		for name, count := range counts {
			if strings.HasPrefix(name, licence) && count > 0 && !m.isPiece {
				users[name] = append(users[name], licensee{m, count})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		total, known := b.licences[name]
		if !known && !slices.ContainsFunc(users[name], func(u licensee) bool { return u.Reason == "Licenses" }) {
			continue
		}
		for _, u := range users[name] {
			if !known && u.running != nil {
				total += u.count
			}
		}
		others := users[name]
		for i := range b.reservations { // a reservation's licences are its own while it lasts
			if r := &b.reservations[i]; known && r.licences[name] > 0 && r.start <= b.now && b.now < r.end {
				others = slices.DeleteFunc(others, func(u licensee) bool { return u.reservation == r.name })
				total = max(0, total-r.licences[name])
			}
		}
		b.limitLicence(name, total, others)
	}
}

// limitLicence caps the number of jobs if all take alike. Otherwise the licence becomes a resource that every node has enough of,
// in parts that divide evenly among each job's shares, and the limit caps that.
func (b *builder) limitLicence(name string, total int64, users []licensee) {
	const mostParts = 720_720 // which all numbers up to 16 divide
	if len(users) == 0 {
		return
	}
	for _, u := range users {
		u.join(name)
	}
	if !slices.ContainsFunc(users, func(u licensee) bool { return u.count != users[0].count }) {
		b.Snapshot.Limits = append(b.Snapshot.Limits, batch.Limit{Name: name, Jobs: new(int(min(total/users[0].count, batch.MaxAmount)))})
		return
	}
	total = min(total, batch.MaxAmount)
	parts := max(1, min(mostParts, batch.MaxAmount/max(total, 1)))
	for _, u := range users {
		each, shares := b.shareOf(u.limitedJob)
		(*each)[name] = max(1, min(u.count, total+1)*parts/shares)
	}
	for i := range b.Snapshot.Nodes {
		b.Snapshot.Nodes[i].Resources[name] = total * parts
	}
	b.Snapshot.Limits = append(b.Snapshot.Limits, batch.Limit{Name: name, Resources: batch.Resources{name: total * parts}})
}

// shareOf gives a job amounts of its own, and returns them with the number of its shares.
// An exclusive job would take all of a node's licences, so it takes all CPUs instead.
func (b *builder) shareOf(m limitedJob) (each *batch.Resources, shares int64) {
	if r := m.running; r != nil {
		r.PerNode = maps.Clone(r.PerNode)
		return &r.PerNode, int64(len(r.Nodes))
	}
	q := m.queued
	q.PerNode, q.PerTask = maps.Clone(q.PerNode), maps.Clone(q.PerTask)
	if nodes := b.nodesOf(q.Partitions); q.Exclusive && len(nodes) > 0 {
		q.Exclusive, q.PerNode[batch.CPU] = false, max(q.PerNode[batch.CPU], b.nodes[nodes[0]].Resources[batch.CPU])
	}
	if q.Tasks > 0 {
		return &q.PerTask, int64(q.Tasks)
	}
	return &q.PerNode, int64(q.NodeCount)
}
