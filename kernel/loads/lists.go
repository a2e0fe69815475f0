// Package loads prices the tasks of a mapping problem. A weight on each machine makes weight × time a price, and the
// cheapest prices sum to a lower bound. The package owns that bound, the short lists of cheapest machines, and the
// weights that balance the loads over those lists.
package loads

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// Choice is a machine and a task's time on it. The time is infinite if there is no such choice.
type Choice struct {
	Time    float64
	Machine int32
}

// Lists has the same number of choices for each task.
type Lists struct {
	Width   int
	Choices []Choice
	Costs   []float64 // of the choices, if the lists follow a Tariff
}

// NewLists returns room for the given number of choices for each task, or for all machines if they are fewer.
func NewLists(p *tasks.Problem, width int) *Lists {
	width = min(width, p.Machines)
	return &Lists{Width: width, Choices: make([]Choice, p.Tasks*width)}
}

// Tasks is the number of lists.
func (l *Lists) Tasks() int { return len(l.Choices) / l.Width }

// Of returns a task's choices.
func (l *Lists) Of(task int) []Choice { return l.Choices[task*l.Width:][:l.Width] }

// Pricer is one worker's scratch space for full passes over a problem.
type Pricer struct {
	// Stop, if set, is asked now and then whether to give up a pass. Fill then sums less, and leaves its lists unfinished.
	Stop func() bool

	p                  *tasks.Problem
	tuning             cpu.Tuning
	tags               []int64
	keys               []asm.Key
	rows, prices, unit []float64
}

func (pr *Pricer) stopped(row int) bool {
	const rowsPerClock = 64
	return pr.Stop != nil && row%rowsPerClock == 0 && pr.Stop()
}

// NewPricer returns a pricer for a valid problem.
func NewPricer(p *tasks.Problem, tuning cpu.Tuning) *Pricer {
	tags := make([]int64, 2*p.Machines)
	for i := range tags {
		tags[i] = int64(i % p.Machines)
	}
	return &Pricer{p: p, tuning: tuning, tags: tags}
}

// Fill lists the cheapest choices of the tasks from one to before another, cheapest first, and returns the sum of the
// cheapest prices, rounded down. It goes tile by tile, because each further choice takes another pass over the rows.
func (pr *Pricer) Fill(l *Lists, weights []float64, from, to int) float64 {
	return pr.fill(l, weights, from, to, func(_ int, times []float64) []float64 { return times })
}

// fill is Fill where the weights multiply what amounts makes of each tile's times.
func (pr *Pricer) fill(l *Lists, weights []float64, from, to int, amounts func(from int, times []float64) []float64) (sum float64) {
	const timeBytes, choiceBytes = 8, 16
	m := pr.p.Machines
	for tile := pr.tuning.Tile(timeBytes*m + choiceBytes*l.Width); from < to && !pr.stopped(0); from += tile {
		n := min(tile, to-from)
		rows := pr.p.Rows(from, from+n, &pr.rows)
		priced := amounts(from, rows)
		pr.keys = slices.Grow(pr.keys[:0], n)[:n]
		for i := range pr.keys {
			pr.keys[i] = asm.FirstKey
		}
		for position := range l.Width {
			pr.tuning.SIMD.Cheapest(pr.keys, priced, weights, pr.tags, from%m)
			for i, turn := 0, from%m; i < n; i++ {
				at, c := (from+i)*l.Width+position, pr.choice(pr.keys[i], rows[i*m:], turn)
				l.Choices[at] = c
				if position == 0 {
					sum += asm.Price(pr.keys[i])
				}
				if l.Costs != nil && c.Time != tasks.Forbidden() {
					l.Costs[at] = pr.p.Cost(from+i, int(c.Machine), c.Time)
				}
				turn++
				if turn == m {
					turn = 0
				}
			}
		}
	}
	return sum
}

// choice reads a key that was made for a row with the given turn.
func (pr *Pricer) choice(key asm.Key, row []float64, turn int) Choice {
	if key == asm.NoKey {
		return Choice{Time: tasks.Forbidden()}
	}
	machine := pr.tags[int(key&asm.TagMask)+pr.p.Machines-turn]
	return Choice{row[machine], int32(machine)}
}

