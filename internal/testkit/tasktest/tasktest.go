// Package tasktest draws mapping problems for tests, and finds the public ones.
package tasktest

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// Draw has matrices and speeds, ties, zeros, forbidden pairs and ready times. Sums of its times are exact.
func Draw(t *rapid.T, mostTasks, mostMachines int) *tasks.Problem {
	p := &tasks.Problem{Tasks: rapid.IntRange(1, mostTasks).Draw(t, "tasks"), Machines: rapid.IntRange(1, mostMachines).Draw(t, "machines")}
	random, most := engine.NewRandom(rapid.Uint64().Draw(t, "seed"), 0), rapid.SampledFrom([]int{2, 10, 100_000}).Draw(t, "most")
	unit := rapid.SampledFrom([]float64{1, 0x1p-60, 0x1p60}).Draw(t, "unit")
	draw := func(n, most int, unit float64) (values []float64) {
		for range n {
			values = append(values, unit*float64(random.Below(most+1)))
		}
		return values
	}
	if rapid.Bool().Draw(t, "speeds") {
		p.Size = draw(p.Tasks, most, unit)
		for _, power := range draw(p.Machines, 3, 1) {
			p.Speed = append(p.Speed, math.Pow(2, power))
		}
	} else {
		p.Times = draw(p.Tasks*p.Machines, most, unit)
		for i := range p.Times {
			if i%p.Machines != 0 && random.Below(6) == 0 {
				p.Times[i] = tasks.Forbidden()
			}
		}
	}
	if rapid.Bool().Draw(t, "ready") {
		p.Ready = draw(p.Machines, 2*most, unit)
	}
	if rapid.Bool().Draw(t, "memory") {
		p.Memory, p.Capacity = draw(p.Tasks, 3, 1), append([]float64{3}, draw(p.Machines-1, 4, 1)...)
	}
	return p
}

// EachMatrix visits the public matrices that a table lists, and whose names begin with the prefix.
func EachMatrix(t testing.TB, list, prefix string, visit func(*tasks.Problem, *table.Row)) {
	err := table.Read(testkit.Open(t, testkit.DataPath(t, "etc", list)), table.Columns{Required: []string{"name"}}, func(row *table.Row) error {
		if name := row.Text("name"); strings.HasPrefix(name, prefix) {
			visit(testkit.Must(taskfile.Read(testkit.Open(t, testkit.DataPath(t, "etc", name)), taskfile.Options{}))(t), row)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
