package beam

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// restless makes a shop by running one: each machine that is free takes a random job that waits, for a random time, until
// the end. So a schedule without idle time exists, in which a few jobs wait at any time.
func restless(t *testing.T, seed uint64, machines, jobs int, end int64) *shop.Problem {
	random := rand.New(rand.NewPCG(seed, 0))
	var b shop.Builder
	free, ready, stages := make([]int64, machines), make([]int64, jobs), make([][][2]int64, jobs)
	for now := range end {
		for m := range free {
			for free[m] == now {
				if j := random.IntN(jobs); ready[j] <= now {
					free[m] = min(end, now+1+random.Int64N(999))
					ready[j], stages[j] = free[m], append(stages[j], [2]int64{int64(m), free[m] - now})
				}
			}
		}
	}
	for m := range machines {
		b.Resource(strconv.Itoa(m), 1)
	}
	for j, route := range stages {
		b.Job(strconv.Itoa(j))
		for _, stage := range route {
			b.Stage(strconv.FormatInt(stage[0], 10), stage[1])
		}
	}
	p, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAScheduleWithoutIdleTimeIsFoundFromEitherEnd(t *testing.T) {
	const end = 50_000
	for seed := range uint64(4) {
		p := restless(t, seed, 20, 24, end)
		s, err := graph.NewShop(p, shop.Makespan)
		if err != nil {
			t.Fatal(err)
		}
		b := New(s, seed%2 == 1, 0.1)
		b.Search(1 << 24)
		if !b.Done() {
			t.Fatalf("seed %d: nothing was found", seed)
		}
		answer := s.Answer(b.Solution(), 0)
		if err := shop.Check(p, answer.Schedule); err != nil || answer.Value != end {
			t.Errorf("seed %d: the makespan is %d, want %d: %v", seed, answer.Value, end, err)
		}
	}
}

// With half as many jobs as machines, half of those must idle.
func TestAShopThatCannotFlowIsGivenUp(t *testing.T) {
	p := restless(t, 1, 10, 10, 50_000)
	for i := range p.Choices.Resource {
		p.Choices.Resource[i] += int32(i%2) * 10
	}
	p.Resources.Name, p.Resources.Instances = append(p.Resources.Name, p.Resources.Name...), append(p.Resources.Instances, p.Resources.Instances...)
	s, err := graph.NewShop(p, shop.Makespan)
	if err != nil {
		t.Fatal(err)
	}
	b := New(s, false, 0.1)
	if work := b.Search(1 << 24); !b.GaveUp() || work > 1<<18 {
		t.Errorf("it went on for %d", work)
	}
}
