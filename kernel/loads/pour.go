package loads

import (
	"math"

	"github.com/gridsched/gridsched/asm"
)

// Pour rounds weights to an assignment in one pass over the tasks, which should come largest first. Each takes its
// cheapest machine that has room, while a machine's weight rises as the given power of the room that it has lost.
// The room reaches to the weights' bound, plus whatever the tasks have paid above their cheapest price. It returns nil if it is stopped.
func (pr *Pricer) Pour(weights []float64, order []int32, lists *Lists, bound, power float64) []int32 {
	const leastRoom = 1e-9 // keeps a full machine's weight finite
	const tries = 4        // of a task's cheapest machines, before it takes the one on which it ends first
	p := pr.p
	machine, load, raised, end := make([]int32, p.Tasks), p.ReadyTimes(), make([]float64, p.Machines), bound
	reweigh := func(m int32) { raised[m] = weights[m] * math.Pow(max(leastRoom, (end-load[m])/end), -power) }
	for i, task := range order {
		if pr.stopped(i) {
			return nil
		}
		for m := int32(0); i%p.Machines == 0 && int(m) < p.Machines; m++ {
			reweigh(m)
		}
		row, key, c := p.Rows(int(task), int(task)+1, &pr.rows), [1]asm.Key{asm.FirstKey}, Choice{Time: math.Inf(1)}
		for try := 0; load[c.Machine]+c.Time > end; try++ {
			if try == tries {
				m := pr.tuning.SIMD.Earliest(row, load)
				c = Choice{row[m], int32(m)}
				break
			}
			pr.tuning.SIMD.Cheapest(key[:], row, raised, pr.tags, 0)
			c = pr.choice(key[0], row, 0)
		}
		cheapest := lists.Of(int(task))[0]
		end += float64(weights[c.Machine]*c.Time) - float64(weights[cheapest.Machine]*cheapest.Time)
		machine[task], load[c.Machine] = c.Machine, load[c.Machine]+c.Time
		reweigh(c.Machine)
	}
	return machine
}
