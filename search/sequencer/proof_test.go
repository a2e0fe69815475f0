package sequencer_test

import (
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/search/sequencer"
)

// The budget of a proof is minutes. An easy one must not wait for the tabu search to spend a share of that.
func TestAnEasyProofEndsEarly(t *testing.T) {
	p, err := workload.Shop{Jobs: 10, Machines: 10, Longest: 99, Seed: 1}.Generate()
	if err != nil {
		t.Fatal(err)
	}
	result, err := sequencer.Solve(t.Context(), p, sequencer.Options{Exact: true})
	if err != nil || !result.Optimal() || result.Iterations > 200_000 {
		t.Errorf("%d is proven down to %d after %d iterations: %v", result.Value, result.Bound, result.Iterations, err)
	}
}
