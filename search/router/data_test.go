package router_test

import (
	"math"
	"testing"

	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/format/sitefile"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/router"
)

func readSites(t testing.TB, name string) *sites.Problem {
	return testkit.Must(sitefile.Read(testkit.Open(t, testkit.DataPath(t, "queueing", "route", name+".csv")), 1))(t)
}

func TestRoutesMatchSixtyDigits(t *testing.T) {
	err := table.Read(testkit.Open(t, testkit.DataPath(t, "queueing", "route", "expected.csv")), table.Columns{Required: []string{"name"}}, func(row *table.Row) error {
		p := readSites(t, row.Text("name"))
		split := testkit.Must(router.Solve(t.Context(), p, row.Float("rate"), cpu.Tuning{}))(t)
		miss := math.Abs(split.MeanTime/row.Float("mean_time") - 1)
		t.Log(row.Text("name"), miss, split.Residual)
		if !(miss <= 1e-10) {
			t.Fail()
		}
		return sites.Check(p, row.Float("rate"), split.Rate)
	})
	if err != nil {
		t.Fatal(err)
	}
}
