package broker

import (
	"cmp"
	"math"
	"slices"
)

// flood sends a query to all neighbours, who pass it on until its time to live ends. Each site that could ever run the
// job answers with its load, and the home chooses when the farthest has had time to.
type flood struct {
	news
	audiences [][]*audience // by home and by the tries that have failed
	queries   *mailbox[query]
	// choose returns a site or Rejected, unless the request is to be tried again.
	choose func(q query, answers view) (site int, settled bool)
}

// audience is the sites that one flood reaches. Its paths are in the order of fastestFirst.
type audience struct {
	reach
	widths []replies // from the narrowest
	kinds  [][]path  // the paths, cut where the kind of site changes
}

// replies are those of the sites that have at least so many processors.
type replies struct {
	procs, sites int32
	messages     int64
}

type query struct {
	attempt
	began     int64
	asked     *audience
	answering int
}

func newFlood(f *Federation) *flood {
	fl := &flood{news: newNews(f, answered), audiences: make([][]*audience, len(f.clusters))}
	fl.queries = newMailbox(&f.clock, fl.conclude)
	fl.choose = func(q query, answers view) (int, bool) {
		site := answers.best(q.asked.paths, q.Job).site
		return site, site >= 0
	}
	return fl
}

func (f *flood) changed(site int, _ int32) { f.publish(site, f.load(site)) }

// audienceOf grows with each try, up to all the sites.
func (f *flood) audienceOf(r attempt) *audience {
	known := f.audiences[r.home]
	for len(known) == 0 || len(known) <= r.tries && !known[len(known)-1].whole {
		known = append(known, f.newAudience(r.home, f.ttl(attempt{tries: len(known)}, nearby)))
		f.audiences[r.home] = known
	}
	return known[min(r.tries, len(known)-1)]
}

func (f *flood) newAudience(home, ttl int) *audience {
	a := &audience{reach: f.spread(home, ttl)}
	f.fastestFirst(a.paths)
	for i, first := 0, 0; i < len(a.paths); i++ {
		p := a.paths[i]
		if i+1 == len(a.paths) || f.kindOf[a.paths[i+1].site] != f.kindOf[p.site] {
			a.kinds, first = append(a.kinds, a.paths[first:i+1]), i+1
		}
		at, known := a.width(f.clusters[p.site].Procs)
		if !known {
			a.widths = slices.Insert(a.widths, at, replies{procs: f.clusters[p.site].Procs})
		}
		a.widths[at].sites++
		a.widths[at].messages += int64(p.hops)
	}
	a.widths = append(a.widths, replies{procs: math.MaxInt32})
	for i := len(a.widths) - 2; i >= 0; i-- {
		a.widths[i].sites += a.widths[i+1].sites
		a.widths[i].messages += a.widths[i+1].messages
	}
	return a
}

func (a *audience) width(procs int32) (at int, known bool) {
	return slices.BinarySearchFunc(a.widths, procs, func(w replies, procs int32) int { return cmp.Compare(w.procs, procs) })
}

func (f *flood) find(r attempt) {
	asked := f.audienceOf(r)
	at, _ := asked.width(r.Procs)
	f.Traffic.Messages += asked.flood + asked.widths[at].messages
	f.queries.post(2*asked.farthest, query{r, f.now, asked, int(asked.widths[at].sites)})
}

func (f *flood) conclude(q query) {
	site, settled := f.choose(q, f.look(q.home, q.began))
	switch {
	case !settled:
		f.retry(q.attempt)
	case site == Rejected:
		f.reject(q.attempt)
	default:
		f.consign(q.home, site, q.Job, f.deliver(q.attempt, q.home, site))
	}
}
