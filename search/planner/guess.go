package planner

import (
	"math/bits"

	"github.com/gridsched/gridsched/schedule/batch"
)

// These were tuned on the Philly and ITP logs, and on KTH and SDSC SP2 without their limits.
const (
	guessMargin = 4   // a job is booked for so many times its predicted run
	leastGuess  = 120 // seconds
	// A job is guarded once it has waited for so many typical runs, and so many times the recent peak of the backlog.
	// A guard leaves room idle, so one that came sooner would make the backlog that calls for more of them.
	guardRuns, guardBacklogs = 0.5, 2
)

// guesses is what a plan needs for jobs that have no time limit. Each is booked for a guess, and for longer when it outlasts that.
// While there are any, no promise is given. Earlier promises are kept by booking such jobs until the last is past.
type guesses struct {
	unlimited int     // jobs that wait or run
	guarded   int32   // the slot of the oldest job, if it has waited too long to be put off by a wrong guess, or noJob
	caution   float64 // lengthens the guesses that would end before its start, and grows with its wait
}

// guess is the estimate that a waiting job without a limit is booked for.
func (p *Planner) guess(j *job) int32 {
	p.predict(j)
	seconds := max(int64(guessMargin*j.run), leastGuess)
	if j.gang != nil {
		seconds = max(seconds, int64(j.gang.longest))
	}
	outlast := func(time int64) (seconds int64) {
		for _, s := range p.sites {
			seconds = max(seconds, int64(s.Work(max(0, time-p.fleet.Now)))+1)
		}
		return seconds
	}
	switch {
	case p.promises.count > 0:
		seconds = max(seconds, outlast(p.promises.last))
	case p.guarded != noJob:
		seconds = max(seconds, int64(min(float64(seconds)*p.caution, float64(outlast(p.jobs[p.guarded].start)))))
	}
	return int32(min(seconds, int64(p.longest)))
}

// guessEnd is the end of a running job without a limit that has outlasted its guess: it may run as long again.
// Ends are rounded, so that one repair serves many jobs.
func (p *Planner) guessEnd(j *job) int64 {
	now := p.fleet.Now
	p.predict(j)
	more := min(max(now-j.start, j.start+int64(guessMargin*j.run)-now, leastGuess), batch.MaxDuration/2)
	round := int64(1) << (bits.Len64(uint64(more)) - 2)
	end := (now + more + round - 1) &^ (round - 1)
	if p.promises.count > 0 {
		end = max(end, min(p.promises.last, now+batch.MaxDuration))
	}
	return end
}

// guessAgain gives the lifted jobs without a limit new estimates, after it has given a job that needs a guard its earliest gap.
func (p *Planner) guessAgain() {
	p.guarded = noJob
	if p.unlimited == 0 || p.promises.count > 0 {
		return
	}
	oldest, waited, now := int32(noJob), int64(0), p.fleet.Now
	for _, slot := range p.order {
		if j := &p.jobs[slot]; now-j.submit > waited && j.state == waiting && (j.ties == nil || len(j.after) == 0 && j.earliest <= j.submit) {
			oldest, waited = slot, now-j.submit
		}
	}
	overdue := float64(waited) / (float64(guardRuns*p.workload.typicalRun()) + float64(guardBacklogs*p.workload.peak))
	if overdue > 1 && p.locate(&p.jobs[oldest], now, false) {
		p.guarded, p.caution = oldest, overdue*overdue
	}
	for _, slot := range p.order {
		j := &p.jobs[slot]
		if !j.unlimited || slot == p.guarded {
			continue
		}
		if estimate := p.guess(j); estimate != j.estimate {
			p.unlist(slot)
			j.estimate = estimate
			p.list(slot)
		}
	}
}
