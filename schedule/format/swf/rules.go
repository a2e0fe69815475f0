package swf

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
)

// problem applies the trace rules: join parts, find the capacity, skip what cannot run, settle estimates, and sort.
func (t *trace) problem(options Options) (*batch.Problem, Notes, error) {
	var notes Notes
	order, err := t.joinParts(&notes)
	if err != nil {
		return nil, notes, err
	}
	p := &batch.Problem{Clusters: options.Clusters}
	if p.Clusters == nil {
		p.Clusters, err = t.capacity(order)
		if err != nil {
			return nil, notes, t.fault(0, err)
		}
	} else if err := p.Clusters.Validate(); err != nil {
		return nil, notes, err
	}
	if options.Nodes != nil {
		p.Placement = &batch.Placement{Nodes: options.Nodes}
	}
	order = t.runnable(order, p, &notes)
	if len(order) == 0 {
		return nil, notes, t.fault(0, fmt.Errorf(
			"no job can run: %d have no run time, %d no width, and %d are too large for %d processors or their nodes; check the columns and the capacity",
			notes.NoRunTime, notes.NoWidth, notes.TooWide, p.Clusters.Widest()))
	}
	var limit int32
	for _, i := range order {
		if r := t.at(i); r.estimate <= 0 {
			limit = max(limit, r.run)
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(t.at(a).submit, t.at(b).submit), int(a-b)) })

	ids := string(t.ids)
	p.Jobs.Grow(len(order))
	for _, i := range order {
		r := t.at(i)
		job := batch.Job{ID: ids[r.idStart:r.idEnd], Submit: r.submit, Run: r.run, Estimate: r.estimate, Procs: r.procs, User: r.user}
		if job.Estimate <= 0 {
			job.Estimate = limit
			notes.NoEstimate++
		} else if job.Run > job.Estimate {
			job.Run = job.Estimate
			notes.Cut++
		}
		if options.ExactEstimates {
			job.Estimate = job.Run
		} else if limit > 0 {
			p.Unlimited = append(p.Unlimited, r.estimate <= 0)
		}
		if p.Placement != nil {
			p.Placement.Demands = append(p.Placement.Demands, t.demands[i])
		}
		if t.origins != nil {
			p.OriginOf = append(p.OriginOf, t.origins[i])
		}
		if job.Submit == -1 {
			notes.NoSubmit++
		}
		p.Jobs.Append(job)
		if t.keepWaits {
			p.RecordedWait = append(p.RecordedWait, max(r.wait, 0))
		}
	}
	return p, notes, nil
}

func (t *trace) fault(record int32, err error) error { return format.At(int(t.at(record).line), err) }

// joinParts returns one record per job, in file order: its summary line, or else its first part with the others added.
func (t *trace) joinParts(notes *Notes) ([]int32, error) {
	order := make([]int32, t.count)
	for i := range order {
		order[i] = int32(i)
	}
	if t.rising {
		return order, nil
	}
	id := func(r *record) []byte { return t.ids[r.idStart:r.idEnd] }
	compare := func(a, b int32) int {
		if x, y := t.at(a), t.at(b); x.number != y.number {
			return cmp.Compare(x.number, y.number)
		}
		return slices.Compare(id(t.at(a)), id(t.at(b))) // 7.1 and 7.2 are two jobs
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(compare(a, b), int(a-b)) })
	jobs := order[:0]
	for _, i := range order {
		r := t.at(i)
		if r.part {
			notes.PartLines++
		}
		if len(jobs) == 0 || compare(jobs[len(jobs)-1], i) != 0 {
			jobs = append(jobs, i)
			continue
		}
		switch job := t.at(jobs[len(jobs)-1]); {
		case !job.part && !r.part:
			return nil, t.fault(i, fmt.Errorf("job %s is on line %d too; give each job its own number", id(r), job.line))
		case !r.part:
			jobs[len(jobs)-1] = i
		case job.part:
			job.run = int32(min(int64(max(job.run, 0))+int64(max(r.run, 0)), t.longest+1))
			job.procs, job.estimate = max(job.procs, r.procs), max(job.estimate, r.estimate)
		}
	}
	slices.Sort(jobs)
	for _, i := range jobs {
		if r := t.at(i); int64(r.run) > t.longest {
			return nil, t.fault(i, fmt.Errorf("the parts of job %s run for more than %d s; give times in seconds", id(r), t.longest))
		}
	}
	return jobs, nil
}

// capacity is MaxProcs, or else MaxNodes where nothing in the trace shows that a node has several processors.
func (t *trace) capacity(order []int32) (batch.Clusters, error) {
	if t.maxProcs > 0 {
		return batch.SingleCluster(t.maxProcs), nil
	}
	if t.maxNodes == 0 {
		return nil, fmt.Errorf("%w: no MaxProcs header gives it", ErrNoCapacity)
	}
	if peak := t.peakUse(order); peak > int64(t.maxNodes) {
		return nil, fmt.Errorf("%w: the trace has no MaxProcs header, and its jobs use %d processors on its %d nodes", ErrNoCapacity, peak, t.maxNodes)
	}
	return batch.SingleCluster(t.maxNodes), nil
}

// peakUse is the most processors that one job asks for, or that jobs held together as recorded.
func (t *trace) peakUse(order []int32) (peak int64) {
	type change struct{ time, procs int64 }
	var changes []change
	for _, i := range order {
		r := t.at(i)
		procs, start := int64(r.procs), r.submit+int64(r.wait)
		peak = max(peak, procs)
		if r.allocated > 0 {
			procs = int64(r.allocated)
		}
		if r.wait >= 0 && r.run > 0 && procs > 0 {
			changes = append(changes, change{start, procs}, change{start + int64(r.run), -procs})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.procs, b.procs)) })
	var used int64
	for _, c := range changes {
		used += c.procs
		peak = max(peak, used)
	}
	return peak
}

func (t *trace) runnable(order []int32, p *batch.Problem, notes *Notes) []int32 {
	type size struct {
		procs  int32
		demand batch.Demand
	}
	widest, fitting := p.Clusters.Widest(), map[size]bool{}
	fits := func(s size) bool {
		if _, known := fitting[s]; !known {
			fitting[s] = p.Placement.Fits(s.procs, s.demand)
		}
		return fitting[s]
	}
	fitsSomehow := func(procs int32, demand *batch.Demand) bool {
		if !fits(size{procs, *demand}) {
			demand.Nodes = 0 // it ran on nodes of unlike sizes, so it cannot be divided evenly
		}
		return fits(size{procs, *demand})
	}
	return slices.DeleteFunc(order, func(i int32) bool {
		switch r := t.at(i); {
		case r.run <= 0:
			notes.NoRunTime++
		case r.procs <= 0:
			notes.NoWidth++
		case r.procs > widest || p.Placement != nil && !fitsSomehow(r.procs, &t.demands[i]):
			notes.TooWide++
		default:
			return false
		}
		return true
	})
}
