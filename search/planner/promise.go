package planner

import (
	"math"

	"github.com/gridsched/gridsched/kernel/nodeset"
	"github.com/gridsched/gridsched/schedule/batch"
)

// An Auto grace is leastGrace, or backlogGrace times the work that is booked when a job arrives. Earlier promises than that
// stand between the wide jobs of a long backlog, each of which must then empty the machine again.
const leastGrace, backlogGrace = 48 * 3600, 2

// promises counts the waiting jobs that hold one.
type promises struct {
	count int
	last  int64 // of those, or a later time
}

func (ps *promises) add(promise int64) {
	if ps.count == 0 || promise > ps.last {
		ps.last = promise
	}
	ps.count++
}

// grace is that of a job that arrives now.
func (p *Planner) grace(j *job) int64 {
	if p.options.Grace != Auto {
		return p.options.Grace
	}
	booked := p.workload.waiting.booked + float64(j.fraction*float64(j.estimate))
	return int64(min(max(backlogGrace*booked, leastGrace), nodeset.Horizon/2))
}

// setLatestStart gives a job that has its first gap its latest start, which is a promise unless the plan holds a guess.
// A deadline that the gap meets is kept too.
func (p *Planner) setLatestStart(j *job) {
	if j.latestStart != batch.NoPromise {
		return
	}
	latest := j.submit + j.grace
	for i := 0; j.ties != nil && j.deadline != math.MaxInt64 && i < len(p.sites); i++ {
		if j.FitsOn(i) {
			latest = min(latest, j.deadline-p.sites[i].Duration(j.estimate))
		}
	}
	j.latestStart, j.promised = max(j.start, latest), p.unlimited == 0 && !j.unlimited
	if j.promised && j != &p.newcomer { // admit counts that one
		p.promises.add(j.latestStart)
	}
}

// clearLatestStart takes back a latest start that no caller has seen.
func (p *Planner) clearLatestStart(j *job) {
	if j.promised {
		p.promises.count--
	}
	j.latestStart, j.promised = batch.NoPromise, false
}

func (j *job) promise() int64 {
	if j.promised {
		return j.latestStart
	}
	return batch.NoPromise
}

// latest is the latest start that the search may give a job, if it is planned earlier than that.
func (p *Planner) latest(slot int32) int64 {
	if slot == p.guarded {
		return p.fleet.Now
	}
	return p.jobs[slot].latestStart
}
