package mapper_test

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/tasktest"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func checkMapping(t rapid.TB, p *tasks.Problem, objective tasks.Objective, r mapper.Result) {
	t.Helper()
	if err := tasks.Check(p, r.Machine); err != nil {
		t.Fatal(err)
	}
	if want := tasks.Measure(p, r.Machine).Value(objective); r.Cost != want || !(r.Bound <= want) {
		t.Fatalf("the cost is %v and the bound %v, but the assignment measures %v", r.Cost, r.Bound, want)
	}
}

// The search proves nothing, but on so few tasks it should not miss.
func TestSmallMappingsReachTheOptimumAndNoBoundPassesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := tasktest.Draw(t, 6, 4)
		for _, objective := range []tasks.Objective{tasks.Makespan, tasks.Flowtime} {
			result := testkit.Must(mapper.Solve(t.Context(), p, mapper.Options{Objective: objective}))(t)
			checkMapping(t, p, objective, result)
			if result.Cost != reference.MappingOptimum(p, objective) {
				t.Fatalf("objective %d: got %v, want %v", objective, result.Cost, reference.MappingOptimum(p, objective))
			}
		}
	})
}

func TestAMappingDoesNotDependOnTheMachineAndNeverWorsensItsStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := tasktest.Draw(t, 100, 10), tasks.Objective(rapid.IntRange(0, 1).Draw(t, "objective"))
		options := mapper.Options{Search: testkit.Iterations(1500), Objective: objective, Start: reference.Textbook(p, greedy.Sufferage)}
		var want mapper.Result
		for i, tuning := range testkit.Tunings() {
			options.Search.Tuning = tuning
			got := testkit.Must(mapper.Solve(t.Context(), p, options))(t)
			checkMapping(t, p, objective, got)
			if i == 0 {
				want = got
			}
			if !slices.Equal(got.Machine, want.Machine) || got.Bound != want.Bound || got.Cost > tasks.Measure(p, options.Start).Value(objective) {
				t.Fatalf("%+v gives %v above %v, want %v above %v", tuning, got.Cost, got.Bound, want.Cost, want.Bound)
			}
		}
	})
}

func TestEveryClassOfMatrixComesWithinAPercentOfItsBound(t *testing.T) {
	for _, class := range workload.MatrixClasses() {
		p := testkit.Must(workload.Matrix{Tasks: 400, Machines: 10, Class: class}.Generate())(t)
		result := testkit.Must(mapper.Solve(t.Context(), p, mapper.Options{Search: testkit.Iterations(12_000)}))(t)
		checkMapping(t, p, tasks.Makespan, result)
		if result.Cost > 1.01*result.Bound {
			t.Errorf("%s: %v is far above %v", class, result.Cost, result.Bound)
		}
	}
}

func TestACancelledMappingStillAnswers(t *testing.T) {
	p := testkit.Must(workload.Matrix{Tasks: 200, Machines: 8, Class: "c_hihi"}.Generate())(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, objective := range []tasks.Objective{tasks.Makespan, tasks.Flowtime} {
		result := testkit.Must(mapper.Solve(ctx, p, mapper.Options{Objective: objective}))(t)
		checkMapping(t, p, objective, result)
		if result.Stopped != search.Cancelled {
			t.Errorf("stopped for %q", result.Stopped)
		}
	}
}
