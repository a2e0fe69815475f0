package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/internal/radix"
)

// nodeLoads adds up what jobs hold of each node, for the checks.
type nodeLoads struct {
	kind     string // what the nodes stand for, in a message
	nodes    []Node
	names    []string  // of the resources; the last stands for any that no node has
	capacity [][]int64 // by node and resource
	stays    []stay
	present  map[int32][]*stay // on each node that a reservation holds a part of
}

// stay is one job's time on its nodes.
type stay struct {
	start, end int64
	each       []int64 // for a share, by resource
	whole      bool
	parts      []Part

	given       bool   // it runs already, or is reserved, so it is not at fault for lack of room
	reserves    bool   // it is a reservation, of which the jobs that may run in it use what they can
	reservation string // that it is, or may run in
}

func newLoads(nodes []Node) *nodeLoads {
	names := map[string]bool{}
	for _, node := range nodes {
		for name := range node.Resources {
			names[name] = true
		}
	}
	l := &nodeLoads{kind: "node", nodes: nodes, names: append(slices.Sorted(maps.Keys(names)), "of a resource")}
	for _, node := range nodes {
		l.capacity = append(l.capacity, l.row(node.Resources))
	}
	return l
}

func (l *nodeLoads) row(amounts Resources) []int64 {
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

func (l *nodeLoads) newStay(start, end int64, each Resources, whole bool) int {
	l.stays = append(l.stays, stay{start: start, end: end, each: l.row(each), whole: whole})
	return len(l.stays) - 1
}

func (l *nodeLoads) add(node int32, index int, shares int32) {
	l.stays[index].parts = append(l.stays[index].parts, Part{node, shares})
	if l.stays[index].reserves {
		if l.present == nil {
			l.present = map[int32][]*stay{}
		}
		l.present[node] = nil
	}
}

// check goes through the stays in order of time, and returns the first moment at which a node is over capacity.
func (l *nodeLoads) check() error {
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

// amount is what a stay takes of a resource on one of its nodes.
func (l *nodeLoads) amount(s *stay, part Part, resource int) int64 {
	if s.whole {
		return l.capacity[part.Node][resource]
	}
	return s.each[resource] * int64(part.Shares)
}

func (l *nodeLoads) count(used []int64, s *stay, sign int64) (err error) {
	for _, part := range s.parts {
		row := used[int(part.Node)*len(l.names):]
		for i := 0; i < len(l.names) && !s.reserves; i++ {
			amount := l.amount(s, part, i)
			row[i] += sign * amount
			if amount > 0 && row[i] > l.capacity[part.Node][i] && !s.given {
				err = cmp.Or(err, fmt.Errorf("%s %q has more %s in use at %d than it has", l.kind, l.nodes[part.Node].Name, l.names[i], s.start))
			}
		}
		present, reserved := l.present[part.Node]
		switch {
		case reserved && sign < 0:
			l.present[part.Node] = slices.DeleteFunc(present, func(other *stay) bool { return other == s })
		case reserved:
			l.present[part.Node] = append(present, s)
			err = cmp.Or(err, l.checkReserved(part.Node, row, s.start))
		}
	}
	return err
}

// checkReserved sees that each planned job on a node leaves what is reserved for others.
func (l *nodeLoads) checkReserved(node int32, used []int64, time int64) error {
	present := l.present[node]
	amount := func(s *stay, resource int) int64 {
		return l.amount(s, s.parts[slices.IndexFunc(s.parts, func(part Part) bool { return part.Node == node })], resource)
	}
	for resource, capacity := range l.capacity[node] {
		unused, all := map[string]int64{}, int64(0)
		for _, r := range present {
			if !r.reserves {
				continue
			}
			left := min(amount(r, resource), capacity)
			for _, s := range present {
				if !s.reserves && s.reservation == r.reservation && r.reservation != "" {
					left = max(0, left-amount(s, resource))
				}
			}
			all += left
			if r.reservation != "" {
				unused[r.reservation] += left
			}
		}
		for _, s := range present {
			if !s.given && amount(s, resource) > 0 && used[resource]+all-unused[s.reservation] > capacity {
				return fmt.Errorf("node %q has less %s left at %d than is reserved", l.nodes[node].Name, l.names[resource], time)
			}
		}
	}
	return nil
}
