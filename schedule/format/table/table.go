// Package table reads and writes CSV as people and spreadsheets save it. Every CSV format goes through it.
//
// The separator may be a comma, semicolon, tab or bar. Columns are found by name, in any order and letter case.
// Title lines above the header, empty rows, spaces around values and unknown columns, unless they nearly
// name a known one, are ignored.
package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
)

const separators = ",;\t|"

// headerWithin is how many bytes from the top a header must begin.
const headerWithin = 64 << 10

// ErrEmpty means that a file has a header and nothing else.
var ErrEmpty = errors.New("no row follows the header; add one")

// Columns names the columns of a format, in lower case.
type Columns struct {
	Required, Optional []string
	// Aliases maps other names of a column to the one above. A header that has both keeps them apart.
	Aliases map[string]string
	// FreeText, if set, means that a file separated by bars has no quoting, as Slurm writes it. The first of these
	// columns that the file has may then hold bars, and line breaks.
	FreeText []string
	// Small says that no value with a fraction reaches a thousand, so a point never groups digits.
	Small bool
	// Open says that the other columns are data, so that any name is good for them.
	Open bool
	// Remedy replaces the advice in the error for a missing column.
	Remedy string
}

// Read calls visit on each row below the header. The row is valid only during the call.
// Errors, including those of visit, are placed on their line as a *format.Error.
func Read(r io.Reader, columns Columns, visit func(*Row) error) error {
	top, in, err := Peek(r)
	if err != nil {
		return err
	}
	row := Row{pointIsDecimal: columns.Small}
	header, missing := row.findHeader(top, columns)
	if len(missing) > 0 {
		remedy := cmp.Or(columns.Remedy, "start the table with the line "+strings.Join(slices.Concat(columns.Required, columns.Optional), ","))
		return format.At(header.line, fmt.Errorf("no header names the column %s; %s", strings.Join(missing, " or "), remedy))
	}
	if err := row.checkNames(columns, header.line); err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, in, int64(header.bytes)) // they were peeked
	var records source = newReader(in, row.separator)
	if row.separator == '|' && columns.FreeText != nil {
		records = newUnquoted(in, row.names, columns.FreeText)
	}
	for rows := 0; ; {
		row.fields, err = records.Read()
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return format.At(header.line+parse.StartLine, fmt.Errorf("%w; put the value in double quotes, and double those inside it", parse.Err))
		}
		switch {
		case errors.Is(err, io.EOF) && rows > 0 && row.pointIsDecimal:
			return nil
		case errors.Is(err, io.EOF) && rows > 0:
			return row.doubt
		case errors.Is(err, io.EOF):
			return format.At(header.line, ErrEmpty)
		case err != nil:
			return format.At(header.line+rows+1, err)
		case trim(row.fields) == 0:
			continue
		}
		rows++
		line, _ := records.FieldPos(0)
		row.Line = header.line + line
		if err := row.pass(visit); err != nil {
			return format.At(row.Line, err)
		}
	}
}

// Peek returns the lines in which a header may stand, and a reader of the whole text.
func Peek(r io.Reader) (top []byte, text io.Reader, err error) {
	in := bufio.NewReader(format.Text(r))
	for len(top) < headerWithin && err == nil || errors.Is(err, bufio.ErrBufferFull) && len(top) < format.MaxLine {
		var part []byte
		part, err = in.ReadSlice('\n')
		top = append(top, part...)
	}
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return nil, nil, format.At(1+bytes.Count(top, []byte("\n")), err)
	}
	return top, io.MultiReader(bytes.NewReader(top), in), nil
}

type position struct{ line, bytes int }

// Matches is the largest number of the required columns that one line near the top of text names.
// It tells the formats of a file apart.
func (c Columns) Matches(text []byte) int {
	_, missing := new(Row).findHeader(text, c)
	return len(c.Required) - len(missing)
}

// findHeader takes the first line that names every required column under some separator, and returns its end.
// If there is none, it returns the nearest miss.
func (r *Row) findHeader(text []byte, columns Columns) (nearest position, missing []string) {
	nearest, missing = position{line: 1}, columns.Required
	var end position
	underscore := strings.NewReplacer(" ", "_", "-", "_")
	for line := range bytes.Lines(text) {
		if end.bytes >= headerWithin {
			break
		}
		end = position{end.line + 1, end.bytes + len(line)}
		for _, separator := range separators {
			names, _ := newReader(bytes.NewReader(line), separator).Read()
			names = names[:trim(names)]
			spelled := slices.Clone(names)
			for i, name := range names {
				names[i] = underscore.Replace(strings.ToLower(name))
			}
			for i, name := range names {
				if proper, ok := columns.Aliases[name]; ok && !slices.Contains(names, proper) {
					names[i] = proper
				}
			}
			absent := slices.DeleteFunc(slices.Clone(columns.Required), func(name string) bool { return slices.Contains(names, name) })
			if len(absent) == 0 {
				r.separator, r.names, r.spelled = separator, names, spelled
				return end, nil
			}
			if len(absent) < len(missing) {
				nearest, missing = end, absent
			}
		}
	}
	return nearest, missing
}

func (r *Row) checkNames(columns Columns, line int) error {
	for _, name := range slices.Concat(columns.Required, columns.Optional) {
		if i := slices.Index(r.names, name); i >= 0 && slices.Contains(r.names[i+1:], name) {
			return format.At(line, fmt.Errorf("the header names the column %s twice; keep one", name))
		}
	}
	if near, name := columns.nearMiss(r.names); near >= 0 {
		return format.At(line, fmt.Errorf("the column %.40q is nearly %s, and would be ignored; name it %[2]s, or something less alike", r.spelled[near], name))
	}
	return nil
}

func (r *Row) pass(visit func(*Row) error) error {
	if n := trim(r.fields); n > len(r.names) {
		return fmt.Errorf("the row has %d values and the header %d; quote any value that holds %q", n, len(r.names), r.separator)
	}
	if first := r.fields[slices.IndexFunc(r.fields, func(field string) bool { return field != "" })]; IsTotal(first) {
		return fmt.Errorf("the row %q looks like a sum of the others; remove it, or rename it if it is not", first)
	}
	err := visit(r)
	if r.err != nil {
		return r.err
	}
	return err
}

// IsTotal reports whether a label is that of a sum.
func IsTotal(label string) bool {
	label = strings.TrimSuffix(label, ":")
	return slices.ContainsFunc([]string{"total", "totals", "grand total", "sum"}, func(word string) bool { return strings.EqualFold(label, word) })
}

func newReader(r io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(r)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t'
	return records
}

// trim strips the space around each field, and returns the number of fields up to the last that is not empty.
func trim(fields []string) (n int) {
	for i, field := range fields {
		if fields[i] = strings.TrimSpace(field); fields[i] != "" {
			n = i + 1
		}
	}
	return n
}
