package reference

import (
	"maps"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// nodeProfile is one node's steps: free[i*resources+r] of resource r from from[i] until from[i+1].
type nodeProfile struct {
	from      []int64
	free      []int32
	resources int
}

// Starts books each queued job of a snapshot, in order, in its earliest gap on the first nodes that have it.
// It knows only node counts and amounts per node, which must fit, and nothing that is running.
func Starts(s *batch.Snapshot) []int64 {
	names := slices.Sorted(maps.Keys(s.Nodes[0].Resources))
	amounts := func(resources batch.Resources) (row []int32) {
		for _, name := range names {
			row = append(row, int32(resources[name]))
		}
		return row
	}
	nodes, starts := make([]nodeProfile, len(s.Nodes)), make([]int64, len(s.Queue))
	for i, node := range s.Nodes {
		nodes[i] = nodeProfile{[]int64{s.Now}, amounts(node.Resources), len(names)}
	}
	var gaps, sorted []int64
	for job, q := range s.Queue {
		need, count, duration := amounts(q.PerNode), max(q.NodeCount, 1), int64(q.Estimate)
		// Ask every node for its next gap, and move on to the time by which enough have one, until they agree.
		start := s.Now
		for {
			gaps = gaps[:0]
			for i := range nodes {
				gaps = append(gaps, nodes[i].gap(need, duration, start))
			}
			sorted = append(sorted[:0], gaps...)
			slices.Sort(sorted)
			start = sorted[count-1]
			if sorted[0] == start {
				break
			}
		}
		for i := 0; count > 0; i++ {
			if gaps[i] == start {
				nodes[i].book(need, start, start+duration)
				count--
			}
		}
		starts[job] = start
	}
	return starts
}

func (p *nodeProfile) gap(need []int32, duration, start int64) int64 {
	first, found := slices.BinarySearch(p.from, start)
	if !found {
		first--
	}
	for i := first; i < len(p.from) && p.from[i] < start+duration; i++ {
		for r, amount := range need {
			if p.free[i*p.resources+r] < amount {
				if i+1 == len(p.from) {
					return batch.Never
				}
				start = p.from[i+1]
				break
			}
		}
	}
	return start
}

func (p *nodeProfile) book(need []int32, start, end int64) {
	for i, last := p.split(start), p.split(end); i < last; i++ {
		for r, amount := range need {
			p.free[i*p.resources+r] -= amount
		}
	}
}

func (p *nodeProfile) split(time int64) int {
	i, found := slices.BinarySearch(p.from, time)
	if !found {
		p.from = slices.Insert(p.from, i, time)
		p.free = slices.Insert(p.free, i*p.resources, p.free[(i-1)*p.resources:i*p.resources]...)
	}
	return i
}
