package dispatch_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// jobOrder spells the jobs of the operations in the order in which the named rule books them.
func jobOrder(t *testing.T, b *shop.Builder, objective shop.Objective, name string) (order string) {
	t.Helper()
	p := testkit.Must(b.Build())(t)
	s := testkit.Must(graph.NewShop(p, objective))(t)
	rules := dispatch.Rules(s)
	i := slices.IndexFunc(rules, func(rule dispatch.Rule) bool { return rule.Name == name })
	if i < 0 {
		t.Fatalf("%v has no rule %s", objective, name)
	}
	for _, op := range rules[i].Solve(s).Order {
		order += p.Jobs.Name[s.Job[op]]
	}
	return order
}

func TestWorkedOrdersOnOneMachine(t *testing.T) {
	for _, c := range []struct {
		objective       shop.Objective
		rule, want, why string
	}{
		{shop.Makespan, "spt", "bca", "they take 6, 2 and 3"},
		{shop.Completion, "wspt", "abc", "for their weights they take 1, 2 and 3"},
		{shop.Lateness, "edd", "acb", "they are due at 5, 20 and 9"},
		{shop.LateJobs, "hopeful", "cba", "a cannot end by 5"},
	} {
		var b shop.Builder
		b.Resource("m", 1)
		b.Job("a").Due(5).Weight(6).Stage("m", 6).Job("b").Due(20).Stage("m", 2).Job("c").Due(9).Stage("m", 3)
		if got := jobOrder(t, &b, c.objective, c.rule); got != c.want {
			t.Errorf("%s gives %s, want %s: %s", c.rule, got, c.want, c.why)
		}
	}
}

func TestABatchingRuleStaysWithAFamily(t *testing.T) {
	for rule, want := range map[string]string{"spt": "abcd", "spt-batches": "acbd"} {
		var b shop.Builder
		b.Resource("m", 1)
		for i, name := range []string{"a", "b", "c", "d"} {
			b.Job(name).Stage("m", int64(1+i)).Family([]string{"red", "blue"}[i%2])
		}
		b.Changeover("", "red", "blue", 5)
		if got := jobOrder(t, &b, shop.Makespan, rule); got != want {
			t.Errorf("%s gives %s, want %s", rule, got, want)
		}
	}
}

func TestAFirmRulePutsADeadlineFirst(t *testing.T) {
	var b shop.Builder
	b.Resource("m", 1).Job("a").Stage("m", 1).Job("b").Deadline(9).Stage("m", 9)
	if got := jobOrder(t, &b, shop.Makespan, "spt-firm"); got != "ba" {
		t.Error(got)
	}
}

// Job a holds the only fitter from 0 to 10. So b cannot start at 1, and the longer c takes its machine.
func TestAMachineDoesOtherWorkWhileASecondResourceIsBusy(t *testing.T) {
	var b shop.Builder
	b.Resource("m", 1).Resource("n", 1).Resource("fitter", 1)
	b.Job("a").Stage("m", 10).Needs("fitter", 1).Job("b").Release(1).Stage("n", 2).Needs("fitter", 1).Job("c").Release(1).Stage("n", 5)
	if got := jobOrder(t, &b, shop.Makespan, "spt"); got != "acb" {
		t.Error(got)
	}
}

func TestEveryRuleGivesAValidScheduleAtTheCostThatItSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.Draw(t, 8, 32)
		s, random := testkit.Must(graph.NewShop(p, objective))(t), engine.NewRandom(1, 0)
		for _, rule := range dispatch.Rules(s) {
			solution := rule.Solve(s)
			for _, each := range []graph.Solution{solution, rule.Noisy(&random).Solve(s), dispatch.Following(solution).Solve(s)} {
				shoptest.CheckAnswer(t, p, objective, s.Answer(each, s.Bound()))
			}
		}
	})
}

func TestWithFeaturesEveryRuleBooksEachOperationOnceAndAfterThoseBeforeIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, err := graph.NewShop(shoptest.DrawFeatures(t, 8))
		if err != nil {
			t.Skip(err)
		}
		for _, rule := range dispatch.Rules(s) {
			solution, booked := rule.Solve(s), make([]bool, s.Len())
			for _, op := range solution.Order {
				m := solution.Machine[op]
				allowed := slices.ContainsFunc(s.Choices(op), func(c graph.Choice) bool { return c.From <= m && m < c.To })
				if !allowed || booked[op] || slices.ContainsFunc(s.Before.Of(op), func(pred int32) bool { return !booked[pred] }) {
					t.Fatalf("%s misplaces operation %d in %+v", rule.Name, op, solution)
				}
				booked[op] = true
			}
			if slices.Contains(booked, false) {
				t.Fatalf("%s books only %v", rule.Name, solution.Order)
			}
		}
	})
}
