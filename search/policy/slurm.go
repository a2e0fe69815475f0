package policy

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// slurm models Slurm's two schedulers. At every event the main one starts jobs in order of priority, until one blocks its partition.
// By a timer, backfill goes through the same order, starts what fits, and reserves whole nodes for what does not.
type slurm struct {
	batch.Scheduler
	backend  slurmBackend
	priority multifactor
	ruleOf   func(job int32) *batch.Rule
	used     map[string]*limitUse

	jobs         []*slurmJob // by number; nil once they have ended
	waiting      []*slurmJob
	tested       []*slurmJob
	fresh        bool // something has happened since the last backfill
	nextBackfill int64
}

type slurmJob struct {
	Job
	rule     *batch.Rule
	limits   []*limitUse
	total    amounts
	account  *shareAccount
	submit   int64
	priority float64
	size     float64 // its part of the machine
	started  bool

	shape   *slurmShape // on nodes
	parts   []batch.Part
	cluster int // on pools
	end     int64
}

// amounts are CPUs, memory and GPUs, which is all that a replay has.
type amounts [3]int64

func amountsOf(r batch.Resources) amounts {
	return amounts{r[batch.CPU], r[batch.Memory], r[batch.GPU]}
}

func (a *amounts) add(b amounts, times int64) {
	for i := range a {
		a[i] += times * b[i]
	}
}

// holds is how many times b fits into a, up to most.
func (a *amounts) holds(b amounts, most int64) int64 {
	for i, amount := range b {
		if a[i] < amount {
			return 0
		} else if amount > 0 && most > 1 {
			most = min(most, a[i]/amount)
		}
	}
	return most
}

// limitUse is what is left of a limit.
type limitUse struct {
	left amounts
	jobs int
}

// slurmBackend is the machine under the model: nodes or pools.
type slurmBackend interface {
	// admit sets a job's total and its size.
	admit(grid Grid, j *slurmJob) error
	// fits reports whether a job could start now, clear of the reservations.
	fits(j *slurmJob, now int64) bool
	// start runs a job that fits.
	start(grid Grid, j *slurmJob)
	finish(j *slurmJob, now int64)
	// reserve books the earliest start of a job that does not fit now, if that is within the window.
	reserve(j *slurmJob, now int64)
	// block keeps all jobs off a job's partitions, and reports whether any of the machine is left.
	block(j *slurmJob) (open bool)
	// clear drops the reservations and the blocks.
	clear()
}

func newSlurm(_ context.Context, clusters batch.Clusters, o Options) (Policy, error) {
	s := &slurm{Scheduler: cmp.Or(o.Slurm, batch.DefaultScheduler()), ruleOf: o.RuleOf, used: map[string]*limitUse{}, nextBackfill: math.MinInt64}
	if err := errors.Join(s.Validate(), clusters.Validate()); err != nil {
		return nil, err
	}
	s.priority = newMultifactor(&s.Scheduler)
	s.backend = newSlurmPools(clusters, &s.Scheduler)
	if o.Nodes != nil {
		s.backend = newSlurmNodes(o.Nodes, &s.Scheduler)
	}
	return s, nil
}

func (s *slurm) Submit(grid Grid, job Job) error {
	j := &slurmJob{Job: job, rule: new(batch.Rule), submit: grid.Now()}
	if s.ruleOf != nil {
		j.rule = s.ruleOf(job.ID)
	}
	for _, l := range j.rule.Limits {
		j.limits = append(j.limits, s.useOf(l))
	}
	if err := s.backend.admit(grid, j); err != nil {
		return err
	}
	s.priority.admit(j)
	s.jobs = append(s.jobs, j)
	s.enqueue(j, grid.Now())
	return nil
}

func (s *slurm) useOf(l batch.Limit) *limitUse {
	if s.used[l.Name] == nil {
		use := &limitUse{left: amountsOf(l.Resources), jobs: *cmp.Or(l.Jobs, new(math.MaxInt))}
		for i, name := range []string{batch.CPU, batch.Memory, batch.GPU} {
			if _, capped := l.Resources[name]; !capped {
				use.left[i] = math.MaxInt64
			}
		}
		s.used[l.Name] = use
	}
	return s.used[l.Name]
}

func bySlurmOrder(a, b *slurmJob) int {
	switch {
	case a.rule.Tier != b.rule.Tier:
		return cmp.Compare(b.rule.Tier, a.rule.Tier)
	case a.priority != b.priority:
		return cmp.Compare(b.priority, a.priority)
	}
	return cmp.Compare(a.ID, b.ID)
}

func (s *slurm) enqueue(j *slurmJob, now int64) {
	j.priority, j.started, s.fresh = s.priority.of(j, now), false, true
	at, _ := slices.BinarySearchFunc(s.waiting, j, bySlurmOrder)
	s.waiting = slices.Insert(s.waiting, at, j)
}

func (s *slurm) Finish(grid Grid, job Job, _ int, _ int64) error {
	s.release(s.jobs[job.ID], grid.Now())
	s.jobs[job.ID] = nil
	return nil
}

func (s *slurm) release(j *slurmJob, now int64) {
	s.backend.finish(j, now)
	s.count(j, now, -1)
	s.fresh = true
}

// count charges a job that starts to its limits and its account, or with -1 relieves them of one that ends.
func (s *slurm) count(j *slurmJob, now int64, sign int) {
	for _, use := range j.limits {
		use.left.add(j.total, int64(-sign))
		use.jobs -= sign
	}
	s.priority.charge(j, now, float64(sign))
}

