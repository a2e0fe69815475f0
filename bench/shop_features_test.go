package bench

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
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

// drawFeatures has any mix of the features, on two machines and two second resources. Its times are small.
func drawFeatures(t *rapid.T, mostJobs int) (*shop.Problem, shop.Objective) {
	number := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "") }
	time := func(least, most int) int64 { return int64(number(least, most)) }
	feature := func() func() bool {
		on := number(0, 1) == 1
		return func() bool { return on && number(0, 1) == 1 }
	}
	arcs, setups, families, closed, shifts, needs := feature(), feature(), feature(), feature(), feature(), feature()
	tasks, choices, fixed, deadlines := feature(), feature(), feature(), feature()
	var b shop.Builder
	b.Week(12).Now(time(0, 1) * time(0, 4))
	for r, name := range []string{"0", "1", "fitter", "crane"} {
		b.Resource(name, max(1+number(0, 3)/3, r))
		if start := time(0, 15); closed() {
			b.Closed(name, start, start+time(1, 6))
		}
		if shifts() {
			b.Shift(name, time(-3, 2), time(6, 9))
		}
	}
	var used []string
	choice := func(onMachine bool) {
		if onMachine && setups() {
			b.Setup(time(1, 3))
		}
		if families() {
			used = append(used, strconv.Itoa(number(0, 2)))
			b.Family(used[len(used)-1])
		}
		for _, name := range []string{"fitter", "crane"} {
			if needs() {
				b.Needs(name, number(1, 2))
			}
		}
	}
	for j := range number(2, mostJobs) {
		b.Job(strconv.Itoa(j)).Release(time(0, 4)).Due(time(-2, 20)).Weight(time(0, 3))
		if deadlines() {
			b.Deadline(time(10, 40))
		}
		for range number(1, 2) {
			m, task := number(0, 1), tasks()
			if task {
				b.Task(time(0, 5))
			} else {
				b.Stage(strconv.Itoa(m), time(0, 5))
			}
			choice(!task)
			if choices() {
				b.Or(strconv.Itoa(1-m), time(1, 5))
				choice(true)
			}
			if j > 0 && arcs() {
				b.WaitsFor(strconv.Itoa(number(0, j-1)), []string{"", "0"}[number(0, 1)])
			}
			if fixed() && number(0, 1) == 1 {
				b.StartsAt(time(0, 20))
			}
		}
	}
	for i := range used {
		b.Changeover([]string{"", "0"}[number(0, 1)], used[i], used[number(0, len(used)-1)], time(0, 6))
	}
	return must(b.Build())(t), shop.Objective(number(0, 4))
}

// The search is no proof, so it may miss an optimum or a schedule. That must be rare, and no claim may be false.
func TestEveryMixOfFeaturesAgreesWithBruteForce(t *testing.T) {
	shops, missed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		p, objective := drawFeatures(t, 3)
		want, feasible := reference.FeatureOptimum(p, objective)
		result, err := sequencer.Solve(t.Context(), p, sequencer.Options{Search: iterations(3000), Objective: objective})
		shops++
		if feasible && (err != nil || result.Value > want) {
			missed++
			t.Logf("got %d and %v, want %d", result.Value, err, want)
		}
		if err != nil {
			return
		}
		checkAnswer(t, p, objective, result.Answer)
		if !reference.IsValid(p, result.Schedule) || result.Bound > want || result.Value < want {
			t.Fatalf("got %d with bound %d, want %d: %+v", result.Value, result.Bound, want, result.Schedule)
		}
	})
	t.Logf("%d of %d optima were missed", missed, shops)
	if missed*100 > shops+100 {
		t.Fail()
	}
}

// A valid schedule is shifted a little, or put on another instance, so that it may break any rule.
func TestCheckAgreesWithAPlainOneOnEveryFeature(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := drawFeatures(t, 6)
		result, err := sequencer.Solve(t.Context(), p, sequencer.Options{Search: iterations(100), Objective: objective})
		if err != nil {
			return
		}
		s := result.Schedule
		for op := range s.Start {
			for _, shift := range [][2]int64{{-1, -1}, {-3, -3}, {1, 1}, {2, 2}, {0, 1}, {-1, 0}} {
				start, end := s.Start[op], s.End[op]
				s.Start[op], s.End[op] = start+shift[0], end+shift[1]
				instant := start == end && shift[0] != shift[1]
				if err := shop.Check(p, s); !instant && s.Start[op] >= 0 && (err == nil) != reference.IsValid(p, s) {
					t.Fatalf("Check says %v of %+v", err, s)
				}
				s.Start[op], s.End[op] = start, end
			}
		}
		again := must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: iterations(search.NoIterations), Objective: objective, Start: s}))(t)
		checkAnswer(t, p, objective, again.Answer)
		if again.Value > result.Value {
			t.Fatalf("a start of %d became %d", result.Value, again.Value)
		}
	})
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
	return must(b.Build())(t)
}

func TestShopsWithFeaturesImproveAlikeOnAnyMachine(t *testing.T) {
	plant := func(everything bool) *shop.Problem {
		return must(workload.Plant{Jobs: 25, Stages: 4, Machines: 6, Everything: everything, Seed: 1}.Generate())(t)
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
				return must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: options, Objective: objectives[i]}))(t)
			}
			want := solve(tunings()[0])
			checkAnswer(t, p, objectives[i], want.Answer)
			if want.Cost >= want.InitialCost {
				t.Errorf("the search left the cost at %v", want.Cost)
			}
			if got := solve(tunings()[1]); !reflect.DeepEqual(got.Answer, want.Answer) {
				t.Errorf("other workers give %d, not %d", got.Value, want.Value)
			}
		})
	}
}

func TestExactProvesPrecedenceAndNamesWhatItDoesNotModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := drawFeatures(t, 3)
		p.Changeovers, p.Choices.Setup, p.Choices.Needs, p.Resources.Calendar, p.Operations.Start, p.Jobs.Deadline = nil, nil, nil, nil, nil, nil
		want, _ := reference.FeatureOptimum(p, objective)
		result := must(sequencer.Solve(t.Context(), p, sequencer.Options{Objective: objective, Exact: true}))(t)
		checkAnswer(t, p, objective, result.Answer)
		if result.Value != want || !result.Optimal() {
			t.Fatalf("got %d with bound %d, want %d", result.Value, result.Bound, want)
		}
	})
	p := must(workload.Plant{Jobs: 25, Stages: 2, Machines: 4, Everything: true}.Generate())(t)
	const timed = "setups, calendars, second resources, fixed starts, hard deadlines"
	_, exactErr := sequencer.Solve(t.Context(), p, sequencer.Options{Exact: true})
	_, trpErr := trp.Solve(t.Context(), p, trp.Options{})
	if got := fmt.Sprint(exactErr, trpErr); !strings.Contains(got, "exact does not model "+timed) || !strings.Contains(got, "trp does not model precedence, "+timed) {
		t.Error(got)
	}
}
