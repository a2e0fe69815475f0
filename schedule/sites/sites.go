// Package sites models a stream of jobs that is split over sites, each an M/M/c queue. It owns the problem as flat
// arrays and Check. A split is the rate that goes to each site. Rates and times share any one unit of time.
package sites

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Limits of a problem.
const (
	MaxSites   = 10_000_000
	MaxServers = 1_000_000_000
	MaxAmount  = 1e30 // of any rate or time; 1/MaxAmount is the least service rate
)

// Problem has one element for each site. Solvers only read it, so they may share one.
type Problem struct {
	Name        []string
	Servers     []int32
	ServiceRate []float64 // of one server
	Delay       []float64 // that it takes to send a job there
	Background  []float64 // the rate of others' jobs, which use capacity and whose time does not count
	MaxRate     []float64 // the most that a site may be sent, or infinite; nil if no site has a cap
}

// Site is one row of a Problem.
type Site struct {
	Name                           string
	Servers                        int
	ServiceRate, Delay, Background float64
	MaxRate                        *float64
}

// Len is the number of sites.
func (p *Problem) Len() int { return len(p.Name) }

// Add appends a site, unless it is invalid.
func (p *Problem) Add(s Site) error {
	if err := s.validate(); err != nil {
		return err
	}
	if p.Len() == MaxSites {
		return fmt.Errorf("there are more than %d sites; merge some", MaxSites)
	}
	p.Name, p.Servers, p.ServiceRate = append(p.Name, s.Name), append(p.Servers, int32(s.Servers)), append(p.ServiceRate, s.ServiceRate)
	p.Delay, p.Background = append(p.Delay, s.Delay), append(p.Background, s.Background)
	for (s.MaxRate != nil || p.MaxRate != nil) && len(p.MaxRate) < p.Len() {
		p.MaxRate = append(p.MaxRate, math.Inf(1))
	}
	if s.MaxRate != nil {
		p.MaxRate[p.Len()-1] = *s.MaxRate
	}
	return nil
}

// Select returns the problem that has only some of the sites.
func (p *Problem) Select(sites []int) *Problem {
	return &Problem{pick(p.Name, sites), pick(p.Servers, sites), pick(p.ServiceRate, sites), pick(p.Delay, sites), pick(p.Background, sites), pick(p.MaxRate, sites)}
}

func pick[T string | int32 | float64](values []T, positions []int) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = values[position]
	}
	return picked
}

// Cap is the most that a site may be sent, or infinite.
func (p *Problem) Cap(site int) float64 {
	if p.MaxRate == nil {
		return math.Inf(1)
	}
	return p.MaxRate[site]
}

// Room is the lesser of a site's cap and its spare capacity.
func (p *Problem) Room(site int) float64 {
	return min(p.Cap(site), p.Capacity(site)-p.Background[site])
}

// Capacity is the rate at which a site's servers complete jobs when all are busy.
func (p *Problem) Capacity(site int) float64 { return float64(p.Servers[site]) * p.ServiceRate[site] }

// Validate checks the arrays and the limits.
func (p *Problem) Validate() error {
	n := p.Len()
	if n < 1 || n > MaxSites || len(p.Servers) != n || len(p.ServiceRate) != n || len(p.Delay) != n || len(p.Background) != n || p.MaxRate != nil && len(p.MaxRate) != n {
		return fmt.Errorf("give from 1 to %d sites, with an element in each array", MaxSites)
	}
	for i, name := range p.Name {
		s := Site{name, int(p.Servers[i]), p.ServiceRate[i], p.Delay[i], p.Background[i], nil}
		if p.MaxRate != nil {
			s.MaxRate = &p.MaxRate[i]
		}
		if err := s.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (s Site) validate() error {
	if s.MaxRate != nil && !(*s.MaxRate >= 0) {
		return fmt.Errorf("site %.40q: %w", s.Name, CheckAmount("cap", *s.MaxRate))
	}
	if err := cmp.Or(CheckServers(int64(s.Servers), s.ServiceRate), CheckAmount("delay", s.Delay), CheckAmount("background rate", s.Background),
		CheckLoad(s.Background, float64(s.Servers)*s.ServiceRate)); err != nil {
		return fmt.Errorf("site %.40q: %w", s.Name, err)
	}
	return nil
}

// CheckServers refuses servers, or their rate, that are out of range.
func CheckServers(servers int64, serviceRate float64) error {
	if servers < 1 || servers > MaxServers {
		return fmt.Errorf("there are %d servers; give from 1 to %d", servers, MaxServers)
	}
	if !(serviceRate >= 1/MaxAmount && serviceRate <= MaxAmount) {
		return fmt.Errorf("the service rate is %v; give from %v to %v", serviceRate, 1/MaxAmount, MaxAmount)
	}
	return nil
}

// CheckAmount refuses a rate or a time that is negative, too large or not a number.
func CheckAmount(what string, value float64) error {
	if !(value >= 0 && value <= MaxAmount) {
		return fmt.Errorf("the %s is %v; give from 0 to %v", what, value, MaxAmount)
	}
	return nil
}

// leastSpare is the fraction of a capacity that must be spare. Less would leave a wait few true digits.
const leastSpare = 1e-13

// IsStable reports whether a load is below the capacity, by more than rounding could hide.
func IsStable(load, capacity float64) bool { return load < capacity*(1-leastSpare) }

// CheckLoad refuses a load that is not stable.
func CheckLoad(load, capacity float64) error {
	if !IsStable(load, capacity) {
		return fmt.Errorf("the load of %.15g is not below the capacity of %.15g, or too near it, so the queue would grow without end; lower it or add servers", load, capacity)
	}
	return nil
}

// Check returns the first rule that a split of the rate breaks, for a valid problem. It shares no code with the solvers.
func Check(p *Problem, rate float64, split []float64) error {
	const rounding = 1e-12 // the relative error that is forgiven
	if len(split) != p.Len() {
		return errors.New("the split does not have a rate for each site")
	}
	var sum, lost float64
	for i, part := range split {
		if !(part >= 0 && part+p.Background[i] < p.Capacity(i)) {
			return fmt.Errorf("site %.40q gets the rate %v, besides %v, and has the capacity %v", p.Name[i], part, p.Background[i], p.Capacity(i))
		}
		if part > p.Cap(i)*(1+rounding) {
			return fmt.Errorf("site %.40q gets the rate %v, which is over its cap of %v", p.Name[i], part, p.Cap(i))
		}
		next := sum + part
		sum, lost = next, lost+(min(sum, part)-(next-max(sum, part)))
	}
	if math.Abs(sum+lost-rate) > rounding*rate {
		return fmt.Errorf("the rates add up to %v, not %v", sum+lost, rate)
	}
	return nil
}
