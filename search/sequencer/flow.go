package sequencer

import (
	"slices"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/sequencer/internal/beam"
)

// flow looks, from both ends of time, for a schedule in which the machines idle only a quarter as much as in the best so
// far. The beams give up early where there is none to be had, so they may have most of the budget.
func (s *solver) flow() {
	const (
		share     = 0.8
		startTime = 120       // nanoseconds
		starts    = 50_000    // in one round
		least     = 4_000_000 // starts that the budget must allow, or finding out that it is in vain would take too much of it
	)
	if s.Objective != shop.Makespan || s.suitsPopulation() || !beam.Suits(s.Shop) || s.run.Forecast(s.pace.move) < least*startTime/s.pace.move {
		return
	}
	idle := 1 - float64(s.Typical)*float64(s.Len())/float64(s.Machines())/float64(s.best.Cost)
	beams := []*beam.Beam{beam.New(s.Shop, false, idle/4), beam.New(s.Shop, true, idle/4)}
	move := int64(float64(s.pace.move) * s.pace.slowness) // a beam stays in the caches
	for len(beams) > 0 && s.run.Spent() < share && !s.done() {
		s.run.Share(len(beams), starts*startTime, func(t engine.Task) int64 {
			return min(t.Limit, 1+beams[t.Number].Search(starts)*startTime/move)
		})
		if i := slices.IndexFunc(beams, (*beam.Beam).Done); i >= 0 {
			s.offer(beams[i].Solution())
			return
		}
		beams = slices.DeleteFunc(beams, (*beam.Beam).GaveUp)
	}
}
