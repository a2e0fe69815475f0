package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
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
	return Job{ID: id, Procs: 1 + random.Int32N(1+random.Int32N(32)), Estimate: 1 + random.Int32N(1+random.Int32N(5000)), User: random.Int32N(5)}
}

// queued returns a planner with some jobs running and about n waiting.
func queued(t testing.TB, clusters batch.Clusters, n int, options Options) *Planner {
	t.Helper()
	p, err := New(clusters, 0, options)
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
	jobs     map[int64]Job
	promises map[int64]int64
	running  []Booking
	ends     map[int64]int64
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
		if used[c.cluster] += c.procs; used[c.cluster] > w.clusters[c.cluster].Procs {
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
		w := world{T: t, clusters: threeClusters()[:1+seed%2*2], jobs: map[int64]Job{}, promises: map[int64]int64{}, ends: map[int64]int64{}}
		var err error
		w.planner, err = New(w.clusters, 0, options)
		must(t, err)
		for step, id := 0, int64(0); step < 100 || len(w.jobs) > 0; step++ {
			next, _ := w.planner.NextStart()
			for _, b := range w.running {
				next = min(next, w.ends[b.ID])
			}
			if step < 100 {
				next = min(next, w.now+random.Int64N(500))
			}
			if w.now = max(w.now, next); unruly && random.IntN(10) == 0 {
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
				w.jobs[id] = randomJob(random, id)
				b, err := w.planner.Submit(w.jobs[id])
				if w.promises[id] = max(b.Start, w.now+options.Grace); err != nil {
					t.Fatal(err)
				}
			}
			if r := w.planner.Optimize(t.Context(), search.Budget{Iterations: 1 + 3000*int64(random.IntN(100)/99) + random.Int64N(20)}); r.Cost > r.InitialCost {
				t.Fatalf("the search ends worse: %+v", r)
			}
			for _, b := range w.planner.Dispatch() {
				w.running = append(w.running, b)
				if w.ends[b.ID] = w.now + 1 + random.Int64N(w.clusters[b.Cluster].Duration(w.jobs[b.ID].Estimate)); unruly {
					w.ends[b.ID] += random.Int64N(500)
				}
			}
			if random.IntN(5) == 0 {
				w.checkPlan(!unruly)
			}
		}
	}
}

