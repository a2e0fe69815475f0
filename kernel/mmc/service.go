package mmc

import (
	"fmt"
	"math"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/sites"
)

// Desk is a queue whose arrivals may give up: Erlang A. Each waits for an exponential time with the mean Patience.
// If that is 0, nobody gives up.
type Desk struct {
	Queue
	Patience float64
}

// Service describes a desk in its steady state. Its waits are those of all arrivals, until they are served or give up, and
// its ErlangC is the share that wait at all.
type Service struct {
	Metrics
	Abandoned float64 `json:"abandoned"` // the share that give up
	patience  float64
	offered   offeredWait
	total     float64 // of the offered waits' weights
}

// Validate refuses values that are out of range. It allows an overload.
func (d Desk) Validate() error {
	if d.Patience != 0 && !(d.Patience >= 1/sites.MaxAmount && d.Patience <= sites.MaxAmount) {
		return fmt.Errorf("the patience is %v; give a time from %v to %v", d.Patience, 1/sites.MaxAmount, sites.MaxAmount)
	}
	return d.Queue.Validate()
}

// Solve describes the desk. It fails on an overload only if nobody gives up.
func (d Desk) Solve() (Service, error) {
	if err := d.Validate(); err != nil {
		return Service{}, err
	}
	if d.Patience == 0 || d.ArrivalRate == 0 {
		m, err := d.Queue.Solve()
		return Service{Metrics: m}, err
	}
	o := newOfferedWait(d.Queue, d.Patience)
	served, lost := o.integrate(0, math.Inf(1))
	s := Service{patience: d.Patience, offered: o, total: o.idle + served + lost}
	s.Abandoned = lost / s.total
	answered := 1 - s.Abandoned
	if s.Abandoned > 0.5 {
		answered = (o.idle + served) / s.total
	}
	s.ErlangB, s.ErlangC, s.MeanWait = 1/d.inverseB(), (served+lost)/s.total, s.Abandoned*d.Patience
	s.MeanSojourn, s.Utilization = s.MeanWait+answered/d.ServiceRate, min(1, answered*d.ArrivalRate/(float64(d.Servers)*d.ServiceRate))
	return s, nil
}

// Level is the share of all arrivals whose service begins within a time. Those who give up count against it.
func (s Service) Level(within float64) float64 {
	switch {
	case s.patience == 0:
		return 1 - s.ErlangC*math.Exp(-s.drain*within)
	case math.IsInf(s.total, 1):
		return 1
	}
	served, _ := s.offered.integrate(0, within/s.patience)
	return min(1, (s.offered.idle+served)/s.total)
}

// WaitQuantile is the wait that the given share of the arrivals, from 0 to below 1, does not pass.
func (s Service) WaitQuantile(fraction float64) float64 {
	const mostSteps, tolerance = 200, 1e-14 // the second is relative, and a little above rounding
	const retreat = 16                      // a step that leaves the bracket goes to this part of it instead
	if s.patience == 0 {
		return s.Metrics.WaitQuantile(fraction)
	}
	if s.ErlangC <= 1-fraction {
		return 0
	}
	// The logarithm of the share that still wait is concave, so Newton's steps from above never overshoot.
	u := -math.Log1p(-fraction)
	for low, high, step := 0.0, u, 0; step < mostSteps; step++ {
		served, lost := s.offered.integrate(u, math.Inf(1))
		miss := math.Log((served+lost)/s.total) - u - math.Log1p(-fraction)
		if miss > 0 {
			low = u
		} else {
			high = u
		}
		next := u + miss/(1+math.Exp(s.offered.exponent(u-s.offered.mode))/(served+lost))
		if !(next >= low && next <= high) { // so far out that nobody is left
			next = low + (high-low)/retreat
		}
		if math.Abs(next-u) <= tolerance*u {
			break
		}
		u = next
	}
	return u * s.patience
}

// Goal is what a desk is staffed for: a Target, where a share's wait means its Level, and the greatest share that may give
// up. Either may be left at 0.
type Goal struct {
	Target
	Abandoned float64
}

