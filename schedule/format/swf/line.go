package swf

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// The columns that are read or written, counted from 0.
const (
	colID        = 0
	colSubmit    = 1
	colWait      = 2
	colRun       = 3
	colAllocated = 4
	colRequested = 7
	colEstimate  = 8
	colMemory    = 9
	colStatus    = 10
	colUser      = 11
	colPartition = 15
	columns      = 18
)

var columnNames = [columns]string{
	"job number", "submit time", "wait time", "run time", "allocated processors", "average CPU time", "used memory",
	"requested processors", "requested time", "requested memory", "status", "user", "group", "executable", "queue",
	"partition", "preceding job", "think time",
}

// row holds the standard columns of a line, less their fractions.
type row [columns]int64

// parse fills r from a line that starts with its first field, and returns that field as it is spelt.
func (r *row) parse(line []byte) (id []byte, err error) {
	i := 0
	for column := range r {
		for i < len(line) && line[i] <= ' ' {
			i++
		}
		if i == len(line) {
			return nil, fmt.Errorf("the line has %d of SWF's %d columns; complete it, with -1 for unknown values, or remove it", column, columns)
		}
		// Nearly every field is a short integer, which is worth reading without a call.
		first, sign, value := i, int64(1), int64(0)
		if line[i] == '-' {
			sign = -1
			i++
		}
		digits := i
		for ; i < len(line) && line[i]-'0' <= 9; i++ {
			value = value*10 + int64(line[i]-'0')
		}
		r[column] = sign * value
		if i == digits || i-digits > 18 || i < len(line) && line[i] > ' ' {
			for i < len(line) && line[i] > ' ' {
				i++
			}
			r[column], err = parseNumber(line[first:i], column)
			if err != nil {
				return nil, err
			}
		}
		if column == colID {
			id = line[:i]
		}
	}
	// Extra columns are ordinary, but as many numbers again are a second job whose line break is lost.
	if rest := line[i:]; len(rest) >= 2*(columns-1) && len(bytes.Trim(rest, " \t-.0123456789")) == 0 && len(bytes.Fields(rest)) >= columns-1 {
		return nil, errors.New("the line seems to hold two jobs; put each on its own line")
	}
	return id, nil
}

func parseNumber(field []byte, column int) (int64, error) {
	value, err := strconv.ParseFloat(string(field), 64)
	if err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
		return int64(min(max(value, -1<<62), 1<<62)), nil
	}
	remedy := "write a number with a decimal point, or -1 if it is unknown"
	if column == colID {
		remedy = "SWF has numbers separated by spaces, and any other line starts with ';'"
	}
	return 0, fmt.Errorf("column %d (%s) is %.40q, not a number; %s", column+1, columnNames[column], field, remedy)
}
