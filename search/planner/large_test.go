package planner_test

import (
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner"
)

func solveAndCheck(t *testing.T, s *batch.Snapshot, workers int) planner.Result {
	t.Helper()
	options := planner.DefaultOptions()
	options.Search.Workers = workers
	result, err := planner.Solve(t.Context(), s, options)
	if err == nil {
		err = batch.CheckPlan(s, &result.Plan)
	}
	if err != nil || len(result.Jobs) != len(s.Queue) {
		t.Fatalf("%d of %d jobs are planned: %v", len(result.Jobs), len(s.Queue), err)
	}
	return result
}

// On such machines a search tries only some racks and banks. No job may be lost to that, and workers must not matter.
func TestSampledRacksAndBanksGiveEveryJobAValidPlace(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a large machine")
	}
	reserved := workload.MixedNodes(600, 1500, 2)
	for i, node := range reserved.Nodes {
		start := int64(3600 + 500*i)
		reserved.Reservations = append(reserved.Reservations, batch.Reservation{Nodes: []string{node.Name}, Start: start, End: start + 7200})
	}
	for _, s := range []*batch.Snapshot{reserved, workload.WithTeams(workload.MixedNodes(1200, 6000, 2))} {
		if one, three := solveAndCheck(t, s, 1), solveAndCheck(t, s, 3); one.Cost != three.Cost {
			t.Errorf("one worker reaches %v and three %v", one.Cost, three.Cost)
		}
	}
}

// A full reorder of this queue lengthens the longest waits so much that it costs more than it saves.
func TestAMildReorderGainsWhereAFullOneLoses(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a deep queue")
	}
	if result := solveAndCheck(t, workload.MixedNodes(1000, 10_000, 1), 0); result.Cost > 0.97*result.InitialCost {
		t.Errorf("the cost went from %v to %v", result.InitialCost, result.Cost)
	}
}

// Each booking on a pool of several resources passes over the steps of all its jobs, so the default budget must shrink.
func TestAPoolOfSeveralResourcesGetsFewerMovesAsItsPlanLengthens(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a deep queue")
	}
	if result := solveAndCheck(t, workload.OnePool(10_000, 1), 0); result.Iterations > 15_000 || result.Cost > result.InitialCost/2 {
		t.Errorf("%d moves took the cost from %v to %v", result.Iterations, result.InitialCost, result.Cost)
	}
}
