package greedy_test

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
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestTheFastHeuristicsEqualTheirTextbookLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := tasktest.Draw(t, 60, 12)
		for _, name := range greedy.Names() {
			h := greedy.Heuristic(name)
			if got, want := testkit.Must(greedy.Solve(t.Context(), p, h, search.Options{}))(t).Machine, reference.Textbook(p, h); !slices.Equal(got, want) {
				t.Fatalf("%s gives %v, want %v", h, got, want)
			}
		}
	})
}

// On a consistent matrix both soon give up looking at single tasks, and scan them all.
func TestTheScanningHeuristicsEqualTheirTextbookLoops(t *testing.T) {
	for _, machines := range []int{5, 40} {
		p := testkit.Must(workload.Matrix{Tasks: 400, Machines: machines, Class: "c_lolo"}.Generate())(t)
		for _, h := range []greedy.Heuristic{greedy.MaxMin, greedy.Sufferage} {
			for _, tuning := range testkit.Tunings() {
				if !slices.Equal(testkit.Must(greedy.Solve(t.Context(), p, h, search.Options{Tuning: tuning}))(t).Machine, reference.Textbook(p, h)) {
					t.Errorf("%s differs on %d machines under %+v", h, machines, tuning)
				}
			}
		}
	}
}

// The vast problem has more pairs than any matrix may, so a single full pass would outlast the test.
func TestACancelledHeuristicStillAnswers(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	vast := workload.Sizes(250_000, 10_000, 1)
	vast.Memory, vast.Capacity = slices.Repeat([]float64{1, 1, 1, 8, 1}, vast.Tasks/5), slices.Repeat([]float64{2, 8}, vast.Machines/2)
	for _, p := range []*tasks.Problem{testkit.Must(workload.Matrix{Tasks: 200, Machines: 8, Class: "c_hihi"}.Generate())(t), vast} {
		for _, name := range greedy.Names() {
			if err := tasks.Check(p, testkit.Must(greedy.Solve(ctx, p, greedy.Heuristic(name), search.Options{}))(t).Machine); err != nil {
				t.Error(name, err)
			}
		}
	}
}
