package mmc

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// exactB runs the recurrence in 200 bits.
func exactB(q Queue) float64 {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(200) }
	sum, perLoad := number(1), number(0).Quo(number(q.ServiceRate), number(q.ArrivalRate))
	for k := 1; k <= q.Servers; k++ {
		sum.Mul(sum, number(float64(k))).Mul(sum, perLoad).Add(sum, number(1))
	}
	b, _ := sum.Quo(number(1), sum).Float64()
	return b
}

func randomQueue(random *rand.Rand, mostLoad float64) Queue {
	q := Queue{Servers: int(math.Pow(3000, random.Float64())), ServiceRate: math.Exp(random.NormFloat64())}
	q.ArrivalRate = (0.001 + 0.998*random.Float64()) * mostLoad * float64(q.Servers) * q.ServiceRate
	return q
}

func TestErlangBEqualsTheRecurrenceAtAnyLoad(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 1500 {
		q := randomQueue(random, []float64{1, 1.2, 4}[i%3])
		if got, err := q.ErlangB(); err != nil || !(math.Abs(got-exactB(q)) <= 1e-12*got+1e-300) {
			t.Fatalf("%+v: got %v and %v, want %v", q, got, err, exactB(q))
		}
	}
}

func TestABatchEqualsItsQueuesAlone(t *testing.T) {
	random, queues := rand.New(rand.NewPCG(2, 2)), []Queue{{3, 0, 1}}
	for range 200 {
		queues = append(queues, randomQueue(random, 1))
	}
	metrics, err := new(Batch).Solve(nil, queues)
	for i, q := range queues {
		if want, _ := q.Solve(); err != nil || metrics[i] != want {
			t.Fatalf("%+v: got %+v and %v, want %+v", q, metrics, err, want)
		}
	}
}

func TestTheWaitCurveMatchesDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 300 {
		q := randomQueue(random, 0.95)
		step := q.ArrivalRate * 1e-7
		curve := func(shift float64) (float64, float64, float64) {
			moved := Queue{q.Servers, q.ArrivalRate + shift, q.ServiceRate}
			return moved.WaitCurve(1 / moved.inverseB())
		}
		wait, slope, bend := curve(0)
		waitBelow, slopeBelow, _ := curve(-step)
		waitAbove, slopeAbove, _ := curve(step)
		m, _ := q.Solve()
		for _, pair := range [][2]float64{{wait, m.MeanWait}, {slope, (waitAbove - waitBelow) / 2 / step}, {bend, (slopeAbove - slopeBelow) / 2 / step}} {
			if !(math.Abs(pair[0]-pair[1]) <= 1e-4*pair[1]+1e-290) {
				t.Fatalf("%+v: got %v, want %v", q, pair[0], pair[1])
			}
		}
	}
}

func TestBadQueuesAndTargetsAreRefused(t *testing.T) {
	for want, q := range map[string]Queue{
		"load of 6 is not below the capacity of 6": {3, 6, 2}, "0 servers": {0, 1, 1}, "service rate is 0": {1, 0, 0}, "arrival rate is NaN": {1, math.NaN(), 1},
	} {
		if _, err := q.Solve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", q, err, want)
		}
	}
	for _, target := range []Target{{0, 0}, {1, 1}, {-1, 0.5}, {math.NaN(), 0}} {
		if servers, err := Staff(1, 1, target); err == nil {
			t.Errorf("%+v: got %d servers", target, servers)
		}
	}
}

// With one server at half load, half of the jobs wait, and a quarter wait longer than ln 2.
func ExampleQueue_Solve() {
	m, err := Queue{Servers: 1, ArrivalRate: 1, ServiceRate: 2}.Solve()
	fmt.Printf("%.3f %.3f %.3f %.3f %v\n", m.ErlangC, m.MeanWait, m.WaitQuantile(0.5), m.WaitQuantile(0.75), err)
	// Output: 0.500 0.500 0.000 0.693 <nil>
}

// 200 calls an hour, of 3 minutes each, need 14 agents if 80% are to be answered within 20 seconds.
func ExampleStaff() {
	fmt.Println(Staff(200, 20, Target{Wait: 20.0 / 3600, Share: 0.8}))
	// Output: 14 <nil>
}
