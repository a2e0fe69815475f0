package nodeset

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/kernel/timeline"
)

// Backlog keeps waiting jobs in order of a key, and finds those that may fit the room that is free now.
// An entry's Procs are its shares, and its Duration is its estimate. The zero value is empty.
type Backlog struct {
	kinds  map[string]*sizeClass
	active []*sizeClass // those with jobs, and some that have had
	latest *sizeClass
	stairs []stair // scratch
}

// sizeClass is the jobs of like sizes, so that a long queue for one resource hides no job that needs another.
type sizeClass struct {
	queue.Queue
	least  *Size // within the size of each job
	widest int32 // no job has more shares
	listed bool

	holes []queue.Hole // in a pass
	stale bool         // a job has been taken since they were found
	at    queue.Position
	found bool
}

// Insert adds a job.
func (q *Backlog) Insert(f *Fleet, size *Size, e queue.Entry) {
	k := q.kindOf(size)
	if k == nil {
		k = &sizeClass{SIMD: f.simd}
		if q.kinds == nil {
			q.kinds = map[string]*sizeClass{}
		}
		q.kinds[size.kind] = k
	}
	if k.Len() == 0 {
		k.least, k.widest = size, 0
	}
	if k.least != size {
		k.least = f.within(k.least, size)
	}
	if !k.listed {
		q.active, k.listed = append(q.active, k), true
	}
	k.widest = max(k.widest, e.Procs)
	k.Insert(e)
}

// within returns the greatest size that is within both of two of a kind.
func (m *Machine) within(a, b *Size) *Size {
	if !slices.ContainsFunc(a.needs, func(need timeline.Need) bool { return need.Amount > b.amounts[need.Row] }) {
		return a
	}
	amounts := slices.Clone(a.asked)
	for row := range amounts {
		amounts[row] = min(amounts[row], b.asked[row])
	}
	least := m.newSize(amounts, a.spread, a.exclusive, func(c *nodeClass) bool { return a.fits[c.index].shares > 0 })
	least.kind = a.kind
	return least
}

// Remove deletes a job.
func (q *Backlog) Remove(size *Size, key int64, job int32) {
	k := q.kindOf(size)
	k.Remove(k.Find(key, job))
}

func (q *Backlog) kindOf(size *Size) *sizeClass {
	if q.latest == nil || q.latest.least.kind != size.kind {
		q.latest = q.kinds[size.kind]
	}
	return q.latest
}

// Clone returns an independent copy.
func (q *Backlog) Clone() Backlog {
	c := Backlog{kinds: maps.Clone(q.kinds)}
	for name, k := range c.kinds {
		c.kinds[name] = &sizeClass{Queue: k.Clone(), least: k.least, widest: k.widest, listed: k.listed}
	}
	for _, k := range q.active {
		c.active = append(c.active, c.kinds[k.least.kind])
	}
	return c
}

// prune drops the kinds that are empty from the active ones, and forgets them if there are very many.
func (q *Backlog) prune() {
	const mostKinds = 1024
	kept := q.active[:0]
	for _, k := range q.active {
		k.listed, k.holes = k.Len() > 0, k.holes[:0]
		if k.listed {
			kept = append(kept, k)
		} else if len(q.kinds) > mostKinds {
			delete(q.kinds, k.least.kind)
			q.latest = nil
		}
	}
	q.active = kept
}

// FitsIdle reports whether the running jobs may leave room for any of the waiting ones.
func (q *Backlog) FitsIdle(f *Fleet) bool {
	q.prune()
	for cluster := range f.Boards {
		if q.FitsIdleIn(f, cluster) {
			return true
		}
	}
	return false
}

// FitsIdleIn is FitsIdle for one cluster.
func (q *Backlog) FitsIdleIn(f *Fleet, cluster int) bool {
	return slices.ContainsFunc(q.active, func(k *sizeClass) bool { return k.fitsIdle(f, cluster) })
}

func (k *sizeClass) fitsIdle(f *Fleet, cluster int) bool {
	if k.Len() == 0 {
		return false
	}
	shares := f.IdleShares(cluster, k.least, k.widest)
	if shares == 0 {
		return false
	}
	_, found := k.FirstFit(queue.Position{}, queue.Hole{Narrow: shares})
	return found
}

// Sift offers take, in order, each job that may start now on one of the boards, and removes those that it takes.
// The boards are by cluster, and nil where one is to be left out. take must not use the backlog.
func (q *Backlog) Sift(f *Fleet, boards []*Board, take func(queue.Entry) bool) {
	q.prune()
	for _, k := range q.active {
		q.findHoles(k, f, boards)
		k.seek(queue.Position{})
	}
	for k := q.first(); k != nil; k = q.first() {
		if take(k.At(k.at)) {
			k.seek(k.Remove(k.at))
			for _, other := range q.active {
				other.stale = true
			}
			continue
		}
		if k.stale {
			q.findHoles(k, f, boards)
		}
		k.seek(k.at.Next())
	}
}

// Reach returns the longest estimate for which the last Sift saw room for a demand.
func (q *Backlog) Reach(d Demand) (estimate int32) {
	if k := q.kindOf(d.Size); k != nil {
		for _, hole := range k.holes {
			if d.Shares <= hole.Wide {
				estimate = max(estimate, hole.Short)
			}
		}
	}
	return estimate
}

// LongestReach is at least the Reach of any demand.
func (q *Backlog) LongestReach() (estimate int32) {
	for _, k := range q.active {
		for _, hole := range k.holes {
			estimate = max(estimate, hole.Short)
		}
	}
	return estimate
}

// first returns the kind whose next candidate comes first.
func (q *Backlog) first() (first *sizeClass) {
	for _, k := range q.active {
		if k.found && (first == nil || k.At(k.at).Before(first.At(first.at))) {
			first = k
		}
	}
	return first
}

// seek finds the first job from a position on that fits one of the holes.
func (k *sizeClass) seek(from queue.Position) {
	k.found = false
	for i := 0; i < len(k.holes) && k.Len() > 0 && (!k.found || k.at != from); i++ {
		at, found := k.FirstFit(from, k.holes[i])
		if found && (!k.found || k.At(at).Before(k.At(k.at))) {
			k.at, k.found = at, true
		}
	}
}

// findHoles describes the room for a kind from now on. Every job that could start fits a hole, and few others do.
func (q *Backlog) findHoles(k *sizeClass, f *Fleet, boards []*Board) {
	k.holes, k.stale = k.holes[:0], false
	for cluster, b := range boards {
		if b == nil || !k.fitsIdle(f, cluster) {
			continue
		}
		q.stairs = b.stairs(q.stairs[:0], k.least, k.widest)
		slices.SortFunc(q.stairs, func(x, y stair) int { return cmp.Compare(y.until, x.until) })
		var shares int32
		for i := 0; i < len(q.stairs) && shares < k.widest; i++ {
			s := q.stairs[i]
			shares = int32(min(int64(shares)+int64(s.shares), math.MaxInt32))
			if i+1 == len(q.stairs) || q.stairs[i+1].until < s.until || shares >= k.widest {
				k.holes = append(k.holes, queue.Hole{Wide: shares, Short: f.Clusters[cluster].Work(int64(s.until - b.now))})
			}
		}
	}
}
