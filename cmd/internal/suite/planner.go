package suite

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

func plannerCases() (cases []Case) {
	for _, from := range []namedWorkload{
		generated("generated", 20_000, 1024, 3), generated("", 5000, 1024, 1).scaled("burst", batch.MaxTime), public("RICC"), public("CTC").scaled("CTC-x3", 3),
	} {
		c := from.on("Optimize", "", slowIf(from.name != "generated"), (*trial).optimize)
		c.Tunings = widthsAndCores()
		cases = append(cases, c)
	}
	for _, q := range []struct {
		name string
		make func() *batch.Snapshot
	}{
		{"pool", func() *batch.Snapshot { return workload.OnePool(100_000, 1) }}, {"nodes", func() *batch.Snapshot { return workload.MixedNodes(1000, 10_000, 1) }},
	} {
		cases = append(cases, Case{"Plan/on=" + q.name, oneCore(), Quick, func(t *trial) error {
			return t.load(q.make())
		}}, Case{"Plan/on=" + q.name + "-reference", oneCore(), Time, func(t *trial) error {
			s := q.make()
			return t.timeEach(len(s.Queue), "job", func() error { reference.Starts(s); return nil })
		}})
	}
	for _, call := range []string{"submit", "what-if", "finish", "clone", "optimize"} {
		cases = append(cases, Case{"Live/call=" + call, allCores(), Time, func(t *trial) error { return t.live(call) }})
	}
	return append(cases,
		Case{"Burst", []cpu.Tuning{{Workers: 1}, {}}, Time, (*trial).burst},
		Case{"Disruption", oneCore(), Time, (*trial).disrupt},
		Case{"Plan/on=large", oneCore(), Time, func(t *trial) error { return t.load(workload.MixedNodes(5000, 100_000, 1)) }})
}

// load times the first plan of a snapshot.
func (t *trial) load(s *batch.Snapshot) error {
	return t.timeEach(len(s.Queue), "job", func() error {
		_, _, err := planner.Load(s, t.planner())
		return err
	})
}

// burst searches for 3 s on 10,000 jobs that come at once to 1,000 nodes, with promises that allow any order.
func (t *trial) burst() error {
	s, options := workload.MixedNodes(1000, 10_000, 1), t.planner()
	options.Grace = 2400 * 3600
	waits := func(budget search.Budget) (total float64, _ planner.Result, _ error) {
		options.Search.Budget = budget
		result, err := planner.Solve(t.ctx, s, options)
		for _, b := range result.Jobs {
			total += float64(b.Start)
		}
		return total, result, err
	}
	before, _, err := waits(search.Budget{Iterations: search.NoIterations})
	return cmp.Or(err, t.time(func() error {
		after, result, err := waits(search.Budget{Time: 3 * time.Second})
		t.report(after/before, "wait/unsearched")
		t.report(float64(result.Iterations), "moves")
		return err
	}))
}

// disrupt times the slowest call of the loop that follows each kind of trouble, with 50,000 jobs on 5,000 nodes.
func (t *trial) disrupt() error {
	s := workload.MixedNodes(5000, 50_000, 1)
	full, _, err := planner.Load(s, t.planner())
	if err != nil {
		return err
	}
	running := slices.Clone(full.Dispatch())
	first := slices.MinFunc(running, func(a, b planner.Booking) int { return cmp.Compare(a.End, b.End) })
	troubles := map[string]func(p *planner.Planner) error{
		"finish":    func(p *planner.Planner) error { return p.Finish(running[0].ID) },
		"node-down": func(p *planner.Planner) error { return p.NodeDown("n7") },
		"reserve": func(p *planner.Planner) error {
			return p.Reserve(batch.Reservation{Nodes: []string{"n7", "n4500"}, Start: 90_000, End: 99_000})
		},
		"reserve-all": func(p *planner.Planner) error { return p.Reserve(batch.Reservation{Start: 90_000, End: 99_000}) },
		"overrun":     func(p *planner.Planner) error { return p.Advance(first.End) },
		"late":        func(p *planner.Planner) error { return p.Advance(first.End + 600) },
	}
	return t.time(func() (err error) {
		for name, trouble := range troubles {
			p, slowest := full.Clone(), time.Duration(0)
			for _, call := range []func() error{
				func() error { return trouble(p) },
				func() error { p.Optimize(t.ctx, search.Budget{Time: 10 * time.Millisecond}); return nil },
				func() error { p.Dispatch(); return nil },
				func() error {
					_, err := p.Submit(planner.Job{ID: "new", Estimate: 600, Request: s.Queue[0].Request})
					return err
				},
			} {
				began := time.Now()
				err = cmp.Or(err, call())
				slowest = max(slowest, time.Since(began))
			}
			t.report(slowest.Seconds()*1000, name+"-ms")
		}
		return err
	})
}

