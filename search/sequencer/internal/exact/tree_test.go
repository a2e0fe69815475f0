package exact_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer/internal/exact"
)

// exhaust searches a whole tree below a limit, and returns the least cost that it finds, or else the limit.
func exhaust(tree *exact.Tree, limit int64) int64 {
	for !tree.Exhausted() {
		if solution, found, _ := tree.Round(limit); found {
			limit = solution.Cost
		}
	}
	return limit
}

// In a flow shop of two machines Johnson's order is best. Here it is c a d e b, which ends at 24.
func TestARestartLetsTheLimitRiseToTheOptimum(t *testing.T) {
	var b shop.Builder
	b.Resource("m", 1).Resource("n", 1)
	for j, times := range [][2]int64{{3, 6}, {5, 2}, {1, 2}, {6, 6}, {7, 5}} {
		b.Job("abcde"[j:j+1]).Stage("m", times[0]).Stage("n", times[1])
	}
	s, run := testkit.Must(graph.NewShop(testkit.Must(b.Build())(t), shop.Makespan))(t), engine.Begin(t.Context(), &search.Options{}, 1<<40)
	tree := exact.NewTree(s, &run)
	if bound := tree.Bound(0, 50); bound != 24 {
		t.Errorf("the root gives %d, but the first machine works for 22 and the second for at least 2 more", bound)
	}
	if got := exhaust(tree, 24); got != 24 {
		t.Errorf("found %d, below the optimum", got)
	}
	tree.Restart()
	if got := exhaust(tree, 50); got != 24 {
		t.Errorf("got %d", got)
	}
}

func TestOnlyShopsThatATreeModelsSuitIt(t *testing.T) {
	for setup, want := range map[int64]string{0: "<nil>", 2: "does not model setups"} {
		var b shop.Builder
		b.Resource("m", 1).Job("a").Stage("m", 1).Job("b").After("a").Stage("m", 1).Setup(setup)
		s := testkit.Must(graph.NewShop(testkit.Must(b.Build())(t), shop.Makespan))(t)
		if err := exact.Refuse(s); !strings.Contains(fmt.Sprint(err), want) || exact.Suits(s) != (err == nil) {
			t.Errorf("got %v and Suits %v, want %s", err, exact.Suits(s), want)
		}
	}
}
