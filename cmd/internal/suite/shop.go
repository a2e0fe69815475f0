package suite

import (
	"fmt"
	"time"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

// provable names the classic shops whose proofs are timed.
func provable() []string {
	return []string{"la01", "la02", "la03", "la04", "la05", "la16", "la17", "la18", "la20", "ft10", "abz5", "abz6", "orb01", "orb02", "orb03"}
}

func shopCases() []Case {
	classic := []string{"ta11", "ta21", "ta31", "ta41", "dmu11", "dmu41", "dmu71"}
	orders := func(contenders int, unpruned bool) func(*trial) error {
		return func(t *trial) error {
			round := workload.BusyRound(contenders)
			return t.time(func() error {
				_, _, err := trp.Best(t.ctx, round, trp.Options{Unpruned: unpruned, Search: t.budget(search.Budget{})})
				return err
			})
		}
	}
	cases := []Case{
		{"Moves/shop=30x20", append(oneCore(), allCores()...), Quick, onShop(30, 20, (*trial).moves)},
		{"Prove", allCores(), Data, (*trial).prove},
		quality("ShopQuality", "classic", "shop", 2*time.Second, classic...), quality("ShopQuality", "classic", "shop", 10*time.Second, classic...),
		quality("ShopQuality", "flexible", "shop", 10*time.Second, "mk06", "mk10", "dpp07a", "dpp13a", "behnke16"),
		quality("ShopQuality", "ta41-45", "shop", time.Minute, "ta41", "ta42", "ta43", "ta44", "ta45"),
		quality("ShopQuality", "100x100", "shop", time.Minute, "tai_100_100_1"), quality("ShopQuality", "1000x100", "shop", time.Minute, "tai_1000_100_1"),
		quality("ShopQuality", "flexible-records", "shop", time.Minute, "mk13", "behnke16", "behnke36", "behnke56"),
		quality("ShopQuality", "re-entrant", "shop", 30*time.Second, "dct-long-100-100000-1"),
		quality("ShopQuality", "j120", "shop/rcpsp", 10*time.Second, numbered("j120%d_1", 1, 60, 1)...),
		quality("ShopQuality", "j30", "shop/rcpsp", time.Second, numbered("j30%d_1", 1, 45, 4)...),
		{"Orders/contenders=11", widthsAndCores(), Quick, orders(11, true)}, {"Orders/contenders=12", widthsAndCores(), Time, orders(12, true)},
		{"Orders/contenders=12-pruned", oneCore(), Quick, orders(12, false)},
		{"Orders/contenders=12-reference", oneCore(), Time, func(t *trial) error {
			round := workload.BusyRound(12)
			return t.time(func() error { reference.BestOrder(round, trp.Product); return nil })
		}},
		{"Cache/kernel=orders", cacheSizes(), Time, orders(13, true)},
		{"Report/shop=1000x100", oneCore(), Quick, onShop(1000, 100, func(t *trial, p *shop.Problem) error {
			found, err := t.sequence(p, sequencer.Options{Search: t.budget(search.Budget{Iterations: search.NoIterations})})
			if err != nil {
				return err
			}
			return t.draw(func() []report.Figure { return report.Shop(p, found.Schedule) })
		})},
	}
	for rule, name := range []string{"mwkr", "johnson", "mopr", "spt"} {
		cases = append(cases, onePass(name, func(_ *trial, s *graph.Shop, _ *shop.Problem) (shop.Answer, error) { return dispatched(s, rule), nil }))
	}
	for i, options := range []trp.Options{{}, {Contenders: 10}, {Score: trp.Literal}} {
		cases = append(cases, onePass([]string{"trp", "trp-10", "trp-literal"}[i], func(t *trial, _ *graph.Shop, p *shop.Problem) (shop.Answer, error) {
			options.Search = t.budget(search.Budget{})
			found, err := trp.Solve(t.ctx, p, options)
			return found.Answer, err
		}))
	}
	return append(cases, onePass("tabu-10000", func(t *trial, _ *graph.Shop, p *shop.Problem) (shop.Answer, error) {
		found, err := sequencer.Solve(t.ctx, p, sequencer.Options{Search: t.budget(search.Budget{Iterations: 10_000})})
		return found.Answer, err
	}))
}

func numbered(format string, first, last, step int) (names []string) {
	for n := first; n <= last; n += step {
		names = append(names, fmt.Sprintf(format, n))
	}
	return names
}

func onShop(jobs, machines int, run func(*trial, *shop.Problem) error) func(*trial) error {
	return func(t *trial) error {
		p, err := workload.Shop{Jobs: jobs, Machines: machines, Longest: 99, Seed: 1}.Generate()
		if err != nil {
			return err
		}
		return run(t, p)
	}
}

func (t *trial) moves(p *shop.Problem) error {
	return t.time(func() error {
		found, err := t.sequence(p, sequencer.Options{Search: t.budget(search.Budget{Time: 4 * max(t.AtLeast, time.Millisecond)})})
		t.report(float64(found.Iterations)/found.Elapsed.Seconds(), "moves/s")
		return err
	})
}

// eachShop times a pass over public shops, without reading them.
func (t *trial) eachShop(names []string, visit func(Instance, *shop.Problem) error) error {
	instances, err := t.publicInstances("shop", names...)
	shops := make([]*shop.Problem, len(instances))
	for i := 0; i < len(instances) && err == nil; i++ {
		shops[i], err = instances[i].shop()
	}
	if err != nil {
		return err
	}
	return t.time(func() (err error) {
		for i := 0; i < len(instances) && err == nil; i++ {
			err = visit(instances[i], shops[i])
		}
		return err
	})
}

func (t *trial) prove() error {
	return t.eachShop(provable(), func(i Instance, p *shop.Problem) error {
		found, err := t.sequence(p, sequencer.Options{Exact: true, Search: t.budget(search.Budget{})})
		if err == nil && (!found.Optimal() || found.Cost != i.Best) {
			err = fmt.Errorf("%s has the makespan %d and the bound %d, not %v", i.Name, found.Value, found.Bound, i.Best)
		}
		return err
	})
}

func dispatched(s *graph.Shop, rule int) shop.Answer {
	return s.Answer(dispatch.Rules(s)[rule].Solve(s), 0)
}

// onePass gives a method's mean excess over the best known makespan, and its mean wait over that of the first rule,
// on the public shops of up to 2,000 operations.
func onePass(name string, solve func(*trial, *graph.Shop, *shop.Problem) (shop.Answer, error)) Case {
	return Case{"OnePass/method=" + name, allCores(), Data | Time, func(t *trial) error {
		var above, wait, took, n float64
		return t.eachShop(nil, func(i Instance, p *shop.Problem) error {
			s, err := graph.NewShop(p, shop.Makespan)
			if err != nil || s.Len() > 2000 {
				return err
			}
			began := time.Now()
			answer, err := solve(t, s, p)
			took += time.Since(began).Seconds()
			if err != nil {
				return err
			}
			above, n = above+excess(float64(answer.Value), i.Best), n+1
			wait += (1 + shop.Measure(p, answer.Schedule).MeanWait) / (1 + shop.Measure(p, dispatched(s, 0).Schedule).MeanWait)
			t.report(above/n, "%-above-best")
			t.report(wait/n, "wait/mwkr")
			t.report(1000*took/n, "ms/shop")
			return shop.Check(p, answer.Schedule)
		})
	}}
}
