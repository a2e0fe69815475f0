package planner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
)

func threeClusters() batch.Clusters {
	return batch.Clusters{{Name: "a", Procs: 32, Speed: 1}, {Name: "b", Procs: 16, Speed: 1.5}, {Name: "c", Procs: 8, Speed: 0.7}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func randomJob(random *rand.Rand, id int64) Job {
	return Job{ID: fmt.Sprint(id), Procs: 1 + random.Int32N(1+random.Int32N(32)), Estimate: 1 + random.Int32N(1+random.Int32N(5000)), User: fmt.Sprint(random.Int32N(5))}
}

// queued returns a planner with some jobs running and about n waiting.
func queued(t testing.TB, clusters batch.Clusters, n int, options Options) *Planner {
	t.Helper()
	p, err := New(clusters.Nodes(), 0, options)
	must(t, err)
	random := rand.New(rand.NewPCG(uint64(n), 1))
	for id := range int64(n) {
		_, err := p.Submit(randomJob(random, id))
		must(t, err)
		if id == 2 {
			p.Dispatch()
		}
	}
	return p
}

// world is a caller that keeps its own books, and holds the planner to them.
type world struct {
	*testing.T
	planner  *Planner
	clusters batch.Clusters
	now      int64
	jobs     map[string]Job
	promises map[string]int64
	running  []Booking
	ends     map[string]int64
}

// checkPlan adds up the running and planned jobs at every start.
func (w *world) checkPlan(promisesHold bool) {
	type change struct {
		time    int64
		cluster int
		procs   int32
	}
	var changes []change
	plan := w.planner.Plan()
	for i, b := range slices.Concat(plan, w.running) {
		j := w.jobs[b.ID]
		end := max(b.Start+w.clusters[b.Cluster].Duration(j.Estimate), w.now+1)
		changes = append(changes, change{max(b.Start, w.now), b.Cluster, j.Procs}, change{end, b.Cluster, -j.Procs})
		if b.Promise != w.promises[b.ID] || promisesHold && b.Start > b.Promise || i < len(plan) && b.Start < w.now {
			w.Fatalf("at %d: %+v, promised %d", w.now, b, w.promises[b.ID])
		}
	}
	if len(plan)+len(w.running) != len(w.jobs) {
		w.Fatalf("at %d: %d jobs are planned and %d run, of %d", w.now, len(plan), len(w.running), len(w.jobs))
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.time, b.time), int(a.procs-b.procs)) })
	used := make([]int32, len(w.clusters))
	for _, c := range changes {
		used[c.cluster] += c.procs
		if used[c.cluster] > w.clusters[c.cluster].Procs {
			w.Fatalf("at %d: cluster %d is over capacity at %d", w.now, c.cluster, c.time)
		}
	}
}

// A punctual caller has every promise kept. An unruly one comes late and lets jobs overrun, and still gets valid plans.
// Floods of jobs take the plans from flat to deep and back.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(12) {
		random, unruly, options := rand.New(rand.NewPCG(seed, 2)), seed%3 == 2, DefaultOptions()
		options.Grace = int64(seed%4) * 5000
		w := world{T: t, clusters: threeClusters()[:1+seed%2*2], jobs: map[string]Job{}, promises: map[string]int64{}, ends: map[string]int64{}}
		var err error
		w.planner, err = New(w.clusters.Nodes(), 0, options)
		must(t, err)
		for step, id := 0, int64(0); step < 100 || len(w.jobs) > 0; step++ {
			next, _ := w.planner.NextStart()
			for _, b := range w.running {
				next = min(next, w.ends[b.ID])
			}
			if step < 100 {
				next = min(next, w.now+random.Int64N(500))
			}
			w.now = max(w.now, next)
			if unruly && random.IntN(10) == 0 {
				w.now += random.Int64N(300)
			}
			must(t, w.planner.Advance(w.now))
			w.running = slices.DeleteFunc(w.running, func(b Booking) bool {
				if w.ends[b.ID] <= w.now {
					must(t, w.planner.Finish(b.ID))
					delete(w.jobs, b.ID)
				}
				return w.ends[b.ID] <= w.now
			})
			for n := random.IntN(3) + map[int]int{30: 700}[step]; n > 0 && step < 100; n, id = n-1, id+1 {
				job := randomJob(random, id)
				b, err := w.planner.Submit(job)
				w.jobs[job.ID], w.promises[job.ID] = job, max(b.Start, w.now+options.Grace)
				if err != nil {
					t.Fatal(err)
				}
			}
			if r := w.planner.Optimize(t.Context(), search.Budget{Iterations: 1 + 3000*int64(random.IntN(100)/99) + random.Int64N(20)}); r.Cost > r.InitialCost {
				t.Fatalf("the search ends worse: %+v", r)
			}
			for _, b := range w.planner.Dispatch() {
				w.running = append(w.running, b)
				w.ends[b.ID] = w.now + 1 + random.Int64N(w.clusters[b.Cluster].Duration(w.jobs[b.ID].Estimate))
				if unruly {
					w.ends[b.ID] += random.Int64N(500)
				}
			}
			if random.IntN(5) == 0 {
				w.checkPlan(!unruly)
			}
		}
	}
}

func linesOf(p *Planner) *tabuSearch {
	p.settle()
	p.flattenFront(p.waiting(), 0)
	p.tabu.load(p, p.curve(p.longestWait()))
	return &p.tabu
}

