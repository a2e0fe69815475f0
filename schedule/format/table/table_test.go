package table

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// outcome reads jobs, and gives their releases and the columns that were left out, or the error.
func outcome(r io.Reader, options ...Option) string {
	columns := Columns{
		Required: []string{"job"}, Optional: []string{"release"}, Strict: true, Keys: []string{"job"},
		Aliases: Aliases("job job_id", "release release_date"), Fallbacks: Aliases("job order"),
	}
	var words []string
	err := Read(r, columns, func(row *Row) error {
		words = append(words, fmt.Sprint(row.Text("job"), "=", row.IntOr("release", 0)))
		return nil
	}, append(options, LeftOut(func(names []string) { words = append(words, fmt.Sprint(names)) }))...)
	if err != nil {
		return err.Error()
	}
	return strings.Join(words, " ")
}

func TestNamesAndOptions(t *testing.T) {
	for _, c := range []struct {
		text, want string
		options    []Option
	}{
		{"Job ID,ReleaseDate\na,5\nJob ID,ReleaseDate\nb,6\n", "a=5 b=6", nil},
		{"Order,Release\na,5\n", "a=5", nil},
		{"order,job_id\nSO-1,a\n", "a=0 [order]", nil},
		{",job,label,empty\n0,a,a,\n1,b,b,n/a\n", "a=0 b=0 [label empty]", nil},
		{"job,Cost (EUR)\na,5\n", "a=0", []Option{Ignore("cost eur", "absent")}},
		{"job,release\na,5\n", "a=0", []Option{Ignore("release", "job")}},
		{"job,release,From\na,5,7\n", "a=7", []Option{Column("from", "release_date"), Ignore("release")}},
		{"job,from\na,7\n", `line 1: the column "from" cannot be "due"; give --column one of job, release`, []Option{Column("from", "due")}},
		{"job,relaese\na,soon\n", `line 1: the column "relaese" is nearly release`, nil},
		{"job,job_id\na,b\n", `line 1: the column "job_id" could be the job as well as "job"`, nil},
		{"job,,note\na,5,ok\n", "line 1: column 2 has no name", nil},
		{"job release\na 5\n", "line 1: the columns are separated only by spaces", nil},
	} {
		got := outcome(strings.NewReader(c.text), c.options...)
		if !strings.HasPrefix(got, c.want) || !strings.HasPrefix(got, "line") && got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestAnUnknownColumnIsJudgedByItsValues(t *testing.T) {
	for want, values := range map[string][]string{
		"holds numbers or dates": {
			"5", "-1.5e3", "1 200,50", "$5", "5 €", "10%", "45 min", "1h30m", "0:45", "2024-01-31", "31.1.24", "1/31/2024 9:30 AM",
			"2024-01-31T09:30:00+01:00", "31-Jan-24", "Jan 31, 2024", "Wed, 31 January 2024", "100 MB/s",
		},
		"names jobs":  {"a", "C", "a c", "a;c", "['a', 'c']"},
		"c=0 [extra]": {"Acme", "PO-1234", "a rush order", "12 High Street", "none", "Mark 2"},
	} {
		for _, value := range values {
			got := outcome(strings.NewReader("job\textra\na\t\nb\t" + value + "\nc\t-\n"))
			if !strings.Contains(got, want) || strings.HasPrefix(got, "line") && !strings.Contains(got, "--ignore extra to solve without, or --column extra=ROLE") {
				t.Errorf("%q: got %s, want %s", value, got, want)
			}
		}
	}
}

// endless repeats its text.
type endless string

func (e endless) Read(p []byte) (int, error) { return copy(p, e), nil }

func TestAnEndlessFileIsRefused(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"line 2: the row is longer than": io.MultiReader(strings.NewReader("job\n"), endless(strings.Repeat("a", 512))),
		`line 1: the column "cost"`:      io.MultiReader(strings.NewReader("job,cost\n"), endless("a,1\n")),
		"line 1: this is not text":       endless("\x00"),
	} {
		got := outcome(r)
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Whatever free text holds, each row that is read has its values in their own columns.
func FuzzFreeText(f *testing.F) {
	f.Add("a|b", "c\nd|")
	columns := Columns{
		Required: []string{"id", "start", "end"}, FreeText: []string{"name", "comment"},
		Shapes: map[string]func(string) bool{
			"id": func(v string) bool { return v == "§1" }, "start": func(v string) bool { return v == "§2" }, "end": func(v string) bool { return v == "§3" },
		},
	}
	f.Fuzz(func(t *testing.T, name, comment string) {
		if strings.Contains(name+comment, "§") || strings.Count(name+comment, "|") > 100 {
			t.Skip()
		}
		line := "§1|" + name + "|§2|" + comment + "|§3\n"
		var got string
		err := Read(strings.NewReader("id|name|start|comment|end\n"+line+"§1||§2||§3\n"), columns, func(row *Row) error {
			got += row.Text("id") + row.Text("start") + row.Text("end")
			return nil
		})
		if err != nil || got != "§1§2§3§1§2§3" {
			t.Errorf("got %q and %v", got, err)
		}
	})
}
