// Package mmc evaluates M/M/c queues: Poisson arrivals, exponential service and c servers, first come first served.
// A Desk is one whose arrivals may give up.
// It never forms a factorial, and its cost does not grow with c. Rates and times share any one unit of time.
package mmc

import (
	"math"

	"github.com/gridsched/gridsched/schedule/sites"
)

// Queue is an M/M/c queue.
type Queue struct {
	Servers                  int
	ArrivalRate, ServiceRate float64 // the latter of one server
}

// Metrics describe a queue in its steady state. A positive load below 1e-150 of one server counts as that much.
type Metrics struct {
	ErlangB     float64 `json:"erlang_b"` // the share of arrivals that would be lost if none could wait
	ErlangC     float64 `json:"erlang_c"` // the share that wait
	MeanWait    float64 `json:"mean_wait"`
	MeanSojourn float64 `json:"mean_sojourn"` // the wait and the service
	Utilization float64 `json:"utilization"`
	drain       float64 // the capacity less the arrival rate
}

// Validate refuses values that are out of range. It allows an overload.
func (q Queue) Validate() error {
	if err := sites.CheckServers(int64(q.Servers), q.ServiceRate); err != nil {
		return err
	}
	return sites.CheckAmount("arrival rate", q.ArrivalRate)
}

// loads returns the offered load, which is never quite 0, and the servers less that, which is exact to rounding.
func (q Queue) loads() (load, spare float64) {
	const least = 1e-150 // keeps 1 / load² finite
	return max(least, q.ArrivalRate/q.ServiceRate), math.FMA(float64(q.Servers), q.ServiceRate, -q.ArrivalRate) / q.ServiceRate
}

// ErlangB is the share of arrivals that are lost if none can wait. It is defined for an overloaded queue too.
func (q Queue) ErlangB() (float64, error) {
	if err := q.Validate(); err != nil || q.ArrivalRate == 0 {
		return 0, err
	}
	return 1 / q.inverseB(), nil
}

// Solve describes the queue. It fails if the load is at or above the capacity.
func (q Queue) Solve() (Metrics, error) {
	if err := q.checkStable(); err != nil {
		return Metrics{}, err
	}
	return q.Metrics(1 / q.inverseB()), nil
}

func (q Queue) checkStable() error {
	if err := q.Validate(); err != nil {
		return err
	}
	return sites.CheckLoad(q.ArrivalRate, float64(q.Servers)*q.ServiceRate)
}

// Metrics completes the description of a stable queue from its Erlang B.
func (q Queue) Metrics(b float64) Metrics {
	if q.ArrivalRate == 0 {
		b = 0
	}
	load, spare := q.loads()
	servers := float64(q.Servers)
	waiting, drain := min(1, servers*b/(spare+float64(load*b))), spare*q.ServiceRate
	return Metrics{b, waiting, waiting / drain, waiting/drain + 1/q.ServiceRate, q.ArrivalRate / (servers * q.ServiceRate), drain}
}

// WaitQuantile is the wait that the given share of the arrivals, from 0 to below 1, does not pass.
func (m Metrics) WaitQuantile(fraction float64) float64 {
	return max(0, math.Log(m.ErlangC/(1-fraction))/m.drain)
}

// WaitCurve returns the mean wait of a stable queue, given its Erlang B, and its first two derivatives in the arrival rate.
func (q Queue) WaitCurve(b float64) (wait, slope, bend float64) {
	load, spare := q.loads()
	servers, perLoad, perSpare, perRate := float64(q.Servers), 1/load, 1/spare, 1/q.ServiceRate
	// With I = 1 / B and E = spare × I + load, the wait is servers / (ServiceRate × spare × E). These are the derivatives
	// of I and E over I, and of spare × E over itself.
	i1 := -(spare*perLoad + b)
	i2 := (servers*perLoad - i1*spare) * perLoad
	perE, e1, e2 := 1/(spare+load*b), spare*i1+b-1, spare*i2-2*i1
	h1, h2 := e1*perE-perSpare, (e2-2*e1*perSpare)*perE
	wait = servers * b * perE * perSpare * perRate
	return wait, -wait * h1 * perRate, wait * (2*h1*h1 - h2) * perRate * perRate
}

// Target bounds the wait of a share of the arrivals or, if Share is 0, the mean wait.
type Target struct{ Wait, Share float64 }

// Staff returns the fewest servers that meet a target.
func Staff(arrivalRate, serviceRate float64, target Target) (int, error) {
	return Desk{ArrivalRate: arrivalRate, ServiceRate: serviceRate}.Staff(Goal{Target: target})
}
