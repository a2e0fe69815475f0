// Package report draws results as one HTML page that needs no network and runs no script. However large the input,
// a figure has a bounded number of marks.
package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

//go:embed page.html
var layout string

// Page is a report.
type Page struct {
	Title, Footer string
	Tables        []Table
	Figures       []Figure
}

// Table is a summary in words and cells. The command line prints the same one.
type Table struct {
	Heading string
	Header  []string // may be nil
	Rows    [][]string
	Notes   []string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Note appends a line below the rows.
func (t *Table) Note(line string) { t.Notes = append(t.Notes, line) }

// Alignment says which columns go to the right: those, other than the first, that hold numbers under a header.
func (t Table) Alignment() []bool {
	columns := len(t.Header)
	for _, row := range t.Rows {
		columns = max(columns, len(row))
	}
	right := make([]bool, columns)
	for column := 1; column < len(t.Header); column++ {
		right[column] = !slices.ContainsFunc(t.Rows, func(row []string) bool { return strings.Trim(row[column], "0123456789.:%e+-± ") != "" })
	}
	return right
}

// Write draws the figures and writes the page.
func (p Page) Write(w io.Writer) error {
	type drawn struct {
		Figure
		File string
		SVG  template.HTML
		Link template.URL
	}
	content := struct {
		Page
		Drawn []drawn
	}{Page: p}
	gaps := regexp.MustCompile(`[^\pL\pN]+`)
	for _, f := range p.Figures {
		svg, err := f.svg()
		if err != nil {
			return fmt.Errorf("drawing %q: %w", f.Title, err)
		}
		content.Drawn = append(content.Drawn, drawn{
			Figure: f, File: strings.Trim(gaps.ReplaceAllString(strings.ToLower(f.Title), "-"), "-") + ".svg",
			SVG:  template.HTML(svg[bytes.Index(svg, []byte("<svg")):]), // the canvas has escaped all text
			Link: template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg)),
		})
	}
	return template.Must(template.New("").Funcs(template.FuncMap{"printable": Printable}).Parse(layout)).Execute(w, content)
}

// Printable escapes the control characters in users' text, and replaces what is not text.
func Printable(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == 0xFFFE || r == 0xFFFF }) {
		quoted := strconv.Quote(text)
		return quoted[1 : len(quoted)-1]
	}
	return text
}
