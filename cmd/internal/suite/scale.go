package suite

import (
	"bytes"
	"fmt"
	"io"
	"time"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/result"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/mapper"
	"github.com/gridsched/gridsched/search/sequencer"
)

// scaleCases take awkward shapes from text to text under the default budget, each at two sizes, ten times apart.
func scaleCases() (cases []Case) {
	reshaped := func(from namedWorkload, change func(*batch.Problem) *batch.Problem) namedWorkload {
		return from.then(from.name, func(_ *trial, p *batch.Problem) (*batch.Problem, error) { return change(p), nil })
	}
	for _, jobs := range []int{100_000, 1_000_000} {
		for _, from := range []namedWorkload{
			generated("steady", jobs, 256, 0.8), generated("", jobs, 4096, 1).scaled("burst", batch.MaxTime),
			reshaped(generated("identical", jobs, 256, 3), workload.Identical), generated("wide", jobs, 100_000, 0.9),
			reshaped(generated("narrow", jobs, 1, 90_000), func(p *batch.Problem) *batch.Problem { return workload.Narrowed(p, 1, 100_000) }),
			reshaped(generated("grid", jobs, 256, 1.2), workload.OnGrid),
		} {
			for _, name := range []string{"easy", "conservative", "tabu"} {
				cases = append(cases, from.on("Scale", fmt.Sprint("/policy=", name, "/jobs=", jobs), Time, func(t *trial, p *batch.Problem) error { return t.wholeReplay(p, name) }))
			}
		}
	}
	for _, size := range [][2]int{{316, 316}, {1000, 1000}, {10_000, 10}, {100_000, 10}, {10, 10_000}, {10, 100_000}} {
		cases = append(cases, Case{fmt.Sprintf("Scale/shop=%dx%d", size[0], size[1]), allCores(), Time, onShop(size[0], size[1], (*trial).wholeShop)})
	}
	for _, size := range [][2]int{{100_000, 10}, {1_000_000, 10}, {100, 10_000}, {100, 100_000}, {1000, 1000}, {3162, 3162}} {
		m := workload.Matrix{Tasks: size[0], Machines: size[1], Class: "s_hilo", Seed: 1}
		cases = append(cases, Case{fmt.Sprintf("Scale/matrix=%dx%d", size[0], size[1]), allCores(), Time, onMatrix(m, (*trial).wholeMap)})
	}
	return cases
}

// whole times the four phases of a command, and reports each one's share for an item.
func (t *trial) whole(items int, item string, spell func(io.Writer) error, read func(io.Reader) error, solve, check func() error, write func(io.Writer) error) error {
	var text bytes.Buffer
	if err := spell(&text); err != nil {
		return err
	}
	return t.time(func() error {
		for i, phase := range []func() error{func() error { return read(bytes.NewReader(text.Bytes())) }, solve, check, func() error { return write(io.Discard) }} {
			began := time.Now()
			if err := phase(); err != nil {
				return err
			}
			t.report(float64(time.Since(began))/float64(items), []string{"read", "solve", "check", "write"}[i]+"-ns/"+item)
		}
		return nil
	})
}

func (t *trial) wholeReplay(p *batch.Problem, name string) (err error) {
	var s *batch.Schedule
	return t.whole(p.Jobs.Len(), "job", func(w io.Writer) error { return swf.Write(w, p) },
		func(r io.Reader) error { p, _, err = swf.Read(r, swf.Options{Clusters: p.Clusters}); return err },
		func() error { s, err = t.simulate(p, name, t.planner()); return err },
		func() error { defer batch.Measure(p, s); return batch.Check(p, s) },
		func(w io.Writer) error { return result.Write(w, p, []result.Run{{Policy: name, Schedule: s}}) })
}

func (t *trial) wholeShop(p *shop.Problem) (err error) {
	var found sequencer.Result
	defer func() { t.report(excess(found.Cost, float64(found.Bound)), "%-above-bound") }()
	return t.whole(p.Operations.Len(), "operation", func(w io.Writer) error { return shopfile.Write(w, p) },
		func(r io.Reader) error { p, err = shopfile.Read(r, shopfile.Options{}); return err },
		func() error { found, err = sequencer.Solve(t.ctx, p, sequencer.Options{Search: t.Search}); return err },
		func() error { defer shop.Measure(p, found.Schedule); return shop.Check(p, found.Schedule) },
		func(w io.Writer) error { return shopfile.WriteSchedule(w, p, found.Schedule) })
}

func (t *trial) wholeMap(p *tasks.Problem) (err error) {
	var found mapper.Result
	defer func() { t.report(excess(found.Cost, found.Bound), "%-above-bound") }()
	return t.whole(len(p.Times), "pair", func(w io.Writer) error { return taskfile.WriteMatrix(w, p) },
		func(r io.Reader) error { p, err = taskfile.Read(r, taskfile.Options{}); return err },
		func() error { found, err = mapper.Solve(t.ctx, p, mapper.Options{Search: t.Search}); return err },
		func() error { defer tasks.Measure(p, found.Machine); return tasks.Check(p, found.Machine) },
		func(w io.Writer) error { return taskfile.WriteAssignment(w, p, found.Machine) })
}
