// Package shoptest draws shops for tests, finds the public ones, and checks answers.
package shoptest

import (
	"strconv"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Draw has instances, choices, revisits, zero durations, empty jobs, releases, due dates and weights.
func Draw(t *rapid.T, mostJobs, mostOps int) (*shop.Problem, shop.Objective) {
	var b shop.Builder
	number := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "") }
	unit, resources, flexible := int64(rapid.SampledFrom([]int{1, 1, 1000, 1 << 36}).Draw(t, "unit")), number(1, 4), number(0, 1)
	time := func(most int) int64 { return unit*int64(number(0, most)) + min(unit-1, int64(number(0, 1))) }
	for r := range resources {
		b.Resource(strconv.Itoa(r), 1+flexible*number(0, 2)/2)
	}
	jobs := number(2, mostJobs)
	for j := range jobs {
		b.Job(strconv.Itoa(j)).Release(time(9)).Weight(int64(number(0, 4)))
		if j == 0 || number(0, 3) > 0 {
			b.Due(time(30))
		}
		for range mostOps/jobs - number(0, 4)/4 {
			r := number(0, resources-1)
			b.Stage(strconv.Itoa(r), time(12))
			if resources > 1 && flexible*number(0, 1) > 0 {
				b.Or(strconv.Itoa((r+1)%resources), time(12))
			}
		}
	}
	return testkit.Must(b.Build())(t), shop.Objective(number(0, 4))
}

// DrawFeatures has any mix of the features, on two machines and two second resources. Its times are small.
func DrawFeatures(t *rapid.T, mostJobs int) (*shop.Problem, shop.Objective) {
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
	return testkit.Must(b.Build())(t), shop.Objective(number(0, 4))
}

// CheckAnswer holds an answer to the independent check and metrics.
func CheckAnswer(t rapid.TB, p *shop.Problem, objective shop.Objective, a shop.Answer) {
	t.Helper()
	if err := shop.Check(p, a.Schedule); err != nil {
		t.Fatal(err)
	}
	if want := reference.ShopValue(p, objective, a.Schedule.JobEnds(p)); a.Value != want || a.Bound > a.Value {
		t.Fatalf("%v: the value is %d and the bound %d, but the schedule measures %v", objective, a.Value, a.Bound, want)
	}
}
