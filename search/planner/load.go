package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
)

// DefaultHalfLife is the fair-share half-life of a snapshot that has usage or shares, unless the options give one.
const DefaultHalfLife = 7 * 24 * 3600

// Result is a plan and the search that improved it.
type Result struct {
	batch.Plan
	search.Result
}

// Solve plans a snapshot and improves the plan within the budget of the options.
// If ctx is done while more than 10,000 jobs have no gap yet, it returns its error.
func Solve(ctx context.Context, s *batch.Snapshot, options Options) (Result, error) {
	began := time.Now()
	l, err := load(ctx, s, options)
	if err != nil {
		return Result{}, err
	}
	budget := options.Search.Budget
	if budget.Time > 0 {
		budget.Time = max(1, budget.Time-time.Since(began))
	}
	r := Result{batch.Plan{Jobs: []Booking{}, Unplaceable: l.unplaceable, Broken: []string{}, Warnings: l.warnings}, l.Optimize(ctx, budget)}
	for _, b := range l.Plan() {
		if b.Start == batch.Never {
			r.Unplaceable = append(r.Unplaceable, l.unplanned(b))
		} else {
			r.Jobs = append(r.Jobs, b)
		}
		if b.Start > b.Promise {
			r.Broken = append(r.Broken, b.ID)
		}
	}
	return r, nil
}

func (p *Planner) unplanned(b Booking) batch.Unplaceable {
	u, j := batch.Unplaceable{ID: b.ID}, &p.jobs[p.slots[b.ID]]
	switch {
	case b.Reason == batch.ForDownNodes:
		u.Reason = "it, or a job that it depends on, needs nodes that are down"
	case p.readyAt(j) == batch.Never:
		u.Reason = "it depends on a job that is not planned"
	case p.fleet.Holds(j.Demand):
		u.Reason = beyondHorizon
	case b.Reason == batch.ForLimit:
		u.Reason = p.fleet.OverLimit(j.Demand)
	case j.waitsForNodes:
		u.Reason = "it waits for nodes that could run it"
	default:
		u.Reason = misfit(j)
	}
	if b.Promise != batch.NoPromise {
		u.Promise = &b.Promise
	}
	return u
}

// Load returns a planner in the state of a snapshot, and the queued jobs that can never run. Warnings tells of what else was untidy.
// Jobs keep the start, nodes and promise that the snapshot gives them where they can. The rest then take their gaps
// by tier, by priority, and then in order of submission.
func Load(s *batch.Snapshot, options Options) (*Planner, []batch.Unplaceable, error) {
	l, err := load(context.Background(), s, options)
	if err != nil {
		return nil, nil, err
	}
	return l.Planner, l.unplaceable, nil
}

// Warnings are what Load, or the last call that loaded the plan again, found untidy, and how it took that.
func (p *Planner) Warnings() []batch.Warning { return slices.Clone(p.warnings) }

// loader puts a snapshot into an empty planner.
type loader struct {
	*Planner
	resuming     bool // the snapshot is a planner's own, so a job that fits nowhere waits
	preemptors   []string
	unplaceable  []batch.Unplaceable
	reservations map[string]bool
	left         map[string]bool  // queued jobs that are not in the plan
	absent       map[string]int64 // running jobs that hold nothing here, with their ends
}

func load(ctx context.Context, s *batch.Snapshot, options Options) (*loader, error) {
	if len(s.Usage)+len(s.Shares) > 0 {
		options.HalfLife = cmp.Or(options.HalfLife, DefaultHalfLife)
	}
	if len(s.Nodes) == 0 {
		return nil, errNodeCount(0)
	}
	p, err := newPlanner(s.Nodes, s.Limits, s.Now, options)
	if err != nil {
		return nil, err
	}
	l := &loader{Planner: p}
	return l, l.load(ctx, s)
}

