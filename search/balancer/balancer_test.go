package balancer_test

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/tasktest"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/balancer"
	"github.com/gridsched/gridsched/search/greedy"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestRebalancingReportsEachMoveAtItsLevelAndNeverRaisesTheMakespan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, options := tasktest.Draw(t, 80, 12), balancer.Options{Tolerance: 0.05}
		for m := range p.Machines {
			options.Groups, options.Regions = append(options.Groups, strconv.Itoa(m/2%2)), append(options.Regions, strconv.Itoa(m/4))
		}
		machine := reference.Textbook(p, greedy.MET)
		before := tasks.Measure(p, machine).Makespan
		result, err := balancer.Solve(t.Context(), p, machine, options)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range result.Moves {
			if level := min(1, m.From/2^m.To/2) + min(1, m.From/4^m.To/4); machine[m.Task] != m.From || m.Level != balancer.Level(level) {
				t.Fatalf("%+v: the task was on %d, and the level is %d", m, machine[m.Task], level)
			}
			machine[m.Task] = m.To
		}
		if !slices.Equal(machine, result.Machine) || tasks.Check(p, machine) != nil || tasks.Measure(p, machine).Makespan > before {
			t.Fatalf("the moves give %v, not %v; the makespan was %v", machine, result.Machine, before)
		}
	})
}
