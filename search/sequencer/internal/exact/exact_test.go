package exact_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer/internal/exact"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// Without the tabu search's help, the tree must find the optimum as well as prove it.
func TestTheTreeAloneMatchesBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.Draw(t, 4, 9)
		s, run := testkit.Must(graph.NewShop(p, objective))(t), engine.Begin(t.Context(), &search.Options{}, 1<<40)
		tree, best := exact.NewTree(s, &run), dispatch.Rules(s)[0].Solve(s)
		best.Cost++
		bound := tree.Bound(s.Bound(), best.Cost)
		for !tree.Exhausted() {
			if solution, found, _ := tree.Round(best.Cost); found {
				best = solution
			}
		}
		answer := s.Answer(best, bound)
		want, _ := reference.ShopOptimum(p, objective)
		shoptest.CheckAnswer(t, p, objective, answer)
		if answer.Value != want {
			t.Fatalf("got %d, want %d", answer.Value, want)
		}
	})
}
