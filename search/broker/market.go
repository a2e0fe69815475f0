package broker

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/kernel/loads"
)

// market is an exchange whose facilitator posts a price for each site, never below the site's own, and sells no more than
// the sites offer. A job buys where its work is cheapest.
//
// A site that is wanted but sold out has its price raised until the buyer prefers one with room. If there is none, the job
// waits, and the prices rise by its share of all processors. A site's premium falls by the share of it that goes unsold.
type market struct {
	*exchange
	prices     []float64 // for a processor-hour at speed 1, so that they compare
	basePrices []float64
	cheapest   []int32 // the sites by their base price, and equals from the fastest
	supply     float64
}

func newMarket(f *Federation) *market {
	m := &market{exchange: newExchange(f), supply: float64(f.clusters.Procs())}
	for site, price := range newTill(f).list {
		m.basePrices = append(m.basePrices, price/f.clusters[site].Speed)
	}
	m.prices = slices.Clone(m.basePrices)
	m.cheapest = loads.Ranked(len(f.clusters), func(a, b int32) int {
		return cmp.Or(cmp.Compare(m.basePrices[a], m.basePrices[b]), cmp.Compare(f.clusters[b].Speed, f.clusters[a].Speed))
	})
	m.arrival, m.sale, m.surplus = m.clear, m.sell, m.cheapen
	return m
}

func (m *market) clear(r attempt) {
	best, price, seen := -1, math.Inf(1), 0
	for ; seen < len(m.cheapest) && m.basePrices[m.cheapest[seen]] < price; seen++ {
		if site := m.cheapest[seen]; r.Procs <= m.open[site] && m.prices[site] < price {
			best, price = int(site), m.prices[site]
		}
	}
	excess := float64(r.Procs) / m.supply
	for _, site := range m.cheapest[:seen] {
		switch {
		case m.prices[site] >= price || r.Procs > m.clusters[site].Procs || m.open[site] < 0:
		case best >= 0:
			m.prices[site] = price
		default:
			m.prices[site] += float64(excess * m.basePrices[site])
		}
	}
	if best < 0 {
		m.hold(r)
	} else {
		m.sell(r, best)
	}
}

func (m *market) sell(r attempt, site int) {
	rate := m.prices[site] * m.clusters[site].Speed
	if m.cashier.quote(r.Job, site, rate) > m.cashier.funds(r.Job) {
		m.reject(r)
		return
	}
	m.cashier.sell(r.Job, site, rate)
	m.dispatch(r, site)
}

func (m *market) cheapen(site int) {
	unsold := float64(m.offered[site]) / float64(m.clusters[site].Procs)
	m.prices[site] = m.basePrices[site] + float64((m.prices[site]-m.basePrices[site])*(1-unsold))
}
