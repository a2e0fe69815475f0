package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
)

// These were tuned on five of Chu and Beasley's and Yagiura's problems, of classes d and e. Only the temperatures matter much.
const (
	tornForEach, tornHeat = 6, 1.5   // a dive is at most 1.5 times as hot as tears so many tasks for each machine
	wholeHeat             = 0.3      // and, where costs are whole, no colder than this
	overRate, overHeats   = 2, 2     // an overload counts as twice its rent, plus two temperatures
	patience              = 30       // iterations for each task without a record, before an island starts afresh
	stint, walkShare      = 5000, 16 // an island's iterations in one round, and how many there are for each tabu move
)

// island is an assignment that dives improve, and that may break limits. A dive is kept unless it costs much more.
type island struct {
	assessment
	record float64 // its least merit since it started
	idle   int64   // iterations since that
	owed   int64   // to dives over few machines, since the last over all
}

type assessment struct {
	machine []int32
	waste   []float64 // the worth of each machine's idle time, or the penalty on its overload
	merit   float64   // the cost and the penalties
	within  bool
}

// countIslands gives each enough work to start afresh at least once. Under a time budget, each worker has one.
func (t *thrift) countIslands() int {
	const fewest, most = 2, 16
	if t.options.Search.Time > 0 {
		return t.run.Tasks(1)
	}
	return int(min(most, max(fewest, t.run.Left()/(4*patience*int64(t.Tasks)))))
}

// hottest follows from the excess prices of the tasks' further choices. If those are mostly ties, it follows from the
// least rent that a dive's tables can tell apart.
func (t *thrift) hottest() float64 {
	const sample, resolution = 8192, 150
	var excesses, rents []float64
	stride := 1 + t.Tasks/sample
	for task := 0; task < t.Tasks; task += stride {
		first := t.lists.Of(task)[0]
		rents = append(rents, t.rates[first.Machine]*first.Time)
		for place := 1; place < t.lists.Width; place++ {
			if excess := t.excess(task, place); excess > 0 && !math.IsInf(excess, 1) {
				excesses = append(excesses, excess)
			}
		}
	}
	hottest := sum(rents) / float64(len(rents)) / resolution
	if excesses != nil {
		slices.Sort(excesses)
		hottest = max(hottest, tornHeat*excesses[min(len(excesses)-1, tornForEach*t.Machines/stride)])
	}
	return hottest
}

func (t *thrift) assess(machine []int32) assessment {
	s, work := assessment{machine: machine, waste: make([]float64, t.Machines), within: true}, make([]float64, t.Machines)
	for task, m := range machine {
		time := t.Time(task, int(m))
		s.merit += t.Cost(task, int(m), time)
		work[m] += time
	}
	for m, room := range t.room {
		s.waste[m] = t.Rents[m] * (room - work[m])
		if work[m] > room {
			s.waste[m], s.within = float64(overRate*t.rates[m]*(work[m]-room))+float64(overHeats*t.heat), false
			s.merit += s.waste[m]
		}
	}
	return s
}

// explore is one island's stint: dives, and then a tabu walk. It returns the best assignment within the limits, if that is a record.
func (t *thrift) explore(w *saver, task engine.Task) (best found, used int64) {
	is := &t.islands[task.Number]
	best.cost = t.cost
	consider := func(machine []int32, restart bool) {
		next := t.assess(slices.Clone(machine))
		if next.within && next.merit < best.cost {
			best = t.find(next.machine)
		}
		if restart || next.merit < is.record {
			is.record, is.idle = next.merit, 0
		}
		if restart || next.merit <= is.merit-float64(t.heat*math.Log(1-task.Random.Uniform())) {
			is.assessment = next
		}
	}
	afresh := is.machine == nil
	if afresh {
		consider(t.origin(), true)
	}
	for used < min(task.Limit, stint) && !t.run.Interrupted() && !t.isEnough(best.cost) {
		stale := is.idle > patience*int64(t.Tasks)
		// One dive opens only a part of many tasks, so those over all machines then take up to half the work.
		whole := afresh || stale || t.Tasks > mostOpen*t.Machines && is.owed <= 0
		dived, work := w.dive.search(t, task.Random, &is.assessment, whole, (task.Limit-used)/2)
		used, is.idle, is.owed, afresh = used+work, is.idle+work, is.owed-work, false
		if whole {
			is.owed = work
		}
		consider(dived, stale)
	}
	walked, moves := w.walker.walk(t, task.Random, is.machine, min(task.Limit, used/walkShare), overRate)
	if walked.machine != nil {
		consider(walked.machine, false)
	}
	return best, used + moves
}
