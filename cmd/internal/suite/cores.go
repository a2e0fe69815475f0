package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/sweep"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

// coreCases run each parallel solver on a large input, with its default budget.
func coreCases() []Case {
	sequence := func(options sequencer.Options) func(*trial, *shop.Problem) error {
		return func(t *trial, p *shop.Problem) error {
			options.Search, options.Objective = t.Search, p.DefaultObjective()
			return t.time(func() error {
				found, err := t.sequence(p, options)
				t.report(found.Cost, "cost")
				return err
			})
		}
	}
	tabu := sequence(sequencer.Options{})
	onPublic := func(dir, name string, run func(*trial, *shop.Problem) error) func(*trial) error {
		return func(t *trial) error {
			instances, err := t.publicInstances(dir, name)
			if err != nil {
				return err
			}
			p, err := instances[0].shop()
			if err != nil {
				return err
			}
			return run(t, p)
		}
	}
	assign := func(objective tasks.Objective, m workload.Matrix) func(*trial) error {
		return onMatrix(m, func(t *trial, p *tasks.Problem) error { return t.solveFor(p, objective, t.Search.Budget) })
	}
	return []Case{
		predicting("shop=30x20", Time, onShop(30, 20, tabu)),
		predicting("shop=50x30", Time, onShop(50, 30, tabu)),
		predicting("shop=100x100", Time, onShop(100, 100, tabu)),
		predicting("shop=316x316", Time, onShop(316, 316, tabu)),
		predicting("plant=200x10", Time, func(t *trial) error {
			p, err := workload.Plant{Jobs: 200, Stages: 10, Machines: 20, Seed: 1}.Generate()
			if err != nil {
				return err
			}
			return tabu(t, p)
		}),
		predicting("proof=13x13", Time, onShop(13, 13, sequence(sequencer.Options{Exact: true}))),
		predicting("project=j12016_1", Data|Time, onPublic("shop/rcpsp", "j12016_1", tabu)),
		predicting("map=512x16", Time, assign(tasks.Makespan, workload.Matrix{Tasks: 512, Machines: 16, Class: "s_hihi"})),
		predicting("map=4096x128", Time, assign(tasks.Makespan, workload.Matrix{Tasks: 4096, Machines: 128, Class: "s_hihi"})),
		predicting("map=50000x500", Time, assign(tasks.Makespan, workload.Matrix{Tasks: 50_000, Machines: 500, Class: "s_hihi"})),
		predicting("flowtime=4096x128", Time, assign(tasks.Flowtime, workload.Matrix{Tasks: 4096, Machines: 128, Class: "s_hihi"})),
		predicting("cost=900x30", Time, func(t *trial) error { return t.solveFor(workload.Costs(900, 30, 1), tasks.Cost, t.Search.Budget) }),
		predicting("trp=round-of-13", Time, func(t *trial) error {
			round := workload.BusyRound(13)
			return t.time(func() error {
				_, _, err := trp.Best(t.ctx, round, trp.Options{Unpruned: true, Search: t.Search})
				return err
			})
		}),
		predicting("trp=1000x100", Time, onShop(1000, 100, func(t *trial, p *shop.Problem) error {
			return t.time(func() error {
				found, err := trp.Solve(t.ctx, p, trp.Options{Search: t.Search})
				return cmp.Or(err, t.untimed(func() error { return shop.Check(p, found.Schedule) }))
			})
		})),
		predicting("route=1000000", Time, func(t *trial) error {
			p, spare := workload.Sites(1_000_000, 64, 1)
			return t.route(p, 0.8*spare)
		}),
		predicting("campaign=320-shops", Time, onShop(20, 15, (*trial).campaign)),
		predicting("plan=backlog", Time, generated("", 20_000, 1024, 3).on("", "", Time, (*trial).optimize).run),
		predicting("plan=pool", Time, func(t *trial) error { return t.plan(workload.OnePool(10_000, 1)) }),
		predicting("plan=nodes", Time, func(t *trial) error { return t.plan(workload.MixedNodes(1000, 10_000, 1)) }),
	}
}

// predicting runs a case on one worker and on all. On one, it predicts the speed-up on more from the time of each task.
func predicting(name string, needs Needs, run func(*trial) error) Case {
	return Case{"Cores/" + name, append(oneCore(), allCores()...), needs, func(t *trial) error {
		if t.tuning.Workers != 1 || t.Search.Time != 0 {
			return run(t)
		}
		workers := []int{2, 4, 8, 16, 32, 64}
		ctx, trace := engine.NewTrace(t.ctx, workers...)
		t.ctx = ctx
		err := run(t)
		took := time.Duration(t.result.Metrics["ns/op"] * float64(t.result.Repeats))
		for i, speedUp := range trace.SpeedUps(took) {
			t.report(speedUp, fmt.Sprintf("predicted-x%02d", workers[i]))
		}
		t.report(100*trace.Serial(took), "%-serial")
		return err
	}}
}

// plan times all of Solve: filling gaps, the search, and naming nodes.
func (t *trial) plan(s *batch.Snapshot) error {
	options := t.planner()
	options.Search = t.Search
	return t.time(func() error {
		found, err := planner.Solve(t.ctx, s, options)
		t.report(100*(1-found.Cost/found.InitialCost), "%-saved")
		t.report(float64(found.Iterations), "moves")
		return cmp.Or(err, t.untimed(func() error { return batch.CheckPlan(s, &found.Plan) }))
	})
}

// campaign times a sweep over seeds into a new folder, up to its summary.
func (t *trial) campaign(p *shop.Problem) error {
	const text = "command = 'shop'\ninputs = ['shop.csv']\nseeds = '1-320'\nparameters.iterations = [20000]\n"
	dir, err := os.MkdirTemp("", "gridsched")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // what stays only takes room
	c, err := sweep.Read(strings.NewReader(text))
	if err := cmp.Or(err, disk.Write(filepath.Join(dir, "shop.csv"), func(w io.Writer) error { return shopfile.Write(w, p) })); err != nil {
		return err
	}
	folders := 0
	return t.time(func() error {
		runs, err := c.Expand(dir, t.Solver)
		folders++
		if err == nil {
			err = runs.Open(filepath.Join(dir, strconv.Itoa(folders)))
		}
		if err != nil {
			return err
		}
		defer runs.Close() //nolint:errcheck // the folder is removed
		if err := runs.RunLocally(t.ctx, t.tuning.Cores()); err != nil {
			return err
		}
		summary, err := runs.Summarize()
		if err == nil && len(summary.Failures) > 0 {
			err = errors.New(summary.Failures[0].Error)
		}
		return err
	})
}
