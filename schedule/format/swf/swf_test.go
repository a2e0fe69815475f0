package swf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
)

const header = "; MaxProcs: 8\n"

// line completes "id submit wait run allocated requested estimate status" to 18 columns.
func line(short string) string {
	f := strings.Fields(short)
	return fmt.Sprintf("%s -1 -1 %s %s -1 %s 7 -1 -1 -1 -1 -1 -1\n", strings.Join(f[:5], " "), f[5], f[6], f[7])
}

func mustRead(t *testing.T, text string, options Options) (*batch.Problem, Notes) {
	t.Helper()
	p, notes, err := Read(strings.NewReader(text), options)
	if err != nil {
		t.Fatal(err)
	}
	return p, notes
}

func TestTraceRules(t *testing.T) {
	text := header +
		line("9 50 0 10 2 4 100 1") + // the requested width wins
		line("2 20 0 500 3 -1 100 1") + // cut, and earlier than the line above
		line("3 20 0 70 1 1 -1 1") + line("4 20 0 30 1 1 0 1") + // both get the longer run time as estimate
		line("5 60 0 0 1 1 9 1") + line("6 60 0 5 -1 -1 9 1") + line("7 60 0 999 9 9 -1 1") + // skipped
		line("8 70 0 5 1 1 99 2") + line("8 70 0 12 1 1 99 1") + line("8 70 0 7 1 1 99 3") + // parts with a summary
		line("1 80 0 5 1 1 99 2") + line("1 -1 0 6 2 2 99 4") // parts alone
	p, notes := mustRead(t, text, Options{})
	want := batch.Jobs{
		ID: []string{"2", "3", "4", "9", "8", "1"}, Submit: []int64{20, 20, 20, 50, 70, 80},
		Run: []int32{100, 70, 30, 10, 12, 11}, Estimate: []int32{100, 70, 70, 100, 99, 99},
		Procs: []int32{3, 1, 1, 4, 1, 2}, User: slices.Repeat([]int32{7}, 6),
	}
	if !reflect.DeepEqual(p.Jobs, want) {
		t.Errorf("got %+v", p.Jobs)
	}
	if notes != (Notes{NoRunTime: 1, NoWidth: 1, TooWide: 1, Cut: 1, NoEstimate: 2, PartLines: 4}) || notes.Skipped() != 3 {
		t.Errorf("got %+v", notes)
	}
	p, _ = mustRead(t, text, Options{ExactEstimates: true})
	if !slices.Equal(p.Jobs.Estimate, want.Run) {
		t.Errorf("exact estimates are %v", p.Jobs.Estimate)
	}
}

