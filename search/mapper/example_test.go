package mapper_test

import (
	"context"
	"fmt"

	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/mapper"
)

func ExampleSolve() {
	problem := &tasks.Problem{Tasks: 4, Machines: 2, Times: []float64{
		3, 5,
		4, tasks.Forbidden(),
		6, 2,
		5, 6,
	}}
	result, err := mapper.Solve(context.Background(), problem, mapper.Options{})
	fmt.Printf("%v %v %.2f %v\n", result.Machine, result.Cost, result.Bound, err)
	// Output: [0 0 1 1] 8 7.45 <nil>
}

// Tasks with sizes need no matrix.
func ExampleBound() {
	problem := &tasks.Problem{Tasks: 3, Machines: 2, Size: []float64{4, 4, 4}, Speed: []float64{1, 3}}
	bound, err := mapper.Bound(context.Background(), problem, search.Options{})
	fmt.Printf("%.2f %v\n", bound, err)
	// Output: 3.00 <nil>
}
