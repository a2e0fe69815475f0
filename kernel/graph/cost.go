package graph

import (
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/shop"
)

// A cost is the objective's score times Tie, plus a part below Tie that grows with the makespan. So the makespan
// breaks ties, and a search compares one number. Under Makespan and Completion, Tie is 1.

// setCosts needs the times. It moves the due dates of Lateness so that no score is negative.
func (s *Shop) setCosts() {
	horizon, worst := s.Horizon(), int64(1)
	s.Weight = s.problem.Jobs.Weight
	switch s.Objective {
	case shop.LateJobs:
		s.Weight, worst = slices.Repeat([]int64{1}, s.Jobs()), int64(s.Jobs())
	case shop.Lateness:
		s.Weight, s.lastDue = slices.Repeat([]int64{1}, s.Jobs()), math.MinInt64
		for _, due := range s.Due {
			if due != shop.NoDue {
				s.lastDue = max(s.lastDue, due)
			}
		}
		for j, due := range s.Due {
			if due != shop.NoDue {
				s.Due[j] -= s.lastDue
				worst = max(worst, horizon-s.Due[j])
			}
		}
	case shop.Tardiness:
		for j := range s.Due {
			worst += s.JobScore(j, horizon)
		}
	}
	s.Tie = 1
	if s.Objective.UsesDueDates() {
		s.Tie = max(1, min(horizon+1, shop.MaxCost/(worst+1)))
	}
	s.grain = ceil.Div(horizon+1, s.Tie)
}

// JobScore is what job j adds to the score by ending at the given time or, where the score is a greatest value, raises it to.
func (s *Shop) JobScore(j int, end int64) int64 {
	switch {
	case end <= s.Due[j]:
		return 0
	case s.Objective == shop.LateJobs:
		return 1
	case s.Objective == shop.Makespan:
		return end
	}
	return s.Weight[j] * (end - s.Due[j])
}

// IsSum reports whether the score is a sum over the jobs, and not the greatest of theirs.
func (s *Shop) IsSum() bool { return s.Objective != shop.Makespan && s.Objective != shop.Lateness }

// Score is the objective's value, in the shop's own units, when the jobs end at the given times.
func (s *Shop) Score(ends []int64) (score int64) {
	isSum := s.IsSum()
	for j, end := range ends {
		if isSum {
			score += s.JobScore(j, end)
		} else {
			score = max(score, s.JobScore(j, end))
		}
	}
	return score
}

// Cost is that of jobs that end at the given times.
func (s *Shop) Cost(ends []int64) int64 { return s.Fold(s.Score(ends), slices.Max(ends)) }

// Fold makes a cost of a score and a makespan.
func (s *Shop) Fold(score, makespan int64) int64 {
	if s.grain > 1 {
		makespan /= s.grain
	}
	return score*s.Tie + min(makespan, s.Tie-1)
}

// Value is the objective's value at a cost, in the problem's terms.
func (s *Shop) Value(cost int64) int64 {
	if s.Objective == shop.LateJobs {
		return cost / s.Tie
	}
	return (cost/s.Tie - s.lastDue) * s.Unit
}

// Latest is the latest end of a job that now ends at the given time, if the score may grow by spare.
func (s *Shop) Latest(j int, end, score, spare int64) int64 {
	switch {
	case s.Due[j] == shop.NoDue || s.Weight[j] == 0:
	case !s.IsSum():
		return s.Due[j] + score + spare
	case s.Objective != shop.LateJobs:
		return max(end, s.Due[j]) + spare/s.Weight[j]
	case spare == 0 && end <= s.Due[j]:
		return s.Due[j]
	}
	return math.MaxInt64
}

// LongestSpan is the greatest makespan that is no worse than a cost's among schedules of its score.
func (s *Shop) LongestSpan(cost int64) int64 { return (cost%s.Tie+1)*s.grain - 1 }
