package table

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
)

// source is what Read needs of csv.Reader.
type source interface {
	Read() (fields []string, err error)
	FieldPos(field int) (line, column int)
}

// mostPieces bounds the bars and line breaks in one row's free text, and with them the work of piecing it together.
const mostPieces = 5000

// unquoted reads lines of values between bars, of which the free columns may hold anything.
type unquoted struct {
	header
	layout
	remedy      string
	width       int // of a plain line, with any bar at its end
	lines       *bufio.Scanner
	ahead       []string // the next line, or nil
	read, first int      // the lines taken, and the record's first
}

func newUnquoted(r io.Reader, h header, columns Columns) *unquoted {
	u := &unquoted{header: h, layout: newLayout(h.names, columns), width: strings.Count(h.text, "|") + 1, lines: bufio.NewScanner(r)}
	u.remedy = cmp.Or(columns.Remedy, "export the file again")
	u.lines.Buffer(nil, format.MaxLine)
	return u
}

func (u *unquoted) FieldPos(int) (line, column int) { return u.first, 1 }

func (u *unquoted) peek() []string {
	if u.ahead == nil && u.lines.Scan() {
		u.ahead = strings.Split(u.lines.Text(), "|")
	}
	return u.ahead
}

func (u *unquoted) take() []string {
	fields := u.peek()
	u.ahead, u.read = nil, u.read+1
	return fields
}

func (u *unquoted) Read() ([]string, error) {
	fields := u.take()
	if fields == nil {
		return nil, cmp.Or(u.lines.Err(), io.EOF)
	}
	u.first = u.read
	if len(fields) < u.columns && (trim(fields) == 0 || u.isScrap(fields)) {
		return nil, nil
	}
	fields, err := u.complete(fields)
	if err != nil {
		return nil, format.At(u.line+u.first, cmp.Or(u.lines.Err(), fmt.Errorf("%w; %s", err, u.remedy)))
	}
	for i, field := range fields {
		if len(field) > 1 && field[0] == '"' {
			fields[i] = unquote(field)
		}
	}
	return fields, nil
}

// complete joins the lines into which free text has broken a row, and returns a value for each column.
func (u *unquoted) complete(fields []string) ([]string, error) {
	plain := len(fields) == u.width && (u.width == u.columns || fields[u.width-1] == "")
	if len(fields) >= u.columns && len(u.free) == 0 || plain && len(u.peek()) >= u.width && u.fits(fields, u.lastShaped, 0) || u.isHeader(fields) {
		return fields, nil
	}
	for len(u.free) > 0 && len(fields) > u.free[0] && len(fields)+u.read-u.first < u.columns+mostPieces {
		row, err := u.align(fields)
		if !errors.Is(err, errMisfit) {
			return row, err
		}
		if u.peek() == nil || u.isWhole(u.peek()) {
			break
		}
		fields = append(fields, u.take()[1:]...)
	}
	switch {
	case plain && u.read == u.first:
		return fields, nil // the format's reader will name the value at fault
	case len(fields) < u.columns:
		return nil, errors.New("the row has fewer values than the header")
	}
	return nil, errMisfit
}

func (u *unquoted) isHeader(fields []string) bool { return u.isRepeatedIn(fields[:trim(fields)]) }

func (u *unquoted) isWhole(fields []string) bool {
	_, err := u.align(fields)
	return !errors.Is(err, errMisfit) || u.isHeader(fields)
}

// isScrap reports whether a short line is free text from the end of the last row or the start of the next.
func (u *unquoted) isScrap(fields []string) bool {
	if !slices.Contains(u.free, 0) && !slices.Contains(u.free, u.columns-1) {
		return false
	}
	first := slices.IndexFunc(u.shapes[:min(u.free[0], len(fields))], func(shape func(string) bool) bool { return shape != nil })
	return len(fields) < 2 || first >= 0 && !u.fits(fields, cellRun{first, first + 1}, 0)
}

func unquote(field string) string {
	inner, opens := strings.CutPrefix(field, `"`)
	inner, closes := strings.CutSuffix(inner, `"`)
	if opens && closes {
		return inner
	}
	return field
}
