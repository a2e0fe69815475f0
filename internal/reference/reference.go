// Package reference does what the solvers do in the plainest way: slices, loops and one goroutine. It is the yardstick
// of the benchmarks, and the oracle that tests hold the fast code equal to. Its replays use one cluster of speed 1.
package reference

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
)

type replayState struct {
	*batch.Jobs
	now              int64
	free             int32
	waiting, running []int
	start            []int64 // by job; as planned while it waits
}

// FCFS returns the start of each job when jobs start strictly in order.
func FCFS(p *batch.Problem) []int64 { return replay(p, (*replayState).startFront) }

// EASY returns the start of each job when jobs may pass the first waiting one without delaying it.
func EASY(p *batch.Problem) []int64 {
	return replay(p, func(m *replayState) { m.backfill(false, false) })
}

// SJF is EASY with the queue in order of estimate.
func SJF(p *batch.Problem) []int64 { return replay(p, func(m *replayState) { m.backfill(true, true) }) }

// SJBF is EASY with the backfilled jobs tried in order of estimate.
func SJBF(p *batch.Problem) []int64 {
	return replay(p, func(m *replayState) { m.backfill(false, true) })
}

// Conservative returns the start of each job when the whole queue is planned again, in order of start, at every instant.
func Conservative(p *batch.Problem) []int64 { return replay(p, (*replayState).plan) }

func replay(p *batch.Problem, pass func(*replayState)) []int64 {
	m := &replayState{Jobs: &p.Jobs, free: p.Clusters[0].Procs, start: make([]int64, p.Jobs.Len())}
	for next := 0; next < m.Len() || len(m.running) > 0; {
		m.now = math.MaxInt64
		if next < m.Len() {
			m.now = m.Submit[next]
		}
		for _, j := range m.running {
			m.now = min(m.now, m.start[j]+int64(m.Run[j]))
		}
		m.running = slices.DeleteFunc(m.running, func(j int) bool {
			ended := m.start[j]+int64(m.Run[j]) == m.now
			if ended {
				m.free += m.Procs[j]
			}
			return ended
		})
		for ; next < m.Len() && m.Submit[next] == m.now; next++ {
			m.waiting = append(m.waiting, next)
		}
		pass(m)
	}
	return m.start
}

func (m *replayState) expectedEnd(j int) int64 { return m.start[j] + int64(m.Estimate[j]) }

// launch keeps the running jobs in order of expected end.
func (m *replayState) launch(j int) {
	m.start[j] = m.now
	m.free -= m.Procs[j]
	at, _ := slices.BinarySearchFunc(m.running, m.expectedEnd(j), func(other int, end int64) int { return cmp.Compare(m.expectedEnd(other), end) })
	m.running = slices.Insert(m.running, at, j)
}

func (m *replayState) startFront() {
	for len(m.waiting) > 0 && m.Procs[m.waiting[0]] <= m.free {
		m.launch(m.waiting[0])
		m.waiting = m.waiting[1:]
	}
}

func (m *replayState) backfill(sortQueue, sortCandidates bool) {
	shorter := func(a, b int) int { return cmp.Or(cmp.Compare(m.Estimate[a], m.Estimate[b]), a-b) }
	if sortQueue {
		slices.SortFunc(m.waiting, shorter)
	}
	m.startFront()
	if len(m.waiting) < 2 || m.free == 0 {
		return
	}
	var reserved int64
	spare := m.free - m.Procs[m.waiting[0]]
	for _, j := range m.running {
		if spare < 0 || m.expectedEnd(j) == reserved {
			reserved, spare = m.expectedEnd(j), spare+m.Procs[j]
		}
	}
	if sortCandidates {
		slices.SortFunc(m.waiting[1:], shorter)
	}
	m.waiting = slices.DeleteFunc(m.waiting, func(j int) bool {
		switch {
		case m.Procs[j] > m.free:
			return false
		case m.now+int64(m.Estimate[j]) <= reserved:
		case m.Procs[j] <= spare:
			spare -= m.Procs[j]
		default:
			return false
		}
		m.launch(j)
		return true
	})
	if sortCandidates && !sortQueue {
		slices.Sort(m.waiting)
	}
}

// procsStep is a number of processors that are free from a time until the next step's.
type procsStep struct {
	from int64
	free int32
}

func (m *replayState) plan() {
	if len(m.waiting) == 0 {
		return
	}
	steps := append(make([]procsStep, 0, 1+len(m.running)+len(m.waiting)), procsStep{m.now, m.free})
	for _, j := range m.running {
		if last := steps[len(steps)-1]; last.from != m.expectedEnd(j) {
			steps = append(steps, procsStep{m.expectedEnd(j), last.free})
		}
		steps[len(steps)-1].free += m.Procs[j]
	}
	byStart := func(a, b int) int { return cmp.Compare(m.start[a], m.start[b]) }
	for _, j := range m.waiting {
		steps, m.start[j] = book(steps, m.Procs[j], int64(m.Estimate[j]))
	}
	slices.SortStableFunc(m.waiting, byStart)
	for len(m.waiting) > 0 && m.start[m.waiting[0]] == m.now {
		m.launch(m.waiting[0])
		m.waiting = m.waiting[1:]
	}
}

// book takes the earliest gap and returns its start.
func book(steps []procsStep, procs int32, duration int64) ([]procsStep, int64) {
	first, past := 0, 0
	for ; past < len(steps) && steps[past].from < steps[first].from+duration; past++ {
		if steps[past].free < procs {
			first = past + 1
		}
	}
	if end := steps[first].from + duration; past == len(steps) || steps[past].from != end {
		steps = slices.Insert(steps, past, procsStep{end, steps[past-1].free})
	}
	for i := first; i < past; i++ {
		steps[i].free -= procs
	}
	return steps, steps[first].from
}

// Policies has each plain policy by name.
func Policies() map[string]func(*batch.Problem) []int64 {
	return map[string]func(*batch.Problem) []int64{"fcfs": FCFS, "easy": EASY, "sjf": SJF, "sjbf": SJBF, "conservative": Conservative}
}
