// Package table reads and writes CSV as people and spreadsheets save it. Every CSV format goes through it.
//
// The separator may be a comma, semicolon, tab or bar. Columns are found by name, in any order and spelling of its Key.
// Title lines above the header, repeats of it, empty rows and spaces around values are ignored.
// Columns says what becomes of unknown columns.
package table

import (
	"bufio"
	"bytes"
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

// Read calls visit on each row below the header. The row is valid only during the call.
// Errors, including those of visit, are placed on their line as a *format.Error.
func Read(r io.Reader, columns Columns, visit func(*Row) error, options ...Option) error {
	top, in, err := Peek(r)
	if err != nil {
		return err
	}
	v := newVocabulary(columns, options)
	h := v.findHeader(top, separators)
	if len(h.missing) > 0 {
		return format.At(v.explainMissing(h, top))
	}
	err = v.check(h)
	if err != nil {
		return format.At(h.line, err)
	}
	_, _ = io.CopyN(io.Discard, in, int64(h.end)) // they were peeked
	rows := newRows(in, h, columns)
	err = rows.next()
	if errors.Is(err, io.EOF) {
		return format.At(h.line, ErrEmpty)
	}
	var audit *audit
	audit, rows.others = newAudit(v, h, rows.fields)
	for err == nil {
		err = audit.observe(rows.fields)
		if err == nil {
			err = rows.pass(visit)
		}
		if err == nil {
			err = rows.next()
		}
	}
	// A column that was not understood is the likely cause of any other fault, unless the row itself is torn.
	verdict := audit.verdict()
	switch {
	case verdict != nil && !errors.Is(err, errLongRow):
		return format.At(h.line, verdict)
	case !errors.Is(err, io.EOF):
		return format.At(rows.Line, err)
	case rows.doubt != nil && !rows.pointIsDecimal:
		return rows.doubt
	}
	audit.report()
	return nil
}

// rows reads the records below a header into one Row.
type rows struct {
	Row
	filled  int // the fields up to the last that has a value
	records source
	rest    *io.LimitedReader // of the bytes that one record may take
}

func newRows(in io.Reader, h header, columns Columns) *rows {
	r := &rows{Line: h.line, header: h, pointIsDecimal: columns.Small, rest: &io.LimitedReader{R: in}}
	r.records = newReader(r.rest, h.separator)
	if h.separator == '|' && columns.FreeText != nil && !strings.Contains(h.text, `"`) {
		r.records = newUnquoted(r.rest, h, columns)
	}
	return r
}

// next reads on to a row that has values.
func (r *rows) next() (err error) {
	for {
		r.rest.N = format.MaxLine
		r.fields, err = r.records.Read()
		if r.rest.N == 0 {
			return format.At(r.Line+1, fmt.Errorf("the row is longer than %d bytes; check that this is the right file, and that its quotes are closed", format.MaxLine))
		}
		if err != nil {
			return r.locate(err)
		}
		line, _ := r.records.FieldPos(0)
		r.Line = r.line + line
		r.filled = trim(r.fields)
		if r.filled > 0 && !r.isRepeatedIn(r.fields[:r.filled]) {
			return nil
		}
	}
}

// locate puts a failure to read a record on its line.
func (r *rows) locate(err error) error {
	parse, malformed := errors.AsType[*csv.ParseError](err)
	switch {
	case malformed:
		return format.At(r.line+parse.StartLine, fmt.Errorf("%w; put the value in double quotes, and double those inside it", parse.Err))
	case errors.Is(err, io.EOF):
		return err
	}
	return format.At(r.Line+1, err)
}

// isRepeatedIn reports whether a row is the header again, as where files were joined.
func (h *header) isRepeatedIn(fields []string) bool {
	return slices.EqualFunc(fields, h.spelled, func(field, name string) bool { return strings.TrimPrefix(field, "\ufeff") == name })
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

var errLongRow = errors.New("quote any value that holds the separator")

func (r *rows) pass(visit func(*Row) error) error {
	if r.filled > len(r.names) {
		return fmt.Errorf("the row has %d values and the header %d; %w %q", r.filled, len(r.names), errLongRow, r.separator)
	}
	first := r.fields[slices.IndexFunc(r.fields, func(field string) bool { return field != "" })]
	if IsTotal(first) {
		return fmt.Errorf("the row %q looks like a sum of the others; remove it, or rename it if it is not", first)
	}
	err := visit(&r.Row)
	if r.err != nil {
		return r.err
	}
	return err
}

// IsTotal reports whether a label is that of a sum or an average.
func IsTotal(label string) bool {
	label = strings.TrimSuffix(label, ":")
	return slices.ContainsFunc([]string{"total", "totals", "subtotal", "grand total", "sum", "average"}, func(word string) bool { return strings.EqualFold(label, word) })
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
		fields[i] = strings.TrimSpace(field)
		if fields[i] != "" {
			n = i + 1
		}
	}
	return n
}
