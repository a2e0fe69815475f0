package broker

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/schedule/federation"
)

// Sparse joins sites by two rings, each in a random order. A site then has at most four neighbours, and the paths
// between n sites have about log₃ n hops.
func Sparse(sites int, delay time.Duration, seed uint64) []federation.Link {
	random, links := rand.New(rand.NewPCG(seed, 0)), []federation.Link{}
	for range 2 {
		ring := random.Perm(sites)
		for i, site := range ring {
			links = append(links, federation.Link{From: site, To: ring[(i+1)%sites], Delay: delay})
		}
	}
	return links
}

// overlay is the graph of sites. One that has left still passes messages on.
type overlay struct {
	links [][]link
	paths [][]path // from each site to each, once they are needed
	alike bool     // all links have one delay

	// Scratch space of explore:
	best, found []path
	keys        []int64
	open        heap.Heap
}

type link struct {
	to    int
	delay int64
}

// path is the quickest from some site to another, and among equals that with the fewest hops.
type path struct {
	site, hops int32
	delay      int64
}

// reach is the sites to which a message with some time to live spreads.
type reach struct {
	paths    []path // from the nearest
	farthest int64
	flood    int64 // the messages if each site that may passes it to all its other neighbours
	whole    bool
}

// newOverlay keeps the quickest of the links between two sites.
func newOverlay(sites int, links []federation.Link) overlay {
	o := overlay{
		links: make([][]link, sites), paths: make([][]path, sites),
		alike: !slices.ContainsFunc(links, func(l federation.Link) bool { return l.Delay != links[0].Delay }),
		best:  make([]path, sites), found: make([]path, sites), keys: make([]int64, sites), open: make(heap.Heap, sites),
	}
	positions := map[[2]int]int{}
	for _, l := range links {
		for _, ends := range [][2]int{{l.From, l.To}, {l.To, l.From}} {
			from, delay := ends[0], l.Delay.Round(time.Millisecond).Milliseconds()
			if position, known := positions[ends]; known {
				o.links[from][position].delay = min(o.links[from][position].delay, delay)
			} else if l.From != l.To {
				positions[ends], o.links[from] = len(o.links[from]), append(o.links[from], link{ends[1], delay})
			}
		}
	}
	return o
}

func (o *overlay) pathsFrom(from int) []path {
	if o.paths[from] == nil {
		o.paths[from] = make([]path, len(o.links))
		for _, each := range o.explore(from, len(o.links)) {
			o.paths[from][each.site] = each
		}
	}
	return o.paths[from]
}

// between is the quickest path between two sites. Links work both ways, so the paths from either serve.
func (o *overlay) between(from, to int) path {
	switch {
	case from == to:
		return path{}
	case o.paths[from] == nil && o.paths[to] != nil:
		return o.paths[to][from]
	}
	return o.pathsFrom(from)[to]
}

// explore is Dijkstra's search, in which a path ends after so many hops. Like a flood, it goes on only from the first
// path to reach a site. Where all links are alike, paths are found in order and need no heap.
// The result, from the nearest, is valid until the next call.
func (o *overlay) explore(from, mostHops int) []path {
	const hopBits = 11 // hold batch.MaxClusters
	best, keys, found := o.best, o.keys, o.found[:0]
	for site := range keys {
		keys[site] = math.MaxInt64
	}
	best[from], keys[from] = path{site: int32(from)}, 0
	for open := append(o.open[:0], heap.Entry{Item: int32(from)}); len(open) > 0; {
		e := open[0]
		if o.alike {
			open = open[1:]
		} else {
			open.Pop()
		}
		if e.Key > keys[e.Item] {
			continue
		}
		p := best[e.Item]
		found = append(found, p)
		for i := 0; i < len(o.links[p.site]) && int(p.hops) < mostHops; i++ {
			l := o.links[p.site][i]
			next := path{int32(l.to), p.hops + 1, p.delay + l.delay}
			if key := next.delay<<hopBits | int64(next.hops); key < keys[l.to] {
				best[l.to], keys[l.to] = next, key
				if o.alike {
					open = append(open, heap.Entry{Key: key, Item: next.site})
				} else {
					open.Push(key, next.site)
				}
			}
		}
	}
	return found
}

func (o *overlay) reachFrom(from, ttl int) reach {
	r := reach{paths: slices.Clone(o.explore(from, ttl)), flood: 1}
	for _, each := range r.paths {
		if int(each.hops) < ttl {
			r.flood += int64(len(o.links[each.site]) - 1)
		}
	}
	r.farthest, r.whole = r.paths[len(r.paths)-1].delay, len(r.paths) == len(o.links)
	return r
}
