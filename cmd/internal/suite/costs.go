package suite

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/coalition"
	"github.com/gridsched/gridsched/search/greedy"
	"github.com/gridsched/gridsched/search/mapper"
)

func costCases() []Case {
	cases := []Case{
		{"CostQuality/time=10s", allCores(), Data | Time, (*trial).costQuality},
		{"CostSearch/tasks=400x20", widthsAndCores(), Time, func(t *trial) error {
			return t.solveFor(workload.Costs(400, 20, 1), tasks.Cost, search.Budget{Iterations: 100_000})
		}},
		{"CostSearch/tasks=20000x100", allCores(), Time, func(t *trial) error { return t.solveFor(workload.Costs(20_000, 100, 1), tasks.Cost, search.Budget{}) }},
		{"ErlangA/intervals=35040", allCores(), Quick, (*trial).staffYear},
	}
	for objective, name := range tasks.Objectives() {
		cases = append(cases, Case{"Sizes/tasks=1000000x10000/objective=" + name, allCores(), Time, func(t *trial) error {
			p := workload.Sizes(1_000_000, 10_000, 1)
			if tasks.Objective(objective) == tasks.Cost {
				p = p.WithDeadline(1000) // about twice the least makespan
			}
			return t.solveFor(p, tasks.Objective(objective), search.Budget{})
		}})
	}
	for _, h := range []greedy.Heuristic{greedy.MaxMin, greedy.Sufferage} {
		cases = append(cases, Case{"Heuristics/matrix=20000x16-c_hihi/method=" + string(h), everyWidth(), Time,
			onMatrix(workload.Matrix{Tasks: 20_000, Machines: 16, Class: "c_hihi"}, greedily(h))})
	}
	for _, n := range []int{coalition.MaxExact, 100} {
		cases = append(cases, Case{fmt.Sprint("Coalitions/sites=", n), append(oneCore(), allCores()...), Time, func(t *trial) error {
			p, spare := workload.Sites(n, 64, 1)
			return t.time(func() error {
				_, err := coalition.Solve(t.ctx, p, coalition.Spread(p, 0.8*spare), coalition.Options{Search: t.budget(search.Budget{})})
				return err
			})
		}})
	}
	return cases
}

func (t *trial) solveFor(p *tasks.Problem, objective tasks.Objective, budget search.Budget) error {
	return t.time(func() error {
		found, err := t.optimise(p, mapper.Options{Search: t.budget(budget), Objective: objective})
		t.report(excess(found.Cost, found.Bound), "%-above-bound")
		return err
	})
}

func (t *trial) costQuality() error {
	instances, err := t.publicInstances("gap")
	problems := make([]*tasks.Problem, len(instances))
	for i := 0; i < len(instances) && err == nil; i++ {
		err = disk.Read(instances[i].Path, func(r io.Reader) (err error) {
			problems[i], err = taskfile.Read(r, taskfile.Options{Costs: true})
			return err
		})
	}
	if err != nil {
		return err
	}
	return t.time(func() error {
		var mean, worst float64
		for i, p := range problems {
			found, err := t.optimise(p, mapper.Options{Search: t.budget(cmp.Or(t.Search.Budget, search.Budget{Time: 10 * time.Second})), Objective: tasks.Cost})
			if err != nil {
				return err
			}
			above := excess(found.Cost, instances[i].Best)
			mean, worst = mean+above/float64(len(problems)), max(worst, above)
		}
		t.report(mean, "%-above-best")
		t.report(worst, "%-worst-above-best")
		return nil
	})
}

// staffYear staffs every quarter of an hour, for from 1 to 1,000 busy servers.
func (t *trial) staffYear() error {
	desks, target := make([]mmc.Desk, 365*96), mmc.Target{Wait: 0.1, Share: 0.8}
	for i := range desks {
		desks[i] = mmc.Desk{ArrivalRate: float64(1 + i%1000), ServiceRate: 1, Patience: 0.7}
	}
	return t.timeEach(len(desks), "interval", func() error {
		_, err := mmc.StaffAll(desks, mmc.Goal{Target: target}, mmc.Target{Wait: target.Wait, Share: 0.95}, t.tuning)
		return err
	})
}
