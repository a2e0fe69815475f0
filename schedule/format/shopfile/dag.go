package shopfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/shop"
)

// isGraph reports whether the header counts operations, arcs and machines, and a pair follows for each arc.
// No row of a flexible shop is a pair.
func (s *sheet) isGraph() bool {
	return len(s.header.values) == 3 && len(s.rows) > 0 &&
		(len(s.rows[0].values) == 2 && s.header.values[0] != int64(len(s.rows)) || s.header.values[1] == 0)
}

// buildGraph reads the format of Birgin et al. Each operation is a job of one stage, and goes by its number.
func (s *sheet) buildGraph() (*shop.Problem, error) {
	ops, arcs, machines := s.header.values[0], s.header.values[1], s.header.values[2]
	if min(ops-1, arcs, machines-1) < 0 || machines > shop.MaxResources || int64(len(s.rows))-arcs != ops {
		return nil, format.At(s.header.line, fmt.Errorf("the header gives %d operations, %d arcs and %d machines, and %d rows follow; give a row for each arc and each operation, and from 1 to %d machines",
			ops, arcs, machines, len(s.rows), shop.MaxResources))
	}
	follows := make([][]string, ops)
	for _, r := range s.rows[:arcs] {
		if len(r.values) != 2 || slices.Min(r.values) < 0 || slices.Max(r.values) >= ops {
			return nil, format.At(r.line, fmt.Errorf("the row is no arc; give two operations from 0 to %d", ops-1))
		}
		follows[r.values[1]] = append(follows[r.values[1]], strconv.FormatInt(r.values[0], 10))
	}
	var b shop.Builder
	for m := range int(machines) {
		b.Resource(strconv.Itoa(m), 1)
	}
	for op, r := range s.rows[arcs:] {
		b.Job(strconv.Itoa(op)).After(follows[op]...)
		err := flexible(append([]int64{1}, r.values...), func(first bool, machine, duration int64) {
			addChoice(&b, first, strconv.FormatInt(machine, 10), duration)
		})
		err = cmp.Or(err, b.Err())
		if err != nil {
			return nil, format.At(r.line, err)
		}
	}
	return b.Build()
}
