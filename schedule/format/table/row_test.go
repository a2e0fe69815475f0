package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/format/table"
)

var nameAndValue = table.Columns{Required: []string{"name", "value"}}

// listed reads a table, and lists what a getter makes of each row, or gives the error.
func listed(text string, columns table.Columns, get func(*table.Row) string) string {
	var values []string
	err := table.Read(strings.NewReader(text), columns, func(row *table.Row) error {
		values = append(values, get(row))
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(values, " ")
}

// agrees compares values in full, and an error by its start.
func agrees(got, want string) bool {
	return got == want || strings.HasPrefix(want, "line ") && strings.HasPrefix(got, want)
}

func TestNumbersAreReadOnlyWhereTheirMeaningIsPlain(t *testing.T) {
	for text, want := range map[string]string{
		"name,value\na,1.200\nb,-2e3\nc,\"0,5\"\n": "1.2 -2000 0.5",
		"name;value\na;1,200\n":                    "1.2",
		"name;value\na;1.200\nb;2.5\n":             "1.2 2.5",
		"name;value\na;1.200\nb;2\n":               `line 2: value is "1.200", which may be a fraction or thousands`,
		"name,value\na,\"1,200\"\n":                `line 2: value is "1,200", which may be a fraction or thousands`,
		"name,value\na,1\nb,5 kg\n":                `line 3: value is "5 kg"; write a plain number`,
		"name,value\na,NaN\n":                      `line 2: value is "NaN"`,
		"name,value\na,1e999\n":                    `line 2: value is "1e999"`,
		"name,value\na,\n":                         "line 2: value is empty",
	} {
		got := listed(text, nameAndValue, func(row *table.Row) string { return fmt.Sprint(row.Float("value")) })
		if !agrees(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestWholeNumbers(t *testing.T) {
	const refused = "line 2: value is"
	for cell, want := range map[string]string{"-7": "-7", "9007199254740993": "9007199254740993", "3.0": "3", "1e3": "1000", "": "42", "1.5": refused, "1.000": refused, "1e17": refused} {
		got := listed("name,value\na,"+cell, nameAndValue, func(row *table.Row) string { return fmt.Sprint(row.IntOr("value", 42)) })
		if !agrees(got, want) {
			t.Errorf("%q: got %s, want %s", cell, got, want)
		}
	}
}

func TestRowsKeepTheirLinesAndBadOnesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"A title\n\nValue|Name\n 1 | a \n|\n2|b\n": "a@4 b@6",
		"\ufeffname\tvalue\r\n\"a\"\"\"\t1\r\n":    `a"@2`,
		"name,value\n":                             "line 1: no row follows the header",
		"name,worth\na,1\n":                        "line 1: no header names the column value",
		"name,value,Value\na,1,2\n":                "line 1: the header names the column value twice",
		"name,value\na,1,2\n":                      "line 2: the row has 3 values and the header 2",
		"name,value\na,1\nTotal:,1\n":              `line 3: the row "Total:" looks like a sum`,
		"name,value\na,1\nb\"c,1\n":                `line 3: bare "`,
	} {
		got := listed(text, nameAndValue, func(row *table.Row) string { return fmt.Sprint(row.Text("name"), "@", row.Line) })
		if !agrees(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAnOpenTableHasItsOtherColumnsOfNumbersAsData(t *testing.T) {
	got := listed("m1,name,note,m2\n3,a,rush,4\n", table.Columns{Required: []string{"name"}, Open: true}, func(row *table.Row) string {
		names, place := row.Header("name")
		text := fmt.Sprint(place)
		for _, other := range row.Others() {
			text += fmt.Sprint(" ", names[other], "=", row.Number(names[other], row.Cells()[other]))
		}
		return text
	})
	if got != "1 m1=3 m2=4" {
		t.Error(got)
	}
}

func TestMatchesCountsTheRequiredColumnsOfTheBestLine(t *testing.T) {
	for text, want := range map[string]int{"1,2\n": 0, "name,other\n": 1, "name\nvalue;name\n": 2} {
		if got := nameAndValue.Matches([]byte(text)); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}

func TestTextIsGuardedFromSpreadsheetsAndComesBackAsItWas(t *testing.T) {
	for text, cell := range map[string]string{
		"plain": "plain", `a,"b"`: `a,"b"`, "-12": "-12", "'tis": "'tis", "=1+1": "'=1+1", "+a": "'+a", "@a": "'@a", "-": "'-", "-1+2": "'-1+2", "'=a": "''=a",
	} {
		var file strings.Builder
		err := table.WriteRows(&file, nameAndValue.Required, 1, func(int) []string { return []string{table.Cell(text), "1"} })
		got := listed(file.String(), nameAndValue, func(row *table.Row) string { return row.Text("name") })
		if err != nil || table.Cell(text) != cell || got != text {
			t.Errorf("%q is written as %q, and read as %q: %v", text, table.Cell(text), got, err)
		}
	}
}

func TestARowThatFreeTextLeavesInDoubtIsRefused(t *testing.T) {
	isNumber := func(value string) bool { return value != "" && strings.Trim(value, "0123456789") == "" }
	columns := table.Columns{
		Required: []string{"id", "start"}, FreeText: []string{"name", "comment"}, Shapes: map[string]func(string) bool{"id": isNumber, "start": isNumber},
	}
	for rows, want := range map[string]string{
		"1|a|b|5|c\n2|a\nb|6|c\n":                "1:5 2:6",
		"1|a|5|one line\nand another\n2|a|6|c\n": "1:5 2:6",
		"1|a|5|6|c\n":                            "line 2: bars in free text leave it open",
		"1|a|5|c\n2|a\n":                         "line 3: the row has fewer values",
	} {
		got := listed("id|name|start|comment\n"+rows, columns, func(row *table.Row) string { return row.Text("id") + ":" + row.Text("start") })
		if !agrees(got, want) {
			t.Errorf("%q: got %s, want %s", rows, got, want)
		}
	}
}
