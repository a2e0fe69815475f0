package shopfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/shop"
)

// A grammar calls visit on each choice in a job's row. first marks the first choice of a stage.
type grammar func(values []int64, visit func(first bool, machine, duration int64)) error

func readNumeric(text []byte, options Options) (*shop.Problem, error) {
	section, err := pick(split(text), options.Instance)
	if err != nil {
		return nil, err
	}
	s, err := section.numbers()
	if err != nil {
		return nil, err
	}
	if err := s.checkCounts(section.taillard); err != nil {
		return nil, err
	}
	switch {
	case section.taillard:
		if err := s.pairMatrices(); err != nil {
			return nil, err
		}
		return s.build(pairs)
	case options.Flexible || s.third:
		return s.build(flexible)
	}
	// Some flexible rows are valid pairs too, so the stricter grammar goes first, unless the pairs are a classic job shop.
	flexibleRows := s.rowsThatFit(flexible)
	if flexibleRows == len(s.rows) && !s.isClassic() || flexibleRows > s.rowsThatFit(pairs) {
		return s.build(flexible)
	}
	return s.build(pairs)
}

func (s *sheet) checkCounts(taillard bool) error {
	jobs, machines := s.header.values[0], s.header.values[1]
	if jobs < 1 || jobs > shop.MaxJobs || machines < 1 || machines > shop.MaxResources {
		return format.At(s.header.line, fmt.Errorf("the header gives %d jobs and %d machines; give from 1 to %d jobs and from 1 to %d machines",
			jobs, machines, shop.MaxJobs, shop.MaxResources))
	}
	want, at := int(jobs), s.header.line
	if taillard {
		want *= 2
	}
	if len(s.rows) > want {
		at = s.rows[want].line
	}
	if len(s.rows) != want {
		return format.At(at, fmt.Errorf("the header's %d jobs need %d rows, but %d follow; correct the count, and keep each job on one line", jobs, want, len(s.rows)))
	}
	return nil
}

// pairMatrices turns Taillard's two matrices into rows of pairs.
func (s *sheet) pairMatrices() error {
	for _, r := range s.rows {
		if want := s.header.values[1]; int64(len(r.values)) != want {
			return format.At(r.line, fmt.Errorf("the row has %d numbers; give one for each of the %d machines", len(r.values), want))
		}
		if least := slices.Min(r.values); least < 0 {
			return format.At(r.line, fmt.Errorf("%d is negative; give 0 or more", least))
		}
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

// pairs is: machine duration machine duration ..., and perhaps -1 -1.
func pairs(values []int64, visit func(bool, int64, int64)) error {
	if len(values)%2 != 0 {
		return fmt.Errorf("the row has %d numbers; give a machine and a duration for each stage", len(values))
	}
	for len(values) > 0 && values[len(values)-2] == -1 && values[len(values)-1] == -1 {
		values = values[:len(values)-2]
	}
	for pair := range slices.Chunk(values, 2) {
		visit(true, pair[0], pair[1])
	}
	return nil
}

// flexible is: the number of stages and, for each, the number of its choices and their pairs.
func flexible(values []int64, visit func(bool, int64, int64)) error {
	stages, rest := values[0], values[1:]
	for stage := range stages {
		if len(rest) == 0 || rest[0] < 1 || rest[0] > int64(len(rest)-1)/2 {
			return fmt.Errorf("stage %d of %d lacks its choices; give their number, and a machine and a duration for each", stage+1, stages)
		}
		choices := int(rest[0])
		for i := range choices {
			visit(i == 0, rest[1+2*i], rest[2+2*i])
		}
		rest = rest[1+2*choices:]
	}
	if len(rest) > 0 || stages < 0 {
		return fmt.Errorf("%d numbers are left after the row's %d stages; correct the counts", len(rest), stages)
	}
	return nil
}

// rowsThatFit counts the rows that follow the grammar and name only machines that the header allows.
func (s *sheet) rowsThatFit(g grammar) (n int) {
	for _, r := range s.rows {
		known := true
		err := g(r.values, func(_ bool, machine, _ int64) { known = known && machine >= 0 && machine <= s.header.values[1] })
		if err == nil && known {
			n++
		}
	}
	return n
}

// isClassic reports whether, as pairs, every job visits every machine once.
func (s *sheet) isClassic() bool {
	return !slices.ContainsFunc(s.rows, func(r row) bool {
		var machines []int64
		_ = pairs(r.values, func(_ bool, machine, _ int64) { machines = append(machines, machine) }) // an odd row has none
		slices.Sort(machines)
		n := s.header.values[1]
		return int64(len(machines)) != n || len(slices.Compact(machines)) != int(n) || machines[0] > 1 || machines[n-1] != machines[0]+n-1
	})
}

func (s *sheet) build(g grammar) (*shop.Problem, error) {
	machines, base := s.header.values[1], int64(1)
	for _, r := range s.rows {
		if err := g(r.values, func(_ bool, machine, _ int64) {
			if machine == 0 {
				base = 0
			}
		}); err != nil {
			return nil, format.At(r.line, err)
		}
	}
	var b shop.Builder
	names := make([]string, machines)
	for i := range names {
		names[i] = strconv.FormatInt(base+int64(i), 10)
		b.Resource(names[i], 1)
	}
	for j, r := range s.rows {
		b.Job(strconv.Itoa(j))
		var unknown error
		_ = g(r.values, func(first bool, machine, duration int64) { // the grammar has been checked
			switch {
			case unknown != nil:
			case machine < base || machine >= base+machines:
				unknown = fmt.Errorf("machine %d is unknown; the header allows %d to %d", machine, base, base+machines-1)
			case first:
				b.Stage(names[machine-base], duration)
			default:
				b.Or(names[machine-base], duration)
			}
		})
		if err := errors.Join(b.Err(), unknown); err != nil {
			return nil, format.At(r.line, err)
		}
	}
	return b.Build()
}
