package router_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/router"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// totalTime is the sum of rate × time over the sites, one queue at a time.
func totalTime(p *sites.Problem, own, others []float64) (total float64) {
	for i, rate := range own {
		m, err := mmc.Queue{Servers: int(p.Servers[i]), ArrivalRate: p.Background[i] + others[i] + rate, ServiceRate: p.ServiceRate[i]}.Solve()
		if err != nil || others[i]+rate > p.Cap(i)*(1+1e-12) {
			return math.Inf(1)
		}
		total += rate * (m.MeanSojourn + p.Delay[i])
	}
	return total
}

// checkNoShiftGains moves a part of each rate to each other site. The time is convex, so that shows a split to be best.
func checkNoShiftGains(t rapid.TB, p *sites.Problem, own, others []float64, tolerance float64) {
	best := totalTime(p, own, others)
	for from := range own {
		for to := range own {
			for _, part := range []float64{1, 1e-2, 1e-5} {
				moved := slices.Clone(own)
				moved[from] -= part * own[from]
				moved[to] += part * own[from]
				if totalTime(p, moved, others) < best*(1-tolerance) {
					t.Fatalf("%v takes %v, and %v only %v", own, best, moved, totalTime(p, moved, others))
				}
			}
		}
	}
}

func drawSites(t *rapid.T, loads ...float64) (*sites.Problem, float64) {
	p, spare := workload.Sites(rapid.IntRange(1, 7).Draw(t, "sites"), rapid.SampledFrom([]float64{1, 30, 500, 1e6}).Draw(t, "servers"), rapid.Uint64().Draw(t, "seed"))
	return p, spare * rapid.SampledFrom(loads).Draw(t, "load")
}

func TestNoShiftImprovesTheRoutersSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, rate := drawSites(t, 1e-12, 1e-3, 0.1, 0.3, 0.5, 0.8, 0.99, 0.99999)
		split := testkit.Must(router.Solve(t.Context(), p, rate, cpu.Tuning{}))(t)
		none := make([]float64, p.Len())
		if err := sites.Check(p, rate, split.Rate); err != nil || !(split.Residual < 1e-7) || !(math.Abs(totalTime(p, split.Rate, none)/rate/split.MeanTime-1) < 1e-10) {
			t.Fatalf("%+v: %v", split, err)
		}
		checkNoShiftGains(t, p, split.Rate, none, 1e-10)
	})
}

func TestNoSchedulerGainsByLeavingTheEquilibrium(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, rate := drawSites(t, 0.1, 0.5, 0.9)
		rates := []float64{0.6 * rate, 0, 0.1 * rate, 0.3 * rate}
		e, err := router.Compete(t.Context(), p, rates, cpu.Tuning{})
		if err != nil || sites.Check(p, rate, e.Rate) != nil || e.MeanTime < e.Joint*(1-1e-12) {
			t.Fatalf("%+v: %v", e, err)
		}
		for _, own := range e.Rates {
			others := slices.Clone(e.Rate)
			for i := range others {
				others[i] = max(0, others[i]-own[i])
			}
			checkNoShiftGains(t, p, own, others, 1e-9+10*e.Regret)
		}
	})
}

func TestASplitDoesNotDependOnTheMachineAndSolvingAgainAllocatesNothing(t *testing.T) {
	p, spare := workload.Sites(5000, 100, 1)
	want := testkit.Must(router.Solve(t.Context(), p, 0.8*spare, testkit.Tunings()[0]))(t)
	for _, tuning := range testkit.Tunings() {
		r, err := router.New(p, tuning)
		if err != nil {
			t.Fatal(err)
		}
		rate := 0.1 * spare
		allocations := testing.AllocsPerRun(3, func() {
			rate *= 1.5
			_, err = r.Solve(t.Context(), rate)
		})
		if got := testkit.Must(r.Solve(t.Context(), 0.8*spare))(t); err != nil || !slices.Equal(got.Rate, want.Rate) || tuning.Workers == 1 && allocations > 0 {
			t.Errorf("%+v: %v, a mean time of %v for %v, and %v allocations", tuning, err, got.MeanTime, want.MeanTime, allocations)
		}
	}
}

func TestNoShiftWithinTheCapsImprovesASplitOrAnEquilibrium(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, _ := drawSites(t, 0)
		var room float64
		all := true
		p.MaxRate = make([]float64, p.Len())
		for site := range p.Len() {
			part := rapid.SampledFrom([]float64{0.05, 0.5, 0.999, 1, math.Inf(1), 0}[:5+min(1, site)]).Draw(t, "cap")
			p.MaxRate[site] = part * (p.Capacity(site) - p.Background[site])
			room, all = room+p.Room(site), all && part < 1
		}
		loads := []float64{1e-6, 0.3, 0.9, 0.999}
		if all {
			loads = append(loads, 1)
		}
		rate := room * rapid.SampledFrom(loads).Draw(t, "load")
		split := testkit.Must(router.Solve(t.Context(), p, rate, cpu.Tuning{}))(t)
		if err := sites.Check(p, rate, split.Rate); err != nil || !(split.Residual < 1e-7) {
			t.Fatalf("%+v: %v", split, err)
		}
		checkNoShiftGains(t, p, split.Rate, make([]float64, p.Len()), 1e-10)
		if e, err := router.Compete(t.Context(), p, []float64{rate / 4, 3 * rate / 4}, cpu.Tuning{}); err != nil || sites.Check(p, rate, e.Rate) != nil {
			t.Fatalf("%+v: %v", e, err)
		}
		if _, err := router.Solve(t.Context(), p, room*1.001, cpu.Tuning{}); err == nil {
			t.Fatal("a rate past the caps is taken")
		}
	})
}
