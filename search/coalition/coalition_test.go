package coalition

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search"
)

// draw makes the last site the twin of the first.
func draw(t *testing.T, n int, seed uint64) (p *sites.Problem, streams []float64) {
	p = new(sites.Problem)
	for i := range n {
		random := engine.NewRandom(seed, uint64(i%max(1, n-1)))
		site := sites.Site{Name: strconv.Itoa(i), Servers: 1 + random.Below(8), ServiceRate: 1 + random.Uniform(), Delay: random.Uniform() / 4}
		if seed%3 == 2 {
			site.MaxRate = new(2 * float64(site.Servers) * random.Uniform())
		}
		if err := p.Add(site); err != nil {
			t.Fatal(err)
		}
		streams = append(streams, 0.95*random.Uniform()*p.Room(i))
	}
	return p, streams
}

func solve(t *testing.T, p *sites.Problem, streams []float64, options Options) *Result {
	result, err := Solve(t.Context(), p, streams, options)
	if err != nil {
		t.Fatal(err)
	}
	if sum := floats.Sum(result.Shares); !(math.Abs(sum-result.Gain) <= 1e-12*floats.Sum(result.Alone)) {
		t.Fatalf("the shares of %d sites sum to %v, and the gain is %v", p.Len(), sum, result.Gain)
	}
	return result
}

func TestExactSharesSumToTheGainAndAreTheMeanOverAllOrders(t *testing.T) {
	for seed := range uint64(30) {
		n, options := 1+int(seed%5), Options{OneQueue: seed%3 == 1}
		p, streams := draw(t, n, seed)
		got, want := solve(t, p, streams, options), make([]float64, n)
		g, orders := &game{Result: *got, ctx: t.Context(), p: p, streams: streams, options: options, run: engine.Begin(t.Context(), &options.Search, 1)}, combin.Permutations(n, n)
		for _, order := range orders {
			added, _ := g.join(order)
			floats.AddScaled(want, 1/float64(len(orders)), added)
		}
		if !floats.EqualApprox(got.Shares, want, 1e-9) || math.Abs(got.Shares[0]-got.Shares[n-1]) > 1e-9 || !options.OneQueue && slices.Min(got.Shares) < -1e-9 {
			t.Errorf("seed %d: got %v, want %v", seed, got.Shares, want)
		}
	}
}

// Of 17 × 12 intervals at 90%, 184 should hold the exact share.
func TestSampledSharesSumToTheGainAndTheirIntervalsHoldTheExactOnes(t *testing.T) {
	p, streams := draw(t, MaxExact+1, 1)
	options := Options{OneQueue: true, Confidence: 0.9, Search: search.Options{Budget: search.Budget{Iterations: 200}}}
	exact := &game{Result: *solve(t, p, streams, options), ctx: t.Context(), p: p, streams: streams, options: options, run: engine.Begin(t.Context(), &options.Search, 1)}
	if err := exact.enumerate(); err != nil {
		t.Fatal(err)
	}
	held := 0
	for seed := range uint64(12) {
		options.Search.Seed, options.Search.Tuning = seed, cpu.Tuning{Workers: 1}
		got := solve(t, p, streams, options)
		options.Search.Workers = 3
		if !slices.Equal(solve(t, p, streams, options).Shares, got.Shares) {
			t.Errorf("seed %d: the shares depend on the workers", seed)
		}
		for site, share := range got.Shares {
			if math.Abs(share-exact.Shares[site]) <= got.Margins[site] {
				held++
			}
		}
	}
	if held < 168 || held > 198 {
		t.Errorf("%d intervals hold the exact share", held)
	}
}
