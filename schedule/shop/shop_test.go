package shop

import (
	"strings"
	"testing"
)

// example has two ovens, and a stage that may use one of them or the press.
func example(t *testing.T) (*Problem, *Schedule) {
	var b Builder
	b.Resource("oven", 2).Resource("press", 1)
	b.Job("a").Due(5).Weight(3).Stage("oven", 4).Stage("press", 2)
	b.Job("b").Release(1).Stage("oven", 4).Or("press", 3).Named("bake").Stage("press", 0)
	b.Job("c").Stage("oven", 2)
	p, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return p, &Schedule{Resource: []int32{0, 1, 0, 1, 0}, Start: []int64{0, 4, 1, 5, 4}, End: []int64{4, 6, 5, 5, 6}}
}

func TestMetricsOfAWorkedSchedule(t *testing.T) {
	p, s := example(t)
	want := Metrics{Makespan: 6, Throughput: 0.5, Utilization: 12.0 / 18, MeanWait: 4.0 / 3, MaxWait: 4, WeightedCompletion: 29, WeightedTardiness: 3, LateJobs: 1, MaxTardiness: 1}
	if err := Check(p, s); err != nil || Measure(p, s) != want {
		t.Errorf("got %+v and %v, want %+v", Measure(p, s), err, want)
	}
}

func TestCheckNamesEachBrokenRule(t *testing.T) {
	for want, spoil := range map[string]func(*Problem, *Schedule){
		`"c" stage 0 is on a resource`:       func(_ *Problem, s *Schedule) { s.Resource[4] = 1 },
		`"b" stage bake starts at 0`:         func(_ *Problem, s *Schedule) { s.Start[2], s.End[2] = 0, 4 },
		`"a" stage 1 starts at 3`:            func(_ *Problem, s *Schedule) { s.Start[1], s.End[1] = 3, 5 },
		"but takes 2":                        func(_ *Problem, s *Schedule) { s.End[4]++ },
		`"oven" is held more than 2 at a ti`: func(_ *Problem, s *Schedule) { s.Start[4], s.End[4] = 3, 5 },
		"one element for each":               func(_ *Problem, s *Schedule) { s.End = s.End[1:] },
		"do not count up":                    func(p *Problem, _ *Schedule) { p.Operations.First[2] = 9 },
		"differ in length":                   func(p *Problem, _ *Schedule) { p.Jobs.Due = nil },
		"resource 7 is unknown":              func(p *Problem, _ *Schedule) { p.Choices.Resource[0] = 7 },
	} {
		p, s := example(t)
		spoil(p, s)
		if Check(p, s) == nil || !strings.Contains(Check(p, s).Error(), want) {
			t.Errorf("got %v, want %q", Check(p, s), want)
		}
	}
}

func TestTheBuilderNamesTheFirstMistake(t *testing.T) {
	for want, build := range map[string]func(*Builder){
		"has no job":                      func(*Builder) {},
		"call Job first":                  func(b *Builder) { b.Stage("r", 1) },
		"call Stage first":                func(b *Builder) { b.Job("a").Stage("r", 1).Job("b").Or("r", 1) },
		`"a": resource "x" is unknown`:    func(b *Builder) { b.Job("a").Stage("x", 1).Stage("r", -1) },
		"the duration is -1":              func(b *Builder) { b.Job("a").Stage("r", -1) },
		`names resource "r" twice`:        func(b *Builder) { b.Job("a").Stage("r", 1).Or("r", 2) },
		"add up to more than":             func(b *Builder) { b.Job("a").Stage("r", MaxTime).Release(1) },
		"the weight is -2":                func(b *Builder) { b.Job("a").Weight(-2) },
		`two jobs are named "a"`:          func(b *Builder) { b.Job("a").Job("a") },
		`two resources are named "r"`:     func(b *Builder) { b.Resource("r", 1) },
		"the number of instances is 0; g": func(b *Builder) { b.Resource("s", 0) },
	} {
		b := new(Builder).Resource("r", 1)
		build(b)
		if _, err := b.Build(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnObjectiveThatWouldOverflowOrMeansNothingIsRefused(t *testing.T) {
	p, err := new(Builder).Resource("r", 1).Job("a").Weight(MaxWeight).Stage("r", MaxTime).Build()
	if err != nil || p.Supports(Makespan) != nil || p.Supports(Completion) == nil || p.Supports(Tardiness) == nil || p.Supports(9) == nil {
		t.Error(err, p.Supports(Makespan), p.Supports(Completion), p.Supports(Tardiness))
	}
}
