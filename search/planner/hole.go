package planner

import (
	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/queue"
)

// fillHoles books for now the jobs that fit the idle room without touching any other booking, and reports whether
// there were any. Moving up does not reach them: they are deep in a plan, or planned on another cluster.
func (p *Planner) fillHoles() (moved bool) {
	open := false
	p.boards = p.boards[:0]
	for _, s := range p.sites {
		p.boards = append(p.boards, nil)
		if s.opened && (s.isDeep || len(p.sites) > 1 || s.ledger.Effort() > 1) && p.backlog.FitsIdleIn(p.fleet, s.index) {
			if !s.isDeep {
				s.settle()
			}
			if s.isDeep || len(p.sites) > 1 {
				p.boards[s.index], open = s.board(), true
			}
		}
		s.opened = false
	}
	if !open {
		return false
	}
	p.taken = p.taken[:0]
	p.backlog.Sift(p.fleet, p.boards, p.startNow)
	for _, slot := range p.taken {
		p.jobs[slot].listed = false
		p.list(slot) // until it is launched
	}
	moved = len(p.taken) > 0
	for _, s := range p.sites {
		if p.boards[s.index] != nil && s.isDeep && s.slideIntoHoles() {
			moved, s.opened = true, true
		}
	}
	return moved
}

// slideIntoHoles starts the deep jobs for which the idle room lasts until their own bookings begin. Sift cannot see those.
func (s *site) slideIntoHoles() (moved bool) {
	p, now := s.planner, s.clock.Now
	if s.deep.Len() == 0 {
		return false
	}
	hole, until := queue.Hole{Narrow: p.fleet.IdleUnits(s.index)}, now+s.Duration(p.backlog.LongestReach())
	at, found := s.deep.FirstFit(s.deep.Find(now+1, 0), hole)
	for misses := 0; found && misses < frontMisses && s.deep.At(at).Key <= until; at, found = s.deep.FirstFit(at, hole) {
		e := s.deep.At(at)
		old, j := e.Key, &p.jobs[e.Job]
		at = at.Next()
		if old >= now+int64(e.Duration) || old > now+s.Duration(p.backlog.Reach(j.Demand)) {
			continue
		}
		if s.pullQueued(e, now) == old {
			misses++
			continue
		}
		at, moved = s.deep.Find(old, e.Job), true
	}
	return moved
}

// startNow moves a job to the fastest of the open sites that has room for it now, and reports whether one had.
func (p *Planner) startNow(e queue.Entry) bool {
	j, now := &p.jobs[e.Job], p.fleet.Now
	if j.state != waiting || p.readyAt(j) > now {
		return false
	}
	source := p.sites[j.cluster]
	if j.flat {
		source.refresh(e.Job)
	}
	var target *site
	for _, s := range p.sites {
		suits := p.boards[s.index] != nil && (s != source || s.isDeep) && j.start > now && now+s.Duration(j.estimate) <= p.dueBy(j)
		if suits && (target == nil || s.Speed > target.Speed) && s.find(j, s.now(), s.now(), false) != asm.NoGap {
			target, j.draft, p.parts = s, p.parts, j.draft
		}
	}
	if target == nil {
		return false
	}
	loose := source.loose
	source.unbook(e.Job)
	source.loose = loose || source != target
	j.parts, j.draft = j.draft, j.parts
	target.assign(j, now)
	target.book(e.Job, false)
	if j.ties != nil {
		p.loosenDependants(j)
	}
	p.taken = append(p.taken, e.Job)
	return true
}
