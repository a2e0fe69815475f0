package trp

import (
	"math/bits"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
)

// An order is a prefix and a suffix. A task takes one set of contenders as the prefix, and lists their orders into a
// block of plays. Each order of the suffix then runs over the whole block in vector lanes.
const (
	ending        = 3 // contenders that asm.Finish orders
	longestSuffix = 5 // with its 120 orders, listing the prefixes is a small part of the work
)

// suffixLength is 0 where there are too few orders to fill a vector.
func suffixLength(n int) int {
	if n < 2*ending {
		return 0
	}
	return min(n/2, longestSuffix)
}

func factorial(n int) int64 {
	product := int64(1)
	for i := range int64(n) {
		product *= i + 1
	}
	return product
}

// enumerator finds the best order of one round after another.
type enumerator struct {
	round
	run      *engine.Run
	options  *Options
	suffixes [MaxContenders + 1][]uint // for each number of contenders, the sets that can be the suffix
	shards   []*shard
}

// best returns the order with the highest score, and among equals the first. If the run is interrupted, it returns the
// best that it has seen.
func (e *enumerator) best() permutation {
	n, length := e.n, suffixLength(e.n)
	if e.suffixes[n] == nil {
		for set := range uint(1) << n {
			if bits.OnesCount(set) == length {
				e.suffixes[n] = append(e.suffixes[n], set)
			}
		}
	}
	const worthAClock = 10_000 // orders
	tasks, best := e.suffixes[n], e.guess()
	orders := factorial(n) / int64(len(tasks))
	workers := e.run.Workers(len(tasks), orders/2)
	for len(e.shards) < workers {
		e.shards = append(e.shards, &shard{round: &e.round, mode: e.options.Search.SIMD})
	}
	for _, s := range e.shards[:workers] {
		s.best, s.prune = best, !e.options.Unpruned && e.options.Score == Product
		s.block.resize(e.options.Search.Tuning, factorial(n-length))
	}
	e.run.Round(len(tasks), orders/2, func(worker, task int) {
		if orders < worthAClock || !e.run.Interrupted() {
			e.shards[worker].search(tasks[task])
		}
	})
	for _, s := range e.shards[:workers] {
		best.keepBetter(s.best)
	}
	e.run.Spend(factorial(n))
	return best.order
}

// playBlock is plays of the prefix, and room to take them through the suffix.
type playBlock struct {
	orders []permutation // ascending
	// plays[0] is after the prefix, and each further one after one more contender, whose second resource is then free
	// at advanced. seconds has the second resource of each contender in the suffix, after the prefix.
	plays    [1 + longestSuffix - ending]asm.Plays
	advanced [longestSuffix - ending][]int32
	seconds  [longestSuffix][]int32
	size     int
}

// resize makes room for the given number of plays, or for as many as fit the cache.
func (b *playBlock) resize(tuning cpu.Tuning, plays int64) {
	const bytesEach = 8 + 4*(3*len(b.plays)+len(b.advanced)+len(b.seconds))
	b.size = wholeVectors(int(min(plays, int64(tuning.Tile(bytesEach)))))
	if b.size <= cap(b.orders) {
		return
	}
	row := func() []int32 { return make([]int32, b.size) }
	b.orders = make([]permutation, 0, b.size)
	for i := range b.plays {
		b.plays[i] = asm.Plays{Clock: row(), Span: row(), Total: row()}
	}
	for _, rows := range [][][]int32{b.advanced[:], b.seconds[:]} {
		for i := range rows {
			rows[i] = row()
		}
	}
}

func wholeVectors(n int) int { return (n + asm.Lanes - 1) / asm.Lanes * asm.Lanes }

// shard is one worker's share of a round.
type shard struct {
	_ cpu.Pad
	*round
	mode      asm.Mode
	prune     bool
	best      scored
	play      play
	suffixSet uint
	suffix    []int
	block     playBlock
	_         cpu.Pad
}

func (s *shard) search(suffix uint) {
	s.suffixSet, s.suffix, s.play = suffix, s.suffix[:0], s.start
	for rest := suffix; rest != 0; rest &= rest - 1 {
		s.suffix = append(s.suffix, bits.TrailingZeros(rest))
	}
	s.list(0, (1<<s.n-1)&^suffix)
	s.flush()
}

