package policy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/broker"
	"github.com/gridsched/gridsched/search/router"
)

// DefaultBroker starts each job where it can start first.
const DefaultBroker = "earliest"

// Brokers lists the ways to choose a job's cluster.
func Brokers() []string {
	return append([]string{DefaultBroker, "least-wait", "fastest", "mmc", "swift", "do-as"}, broker.Names()...)
}

// chooser is a broker that sees all the clusters. Like a policy, it learns a job's run time only when the job ends.
type chooser struct {
	choose        func(branches []localCluster, job Job) *localCluster
	learn         func(at *localCluster, job Job, ran, end int64)
	shortestFirst bool // among the jobs of one instant
	moves         bool // waiting jobs go to clusters that fall idle
}

func newChooser(name string, clusters int, tuning cpu.Tuning) (chooser, error) {
	b := chooser{learn: func(*localCluster, Job, int64, int64) {}}
	switch name {
	case DefaultBroker, "least-wait":
		b.choose = cheapest((*localCluster).expectedWait, free)
	case "fastest":
		b.choose = cheapest(free, free)
	case "swift":
		b.choose, b.shortestFirst = cheapest((*localCluster).expectedWait, func(at *localCluster, job Job) float64 { return float64(at.Duration(job.Estimate)) }), true
	case "mmc":
		model := &queueModel{tuning: tuning}
		b.choose, b.learn = (&splitter{weigh: model.weigh, note: model.note}).choose, model.learn
	case "do-as":
		fits := make(throughputs, clusters)
		b.choose, b.learn, b.moves = (&splitter{weigh: fits.weigh, note: func(Job, int64) {}}).choose, fits.learn, true
	default:
		return b, fmt.Errorf("unknown broker %q; choose from %s", name, strings.Join(Brokers(), ", "))
	}
	return b, nil
}

// cheapest chooses the cluster that is wide enough and has the least sum of two costs, and among equals the fastest.
// The second cost must be no less on a slower cluster, so that the search can end where it alone is too much.
func cheapest(wait, run func(*localCluster, Job) float64) func([]localCluster, Job) *localCluster {
	var order []int32
	return func(branches []localCluster, job Job) (best *localCluster) {
		if order == nil {
			order = fastestFirst(branches)
		}
		least, running, speed := math.Inf(1), 0.0, 0.0
		for _, i := range order {
			at := &branches[i]
			if at.Speed != speed {
				running, speed = run(at, job), at.Speed
			}
			if running >= least {
				break
			}
			if job.Procs > at.Procs {
				continue
			}
			if cost := wait(at, job) + running; cost < least {
				best, least = at, cost
			}
		}
		return best
	}
}

func free(*localCluster, Job) float64 { return 0 }

func fastestFirst(branches []localCluster) []int32 {
	return loads.Ranked(len(branches), func(a, b int32) int { return cmp.Compare(branches[b].Speed, branches[a].Speed) })
}

func (b *localCluster) expectedWait(job Job) float64 { return b.load.Wait(job.Procs, b.Procs) }

// splitter deals jobs out in proportion to weights, which it renews ever more seldom.
type splitter struct {
	weigh       func(branches []localCluster, weights []float64)
	note        func(job Job, now int64)
	weights     []float64
	allotments  []allotment // from the fastest cluster
	jobs, renew int
}

// allotment is what a cluster has been dealt since the weights were renewed.
type allotment struct {
	dealt, weight  float64
	procs, cluster int32
}

func (s *splitter) choose(branches []localCluster, job Job) *localCluster {
	s.note(job, branches[0].Now())
	if s.jobs == s.renew {
		s.reweigh(branches)
	}
	s.jobs++
	var to *allotment
	half, least := float64(job.Procs)/2, math.Inf(1)
	for i := range s.allotments {
		h := &s.allotments[i]
		if cost := (h.dealt + half) / h.weight; (cost < least || to == nil) && job.Procs <= h.procs {
			to, least = h, cost
		}
	}
	to.dealt += float64(job.Procs)
	return &branches[to.cluster]
}

func (s *splitter) reweigh(branches []localCluster) {
	if s.weights == nil {
		s.weights = make([]float64, len(branches))
		for _, i := range fastestFirst(branches) {
			s.allotments = append(s.allotments, allotment{procs: branches[i].Procs, cluster: i})
		}
	}
	for i, at := range branches {
		s.weights[i] = float64(at.Procs) * at.Speed
	}
	s.weigh(branches, s.weights)
	for i, h := range s.allotments {
		s.allotments[i].dealt, s.allotments[i].weight = 0, s.weights[h.cluster]
	}
	// These count the jobs between renewals. Fewer follow the load more closely, but a renewal takes time for each cluster.
	const firstPeriod, usualPeriod, periodForCluster = 16, 256, 2
	longest := max(usualPeriod, periodForCluster*len(branches))
	s.renew += min(longest, firstPeriod+s.jobs)
}

// queueModel sees a cluster as an M/M/c site, with a server for each job of the mean width that it can run at once.
type queueModel struct {
	tuning           cpu.Tuning
	first, last      int64   // submissions
	jobs, procs      float64 // that have been submitted
	ended, endedWork float64 // the processors of the jobs that have ended, and their processor-seconds at speed 1
}

func (q *queueModel) note(job Job, now int64) {
	if q.jobs == 0 {
		q.first = now
	}
	q.last, q.jobs, q.procs = now, q.jobs+1, q.procs+float64(job.Procs)
}

func (q *queueModel) learn(at *localCluster, job Job, ran, _ int64) {
	q.ended, q.endedWork = q.ended+float64(job.Procs), q.endedWork+float64(float64(job.Procs)*float64(ran)*at.Speed)
}

// weigh leaves the weights at the capacities until it has something to go by.
func (q *queueModel) weigh(branches []localCluster, weights []float64) {
	const mostLoad = 0.95
	if q.ended == 0 || q.last == q.first {
		return
	}
	var p sites.Problem
	var capacity float64
	for i, at := range branches {
		width := float64(at.Procs) * q.jobs / q.procs
		servers := max(1, math.Round(width))
		if p.Add(sites.Site{Servers: int(servers), ServiceRate: at.Speed * q.ended / q.endedWork * width / servers}) != nil {
			return
		}
		capacity += p.Capacity(i)
	}
	if split, err := router.Solve(context.Background(), &p, min(q.jobs/float64(q.last-q.first), mostLoad*capacity), q.tuning); err == nil {
		copy(weights, split.Share)
	}
}

// throughputs fit each cluster's completions to n(t) = r t - n½ by least squares.
type throughputs []struct{ n, meanTime, squares, products float64 }

func (t throughputs) learn(at *localCluster, _ Job, _, end int64) {
	f, time := &t[at.index], float64(end)
	f.n++
	gap := time - f.meanTime
	f.meanTime += gap / f.n
	meanCount := (f.n + 1) / 2
	f.squares, f.products = f.squares+float64(gap*(time-f.meanTime)), f.products+float64(gap*(f.n-meanCount))
}

// weigh gives each cluster its fitted r. One with too few completions gets the others' mean for its capacity.
func (t throughputs) weigh(_ []localCluster, weights []float64) {
	const enough = 8
	capacities := slices.Clone(weights)
	var rates, fitted float64
	for i, f := range t {
		weights[i] = 0
		if f.n >= enough && f.squares > 0 {
			weights[i] = f.products / f.squares
			rates, fitted = rates+weights[i], fitted+capacities[i]
		}
	}
	for i, capacity := range capacities {
		if weights[i] == 0 {
			weights[i] = capacity
			if fitted > 0 {
				weights[i] *= rates / fitted
			}
		}
	}
}
