package queuesim

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/heap"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/sites"
)

// Interval holds a true value with some confidence.
type Interval struct {
	Mean float64 `json:"mean"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// DeskEstimate has the simulated figures of an mmc.Service.
type DeskEstimate struct {
	Waiting    Interval `json:"erlang_c"`
	MeanWait   Interval `json:"mean_wait"`
	Abandoned  Interval `json:"abandoned"`
	Level      Interval `json:"service_level"`
	Confidence float64  `json:"confidence"`
	Jobs       int64    `json:"jobs"`
	Settled    bool     `json:"settled"`
}

// SimulateDesk is Simulate for one queue whose arrivals may give up. The level is that within the given time.
func SimulateDesk(ctx context.Context, d mmc.Desk, within float64, options Options) (DeskEstimate, error) {
	e, err := newEstimate(options)
	if err == nil {
		_, err = d.Solve() // only to refuse what has no steady state
	}
	if err != nil {
		return DeskEstimate{}, err
	}
	// Those who give up make a queue forget within about their patience.
	slack := math.Sqrt(float64(d.Servers)*d.ServiceRate) - math.Sqrt(d.ArrivalRate)
	memory := 1 / (max(0, slack) * slack)
	if d.Patience > 0 {
		memory = min(math.Abs(memory), d.Patience)
	}
	jobs := e.divide([]float64{memories * d.ArrivalRate * (1/d.ServiceRate + memory)}, []float64{1}, float64(options.Search.Iterations))[0]
	run := engine.Begin(ctx, &options.Search, 1)
	var waiting, waits, abandoned, level [replications]float64
	defer run.End()
	run.Round(replications, e.Jobs, func(_, i int) {
		waiting[i], waits[i], abandoned[i], level[i] = serve(&run, rand.New(rand.NewPCG(options.Search.Seed, uint64(i))), d, within, jobs)
	})
	if run.Interrupted() {
		return DeskEstimate{}, fmt.Errorf("the simulation of %d jobs was stopped before its end", e.Jobs)
	}
	return DeskEstimate{e.interval(waiting[:]), e.interval(waits[:]), e.interval(abandoned[:]), e.interval(level[:]), e.Confidence, e.Jobs, e.Settled}, nil
}

// serve is one replication. An arrival gives up if the server that is free first comes too late for it.
func serve(run *engine.Run, random *rand.Rand, d mmc.Desk, within float64, jobs int64) (waiting, waits, abandoned, level float64) {
	var busy heap.Heap
	var now float64
	skipped, gap := int64(warmUp*float64(jobs)), min(longestGap/d.ServiceRate, 1/d.ArrivalRate)
	for job := int64(0); job < jobs && (job%jobsPerClock != 0 || !run.Interrupted()); job++ {
		if job == skipped {
			waiting, waits, abandoned, level = 0, 0, 0, 0
		}
		now += float64(gap * random.ExpFloat64())
		if len(busy) < d.Servers && (len(busy) == 0 || busy[0].Key > heap.FloatKey(now)) {
			busy.Push(0, 0)
		}
		wait, patience := max(0, math.Float64frombits(uint64(busy[0].Key))-now), sites.MaxAmount
		if d.Patience > 0 {
			patience = d.Patience * random.ExpFloat64()
		}
		waits += min(wait, patience)
		if wait > 0 {
			waiting++
		}
		if wait > patience {
			abandoned++
			continue
		}
		if wait <= within {
			level++
		}
		busy.Replace(heap.FloatKey(now+wait+random.ExpFloat64()/d.ServiceRate), 0)
	}
	counted := float64(jobs - skipped)
	return waiting / counted, waits / counted, abandoned / counted, level / counted
}
