package workload

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/trp"
)

// Shop describes a job shop in Taillard's manner: each job visits every machine once, in random order.
type Shop struct {
	Jobs, Machines int
	Longest        int64 // durations are uniform from 1 to this
	Seed           uint64
}

// Validate refuses a shape past the limits.
func (s Shop) Validate() error {
	if s.Jobs < 1 || s.Machines < 1 || s.Machines > shop.MaxResources || s.Jobs > shop.MaxChoices/s.Machines {
		return fmt.Errorf("give at least 1 job and 1 machine, at most %d machines, and at most %d operations", shop.MaxResources, shop.MaxChoices)
	}
	if most := shop.MaxTime / int64(s.Jobs*s.Machines); s.Longest < 1 || s.Longest > most {
		return fmt.Errorf("give a longest duration from 1 to %d", most)
	}
	return nil
}

// Generate makes the shop.
func (s Shop) Generate() (*shop.Problem, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(s.Seed, 0))
	var b shop.Builder
	for m := range s.Machines {
		b.Resource(strconv.Itoa(m), 1)
	}
	for j := 0; j < s.Jobs && b.Err() == nil; j++ {
		b.Job(strconv.Itoa(j))
		for _, m := range random.Perm(s.Machines) {
			b.Stage(strconv.Itoa(m), 1+random.Int64N(s.Longest))
		}
	}
	return b.Build()
}

// BusyRound has n contenders that wait and go on to a few shared resources, and some that are still on their way.
func BusyRound(n int) []trp.Contender {
	random, contenders := engine.NewRandom(1, 0), make([]trp.Contender, n)
	for i := range contenders {
		time := func() int64 { return 1 + int64(random.Below(99)) }
		contenders[i] = trp.Contender{Ready: time(), Hold: time()}
		if i%4 != 0 {
			contenders[i] = trp.Contender{Hold: time(), After: time(), Second: int32(i % 5), SecondFree: int64(i % 5 * 20)}
		}
	}
	return contenders
}
