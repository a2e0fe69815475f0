package broker

import (
	"cmp"
	"math"
)

// Reaches lists how far a site's gossip spreads: to all, to its neighbours, or the further the more capacity it has.
func Reaches() []string { return []string{"all", "neighbours", "significance"} }

// nearby is the time to live of a flood, and of news that is not for all. On a sparse graph it reaches some 150 sites.
const nearby = 4

// gossip has each site push every change of its load. A job's home chooses by what it has heard.
type gossip struct {
	news
	audience []int64  // of each site
	heard    [][]path // at each site
}

func newGossip(f *Federation) *gossip {
	sites := len(f.clusters)
	g := &gossip{news: newNews(f, pushed), heard: make([][]path, sites), audience: make([]int64, sites)}
	capacity := func(site int) float64 { return float64(f.clusters[site].Procs) * f.clusters[site].Speed }
	var greatest float64
	for site := range sites {
		greatest = max(greatest, capacity(site))
	}
	for site := range sites {
		ttl := sites
		switch f.options.Reach {
		case "neighbours":
			ttl = 1
		case "significance": // a hop less for each halving of the capacity
			ttl = max(1, cmp.Or(f.options.TTL, nearby)-int(math.Log2(greatest/capacity(site))))
		}
		paths := g.spread(site, ttl).paths
		for _, p := range paths {
			g.heard[p.site] = append(g.heard[p.site], path{int32(site), p.hops, p.delay})
		}
		g.audience[site] = int64(len(paths) - 1)
	}
	for _, heard := range g.heard {
		g.fastestFirst(heard)
	}
	return g
}

func (g *gossip) changed(site int, _ int32) {
	g.publish(site, g.load(site))
	g.Traffic.Messages += g.audience[site]
}

func (g *gossip) find(r attempt) { g.ask(r, r.home, g.ttl(r, nearby)) }

// ask chooses among the sites that one has heard of. If none of them could ever run the job, a random neighbour is asked.
func (g *gossip) ask(r attempt, at, ttl int) {
	v, heard := g.look(at, g.now), g.heard[at]
	best := v.best(heard, r.Job)
	switch {
	case best.site >= 0:
		g.consign(at, best.site, r.Job, g.deliver(r, at, best.site))
	case ttl == 0 || len(heard) == len(g.clusters):
		g.send(at, r.home, func() { g.retry(r) })
	default:
		next := g.links[at][g.random.Below(len(g.links[at]))].to
		g.send(at, next, func() { g.ask(r, next, ttl-1) })
	}
}
