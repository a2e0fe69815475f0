package broker

import (
	"math/bits"
	"slices"
)

// Hops lists the ways in which forward chooses a neighbour: at random, the one that last found room for a job of about
// this width, the one that has found room most often, or the second and failing that the third.
func Hops() []string { return []string{"random", "learned", "best", "hybrid"} }

// forward passes a job from neighbour to neighbour until one has room. When its time to live ends, it goes to the site
// with the least wait that it has met. The outcome goes back along its way, and the sites there learn from it.
type forward struct {
	*Federation
	learned [][widths]int // for each site, 1 + the position of a link, or 0
	found   [][]int64     // for each site and link
}

// widths is the number of powers of 2 that a job's processors may have.
const widths = 32

// walk is a request on its way.
type walk struct {
	attempt
	at, left int
	best     siteWait
	trail    []hop
	onward   func()
}

type hop struct{ site, link int }

func newForward(f *Federation) *forward {
	w := &forward{Federation: f, learned: make([][widths]int, len(f.links))}
	for _, links := range f.links {
		w.found = append(w.found, make([]int64, len(links)))
	}
	return w
}

func (*forward) changed(int, int32) {}

func (f *forward) find(r attempt) {
	const ttl = 16 // as many sites as a flood reaches in 2 hops
	if f.offerOf(r.home, r.Job).wait == 0 {
		f.arrive(r, r.home)
		return
	}
	w := &walk{attempt: r, at: r.home, left: f.ttl(r, ttl), best: noOffer, trail: make([]hop, 0, ttl)}
	w.onward = func() { f.visit(w) }
	f.visit(w)
}

func (f *forward) visit(w *walk) {
	if here := f.offerOf(w.at, w.Job); here.wait < w.best.wait {
		w.best = here
	}
	if w.best.wait > 0 && w.left > 0 && len(f.links[w.at]) > 0 {
		position := f.choose(w)
		l := f.links[w.at][position]
		w.trail, w.at, w.left = append(w.trail, hop{w.at, position}), l.to, w.left-1
		f.Traffic.Messages, f.Traffic.Hops = f.Traffic.Messages+1, f.Traffic.Hops+1
		f.after(l.delay, w.onward)
		return
	}
	if f.options.Hop != "random" {
		f.answer(w)
	}
	if w.best.site < 0 {
		f.send(w.at, w.home, func() { f.retry(w.attempt) })
	} else {
		f.deliver(w.attempt, w.at, w.best.site)
	}
}

// choose returns the position of a link. It shuns the sites just visited, and what was learned once a try has failed.
func (f *forward) choose(w *walk) int {
	const remembered = 16
	links, recent := f.links[w.at], w.trail[max(0, len(w.trail)-remembered):]
	isNew := func(position int) bool {
		return !slices.ContainsFunc(recent, func(s hop) bool { return s.site == links[position].to })
	}
	hop, learned := f.options.Hop, f.learned[w.at][bits.Len32(uint32(w.Procs))]-1
	if (hop == "learned" || hop == "hybrid") && w.tries == 0 && learned >= 0 && isNew(learned) {
		return learned
	}
	first := f.random.Below(len(links))
	chosen, most := first, int64(-1)
	for i := range links {
		position := (first + i) % len(links)
		if found := f.found[w.at][position]; found > most && isNew(position) {
			chosen, most = position, found
			if hop != "best" && hop != "hybrid" || w.tries > 0 {
				break
			}
		}
	}
	return chosen
}

// answer tells the sites on a walk's trail whether it found room. They learn it when it has reached the home.
func (f *forward) answer(w *walk) {
	var delay int64
	for _, s := range w.trail {
		delay += f.links[s.site][s.link].delay
	}
	f.Traffic.Messages += int64(len(w.trail))
	f.after(delay, func() {
		for _, s := range w.trail {
			learned, found := &f.learned[s.site][bits.Len32(uint32(w.Procs))], &f.found[s.site][s.link]
			if w.best.wait == 0 {
				*learned, *found = 1+s.link, *found+1
			} else { // or all jobs would keep going where there once was room
				*learned, *found = 0, *found/2
			}
		}
	})
}
