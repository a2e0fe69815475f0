package mapper_test

import (
	"testing"

	"github.com/gridsched/gridsched/internal/testkit/tasktest"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/mapper"
)

func TestTheBoundIsJustBelowThatOfTheLinearProgramme(t *testing.T) {
	tasktest.EachMatrix(t, "bounds.csv", "", func(p *tasks.Problem, row *table.Row) {
		if bound, err := mapper.Bound(t.Context(), p, search.Options{}); err != nil || bound > row.Float("lp_bound") || bound < 0.99999*row.Float("lp_bound") {
			t.Errorf("%s: got %v and %v, want nearly %v", row.Text("name"), bound, err, row.Float("lp_bound"))
		}
	})
}
