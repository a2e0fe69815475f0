package policy

import (
	"cmp"
	"fmt"

	"github.com/gridsched/gridsched/asm"
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/kernel/queue"
	"github.com/gridsched/gridsched/schedule/batch"
)

// Feedback configures mlfq, in seconds. A quantum or Promote that is 0 takes its default.
type Feedback struct {
	Quanta [3]int64
	// Promote is the wait after which a job ranks one queue higher.
	Promote int64
	// Overhead is how long a suspended job keeps its processors, to save its state and later load it.
	Overhead int64
}

// defaultFeedback has quanta of 10 minutes, 2 hours and 12 hours, and promotes after 12 hours.
func defaultFeedback() Feedback {
	return Feedback{Quanta: [3]int64{600, 2 * 3600, 12 * 3600}, Promote: 12 * 3600}
}

func (f Feedback) withDefaults() (Feedback, error) {
	defaults := defaultFeedback()
	for i := range f.Quanta {
		f.Quanta[i] = cmp.Or(f.Quanta[i], defaults.Quanta[i])
	}
	f.Promote = cmp.Or(f.Promote, defaults.Promote)
	for _, seconds := range append(f.Quanta[:], f.Promote, f.Overhead) {
		if seconds < 0 || seconds > batch.MaxDuration {
			return f, fmt.Errorf("mlfq has a time of %d s; give from 0 to %d", seconds, batch.MaxDuration)
		}
	}
	return f, nil
}

// mlfq is three feedback queues on one cluster. It cuts jobs into turns, which it hands to EASY as if they were jobs.
//
// A turn ranks by when its job joined its queue, plus Promote for each queue above that. This is strict priority
// between the queues, with every job that has waited for Promote moved to the back of the next one up.
type mlfq struct {
	Grid // of the present call, with Start replaced
	Feedback
	cluster batch.Cluster
	easy    *onPools
	jobs    *[]turn   // by number; the clusters share it
	alarms  heap.Heap // the ends of quanta and of overheads. One is stale unless its job has that alarm.
}

// turn is a job, and its present or next stay on the processors.
type turn struct {
	joined, start, alarm int64
	left, length, procs  int32 // left is by the estimate; length includes the overhead of a suspension that may follow
	level                uint8
	begun, saving        bool
}

const noAlarm = -1 << 62

func newMLFQ(cluster batch.Cluster, settings Feedback, jobs *[]turn, simd asm.Mode) *mlfq {
	return &mlfq{Feedback: settings, cluster: cluster, jobs: jobs, easy: newOnPools(batch.SingleCluster(cluster.Procs), byKey, byKey, simd)}
}

func (m *mlfq) Submit(grid Grid, job Job) error {
	for m.Grid = grid; len(*m.jobs) <= int(job.ID); {
		*m.jobs = append(*m.jobs, turn{})
	}
	(*m.jobs)[job.ID] = turn{joined: grid.Now(), alarm: noAlarm, left: int32(m.cluster.Duration(job.Estimate)), procs: job.Procs}
	m.easy.enqueue(m, m.nextTurn(job.ID))
	return nil
}

func (m *mlfq) nextTurn(job int32) queue.Entry {
	t := &(*m.jobs)[job]
	t.length = t.left
	if int64(t.left) > m.Quanta[t.level] {
		t.length = int32(m.Quanta[t.level] + m.Overhead)
	}
	return queue.Entry{Key: m.rank(t), Job: job, Procs: t.procs, Duration: t.length}
}

func (m *mlfq) rank(t *turn) int64 { return t.joined + int64(t.level)*m.Promote }

// Start is called by EASY. A job that never left its processors just goes on.
func (m *mlfq) Start(job int32, cluster int) {
	t := &(*m.jobs)[job]
	if t.alarm == noAlarm {
		m.Grid.Start(job, cluster)
	}
	t.start, t.alarm, t.begun = m.Now(), noAlarm, true
	if int64(t.left) > m.Quanta[t.level] {
		m.setAlarm(job, t.start+m.Quanta[t.level])
	}
}

func (m *mlfq) setAlarm(job int32, time int64) {
	(*m.jobs)[job].alarm = time
	m.alarms.Push(time, job)
}

func (m *mlfq) Finish(_ Grid, job Job, _ int, _ int64) error {
	m.release(job.ID)
	(*m.jobs)[job.ID].alarm = noAlarm
	return nil
}

func (m *mlfq) release(job int32) {
	t := &(*m.jobs)[job]
	m.easy.pools.release(&m.easy.pools.sites[0], t.procs, t.start+int64(t.length))
	m.easy.unsettled = m.easy.waiting.Len() > 0
}

func (m *mlfq) Schedule(grid Grid) error {
	m.Grid = grid
	for now := grid.Now(); m.nextAlarm() <= now; {
		m.ring(m.alarms.Pop().Item, now)
	}
	err := m.easy.Schedule(m)
	if next := m.nextAlarm(); len(m.alarms) > 0 {
		grid.WakeAt(next)
	}
	return err
}

func (m *mlfq) nextAlarm() int64 {
	for ; len(m.alarms) > 0; m.alarms.Pop() {
		if first := m.alarms[0]; (*m.jobs)[first.Item].alarm == first.Key {
			return first.Key
		}
	}
	return -noAlarm
}

// ring ends a quantum or an overhead. A job that has used its quantum moves down a queue, or keeps its place in the last.
// It is suspended only if another ranks ahead of it.
func (m *mlfq) ring(job int32, now int64) {
	t := &(*m.jobs)[job]
	if t.saving {
		t.saving, t.alarm = false, noAlarm
		m.release(job)
		m.easy.enqueue(m, m.nextTurn(job))
		return
	}
	t.left -= int32(m.Quanta[t.level])
	if int(t.level) < len(m.Quanta)-1 {
		t.level, t.joined = t.level+1, now
	}
	if m.easy.waiting.Len() > 0 && m.easy.first().Key <= m.rank(t) {
		m.Suspend(job)
		t.saving = true
		m.setAlarm(job, now+m.Overhead)
		return
	}
	m.release(job)
	m.easy.pools.run(m, m.nextTurn(job), &m.easy.pools.sites[0], now)
}

// yield gives up only a job that has not begun, as the others cannot change cluster.
func (m *mlfq) yield(procs int32) (int32, bool) {
	return m.easy.take(procs, func(job int32) bool { return !(*m.jobs)[job].begun })
}

func (m *mlfq) backlog() int { return m.easy.backlog() }

func (m *mlfq) ran(grid Grid, job Job, _ int64) int64 {
	t := &(*m.jobs)[job.ID]
	return m.cluster.Duration(job.Estimate) - int64(t.left) + grid.Now() - t.start
}
