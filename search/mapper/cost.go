package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// thrift is the search for the least cost.
type thrift struct {
	*rents
	fastest *loads.Lists // nil unless the machines are crowded
	rates   []float64    // for penalties: the rents, but none is 0
	poured  []int32      // the prices rounded, which may break limits
	heat    float64      // the usual temperature of a dive
	islands []island
	workers []*saver
}

// saver is one worker's scratch space.
type saver struct {
	dive   dive
	walker costWalker
}

// lowerCost leaves no assignment if it finds none within the limits.
func (s *solver) lowerCost() {
	t := &thrift{rents: s.newRents()}
	s.shadow = t.Rents
	s.offer(s.find(slices.Clone(s.options.Start)))
	if s.Size != nil {
		t.shelve()
	}
	if !s.vast() && !s.stopsPass() && !s.hopeless() && (!s.manySizes() || !s.enough()) {
		t.price()
		t.poured = t.pour()
		s.offer(s.find(t.poured))
	}
	if t.poured == nil {
		s.meetLimits(1)
		return
	}
	t.search()
}

func (t *thrift) search() {
	const walks, feasibleShare = 2, 0.7
	if t.Tasks <= crowded*t.Machines {
		t.fastest = loads.NewLists(t.Problem, t.lists.Width)
		t.fill(t.fastest, slices.Repeat([]float64{1}, t.Machines))
	}
	for m := range t.Machines {
		t.rates = append(t.rates, t.rate(m))
	}
	if !t.done() {
		t.improve(t.run.Tasks(walks), t.walk)
	}
	t.meetLimits(feasibleShare)
	t.islands = make([]island, t.countIslands())
	for hottest := t.hottest(); !t.done() && t.unmet == nil; {
		t.heat = min(hottest, (t.cost-t.level)/float64(t.Machines))
		if t.wholeCosts {
			t.heat = max(t.heat, wholeHeat)
		}
		t.improve(len(t.islands), t.explore)
	}
}

// shelve gives tasks with sizes, largest first, the cheapest machine that has room. Where memory matters, the least
// capable machine is quicker to find and more likely to leave room, so that is tried first.
func (t *thrift) shelve() {
	order := t.largestFirst()
	try := func(rank func(a, b int32) int) {
		shelf, machine := loads.NewShelf(t.Problem, rank), make([]int32, t.Tasks)
		shelf.Open(func(m int32) float64 { return min(t.Longest[m], t.room[m]) })
		for i, task := range order {
			machine[task] = shelf.Take(task)
			if machine[task] < 0 || t.best != nil && i%rowsPerClock == 0 && t.stopsPass() {
				return
			}
		}
		t.offer(t.find(machine))
	}
	try(loads.ByMemory(t.Problem, t.byUnitCost))
	if t.Memory != nil {
		try(t.byUnitCost)
	}
}

// pour gives each task, largest first, its cheapest machine that has room, or else its cheapest.
// It returns nil if some task fits nowhere, or a pass has been given up.
func (t *thrift) pour() []int32 {
	if math.IsInf(t.least, 1) || t.stopsPass() {
		return nil
	}
	machine := t.cheapestChoices()
	if t.fitsLimits(machine) {
		return machine
	}
	left, rented := loads.Tariff{Rents: t.Rents, Longest: slices.Clone(t.Longest)}, make([]float64, t.Tasks)
	for task, m := range machine {
		rented[task] = t.lists.Of(task)[0].Time * t.rate(int(m))
	}
	fits := func(c loads.Choice) bool { return c.Time <= left.Longest[c.Machine] }
	for i, task := range descending(rented) {
		if i%rowsPerClock == 0 && t.stopsPass() {
			return nil
		}
		choices := t.lists.Of(int(task))
		c := choices[max(0, slices.IndexFunc(choices, fits))]
		if !fits(c) {
			if other := t.pricer(0).Cheapest(left, int(task)); other.Time != tasks.Forbidden() {
				c = other
			}
		}
		machine[task] = c.Machine
		left.Longest[c.Machine] -= c.Time
	}
	return machine
}

// origin is where a search begins.
func (t *thrift) origin() []int32 {
	if t.best == nil {
		return t.poured
	}
	return t.best
}

// improve runs one round of so many tasks.
func (t *thrift) improve(n int, do func(*saver, engine.Task) (found, int64)) {
	t.workers = append(t.workers, make([]*saver, max(0, n-len(t.workers)))...)
	t.round(n, func(task engine.Task) (found, int64) {
		if t.workers[task.Worker] == nil {
			t.workers[task.Worker] = new(saver)
		}
		f, used := do(t.workers[task.Worker], task)
		return f, min(task.Limit, used)
	})
}

func (t *thrift) walk(w *saver, task engine.Task) (found, int64) {
	const shortestWalk = 1000
	return w.walker.walk(t, task.Random, t.origin(), min(task.Limit/4, max(shortestWalk, int64(t.Tasks/tasksPerMove))), 1)
}
