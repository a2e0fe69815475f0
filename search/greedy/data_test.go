package greedy_test

import (
	"math"
	"testing"

	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/tasktest"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
)

func TestTheHeuristicsMatchTheReferenceMakespans(t *testing.T) {
	check := func(names ...string) func(*tasks.Problem, *table.Row) {
		return func(p *tasks.Problem, row *table.Row) {
			for _, name := range names {
				if got := testkit.Must(greedy.Solve(t.Context(), p, greedy.Heuristic(name), search.Options{}))(t).Cost; math.Abs(got/row.Float(name)-1) > 1e-9 {
					t.Errorf("%s on %s: got %v, want %v", name, row.Text("name"), got, row.Float(name))
				}
			}
		}
	}
	tasktest.EachMatrix(t, "heuristics.csv", "", check(greedy.Names()...))
	tasktest.EachMatrix(t, "bounds.csv", "", check("minmin"))
}
