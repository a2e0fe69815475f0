package batch

import "maps"

// jobSlots is the resource that stands for a limit's number of running jobs.
const jobSlots = "room for jobs"

// limitLoads adds up what jobs hold of each limit, which it takes for a node.
type limitLoads struct {
	*nodeLoads
	numbers map[string]int32
}

func newLimitLoads(limits []Limit) *limitLoads {
	nodes, numbers := make([]Node, len(limits)), map[string]int32{}
	for i, limit := range limits {
		nodes[i], numbers[limit.Name] = Node{Name: limit.Name, Resources: Resources{}}, int32(i)
		maps.Copy(nodes[i].Resources, limit.Resources)
		if limit.Jobs != nil {
			nodes[i].Resources[jobSlots] = int64(*limit.Jobs)
		}
	}
	l := &limitLoads{newLoads(nodes), numbers}
	l.kind = "limit"
	return l
}

// add counts a job that holds a total against the limits that it names.
func (l *limitLoads) add(job *stay, total Resources, limits []string) {
	for name := range set(limits) {
		number, known := l.numbers[name]
		if !known {
			continue
		}
		capped := Resources{}
		for resource := range l.nodes[number].Resources {
			capped[resource] = total[resource]
			if resource == jobSlots {
				capped[resource] = 1
			}
		}
		l.stays = append(l.stays, stay{start: job.start, end: job.end, each: l.row(capped), parts: []Part{{number, 1}}, given: job.given})
	}
}
