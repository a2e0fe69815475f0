package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/schedule/radix"
)

// loads adds up what jobs hold of each node, for the checks.
type loads struct {
	nodes    []Node
	names    []string  // of the resources; the last stands for any that no node has
	capacity [][]int64 // by node and resource
	stays    []stay
}

// stay is one job's time on its nodes.
type stay struct {
	start, end int64
	each       []int64 // for a share, by resource
	whole      bool
	parts      []Part
}

func newLoads(nodes []Node) *loads {
	names := map[string]bool{}
	for _, node := range nodes {
		for name := range node.Resources {
			names[name] = true
		}
	}
	l := &loads{nodes: nodes, names: append(slices.Sorted(maps.Keys(names)), "of a resource")}
	for _, node := range nodes {
		l.capacity = append(l.capacity, l.row(node.Resources))
	}
	return l
}

func (l *loads) row(amounts Resources) []int64 {
	row, known := make([]int64, len(l.names)), l.names[:len(l.names)-1]
	for name, amount := range amounts {
		i, found := slices.BinarySearch(known, name)
		if !found {
			i = len(known)
		}
		row[i] += amount
	}
	return row
}

func (l *loads) newStay(start, end int64, each Resources, whole bool) int {
	l.stays = append(l.stays, stay{start: start, end: end, each: l.row(each), whole: whole})
	return len(l.stays) - 1
}

func (l *loads) add(node int32, stay int, shares int32) {
	l.stays[stay].parts = append(l.stays[stay].parts, Part{node, shares})
}

// holds reports whether an empty node has room for so many shares of a stay.
func (l *loads) holds(node int32, stay int, shares int64) bool {
	for i, amount := range l.stays[stay].each {
		if amount*shares > l.capacity[node][i] {
			return false
		}
	}
	return true
}

// check goes through the stays in order of time, and returns the first moment at which a node is over capacity.
func (l *loads) check() error {
	starts, ends, used := make([]int64, len(l.stays)), make([]int64, len(l.stays)), make([]int64, len(l.nodes)*len(l.names))
	for i, s := range l.stays {
		starts[i], ends[i] = s.start, s.end
	}
	byEnd := radix.Order(ends)
	for _, i := range radix.Order(starts) {
		for ; len(byEnd) > 0 && ends[byEnd[0]] <= starts[i]; byEnd = byEnd[1:] {
			_ = l.count(used, &l.stays[byEnd[0]], -1) // leaving overfills nothing
		}
		if err := l.count(used, &l.stays[i], 1); err != nil {
			return err
		}
	}
	return nil
}

func (l *loads) count(used []int64, s *stay, sign int64) (err error) {
	for _, part := range s.parts {
		capacity, each, times := l.capacity[part.Node], s.each, int64(part.Shares)
		if s.whole {
			each, times = capacity, 1
		}
		row := used[int(part.Node)*len(l.names):]
		for i, amount := range each {
			row[i] += sign * times * amount
			if row[i] > capacity[i] {
				err = cmp.Or(err, fmt.Errorf("node %q has more %s in use at %d than it has", l.nodes[part.Node].Name, l.names[i], s.start))
			}
		}
	}
	return err
}
