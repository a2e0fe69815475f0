// Package workload generates batch workloads with the habits of real logs.
//
// A few users submit most jobs. Each works in sessions that cluster in the daytime of weekdays, and repeats one of
// a few kinds of job, sometimes as an array. Widths favour powers of two, estimates are round numbers well above
// the run time, and some jobs fail at once. Arrival times are then stretched to give the chosen load.
package workload

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gridsched/gridsched/schedule/batch"
)

// Options describe a workload.
type Options struct {
	Jobs, Users int
	Procs       int32
	// Load is the jobs' processor time as a share of the machine's, between the first submission and the last.
	Load float64
	Seed uint64
}

// DefaultOptions describe a busy cluster of middling size.
func DefaultOptions() Options {
	return Options{Jobs: 10_000, Users: 100, Procs: 256, Load: 0.8, Seed: 1}
}

const (
	maxUsers         = 1_000_000
	minLoad, maxLoad = 0.01, 1e6
)

// Validate reports an option that is out of range.
func (o Options) Validate() error {
	switch {
	case o.Jobs < 1 || o.Jobs > batch.MaxJobs:
		return fmt.Errorf("jobs is %d; give from 1 to %d", o.Jobs, batch.MaxJobs)
	case o.Users < 1 || o.Users > maxUsers:
		return fmt.Errorf("users is %d; give from 1 to %d", o.Users, maxUsers)
	case !(o.Load >= minLoad && o.Load <= maxLoad):
		return fmt.Errorf("load is %v; give from %v to %v, where 1 is a full machine", o.Load, minLoad, maxLoad)
	}
	return batch.SingleCluster(o.Procs).Validate()
}

// Generate returns the workload for the options. The same options give the same workload.
func Generate(o Options) (*batch.Problem, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	g := generator{random: rand.New(rand.NewPCG(o.Seed, 0)), procs: o.Procs}
	jobs, work := g.jobs(o)
	span := work / (o.Load * float64(o.Procs))
	if span > batch.MaxTime {
		return nil, fmt.Errorf("the workload would last more than %d s; raise the load or ask for fewer jobs", int64(batch.MaxTime))
	}
	week := newWeek()
	busy := week.busyTime(span)
	for i := range jobs {
		// Time wraps around, so that a session that starts late does not lengthen the workload.
		d := &jobs[i]
		session := math.Mod(d.workBefore/work*busy+d.drift*week.busy(), busy)
		d.submit = math.Floor(math.Mod(week.clockTime(session)+d.submit, span))
	}
	slices.SortStableFunc(jobs, func(a, b untimedJob) int { return cmp.Compare(a.submit, b.submit) })

	p := &batch.Problem{Clusters: batch.SingleCluster(o.Procs)}
	p.Jobs.Grow(len(jobs))
	for i, d := range jobs {
		p.Jobs.Append(batch.Job{ID: strconv.Itoa(i + 1), Submit: int64(d.submit), Run: d.run, Estimate: d.estimate, Procs: d.procs, User: d.user})
	}
	return p, nil
}

// untimedJob is a job that has no submit time yet. Sessions follow each other at the pace of the work that they bring,
// and each then drifts by up to half a week. So the load swings from day to day but, as on a machine whose users
// hold back when it is full, not from month to month.
type untimedJob struct {
	workBefore, drift          float64 // of its session
	submit                     float64 // submit is at first the time since the session began
	run, estimate, procs, user int32
}

// jobKind is a job that a user runs again and again.
type jobKind struct {
	procs, estimate int32
	run             float64 // the median
}

// The habits of users, set by eye to the range seen in the logs of the Parallel Workloads Archive.
const (
	kindsPerUser = 4
	sessionJobs  = 5        // on average, an array counting as one
	sessionWork  = 4 * 3600 // seconds of the whole machine, past which a session has fewer jobs
	thinkTime    = 900      // mean seconds between the jobs of a session
	arrayChance  = 0.03     // of the submissions of narrow jobs
	arrayJobs    = 12       // on average
	failChance   = 0.06     // of first jobs, and of those that follow a success
	failAgain    = 0.6
	serialChance = 0.3
	roundChance  = 0.75 // of parallel widths are powers of two
)

