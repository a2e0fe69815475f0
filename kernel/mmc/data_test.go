package mmc_test

import (
	"math"
	"testing"

	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/format/table"
)

func TestErlangMatchesSixtyDigits(t *testing.T) {
	var worst float64
	err := table.Read(testkit.Open(t, testkit.DataPath(t, "queueing", "erlang.csv")), table.Columns{Required: []string{"servers"}}, func(row *table.Row) error {
		q := mmc.Queue{Servers: int(row.Int("servers")), ArrivalRate: row.Float("arrival_rate"), ServiceRate: row.Float("service_rate")}
		m, err := q.Solve()
		for column, got := range map[string]float64{"erlang_b": m.ErlangB, "erlang_c": m.ErlangC, "mean_wait": m.MeanWait, "mean_sojourn": m.MeanSojourn} {
			miss := math.Abs(got-row.Float(column)) / max(row.Float(column), 1e-290)
			worst = max(worst, miss)
			if !(miss <= 1e-12) {
				t.Errorf("%+v: %s is %v, want %v", q, column, got, row.Float(column))
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Log("worst relative error", worst)
}
