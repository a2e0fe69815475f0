package slurm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
)

// maxDependencies bounds the pairs of jobs of which one waits for the other. An array that waits for an array has many.
const maxDependencies = 10_000_000

// linker turns Slurm's dependencies into the snapshot's.
type linker struct {
	*builder
	places  map[string]int // in the queue
	running map[string]bool
}

// wait is what one dependency, or several, comes to.
type wait struct {
	after    []string
	starts   []lag // those among them whose start is enough
	earliest int64
	end      int64 // a guess, to choose between alternatives
	known    bool  // some job of it was found
	never    bool
}

func (w *wait) join(other wait) {
	w.after, w.starts = append(w.after, other.after...), append(w.starts, other.starts...)
	w.earliest, w.end, w.known, w.never = max(w.earliest, other.earliest), max(w.end, other.end), w.known || other.known, w.never || other.never
}

func (b *builder) link() {
	var waiting []int
	for i := range b.Snapshot.Queue {
		if b.rows[b.Snapshot.Queue[i].ID].dependency != "" || b.rows[b.Snapshot.Queue[i].ID].Reason == "Dependency" {
			waiting = append(waiting, i)
		}
	}
	if len(waiting) == 0 {
		return
	}
	l := linker{builder: b, places: make(map[string]int, len(b.Snapshot.Queue)), running: map[string]bool{}}
	for i := range b.Snapshot.Queue {
		l.places[b.Snapshot.Queue[i].ID] = i
	}
	for i := range b.Snapshot.Running {
		l.running[b.Snapshot.Running[i].ID] = true
	}
	singletons, pairs := l.singletons(), 0
	for _, i := range waiting {
		q := &b.Snapshot.Queue[i]
		w := l.waitOf(q.ID, singletons[q.ID])
		switch {
		case pairs+len(w.after) > maxDependencies:
			b.block(q, fmt.Sprintf("it brings the dependencies between tasks past %d", maxDependencies))
		case w.never || !w.known && b.rows[q.ID].Reason == "Dependency":
			b.block(q, "it depends on a job that has failed, has no end, or is not listed")
		default:
			q.After, q.Earliest, pairs = w.after, max(q.Earliest, w.earliest), pairs+len(w.after)
			if w.starts != nil {
				b.lags[q.ID] = w.starts
			}
		}
	}
	l.breakCycles(waiting)
}

// waitOf joins all of a job's dependencies, or takes the alternative that should be met first.
func (l *linker) waitOf(id string, namesakes []string) (w wait) {
	text := l.rows[id].dependency
	for i, term := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '?' }) {
		one := l.term(id, term, namesakes)
		rank := func(w wait) int64 {
			if w.never || !w.known {
				return batch.Never
			}
			return w.end
		}
		if !strings.Contains(text, "?") {
			w.join(one)
		} else if i == 0 || rank(one) < rank(w) {
			w = one
		}
	}
	return w
}

// term reads one dependency, such as afterok:5_*:7(unfulfilled) or after:8+30.
func (l *linker) term(job, text string, namesakes []string) (w wait) {
	kind, targets, _ := strings.Cut(bare(text), ":")
	w.never = strings.HasSuffix(text, "(failed)")
	if kind == "singleton" {
		w.known = l.rows[job].hasName
		for _, id := range namesakes {
			w.join(l.untilEnd(id))
		}
	}
	for target := range strings.SplitSeq(targets, ":") {
		target, minutes, _ := strings.Cut(strings.Replace(target, "_*", "", 1), "+")
		if _, task, isTask := strings.Cut(job, "_"); isTask && kind == "aftercorr" && l.exists(target+"_"+task) {
			target += "_" + task
		}
		ids := l.tasks[target]
		if ids == nil && l.exists(target) {
			ids = []string{target}
		}
		for _, id := range ids {
			if kind == "after" {
				w.join(l.untilStart(id, 60*count(minutes)))
			} else {
				w.join(l.untilEnd(id))
			}
		}
	}
	return w
}

func (l *linker) exists(id string) bool {
	_, started := l.ends[id]
	return started || l.rows[id] != nil
}

func (l *linker) untilEnd(id string) wait {
	if place, waits := l.places[id]; waits {
		q := &l.Snapshot.Queue[place]
		w := wait{after: []string{id}, known: true, end: max(l.now, q.Earliest, l.rows[id].Start) + int64(cmp.Or(q.Estimate, batch.MaxDuration))}
		if q.Held {
			w.end = batch.Never
		}
		return w
	}
	end := l.ends[id]
	if l.running[id] {
		return wait{after: []string{id}, end: end, known: true}
	}
	return wait{earliest: min(end, l.now+farAhead), end: end, known: true, never: end == batch.Never}
}

func (l *linker) untilStart(id string, delay int64) wait {
	delay = min(delay, batch.MaxDuration)
	place, waits := l.places[id]
	if !waits {
		start := l.now
		if j := l.rows[id]; j != nil {
			start = min(j.Start, l.now)
		}
		return wait{earliest: start + delay, end: start + delay, known: true}
	}
	// Until Settle, it waits for the job's end.
	w := l.untilEnd(id)
	w.earliest, w.starts = l.now+delay, []lag{{id, delay}}
	if q := &l.Snapshot.Queue[place]; !q.Held {
		w.end = max(l.now, q.Earliest, l.rows[id].Start) + delay
	}
	return w
}

// singletons returns the jobs of the same user and name that each singleton waits for: those that have started or came before it.
// Without names in the listing, all of the user's count.
func (l *linker) singletons() map[string][]string {
	var rows []*Job
	for i := range l.Jobs {
		if l.Jobs[i].Phase != Ended {
			rows = append(rows, &l.Jobs[i])
		}
	}
	slices.SortStableFunc(rows, func(a, b *Job) int { return cmp.Or(cmp.Compare(b.Phase, a.Phase), cmp.Compare(a.Number, b.Number)) })
	before, waits := map[[2]string][]string{}, map[string][]string{}
	for _, j := range rows {
		key := [2]string{j.User, j.name}
		if j.Phase == Waiting && strings.Contains(j.dependency, "singleton") {
			for _, id := range j.ids {
				waits[id], before[key] = before[key], []string{id}
			}
		} else {
			before[key] = append(before[key], j.ids...)
		}
	}
	return waits
}

// breakCycles blocks a job in each cycle of dependencies, which an update or a singleton can make. A gang counts as one job.
func (l *linker) breakCycles(waiting []int) {
	const open, done = 1, 2
	queue, gangs := l.Snapshot.Queue, map[string][]int{}
	for i := range queue {
		if queue[i].Gang != "" {
			gangs[queue[i].Gang] = append(gangs[queue[i].Gang], i)
		}
	}
	state := make([]uint8, len(queue))
	var visit func(place int) (inCycle bool)
	visit = func(place int) bool {
		members := []int{place}
		if queue[place].Gang != "" {
			members = gangs[queue[place].Gang]
		}
		if state[members[0]] != 0 {
			return state[members[0]] == open
		}
		state[members[0]] = open
		for _, m := range members {
			if slices.ContainsFunc(queue[m].After, func(id string) bool { at, waits := l.places[id]; return waits && visit(at) }) {
				queue[m].After = nil
				l.block(&queue[m], "it is in a cycle of dependencies")
			}
		}
		state[members[0]] = done
		return false
	}
	for _, place := range waiting {
		visit(place)
	}
}