func TestAMoveCostsWhatItsEvaluationSaid(t *testing.T) {
	options := DefaultOptions()
	options.Grace, options.Objective.Tail = 20_000, 3000
	for _, n := range []int{6, 40, 300} {
		p := queued(t, threeClusters(), n, options)
		p.flattenFront(n)
		p.load(p.curve(p.longestWait()))
		tabu, made, transfers := &p.tabu, 0, 0
		for range 3000 {
			m, before := tabu.propose(), tabu.cost()
			if delta := tabu.trials[0].evaluate(&m, inadmissible); delta != inadmissible {
				if tabu.apply(&m); tabu.cost() != before+delta {
					t.Fatalf("%d jobs: %+v goes from %d to %d, not by %d", n, m, before, tabu.cost(), delta)
				}
				if made++; m.source != m.target {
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
func TestTabuFindsTheBestOrderOfAFewJobs(t *testing.T) {
	for seed := range uint64(40) {
		p, err := New(threeClusters()[:1], 0, DefaultOptions())
		must(t, err)
		random := rand.New(rand.NewPCG(seed, 3))
		for id := range int64(6) {
			_, err := p.Submit(Job{ID: id, Procs: 8 + random.Int32N(24), Estimate: 100 + random.Int32N(900)})
			must(t, err)
		}
		p.load(p.curve(p.longestWait()))
		l, best := &p.tabu.lines[0], int64(math.MaxInt64)
		var permute func(first int)
		permute = func(first int) {
			if first == l.len() {
				l.decode(0, &p.tabu.trials[0].curve, &p.tabu.trials[0].timeline)
				best = min(best, l.rest[0])
			}
			for range l.len() - first {
				permute(first + 1)
				l.move(first, l.len()-1)
			}
		}
		permute(0)
		if r := p.Optimize(t.Context(), search.Budget{Iterations: 1e6}); r.Cost != float64(best) || r.Stopped != search.Converged {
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
			cost += float64(p.cost(p.slots[b.ID], b.Start, &p.tabu.trials[0].curve))
		}
		if want == nil {
			want = p.Plan()
		}
		if cost != r.Cost || !slices.Equal(p.Plan(), want) {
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
	if r := p.Optimize(ctx, search.Budget{}); r.Stopped != search.Cancelled || !slices.Equal(slices.SortedFunc(slices.Values(p.Plan()), byID), before) {
		t.Errorf("%+v", r)
	}
}

func TestASteadyPlanDoesNotAllocate(t *testing.T) {
	for _, n := range []int{100, 3000} {
		p, running := queued(t, threeClusters()[:1], n, DefaultOptions()), make([]Booking, 0, 100)
		for slot := range p.running.All {
			running = append(running, Booking{ID: p.jobs[slot.Job].ID})
		}
		event := func() {
			job := p.jobs[p.slots[running[0].ID]].Job
			must(t, p.Finish(job.ID))
			_, err := p.Submit(job)
			must(t, err)
			p.Optimize(t.Context(), search.Budget{Iterations: p.QuickIterations()})
			running = append(slices.Delete(running, 0, 1), p.Dispatch()...)
		}
		for range 2000 {
			event()
		}
		if allocations := testing.AllocsPerRun(500, event); allocations > 0 {
			t.Errorf("%d jobs: %v allocations for each event", n, allocations)
		}
	}
}

func TestABadRequestChangesNothing(t *testing.T) {
	p := queued(t, threeClusters(), 20, DefaultOptions())
	before := p.Plan()
	submit := func(j Job) error {
		_, err := p.Submit(j)
		return err
	}
	create := func(options Options) error {
		_, err := New(threeClusters(), 0, options)
		return err
	}
	for i, c := range []struct{ got, want error }{
		{submit(Job{ID: 5, Procs: 1, Estimate: 1}), ErrInvalid},
		{submit(Job{ID: 99, Estimate: 1}), ErrInvalid},
		{submit(Job{ID: 99, Procs: 1, Estimate: math.MaxInt32}), ErrInvalid},
		{submit(Job{ID: 99, Procs: 33, Estimate: 1}), ErrTooWide},
		{p.Finish(99), ErrNotFound},
		{p.Finish(19), ErrNotFound},
		{p.Advance(-1), ErrInvalid},
		{p.Advance(math.MaxInt64), ErrInvalid},
		{create(Options{Grace: -1}), ErrInvalid},
		{create(Options{Objective: Objective{Tail: math.NaN()}}), ErrInvalid},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d: got %v, want %v", i, c.got, c.want)
		}
	}
	if !slices.Equal(p.Plan(), before) {
		t.Error("the plan has changed")
	}
}

// A short job arrives behind a long one. The search lets it go first, which the long job's promise allows.
func Example() {
	plan, err := New(batch.SingleCluster(8), 0, DefaultOptions())
	if err != nil {
		panic(err)
	}
	for _, job := range []Job{{ID: 1, Procs: 8, Estimate: 7200}, {ID: 2, Procs: 4, Estimate: 600}} {
		booking, _ := plan.Submit(job)
		fmt.Printf("submitted %+v\n", booking)
	}
	plan.Optimize(context.Background(), search.Budget{})
	fmt.Printf("start %+v\n", plan.Dispatch())
	fmt.Println(plan.NextStart())

	if err := errors.Join(plan.Advance(90), plan.Finish(2)); err != nil { // it ends early
		panic(err)
	}
	fmt.Printf("start %+v\n", plan.Dispatch())
	// Output:
	// submitted {ID:1 Cluster:0 Start:0 Promise:172800}
	// submitted {ID:2 Cluster:0 Start:7200 Promise:172800}
	// start [{ID:2 Cluster:0 Start:0 Promise:172800}]
	// 600 true
	// start [{ID:1 Cluster:0 Start:90 Promise:172800}]
}
