package groups_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/groups"
)

// worked has a resource whose groups hold 100 instructions, 8 of memory, 20 to send and 4 of cache, and one twice as fast.
// The last job fits neither.
func worked() (*groups.Problem, *groups.Plan) {
	p := &groups.Problem{
		JobName: []string{"a", "b", "c", "d"}, Need: []groups.Amounts{{40, 2, 5, 1}, {60, 2, 5, 1}, {100, 1, 10, 1}, {400, 1, 0, 1}},
		Resources:   []groups.Resource{{Name: "slow", MIPS: 10, Memory: 8, Bandwidth: 5, L2: 4}, {Name: "fast", MIPS: 20, Memory: 8, Bandwidth: 5, L2: 4}},
		Granularity: 10, Transfer: 4, Overhead: 1,
	}
	return p, &groups.Plan{Groups: []groups.Group{{Resource: 0}, {Resource: 1}, {Resource: 1, Alone: true}}, Of: []int32{0, 0, 1, 2}}
}

// The groups run for 10, 5 and 20 s, and take 3, 3 and 1 s to send. The last two share a resource.
func TestAWorkedPlanIsValidAndMeasured(t *testing.T) {
	p, plan := worked()
	if err := errors.Join(p.Validate(), groups.Check(p, plan)); err != nil {
		t.Fatal(err)
	}
	want := groups.Metrics{Groups: 3, Alone: 1, Processing: 35, Transfer: 7, Makespan: 29}
	if got := groups.Measure(p, plan); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestCheckRejectsEachBrokenPlan(t *testing.T) {
	const unplaced, malformed = "not every job", "no resource, no job, or company"
	for name, c := range map[string]struct {
		spoil func(*groups.Problem, *groups.Plan)
		want  string
	}{
		"a job is missing":    {func(_ *groups.Problem, plan *groups.Plan) { plan.Of = plan.Of[:3] }, unplaced},
		"a negative group":    {func(_ *groups.Problem, plan *groups.Plan) { plan.Of[0] = -1 }, unplaced},
		"an unknown group":    {func(_ *groups.Problem, plan *groups.Plan) { plan.Of[0] = 3 }, unplaced},
		"a negative resource": {func(_ *groups.Problem, plan *groups.Plan) { plan.Groups[0].Resource = -1 }, malformed},
		"an unknown resource": {func(_ *groups.Problem, plan *groups.Plan) { plan.Groups[0].Resource = 2 }, malformed},
		"an empty group":      {func(_ *groups.Problem, plan *groups.Plan) { plan.Groups = append(plan.Groups, groups.Group{}) }, malformed},
		"alone in company":    {func(_ *groups.Problem, plan *groups.Plan) { plan.Of[0] = 2 }, malformed},
		"alone for no reason": {func(_ *groups.Problem, plan *groups.Plan) { plan.Groups[1].Alone = true }, `"end"`},
		"too long":            {func(p *groups.Problem, _ *groups.Plan) { p.Need[0][groups.Instructions] = 41 }, `"instructions"`},
		"too much memory":     {func(p *groups.Problem, _ *groups.Plan) { p.Need[0][groups.Memory] = 7 }, `"memory"`},
		"too much to send":    {func(p *groups.Problem, _ *groups.Plan) { p.Need[0][groups.Bandwidth] = 16 }, `"bandwidth"`},
		"too much cache":      {func(p *groups.Problem, _ *groups.Plan) { p.Need[0][groups.L2] = 4 }, `"l2"`},
	} {
		p, plan := worked()
		c.spoil(p, plan)
		if err := groups.Check(p, plan); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestCheckForgivesRoundingAndAnIgnoredCache(t *testing.T) {
	p, plan := worked()
	p.Need[0][groups.Memory], p.Need[1][groups.Memory], p.Resources[0].Memory = 0.1, 0.2, 0.3
	p.Need[0][groups.L2], p.IgnoreL2 = 99, true
	if err := groups.Check(p, plan); err != nil {
		t.Error(err)
	}
}

func TestValidateNamesEachFault(t *testing.T) {
	for want, spoil := range map[string]func(*groups.Problem){
		"a name each":                func(p *groups.Problem) { p.JobName = nil },
		"granularity":                func(p *groups.Problem) { p.Granularity = 0 },
		"transfer time":              func(p *groups.Problem) { p.Transfer = math.NaN() },
		"overhead":                   func(p *groups.Problem) { p.Overhead = -1 },
		`resource "fast": the speed`: func(p *groups.Problem) { p.Resources[1].MIPS = 0 },
		`resource "slow" has memory`: func(p *groups.Problem) { p.Resources[0].Memory = 0 },
		`job "c": the working set`:   func(p *groups.Problem) { p.Need[2][groups.L2] = -1 },
	} {
		p, _ := worked()
		spoil(p)
		if err := p.Validate(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