func TestSpellingsOfOneTrace(t *testing.T) {
	clean := header + line("1 1700000000 0 10 2 4 100 1") + line("2 1700000005 0 20 2 4 100 1")
	want, _ := mustRead(t, clean, Options{})
	for name, text := range map[string]string{
		"CRLF":          strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(clean, "\n", "\r"),
		"column names":  "id submit wait runtime\n" + clean,
		"tabs":          strings.ReplaceAll(clean, " ", "\t"),
		"padding":       strings.ReplaceAll(clean, "\n", "  \n\n   "),
		"order mark":    "\ufeff" + clean,
		"no last break": strings.TrimSpace(clean),
		"letter case":   strings.ToLower(clean),
		"fractions":     strings.NewReplacer(" 10 ", " 10.75 ", " 100 ", " 1e2 ").Replace(clean),
		"extra columns": strings.ReplaceAll(clean, "-1\n", "-1 {1,2} q_1d\n"),
		"huge memory":   strings.ReplaceAll(clean, "100 -1", "100 99999999999999999999999"),
	} {
		if got, _ := mustRead(t, text, Options{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestMaxNodesServesOnlyIfTheTraceFitsIt(t *testing.T) {
	first := "; MaxNodes: 4\n" + line("1 0 0 10 3 3 10 1")
	if p, _ := mustRead(t, first+line("2 0 10 10 3 3 10 1"), Options{}); p.Clusters.Procs() != 4 {
		t.Errorf("got %v", p.Clusters)
	}
	for _, second := range []string{"2 0 9 10 3 3 10 1", "2 0 -1 10 5 5 10 1"} {
		if _, _, err := Read(strings.NewReader(first+line(second)), Options{}); !errors.Is(err, ErrNoCapacity) {
			t.Errorf("with job %q: %v", second, err)
		}
	}
}

func TestErrorsNameTheLineAndCause(t *testing.T) {
	good := line("1 0 0 10 1 1 10 1")
	for _, c := range []struct {
		text, cause string
		line        int
	}{
		{"", "without a job", 1},
		{header + "; note\n", "without a job", 2},
		{good, "capacity is unknown", 1},
		{"; MaxProcs: 1,024\n" + good, "without separators", 1},
		{header + good + "2 5 0 10 1", "5 of SWF's 18 columns", 3},
		{header + line("1 0 0 ten 1 1 10 1"), `column 4 (run time) is "ten"`, 2},
		{header + line("1 0 0 NaN 1 1 10 1"), "not a number", 2},
		{header + line("1 0 0 - 1 1 10 1"), "not a number", 2},
		{"My trace\n" + header + good, "starts with ';'", 1},
		{header + line("1 1700000000000 0 10 1 1 10 1"), "in seconds", 2},
		{header + line("1 0 0 18446744073709551626 1 1 10 1"), "beyond the limit", 2},
		{header + line("1 0 0 10 1 1 4294967306 1"), "beyond the limit", 2},
		{"; MaxProcs: 1 024\n" + good, "without separators", 1},
		{header + strings.TrimSpace(good) + good, "two jobs", 2},
		{header + good + good, "on line 2 too", 3},
		{header + line("1 0 0 10 1 4294967297 10 1"), "no job can run", 2},
		{header + strings.Repeat(line("1 0 0 300000000 1 1 -1 2"), 9), "parts of job 1", 2},
		{header + strings.Repeat("1", format.MaxLine+1), "longer than", 2},
	} {
		_, _, err := Read(strings.NewReader(c.text), Options{})
		if at, ok := errors.AsType[*format.Error](err); !ok || at.Line != c.line || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("want %q on line %d, got %v", c.cause, c.line, err)
		}
	}
	broken := io.MultiReader(strings.NewReader(header+good+"2 5"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, _, err := Read(broken, Options{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a failed read gives %v", err)
	}
}

// Whatever Read accepts is a valid problem, and survives being written and read again.
func FuzzRead(f *testing.F) {
	f.Add(header + line("1 0 0 10 1 1 10 1") + line("2 -5 0 1.5 1 -1 -1 2"))
	f.Add("; MaxNodes: 2\n" + line("07 0 3 10 1 1 5 0"))
	f.Fuzz(func(t *testing.T, text string) {
		p, _, err := Read(strings.NewReader(text), Options{})
		if err != nil {
			return
		}
		var written bytes.Buffer
		if err := Write(&written, p, "a note\nof two lines"); err != nil {
			t.Fatal(err)
		}
		if again, _ := mustRead(t, written.String(), Options{}); !reflect.DeepEqual(p, again) {
			t.Fatalf("wrote %+v and read %+v", p, again)
		}
	})
}

func ExampleRead() {
	trace := `; MaxProcs: 64
1  0 -1 3000 16 -1 -1 16 3600 -1 1 7 -1 -1 -1 -1 -1 -1
2 60 -1 9000 32 -1 -1 32 7200 -1 1 8 -1 -1 -1 -1 -1 -1`
	problem, notes, err := Read(strings.NewReader(trace), Options{})
	fmt.Println(problem.Jobs.Run, notes.Cut, err)
	// Output: [3000 7200] 1 <nil>
}
