package broker

import (
	"math"
	"strconv"
	"testing"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/federation"
)

// The auction leaves out asks that cannot matter. No job ends here, so the sites go from idle to full.
func TestAnAuctionSellsAsIfEverySiteHadBid(t *testing.T) {
	const sites = 16
	for seed := range uint64(40) {
		random, format := engine.NewRandom(seed, 0), Auctions()[seed%4]
		var clusters batch.Clusters
		var prices []float64
		for site := range sites {
			clusters = append(clusters, batch.Cluster{Name: strconv.Itoa(site), Procs: 8 >> (site % 3), Speed: float64(1 + random.Below(2))})
			prices = append(prices, float64(1+random.Below(3)))
		}
		f, err := New("auction", clusters, Options{Prices: prices, Delay: NoDelay, TTL: sites, Auction: format}, seed)
		if err != nil {
			t.Fatal(err)
		}
		for id := range int32(60) {
			job := Job{ID: id, Estimate: int32(1 + random.Below(7200)), Procs: int32(1 + random.Below(8)), User: id}
			var asks []float64
			for site, c := range clusters {
				if job.Procs <= c.Procs {
					listed := federation.Charge(prices[site], job.Procs, c.Duration(job.Estimate))
					asks = append(asks, listed*(1+f.offerOf(site, job).wait/3600))
				}
			}
			_, want := Award(format, asks, math.Inf(1))
			f.Submit(job)
			placed, _, _ := f.Run(0)
			if got := f.cashier.quote(job, placed[0].Site, f.cashier.Rate[id]); math.Abs(got-want) > 1e-12*want {
				t.Fatalf("seed %d: job %d is sold for %v, want %v", seed, id, got, want)
			}
		}
	}
}