// optimize searches one queue of 1,000 jobs with the default budget.
func (t *trial) optimize(p *batch.Problem) error {
	full, err := backlog(p, 1000, t.planner())
	if err != nil {
		return err
	}
	return t.time(func() error {
		result := full.Clone().Optimize(t.ctx, search.Budget{})
		t.report(result.Cost/result.InitialCost, "cost/initial")
		return nil
	})
}

// backlog replays a workload without search until the given number of jobs wait on a busy machine.
func backlog(p *batch.Problem, waiting int, options planner.Options) (*planner.Planner, error) {
	plan, err := planner.New(p.Clusters.Nodes(), p.Jobs.Submit[0], options)
	var running queue.Queue // by end
	endsBy := func(time int64) bool { return running.Len() > 0 && running.At(queue.Position{}).Key <= time }
	for next, started := 0, 0; next-started < waiting && next < p.Jobs.Len() && err == nil; {
		if job := p.Jobs.At(next); endsBy(job.Submit) {
			first := running.At(queue.Position{})
			running.Remove(queue.Position{})
			err = errors.Join(plan.Advance(first.Key), plan.Finish(strconv.Itoa(int(first.Job))))
			if endsBy(first.Key) {
				continue
			}
		} else {
			if err := plan.Advance(job.Submit); err != nil {
				return nil, err
			}
			_, err = plan.Submit(planner.Job{ID: strconv.Itoa(next), Procs: job.Procs, Estimate: job.Estimate, User: strconv.Itoa(int(job.User))})
			next++
		}
		for _, booking := range plan.Dispatch() {
			job, _ := strconv.Atoi(booking.ID) // it was made from a number
			running.Insert(queue.Entry{Key: booking.Start + int64(p.Jobs.Run[job]), Job: int32(job)})
			started++
		}
	}
	return plan, err
}

// live times single calls on a plan of 10,000 jobs on 1,000 nodes.
func (t *trial) live(name string) error {
	const jobs, calls = 10_000, 1000
	s := workload.MixedNodes(1000, jobs+calls, 1)
	more := s.Queue[jobs:]
	s.Queue = s.Queue[:jobs]
	full, _, err := planner.Load(s, t.planner())
	if err != nil {
		return err
	}
	running := slices.Clone(full.Dispatch())
	if name == "optimize" {
		return t.time(func() error {
			result := full.Clone().Optimize(t.ctx, search.Budget{Time: 100 * time.Millisecond})
			t.report(result.Elapsed.Seconds()*1000, "search-ms")
			t.report(100*(1-result.Cost/result.InitialCost), "%-saved")
			t.report(float64(result.Iterations), "moves")
			return nil
		})
	}
	call := map[string]func(p *planner.Planner, i int) error{
		"submit":  func(p *planner.Planner, i int) error { _, err := p.Submit(more[i].Submission); return err },
		"what-if": func(p *planner.Planner, i int) error { _, err := p.WhatIf(more[i].Submission); return err },
		"clone":   func(p *planner.Planner, _ int) error { p.Clone(); return nil },
		"finish":  func(p *planner.Planner, i int) error { defer p.Dispatch(); return p.Finish(running[i].ID) },
	}[name]
	var times []time.Duration
	return t.time(func() (err error) {
		for i, p := 0, full.Clone(); i < min(calls, len(running)) && err == nil; i++ {
			began := time.Now()
			err = call(p, i)
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		t.report(float64(times[len(times)/2].Microseconds()), "median-µs")
		t.report(float64(times[len(times)*99/100].Microseconds()), "p99-µs")
		return err
	})
}
