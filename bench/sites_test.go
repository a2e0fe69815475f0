package bench

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/queuesim"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/format/sitefile"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/router"
)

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
		split := must(router.Solve(t.Context(), p, rate, cpu.Tuning{}))(t)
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
	want := must(router.Solve(t.Context(), p, 0.8*spare, tunings()[0]))(t)
	for _, tuning := range tunings() {
		r, err := router.New(p, tuning)
		if err != nil {
			t.Fatal(err)
		}
		rate := 0.1 * spare
		allocations := testing.AllocsPerRun(3, func() {
			rate *= 1.5
			_, err = r.Solve(t.Context(), rate)
		})
		if got := must(r.Solve(t.Context(), 0.8*spare))(t); err != nil || !slices.Equal(got.Rate, want.Rate) || tuning.Workers == 1 && allocations > 0 {
			t.Errorf("%+v: %v, a mean time of %v for %v, and %v allocations", tuning, err, got.MeanTime, want.MeanTime, allocations)
		}
	}
}

// Of 60 intervals at 90%, 54 should hold the mean. Fewer than 48, or all, has a chance below 1%.
func TestSimulatedIntervalsHoldTheMeanAsOftenAsTheySay(t *testing.T) {
	held := 0
	for seed := range uint64(60) {
		p, spare := workload.Sites(1+int(seed%4), 20, seed)
		rate := spare * []float64{0, 0.2, 0.4, 0.6}[seed%7%4]
		split := must(router.Solve(t.Context(), p, rate, cpu.Tuning{}))(t)
		options := queuesim.Options{Confidence: 0.9, Search: iterations(300_000)}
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

func TestErlangMatchesSixtyDigits(t *testing.T) {
	var worst float64
	if err := table.Read(openFile(t, dataPath(t, "queueing", "erlang.csv")), table.Columns{Required: []string{"servers"}}, func(row *table.Row) error {
		q := mmc.Queue{Servers: int(row.Int("servers")), ArrivalRate: row.Float("arrival_rate"), ServiceRate: row.Float("service_rate")}
		m, err := q.Solve()
		for column, got := range map[string]float64{"erlang_b": m.ErlangB, "erlang_c": m.ErlangC, "mean_wait": m.MeanWait, "mean_sojourn": m.MeanSojourn} {
			miss := math.Abs(got-row.Float(column)) / max(row.Float(column), 1e-290)
			worst = max(worst, miss)
			if !(miss <= 1e-12) {
				t.Errorf("%+v: %s is %v, want %v", q, column, got, row.Float(column))
			}
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	t.Log("worst relative error", worst)
}

func readSites(t testing.TB, name string) *sites.Problem {
	return must(sitefile.Read(openFile(t, dataPath(t, "queueing", "route", name+".csv")), 1))(t)
}

func TestRoutesMatchSixtyDigits(t *testing.T) {
	if err := table.Read(openFile(t, dataPath(t, "queueing", "route", "expected.csv")), table.Columns{Required: []string{"name"}}, func(row *table.Row) error {
		p := readSites(t, row.Text("name"))
		split := must(router.Solve(t.Context(), p, row.Float("rate"), cpu.Tuning{}))(t)
		miss := math.Abs(split.MeanTime/row.Float("mean_time") - 1)
		t.Log(row.Text("name"), miss, split.Residual)
		if !(miss <= 1e-10) {
			t.Fail()
		}
		return sites.Check(p, row.Float("rate"), split.Rate)
	}); err != nil {
		t.Fatal(err)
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
		split := must(router.Solve(t.Context(), p, rate, cpu.Tuning{}))(t)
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

// Each of the 4 figures of 30 desks has an interval at 90%, and those of one desk go together.
func TestErlangALiesInTheSimulatedIntervalsAsOftenAsTheySay(t *testing.T) {
	held := 0
	for seed := range 30 {
		servers := []int{1, 4, 30}[seed%3]
		d := mmc.Desk{Queue: mmc.Queue{Servers: servers, ArrivalRate: float64(servers) * []float64{1.6, 2.6}[seed%2], ServiceRate: 2}, Patience: 0.2 * float64(1+seed%5)}
		options := queuesim.Options{Confidence: 0.9, Search: iterations(300_000)}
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