// The shapes of the distributions. A change to any of them changes every generated workload.
const (
	activityDecay          = 0.8      // the nth user submits in proportion to 1 / n to this power
	narrowParts            = 32       // a narrow job takes at most one of so many parts of the machine
	widthAlpha, widthBeta  = 1.6, 2.4 // of the beta distribution of log(width) / log(processors)
	useAlpha, useBeta      = 0.9, 1.4 // of that of a kind's median run over its estimate
	runSigma               = 0.5      // of the logarithm of a run
	failedRun, failedSigma = 30, 1    // the median seconds of a job that fails, and the same for it
)

type generator struct {
	random *rand.Rand
	procs  int32
}

func (g *generator) jobs(o Options) (jobs []untimedJob, work float64) {
	activity, kinds := make([]float64, o.Users), make([]jobKind, o.Users*kindsPerUser)
	for user := range activity {
		activity[user] = math.Pow(float64(user+1), -activityDecay)
	}
	for i := range kinds {
		kinds[i] = g.kind()
	}
	users := distuv.NewCategorical(activity, g.random)
	jobs = make([]untimedJob, 0, o.Jobs)
	for len(jobs) < o.Jobs {
		user := int(users.Rand())
		k := kinds[user*kindsPerUser+g.random.IntN(kindsPerUser)]
		d := untimedJob{workBefore: work, drift: g.random.Float64() / 2, estimate: k.estimate, procs: k.procs, user: int32(user + 1)}
		failed := false
		for range g.count(min(sessionJobs, max(1, sessionWork*float64(g.procs)/(k.run*float64(k.procs))))) {
			failed = g.chance(failChance) || failed && g.chance(failAgain)
			copies := 1
			if int64(k.procs)*narrowParts <= int64(g.procs) && g.chance(arrayChance) {
				copies = g.count(arrayJobs)
			}
			for range min(copies, o.Jobs-len(jobs)) {
				d.run = g.run(k, failed)
				jobs, work = append(jobs, d), work+float64(d.run)*float64(d.procs)
			}
			d.submit += g.random.ExpFloat64() * thinkTime
		}
	}
	return jobs, work
}

func (g *generator) kind() jobKind {
	k := jobKind{procs: 1}
	if !g.chance(serialChance) {
		// The exponent leans to the narrow side: few jobs take half the machine or more.
		exponent := distuv.Beta{Alpha: widthAlpha, Beta: widthBeta, Src: g.random}.Rand() * math.Log2(float64(g.procs))
		if g.chance(roundChance) {
			exponent = math.Round(exponent)
		}
		k.procs = int32(min(math.Round(math.Exp2(exponent)), float64(g.procs)))
	}
	const minute, hour = 60, 3600
	limits := []int32{5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 4 * hour, 8 * hour, 12 * hour, 18 * hour, 24 * hour}
	k.estimate = limits[g.random.IntN(len(limits))]
	k.run = float64(k.estimate) * distuv.Beta{Alpha: useAlpha, Beta: useBeta, Src: g.random}.Rand()
	return k
}

func (g *generator) run(k jobKind, failed bool) int32 {
	times := distuv.LogNormal{Mu: math.Log(k.run), Sigma: runSigma, Src: g.random}
	if failed {
		times.Mu, times.Sigma = math.Log(failedRun), failedSigma
	}
	return int32(min(max(times.Rand(), 1), float64(k.estimate)))
}

func (g *generator) chance(p float64) bool { return g.random.Float64() < p }

// count draws a number from 1 up with about the given mean.
func (g *generator) count(mean float64) int { return 1 + int(g.random.ExpFloat64()*(mean-0.5)) }