// list goes on from a prefix with every order of the contenders in the set.
func (s *shard) list(prefix permutation, set uint) {
	p := &s.play
	if s.prune && set&(set-1) != 0 && len(s.suffix) > 0 && s.leastCost(p, set, s.suffixSet) > s.best.cost {
		return
	}
	clock, span, total := p.clock, p.span, p.total
	for rest := set; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros(rest)
		free := p.free[s.second[i]]
		s.step(p, i)
		switch {
		case set != 1<<i:
			s.list(prefix.then(i), set&^(1<<i))
		case len(s.suffix) == 0:
			s.best.keepBetter(s.scoreOf(p, prefix.then(i)))
		default:
			s.add(prefix.then(i))
		}
		p.clock, p.span, p.total, p.free[s.second[i]] = clock, span, total, free
	}
}

// add puts the play in the block.
func (s *shard) add(prefix permutation) {
	b, p := &s.block, &s.play
	lane, plays := len(b.orders), &b.plays[0]
	b.orders, plays.Clock[lane], plays.Span[lane], plays.Total[lane] = append(b.orders, prefix), p.clock, p.span, p.total
	for k, i := range s.suffix {
		b.seconds[k][lane] = p.free[s.second[i]]
	}
	if len(b.orders) == b.size {
		s.flush()
	}
}

// flush scores the block under every order of the suffix, and empties it.
func (s *shard) flush() {
	b := &s.block
	used := len(b.orders)
	if used == 0 {
		return
	}
	pad := func(row []int32) []int32 { // with copies of the last play
		row = row[:wholeVectors(used)]
		for lane := used; lane < len(row); lane++ {
			row[lane] = row[used-1]
		}
		return row
	}
	pad(b.plays[0].Clock)
	pad(b.plays[0].Span)
	pad(b.plays[0].Total)
	var rest [longestSuffix]waiter
	for k, i := range s.suffix {
		rest[k] = waiter{i, pad(b.seconds[k])}
	}
	s.advance(0, 0, rest[:len(s.suffix)])
	b.orders = b.orders[:0]
}

// waiter is a contender that has yet to go, and when its second resource is free in each play.
type waiter struct {
	contender int
	second    []int32
}

// advance goes on from the plays at a depth, whose suffix begins with middle, with every order of the waiters.
func (s *shard) advance(depth int, middle permutation, waiters []waiter) {
	if len(waiters) == ending {
		s.finish(depth, middle, (*[ending]waiter)(waiters))
		return
	}
	b := &s.block
	for _, next := range waiters {
		advanced := b.advanced[depth][:len(next.second)]
		s.mode.Advance(&b.plays[depth+1], &b.plays[depth], advanced, next.second, &s.hops[next.contender])
		rest := make([]waiter, 0, longestSuffix)
		for _, w := range waiters {
			if s.second[w.contender] == s.second[next.contender] {
				w.second = advanced
			}
			if w.contender != next.contender {
				rest = append(rest, w)
			}
		}
		s.advance(depth+1, middle.then(next.contender), rest)
	}
}

func (s *shard) finish(depth int, middle permutation, last *[ending]waiter) {
	e, plays := s.costing, s.block.plays[depth]
	for k, w := range last {
		e.Hops[k] = s.hops[w.contender]
		if s.second[last[(k+1)%ending].contender] == s.second[last[(k+2)%ending].contender] {
			e.Shared[k] = -1
		}
	}
	leastIn := func(from, to int) float32 {
		part := asm.Plays{Clock: plays.Clock[from:], Span: plays.Span[from:], Total: plays.Total[from:]}
		return s.mode.Finish(&part, last[0].second[from:to], last[1].second[from:], last[2].second[from:], &e)
	}
	orders, suffixBits := s.block.orders, 4*len(s.suffix)
	least := leastIn(0, len(last[0].second))
	if least > s.best.cost || least == s.best.cost && orders[0]<<suffixBits > s.best.order {
		return
	}
	// The order is found afresh: first its vector, and then the first play in that with such an ending.
	from := 0
	for leastIn(from, from+asm.Lanes) != least {
		from += asm.Lanes
	}
	for _, prefix := range orders[from:min(len(orders), from+asm.Lanes)] {
		head := prefix<<(4*depth) | middle
		s.tryEndings(head, last)
		if s.best.cost == least && s.best.order>>(4*ending) <= head {
			return
		}
	}
}

// tryEndings scores each order that begins with head.
func (s *shard) tryEndings(head permutation, last *[ending]waiter) {
	before := s.playOut(head, s.n-ending)
	for _, places := range &[...][ending]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		p, o := before, head
		for _, k := range places {
			s.step(&p, last[k].contender)
			o = o.then(last[k].contender)
		}
		s.best.keepBetter(s.scoreOf(&p, o))
	}
}
