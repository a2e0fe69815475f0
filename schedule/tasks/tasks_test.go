package tasks_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/tasks"
)

// worked has three tasks on two machines. The first has too much memory for x, and the last is forbidden on y.
// The assignment ends x at 3 + 2 and y at 2 + 6, and costs 2 × 5 + 6 and 1 for each pair: all at their limits.
func worked() (*tasks.Problem, []int32) {
	return &tasks.Problem{
		Tasks: 3, Machines: 2, TaskName: []string{"a", "b", "c"}, MachineName: []string{"x", "y"},
		Times: []float64{1, 6, 3, 1, 2, tasks.Forbidden()}, Ready: []float64{0, 2}, Memory: []float64{8, 1, 1}, Capacity: []float64{4, 8},
		Costs: slices.Repeat([]float64{1}, 6), Price: []float64{2, 1}, Limit: []float64{5, 8}, Budget: new(19.0),
	}, []int32{1, 0, 0}
}

// With the shortest first, the tasks end at 2, 5 and 8. The machines work for 11 of the 8 + 6 in which they are ready.
func TestAWorkedAssignmentIsValidAndMeasured(t *testing.T) {
	p, machine := worked()
	if err := errors.Join(p.Validate(), tasks.Check(p, machine)); err != nil {
		t.Fatal(err)
	}
	got, want := tasks.Measure(p, machine), tasks.Metrics{Makespan: 8, Flowtime: 15, Utilization: 11.0 / 14, Cost: 19}
	if got != want || got.Value(tasks.Makespan) != 8 || got.Value(tasks.Flowtime) != 15 || got.Value(tasks.Cost) != 19 {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCheckRejectsEachBrokenAssignment(t *testing.T) {
	p, machine := worked()
	for want, broken := range map[string][]int32{
		"has 2 tasks":                            {1, 0},
		`"b" is on machine -1`:                   {1, -1, 0},
		`"b" is on machine 2`:                    {1, 2, 0},
		`"a" is not allowed on machine "x"`:      {0, 0, 0},
		`"c" is not allowed on machine "y"`:      {1, 0, 1},
		`"y" is done at 9, after its limit of 8`: {1, 1, 0},
	} {
		if err := tasks.Check(p, broken); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	p.Budget = new(18.0)
	if err := tasks.Check(p, machine); !strings.Contains(fmt.Sprint(err), "cost 19, which is over the budget of 18") {
		t.Errorf("got %v", err)
	}
}

func TestRoundingAndAnUnusedMachineBreakNoLimit(t *testing.T) {
	p := (&tasks.Problem{Tasks: 2, Machines: 2, Size: []float64{0.1, 0.2}, Speed: []float64{1, 1}, Ready: []float64{0, 50}}).WithDeadline(0.3)
	machine := []int32{0, 0}
	if err := tasks.Check(p, machine); err != nil || tasks.Measure(p, machine).Makespan > 0.31 {
		t.Errorf("got %v and %+v", err, tasks.Measure(p, machine))
	}
}

func TestADeadlineOnlyLowersLimitsAndOnlyInTheCopy(t *testing.T) {
	p, _ := worked()
	if got := p.WithDeadline(6).Limit; !slices.Equal(got, []float64{5, 6}) || !slices.Equal(p.Limit, []float64{5, 8}) {
		t.Errorf("got %v, and the problem has %v", got, p.Limit)
	}
}

func TestRowsHaveTheTimeOfEachPair(t *testing.T) {
	never := tasks.Forbidden()
	matrix, _ := worked()
	sized := &tasks.Problem{Tasks: 3, Machines: 2, Size: []float64{1, 4, 6}, Speed: []float64{1, 2}, Memory: []float64{0, 0, 2}, Capacity: []float64{1, 2}}
	var scratch []float64
	for p, want := range map[*tasks.Problem][]float64{matrix: {never, 6, 3, 1, 2, never}, sized: {1, 0.5, 4, 2, never, 3}} {
		for from := range p.Tasks {
			if got := p.Rows(from, p.Tasks, &scratch); !slices.Equal(got, want[2*from:]) {
				t.Errorf("from task %d: got %v, want %v", from, got, want[2*from:])
			}
		}
	}
}

func TestValidateNamesEachFault(t *testing.T) {
	for want, spoil := range map[string]func(*tasks.Problem){
		"there are 0 tasks":            func(p *tasks.Problem) { p.Tasks = 0 },
		"either Times, or Size":        func(p *tasks.Problem) { p.Size = []float64{1, 1, 1} },
		"the arrays do not fit":        func(p *tasks.Problem) { p.Ready = p.Ready[:1] },
		"Price and Limit for each":     func(p *tasks.Problem) { p.Limit = p.Limit[:1] },
		"nothing has a cost":           func(p *tasks.Problem) { p.Costs, p.Price = nil, nil },
		"the budget is -1":             func(p *tasks.Problem) { p.Budget = new(-1.0) },
		`"y": the price`:               func(p *tasks.Problem) { p.Price[1] = -1 },
		`"y": the limit`:               func(p *tasks.Problem) { p.Limit[1] = math.NaN() },
		`"x": the ready time`:          func(p *tasks.Problem) { p.Ready[0] = -1 },
		`"b" on machine "y": the cost`: func(p *tasks.Problem) { p.Costs[3] = -1 },
		`"b" on machine "x": the time`: func(p *tasks.Problem) { p.Times[2] = math.NaN() },
		`"b": the memory`:              func(p *tasks.Problem) { p.Memory[1] = -1 },
		`"b" is allowed on no machine`: func(p *tasks.Problem) { p.Memory[1] = 9 },
	} {
		p, _ := worked()
		spoil(p)
		err := p.Validate()
		fault, ofTask := errors.AsType[*tasks.TaskError](err)
		if !strings.Contains(fmt.Sprint(err), want) || ofTask != strings.HasPrefix(want, `"b"`) || ofTask && fault.Task != 1 {
			t.Errorf("got %#v, want %s", err, want)
		}
	}
}
