package table

import (
	"errors"
	"slices"
	"strings"
)

// layout finds the columns of a row whose free text holds separators. Each run of other columns then lies further right
// than in the header, by a shift that grows from run to run.
type layout struct {
	columns int
	free    []int               // places
	runs    []cellRun           // one before each free column, and one after the last; some are empty
	shapes  []func(string) bool // by place; nil if the value does not matter
	// lastShaped is the last column past free text that has a shape, or none. It shows most shifts at little cost.
	lastShaped cellRun
}

type cellRun struct{ from, to int }

var (
	errMisfit    = errors.New("the row's values do not fit the header's columns")
	errAmbiguous = errors.New("bars in free text leave it open which value is in which column")
)

func newLayout(names []string, columns Columns) layout {
	l := layout{columns: len(names), shapes: make([]func(string) bool, len(names))}
	from := 0
	for place, name := range names {
		l.shapes[place] = columns.Shapes[name]
		if slices.Contains(columns.FreeText, name) {
			l.free, l.runs, from = append(l.free, place), append(l.runs, cellRun{from, place}), place+1
		} else if l.shapes[place] == nil && slices.Contains(columns.all(), name) {
			l.shapes[place] = func(string) bool { return true }
		}
		if l.shapes[place] != nil && l.free != nil {
			l.lastShaped = cellRun{place, place + 1}
		}
	}
	l.runs = append(l.runs, cellRun{from, len(names)})
	return l
}

func (l *layout) fits(fields []string, r cellRun, shift int) bool {
	for place := r.from; place < r.to; place++ {
		if l.shapes[place] != nil && !l.shapes[place](unquote(strings.TrimSpace(fields[place+shift]))) {
			return false
		}
	}
	return true
}

// align returns a value for each column. A free one gets only its first piece.
func (l *layout) align(fields []string) ([]string, error) {
	if len(fields) > l.columns && fields[len(fields)-1] == "" { // a bar may end each line
		row, err := l.alignAll(fields[:len(fields)-1])
		if !errors.Is(err, errMisfit) {
			return row, err
		}
	}
	return l.alignAll(fields)
}

// alignAll sets every run as far left as it fits, and refuses the row if a value that matters differs with all as far right.
func (l *layout) alignAll(fields []string) ([]string, error) {
	surplus, last := len(fields)-l.columns, len(l.runs)-1
	if surplus < 0 || !l.fits(fields, l.runs[0], 0) || !l.fits(fields, l.runs[last], surplus) {
		return nil, errMisfit
	}
	row := slices.Clone(fields[:l.columns])
	for i, shift := 1, 0; i <= last; i++ {
		r := l.runs[i]
		row[r.from-1] = fields[r.from-1+shift]
		for i == last && shift < surplus || !l.fits(fields, r, shift) {
			shift++
			if shift > surplus {
				return nil, errMisfit
			}
		}
		copy(row[r.from:r.to], fields[r.from+shift:])
	}
	for i, shift := last-1, surplus; i > 0; i-- {
		r := l.runs[i]
		for !l.fits(fields, r, shift) { // it ends at the leftmost shift, if not before
			shift--
		}
		for place := r.from; place < r.to; place++ {
			if l.shapes[place] != nil && row[place] != fields[place+shift] {
				return nil, errAmbiguous
			}
		}
	}
	return row, nil
}
