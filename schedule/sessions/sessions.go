// Package sessions models sessions that share a number of cores. It owns the problem and Check.
// An allocation is the cores of each session.
package sessions

import (
	"errors"
	"fmt"
)

// Limits of a problem.
const (
	MaxSessions = 10_000_000
	MaxCores    = 1_000_000_000
	MaxPriority = 1e9 // and 1/MaxPriority is the least
)

// Session wants Demand cores, of which Minimum are reserved. A greater Priority gets more.
type Session struct {
	Name            string
	Priority        float64
	Minimum, Demand int64
	Arrival         float64 // breaks ties, and then the order in the problem does
}

// Problem is sessions and their cores.
type Problem struct {
	Cores    int64
	Sessions []Session
}

// Validate refuses values that are out of range.
func (s Session) Validate() error {
	if !(s.Priority >= 1/MaxPriority && s.Priority <= MaxPriority) || s.Minimum < 0 || s.Demand < 0 || max(s.Minimum, s.Demand) > MaxCores {
		return fmt.Errorf("session %.40q has priority %v, minimum %d and demand %d; give a priority from %v to %v, and from 0 to %d cores",
			s.Name, s.Priority, s.Minimum, s.Demand, 1/MaxPriority, MaxPriority, MaxCores)
	}
	return nil
}

// Reserved is the minimum, or the demand if that is less.
func (s Session) Reserved() int64 { return min(s.Minimum, s.Demand) }

// Validate checks the limits.
func (p *Problem) Validate() error {
	if p.Cores < 0 || p.Cores > MaxCores || len(p.Sessions) > MaxSessions {
		return fmt.Errorf("give from 0 to %d cores, and at most %d sessions", MaxCores, MaxSessions)
	}
	for _, s := range p.Sessions {
		if err := s.Validate(); err != nil {
			return err
		}
	}
	return nil
}

// Check returns the first rule that an allocation for a valid problem breaks: no session has more than it wants, no
// core is idle while one wants it, and none has more than its minimum while another has less.
func Check(p *Problem, cores []int64) error {
	if len(cores) != len(p.Sessions) {
		return errors.New("the allocation does not have cores for each session")
	}
	var used, wanted int64
	var short, extra bool
	for i, s := range p.Sessions {
		if cores[i] < 0 || cores[i] > s.Demand {
			return fmt.Errorf("session %.40q has %d cores and wants %d", s.Name, cores[i], s.Demand)
		}
		used, wanted, short, extra = used+cores[i], wanted+s.Demand, short || cores[i] < s.Reserved(), extra || cores[i] > s.Reserved()
	}
	if used != min(wanted, p.Cores) {
		return fmt.Errorf("%d of %d cores are used, and %d wanted", used, p.Cores, wanted)
	}
	if short && extra {
		return errors.New("a session has more than its minimum while another has less")
	}
	return nil
}
