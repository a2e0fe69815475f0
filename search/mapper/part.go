package mapper

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// part is the problem with some tasks pinned to a machine, and weights that balance what is left.
type part struct {
	*makespan
	loads.Balancer
	random *engine.Random
}

// pinning says which tasks of the best assignment a beam keeps. The beams that keep fewer take longer.
type pinning int

const (
	pinsNone pinning = iota
	pinsLarge
	pinsFar
	pinnings
)

// drawPart draws a temperature and the tasks to pin. No one choice suits all problems, so each beam gets its own.
func (m *makespan) drawPart(random *engine.Random, pins pinning) *part {
	// Temperatures are in mean prices, at 32 tasks for each machine. With more, a lower one leaves as many tasks torn.
	const coldest, span, hottest = 0.012, 8, 0.3
	heat := min(hottest, coldest*math.Pow(span, random.Uniform())*32*float64(m.Machines)/float64(m.Tasks))
	lists := &loads.Lists{Width: m.lists.Width, Choices: slices.Clone(m.lists.Choices)}
	p := &part{m, loads.Balancer{Lists: lists, Ready: m.ready, Weights: slices.Clone(m.weights), Temperature: heat * m.mean}, random}
	switch pins {
	case pinsLarge:
		p.pinLarge()
	case pinsFar:
		p.pinFar()
	}
	p.Settle(0.5, heat/10, func() bool { return !p.run.Interrupted() })
	return p
}

func (p *part) pin(task int, machine int32) {
	choices := p.Lists.Of(task)
	for i := range choices {
		choices[i].Time = tasks.Forbidden()
	}
	choices[0] = loads.Choice{Time: p.Time(task, int(machine)), Machine: machine}
}

// paid is a task's price in the best assignment.
func (p *part) paid(task int) float64 {
	return p.weights[p.best[task]] * p.Time(task, int(p.best[task]))
}

// pinLarge keeps tasks where the best assignment has them, the larger the more likely.
func (p *part) pinLarge() {
	small := p.mean * (0.1 + float64(1.5*p.random.Uniform()))
	for task, on := range p.best {
		if p.paid(task)*p.random.Uniform() > small {
			p.pin(task, on)
		}
	}
}

// pinFar keeps all but the small tasks where they are, outside some machines that can cheaply trade tasks.
func (p *part) pinFar() {
	const mostMachines, small, cheap = 16, 0.3, 3 // the last two in mean prices and temperatures
	near := make([]bool, p.Machines)
	near[p.random.Below(p.Machines)] = true
	for n, tries := 1, 0; n < min(mostMachines, p.Machines*3/4) && tries < 1000*p.Machines; tries++ {
		task := p.random.Below(p.Tasks)
		c := p.lists.Of(task)[p.random.Below(2)]
		if near[p.best[task]] && !near[c.Machine] && float64(p.weights[c.Machine]*c.Time)-p.paid(task) < cheap*p.Temperature {
			near[c.Machine], n = true, n+1
		}
	}
	for task, on := range p.best {
		if !near[on] && p.paid(task) > small*p.mean {
			p.pin(task, on)
		}
	}
}
