package graph

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/gridsched/gridsched/asm"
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
		b.Job(strconv.Itoa(j)).Release(random.Int64N(10)).Due(random.Int64N(40)).Weight(1 + random.Int64N(3))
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

// An estimate is off only where a job that a move delays comes straight back to the machine, as it often can in shops this small.
func TestTrialsForetellTheCostOfMostHopsAndTransfers(t *testing.T) {
	random, tried, exact := rand.New(rand.NewPCG(2, 2)), 0, 0
	for walk := range 200 {
		g := randomGraph(t, random, shop.Objective(1+walk%4))
		vector, plain := NewTrials(g, asm.Fastest), NewTrials(g, asm.Plain)
		for range 10 {
			moves, _ := g.Hops(nil, random.Uint64())
			for op := range int32(g.Len()) {
				for _, c := range g.Choices(op) {
					if c.From != g.machine[op] {
						moves = g.Transfers(moves, op, c.From)
					}
				}
			}
			twins := slices.Clone(moves)
			vector.Estimate(moves)
			plain.Estimate(twins)
			if !slices.Equal(moves, twins) {
				t.Fatalf("got %v, and from the twins %v", moves, twins)
			}
			for _, m := range moves {
				after := afresh(g)
				if _, ok := after.Apply(m); !ok {
					t.Fatalf("%+v closes a cycle", m)
				}
				after.RefreshEnds()
				tried++
				if after.Cost() == m.Estimate {
					exact++
				}
			}
			g.Apply(moves[random.IntN(len(moves))])
			g.RefreshEnds()
		}
	}
	if exact < tried*9/10 {
		t.Errorf("%d of %d estimates were exact", exact, tried)
	}
}

func TestAMoveThatClosesACycleIsRefusedAndChangesNothing(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(2, 2)), 0
	for range 100 {
		g := randomGraph(t, random, shop.Completion)
		for range 30 {
			op, before := random.Int32N(int32(g.Len())), g.Cost()
			_, ok := g.Apply(Move{Op: op, Machine: g.machine[op], Index: random.Int32N(int32(len(g.sequences[g.machine[op]])))})
			g.Refresh()
			if err := shop.Check(g.problem, g.Answer(g.Solution(), 0).Schedule); err != nil || g.Cost() != afresh(g).Cost() || !ok && g.Cost() != before {
				t.Fatalf("the cost went from %d to %d, and afresh is %d: %v", before, g.Cost(), afresh(g).Cost(), err)
			}
			if !ok {
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no move closed a cycle")
	}
}
