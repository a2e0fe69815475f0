package bench

import (
	"fmt"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/bench/reference"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/dispatch"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

// instance is a public shop, with the best bounds known on its makespan.
type instance struct {
	path         string
	lower, upper int64
}

func instances(t testing.TB) map[string]instance {
	all := map[string]instance{}
	columns := table.Columns{Required: []string{"name", "kind", "lower", "upper"}}
	if err := table.Read(openFile(t, dataPath(t, "shop", "bounds.csv")), columns, func(row *table.Row) error {
		name, kind := row.Text("name"), row.Text("kind")
		all[name] = instance{dataPath(t, "shop", kind, name+map[string]string{"jsp": ".txt", "fjsp": ".fjs"}[kind]), row.Int("lower"), row.Int("upper")}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	return all
}

func readShop(t testing.TB, path, name string) *shop.Problem {
	return must(shopfile.Read(openFile(t, path), shopfile.Options{Instance: name}))(t)
}

func (i instance) excess(makespan int64) float64 {
	return 100 * (float64(makespan)/float64(i.upper) - 1)
}

func TestEveryPublicShopIsSolvedWithinItsKnownBounds(t *testing.T) {
	for name, i := range instances(t) {
		p := readShop(t, i.path, "")
		tabu := must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: iterations(1000)}))(t)
		for _, answer := range []shop.Answer{tabu.Answer, must(trp.Solve(t.Context(), p, trp.Options{Contenders: 6}))(t).Answer} {
			if checkAnswer(t, p, shop.Makespan, answer); answer.Value < i.lower || answer.Bound > i.upper {
				t.Errorf("%s: makespan %d and bound %d, but the optimum is from %d to %d", name, answer.Value, answer.Bound, i.lower, i.upper)
			}
		}
	}
}

func TestEveryDialectGivesTheSameShop(t *testing.T) {
	all := instances(t)
	for _, c := range [][3]string{
		{"bel00", "bel00.ragged.txt"}, {"ft06", "ft06.hash-comments.txt"}, {"ft06", "ft06.standard.txt"},
		{"abz5", "jobshop1.orlib-multi.txt", "1"}, {"orb07", "jobshop1.orlib-multi.txt", "ORB07"}, {"yn2", "jobshop1.orlib-multi.txt", "yn2"},
		{"la01_edata", "la01_edata.3header-float.fjs"}, {"mk01", "mk01.2header-0based.txt"}, {"mk01", "mk01.3header-1based-tabs.fjs"},
		{"ta01", "tai15_15.taillard-multi-crlf.txt", "1"}, {"ta05", "tai15_15.taillard-multi-crlf.txt", "5"},
	} {
		got, want := readShop(t, dataPath(t, "shop", "dialects", c[1]), c[2]), readShop(t, all[c[0]].path, "")
		if got.Resources.Name = want.Resources.Name; !reflect.DeepEqual(got, want) { // some count machines from 1
			t.Errorf("%s %s differs from %s", c[1], c[2], c[0])
		}
	}
	if p := readShop(t, dataPath(t, "shop", "dialects", "dct-long-100-10000-1.terminators.txt"), ""); p.Operations.Len() != 10_000 {
		t.Errorf("got %d operations", p.Operations.Len())
	}
}

func provable() []string {
	return []string{"la01", "la02", "la03", "la04", "la05", "la16", "la17", "la18", "la20", "ft10", "abz5", "abz6", "orb01", "orb02", "orb03"}
}

func prove(t testing.TB, i instance, options sequencer.Options) {
	if result := must(sequencer.Solve(t.Context(), readShop(t, i.path, ""), options))(t); result.Value != i.upper || !result.Optimal() {
		t.Errorf("%s: makespan %d and bound %d, want %d", filepath.Base(i.path), result.Value, result.Bound, i.upper)
	}
}

func TestTheDefaultMethodProvesSmallPublicShops(t *testing.T) {
	all := instances(t)
	for _, name := range append(provable(), "ft06", "ft20", "orb07", "mk01", "mk04", "kacem3", "mt10x") {
		prove(t, all[name], sequencer.Options{})
	}
}

// BenchmarkProve times the proofs of fifteen classic shops.
func BenchmarkProve(b *testing.B) {
	all := instances(b)
	for b.Loop() {
		for _, name := range provable() {
			prove(b, all[name], sequencer.Options{Exact: true, Search: search.Options{Seed: 1}})
		}
	}
}

// BenchmarkShopQuality reports the mean percentage above the best known makespan, over seeds 1 to 3.
func BenchmarkShopQuality(b *testing.B) {
	const seeds = 3
	all, classic := instances(b), []string{"ta11", "ta21", "ta31", "ta41", "dmu11", "dmu41", "dmu71"}
	for _, set := range []struct {
		name  string
		time  time.Duration
		shops []string
	}{
		{"classic", 2 * time.Second, classic}, {"classic", 10 * time.Second, classic},
		{"flexible", 10 * time.Second, []string{"mk06", "mk10", "dpp07a", "dpp13a", "behnke16"}},
		{"taillard", time.Minute, []string{"ta41", "ta42", "ta43", "ta44", "ta45"}},
		{"large", time.Minute, []string{"tai_100_100_1", "tai_1000_100_1"}},
	} {
		b.Run(fmt.Sprint(set.name, "/", set.time), func(b *testing.B) {
			var mean float64
			for _, name := range set.shops {
				p, excess := readShop(b, all[name].path, ""), 0.0
				for seed := range uint64(seeds) {
					options := search.Options{Budget: search.Budget{Time: set.time}, Seed: seed + 1}
					result := must(sequencer.Solve(b.Context(), p, sequencer.Options{Search: options}))(b)
					checkAnswer(b, p, shop.Makespan, result.Answer)
					excess += all[name].excess(result.Value) / seeds
				}
				b.ReportMetric(excess, "%"+name)
				mean += excess / float64(len(set.shops))
			}
			b.ReportMetric(mean, "%mean")
		})
	}
}

