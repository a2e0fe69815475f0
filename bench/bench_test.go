package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"testing"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

func benchmarkPolicy(b *testing.B, p *batch.Problem, name string) {
	for b.Loop() {
		if _, err := simulate(b.Context(), p, name, planner.DefaultOptions()); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*p.Jobs.Len()), "ns/job")
}

// BenchmarkReplay times each policy beside its plain reference.
func BenchmarkReplay(b *testing.B) {
	for _, trace := range []string{kth, sdsc, ctc, ricc} {
		b.Run(trace, func(b *testing.B) {
			p := load(b, trace, "")
			for _, name := range policy.Names() {
				b.Run(name+"/fast", func(b *testing.B) { benchmarkPolicy(b, p, name) })
				if plain := references()[name]; plain != nil && (trace != ricc || name == "fcfs" || name == "easy") {
					b.Run(name+"/plain", func(b *testing.B) {
						for b.Loop() {
							plain(p)
						}
					})
				}
			}
		})
	}
}

// BenchmarkScale shows how the time for a job grows with the number of jobs, in workloads of several shapes.
func BenchmarkScale(b *testing.B) {
	for _, shape := range []struct {
		name string
		make func(jobs int) *batch.Problem
	}{
		{"steady", func(jobs int) *batch.Problem { return generate(b, jobs, 256, 0.8, 1) }},
		{"burst", func(jobs int) *batch.Problem { return generate(b, jobs, 4096, 1e6, 1) }},
		{"narrow", func(jobs int) *batch.Problem { return narrowed(generate(b, jobs, 1, 90_000, 1), 1, 100_000) }},
		{"grid", func(jobs int) *batch.Problem { return onGrid(generate(b, jobs, 256, 1.2, 1)) }},
	} {
		for _, name := range []string{"easy", "conservative", "tabu"} {
			for _, jobs := range []int{30_000, 300_000} {
				b.Run(fmt.Sprintf("%s/%s/%d", shape.name, name, jobs), func(b *testing.B) { benchmarkPolicy(b, shape.make(jobs), name) })
			}
		}
	}
}

// backlog replays a workload without search until the given number of jobs wait on a busy machine.
func backlog(b *testing.B, p *batch.Problem, waiting int, options planner.Options) *planner.Planner {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	plan, err := planner.New(p.Clusters.Nodes(), p.Jobs.Submit[0], options)
	must(err)
	var running queue.Queue // by end
	for next, started := 0, 0; next-started < waiting; {
		if running.Len() > 0 && running.At(queue.Position{}).Key <= p.Jobs.Submit[next] {
			first := running.At(queue.Position{})
			running.Remove(queue.Position{})
			must(errors.Join(plan.Advance(first.Key), plan.Finish(strconv.Itoa(int(first.Job)))))
			if running.Len() > 0 && running.At(queue.Position{}).Key == first.Key {
				continue
			}
		} else {
			job := p.Jobs.At(next)
			must(plan.Advance(job.Submit))
			_, err := plan.Submit(planner.Job{ID: strconv.Itoa(next), Procs: job.Procs, Estimate: job.Estimate, User: strconv.Itoa(int(job.User))})
			must(err)
			next++
		}
		for _, booking := range plan.Dispatch() {
			job, err := strconv.Atoi(booking.ID)
			must(err)
			running.Insert(queue.Entry{Key: booking.Start + int64(p.Jobs.Run[job]), Job: int32(job)})
			started++
		}
	}
	return plan
}

// BenchmarkOptimize searches one queue of 1,000 jobs with the default budget. Every tuning gives the same plan.
func BenchmarkOptimize(b *testing.B) {
	for _, source := range []struct {
		name string
		make func(*testing.B) *batch.Problem
	}{
		{"generated", func(b *testing.B) *batch.Problem { return generate(b, 20_000, 1024, 3, 1) }},
		{"burst", func(b *testing.B) *batch.Problem { return compressed(generate(b, 5000, 1024, 1, 1), batch.MaxTime) }},
		{ricc, func(b *testing.B) *batch.Problem { return load(b, ricc, "") }},
		{ctc, func(b *testing.B) *batch.Problem { return compressed(load(b, ctc, ""), 3) }},
	} {
		b.Run(source.name, func(b *testing.B) {
			p := source.make(b)
			for _, tuning := range []cpu.Tuning{{Workers: 1, SIMD: asm.Plain}, {Workers: 1}, {Workers: 2}} {
				b.Run(fmt.Sprintf("%v/workers=%d", tuning.SIMD, tuning.Workers), func(b *testing.B) { benchmarkOptimize(b, p, tuning) })
			}
		})
	}
}

// compressed raises a trace's load by bringing its submissions closer together.
func compressed(p *batch.Problem, factor int64) *batch.Problem {
	for i := range p.Jobs.Submit {
		p.Jobs.Submit[i] /= factor
	}
	return p
}

func benchmarkOptimize(b *testing.B, p *batch.Problem, tuning cpu.Tuning) {
	options := planner.DefaultOptions()
	options.Search.Tuning = tuning
	var result search.Result
	for b.Loop() {
		b.StopTimer()
		plan := backlog(b, p, 1000, options)
		b.StartTimer()
		result = plan.Optimize(b.Context(), search.Budget{})
	}
	b.ReportMetric(result.Cost/result.InitialCost, "cost/initial")
	b.ReportMetric(float64(result.Iterations), "moves")
}

func BenchmarkReadSWF(b *testing.B) {
	run := func(b *testing.B, text []byte) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			if _, _, err := swf.Read(bytes.NewReader(text), swf.Options{}); err != nil {
				b.Fatal(err)
			}
		}
	}
	b.Run("generated", func(b *testing.B) {
		var text bytes.Buffer
		if err := swf.Write(&text, generate(b, 300_000, 256, 0.8, 1)); err != nil {
			b.Fatal(err)
		}
		run(b, text.Bytes())
	})
	for _, trace := range []string{ctc, ricc} {
		b.Run(trace, func(b *testing.B) {
			text, err := io.ReadAll(open(b, trace+".swf.gz"))
			if err != nil {
				b.Fatal(err)
			}
			run(b, text)
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	p := generate(b, 300_000, 256, 0.8, 1)
	s := replay(b, p, "easy", planner.Options{})
	for b.Loop() {
		if err := batch.Check(p, s); err != nil {
			b.Fatal(err)
		}
		batch.Measure(p, s)
	}
}
