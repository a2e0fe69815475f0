package reference

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/greedy"
)

// Textbook runs a heuristic as its definition reads: each round looks at every unplaced task on every machine.
func Textbook(p *tasks.Problem, h greedy.Heuristic) []int32 {
	load, machine := p.ReadyTimes(), slices.Repeat([]int32{-1}, p.Tasks)
	var scratch []float64
	for round := range p.Tasks {
		next, on, most := -1, 0, 0.0
		for task := range p.Tasks {
			if machine[task] >= 0 || task != round && (h == greedy.OLB || h == greedy.MET || h == greedy.MCT) {
				continue
			}
			if m, urgency := judge(h, p.Rows(task, task+1, &scratch), load); next < 0 || urgency > most {
				next, on, most = task, m, urgency
			}
		}
		machine[next], load[on] = int32(on), load[on]+p.Time(next, on)
	}
	return machine
}

// judge returns a task's machine under a heuristic, and how much the heuristic wants it to go next.
func judge(h greedy.Heuristic, times, load []float64) (machine int, urgency float64) {
	first, second := math.Inf(1), math.Inf(1)
	if h == greedy.MinMin { // on its own, so that the yardstick does nothing that it need not
		for m, time := range times {
			if load[m]+time < first {
				machine, first = m, load[m]+time
			}
		}
		return machine, -first
	}
	for m, time := range times {
		value := load[m] + time
		if h == greedy.MET {
			value = time
		} else if h == greedy.OLB && time != tasks.Forbidden() {
			value = load[m]
		}
		second = min(second, max(first, value))
		if value < first {
			machine, first = m, value
		}
	}
	if h == greedy.Sufferage {
		return machine, second - first
	}
	return machine, first
}

// MappingOptimum tries every assignment.
func MappingOptimum(p *tasks.Problem, objective tasks.Objective) float64 {
	machine, best := make([]int32, p.Tasks), math.Inf(1)
	for {
		if tasks.Check(p, machine) == nil {
			best = min(best, tasks.Measure(p, machine).Value(objective))
		}
		task := 0
		for ; task < p.Tasks && int(machine[task]) == p.Machines-1; task++ {
			machine[task] = 0
		}
		if task == p.Tasks {
			return best
		}
		machine[task]++
	}
}
