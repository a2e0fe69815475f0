// Package broker finds a site for each job where nobody knows all the sites, or where jobs must pay. A job enters at its
// user's home, and what decides its site knows only what messages have told it. Messages take the time of their links.
//
// Each mechanism has a file. Package policy puts a queue policy on each site, and drives the mechanism.
package broker

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/federation"
)

// Options steer a mechanism. The zero value is a good default.
type Options struct {
	federation.Terms
	// Delay is that of each link in the graph that is drawn if the terms have none. 0 is DefaultDelay, and NoDelay none.
	Delay time.Duration
	// TTL is the most hops of a first request, or of news. 0 is 16 for forward, and otherwise 4.
	TTL int
	// Hop, Reach and Auction are one of Hops, Reaches and Auctions. "" is the first.
	Hop, Reach, Auction string
}

// Values of the options.
const (
	DefaultDelay = 100 * time.Millisecond
	NoDelay      = -1
	MaxTTL       = 1 << 16
)

// Names lists the mechanisms.
func Names() []string {
	return []string{"forward", "routed", "gossip", "flood", "volunteer", "auction", "market"}
}

// Job is what a mechanism knows of a job.
type Job struct {
	ID                    int32 // counts submissions from 0
	Estimate, Procs, User int32
}

// mechanism is one way to find sites.
type mechanism interface {
	// find starts at the job's home, and ends in a call of Federation's deliver, arrive, retry or reject.
	find(r attempt)
	// changed is called at a site when it has left or joined, or has so many more processors to offer.
	changed(site int, freed int32)
}

// attempt is one try at placing a job.
type attempt struct {
	Job
	home  int
	tries int // that have failed
}

type delivery struct {
	attempt
	site int
}

// Placement is a job that has reached a site or, if Site is Rejected, that its user cannot pay for.
type Placement struct {
	Job  int32
	Site int
}

// Rejected is the site of a job that will not run.
const Rejected = -1

// Federation is the sites, and the messages between them, in one replay. At each instant, its driver calls Finish for the
// jobs that end and Submit for those that arrive, and then Run.
type Federation struct {
	Traffic federation.Traffic

	options   Options
	clusters  batch.Clusters
	mechanism mechanism
	overlay
	clock
	deliveries       *mailbox[delivery]
	random           engine.Random
	loads            []Load
	absences         []int // that each site is in
	widest           int32 // of the sites that have not left for good
	gone             []bool
	cashier          *cashier // nil if jobs do not pay
	arrivals         []Job
	placed, returned []Placement
	departed         []int
	err              error
}

// New returns a federation under one of the mechanisms in Names. The seed draws the graph and any random hops.
func New(name string, clusters batch.Clusters, options Options, seed uint64) (*Federation, error) {
	err := cmp.Or(clusters.Validate(), oneOf("broker", &name, Names()),
		oneOf("hop", &options.Hop, Hops()), oneOf("reach", &options.Reach, Reaches()), oneOf("auction", &options.Auction, Auctions()))
	if options.TTL < 0 || options.TTL > MaxTTL || options.Delay < NoDelay || options.Delay > federation.MaxDelay {
		err = fmt.Errorf("give a TTL up to %d and a delay up to %v", MaxTTL, federation.MaxDelay)
	}
	if err == nil {
		err = options.Validate(clusters)
	}
	if err != nil {
		return nil, err
	}
	n := len(clusters)
	f := &Federation{
		options: options, clusters: clusters, random: engine.NewRandom(seed, 1), widest: clusters.Widest(),
		absences: make([]int, n), gone: make([]bool, n), now: -second * batch.MaxTime,
	}
	if options.Links == nil {
		options.Links = Sparse(n, max(0, cmp.Or(options.Delay, DefaultDelay)), seed)
	}
	f.overlay = newOverlay(n, options.Links)
	for _, c := range clusters {
		f.loads = append(f.loads, Idle(c))
	}
	f.deliveries = newMailbox(&f.clock, func(d delivery) { f.arrive(d.attempt, d.site) })
	f.mechanism = f.newMechanism(name)
	for _, a := range options.Absences {
		f.at(a.Leave*second, func() { f.leave(a.Site, a.Join == federation.Forever) })
		if a.Join != federation.Forever {
			f.at(a.Join*second, func() { f.join(a.Site) })
		}
	}
	return f, nil
}

func oneOf(what string, choice *string, choices []string) error {
	*choice = cmp.Or(*choice, choices[0])
	if !slices.Contains(choices, *choice) {
		return fmt.Errorf("unknown %s %q; choose from %s", what, *choice, strings.Join(choices, ", "))
	}
	return nil
}

func (f *Federation) newMechanism(name string) mechanism {
	switch name {
	case "forward":
		return newForward(f)
	case "routed":
		return newRouted(f)
	case "gossip":
		return newGossip(f)
	case "flood":
		return newFlood(f)
	case "volunteer":
		return newVolunteer(f)
	case "auction":
		return newAuction(f)
	}
	return newMarket(f)
}

// Accounts is nil unless jobs pay.
func (f *Federation) Accounts() *federation.Accounts {
	if f.cashier == nil {
		return nil
	}
	return &f.cashier.Accounts
}

