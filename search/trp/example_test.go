package trp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/trp"
)

// Both jobs want the saw. With the short one first they are done at 8, and one waits 1.
func ExampleSolve() {
	var b shop.Builder
	b.Resource("saw", 1).Resource("mill", 1)
	b.Job("long").Stage("saw", 5).Stage("mill", 2)
	b.Job("short").Stage("saw", 1).Stage("mill", 4)
	problem, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}
	result, err := trp.Solve(context.Background(), problem, trp.Options{Observe: func(r trp.Round) {
		fmt.Printf("%d %s %v %.3f\n", r.Time, problem.Resources.Name[r.Resource], r.Order, r.Terms)
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Value)
	// Output:
	// 0 saw [1 0] {0.250 1.000 0.667}
	// 1 mill [1 0] {0.286 0.857 1.000}
	// 8
}

func ExampleBest() {
	contenders := []trp.Contender{{Hold: 5}, {Ready: 4, Hold: 1}, {Hold: 2, After: 6}}
	order, terms, err := trp.Best(context.Background(), contenders, trp.Options{})
	fmt.Printf("%v %.3f %v\n", order, terms, err)
	// Output: [2 0 1] {0.375 1.000 0.375} <nil>
}
