package loads_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/tasktest"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/loads"
	"github.com/gridsched/gridsched/schedule/tasks"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// drawWeights has small whole numbers, so that prices are exact and often tie.
func drawWeights(t *rapid.T, p *tasks.Problem) []float64 {
	return rapid.SliceOfN(rapid.SampledFrom([]float64{1, 2, 3, 7}), p.Machines, p.Machines).Draw(t, "weights")
}

// checkLists holds lists, and the sum of their cheapest prices, to a sort of each task's prices.
func checkLists(t *rapid.T, p *tasks.Problem, lists *loads.Lists, sum float64, price func(task, machine int) float64) {
	var want float64
	for task := range p.Tasks {
		prices := make([]float64, p.Machines)
		for m := range prices {
			prices[m] = price(task, m)
		}
		sorted, taken := slices.Sorted(slices.Values(prices)), map[int32]bool{}
		want += sorted[0]
		for place, c := range lists.Of(task) {
			if c.Time == tasks.Forbidden() && math.IsInf(sorted[place], 1) {
				continue
			}
			if taken[c.Machine] || c.Time != p.Time(task, int(c.Machine)) || prices[c.Machine] != sorted[place] {
				t.Fatalf("task %d has the prices %v and the list %v", task, prices, lists.Of(task))
			}
			taken[c.Machine] = true
		}
	}
	if sum > want || sum < want*(1-1e-9) {
		t.Fatalf("the sum is %v, want %v", sum, want)
	}
}

func TestListsHaveTheCheapestMachinesInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := tasktest.Draw(t, 30, 20)
		weights, width, cut := drawWeights(t, p), rapid.IntRange(1, 5).Draw(t, "width"), rapid.IntRange(0, p.Tasks).Draw(t, "cut")
		for _, tuning := range testkit.Tunings() {
			pricer, lists := loads.NewPricer(p, tuning), loads.NewLists(p, width)
			sum := pricer.Fill(lists, weights, 0, cut) + pricer.Fill(lists, weights, cut, p.Tasks)
			checkLists(t, p, lists, sum, func(task, m int) float64 { return weights[m] * p.Time(task, m) })
		}
	})
}

func TestListsUnderATariffHaveTheCheapestMachinesThatAreFastEnough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := tasktest.Draw(t, 30, 20)
		p.Price = drawWeights(t, p)
		tariff := loads.Tariff{Rents: drawWeights(t, p), Longest: slices.Repeat([]float64{p.Time(0, 0)}, p.Machines)}
		tariff.Longest[0] = tasks.MaxTime
		pricer, lists := loads.NewPricer(p, cpu.Tuning{}), loads.NewCostLists(p, 3)
		checkLists(t, p, lists, pricer.FillCosts(lists, tariff, 0, p.Tasks), func(task, m int) float64 {
			if p.Time(task, m) > tariff.Longest[m] {
				return math.Inf(1)
			}
			return (p.Price[m] + tariff.Rents[m]) * p.Time(task, m)
		})
		for task := range p.Tasks {
			first := lists.Of(task)[0]
			if pricer.Cheapest(tariff, task) != first || lists.CostsOf(task)[0] != p.Price[first.Machine]*first.Time {
				t.Fatalf("task %d lists %v at the cost %v, and its cheapest is %v", task, first, lists.CostsOf(task)[0], pricer.Cheapest(tariff, task))
			}
		}
	})
}

// priced returns complete lists under some weights, and the bound that those give.
func priced(p *tasks.Problem, weights []float64) (*loads.Lists, float64) {
	lists := loads.NewLists(p, p.Machines)
	return lists, loads.Bound(p, weights, loads.NewPricer(p, cpu.Tuning{}).Fill(lists, weights, 0, p.Tasks))
}

func TestNoBoundPassesTheOptimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := tasktest.Draw(t, 5, 3)
		_, drawn := priced(p, drawWeights(t, p))
		_, first := priced(p, loads.FirstWeights(p))
		bounds := []float64{drawn, first}
		if p.Size != nil {
			bounds = append(bounds, loads.SizeBound(p))
		}
		if optimum := reference.MappingOptimum(p, tasks.Makespan); !(slices.Max(bounds) <= optimum) {
			t.Fatalf("the bounds are %v, and the optimum %v", bounds, optimum)
		}
	})
}

