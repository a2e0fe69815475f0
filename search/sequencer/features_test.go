package sequencer_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer"
)

// The search is no proof, so it may miss an optimum or a schedule. That must be rare, and no claim may be false.
func TestEveryMixOfFeaturesAgreesWithBruteForce(t *testing.T) {
	shops, missed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.DrawFeatures(t, 3)
		want, feasible := reference.FeatureOptimum(p, objective)
		result, err := sequencer.Solve(t.Context(), p, sequencer.Options{Search: testkit.Iterations(3000), Objective: objective})
		shops++
		if feasible && (err != nil || result.Value > want) {
			missed++
			t.Logf("got %d and %v, want %d", result.Value, err, want)
		}
		if err != nil {
			return
		}
		shoptest.CheckAnswer(t, p, objective, result.Answer)
		if !reference.IsValid(p, result.Schedule) || result.Bound > want || result.Value < want {
			t.Fatalf("got %d with bound %d, want %d: %+v", result.Value, result.Bound, want, result.Schedule)
		}
	})
	t.Logf("%d of %d optima were missed", missed, shops)
	if missed*100 > shops+100 {
		t.Fail()
	}
}

// project has random precedences, releases, and resources enough for several words of the booker.
func project(t *testing.T, activities, resources int) *shop.Problem {
	var b shop.Builder
	random := engine.NewRandom(1, 0)
	for r := range resources {
		b.Resource(strconv.Itoa(r), 1000)
	}
	for a := range activities {
		b.Job(strconv.Itoa(a)).Release(int64(random.Below(5))).Task(int64(random.Below(10)))
		if a > 3 {
			b.After(strconv.Itoa(random.Below(a)))
		}
		for r := random.Below(3); r < resources; r += 1 + random.Below(4) {
			b.Needs(strconv.Itoa(r), 1+random.Below(600))
		}
	}
	return testkit.Must(b.Build())(t)
}

func TestShopsWithFeaturesImproveAlikeOnAnyMachine(t *testing.T) {
	plant := func(everything bool) *shop.Problem {
		return testkit.Must(workload.Plant{Jobs: 25, Stages: 4, Machines: 6, Everything: everything, Seed: 1}.Generate())(t)
	}
	shops := []*shop.Problem{plant(false), project(t, 40, 3), project(t, 40, 14)}
	objectives := make([]shop.Objective, len(shops))
	for objective := range shop.Lateness + 1 {
		shops, objectives = append(shops, plant(true)), append(objectives, objective)
	}
	for i, p := range shops {
		t.Run(fmt.Sprint(i, objectives[i]), func(t *testing.T) {
			solve := func(tuning cpu.Tuning) sequencer.Result {
				options := search.Options{Budget: search.Budget{Iterations: 4000}, Tuning: tuning}
				return testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: options, Objective: objectives[i]}))(t)
			}
			want := solve(testkit.Tunings()[0])
			shoptest.CheckAnswer(t, p, objectives[i], want.Answer)
			if want.Cost >= want.InitialCost {
				t.Errorf("the search left the cost at %v", want.Cost)
			}
			if got := solve(testkit.Tunings()[1]); !reflect.DeepEqual(got.Answer, want.Answer) {
				t.Errorf("other workers give %d, not %d", got.Value, want.Value)
			}
		})
	}
}

func TestExactProvesPrecedenceAndNamesWhatItDoesNotModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.DrawFeatures(t, 3)
		p.Changeovers, p.Choices.Setup, p.Choices.Needs, p.Resources.Calendar, p.Operations.Start, p.Jobs.Deadline = nil, nil, nil, nil, nil, nil
		want, _ := reference.FeatureOptimum(p, objective)
		result := testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Objective: objective, Exact: true}))(t)
		shoptest.CheckAnswer(t, p, objective, result.Answer)
		if result.Value != want || !result.Optimal() {
			t.Fatalf("got %d with bound %d, want %d", result.Value, result.Bound, want)
		}
	})
	p := testkit.Must(workload.Plant{Jobs: 25, Stages: 2, Machines: 4, Everything: true}.Generate())(t)
	const timed = "setups, calendars, second resources, fixed starts, hard deadlines"
	_, err := sequencer.Solve(t.Context(), p, sequencer.Options{Exact: true})
	if !strings.Contains(fmt.Sprint(err), "exact does not model "+timed) {
		t.Error(err)
	}
}

func TestAStartWithFeaturesIsNeverWorsened(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.DrawFeatures(t, 6)
		result, err := sequencer.Solve(t.Context(), p, sequencer.Options{Search: testkit.Iterations(100), Objective: objective})
		if err != nil {
			return
		}
		again := testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: testkit.Iterations(search.NoIterations), Objective: objective, Start: result.Schedule}))(t)
		shoptest.CheckAnswer(t, p, objective, again.Answer)
		if again.Value > result.Value {
			t.Fatalf("a start of %d became %d", result.Value, again.Value)
		}
	})
}
