package broker

import (
	"cmp"
	"math"
	"math/bits"
)

// routed gives each site a table of the kinds of site within its time to live. A kind is the free processors and the
// backlog, each as a power of 2, so a site has news only when one of them doubles or halves. A job takes the shortest path
// to the nearest site that has room or, if there is none, to the nearest with the least backlog.
type routed struct {
	news
	tables [][]path // of each site, from the nearest
	legs   *mailbox[leg]
}

// leg is a job on its way to a site. If it has detours left, that site looks again if it is full.
type leg struct {
	delivery
	detours int
}

func newRouted(f *Federation) *routed {
	r := &routed{news: newNews(f, pushed)}
	r.legs = newMailbox(&f.clock, r.reached)
	for site := range r.latest {
		r.latest[site].Load = r.kind(site)
		r.tables = append(r.tables, r.spread(site, cmp.Or(f.options.TTL, nearby)).paths)
	}
	return r
}

func (r *routed) kind(site int) Load {
	load, procs := r.load(site), float64(r.clusters[site].Procs)
	if load == absent {
		return load
	}
	_, exponent := math.Frexp(load.work / procs)
	kind := Load{work: math.Ldexp(procs, exponent)}
	if load.free > 0 {
		kind.free = 1 << (bits.Len64(uint64(load.free)) - 1)
	}
	if load.work == 0 {
		kind = load
	}
	return kind
}

func (r *routed) changed(site int, _ int32) {
	if kind := r.kind(site); kind != r.latest[site].Load {
		r.publish(site, kind)
		r.Traffic.Messages += int64(len(r.tables[site]) - 1)
	}
}

func (r *routed) find(q attempt) { r.route(q, q.home, cmp.Or(r.options.TTL, nearby)) }

// route looks a job up in one site's table. If the job's site turns out to be full, that looks again, so many times.
func (r *routed) route(q attempt, at, detours int) {
	best := r.offerOf(at, q.Job)
	if best.wait > 0 {
		table := r.look(at, r.now)
		best = table.best(r.tables[at], q.Job)
	}
	// Which sites are wide enough never changes, so every table has those. Each try takes the next.
	if best.site < 0 {
		best.site = r.wideEnough(at, q)
	}
	if best.site == at || best.wait > 0 {
		detours = 0
	}
	delay := r.carry(at, best.site, 1)
	r.consign(at, best.site, q.Job, delay)
	r.legs.post(delay, leg{delivery{q, best.site}, detours})
}

func (r *routed) reached(l leg) {
	if l.detours > 0 && r.offerOf(l.site, l.Job).wait > 0 {
		r.route(l.attempt, l.site, l.detours-1)
	} else {
		r.arrive(l.attempt, l.site)
	}
}

func (r *routed) wideEnough(at int, q attempt) int {
	var sites []int
	for _, p := range r.explore(at, len(r.links)) {
		if q.Procs <= r.clusters[p.site].Procs && len(sites) <= q.tries {
			sites = append(sites, int(p.site))
		}
	}
	return sites[q.tries%len(sites)]
}
