package broker

import (
	"cmp"

	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/kernel/queue"
)

// hub is the site of the broker that volunteers ask, and of a market's facilitator.
const hub = 0

// exchange holds jobs at the hub until some site has offered enough free processors. The oldest that fits goes first.
type exchange struct {
	*Federation
	offered     []int32 // by each site and not yet used
	open        []int32 // the same, but -1 while the hub takes the site to be absent
	told, heard []int   // how often each site has said that it has left or joined, and the most that the hub has heard
	waiting     queue.Queue
	held        map[int32]attempt
	requests    *mailbox[attempt]
	notices     *mailbox[notice]
	// arrival is called with each job that reaches the hub, sale with each that is to go to a site, and surplus with a site
	// whose offer no job takes.
	arrival func(r attempt)
	sale    func(r attempt, site int)
	surplus func(site int)
}

// notice tells the hub of a site's freed processors, and how often it has left or joined.
type notice struct {
	site, told int
	freed      int32
}

func newExchange(f *Federation) *exchange {
	e := &exchange{Federation: f, held: map[int32]attempt{}, surplus: func(int) {}}
	for _, c := range f.clusters {
		e.offered, e.open = append(e.offered, c.Procs), append(e.open, c.Procs)
	}
	e.told, e.heard, e.sale = make([]int, len(f.clusters)), make([]int, len(f.clusters)), e.dispatch
	e.requests, e.notices = newMailbox(&f.clock, func(r attempt) { e.arrival(r) }), newMailbox(&f.clock, e.hear)
	f.pathsFrom(hub) // which then serve every message
	return e
}

func (e *exchange) find(r attempt) { e.requests.post(e.carry(r.home, hub, 1), r) }

func (e *exchange) hold(r attempt) {
	e.mayRun(r.Job)
	e.held[r.ID] = r
	e.waiting.Insert(queue.Entry{Job: r.ID, Procs: r.Procs})
}

func (e *exchange) dispatch(r attempt, site int) {
	e.offered[site], e.open[site] = e.offered[site]-r.Procs, e.open[site]-r.Procs
	e.deliver(r, hub, site)
}

func (e *exchange) changed(site int, freed int32) {
	if e.gone[site] && freed == 0 {
		e.checkHeld()
	}
	if e.Away(site) != (e.told[site]%2 == 1) {
		e.told[site]++
	} else if freed == 0 {
		return
	}
	e.notices.post(e.carry(site, hub, 0), notice{site, e.told[site], freed})
}

func (e *exchange) hear(n notice) {
	site := n.site
	e.offered[site], e.heard[site] = e.offered[site]+n.freed, max(e.heard[site], n.told)
	e.open[site] = e.offered[site]
	if e.heard[site]%2 == 1 {
		e.open[site] = -1
		return
	}
	for at, found := e.firstFit(site); found; at, found = e.firstFit(site) {
		r := e.held[e.waiting.At(at).Job]
		delete(e.held, r.ID)
		e.waiting.Remove(at)
		e.sale(r, site)
	}
	e.surplus(site)
}

func (e *exchange) firstFit(site int) (queue.Position, bool) {
	return e.waiting.FirstFit(queue.Position{}, queue.Hole{Narrow: max(0, e.open[site])})
}

// checkHeld fails the replay if a job waits for a site that has left for good.
func (e *exchange) checkHeld() {
	var widest Job
	for _, r := range e.held {
		widest.Procs = max(widest.Procs, r.Procs)
	}
	e.mayRun(widest)
}

// newVolunteer returns an exchange that gives a new job to the fastest site that has asked for so much work.
func newVolunteer(f *Federation) *exchange {
	e := newExchange(f)
	fastest := loads.Ranked(len(f.clusters), func(a, b int32) int { return cmp.Compare(f.clusters[b].Speed, f.clusters[a].Speed) })
	e.arrival = func(r attempt) {
		for _, site := range fastest {
			if r.Procs <= e.open[site] {
				e.dispatch(r, int(site))
				return
			}
		}
		e.hold(r)
	}
	return e
}