func (s *slurm) NodeDown(grid Grid, node string, killed []Job) error {
	s.backend.(*slurmNodes).setDown(node, true)
	for _, job := range killed {
		s.release(s.jobs[job.ID], grid.Now())
		s.enqueue(s.jobs[job.ID], grid.Now())
	}
	s.fresh = true
	return nil
}

func (s *slurm) NodeUp(_ Grid, node string) error {
	s.backend.(*slurmNodes).setDown(node, false)
	s.fresh = true
	return nil
}

func (j *slurmJob) withinLimits() bool {
	return !slices.ContainsFunc(j.limits, func(use *limitUse) bool { return use.jobs < 1 || use.left.holds(j.total, 1) < 1 })
}

func (s *slurm) Schedule(grid Grid) error {
	now := grid.Now()
	if len(s.waiting) > 1 && s.priority.recalculate(s.waiting, now) && !slices.IsSortedFunc(s.waiting, bySlurmOrder) {
		slices.SortFunc(s.waiting, bySlurmOrder)
		s.fresh = true
	}
	if !s.fresh {
		s.wake(grid)
		return nil
	}
	if tick := now + ((s.Interval - now%s.Interval) % s.Interval); s.nextBackfill < now {
		s.nextBackfill = tick
	}
	// Slurm also goes through the whole queue once a minute, which the model does with each backfill.
	due, depth := s.nextBackfill == now, s.QueueDepth
	if due || depth == 0 {
		depth = math.MaxInt64
	}
	s.startInOrder(grid, depth)
	if due {
		s.nextBackfill, s.fresh = now+s.Interval, s.Backfill && s.backfill(grid)
	}
	s.wake(grid)
	return nil
}

// wake asks for the next backfill if that could start a job, and otherwise for the next change of priorities.
func (s *slurm) wake(grid Grid) {
	switch {
	case len(s.waiting) == 0:
	case s.fresh:
		grid.WakeAt(s.nextBackfill)
	case len(s.waiting) > 1 && s.priority.drifts() && slices.ContainsFunc(s.waiting[:min(len(s.waiting), mostPeeked)], func(j *slurmJob) bool {
		return j.withinLimits() && s.backend.fits(j, grid.Now())
	}):
		grid.WakeAt(s.priority.next)
	}
}

// mostPeeked bounds the jobs that are asked whether a new order could start them, as bf_max_job_test does by default.
const mostPeeked = 500

func (s *slurm) start(grid Grid, j *slurmJob) {
	s.backend.start(grid, j)
	s.count(j, grid.Now(), 1)
	j.started = true
}

// dropStarted takes out of the queue those of its first jobs that have started. It moves the front, which is short.
func (s *slurm) dropStarted(among int) {
	kept := among
	for _, j := range slices.Backward(s.waiting[:among]) {
		if !j.started {
			kept--
			s.waiting[kept] = j
		}
	}
	s.waiting = s.waiting[kept:]
}

func (s *slurm) reserves(j *slurmJob, now int64) bool {
	byAge, byPriority := now-j.submit >= s.MinAgeReserve, j.priority >= float64(s.MinPriorityReserve)
	return byAge && byPriority
}

// startInOrder is the main scheduler.
func (s *slurm) startInOrder(grid Grid, depth int64) {
	now, seen := grid.Now(), 0
	for open := true; open && seen < len(s.waiting) && depth > 0; seen++ {
		j := s.waiting[seen]
		switch {
		case !j.withinLimits():
			continue
		case s.backend.fits(j, now):
			s.start(grid, j)
		case s.reserves(j, now):
			open = s.backend.block(j)
		}
		depth--
	}
	s.backend.clear()
	s.dropStarted(seen)
}

// backfill reports whether the next one could start more. It makes no reservation that could not keep a job from starting now.
func (s *slurm) backfill(grid Grid) (again bool) {
	now, started := grid.Now(), int64(0)
	seen := s.chooseTested()
	for next, hopeful := 0, 0; hopeful < len(s.tested) && (s.MaxJobStart == 0 || started < s.MaxJobStart); {
		j := s.tested[hopeful]
		switch ahead := s.tested[next]; {
		case !j.withinLimits() || !s.backend.fits(j, now):
			hopeful++
		case next == hopeful:
			s.start(grid, j)
			next, hopeful, started = next+1, hopeful+1, started+1
		case ahead.withinLimits() && s.reserves(ahead, now):
			s.backend.reserve(ahead, now)
			fallthrough
		default:
			next++
		}
	}
	s.backend.clear()
	s.dropStarted(seen)
	return started > 0
}

// chooseTested lists the jobs that the bounds on a backfill let it test, and returns how far into the queue they reach.
func (s *slurm) chooseTested() (seen int) {
	s.tested = s.tested[:0]
	byUser, byPartition := map[int32]int64{}, map[string]int64{}
	for ; seen < len(s.waiting) && (s.MaxJobTest == 0 || int64(len(s.tested)) < s.MaxJobTest); seen++ {
		j, partition := s.waiting[seen], ""
		if len(j.rule.Partitions) > 0 {
			partition = j.rule.Partitions[0]
		}
		if !j.withinLimits() || s.MaxJobUser > 0 && byUser[j.User] >= s.MaxJobUser || s.MaxJobPartition > 0 && byPartition[partition] >= s.MaxJobPartition {
			continue
		}
		s.tested = append(s.tested, j)
		if s.MaxJobUser+s.MaxJobPartition > 0 {
			byUser[j.User]++
			byPartition[partition]++
		}
	}
	return seen
}
