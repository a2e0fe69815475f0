// Package queue keeps waiting jobs in order of a key, and finds the first one that fits a hole.
package queue

import (
	"slices"
	"sort"

	"github.com/gridsched/gridsched/asm"
)

// blockJobs is the length at which a block splits. It bounds what an insertion or a removal moves.
const blockJobs = 256

// Entry is a waiting job. Entries are ordered by Key and then by Job.
type Entry struct {
	Key             int64
	Job             int32
	Procs, Duration int32
}

// Before reports whether e comes before other in a Queue.
func (e Entry) Before(other Entry) bool {
	return sortKey{e.Key, e.Job}.before(sortKey{other.Key, other.Job})
}

// Position is a place in a Queue. The zero value is the front. Any change to the queue makes it stale,
// but Remove returns a fresh one.
type Position struct{ block, index int }

// Next is the position from which a scan reaches the entries after p.
func (p Position) Next() Position { return Position{p.block, p.index + 1} }

// Queue is a row of sorted blocks of flat arrays. The zero value is an empty queue.
type Queue struct {
	SIMD asm.Mode

	blocks []*block // none is empty, unless it is the only one
	spare  []*block
	len    int
	bounds bounds
}

type sortKey struct {
	key int64
	job int32
}

func (r sortKey) before(other sortKey) bool {
	return r.key < other.key || r.key == other.key && r.job < other.job
}

// block holds its jobs at [first, last), so that the front can leave without moving the rest.
type block struct {
	first, last      int
	measured         uint32 // a bit for each width class whose bound no removal has loosened
	procs, durations [blockJobs]int32
	sortKeys         [blockJobs]sortKey
}

// Len is the number of entries.
func (q *Queue) Len() int { return q.len }

// At returns the entry at p, which must be the front of a queue with entries, or come from FirstFit or Find.
func (q *Queue) At(p Position) Entry {
	b := q.blocks[p.block]
	return b.entry(b.first + p.index)
}

// All yields the entries in order.
func (q *Queue) All(yield func(Entry) bool) {
	for _, b := range q.blocks {
		for i := b.first; i < b.last; i++ {
			if !yield(b.entry(i)) {
				return
			}
		}
	}
}

// Find returns the position of the entry with the given key and job, or the place where it would go.
func (q *Queue) Find(key int64, job int32) Position {
	r, at := sortKey{key, job}, len(q.blocks)-1
	if b := q.blocks[at]; b.first == b.last || b.sortKeys[b.last-1].before(r) {
		return Position{at, b.last - b.first}
	}
	at = sort.Search(at, func(i int) bool { return !q.blocks[i].sortKeys[q.blocks[i].last-1].before(r) })
	keys := q.blocks[at].sortKeys[q.blocks[at].first:q.blocks[at].last]
	return Position{at, sort.Search(len(keys), func(i int) bool { return !keys[i].before(r) })}
}

// Locate is Find for an entry that may not be there.
func (q *Queue) Locate(key int64, job int32) (_ Position, found bool) {
	if q.len == 0 {
		return Position{}, false
	}
	p := q.Find(key, job)
	b := q.blocks[p.block]
	return p, b.first+p.index < b.last && b.sortKeys[b.first+p.index] == sortKey{key, job}
}

// Insert adds an entry.
func (q *Queue) Insert(e Entry) {
	if len(q.blocks) == 0 {
		q.addBlock(0)
	}
	p := q.Find(e.Key, e.Job)
	b := q.blocks[p.block]
	i := b.first + p.index
	switch {
	case i == b.last && i < blockJobs:
		b.last++
	case b.first > 0 && p.index < b.last-i:
		b.move(b.first-1, b, b.first, i)
		b.first, i = b.first-1, i-1
	case b.last < blockJobs:
		b.move(i+1, b, i, b.last)
		b.last++
	default:
		q.makeRoom(p.block)
		q.Insert(e)
		return
	}
	b.sortKeys[i], b.procs[i], b.durations[i] = sortKey{e.Key, e.Job}, e.Procs, e.Duration
	q.len++
	if len(q.bounds.narrowest) > 0 {
		q.bounds.admit(p.block, e)
	}
}

// Remove deletes the entry at p, and returns the position from which a scan reaches the entries after it.
func (q *Queue) Remove(p Position) Position {
	b := q.blocks[p.block]
	switch i := b.first + p.index; {
	case p.index == 0:
		b.first++
	case i == b.last-1:
		b.last--
	case p.index < b.last-i:
		b.move(b.first+1, b, b.first, i)
		b.first++
	default:
		b.move(i, b, i+1, b.last)
		b.last--
	}
	b.measured = 0
	q.len--
	if b.first == b.last && q.len > 0 {
		q.spare = append(q.spare, b)
		q.blocks = without(q.blocks, p.block)
		q.bounds.remove(p.block)
	}
	return p
}

// Clone returns an independent copy.
func (q *Queue) Clone() Queue {
	clone := Queue{SIMD: q.SIMD}
	for e := range q.All {
		clone.Insert(e)
	}
	return clone
}

// Clear removes every entry.
func (q *Queue) Clear() {
	q.spare = append(q.spare, q.blocks...)
	q.blocks, q.len = q.blocks[:0], 0
	q.bounds.clear()
}

// makeRoom frees the end of a block, by sliding its jobs to the front or by moving half of them to a new block.
func (q *Queue) makeRoom(at int) {
	const worthSliding = blockJobs / 4 // sliding for less room would keep blocks fuller, but have to be done more often
	b := q.blocks[at]
	if b.first >= worthSliding {
		b.move(0, b, b.first, b.last)
		b.first, b.last = 0, b.last-b.first
		return
	}
	later, middle := q.addBlock(at+1), (b.first+b.last)/2
	later.move(0, b, middle, b.last)
	later.last, b.last, b.measured = b.last-middle, middle, 0
}

func (q *Queue) addBlock(at int) *block {
	if len(q.spare) == 0 {
		q.spare = append(q.spare, new(block))
	}
	b := q.spare[len(q.spare)-1]
	q.spare = q.spare[:len(q.spare)-1]
	b.first, b.last, b.measured = 0, 0, 0
	q.blocks = slices.Insert(q.blocks, at, b)
	q.bounds.insert(at)
	return b
}

func (b *block) entry(i int) Entry {
	return Entry{b.sortKeys[i].key, b.sortKeys[i].job, b.procs[i], b.durations[i]}
}

// move copies the jobs of source at [from, to) into b at index at.
func (b *block) move(at int, source *block, from, to int) {
	copy(b.sortKeys[at:], source.sortKeys[from:to])
	copy(b.procs[at:], source.procs[from:to])
	copy(b.durations[at:], source.durations[from:to])
}

// without removes s[i]. The front of a long slice goes in constant time.
func without[T *block | int32](s []T, i int) []T {
	if i == 0 && len(s) > blockJobs {
		return s[1:]
	}
	return append(s[:i], s[i+1:]...)
}
