package planner

import (
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// shape is a request in the machine's terms: so many equal shares, on nodes of certain classes. It never changes.
type shape struct {
	shares            int32
	amounts           []int32 // of one share, by row
	needs             []timeline.Need
	spread, exclusive bool // a node holds several shares only if they are spread
	where             string
	classes           []*class // by cluster; only of clusters that can hold the whole job
}

// newShape reads a request. It does not choose the classes.
func (m *machine) newShape(id string, r *batch.Request) (*shape, error) {
	if err := r.Validate(); err != nil {
		return nil, jobError(ErrInvalid, id, err.Error())
	}
	each, count := r.Shares()
	s := &shape{shares: int32(count), spread: len(r.Total) > 0, exclusive: r.Exclusive}
	var err error
	if s.amounts, err = m.amounts(id, each); err != nil {
		return nil, err
	}
	if s.needs = needsOf(s.amounts); len(r.Partitions)+len(r.Features) > 0 {
		s.where = fmt.Sprintf("%q %q", r.Partitions, r.Features)
	}
	return s, nil
}

// chooseClasses finds where the job may go, or says why it can go nowhere.
func (m *machine) chooseClasses(id string, r *batch.Request, s *shape) error {
	allowed, held, most := false, make([]int64, len(m.clusters)), int64(0)
	for _, c := range m.classes {
		if len(r.Partitions) > 0 && !slices.ContainsFunc(r.Partitions, func(p string) bool { return slices.Contains(c.partitions, p) }) ||
			slices.ContainsFunc(r.Features, func(f string) bool { return !slices.Contains(c.features, f) }) {
			continue
		}
		if allowed = true; s.room(c, c.capacity) > 0 {
			s.classes = append(s.classes, c)
			held[c.cluster] += int64(s.room(c, c.capacity)) * int64(len(c.nodes))
			most = max(most, held[c.cluster])
		}
	}
	s.classes = slices.DeleteFunc(s.classes, func(c *class) bool { return held[c.cluster] < int64(s.shares) })
	switch {
	case len(s.classes) > 0:
		return nil
	case !allowed:
		return jobError(ErrUnplaceable, id, fmt.Sprintf("no node is in the partitions %q and has the features %q", r.Partitions, r.Features))
	case most == 0:
		return jobError(ErrUnplaceable, id, "no node that it may use has "+m.describe(s))
	case s.spread:
		return jobError(ErrUnplaceable, id, fmt.Sprintf("it needs %d shares of %s, and a cluster holds at most %d", s.shares, m.describe(s), most))
	}
	return jobError(ErrUnplaceable, id, fmt.Sprintf("it needs %d nodes, and a cluster has at most %d that suit it", s.shares, most))
}

func (m *machine) describe(s *shape) (text string) {
	for _, need := range s.needs[:len(s.needs)-1] {
		if text != "" {
			text += ", "
		}
		text += fmt.Sprintf("%d %s", need.Amount, m.resources[need.Row])
	}
	return text
}

// room is the number of shares that a node of a class takes when the given amounts are free on it.
func (s *shape) room(c *class, free []int32) int32 {
	room := int32(1)
	if s.spread {
		room = s.shares
	}
	for _, need := range s.needs[:len(s.needs)-1] {
		room = min(room, free[need.Row]/need.Amount)
	}
	if s.exclusive && (len(c.whole) == 1 || !slices.Equal(free, c.capacity)) {
		return 0
	}
	return room
}

// holds is what a part of the job takes from its node: these needs, so many times.
func (s *shape) holds(c *class, shares int32) ([]timeline.Need, int32) {
	if s.exclusive {
		return c.whole, 1
	}
	return s.needs, shares
}

// within reports whether s fits wherever other does.
func (s *shape) within(other *shape) bool {
	if s.shares > other.shares || s.spread != other.spread || s.exclusive != other.exclusive {
		return false
	}
	for row, amount := range s.amounts {
		if amount > other.amounts[row] {
			return false
		}
	}
	return s.where == other.where
}