// Submit takes a job that is no wider than the widest cluster. It enters with the next Run.
func (f *Federation) Submit(job Job) {
	f.cashier.open(job)
	f.arrivals = append(f.arrivals, job)
}

// Finish tells of a job that has ended now, after running for some seconds.
func (f *Federation) Finish(now int64, job Job, site int, ran int64) {
	f.runUntil(now*second - 1)
	f.now = now * second
	f.cashier.settle(job, site, ran)
	f.count(site, job, -1)
}

// Recall takes back a job that still waits at a site that has left. Call Run again afterwards.
func (f *Federation) Recall(job Job, site int) {
	f.cashier.settle(job, site, 0)
	f.count(site, job, -1)
	f.send(site, f.options.Home(job.User, len(f.clusters)), func() { f.enter(job, 0) })
}

// Run delivers the messages that are due by now. It returns the jobs that have reached a site since the last call, and
// the sites that have left. Both are valid until the next call. It fails if a job can never run.
func (f *Federation) Run(now int64) (placed []Placement, departed []int, err error) {
	f.runUntil(now * second)
	for _, job := range f.arrivals {
		f.enter(job, 0)
	}
	placed, departed = f.placed, slices.DeleteFunc(f.departed, func(site int) bool { return !f.Away(site) })
	f.arrivals, f.placed, f.returned, f.departed = f.arrivals[:0], f.returned[:0], placed, nil
	return placed, departed, f.err
}

// Next is the time at which Run is next needed, if there is one.
func (f *Federation) Next() (time int64, due bool) {
	if len(f.events) == 0 {
		return 0, false
	}
	return int64(math.Ceil(float64(f.events[0].Key) / second)), true
}

func (f *Federation) enter(job Job, tries int) {
	if f.mayRun(job) {
		f.mechanism.find(attempt{job, f.options.Home(job.User, len(f.clusters)), tries})
	}
}

func (f *Federation) mayRun(job Job) bool {
	if job.Procs > f.widest {
		f.err = cmp.Or(f.err, fmt.Errorf("a job needs %d processors, and every site that has so many has left for good; let one join again", job.Procs))
	}
	return f.err == nil
}

// ttl doubles with each try, so that a request in the end reaches every site.
func (f *Federation) ttl(r attempt, otherwise int) int {
	const mostDoublings = 16 // keeps the shift from overflowing
	return min(MaxTTL, cmp.Or(f.options.TTL, otherwise)<<min(r.tries, mostDoublings))
}

// retry starts a request again after a pause, which doubles from a second to about 17 minutes.
func (f *Federation) retry(r attempt) {
	const mostDoublings = 10 // more send fewer messages in vain, and find new room later
	f.Traffic.Failed++
	f.after(second<<min(r.tries, mostDoublings), func() { f.enter(r.Job, r.tries+1) })
}

// send carries a job along the quickest path.
func (f *Federation) send(from, to int, then func()) { f.after(f.carry(from, to, 1), then) }

// carry counts a message with so many jobs, and returns its delay.
func (f *Federation) carry(from, to int, jobs int64) int64 {
	p := f.between(from, to)
	f.Traffic.Messages += int64(p.hops)
	f.Traffic.Hops += jobs * int64(p.hops)
	return p.delay
}

// deliver sends a job to the site that was chosen for it, and returns the delay.
func (f *Federation) deliver(r attempt, from, site int) int64 {
	delay := f.carry(from, site, 1)
	f.deliveries.post(delay, delivery{r, site})
	return delay
}

// arrive puts a job in a site's queue. If the site has left meanwhile, the job goes home and is tried again.
func (f *Federation) arrive(r attempt, site int) {
	if f.Away(site) {
		f.cashier.settle(r.Job, site, 0)
		f.mechanism.changed(site, r.Procs)
		f.send(site, r.home, func() { f.retry(r) })
		return
	}
	f.placed = append(f.placed, Placement{r.ID, site})
	f.count(site, r.Job, 1)
}

func (f *Federation) reject(r attempt) { f.placed = append(f.placed, Placement{r.ID, Rejected}) }

func (f *Federation) count(site int, job Job, sign int64) {
	f.loads[site].Add(f.clusters[site], job, sign)
	f.mechanism.changed(site, max(0, -int32(sign)*job.Procs))
}

// Away reports whether a site has left, and not joined again.
func (f *Federation) Away(site int) bool { return f.absences[site] > 0 }

// load is what a site would say of itself now.
func (f *Federation) load(site int) Load {
	if f.Away(site) {
		return absent
	}
	return f.loads[site]
}

func (f *Federation) leave(site int, forGood bool) {
	f.absences[site]++
	f.departed, f.gone[site], f.widest = append(f.departed, site), f.gone[site] || forGood, 0
	for i, c := range f.clusters {
		if !f.gone[i] {
			f.widest = max(f.widest, c.Procs)
		}
	}
	f.mechanism.changed(site, 0)
}

func (f *Federation) join(site int) {
	f.absences[site]--
	f.mechanism.changed(site, 0)
}
