package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
)

// Row is one record. A getter that fails returns zero, and Read then reports the first such failure.
type Row struct {
	Line int // in the file

	header
	fields []string
	others []int
	// Between semicolons, 1.200 is in doubt unless some other number shows that the file has decimal points.
	pointIsDecimal bool
	doubt, err     error
}

// Has reports whether the row has a value in the column.
func (r *Row) Has(column string) bool { return r.field(column) != "" }

// Header returns the name of each column as the file spells it, and the place of one of them.
func (r *Row) Header(column string) (names []string, place int) {
	for _, name := range r.spelled {
		names = append(names, unguarded(name))
	}
	return names, slices.Index(r.names, column)
}

// Others returns the places of the columns that are data in an open table.
func (r *Row) Others() []int { return r.others }

// Cells returns the row's values, which may be fewer than the columns, or more if those are empty.
func (r *Row) Cells() []string { return r.fields }

// Optional returns the first value that the row has in any of the columns, or "".
func (r *Row) Optional(columns ...string) string {
	for _, column := range columns {
		if r.Has(column) {
			return r.field(column)
		}
	}
	return ""
}

// Text returns a value that must not be empty, without the guard that Cell adds.
func (r *Row) Text(column string) string { return unguarded(r.required(column)) }

func unguarded(text string) string {
	if rest, guarded := strings.CutPrefix(text, "'"); guarded && needsGuard(rest) {
		return rest
	}
	return text
}

// thousands matches a number in which a point or comma might group digits as well as start a fraction.
var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

// MayGroupThousands reports whether the point or comma in a number may as well group digits as start a fraction.
func MayGroupThousands(number string) bool { return thousands.MatchString(number) }

// Int returns a whole number.
func (r *Row) Int(column string) int64 {
	text := r.required(column)
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value
	}
	value := r.Float(column)
	if thousands.MatchString(text) || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		r.Fail(fmt.Errorf("%s is %.40q; write a whole number, without separators", column, text))
		return 0
	}
	return int64(value)
}

// Float returns a finite number. Its decimal mark may be a point or a comma.
func (r *Row) Float(column string) float64 { return r.Number(column, r.required(column)) }

// Number is Float for a value from Cells. An error calls it by the given name.
func (r *Row) Number(column, text string) float64 {
	if r.separator == ',' && strings.Contains(text, ",") && thousands.MatchString(text) {
		r.Fail(fmt.Errorf("%s is %q, which may be a fraction or thousands; write it without the comma", column, text))
	}
	if r.separator == ';' && !r.pointIsDecimal && strings.Contains(text, ".") {
		r.pointIsDecimal = !thousands.MatchString(text)
		if r.doubt == nil {
			r.doubt = format.At(r.Line, fmt.Errorf("%s is %q, which may be a fraction or thousands; write it with a decimal comma, or without the point", column, text))
		}
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		r.Fail(fmt.Errorf("%s is %.40q; write a plain number, without units or separators", column, text))
		return 0
	}
	return value
}

// FloatOr is Float for a value that may be missing.
func (r *Row) FloatOr(column string, otherwise float64) float64 {
	if r.Has(column) {
		return r.Float(column)
	}
	return otherwise
}

// IntOr is Int for a value that may be missing.
func (r *Row) IntOr(column string, otherwise int64) int64 {
	if r.Has(column) {
		return r.Int(column)
	}
	return otherwise
}

// Err returns the first failure of a getter, which a caller may put in its own words with Explain.
func (r *Row) Err() error { return r.err }

// Explain puts some words before the failure of a getter.
func (r *Row) Explain(context string) { r.err = fmt.Errorf("%s: %w", context, r.err) }

func (r *Row) required(column string) string {
	text := r.field(column)
	if text == "" {
		r.Fail(fmt.Errorf("%s is empty; give it a value", column))
	}
	return text
}

func (r *Row) field(column string) string { return cellAt(r.fields, slices.Index(r.names, column)) }

func cellAt(cells []string, place int) string {
	if place < 0 || place >= len(cells) {
		return ""
	}
	return cells[place]
}

// Fail reports a bad value as the getters do. A nil error is no failure.
func (r *Row) Fail(err error) { r.err = cmp.Or(r.err, err) }

// Cell makes text safe to write as a value: an apostrophe goes before whatever a spreadsheet would run as a formula.
func Cell(text string) string {
	if needsGuard(text) {
		return "'" + text
	}
	return text
}

func needsGuard(text string) bool {
	text = strings.TrimLeft(text, "'")
	if text == "" || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return false
	}
	return len(text) == 1 || text[0] != '-' || strings.Trim(text[1:], "0123456789") != "" // a negative integer is harmless
}
