package router_test

import (
	"context"
	"fmt"
	"log"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/router"
)

func twoSites() *sites.Problem {
	var p sites.Problem
	for _, s := range []sites.Site{{Name: "fast", Servers: 1, ServiceRate: 4}, {Name: "slow", Servers: 1, ServiceRate: 1}} {
		if err := p.Add(s); err != nil {
			log.Fatal(err)
		}
	}
	return &p
}

// The slow site is worth using only above a rate of 2.
func ExampleRouter_Solve() {
	r, err := router.New(twoSites(), cpu.Tuning{})
	if err != nil {
		log.Fatal(err)
	}
	for _, rate := range []float64{0, 1, 3.5} {
		split, err := r.Solve(context.Background(), rate)
		fmt.Printf("%.3f %.4f %v\n", split.Rate, split.MeanTime, err)
	}
	// Output:
	// [0.000 0.000] 0.2500 <nil>
	// [1.000 0.000] 0.3333 <nil>
	// [3.000 0.500] 1.1429 <nil>
}

// Each of two schedulers ignores the wait that it causes the other, so both crowd the fast site.
func ExampleCompete() {
	e, err := router.Compete(context.Background(), twoSites(), []float64{1.75, 1.75}, cpu.Tuning{})
	fmt.Printf("%.3f %.4f %.4f %v\n", e.Rate, e.MeanTime, e.Joint, err)
	// Output: [3.036 0.464] 1.1472 1.1429 <nil>
}
