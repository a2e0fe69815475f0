package reference

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

// Forecasts returns a schedule with plain forecasts in place of its own. A job is told the median of the last 20 positive waits
// of started jobs whose width and limit have the same number of bits, or 0 if there are none.
func Forecasts(p *batch.Problem, s *batch.Schedule) *batch.Schedule {
	const remembered = 20
	jobs, starts := &p.Jobs, batch.FirstStarts(p, s)
	class := func(job int) [2]int {
		return [2]int{bits.Len32(uint32(jobs.Procs[job])), bits.Len32(uint32(jobs.Estimate[job]))}
	}
	var waited []int
	for job, start := range starts {
		if start > jobs.Submit[job] {
			waited = append(waited, job)
		}
	}
	slices.SortStableFunc(waited, func(a, b int) int { return cmp.Compare(starts[a], starts[b]) })
	plain, waits := *s, map[[2]int][]int64{}
	plain.Forecast = nil
	for job, submit := range jobs.Submit {
		for ; len(waited) > 0 && starts[waited[0]] <= submit; waited = waited[1:] {
			last := append(waits[class(waited[0])], starts[waited[0]]-jobs.Submit[waited[0]])
			waits[class(waited[0])] = last[max(0, len(last)-remembered):]
		}
		start := submit
		if last := slices.Sorted(slices.Values(waits[class(job)])); len(last) > 0 {
			start += (last[len(last)/2] + last[(len(last)-1)/2]) / 2
		}
		plain.Forecast = append(plain.Forecast, batch.Forecast{Median: start, P90: start})
	}
	return &plain
}
