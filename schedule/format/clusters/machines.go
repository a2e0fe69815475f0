package clusters

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
)

// normalMHz is the clock rate that has speed 1.
const normalMHz = 2000

// ReadMachines reads either layout of Alea's machine files:
//
//	id name nodes procs-per-node rating ...                          speed = rating / the highest rating
//	id name MHz memory processor system properties nodes procs ...   speed = MHz / 2000
func ReadMachines(r io.Reader) (Machine, error) {
	var m Machine
	var ratings, lineOf []int64
	var highest int64
	lines, err := format.EachLine(r, func(number int, line []byte) error {
		fields := machineFields(string(line))
		if len(fields) == 0 {
			return nil
		}
		nodes, procs, speed, rating, err := parseMachine(fields)
		if err != nil {
			return err
		}
		ratings, lineOf, highest = append(ratings, rating), append(lineOf, int64(number)), max(highest, rating)
		return m.add(fields[1], procs, speed, nodeSizes{nodes, -1, -1})
	})
	if err != nil {
		return m, err
	}
	if len(m.Clusters) == 0 {
		return m, format.At(max(lines, 1), errors.New("the file ends without a cluster; give one on each line"))
	}
	for i, rating := range ratings {
		if c := &m.Clusters[i]; rating > 0 {
			c.Speed = float64(rating) / float64(highest)
			if err := c.Validate(); err != nil {
				return m, format.At(int(lineOf[i]), err)
			}
		}
	}
	return m, nil
}

// machineFields splits a line at tabs, or at spaces if it has none. A comment or an empty line has no fields.
func machineFields(line string) []string {
	line = strings.TrimSpace(line)
	if line == "" || line[0] == ';' || line[0] == '#' {
		return nil
	}
	if !strings.Contains(line, "\t") {
		return strings.Fields(line)
	}
	fields := strings.Split(line, "\t")
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
	}
	return fields
}

// parseMachine returns a rating of 0 for the layout that has none.
func parseMachine(fields []string) (nodes, procs int64, speed float64, rating int64, err error) {
	if len(fields) < 5 {
		return 0, 0, 0, 0, errors.New("the line has too few columns; give id, name, nodes, processors per node and rating, separated by tabs")
	}
	count := func(column int, name string) int64 {
		value, parseErr := strconv.ParseInt(fields[column], 10, 32)
		if err == nil && (parseErr != nil || value < 1) {
			err = fmt.Errorf("column %d (%s) is %.40q; write a whole number above 0", column+1, name, fields[column])
		}
		return value
	}
	if _, notNumber := strconv.ParseFloat(fields[4], 64); notNumber != nil && len(fields) >= 9 {
		nodes, procs, speed = count(7, "nodes"), count(8, "processors"), float64(count(2, "MHz"))/normalMHz
	} else {
		nodes = count(2, "nodes")
		procs, speed, rating = nodes*count(3, "processors per node"), 1, count(4, "rating")
	}
	return nodes, procs, speed, rating, err
}
