package table

import (
	"bufio"
	"cmp"
	"errors"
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

// unquoted reads lines of values between bars, of which one column may hold anything.
type unquoted struct {
	lines         *bufio.Scanner
	columns, free int // free is -1 if there is no such column
	line, first   int // the last line read, and the record's first
}

func newUnquoted(r io.Reader, names, freeText []string) *unquoted {
	u := &unquoted{lines: bufio.NewScanner(r), columns: len(names), free: -1}
	u.lines.Buffer(nil, format.MaxLine)
	for _, name := range slices.Backward(freeText) {
		if i := slices.Index(names, name); i >= 0 {
			u.free = i
		}
	}
	return u
}

func (u *unquoted) FieldPos(int) (line, column int) { return u.first, 1 }

func (u *unquoted) Read() ([]string, error) {
	var fields []string
	for len(fields) < u.columns && u.lines.Scan() {
		u.line++
		more := strings.Split(u.lines.Text(), "|")
		switch {
		case len(fields) > 0 && len(fields) <= u.free:
			return nil, errShortRow
		case len(fields) > 0 && u.free >= 0: // the rest of a row that a line break in the free text has cut
			fields = append(fields, more[1:]...)
		case len(fields) > 0:
			return nil, errShortRow
		case len(more) > min(3, u.columns-1) || u.free != u.columns-1 && trim(more) > 0:
			fields, u.first = more, u.line
		} // anything else is empty, or the end of the last row's free text
	}
	switch surplus := len(fields) - u.columns; {
	case u.lines.Err() != nil || len(fields) == 0:
		return nil, cmp.Or(u.lines.Err(), io.EOF)
	case surplus < 0:
		return nil, errShortRow
	case u.free >= 0:
		if u.free < u.columns-1 && surplus > 0 && fields[len(fields)-1] == "" {
			surplus-- // a bar may end each line
		}
		fields = slices.Delete(fields, u.free+1, u.free+1+surplus)
	}
	return fields, nil
}

var errShortRow = errors.New("a row has fewer values than the header; export the file again, whole")
