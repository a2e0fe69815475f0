// Package workbook turns the sheets of an .xlsx file into CSV, for the readers of tables. A line is a row, a date is
// written as 2027-03-31 14:30:00 and a time as 1:30:00 whatever their formats, and a merged cell fills its column.
package workbook

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// Signature begins a workbook, as any zip archive.
const Signature = "PK\x03\x04"

// MaxCells bounds the rectangle in use on one sheet.
const MaxCells = 20_000_000

// Book is an open workbook.
type Book struct {
	// Sheets names those that are not hidden, and All names every one.
	Sheets, All []string

	file     *excelize.File
	from1904 bool
	kinds    map[int]cellKind // by style
}

// cellKind is what a number's format makes of it. It may be both a clock and a date.
type cellKind uint8

const (
	plain cellKind = iota
	clock
	date
)

// Open reads a workbook of up to format.MaxFile bytes, unpacked.
func Open(r io.Reader) (*Book, error) {
	file, err := excelize.OpenReader(io.LimitReader(r, format.MaxFile),
		excelize.Options{RawCellValue: true, UnzipSizeLimit: format.MaxFile, UnzipXMLSizeLimit: format.MaxFile}) // so it makes no temporary file
	if err != nil || file.SheetCount == 0 {
		return nil, fmt.Errorf("this is no whole .xlsx workbook of up to %d bytes; save it as one or as CSV, or unpack it if it is a zip archive", format.MaxFile)
	}
	b := &Book{file: file, kinds: map[int]cellKind{}, All: file.GetSheetList(), Sheets: slices.DeleteFunc(file.GetSheetList(), func(name string) bool {
		visible, _ := file.GetSheetVisible(name) // it exists
		return !visible
	})}
	properties, err := file.GetWorkbookProps()
	b.from1904 = properties.Date1904 != nil && *properties.Date1904
	return b, err
}

// CSV returns a sheet as text.
func (b *Book) CSV(sheet string) ([]byte, error) {
	rows, err := b.rows(sheet)
	if err != nil {
		return nil, err
	}
	for y, row := range rows {
		for x, cell := range row {
			row[x] = b.spell(sheet, x, y, cell)
		}
	}
	merged, err := b.file.GetMergeCells(sheet, true)
	if err != nil {
		return nil, err
	}
	for _, m := range merged {
		fill(rows, m)
	}
	var text bytes.Buffer
	err = csv.NewWriter(&text).WriteAll(rows)
	return text.Bytes(), err
}

func (b *Book) rows(sheet string) (rows [][]string, err error) {
	stream, err := b.file.Rows(sheet)
	if err != nil {
		return nil, err
	}
	defer stream.Close() //nolint:errcheck // it was only read
	for width := 0; stream.Next(); {
		row, err := stream.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, err
		}
		rows, width = append(rows, row), max(width, len(row), 1)
		if len(rows)*width > MaxCells {
			return nil, fmt.Errorf("the sheet spans more than %d cells; clear what lies outside the table, or save it as CSV", MaxCells)
		}
	}
	return rows, stream.Error()
}

// fill repeats a merged cell down its first column, in the rows that have other values.
func fill(rows [][]string, m excelize.MergeCell) {
	x, top, _ := excelize.CellNameToCoordinates(m.GetStartAxis()) // a faulty range is -1, and so empty
	_, bottom, _ := excelize.CellNameToCoordinates(m.GetEndAxis())
	for y := top; x > 0 && y < min(bottom, len(rows)) && x <= len(rows[top-1]); y++ {
		if len(rows[y]) > 0 {
			rows[y] = append(rows[y], make([]string, max(0, x-len(rows[y])))...)
			rows[y][x-1] = rows[top-1][x-1]
		}
	}
}

var lineBreaks = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ")

func (b *Book) spell(sheet string, x, y int, cell string) string {
	const longestClock, leastDate = 10_000, 2 // in days: a clock beyond the first is taken for a date, and a date before the second for a clock
	const day, lastDate = 24 * 3600, 2958466  // seconds; the serial after the year 9999
	serial, err := strconv.ParseFloat(cell, 64)
	if err != nil || !(serial >= 0 && serial < lastDate) {
		return lineBreaks.Replace(cell)
	}
	name, _ := excelize.CoordinatesToCellName(x+1, y+1) // it was read from there
	seconds, kind := int64(math.Round(serial*day)), b.kind(sheet, name)
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if b.from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	switch when := time.Unix(epoch.Unix()+seconds, 0).UTC(); {
	case kind == plain && table.MayGroupThousands(cell):
		return cell + "0" // here the point is surely decimal
	case kind == plain:
		return cell
	case kind == clock && serial < longestClock, serial < leastDate:
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	case kind == date && seconds%day == 0:
		return when.Format(time.DateOnly)
	default:
		return when.Format(time.DateTime)
	}
}

// literals are the parts of a format that show no part of the number: quoted or escaped text, colours and locales.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]hms][^\]]*\]|\[magenta\]|general`)

func (b *Book) kind(sheet, cell string) cellKind {
	id, _ := b.file.GetCellStyle(sheet, cell) // or else the default style
	k, known := b.kinds[id]
	if known {
		return k
	}
	if style, err := b.file.GetStyle(id); err == nil {
		k = kindOf(style)
	}
	b.kinds[id] = k
	return k
}

func kindOf(style *excelize.Style) (k cellKind) {
	code := ""
	switch id := style.NumFmt; { // those that are built in
	case style.CustomNumFmt != nil:
		code = literals.ReplaceAllString(strings.ToLower(*style.CustomNumFmt), "")
	case id == 22:
		code = "d h"
	case id >= 18 && id <= 21, id >= 45 && id <= 47, id == 32, id == 33:
		code = "h"
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
		code = "d"
	}
	if strings.ContainsAny(code, "hs") {
		k |= clock
	}
	if strings.ContainsAny(code, "dy") {
		k |= date
	}
	return k
}
