package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/cmd/internal/suite"
	"github.com/gridsched/gridsched/cmd/internal/sweep"
	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/format/snapshot"
	"github.com/gridsched/gridsched/search"
)

// A table for people has at most mostRows, and then says where the rest is.
const mostRows, theRest = 20, "--json or --out gives the rest."

// asJSON writes each result on a line.
func asJSON[Line comparison | *snapshot.Answer | planBrief | shopResult | mapResult | balanceResult | groupResult | routeResult | erlangResult | shareResult |
	generated | cpu.Info | sweep.Group | suite.Result](lines ...Line) func(io.Writer) error {
	return func(w io.Writer) (err error) {
		for i := 0; i < len(lines) && err == nil; i++ {
			err = json.NewEncoder(w).Encode(lines[i])
		}
		return err
	}
}

// alone adapts the table of a result that has only one.
func alone(table func() report.Table) func() []report.Table {
	return func() []report.Table { return []report.Table{table()} }
}

func printTables(tables ...report.Table) error {
	var lines []string
	for i, t := range tables {
		if i > 0 {
			lines = append(lines, "")
		}
		if t.Heading != "" {
			lines = append(lines, report.Printable(t.Heading))
		}
		if t.Header != nil || t.Rows != nil {
			lines = append(lines, render(t))
		}
		for _, note := range t.Notes {
			lines = append(lines, report.Printable(note))
		}
	}
	_, err := fmt.Println(strings.Join(lines, "\n"))
	return err
}

// escape spells control characters as a table does, so that users' text in a message cannot steer the terminal.
func escape(message string) string {
	var escaped strings.Builder
	for _, r := range message {
		escaped.WriteString(report.Printable(string(r)))
	}
	return escaped.String()
}

// describe gives joined errors a line each. Cobra lays out its own, which come from parsing, in lines.
func describe(err error, fromParsing bool) string {
	var lines []string
	joined, isJoined := err.(interface{ Unwrap() []error }) // only the outermost is to be taken apart
	switch {
	case isJoined:
		for _, each := range joined.Unwrap() {
			lines = append(lines, describe(each, fromParsing))
		}
	case fromParsing:
		for line := range strings.SplitSeq(err.Error(), "\n") {
			lines = append(lines, escape(strings.ReplaceAll(line, "\t", "  ")))
		}
	default:
		return escape(err.Error())
	}
	return strings.Join(lines, "\n")
}

func render(t report.Table) string {
	w := table.NewWriter()
	w.Style().Options, w.Style().Format.Header = table.OptionsNoBordersAndSeparators, text.FormatDefault
	w.SuppressTrailingSpaces()
	row := func(cells []string) (row table.Row) {
		for _, cell := range cells {
			row = append(row, report.Printable(cell))
		}
		return row
	}
	if t.Header != nil {
		w.AppendHeader(row(t.Header))
	}
	for _, cells := range t.Rows {
		w.AppendRow(row(cells))
	}
	var columns []table.ColumnConfig
	for i, right := range t.Alignment() {
		if right {
			columns = append(columns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	w.SetColumnConfigs(columns)
	return w.Render()
}

// effort is what a search took.
type effort struct {
	Iterations int64         `json:"iterations"`
	Stopped    search.Reason `json:"stopped"`
	Seconds    float64       `json:"seconds"`
}

func effortOf(r search.Result) effort { return effort{r.Iterations, r.Stopped, r.Elapsed.Seconds()} }

func (e effort) elapsed() time.Duration { return time.Duration(e.Seconds * float64(time.Second)) }

func (e effort) String() string {
	if e.Iterations == 0 {
		return fmt.Sprintf("took %.3f s", e.Seconds)
	}
	return fmt.Sprintf("took %d iterations and %.3f s", e.Iterations, e.Seconds)
}

// verdict compares a value with its lower bound.
func verdict(value, bound float64, boundText string) string {
	if value <= bound {
		return "(optimal)"
	}
	return fmt.Sprintf("(none is below %s, a gap of %.3g%%)", boundText, 100*(value-bound)/max(value, -bound))
}

func short(value float64) string { return strconv.FormatFloat(value, 'g', 4, 64) }

func long(value float64) string { return digits(value, 9) }

// digits rounds to so many significant ones, and uses no exponent.
func digits(value float64, n int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', n, 64), 64) // it is a number
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func clock(seconds int64) string {
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}