// BenchmarkOnePass compares TRP with the dispatching rules, by the mean percentage above the best known makespan and
// by the mean wait over that of the first rule, on the public shops of up to 2,000 operations.
func BenchmarkOnePass(b *testing.B) {
	type method func(*graph.Shop, *shop.Problem) shop.Answer
	rule := func(i int) method {
		return func(s *graph.Shop, _ *shop.Problem) shop.Answer { return s.Answer(dispatch.Rules(s)[i].Solve(s), 0) }
	}
	enumerate := func(options trp.Options) method {
		return func(_ *graph.Shop, p *shop.Problem) shop.Answer {
			return must(trp.Solve(b.Context(), p, options))(b).Answer
		}
	}
	tabu := func(_ *graph.Shop, p *shop.Problem) shop.Answer {
		return must(sequencer.Solve(b.Context(), p, sequencer.Options{Search: iterations(10_000)}))(b).Answer
	}
	for _, m := range []struct {
		name  string
		solve method
	}{
		{"mwkr", rule(0)}, {"johnson", rule(1)}, {"mopr", rule(2)}, {"spt", rule(3)},
		{"trp", enumerate(trp.Options{})}, {"trp-10", enumerate(trp.Options{Contenders: 10})}, {"trp-literal", enumerate(trp.Options{Score: trp.Literal})},
		{"tabu-10000", tabu},
	} {
		b.Run(m.name, func(b *testing.B) {
			var excess, wait, n float64
			var took time.Duration
			for _, i := range instances(b) {
				if p := readShop(b, i.path, ""); p.Operations.Len() <= 2000 {
					s, began := must(graph.NewShop(p, shop.Makespan))(b), time.Now()
					answer := m.solve(s, p)
					took, excess, n = took+time.Since(began), excess+i.excess(answer.Value), n+1
					wait += (1 + shop.Measure(p, answer.Schedule).MeanWait) / (1 + shop.Measure(p, rule(0)(s, p).Schedule).MeanWait)
				}
			}
			b.ReportMetric(excess/n, "%mean")
			b.ReportMetric(wait/n, "wait")
			b.ReportMetric(took.Seconds()*1000/n, "ms/shop")
		})
	}
}

// BenchmarkOrders scores all 479,001,600 orders of 12 contenders.
func BenchmarkOrders(b *testing.B) {
	contenders := busyRound(12)
	b.Run("loop", func(b *testing.B) {
		for b.Loop() {
			reference.BestOrder(contenders, trp.Product)
		}
	})
	best := func(name string, tuning cpu.Tuning, unpruned bool) {
		b.Run(name, func(b *testing.B) { benchmarkOrders(b, contenders, tuning, unpruned) })
	}
	best("plain", cpu.Tuning{Workers: 1, SIMD: asm.Plain}, true)
	best("vector", cpu.Tuning{Workers: 1}, true)
	best("two-workers", cpu.Tuning{Workers: 2}, true)
	best("pruned", cpu.Tuning{Workers: 1}, false)
}

func benchmarkOrders(b *testing.B, contenders []trp.Contender, tuning cpu.Tuning, unpruned bool) {
	for b.Loop() {
		if _, _, err := trp.Best(b.Context(), contenders, trp.Options{Unpruned: unpruned, Search: search.Options{Tuning: tuning}}); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkMoves counts the tabu moves in five seconds on ta41.
func BenchmarkMoves(b *testing.B) {
	p := readShop(b, instances(b)["ta41"].path, "")
	for workers := 1; workers <= 2; workers++ {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			options := search.Options{Budget: search.Budget{Time: 5 * time.Second}, Tuning: cpu.Tuning{Workers: workers}}
			result := must(sequencer.Solve(b.Context(), p, sequencer.Options{Search: options}))(b)
			b.ReportMetric(float64(result.Iterations)/result.Elapsed.Seconds(), "moves/s")
		})
	}
}

// BenchmarkFirstSchedule times the bound and all the dispatching rules on square, wide and long shops.
func BenchmarkFirstSchedule(b *testing.B) {
	for _, size := range [][2]int{{100, 100}, {316, 316}, {1000, 1000}, {10_000, 10}, {100_000, 10}, {10, 10_000}, {10, 100_000}} {
		b.Run(fmt.Sprint(size[0], "x", size[1]), func(b *testing.B) {
			p := must(workload.Shop{Jobs: size[0], Machines: size[1], Longest: 999}.Generate())(b)
			for b.Loop() {
				must(sequencer.Solve(b.Context(), p, sequencer.Options{Search: iterations(search.NoIterations)}))(b)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*p.Operations.Len()), "ns/operation")
		})
	}
}
