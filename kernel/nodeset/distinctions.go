package nodeset

import (
	"maps"
	"slices"
	"strconv"
)

// distinctions are what the terms of a fleet's jobs need the banks to tell apart, with the number of jobs for each.
type distinctions struct {
	levels map[topologyLevel]int
	lists  map[string]listUse
	passes map[string]int
}

type listUse struct {
	*nodeList
	jobs int
}

func newDistinctions() distinctions {
	return distinctions{map[topologyLevel]int{}, map[string]listUse{}, map[string]int{}}
}

func (s *distinctions) clone() distinctions {
	return distinctions{maps.Clone(s.levels), maps.Clone(s.lists), maps.Clone(s.passes)}
}

// count adds a simple demand, or for -1 takes it away. With 0 it only makes its distinctions known.
// A level stays for good, since jobs will name it again.
func (s *distinctions) count(d Demand, sign int) {
	if d.Terms == nil {
		return
	}
	for _, at := range []topologyLevel{d.within, d.prefer} {
		if at != (topologyLevel{}) {
			s.levels[at] += sign
		}
	}
	for _, list := range []*nodeList{d.on, d.avoid} {
		if list == nil {
			continue
		}
		s.lists[list.key] = listUse{list, s.lists[list.key].jobs + sign}
		if sign < 0 && s.lists[list.key].jobs == 0 {
			delete(s.lists, list.key)
		}
	}
	if d.pass != "" {
		s.passes[d.pass] += sign
		if sign < 0 && s.passes[d.pass] == 0 {
			delete(s.passes, d.pass)
		}
	}
}

// tellsApart reports whether the layout makes the distinctions that a simple demand needs.
func (f *Fleet) tellsApart(d Demand) bool {
	if !d.Confined() {
		return true
	}
	l := f.occupancy.bankLayout
	closes := slices.ContainsFunc(f.reservations, func(r reservation) bool { return r.name == d.pass && r.closes })
	return l.domains[d.within] != nil && l.domains[d.prefer] != nil && l.separates(d.on) && l.separates(d.avoid) && (d.pass == "" || !closes)
}

// separates reports whether each bank is all in a list or all out of it.
func (l *bankLayout) separates(list *nodeList) bool {
	inside := map[*bank]int{}
	for i := 0; list != nil && i < len(list.nodes); i++ {
		inside[l.bankOf[list.nodes[i]]]++
	}
	for b, nodes := range inside {
		if b != nil && nodes != len(b.nodes) {
			return false
		}
	}
	return true
}

// marks returns a text for each node that is equal where the distinctions do not tell nodes apart.
func (f *Fleet) marks() []string {
	marks := make([]string, len(f.Names))
	for _, at := range slices.SortedFunc(maps.Keys(f.distinctions.levels), func(a, b topologyLevel) int { return slices.Compare(a[:], b[:]) }) {
		for node := range marks {
			values, _ := f.domainOf(int32(node), at)
			marks[node] += values[0] + "\x00" + values[1] + "\x00"
		}
	}
	for i, key := range slices.Sorted(maps.Keys(f.distinctions.lists)) {
		for _, node := range f.distinctions.lists[key].nodes {
			marks[node] += strconv.Itoa(i) + " "
		}
	}
	return marks
}

// findDomains groups each cluster's banks by their values at each level, and at none.
func (l *bankLayout) findDomains(levels map[topologyLevel]int) {
	l.domains = map[topologyLevel][][][]int32{}
	for _, at := range append(slices.Collect(maps.Keys(levels)), topologyLevel{}) {
		l.domains[at] = make([][][]int32, len(l.banks))
		for cluster, banks := range l.banks {
			domains, numbers := [][]int32{}, map[topologyLevel]int{}
			for _, b := range banks {
				values, has := l.domainOf(b.nodes[0], at)
				if !has {
					continue
				}
				if _, seen := numbers[values]; !seen {
					numbers[values], domains = len(domains), append(domains, nil)
				}
				domains[numbers[values]] = append(domains[numbers[values]], b.position)
			}
			l.domains[at][cluster] = domains
		}
	}
}
