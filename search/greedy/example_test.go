package greedy_test

import (
	"context"
	"fmt"

	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/greedy"
)

// Min-min leaves the large task for last, and Max-min starts with it.
func ExampleSolve() {
	problem := &tasks.Problem{Tasks: 3, Machines: 2, Size: []float64{1, 1, 4}, Speed: []float64{1, 1}}
	for _, h := range []greedy.Heuristic{greedy.MinMin, greedy.MaxMin} {
		result, err := greedy.Solve(context.Background(), problem, h, search.Options{})
		fmt.Println(h, result.Machine, result.Cost, err)
	}
	// Output:
	// minmin [0 1 0] 5 <nil>
	// maxmin [1 1 0] 4 <nil>
}
