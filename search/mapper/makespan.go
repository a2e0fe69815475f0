package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/search/greedy"
)

func (s *solver) lowerMakespan() {
	if s.manySizes() {
		s.pack()
		if s.vast() || s.tight() || s.interrupted() {
			return
		}
	}
	order := s.longestFirst()
	s.start(greedy.InOrder(&s.run, s.Problem, order))
	s.tryMinMin()
	m := &makespan{solver: s, prices: s.price(), order: order}
	if s.tight() || s.interrupted() {
		return
	}
	s.offer(s.find(s.pricer(0).Pour(m.weights, order, m.lists, m.level, m.pourPower())))
	if s.Tasks <= crowded*s.Machines {
		m.fastest = loads.NewLists(s.Problem, m.lists.Width)
		s.fill(m.fastest, slices.Repeat([]float64{1}, s.Machines))
	}
	// A round of beams over many tasks is long, so plain walks go first, for as long as they halve the gap.
	for gap := math.Inf(1); s.Tasks >= manyTasks && s.Machines <= beamMachines && s.cost-s.bound < gap/2 && !s.done(); {
		gap = s.cost - s.bound
		m.improve(s.run.Tasks(firstWalks), func(*worker, engine.Task) ([]int32, int64) { return m.best, 0 })
	}
	m.sizeRounds()
	for round := 0; !s.done(); round++ {
		m.improve(m.beams+m.plainWalks, func(w *worker, t engine.Task) ([]int32, int64) { return m.begin(w, t, round) })
	}
}

// Larger rounds keep more workers busy, and smaller ones build on a new best assignment sooner.
const (
	firstWalks   = 2
	leastRound   = 16
	beamsEach    = 3 // worker, since beams differ severalfold in length
	beamsPerWalk = 7 // that starts from the best assignment
)

func (m *makespan) sizeRounds() {
	if m.Machines > beamMachines {
		m.plainWalks = m.run.Tasks(leastRound)
		return
	}
	m.beams = beamsEach * m.run.EvenTasks(1)
	m.beams = max(m.beams, leastRound*beamsPerWalk/(beamsPerWalk+1))
	m.plainWalks = ceil.Div(m.beams, beamsPerWalk)
}

const (
	// crowded is the number of tasks for each machine below which prices mislead: they favour slow machines, which the
	// linear programme can give a part of a task.
	crowded = 8
	// beamMachines is the most machines for a beam, whose outlook grows as their square.
	beamMachines = 128
	// iterationTime is about what an iteration takes, in nanoseconds.
	iterationTime = 8000
	// An iteration is also loading so many tasks into a walk, settling so many for a beam, or so many cells of an outlook.
	loadedPerIteration, settledPerIteration, outlookPerIteration = 40, 6, 4000
	// tasksPerMove sizes a walk.
	tasksPerMove = 4
)

// makespan is the search for that objective.
type makespan struct {
	*solver
	*prices
	order             []int32      // the tasks, longest first
	fastest           *loads.Lists // nil if the machines are crowded
	workers           []*worker
	beams, plainWalks int // the tasks of a round; the short ones go last, so that the workers end together
}

type worker struct {
	beam   beam
	walker walker
}

// pourPower is 0.03, within the range that did best at 100 tasks for each machine. With more, the prices alone balance
// the machines better, and a high power costs percents.
func (m *makespan) pourPower() float64 {
	few := min(1, 100*float64(m.Machines)/float64(m.Tasks))
	return 0.03 * few * few
}

// fits reports whether a choice could be part of a better assignment.
func (m *makespan) fits(c loads.Choice) bool {
	return c.Time < m.cost && (m.Ready == nil || m.Ready[c.Machine]+c.Time < m.cost)
}

// improve runs one round. Each task walks from the assignment that begin gives it.
func (m *makespan) improve(n int, begin func(*worker, engine.Task) ([]int32, int64)) {
	const shortestWalk = 500
	m.workers = append(m.workers, make([]*worker, max(0, n-len(m.workers)))...)
	m.round(n, func(t engine.Task) (found, int64) {
		if m.workers[t.Worker] == nil {
			m.workers[t.Worker] = &worker{}
		}
		w := m.workers[t.Worker]
		from, used := begin(w, t)
		used += int64(m.Tasks / loadedPerIteration)
		machine, moves := w.walker.walk(m, t.Random, m.find(from), min(t.Limit, max(shortestWalk, int64(m.Tasks/tasksPerMove))))
		if f := m.find(machine); f.cost < m.cost {
			return found{slices.Clone(machine), f.cost}, min(t.Limit, used+moves)
		}
		return found{}, min(t.Limit, used+moves)
	})
}

// begin returns the assignment that a task walks from, and the iterations that it took.
func (m *makespan) begin(w *worker, t engine.Task, round int) ([]int32, int64) {
	const pours = 6 // tasks of the first round
	if round == 0 && t.Number < pours {
		poured := m.newPricer().Pour(m.weights, m.order, m.lists, m.level, m.pourPower()*math.Pow(10, t.Random.Uniform()-0.5))
		if poured == nil {
			return m.best, 0
		}
		return poured, 0
	}
	if t.Number >= m.beams {
		return m.best, 0
	}
	o, prepared := newOutlook(m.drawPart(t.Random, pinning(t.Number*int(pinnings)/m.beams))), int64(m.Tasks/settledPerIteration)
	if o == nil {
		return m.best, prepared
	}
	prepared += int64(len(o.steps) * m.Machines * m.Machines / outlookPerIteration)
	// Each beam is as wide as lets the budget allow so many. The first are narrow, so that good answers come early.
	const leastBeams, leastRounds, narrowest, widest, mostStates = 150, 6, 128, 1 << 15, 1 << 23
	iterations := min(float64(m.run.Forecast(iterationTime))/float64(max(leastBeams, leastRounds*m.beams)), float64(t.Limit))
	states := int64(min(iterations*statesPerIteration, mostStates))
	doublings := round * (m.beams + m.plainWalks) / leastRound
	width := min(max(narrowest, states/int64(1+len(o.steps))), widest, narrowest<<min(doublings, 16))
	machine, used := w.beam.search(m, o, t.Random, int(width))
	if machine == nil {
		return m.best, prepared + used
	}
	return machine, prepared + used
}
