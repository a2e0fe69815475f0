package broker

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gridsched/gridsched/internal/radix"
	"github.com/gridsched/gridsched/kernel/loads"
)

// news is what the sites have said of their loads, and when. Another site knows what was said one path's delay ago.
// That spares an event for each message, and gives the same knowledge.
type news struct {
	*Federation
	latest []bulletin
	past   [][]bulletin // of each site, oldest first, for as long as any may be on its way
	memory int64        // the age past which no news is looked at
	lag    int64        // pushed or answered
	sent   inTransit
	kindOf []int64 // equal for sites of one speed and price

	// Scratch space:
	ranks    []int64
	unsorted []path
	sorter   radix.Sorter
}

type bulletin struct {
	Load
	time int64
}

// News that is pushed is one delay old. An answer is from one delay after the query was sent.
const pushed, answered = -1, 1

func newNews(f *Federation, lag int64) news {
	sites := len(f.clusters)
	n := news{Federation: f, past: make([][]bulletin, sites), lag: lag, sent: newConsignments(sites)}
	for _, load := range f.loads {
		n.latest = append(n.latest, bulletin{load, 2 * f.now})
	}
	n.rankKinds()
	return n
}

func (n *news) publish(site int, load Load) {
	past := append(n.past[site], n.latest[site])
	if n.latest[site].time == n.now {
		past = past[:len(past)-1]
	} else if half := len(past) / 2; half > 0 && past[half].time < n.now-n.memory {
		past = slices.Delete(past, 0, half)
	}
	n.past[site], n.latest[site] = past, bulletin{load, n.now}
}

func (n *news) earlier(site int32, time int64) Load {
	past := n.past[site]
	if last := past[len(past)-1]; last.time <= time {
		return last.Load
	}
	return past[sort.Search(len(past), func(i int) bool { return past[i].time > time })-1].Load
}

// spread returns the reach of a message, and keeps news for as long as that takes there and back.
func (n *news) spread(from, ttl int) reach {
	r := n.reachFrom(from, ttl)
	n.memory = max(n.memory, 2*r.farthest)
	return r
}

// view is what one site knows of the others. Their news is from a time, plus the lag times the delay of its path.
type view struct {
	*news
	time   int64
	unseen []Load // by site: the jobs that it has sent, and that the news does not count yet
}

func (n *news) look(from int, time int64) view { return view{n, time, n.sent.unseenAt(from, time)} }

func (v *view) load(p *path) Load {
	latest, unseen := &v.latest[p.site], v.unseen[p.site]
	load := latest.Load
	if time := v.time + v.lag*p.delay; latest.time > time {
		load = v.earlier(p.site, time)
	}
	return Load{load.free + unseen.free, load.work + unseen.work}
}

// rankKinds numbers the sites' kinds: from the fastest, and among equals from the cheapest.
func (n *news) rankKinds() {
	compare := func(a, b int32) int {
		order := cmp.Compare(n.clusters[b].Speed, n.clusters[a].Speed)
		if order == 0 && n.cashier != nil {
			return cmp.Compare(n.cashier.list[a], n.cashier.list[b])
		}
		return order
	}
	ranked := loads.Ranked(len(n.clusters), compare)
	n.kindOf = make([]int64, len(ranked))
	for i, site := range ranked[1:] {
		n.kindOf[site] = n.kindOf[ranked[i]] + int64(compare(site, ranked[i]))
	}
}

// fastestFirst sorts paths as offers without a wait rank: by their site's kind, their delay and their site.
func (n *news) fastestFirst(paths []path) {
	const siteBits, delayBits = 11, 38 // hold batch.MaxClusters, and as many links of the longest delay
	n.ranks, n.unsorted = n.ranks[:0], append(n.unsorted[:0], paths...)
	for _, p := range paths {
		n.ranks = append(n.ranks, (n.kindOf[p.site]<<delayBits|p.delay)<<siteBits|int64(p.site))
	}
	for i, from := range n.sorter.Order(n.ranks) {
		paths[i] = n.unsorted[from]
	}
}

// best returns the first of the least waits for a job at the ends of some paths.
func (v *view) best(paths []path, job Job) siteWait {
	best := noOffer
	for i := 0; i < len(paths) && best.wait > 0; i++ {
		p := &paths[i]
		if procs := v.clusters[p.site].Procs; job.Procs <= procs {
			if wait := v.load(p).Wait(job.Procs, procs); wait < best.wait {
				best = siteWait{int(p.site), wait}
			}
		}
	}
	return best
}

// consign has a site remember a job that it has sent, with a delay.
func (n *news) consign(from, site int, job Job, delay int64) {
	if delay > 0 {
		var load Load
		load.Add(n.clusters[site], job, 1)
		n.sent.add(from, sentJob{load, site}, n.now+delay-n.lag*delay)
	}
}