func (g Goal) validate(d Desk) error {
	switch {
	case !(g.Abandoned >= 0 && g.Abandoned < 1):
		return fmt.Errorf("a share of %v may give up; give one between 0 and 1", g.Abandoned)
	case g.Abandoned > 0 && d.Patience == 0:
		return fmt.Errorf("a share of %v may give up, but nobody does; give a patience", g.Abandoned)
	case g.Abandoned > 0 && g.Target == Target{}:
	case !(g.Share >= 0 && g.Share < 1 && (g.Wait > 0 || g.Wait == 0 && g.Share > 0)):
		return fmt.Errorf("no number of servers meets a target of %v; give a positive wait, and any percentile below 100", g.Wait)
	}
	d.Servers = 1
	return d.Validate()
}

func (g Goal) isMet(d Desk) bool {
	if d.Patience == 0 && !sites.IsStable(d.ArrivalRate, float64(d.Servers)*d.ServiceRate) {
		return false
	}
	s, _ := d.Solve() // it is valid
	switch {
	case g.Abandoned > 0 && s.Abandoned > g.Abandoned:
		return false
	case g.Share > 0:
		return s.Level(g.Wait) >= g.Share
	}
	return g.Wait == 0 || s.MeanWait <= g.Wait
}

// Staff returns the fewest servers with which the desk meets a goal. Its own Servers do not matter.
func (d Desk) Staff(goal Goal) (int, error) {
	if err := goal.validate(d); err != nil {
		return 0, err
	}
	meets := func(servers int) bool {
		d.Servers = servers
		return goal.isMet(d)
	}
	// The answer is seldom more than a few square roots above the load.
	load := min(d.ArrivalRate/d.ServiceRate, sites.MaxServers)
	low, high := 0, int(min(sites.MaxServers, 1+load+2*math.Sqrt(load)))
	for !meets(high) {
		if high == sites.MaxServers {
			return 0, fmt.Errorf("the target needs more than %d servers; relax it, or check the rates", sites.MaxServers)
		}
		low, high = high, min(sites.MaxServers, 2*high)
	}
	return low + 1 + sort.Search(high-low-1, func(i int) bool { return meets(low + 1 + i) }), nil
}

// Staffing is a desk's servers, and its service with them. The level and the wait are those at a Target.
type Staffing struct {
	Servers int `json:"servers"`
	Service
	Level          float64 `json:"-"`
	PercentileWait float64 `json:"percentile_wait"`
}

// DeskError is a fault of one of several desks.
type DeskError struct {
	Desk int
	Err  error
}

func (e *DeskError) Error() string { return fmt.Sprintf("desk %d: %v", e.Desk, e.Err) }

func (e *DeskError) Unwrap() error { return e.Err }

// StaffAll describes desks, such as the intervals of a day, each in its own steady state. Those with 0 servers are first
// staffed for the goal, and need none if nothing arrives. An error is the *DeskError of the first that fails.
func StaffAll(desks []Desk, goal Goal, reported Target, tuning cpu.Tuning) ([]Staffing, error) {
	const nanosecondsEach = 20_000 // of a small desk; one of 500 servers with a patience takes 20 times as long
	staffed, errs := make([]Staffing, len(desks)), make([]error, len(desks))
	var group errgroup.Group
	shards := tuning.Shards(len(desks), nanosecondsEach)
	for shard := range shards {
		group.Go(func() error {
			for i := shard; i < len(desks); i += shards {
				staffed[i], errs[i] = desks[i].describe(goal, reported)
			}
			return nil
		})
	}
	_ = group.Wait() // the errors are kept in order
	for i, err := range errs {
		if err != nil {
			return nil, &DeskError{i, err}
		}
	}
	return staffed, nil
}

func (d Desk) describe(goal Goal, reported Target) (s Staffing, err error) {
	s.Servers = d.Servers
	if d.Servers == 0 {
		d.Servers, err = d.Staff(goal)
	}
	if err == nil {
		s.Service, err = d.Solve()
	}
	if d.ArrivalRate > 0 {
		s.Servers = d.Servers
	}
	if err == nil {
		s.Level, s.PercentileWait = s.Service.Level(reported.Wait), s.WaitQuantile(reported.Share)
	}
	return s, err
}
