package mmc

import (
	"fmt"
	"math"
	"math/big"
	"testing"

	"github.com/gridsched/gridsched/kernel/cpu"
)

// chain sums the birth and death chain to 200 bits. It returns the share that wait, and the share that give up.
func chain(d Desk) (waiting, abandoned float64) {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(200) }
	total, full, queued, weight := number(0), number(0), number(0), number(1)
	for jobs := 0; jobs <= d.Servers || weight.MantExp(nil) > full.MantExp(nil)-100; jobs++ {
		total.Add(total, weight)
		if jobs >= d.Servers {
			full.Add(full, weight)
			queued.Add(queued, number(0).Mul(weight, number(float64(jobs-d.Servers))))
		}
		leaving := number(0).Quo(number(float64(max(0, jobs+1-d.Servers))), number(d.Patience))
		leaving.Add(leaving, number(0).Mul(number(float64(min(jobs+1, d.Servers))), number(d.ServiceRate)))
		weight.Quo(weight.Mul(weight, number(d.ArrivalRate)), leaving)
	}
	waiting, _ = full.Quo(full, total).Float64()
	length, _ := queued.Quo(queued, total).Float64()
	return waiting, length / d.Patience / d.ArrivalRate
}

func eachDesk(visit func(Desk, Service)) {
	for _, servers := range []int{1, 2, 20, 65, 66, 300} {
		for _, load := range []float64{0.3, 0.9, 1, 1.05, 3} {
			for _, patience := range []float64{1e-5, 0.1, 1, 20} {
				d := Desk{Queue{servers, 0.7 * load * float64(servers), 0.7}, patience}
				s, _ := d.Solve()
				visit(d, s)
			}
		}
	}
}

func isNear(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*want }

func TestErlangAEqualsItsChain(t *testing.T) {
	eachDesk(func(d Desk, s Service) {
		if waiting, abandoned := chain(d); !isNear(s.ErlangC, waiting, 1e-12) || !isNear(s.Abandoned, abandoned, 1e-12) {
			t.Errorf("%+v: %v wait and %v give up, want %v and %v", d, s.ErlangC, s.Abandoned, waiting, abandoned)
		}
	})
}

func TestLevelsRunFromThoseWhoNeverWaitToThoseWhoAreServedAndQuantilesInvertTheTail(t *testing.T) {
	eachDesk(func(d Desk, s Service) {
		if math.Abs(s.Level(0)+s.ErlangC-1) > 1e-12 || math.Abs(s.Level(1e9)+s.Abandoned-1) > 1e-12 {
			t.Errorf("%+v: the levels are %v and %v for %+v", d, s.Level(0), s.Level(1e9), s)
		}
		fraction := 1 - s.ErlangC/10
		u := s.WaitQuantile(fraction) / d.Patience
		served, lost := s.offered.integrate(u, math.Inf(1))
		if left := math.Exp(-u) * (served + lost) / s.total; s.ErlangC > 1e-3 && !isNear(left, 1-fraction, 1e-9) {
			t.Errorf("%+v: %v still wait at the quantile, want %v", d, left, 1-fraction)
		}
	})
}

// Without patience it is Erlang B, and with no end of it Erlang C. No extreme may give a figure that is not a share.
func TestErlangAAtItsExtremes(t *testing.T) {
	for _, servers := range []int{1, 100, 1e9} {
		for _, load := range []float64{1e-20, 0.5, 0.99999, 1, 2, 1e15} {
			for _, patience := range []float64{1e-30, 1e-9, 1, 1e30} {
				q := Queue{servers, load * float64(servers), 1}
				s, err := Desk{q, patience}.Solve()
				for _, fraction := range []float64{s.ErlangC, s.Abandoned, s.Level(1), s.Utilization, s.WaitQuantile(0.5) / patience} {
					if err != nil || !(fraction >= 0 && fraction <= 1) {
						t.Fatalf("%+v, %v: %+v, %v", q, patience, s, err)
					}
				}
				c, _ := q.Solve()
				if patience == 1e-30 && load <= 2 && math.Abs(s.Abandoned-s.ErlangB) > 1e-10*s.ErlangB+1e-140 ||
					patience == 1e30 && load < 1 && math.Abs(s.MeanWait-c.MeanWait) > 1e-10*c.MeanWait+1e-140 {
					t.Errorf("%+v, %v: %+v, beside %+v", q, patience, s, c)
				}
			}
		}
	}
}

func TestADeskIsStaffedWithTheFewestServers(t *testing.T) {
	eachDesk(func(d Desk, _ Service) {
		for _, goal := range []Goal{{Abandoned: 0.02}, {Target{0.1, 0.8}, 0.1}, {Target{Wait: 0.01}, 0}} {
			servers, err := d.Staff(goal)
			d.Servers = servers
			if fewer := (Desk{Queue{servers - 1, d.ArrivalRate, d.ServiceRate}, d.Patience}); err != nil || !goal.isMet(d) || servers > 1 && goal.isMet(fewer) {
				t.Errorf("%+v for %+v: %v", d, goal, err)
			}
		}
	})
}

// Calls take 3 minutes, and callers hang up after 2 on average. Times are in minutes.
func ExampleDesk_Solve() {
	service, err := Desk{Servers: 30, ArrivalRate: 10, ServiceRate: 1.0 / 3, Patience: 2}.Solve()
	fmt.Printf("%.3f give up, and %.3f are served within 20 s; %v\n", service.Abandoned, service.Level(1.0/3), err)
	// Output: 0.080 give up, and 0.749 are served within 20 s; <nil>
}

func ExampleStaffAll() {
	var day []Desk
	for _, calls := range []float64{0, 4, 10} {
		day = append(day, Desk{ArrivalRate: calls, ServiceRate: 1.0 / 3})
	}
	target := Target{Wait: 1.0 / 3, Share: 0.8}
	staffed, _ := StaffAll(day, Goal{Target: target}, target, cpu.Tuning{})
	for _, s := range staffed {
		fmt.Printf("%d %.2f\n", s.Servers, s.Level)
	}
	// Output:
	// 0 1.00
	// 16 0.87
	// 35 0.84
}