func (l *loader) load(ctx context.Context, s *batch.Snapshot) error {
	l.unplaceable, l.left, l.absent = []batch.Unplaceable{}, map[string]bool{}, map[string]int64{}
	l.reservations = map[string]bool{"": true}
	// A job without a limit must outlast the promises that are yet to be loaded.
	for i := range s.Queue {
		if promise := s.Queue[i].Promise; promise != nil && inRange(*promise) {
			l.promises.add(*promise)
		}
	}
	foreseen := l.promises.count
	if err := l.loadMachine(s); err != nil {
		return err
	}
	order, err := l.queueOrder(s.Queue)
	if err != nil {
		return err
	}
	fresh, err := l.admitAll(order)
	if err != nil {
		return err
	}
	l.promises.count -= foreseen
	for _, id := range l.preemptors {
		if slot, waits := l.slots[id]; waits {
			l.setRank(&l.jobs[slot], preemptor)
		}
	}
	return l.bookAllLoaded(ctx, fresh)
}

func (l *loader) warn(item, cause string) {
	l.warnings = append(l.warnings, batch.Warning{Item: item, Cause: cause})
}

func (l *loader) loadMachine(s *batch.Snapshot) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.Usage)), slices.Sorted(maps.Keys(s.Shares))) {
		shares, given := s.Shares[name]
		if !given {
			shares = 1
		}
		if err := l.SetUser(name, shares, s.Usage[name]); err != nil {
			return err
		}
	}
	for _, limit := range s.Limits {
		l.known(fmt.Sprintf("limit %q", limit.Name), limit.Resources)
		l.known(fmt.Sprintf("limit %q", limit.Name), limit.Guaranteed)
	}
	for _, r := range s.Running {
		if err := l.loadRunning(r); err != nil {
			return err
		}
	}
	for _, r := range s.Reservations {
		everywhere := len(r.Nodes) == 0
		l.known(reservationItem(&r), r.PerNode)
		l.reservations[r.Name] = true
		r.Nodes = l.present(reservationItem(&r), r.Nodes)
		if len(r.Nodes) == 0 && !everywhere {
			continue
		}
		if err := l.reserve(r); err != nil {
			return err
		}
	}
	for _, name := range l.present("down", s.Down) {
		if err := l.NodeDown(name); err != nil {
			return err
		}
	}
	if !l.resuming { // a live caller may have yet to report the ends of this instant
		l.extendOverruns(l.fleet.Now)
	}
	return nil
}

// present leaves out the nodes that have gone.
func (l *loader) present(item string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, known := l.fleet.Numbers[name]
		if !known {
			l.warn(item, fmt.Sprintf("there is no node %q, so it is left out", name))
		}
		return !known
	})
}

// known leaves out the resources that no node has.
func (l *loader) known(item string, amounts batch.Resources) batch.Resources {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if amounts[name] > 0 && !slices.Contains(l.fleet.Kinds(), name) {
			l.warn(item, fmt.Sprintf("no node has the resource %q, so it is left out", name))
			amounts = maps.Clone(amounts)
			delete(amounts, name)
		}
	}
	return amounts
}

// loadRunning takes in what is known here of a running job, even if its nodes lack the room.
func (l *loader) loadRunning(r batch.Running) error {
	item, names := fmt.Sprintf("job %q", r.ID), r.Nodes
	r.Nodes = l.present(item, names)
	if len(r.Nodes) < len(names) && len(r.Shares) == len(names) {
		shares := r.Shares
		r.Shares = nil
		for _, name := range r.Nodes {
			r.Shares = append(r.Shares, shares[slices.Index(names, name)])
		}
	}
	r.PerNode = l.known(item, r.PerNode)
	r.Limits = slices.DeleteFunc(slices.Clone(r.Limits), func(name string) bool {
		if !l.fleet.HasLimit(name) {
			l.warn(item, fmt.Sprintf("there is no limit %q, so it is left out", name))
		}
		return !l.fleet.HasLimit(name)
	})
	nothing := errors.Is((&batch.Request{PerNode: r.PerNode, Exclusive: r.Exclusive}).Validate(), batch.ErrAsksNothing)
	if len(r.Nodes) == 0 && len(names) > 0 || nothing {
		l.warn(item, "it holds nothing here, so only the jobs that depend on it wait for it")
		l.absent[r.ID] = r.End
		return nil
	}
	return l.adopt(&r, func(node string) error {
		l.warn(item, fmt.Sprintf("it does not fit beside the other running jobs on node %q, which takes no job that lacks room", node))
		return nil
	})
}
