package bench

import (
	"math"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
)

// eachMatrix visits the public matrices that a table lists, and whose names begin with the prefix.
func eachMatrix(t testing.TB, list, prefix string, visit func(*tasks.Problem, *table.Row)) {
	if err := table.Read(openFile(t, dataPath(t, "etc", list)), table.Columns{Required: []string{"name"}}, func(row *table.Row) error {
		if name := row.Text("name"); strings.HasPrefix(name, prefix) {
			visit(must(taskfile.Read(openFile(t, dataPath(t, "etc", name)), taskfile.Options{}))(t), row)
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
}

func TestTheHeuristicsMatchTheReferenceMakespans(t *testing.T) {
	check := func(names ...string) func(*tasks.Problem, *table.Row) {
		return func(p *tasks.Problem, row *table.Row) {
			for _, name := range names {
				if got := must(greedy.Solve(t.Context(), p, greedy.Heuristic(name), search.Options{}))(t).Cost; math.Abs(got/row.Float(name)-1) > 1e-9 {
					t.Errorf("%s on %s: got %v, want %v", name, row.Text("name"), got, row.Float(name))
				}
			}
		}
	}
	eachMatrix(t, "heuristics.csv", "", check(greedy.Names()...))
	eachMatrix(t, "bounds.csv", "", check("minmin"))
}

func TestTheBoundIsJustBelowThatOfTheLinearProgramme(t *testing.T) {
	eachMatrix(t, "bounds.csv", "", func(p *tasks.Problem, row *table.Row) {
		if bound, err := mapper.Bound(t.Context(), p, search.Options{}); err != nil || bound > row.Float("lp_bound") || bound < 0.99999*row.Float("lp_bound") {
			t.Errorf("%s: got %v and %v, want nearly %v", row.Text("name"), bound, err, row.Float("lp_bound"))
		}
	})
}
