package workload

import (
	"math/rand/v2"
	"strconv"

	"github.com/gridsched/gridsched/schedule/shop"
)

// Shop describes a job shop in Taillard's manner: each job visits every machine once, in random order.
type Shop struct {
	Jobs, Machines int
	Longest        int64 // durations are uniform from 1 to this
	Seed           uint64
}

// Generate makes the shop.
func (s Shop) Generate() (*shop.Problem, error) {
	random := rand.New(rand.NewPCG(s.Seed, 0))
	var b shop.Builder
	for m := range s.Machines {
		b.Resource(strconv.Itoa(m), 1)
	}
	for j := 0; j < s.Jobs && b.Err() == nil; j++ {
		b.Job(strconv.Itoa(j))
		for _, m := range random.Perm(max(0, s.Machines)) {
			b.Stage(strconv.Itoa(m), 1+random.Int64N(max(1, s.Longest)))
		}
	}
	return b.Build()
}
