package shopfile

import (
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/schedule/format"
)

// The numbers in the headers of Taillard's files: the counts, the seeds and two bounds.
const flowShopHeader, jobShopHeader = 5, 6

// hasShape reports whether the sheet is so many rows of one width.
func (s *sheet) hasShape(rows, width int64) bool {
	return int64(len(s.rows)) == rows && !slices.ContainsFunc(s.rows, func(r row) bool { return int64(len(r.values)) != width })
}

// isTwoMatrices reports whether a row of times for each job is followed by its order of all machines.
func (s *sheet) isTwoMatrices() bool {
	jobs, machines := s.header.values[0], s.header.values[1]
	return s.hasShape(2*jobs, machines) && !slices.ContainsFunc(s.rows[jobs:], func(r row) bool { return !visitsEach(r.values, machines) })
}

// visitsEach reports whether a route has each of n machines once, counted from 0 or 1.
func visitsEach(route []int64, n int64) bool {
	sorted := slices.Compact(slices.Sorted(slices.Values(route)))
	return int64(len(route)) == n && int64(len(sorted)) == n && (sorted[0] == 0 || sorted[0] == 1) && sorted[n-1] == sorted[0]+n-1
}

// isFlowShop reports whether each machine has a row, with a time for each job. Unless the file says that it is one,
// the rows must not pass for those of a shop that is cut short.
func (s *sheet) isFlowShop(declared bool) bool {
	jobs, machines := s.header.values[0], s.header.values[1]
	return s.hasShape(machines, jobs) &&
		(declared || s.headerWords == 2 && jobs != machines && max(s.rowsThatFit(pairs), s.rowsThatFit(flexible)) < len(s.rows))
}

// pairFlowShop turns a row for each machine into a row of pairs for each job.
func (s *sheet) pairFlowShop() error {
	err := s.checkMatrix(s.header.values[0], "jobs")
	if err != nil {
		return err
	}
	jobs := make([]row, s.header.values[0])
	for j := range jobs {
		jobs[j].line = s.rows[0].line
		for m, times := range s.rows {
			jobs[j].values = append(jobs[j].values, int64(m+1), times.values[j])
		}
	}
	s.rows = jobs
	return nil
}

// pairMatrices turns the two matrices into rows of pairs.
func (s *sheet) pairMatrices() error {
	err := s.checkRows(2 * int(s.header.values[0]))
	if err == nil {
		err = s.checkMatrix(s.header.values[1], "machines")
	}
	if err != nil {
		return err
	}
	times := s.rows[:len(s.rows)/2]
	s.rows = s.rows[len(times):]
	for j, machines := range s.rows {
		s.rows[j].values = nil
		for stage, machine := range machines.values {
			s.rows[j].values = append(s.rows[j].values, machine, times[j].values[stage])
		}
	}
	return nil
}

func (s *sheet) checkMatrix(width int64, columns string) error {
	for _, r := range s.rows {
		if int64(len(r.values)) != width {
			return format.At(r.line, fmt.Errorf("the row has %d numbers; give one for each of the %d %s", len(r.values), width, columns))
		}
		least := slices.Min(r.values)
		if least < 0 {
			return format.At(r.line, fmt.Errorf("%d is negative; give 0 or more", least))
		}
	}
	return nil
}
