package graph

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gridsched/gridsched/schedule/shop"
)

// randomGraph has jobs that revisit machines, and stages with two choices.
func randomGraph(t *testing.T, random *rand.Rand, objective shop.Objective) *Graph {
	var b shop.Builder
	machines := 2 + random.IntN(3)
	for m := range machines {
		b.Resource(strconv.Itoa(m), 1)
	}
	for j := range 3 + random.IntN(5) {
		b.Job(strconv.Itoa(j)).Release(random.Int64N(10))
		for range 2 + random.IntN(4) {
			m := random.IntN(machines)
			b.Stage(strconv.Itoa(m), 1+random.Int64N(9)).Or(strconv.Itoa((m+1)%machines), 1+random.Int64N(9))
		}
	}
	p, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewShop(p, objective)
	if err != nil {
		t.Fatal(err)
	}
	start := Solution{Order: Identity(s.Len())}
	for op := range int32(s.Len()) {
		start.Machine = append(start.Machine, s.Choices(op)[0].From)
	}
	g := New(s)
	g.Load(start)
	return g
}

// afresh loads what g holds into a new graph.
func afresh(g *Graph) *Graph {
	fresh := New(g.Shop)
	fresh.Load(Solution{Order: g.order, Machine: g.machine})
	return fresh
}

// longestThrough is the longest path through any of the operations.
func longestThrough(g *Graph, ops []int32) (longest int64) {
	for _, op := range ops {
		longest = max(longest, g.Start(op)+g.Tail(op))
	}
	return longest
}

// estimateByHand recomputes the heads and tails of the operations that a shift reorders, and of no others.
func estimateByHand(g *Graph, m Move) (longest int64) {
	from := g.index[m.Op]
	lo, hi := min(from, m.Index), max(from, m.Index)
	ops := slices.Insert(slices.Delete(slices.Clone(g.sequences[m.Machine]), int(from), int(from)+1), int(m.Index), m.Op)[lo : hi+1]
	starts, end, tail := make([]int64, len(ops)), g.before[g.at(m.Machine, lo-1)].reach, g.Tail(g.at(m.Machine, hi+1))
	for i, op := range ops {
		starts[i] = max(end, g.before[g.before[op].job].reach)
		end = starts[i] + g.Takes(op)
	}
	for i, op := range slices.Backward(ops) {
		tail = max(tail, g.Tail(g.after[op].job)) + g.Takes(op)
		longest = max(longest, starts[i]+tail)
	}
	return longest
}

// Half of the walks are confined to a slice. Every listed move must be safe, and repair must equal a fresh evaluation.
func TestAWalkOfListedMovesKeepsTheGraphExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for walk := range 200 {
		g := randomGraph(t, random, shop.Makespan)
		if walk%2 == 1 {
			g.Load(g.Solution())
			g.Focus(g.Len()/4, g.Len()*3/4)
		}
		for range 30 {
			path, length := g.CriticalPath(random.Uint64())
			if want := longestThrough(afresh(g), g.order[g.lo:g.hi]); length != want || longestThrough(g, path[:1]) != want {
				t.Fatalf("the critical path is %d long, want %d", length, want)
			}
			moves := g.Shifts(nil, path)
			for _, m := range moves {
				if want := estimateByHand(g, m); m.Estimate != want {
					t.Fatalf("%+v: want the estimate %d", m, want)
				}
			}
			op := path[random.IntN(len(path))]
			for _, c := range g.Choices(op) {
				if c.From != g.machine[op] {
					moves = append(moves, g.Transfer(op, c.From, c.Duration))
				}
			}
			if _, ok := g.Apply(moves[random.IntN(len(moves))]); !ok {
				t.Fatal("a listed move closes a cycle")
			}
			g.Refresh()
			fresh := afresh(g)
			for _, op := range g.order[g.lo:g.hi] {
				if g.before[op] != fresh.before[op] || g.after[op] != fresh.after[op] {
					t.Fatalf("operation %d is %v and %v, want %v and %v", op, g.before[op], g.after[op], fresh.before[op], fresh.after[op])
				}
			}
		}
	}
}

func TestTryForetellsTheCostOfAnyMoveOrItsCycle(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(2, 2)), 0
	for range 100 {
		g := randomGraph(t, random, shop.Completion)
		for range 30 {
			op, before := random.Int32N(int32(g.Len())), g.Cost()
			m := Move{Op: op, Machine: g.machine[op], Index: random.Int32N(int32(len(g.sequences[g.machine[op]])))}
			want := g.Try(m)
			if g.Refresh(); g.Cost() != before {
				t.Fatalf("trying a move took the cost from %d to %d", before, g.Cost())
			}
			if _, ok := g.Apply(m); !ok && want < 0 {
				want, refused = before, refused+1
			}
			g.Refresh()
			answer := g.Answer(g.Solution(), 0)
			if err := shop.Check(g.problem, answer.Schedule); err != nil || g.Cost() != want || afresh(g).Cost() != want {
				t.Fatalf("the cost is %d, want %d: %v", g.Cost(), want, err)
			}
		}
	}
	if refused == 0 {
		t.Error("no move closed a cycle")
	}
}
