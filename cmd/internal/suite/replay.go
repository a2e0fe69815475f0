package suite

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/gridsched/gridsched/bench/sim"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/clusters"
	"github.com/gridsched/gridsched/schedule/format/result"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

// namedWorkload is a workload for the cases.
type namedWorkload struct {
	name  string
	needs Needs
	load  func(*trial) (*batch.Problem, error)
}

func generated(name string, jobs int, procs int32, load float64) namedWorkload {
	return namedWorkload{name, Quick, func(*trial) (*batch.Problem, error) {
		return workload.Generate(workload.Options{Jobs: jobs, Users: 1 + min(jobs/20, 200), Procs: procs, Load: load, Seed: 1})
	}}
}

// public is a log of the Parallel Workloads Archive.
func public(name string) namedWorkload {
	file := map[string]string{"KTH": "KTH-SP2-filtered", "SDSC": "SDSC-SP2-derived", "CTC": "CTC-SP2-derived", "RICC": "RICC-2010-2", "Curie": "CEA-Curie-early", "MetaCentrum": "MetaCentrum-wagap-2013"}[name]
	return namedWorkload{name, Data, func(t *trial) (p *batch.Problem, err error) {
		var machine clusters.Machine
		if name == "MetaCentrum" {
			machine, err = t.machine("metacentrum-2013.csv")
		}
		err = cmp.Or(err, disk.Read(t.path("traces", file+".swf.gz"), func(r io.Reader) (err error) {
			p, _, err = swf.Read(r, swf.Options{Clusters: machine.Clusters})
			return err
		}))
		return p, err
	}}
}

func (t *trial) machine(file string) (m clusters.Machine, err error) {
	err = disk.Read(t.path("traces", file), func(r io.Reader) (err error) {
		m, err = clusters.ReadCSV(r)
		return err
	})
	return m, err
}

// then derives a workload.
func (from namedWorkload) then(name string, change func(*trial, *batch.Problem) (*batch.Problem, error)) namedWorkload {
	return namedWorkload{name, from.needs, func(t *trial) (*batch.Problem, error) {
		p, err := from.load(t)
		if err != nil {
			return nil, err
		}
		return change(t, p)
	}}
}

func (from namedWorkload) scaled(name string, load float64) namedWorkload {
	return from.then(name, func(_ *trial, p *batch.Problem) (*batch.Problem, error) { return p.ScaleLoad(load) })
}

// first keeps so many jobs, on so many nodes or, for 0, on a pool.
func (from namedWorkload) first(name string, jobs, nodes int) namedWorkload {
	return from.then(name, func(_ *trial, p *batch.Problem) (_ *batch.Problem, err error) {
		if jobs < p.Jobs.Len() {
			p, err = p.Window(p.Jobs.Submit[0], p.Jobs.Submit[jobs])
		}
		if err == nil && nodes > 0 {
			p = workload.OnNodes(p, nodes)
		}
		return p, err
	})
}

// packed keeps so many jobs, packed on nodes of so many cores.
func (from namedWorkload) packed(jobs int, cores int32) namedWorkload {
	return from.first("", jobs, 0).then(fmt.Sprint(from.name, "-by-", cores), func(_ *trial, p *batch.Problem) (*batch.Problem, error) {
		return workload.Packed(p, cores)
	})
}

func (from namedWorkload) unlimited() namedWorkload {
	return from.then(from.name+"-unlimited", func(_ *trial, p *batch.Problem) (*batch.Problem, error) { return workload.Unlimited(p), nil })
}

// on makes a case of a workload.
func (from namedWorkload) on(family, detail string, needs Needs, run func(*trial, *batch.Problem) error) Case {
	return Case{family + "/trace=" + from.name + detail, oneCore(), from.needs | needs, func(t *trial) error {
		p, err := from.load(t)
		if err != nil {
			return err
		}
		return run(t, p)
	}}
}

