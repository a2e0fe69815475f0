package sequencer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/sequencer"
)

func ExampleSolve() {
	var b shop.Builder
	b.Resource("saw", 1).Resource("mill", 2).Resource("lathe", 1)
	b.Job("gear").Due(9).Weight(3).Stage("saw", 3).Stage("mill", 6)
	b.Job("shaft").Due(8).Stage("saw", 2).Stage("lathe", 5).Or("mill", 7)
	b.Job("flange").Release(1).Due(12).Stage("saw", 4).Stage("mill", 4)
	problem, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := sequencer.Solve(context.Background(), problem, sequencer.Options{Objective: shop.Tardiness})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Value, result.Optimal(), result.Schedule.Start)
	// Output: 3 true [0 3 3 5 5 9]
}