func TestWorkedBoundsOfTasksWithSizes(t *testing.T) {
	for why, c := range map[string]struct {
		ready, memory []float64
		want          float64
	}{
		"16 of work at a speed of 4":          {nil, nil, 4},
		"the slow machine loses 2 of work":    {[]float64{2, 0}, nil, 4.5},
		"the fast machine comes too late":     {[]float64{0, 99}, nil, 16},
		"only the slow one holds the largest": {nil, []float64{2, 1, 1}, 9},
	} {
		p := &tasks.Problem{Tasks: 3, Machines: 2, Size: []float64{9, 4, 3}, Speed: []float64{1, 3}, Ready: c.ready, Memory: c.memory, Capacity: []float64{2, 1}}
		if got := loads.SizeBound(p); got > c.want || got < c.want-1e-9 {
			t.Errorf("%s: got %v, want %v", why, got, c.want)
		}
	}
}

// twoKinds has 100 tasks that take 1 or 2, and 100 that take 1 or 8. The first machine does all of the second kind, and
// a third of the first. So both end at 400/3, and its time is worth twice the other's.
func twoKinds() *tasks.Problem {
	return &tasks.Problem{Tasks: 200, Machines: 2, Times: slices.Concat(slices.Repeat([]float64{1, 8}, 100), slices.Repeat([]float64{1, 2}, 100))}
}

func TestTheBalancerApproachesThePricesOfTheLinearProgramme(t *testing.T) {
	p, weights := twoKinds(), []float64{0.5, 0.5}
	lists, _ := priced(p, weights)
	b := loads.Balancer{Lists: lists, Ready: p.ReadyTimes(), Weights: weights}
	for b.Temperature = 1; b.Temperature > 1e-4; b.Temperature /= 2 {
		b.Settle(0.5, 1e-9, func() bool { return true })
	}
	if _, bound := priced(p, weights); math.Abs(weights[0]-2.0/3) > 1e-3 || math.Abs(bound-400.0/3) > 0.1 {
		t.Errorf("the weights %v give %v", weights, bound)
	}
}

func TestBidsBringFarWeightsNearTheBest(t *testing.T) {
	weights := []float64{0.001, 0.999}
	loads.NewPricer(twoKinds(), cpu.Tuning{}).Bid(weights, 0.01, 5000, rand.New(rand.NewPCG(1, 0)).IntN)
	if math.Abs(weights[0]-2.0/3) > 0.03 {
		t.Errorf("got %v", weights)
	}
}

// The cheap machine has room for half of the tasks, so its rent must make up the difference of 3 in price.
func TestBidsRaiseTheRentOfAMachineThatIsShortOfRoom(t *testing.T) {
	p := &tasks.Problem{Tasks: 100, Machines: 2, Times: slices.Repeat([]float64{1}, 200), Price: []float64{1, 4}}
	room := []float64{50, 200}
	tariff := loads.Tariff{Rents: []float64{0, 0}, Longest: room}
	loads.NewPricer(p, cpu.Tuning{}).BidRents(tariff, room, p.Price, 0.01, 5000, rand.New(rand.NewPCG(1, 0)).IntN)
	if math.Abs(tariff.Rents[0]-3) > 0.2 || tariff.Rents[1] > 0.1 {
		t.Errorf("got %v", tariff.Rents)
	}
}

// No assignment ends before 134, the first whole number above the bound.
func TestPouringAtTheBestWeightsReachesTheOptimumUnlessItIsStopped(t *testing.T) {
	p, weights := twoKinds(), []float64{2.0 / 3, 1.0 / 3}
	lists, bound := priced(p, weights)
	pricer, order := loads.NewPricer(p, cpu.Tuning{}), graph.Identity(p.Tasks)
	machine := pricer.Pour(weights, order, lists, bound, 0.1)
	if err := tasks.Check(p, machine); err != nil || tasks.Measure(p, machine).Makespan != 134 {
		t.Errorf("got %v and %v", machine, err)
	}
	pricer.Stop = func() bool { return true }
	if pricer.Pour(weights, order, lists, bound, 0.1) != nil {
		t.Error("a stopped pass gives an assignment")
	}
}

// At a level of 4 each task finds room. From a level of 1 the machines must still take all of them.
func TestPackTakesTheLeastCapableMachineWithRoom(t *testing.T) {
	p := &tasks.Problem{Tasks: 4, Machines: 2, Size: []float64{9, 3, 3, 1}, Speed: []float64{3, 1}}
	machine, load := make([]int32, p.Tasks), p.ReadyTimes()
	loads.Pack(p, graph.Identity(p.Tasks), machine, load, 4)
	if !slices.Equal(machine, []int32{0, 1, 0, 1}) || !slices.Equal(load, []float64{4, 4}) {
		t.Errorf("got %v with the loads %v", machine, load)
	}
	clear(load)
	loads.Pack(p, graph.Identity(p.Tasks), machine, load, 1)
	if want, makespan := tasks.Loads(p, machine); !slices.Equal(load, want) || makespan > 4.5 {
		t.Errorf("got %v with the loads %v", machine, load)
	}
}
