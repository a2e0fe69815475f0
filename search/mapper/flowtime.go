package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/search/greedy"
)

// The flowtime of a machine is the sum, over its tasks, of the ready time, the task's own time, and the shorter time of
// each pair of them.

// flowChoices is how many machines a task considers between two full passes.
const flowChoices = 4

func (s *solver) lowerFlowtime() {
	s.bound = 0
	for _, end := range s.soonest {
		s.bound += float64(end * loads.Safety(s.Problem))
	}
	if s.manySizes() {
		s.bound = max(s.bound, s.pooledFlowtime())
		s.start(s.stackSizes())
		if s.vast() || s.interrupted() {
			return
		}
	}
	s.start(s.stackLongestFirst())
	s.tryMinMin()
	if s.Ready != nil && !s.run.Interrupted() { // stackLongestFirst is blind to machines that are ready late
		s.offer(s.find(greedy.InOrder(&s.run, s.Problem, ascending(s.soonest))))
	}
	lists := loads.NewLists(s.Problem, flowChoices)
	for s.priceFlowtime(lists); !s.done(); {
		priced := s.cost
		s.round(s.run.Tasks(2), func(t engine.Task) (found, int64) {
			w := flowWalker{solver: s, lists: lists, random: t.Random, stacks: s.stacks(s.best), machine: slices.Clone(s.best)}
			looks := flowSweeps * int64(s.Tasks)
			machine, used := w.walk(min(min(t.Limit, looks)*looksPerIteration, looks))
			return s.find(machine), min(t.Limit, 1+used/looksPerIteration)
		})
		if s.cost < priced { // the prices follow from the best assignment alone
			s.priceFlowtime(lists)
		}
	}
}

// stackLongestFirst puts each task, from the longest, in front of those on the machine where it delays least.
func (s *solver) stackLongestFirst() []int32 {
	machine, behind, ready := make([]int32, s.Tasks), slices.Repeat([]float64{1}, s.Machines), s.ReadyTimes()
	var scratch []float64
	for i, task := range s.longestFirst() {
		if i%rowsPerClock == 0 && s.stopsPass() {
			return s.best
		}
		least := math.Inf(1)
		for m, time := range s.Rows(int(task), int(task)+1, &scratch) {
			if cost := ready[m] + float64(behind[m]*time); cost < least {
				machine[task], least = int32(m), cost
			}
		}
		behind[machine[task]]++
	}
	return machine
}

// stack is the tasks of a machine, shortest first.
type stack struct {
	ready float64
	tasks []int32
	times []float64
	sums  []float64 // of the times before each place
}

func (s *solver) stacks(machine []int32) []stack {
	stacks, times := make([]stack, s.Machines), make([]float64, s.Tasks)
	for task, m := range machine {
		times[task] = s.Time(task, int(m))
	}
	for _, task := range ascending(times) {
		l := &stacks[machine[task]]
		l.tasks, l.times = append(l.tasks, task), append(l.times, times[task])
	}
	for m, ready := range s.ReadyTimes() {
		stacks[m].ready = ready
		stacks[m].sum(0)
	}
	return stacks
}

// sum brings the sums up to date from a place on.
func (l *stack) sum(from int) {
	l.sums = append(l.sums, 0)[:from+1]
	for i, time := range l.times[from:] {
		l.sums = append(l.sums, l.sums[from+i]+time)
	}
}

// added is what a further task of the given time adds to the flowtime, and its place.
func (l *stack) added(time float64) (cost float64, place int) {
	for end := len(l.times); place < end; {
		if middle := (place + end) / 2; l.times[middle] < time {
			place = middle + 1
		} else {
			end = middle
		}
	}
	return l.ready + l.sums[place] + float64(time*float64(1+len(l.times)-place)), place
}

// priceFlowtime raises the bound, and lists each task's cheapest machines.
//
// The k-th place from the end of a machine costs a task k × its time, and takes one task. Any rents on the places give
// a bound: each task's cheapest place with its rent, less all rents. Here the rent falls from each place to the one
// before it by a time between those of their tasks in the best assignment, so that each task is content on its machine.
func (s *solver) priceFlowtime(lists *loads.Lists) {
	stacks, rents := s.stacks(s.best), 0.0
	for m := range stacks {
		l := &stacks[m]
		for i := len(l.times) - 1; i >= 0; i-- {
			if i > 0 {
				l.times[i] += l.times[i-1]
			}
			l.times[i] /= 2
			rents += float64(l.times[i] * float64(len(l.times)-i))
		}
		l.sum(0)
	}
	var sums [shards]float64 // a shard that is cut short counts for less, which keeps the bound valid
	s.eachShard(func(_, shard, from, to int) {
		var scratch []float64
		for task := from; task < to && (task%256 != 0 || !s.run.Interrupted()); task++ {
			choices, costs := lists.Of(task), [flowChoices]float64{}
			for i := range choices {
				choices[i].Time, costs[i] = math.Inf(1), math.Inf(1)
			}
			for m, time := range s.Rows(task, task+1, &scratch) {
				i, l := len(choices)-1, &stacks[m]
				if n := len(l.times); l.ready+time+l.sums[n]*min(1, time/l.longest()) >= costs[i] {
					continue // the cost is concave in the time, so it is above this chord
				}
				if cost, _ := l.added(time); cost < costs[i] {
					for ; i > 0 && cost < costs[i-1]; i-- {
						choices[i], costs[i] = choices[i-1], costs[i-1]
					}
					choices[i], costs[i] = loads.Choice{Time: time, Machine: int32(m)}, cost
				}
			}
			sums[shard] += costs[0]
		}
	})
	var sum float64
	for _, part := range sums {
		sum += part
	}
	safety := loads.Safety(s.Problem)
	s.raise(float64(sum*safety*safety) - rents/safety)
}

func (l *stack) longest() float64 {
	if len(l.times) == 0 {
		return 1
	}
	return max(l.times[len(l.times)-1], math.SmallestNonzeroFloat64)
}
