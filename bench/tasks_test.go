package bench

import (
	"context"
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/balancer"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
)

// drawTasks has matrices and speeds, ties, zeros, forbidden pairs and ready times. Sums of its times are exact.
func drawTasks(t *rapid.T, mostTasks, mostMachines int) *tasks.Problem {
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

func checkMapping(t rapid.TB, p *tasks.Problem, objective tasks.Objective, r mapper.Result) {
	t.Helper()
	if err := tasks.Check(p, r.Machine); err != nil {
		t.Fatal(err)
	}
	if want := tasks.Measure(p, r.Machine).Value(objective); r.Cost != want || !(r.Bound <= want) {
		t.Fatalf("the cost is %v and the bound %v, but the assignment measures %v", r.Cost, r.Bound, want)
	}
}

func TestTheFastHeuristicsEqualTheirTextbookLoops(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawTasks(t, 60, 12)
		for _, name := range greedy.Names() {
			h := greedy.Heuristic(name)
			if got, want := must(greedy.Solve(t.Context(), p, h, search.Options{}))(t).Machine, reference.Textbook(p, h); !slices.Equal(got, want) {
				t.Fatalf("%s gives %v, want %v", h, got, want)
			}
		}
	})
}

// The search proves nothing, but on so few tasks it should not miss.
func TestSmallMappingsReachTheOptimumAndNoBoundPassesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawTasks(t, 6, 4)
		for _, objective := range []tasks.Objective{tasks.Makespan, tasks.Flowtime} {
			result := must(mapper.Solve(t.Context(), p, mapper.Options{Objective: objective}))(t)
			checkMapping(t, p, objective, result)
			if result.Cost != reference.MappingOptimum(p, objective) {
				t.Fatalf("objective %d: got %v, want %v", objective, result.Cost, reference.MappingOptimum(p, objective))
			}
		}
	})
}

func TestAMappingDoesNotDependOnTheMachineAndNeverWorsensItsStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := drawTasks(t, 100, 10), tasks.Objective(rapid.IntRange(0, 1).Draw(t, "objective"))
		options := mapper.Options{Search: iterations(1500), Objective: objective, Start: reference.Textbook(p, greedy.Sufferage)}
		var want mapper.Result
		for i, tuning := range tunings() {
			options.Search.Tuning = tuning
			got := must(mapper.Solve(t.Context(), p, options))(t)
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
		p := must(workload.Matrix{Tasks: 400, Machines: 10, Class: class}.Generate())(t)
		result := must(mapper.Solve(t.Context(), p, mapper.Options{Search: iterations(12_000)}))(t)
		checkMapping(t, p, tasks.Makespan, result)
		if result.Cost > 1.01*result.Bound {
			t.Errorf("%s: %v is far above %v", class, result.Cost, result.Bound)
		}
	}
}

func TestACancelledMappingStillAnswers(t *testing.T) {
	p := must(workload.Matrix{Tasks: 200, Machines: 8, Class: "c_hihi"}.Generate())(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, objective := range []tasks.Objective{tasks.Makespan, tasks.Flowtime} {
		result := must(mapper.Solve(ctx, p, mapper.Options{Objective: objective}))(t)
		checkMapping(t, p, objective, result)
		if result.Stopped != search.Cancelled {
			t.Errorf("stopped for %q", result.Stopped)
		}
	}
	for _, name := range greedy.Names() {
		if err := tasks.Check(p, must(greedy.Solve(ctx, p, greedy.Heuristic(name), search.Options{}))(t).Machine); err != nil {
			t.Error(name, err)
		}
	}
}

func TestRebalancingReportsEachMoveAtItsLevelAndNeverRaisesTheMakespan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, options := drawTasks(t, 80, 12), balancer.Options{Tolerance: 0.05}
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
