package clusters

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
)

// ReadOutages reads lines of a start, a cluster or node, a duration and, for part of a cluster, its nodes counted from 0:
//
//	3600	main	7200	0 1 5
//
// Starts count from traceStart. If all are dates, in seconds since 1970, the first is moved to traceStart.
func ReadOutages(r io.Reader, nodes []batch.Node, traceStart int64) ([]batch.Outage, error) {
	return ReadOutagesDuring(r, nodes, traceStart, Period{})
}

// Period is the dates of a trace's first and last submission, in seconds since 1970.
type Period struct{ First, Last int64 }

// ReadOutagesDuring is ReadOutages for a trace whose dates are known. Dated outages keep their dates if any falls in its period.
func ReadOutagesDuring(r io.Reader, nodes []batch.Node, traceStart int64, period Period) (outages []batch.Outage, err error) {
	const firstDate, maxOutages = 500_000_000, 10_000_000 // in 1985; no trace lasts that long
	members := map[string][]int32{}
	for i, node := range nodes {
		members[node.Name] = []int32{int32(i)}
	}
	for i, node := range nodes {
		if node.Cluster != node.Name {
			members[node.Cluster] = append(members[node.Cluster], int32(i))
		}
	}
	first := int64(math.MaxInt64)
	if _, err := format.EachLine(r, func(_ int, line []byte) error {
		fields := machineFields(string(line))
		if len(fields) == 0 {
			return nil
		}
		start, end, struck, err := parseOutage(fields, members)
		for i := 0; i < len(struck) && start < end; i++ {
			outages, first = append(outages, batch.Outage{Node: struck[i], Start: start, End: end}), min(first, start)
		}
		if len(outages) > maxOutages {
			return fmt.Errorf("there are more than %d outages of a node; shorten the list", maxOutages)
		}
		return err
	}); err != nil {
		return nil, err
	}
	shift := traceStart
	switch {
	case first < firstDate:
	case slices.ContainsFunc(outages, func(o batch.Outage) bool { return o.Start <= period.Last && o.End > period.First }):
		shift = traceStart - period.First
	default:
		shift = traceStart - first
	}
	for i := range outages {
		outages[i].Start = max(traceStart, outages[i].Start+shift)
		outages[i].End += shift
	}
	return slices.DeleteFunc(outages, func(o batch.Outage) bool { return o.End <= o.Start }), nil
}

func parseOutage(fields []string, members map[string][]int32) (start, end int64, struck []int32, err error) {
	if len(fields) < 3 {
		return 0, 0, nil, errors.New("the line has too few columns; give a start, a cluster or node, and a duration")
	}
	start, startErr := strconv.ParseInt(fields[0], 10, 36)
	duration, durationErr := strconv.ParseInt(fields[2], 10, 32)
	if startErr != nil || durationErr != nil || start < 0 || duration < 0 {
		return 0, 0, nil, fmt.Errorf("%.40q and %.40q are not a start and a duration; give whole seconds", fields[0], fields[2])
	}
	all := members[fields[1]]
	if all == nil {
		return 0, 0, nil, fmt.Errorf("there is no cluster or node %.40q; use the names of the machine", fields[1])
	}
	for text := range strings.FieldsSeq(strings.Join(fields[3:], " ")) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 0 || n >= len(all) {
			return 0, 0, nil, fmt.Errorf("%s has no node %.40q; count its %d nodes from 0", fields[1], text, len(all))
		}
		struck = append(struck, all[n])
	}
	if struck == nil {
		struck = all
	}
	return start, start + duration, struck, nil
}
