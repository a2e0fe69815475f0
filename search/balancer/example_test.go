package balancer_test

import (
	"context"
	"fmt"

	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search/balancer"
)

// Machine 0 has all four tasks. Its group, its region and the grid can each absorb one.
func ExampleSolve() {
	problem := &tasks.Problem{Tasks: 4, Machines: 4, Size: []float64{1, 1, 1, 1}, Speed: []float64{1, 1, 1, 1}}
	options := balancer.Options{Groups: []string{"a", "c", "b", "a"}, Regions: []string{"north", "south", "north", "north"}, Tolerance: 0.05}
	result, err := balancer.Solve(context.Background(), problem, []int32{0, 0, 0, 0}, options)
	fmt.Println(result.Moves, err)
	// Output: [{0 0 3 group} {1 0 2 region} {2 0 1 grid}] <nil>
}
