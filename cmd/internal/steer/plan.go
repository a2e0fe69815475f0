package steer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

// These were tuned under the policy slurm, on made workloads and on stretches of the KTH and SDSC logs.
const (
	tail        = 0.38 // of the objective, as a part of the backlog; more shortens the mean wait and lengthens the longest
	movesPerJob = 24   // more gain nothing, since the predictions are rough
	outlast     = 0.2  // a job that outlasts its prediction is given so much of its time so far
)

// These keep a cycle within a few seconds.
const (
	mostPlanned = 1000 // jobs in a plan
	mostOfUser  = 500  // among them, so that a large array hides no other job
	leastMoves  = 600  // which a handful of jobs need to reach their best order
	mostMoves   = 4000
)

// Plan books the most pressing of a snapshot's jobs for their likely run times, since an order has no promise to keep.
// It changes the snapshot to the one that it has planned, and checks the plan against that.
func (l *Learned) Plan(ctx context.Context, s *batch.Snapshot, options search.Options) ([]batch.Booking, error) {
	areas, work := l.foresee(s)
	l.advance(s.Now, work)
	if len(s.Queue) == 0 {
		return nil, nil
	}
	s.Queue = choose(s.Queue, areas)
	options.Iterations = int64(min(leastMoves+movesPerJob*len(s.Queue), mostMoves))
	objective := planner.DefaultObjective()
	objective.Tail = min(max(1, tail*l.Backlog), batch.MaxDuration)
	result, err := planner.Solve(ctx, s, planner.Options{Grace: batch.MaxDuration, Objective: objective, Search: options})
	if err != nil {
		return nil, err
	}
	if err := batch.CheckPlan(s, &result.Plan); err != nil {
		return nil, fmt.Errorf("the plan is invalid: %w", err)
	}
	return result.Jobs, nil
}

// foresee puts predictions in place of limits. It returns the work of each waiting job, and of all jobs together,
// in seconds of the nodes that the waiting ones may use.
func (l *Learned) foresee(s *batch.Snapshot) (areas []float64, work float64) {
	wanted, usable, machine := map[string]bool{}, map[string]bool{}, batch.Resources{}
	for i := range s.Queue {
		for _, name := range s.Queue[i].Partitions {
			wanted[name] = true
		}
	}
	for _, node := range s.Nodes {
		usable[node.Name] = len(wanted) == 0 || slices.ContainsFunc(node.Partitions, func(name string) bool { return wanted[name] })
		for name, amount := range node.Resources {
			if usable[node.Name] {
				machine[name] += amount
			}
		}
	}
	fraction := func(each batch.Resources, count int64) (most float64) {
		for _, name := range []string{batch.CPU, batch.Memory, batch.GPU} {
			most = max(most, float64(each[name])*float64(count)/float64(max(machine[name], 1)))
		}
		return min(most, 1)
	}
	s.Running = slices.Clone(s.Running)
	for i := range s.Running {
		r := &s.Running[i]
		ran, limit := s.Now-*r.Start, r.End-*r.Start
		if r.End == batch.Never {
			limit = 0
		}
		r.End = min(r.End, s.Now+int64(min(max(l.predict(r.User, limit)-float64(ran), outlast*float64(ran), 1), batch.MaxDuration)))
		if usable[r.Nodes[0]] {
			work += fraction(r.PerNode, int64(len(r.Nodes))) * float64(max(0, r.End-s.Now))
		}
	}
	for i := range s.Queue {
		q := &s.Queue[i]
		q.Estimate = int32(min(l.predict(q.User, int64(q.Estimate)), batch.MaxDuration))
		areas = append(areas, fraction(q.Request.Shares())*float64(q.Estimate))
		work += areas[i]
	}
	return areas, work
}

// choose keeps, of a long queue, the oldest and the smallest jobs of each partition in turn, with their gangs.
func choose(queue []batch.Queued, areas []float64) []batch.Queued {
	if len(queue) <= mostPlanned {
		return queue
	}
	byPartition := map[string][]int{}
	for i := range queue {
		name := strings.Join(queue[i].Partitions, ",")
		byPartition[name] = append(byPartition[name], i)
	}
	var lists [][]int
	for _, name := range slices.Sorted(maps.Keys(byPartition)) {
		oldest, smallest := byPartition[name], slices.Clone(byPartition[name])
		slices.SortStableFunc(oldest, func(a, b int) int { return cmp.Compare(*queue[a].Submit, *queue[b].Submit) })
		slices.SortStableFunc(smallest, func(a, b int) int { return cmp.Compare(areas[a]/(1+queue[a].Priority), areas[b]/(1+queue[b].Priority)) })
		lists = append(lists, oldest, smallest)
	}
	chosen, gangs, ofUser, count := make([]bool, len(queue)), map[string]bool{}, map[string]int{}, 0
	for turn := 0; count < mostPlanned && len(lists) > 0; turn++ {
		for _, list := range lists {
			if i := list[turn]; !chosen[i] && count < mostPlanned && ofUser[queue[i].User] < mostOfUser {
				chosen[i], gangs[queue[i].Gang], count = true, true, count+1
				ofUser[queue[i].User]++
			}
		}
		lists = slices.DeleteFunc(lists, func(list []int) bool { return len(list) == turn+1 })
	}
	var kept []batch.Queued
	for i := range queue {
		if chosen[i] || queue[i].Gang != "" && gangs[queue[i].Gang] {
			kept = append(kept, queue[i])
		}
	}
	return kept
}