// Bid brings weights near the best ones, however far off they are. Random tasks take their cheapest machine in turn,
// which raises its weight by a factor of 1 + pace × time. It stops after the given number of tasks.
func (pr *Pricer) Bid(weights []float64, pace float64, bids int, random func(n int) int) {
	p := pr.p
	for bid := 0; bid < bids && !pr.stopped(bid); bid++ {
		task, key := random(p.Tasks), [1]asm.Key{asm.FirstKey}
		row := p.Rows(task, task+1, &pr.rows)
		pr.tuning.SIMD.Cheapest(key[:], row, weights, pr.tags, 0)
		c := pr.choice(key[0], row, 0)
		weights[c.Machine] *= 1 + min(1, pace*c.Time)
		if bid%p.Machines == p.Machines-1 {
			for m, ready := range p.Ready {
				weights[m] *= 1 + min(1, pace*ready*float64(p.Machines)/float64(p.Tasks))
			}
			normalise(weights)
		}
	}
	normalise(weights)
}

// Margin is the median fraction by which a task's last choice is dearer than its first: how far the weights may move
// before the lists are out of date. It is infinite if the lists are complete.
func (l *Lists) Margin(weights []float64) float64 {
	const sample = 512
	margins := []float64{math.Inf(1)}
	for task := 0; task < l.Tasks() && l.Width < len(weights); task += 1 + l.Tasks()/sample {
		if first, last := l.Of(task)[0], l.Of(task)[l.Width-1]; first.Time > 0 {
			margins = append(margins, weights[last.Machine]*last.Time/(weights[first.Machine]*first.Time)-1)
		}
	}
	slices.Sort(margins)
	return margins[len(margins)/2]
}

// Bound is a makespan that no assignment beats, given the sum of the cheapest prices under the weights. By that time,
// the machines that are ready have not done so much weighted work. It is lowered by more than rounding can add.
func Bound(p *tasks.Problem, weights []float64, sum float64) float64 {
	type machine struct{ ready, weight float64 }
	machines := make([]machine, p.Machines)
	for m, ready := range p.ReadyTimes() {
		machines[m] = machine{ready, weights[m]}
	}
	slices.SortStableFunc(machines, func(a, b machine) int { return cmp.Compare(a.ready, b.ready) })
	bound, weight := math.Inf(1), 0.0
	for _, m := range machines {
		sum, weight = sum+float64(m.weight*m.ready), weight+m.weight
		bound = min(bound, sum/weight)
	}
	return bound * Safety(p)
}

// Safety is a factor that takes a sum over the tasks and machines below its exact value, and below any rounded one.
func Safety(p *tasks.Problem) float64 { return 1 - float64(p.Tasks+p.Machines+8)*0x1p-51 }

// FirstWeights guesses weights that sum to 1, from a sample of the tasks. They are exact if the machines differ only in speed.
func FirstWeights(p *tasks.Problem) []float64 {
	const leastAllowed, leastTime = 1e-9, 1e-12 // keep the weight of a machine that no task may use finite and above 0
	const sample = 2048
	weights := slices.Clone(p.Speed)
	if weights == nil {
		weights = make([]float64, p.Machines)
		allowed := make([]float64, p.Machines)
		for task := 0; task < p.Tasks; task += 1 + p.Tasks/sample {
			for m := range weights {
				if time := p.Time(task, m); time != tasks.Forbidden() {
					weights[m], allowed[m] = weights[m]+time, allowed[m]+1
				}
			}
		}
		total := 1 / tasks.MaxTime
		for _, sum := range weights {
			total += sum
		}
		for m, sum := range weights {
			weights[m] = (allowed[m] + leastAllowed) / (sum/total + leastTime)
		}
	}
	normalise(weights)
	return weights
}

// normalise makes weights sum to about 1, and keeps each clear of 0.
func normalise(weights []float64) {
	const least = 1e-30
	var sum float64
	for _, weight := range weights {
		sum += weight
	}
	for m := range weights {
		weights[m] = max(least, weights[m]/sum)
	}
}
