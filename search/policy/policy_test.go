package policy_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit/batchtest"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/policy"
)

// hard has a steady load, an overload that makes plans deep, and a machine that runs hundreds of jobs at once.
func hard(t *testing.T) []*batch.Problem {
	return []*batch.Problem{batchtest.Generate(t, 1500, 64, 0.9, 1), batchtest.Generate(t, 1200, 128, 30, 2), workload.Narrowed(batchtest.Generate(t, 2500, 4096, 40, 3), 8, 2000)}
}

func TestQueuePoliciesEqualTheirReferences(t *testing.T) {
	problems := hard(t)
	for seed := range uint64(300) {
		problems = append(problems, batchtest.Tied(seed))
	}
	for name, plain := range reference.Policies() {
		for i, p := range problems {
			if name != "conservative" && !slices.Equal(batchtest.Starts(batchtest.Replay(t, p, name, planner.Options{})), plain(p)) {
				t.Errorf("%s differs from its reference on problem %d", name, i)
			}
		}
	}
}

// Conservative's starts depend on when jobs are moved up, unless none ever is.
func TestConservativeWithExactEstimatesStartsEachJobAtItsPromise(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference is slow under the race detector")
	}
	for i, p := range append(hard(t), batchtest.Tied(1), batchtest.Tied(2), batchtest.Tied(3)) {
		p.Jobs.Estimate = p.Jobs.Run
		s := batchtest.Replay(t, p, "conservative", planner.Options{})
		if starts := batchtest.Starts(s); !slices.Equal(starts, reference.Conservative(p)) || !slices.Equal(starts, s.Promise) {
			t.Errorf("problem %d", i)
		}
	}
}

func TestEveryPolicyIsValidOnEveryMachine(t *testing.T) {
	problems := hard(t)
	for seed := range uint64(100) {
		problems = append(problems, batchtest.Tied(seed))
	}
	for i, p := range problems {
		options := planner.DefaultOptions()
		options.Grace = []int64{options.Grace, 0, 5}[i%3]
		for _, name := range policy.Names() {
			for _, p := range []*batch.Problem{p, workload.OnGrid(p)} {
				if s := batchtest.Replay(t, p, name, options); (name == "tabu" || name == "conservative") != (s.Promise != nil) || slices.Contains(s.Promise, batch.NoPromise) {
					t.Errorf("%s has promises missing or to spare on problem %d", name, i)
				}
			}
		}
	}
}

func TestARunTimeAffectsNothingBeforeTheJobEnds(t *testing.T) {
	for _, p := range []*batch.Problem{batchtest.Generate(t, 600, 64, 1.2, 4), workload.OnGrid(batchtest.Generate(t, 600, 64, 2, 5)), batchtest.Generate(t, 700, 64, 50, 6), workload.Unlimited(batchtest.Generate(t, 600, 64, 1.2, 7))} {
		for _, name := range policy.Names() {
			before := batchtest.Replay(t, p, name, planner.DefaultOptions())
			for _, slice := range []int{40, 250} {
				job, changed := before.Job[slice], *p
				changed.Jobs.Run = slices.Clone(p.Jobs.Run)
				changed.Jobs.Run[job] = 1 + (p.Jobs.Run[job]+p.Jobs.Estimate[job]/2)%p.Jobs.Estimate[job]
				after := batchtest.Replay(t, &changed, name, planner.DefaultOptions())
				ends := min(before.End[slice], after.End[slice])
				for i := 0; i < before.Len() && min(before.Start[i], after.Start[i]) < ends; i++ {
					if before.Job[i] != after.Job[i] || before.Start[i] != after.Start[i] || before.Cluster[i] != after.Cluster[i] {
						t.Fatalf("%s: decision %d changes before job %d ends", name, i, job)
					}
				}
				for i := int32(0); int(i) < p.Jobs.Len() && p.Jobs.Submit[i] < ends; i++ {
					if before.ForecastOf(i) != after.ForecastOf(i) {
						t.Fatalf("%s: the forecast of job %d changes before job %d ends", name, i, job)
					}
				}
			}
		}
	}
}

func TestTuningNeverChangesTheAnswer(t *testing.T) {
	for _, p := range []*batch.Problem{batchtest.Generate(t, 1000, 64, 1, 7), workload.OnGrid(batchtest.Generate(t, 1000, 64, 40, 8))} {
		for _, name := range policy.Names() {
			options := planner.DefaultOptions()
			want := batchtest.Replay(t, p, name, options)
			options.Search.Tuning = cpu.Tuning{Workers: 3, SIMD: asm.Plain, L2: 1024}
			if !reflect.DeepEqual(batchtest.Replay(t, p, name, options), want) {
				t.Errorf("%s follows the tuning", name)
			}
		}
	}
}

func TestTabuBeatsEASYOnWorkloadsThatItWasNotTunedOn(t *testing.T) {
	for seed := range uint64(3) {
		p := batchtest.Generate(t, 5000, 128, 0.8, 20+seed)
		easy, tabu := batch.Measure(p, batchtest.Replay(t, p, "easy", planner.Options{})), batch.Measure(p, batchtest.Replay(t, p, "tabu", planner.DefaultOptions()))
		if tabu.MeanWait > 0.85*easy.MeanWait || tabu.MeanBoundedSlowdown > 0.7*easy.MeanBoundedSlowdown || tabu.MaxWait > easy.MaxWait*3/2 {
			t.Errorf("seed %d:\ntabu %+v\neasy %+v", seed, tabu, easy)
		}
	}
}

func TestACancelledTabuFinishesByFillingGaps(t *testing.T) {
	p, options := batchtest.Generate(t, 500, 64, 1, 9), planner.DefaultOptions()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	got, err := batchtest.Simulate(ctx, p, "tabu", options)
	options.Search.Iterations = search.NoIterations
	if want := batchtest.Replay(t, p, "tabu", options); err != nil || !slices.Equal(got.Job, want.Job) || !slices.Equal(got.Start, want.Start) {
		t.Errorf("the schedule differs from one made with no search: %v", err)
	}
}

// Jobs of years each, centuries apart and before 1970, carry every 32-bit clock past its range.
func TestLongTimesNeverWrap(t *testing.T) {
	const year = 365 * 24 * 3600
	for seed := range uint64(20) {
		p := batchtest.Tied(seed)
		for i := range p.Jobs.Len() {
			p.Jobs.Submit[i] = p.Jobs.Submit[i]*year/16 + int64(i/30)*2000*year - 2500*year
			p.Jobs.Run[i], p.Jobs.Estimate[i] = p.Jobs.Run[i]*(year/16), p.Jobs.Estimate[i]*(year/16)
		}
		for _, name := range policy.Names() {
			s := batchtest.Replay(t, p, name, planner.DefaultOptions())
			if plain := reference.Policies()[name]; plain != nil && name != "conservative" && !slices.Equal(batchtest.Starts(s), plain(p)) {
				t.Errorf("%s differs from its reference with seed %d", name, seed)
			}
		}
	}
	backlog := &batch.Problem{Clusters: batch.SingleCluster(1)}
	for i := range 7 {
		backlog.Jobs.Append(batch.Job{ID: fmt.Sprint(i), Run: 1, Estimate: 10 * year, Procs: 1})
	}
	if _, err := batchtest.Simulate(t.Context(), backlog, "tabu", planner.DefaultOptions()); !errors.Is(err, planner.ErrHorizon) {
		t.Errorf("a backlog of 70 years gives %v", err)
	}
}
