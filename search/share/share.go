// Package share divides cores between sessions: reserved minimums first, and then the rest in proportion to priority.
package share

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/sessions"
)

// Solve returns the cores of each session. Call it again when a priority or a demand changes.
//
// If cores are short, minimums are met by priority and then by arrival. What is left goes in proportion to priority, up
// to each demand, and the cores that rounding down leaves over go to the largest remainders.
func Solve(p *sessions.Problem) ([]int64, error) {
	if err := p.Validate(); err != nil {
		return nil, err
	}
	all, order, cores, left := p.Sessions, make([]int, len(p.Sessions)), make([]int64, len(p.Sessions)), p.Cores
	for i := range order {
		order[i] = i
	}
	senior := func(a, b int) int {
		return cmp.Or(cmp.Compare(all[b].Priority, all[a].Priority), cmp.Compare(all[a].Arrival, all[b].Arrival), cmp.Compare(a, b))
	}
	give := func(i int, n int64) {
		n = min(n, left, all[i].Demand-cores[i])
		cores[i], left = cores[i]+n, left-n
	}
	slices.SortFunc(order, senior)
	for _, i := range order {
		give(i, all[i].Reserved())
	}

	// Those whose demand is least for their priority are met in full.
	thirst := func(i int) float64 { return float64(all[i].Demand-cores[i]) / all[i].Priority }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(thirst(a), thirst(b)) })
	priorities := make([]float64, len(order)+1) // from each place on
	for place, i := range slices.Backward(order) {
		priorities[place] = priorities[place+1] + all[i].Priority
	}
	for ; len(order) > 0 && thirst(order[0]) <= float64(left)/priorities[0]; order, priorities = order[1:], priorities[1:] {
		give(order[0], left)
	}

	const grain = 1 << 20 // remainders that differ by less than one part in this are equal but for rounding
	remainder, rest := make([]float64, len(all)), float64(left)
	for _, i := range order {
		whole, part := math.Modf(math.Round(rest*all[i].Priority/priorities[0]*grain) / grain)
		give(i, int64(whole))
		remainder[i] = part
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(remainder[b], remainder[a]), senior(a, b)) })
	for _, i := range order {
		give(i, 1)
	}
	return cores, nil
}
