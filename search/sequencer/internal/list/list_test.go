package list_test

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/serial"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/sequencer/internal/list"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// begin returns a search that has loaded a solution, and that solution with its cost, as the best so far.
func begin(pins *serial.Pins, start graph.Solution, heat float64) (*list.Search, graph.Solution) {
	s, best := list.New(serial.NewDecoder(pins), new(engine.NewRandom(1, 0))), start.Clone()
	best.Cost = math.MaxInt64
	s.Load(start, heat, &best)
	return s, best
}

// At this heat nearly every move is kept.
func TestEveryMoveKeepsTheListInOrderAndTheBestOnlyImproves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.DrawFeatures(t, 6)
		prepared, err := graph.NewShop(p, objective)
		if err != nil || prepared.Features == nil {
			t.Skip("the shop is not one for a decoder: ", err)
		}
		pins, err := serial.Pin(prepared)
		if err != nil {
			t.Skip(err)
		}
		s, best := begin(pins, dispatch.Rules(prepared)[0].Solve(prepared), 100)
		now, judge := best.Clone(), serial.NewDecoder(pins)
		for range 100 {
			before := best.Cost
			s.Move(&best)
			s.Store(&now)
			seen := make([]bool, prepared.Len())
			for _, op := range now.Order {
				if seen[op] || slices.ContainsFunc(prepared.Before.Of(op), func(pred int32) bool { return !seen[pred] }) {
					t.Fatalf("operation %d is out of place in %v", op, now.Order)
				}
				seen[op] = true
			}
			if best.Cost > min(before, now.Cost) || judge.Decode(best) != best.Cost {
				t.Fatalf("the best went from %d to %d, and is timed at %d; the list costs %d", before, best.Cost, judge.Decode(best), now.Cost)
			}
		}
		if best.Cost < serial.Infeasible {
			shoptest.CheckAnswer(t, p, objective, judge.Answer(best, prepared.Bound()))
		}
	})
}

// Nine jobs of 2 take turns among three families. The best order has only two changeovers of 10.
func TestAnnealingBringsFamiliesTogether(t *testing.T) {
	var b shop.Builder
	b.Resource("m", 1)
	for j := range 9 {
		b.Job(strconv.Itoa(j)).Stage("m", 2).Family(strconv.Itoa(j % 3))
	}
	for from := range 3 {
		b.Changeover("", strconv.Itoa(from), strconv.Itoa((from+1)%3), 10).Changeover("", strconv.Itoa(from), strconv.Itoa((from+2)%3), 10)
	}
	pins, err := serial.Pin(testkit.Must(graph.NewShop(testkit.Must(b.Build())(t), shop.Makespan))(t))
	if err != nil {
		t.Fatal(err)
	}
	s, best := begin(pins, graph.Solution{Order: graph.Identity(9), Machine: make([]int32, 9)}, 1)
	first := best.Cost
	for range 1000 {
		s.Move(&best)
	}
	if first != 18+80 || best.Cost != 18+20 {
		t.Errorf("the makespan went from %d to %d", first, best.Cost)
	}
}
