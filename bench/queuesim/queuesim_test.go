package queuesim_test

import (
	"testing"

	"github.com/gridsched/gridsched/bench/queuesim"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/search/router"
)

// Of 60 intervals at 90%, 54 should hold the mean. Fewer than 48, or all, has a chance below 1%.
func TestSimulatedIntervalsHoldTheMeanAsOftenAsTheySay(t *testing.T) {
	held := 0
	for seed := range uint64(60) {
		p, spare := workload.Sites(1+int(seed%4), 20, seed)
		rate := spare * []float64{0, 0.2, 0.4, 0.6}[seed%7%4]
		split := testkit.Must(router.Solve(t.Context(), p, rate, cpu.Tuning{}))(t)
		options := queuesim.Options{Confidence: 0.9, Search: testkit.Iterations(300_000)}
		options.Search.Seed = seed
		e, err := queuesim.Simulate(t.Context(), p, rate, split.Share, options)
		if err != nil || e.High-e.Low > 0.2*e.Mean {
			t.Fatalf("seed %d: %+v and %v", seed, e, err)
		}
		if e.Low <= split.MeanTime && split.MeanTime <= e.High {
			held++
		}
	}
	t.Log(held, "of 60 held")
	if held < 48 || held == 60 {
		t.Fail()
	}
}

// Each of the 4 figures of 30 desks has an interval at 90%, and those of one desk go together.
func TestErlangALiesInTheSimulatedIntervalsAsOftenAsTheySay(t *testing.T) {
	held := 0
	for seed := range 30 {
		servers := []int{1, 4, 30}[seed%3]
		d := mmc.Desk{Queue: mmc.Queue{Servers: servers, ArrivalRate: float64(servers) * []float64{1.6, 2.6}[seed%2], ServiceRate: 2}, Patience: 0.2 * float64(1+seed%5)}
		options := queuesim.Options{Confidence: 0.9, Search: testkit.Iterations(300_000)}
		options.Search.Seed = uint64(seed)
		e, err := queuesim.SimulateDesk(t.Context(), d, 0.1, options)
		s, _ := d.Solve()
		if err != nil || !e.Settled {
			t.Fatalf("%+v: %+v, %v", d, e, err)
		}
		for i, want := range map[queuesim.Interval]float64{e.Waiting: s.ErlangC, e.MeanWait: s.MeanWait, e.Abandoned: s.Abandoned, e.Level: s.Level(0.1)} {
			if i.Low <= want && want <= i.High {
				held++
			}
		}
	}
	t.Log(held, "of 120 intervals hold the figure")
	if held < 94 {
		t.Fail()
	}
}