func TestAMoveCostsWhatItsEvaluationSaid(t *testing.T) {
	options := DefaultOptions()
	options.Grace, options.Objective.Tail = 20_000, 3000
	for _, n := range []int{6, 40, 300} {
		p := queued(t, threeClusters(), n, options)
		tabu, made, transfers := linesOf(p), 0, 0
		scratch := &evaluator{}
		for range 3000 {
			m, before := tabu.propose(), tabu.cost()
			if delta := scratch.evaluate(&m, inadmissible); delta != inadmissible {
				m.apply()
				if tabu.cost() != before+float64(delta) {
					t.Fatalf("%d jobs: %+v goes from %v to %v, not by %d", n, m, before, tabu.cost(), delta)
				}
				tabu.findReady()
				tabu.aimedLeft = 0
				made++
				if m.source != m.target {
					transfers++
				}
			}
		}
		if transfers == 0 || transfers == made {
			t.Errorf("%d jobs: %d of %d moves change cluster", n, transfers, made)
		}
	}
}

// Every order of a few jobs is tried by hand. Descent alone stops short of the best in some of these cases.
// The moves are drawn at random, so one case in forty may end a hair above it.
func TestTabuFindsTheBestOrderOfAFewJobs(t *testing.T) {
	missed := 0
	for seed := range uint64(40) {
		p, err := New(threeClusters()[:1].Nodes(), 0, DefaultOptions())
		must(t, err)
		random := rand.New(rand.NewPCG(seed, 3))
		for id := range int64(6) {
			_, err := p.Submit(Job{ID: fmt.Sprint(id), Procs: 8 + random.Int32N(24), Estimate: 100 + random.Int32N(900)})
			must(t, err)
		}
		tabu := linesOf(p)
		l, best := &tabu.sequences[0], int64(math.MaxInt64)
		var permute func(first int)
		permute = func(first int) {
			if first == l.len() {
				l.decode(0, noJob)
				best = min(best, l.before[l.len()])
			}
			for range l.len() - first {
				permute(first + 1)
				l.move(first, l.len()-1)
			}
		}
		permute(0)
		r := p.Optimize(t.Context(), search.Budget{Iterations: 1e6})
		if r.Cost != float64(best) {
			missed++
		}
		if missed > 1 || r.Cost > 1.001*float64(best) || r.Stopped != search.Converged {
			t.Errorf("seed %d: %+v, and the best is %d", seed, r, best)
		}
	}
}

func TestALargeSearchIsReproducibleAndReportsItsCost(t *testing.T) {
	var want []Booking
	for _, tuning := range []cpu.Tuning{{Workers: 1}, {Workers: 2, L2: 4096}, {Workers: 5, SIMD: asm.Plain}} {
		options, reported := DefaultOptions(), math.Inf(1)
		options.Search.Tuning = tuning
		options.Search.Progress = func(p search.Progress) {
			if p.Cost >= reported {
				t.Errorf("progress from %v to %v", reported, p.Cost)
			}
			reported = p.Cost
		}
		p := queued(t, threeClusters(), 900, options)
		r := p.Optimize(t.Context(), search.Budget{Iterations: 10_000})
		if r.Cost >= r.InitialCost || r.Cost != reported || r.Iterations != 10_000 || r.Stopped != search.IterationLimit {
			t.Errorf("%+v gives %+v", tuning, r)
		}
		var cost float64
		for _, b := range p.Plan() {
			cost += float64(p.cost(p.slots[b.ID], b.Start, &p.tabu.curve))
		}
		if want == nil {
			want = p.Plan()
		}
		if cost != r.Cost || !reflect.DeepEqual(p.Plan(), want) {
			t.Errorf("%+v gives another plan, or one that costs %v and not %v", tuning, cost, r.Cost)
		}
	}
}

func TestACancelledSearchLeavesThePlan(t *testing.T) {
	p := queued(t, threeClusters(), 900, DefaultOptions())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	byID := func(a, b Booking) int { return cmp.Compare(a.ID, b.ID) }
	before := slices.SortedFunc(slices.Values(p.Plan()), byID)
	if r := p.Optimize(ctx, search.Budget{}); r.Stopped != search.Cancelled || !reflect.DeepEqual(slices.SortedFunc(slices.Values(p.Plan()), byID), before) {
		t.Errorf("%+v", r)
	}
}

func TestASteadyPlanDoesNotAllocate(t *testing.T) {
	for _, n := range []int{100, 3000} {
		p, started := queued(t, threeClusters()[:1], n, DefaultOptions()), make([]Booking, 0, 100)
		for _, j := range p.jobs {
			if j.state == running {
				started = append(started, Booking{ID: j.id})
			}
		}
		event := func() {
			j := &p.jobs[p.slots[started[0].ID]]
			job := Job{ID: j.id, User: j.user.name, Procs: j.procs, Estimate: j.estimate}
			must(t, p.Finish(job.ID))
			_, err := p.Submit(job)
			must(t, err)
			p.Optimize(t.Context(), search.Budget{Iterations: p.QuickIterations()})
			started = append(slices.Delete(started, 0, 1), p.Dispatch()...)
		}
		for range 2000 {
			event()
		}
		if allocations := testing.AllocsPerRun(500, event); allocations > 0 {
			t.Errorf("%d jobs: %v allocations for each event", n, allocations)
		}
	}
}