func replayCases() (cases []Case) {
	kth, ricc := public("KTH"), public("RICC")
	for _, from := range []namedWorkload{generated("generated", 30_000, 256, 0.8), kth, public("SDSC"), public("CTC"), ricc} {
		slow := slowIf(from.name == "RICC")
		for _, name := range policy.Names() {
			cases = append(cases, from.on("Replay", "/policy="+name, slow, func(t *trial, p *batch.Problem) error { return t.replay(p, name) }))
			if plain := reference.Policies()[name]; plain != nil && (slow == Quick || name == "fcfs" || name == "easy") {
				cases = append(cases, from.on("Replay", "/policy="+name+"-reference", slow, func(t *trial, p *batch.Problem) error {
					return t.timeEach(p.Jobs.Len(), "job", func() error { plain(p); return nil })
				}))
			}
		}
		cases = append(cases,
			from.on("ReplayQuality", "", slow, func(t *trial, p *batch.Problem) error { return t.compare(p, "easy", t.planner()) }),
			from.on("ReadSWF", "", slow, (*trial).readSWF), from.on("Report", "", slow, (*trial).drawReplay))
	}
	cases = append(cases, kth.on("ReplayQuality", "/grace=0", Quick, func(t *trial, p *batch.Problem) error {
		options := t.planner()
		options.Grace = 0
		return t.compare(p, "conservative", options)
	}))
	curie := public("Curie")
	cases = append(cases, monthsCase("all", kth, public("SDSC"), public("CTC"), ricc, curie))
	for _, other := range []string{"easy", "saf"} {
		cases = append(cases, curie.on("ReplayQuality", "/against="+other, Time, func(t *trial, p *batch.Problem) error { return t.compare(p, other, t.planner()) }))
	}
	grid := namedWorkload{"generated-806", Data, func(*trial) (*batch.Problem, error) {
		return workload.Generate(workload.Options{Jobs: 5000, Users: 100, Procs: 152, Load: 5.3, Seed: 1})
	}}.then("generated-806", func(t *trial, p *batch.Problem) (*batch.Problem, error) {
		machine, err := t.machine("metacentrum-806.csv")
		return &batch.Problem{Jobs: p.Jobs, Clusters: machine.Clusters}, err
	})
	compared := func(family string, needs Needs, policies string, traces ...namedWorkload) {
		for _, from := range traces {
			for name := range strings.FieldsSeq(policies) {
				cases = append(cases, from.on(family, "/policy="+name, needs, func(t *trial, p *batch.Problem) error { return t.replay(p, name) }))
			}
		}
	}
	compared("Grid", Quick, "fcfs pbs mlfq tabu", grid, public("MetaCentrum"))
	compared("Spread", Time, "easy conservative tabu",
		kth.first("KTH-25", batch.MaxJobs, 25), kth.first("KTH-pool", batch.MaxJobs, 0), ricc.first("RICC-1024", 20_000, 1024), ricc.first("RICC-pool", 20_000, 0))
	for _, from := range []namedWorkload{
		generated("generated", 10_000, 256, 0.7).packed(batch.MaxJobs, 8), kth.packed(batch.MaxJobs, 4), public("SDSC").packed(batch.MaxJobs, 8),
		public("CTC").packed(batch.MaxJobs, 8), public("CTC").packed(batch.MaxJobs, 13), ricc.packed(40_000, 8), curie.packed(30_000, 16),
		kth.packed(batch.MaxJobs, 4).unlimited(), public("SDSC").packed(batch.MaxJobs, 8).unlimited(),
	} {
		slow := slowIf(from.needs != Quick)
		compared("Packed", slow, "easy tabu", from)
		cases = append(cases, from.on("PackedQuality", "", slow, func(t *trial, p *batch.Problem) error { return t.compare(p, "easy", t.planner()) }))
	}
	return cases
}

func (t *trial) planner() planner.Options {
	options := planner.DefaultOptions()
	options.Search = t.Search
	return options
}

func (t *trial) simulate(p *batch.Problem, name string, options planner.Options) (*batch.Schedule, error) {
	rule, err := sim.NewPolicy(t.ctx, p, name, policy.Options{Planner: options})
	if err != nil {
		return nil, err
	}
	return sim.Replay(t.ctx, p, rule, nil)
}

// measure times a policy, and checks its schedule.
func (t *trial) measure(p *batch.Problem, name string, options planner.Options) (s *batch.Schedule, err error) {
	if err := t.timeEach(p.Jobs.Len(), "job", func() error {
		s, err = t.simulate(p, name, options)
		return err
	}); err != nil {
		return nil, err
	}
	return s, batch.Check(p, s)
}

func (t *trial) replay(p *batch.Problem, name string) error {
	s, err := t.measure(p, name, t.planner())
	if err != nil {
		return err
	}
	m := batch.Measure(p, s)
	t.report(m.MeanBoundedSlowdown, "slowdown")
	t.report(m.MeanWait/3600, "mean-wait-h")
	t.report(float64(m.MaxWait)/3600, "max-wait-h")
	t.report(float64(m.Makespan)/3600, "makespan-h")
	return nil
}

// readSWF reads the workload as swf.Write spells it, from memory.
func (t *trial) readSWF(p *batch.Problem) error {
	var text bytes.Buffer
	err := cmp.Or(swf.Write(&text, p), t.timeEach(p.Jobs.Len(), "job", func() error {
		_, _, err := swf.Read(bytes.NewReader(text.Bytes()), swf.Options{})
		return err
	}))
	t.report(1000*float64(text.Len())/t.result.Metrics["ns/op"], "MB/s")
	return err
}

// drawReplay draws a page of four policies.
func (t *trial) drawReplay(p *batch.Problem) error {
	var runs []result.Run
	for _, name := range []string{"fcfs", "easy", "sjf", "sjbf"} {
		s, err := t.simulate(p, name, t.planner())
		runs = append(runs, result.Run{Policy: name, Schedule: s})
		if err != nil {
			return err
		}
	}
	return t.draw(func() []report.Figure { return report.Replay(p, runs) })
}

func (t *trial) draw(figures func() []report.Figure) error {
	var page bytes.Buffer
	defer func() { t.report(float64(page.Len())/1e6, "page-MB") }()
	return t.time(func() error {
		page.Reset()
		return report.Page{Figures: figures()}.Write(&page)
	})
}
