package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/swf"
	"github.com/gridsched/gridsched/search"
)

// comparison is one policy's line of output.
type comparison struct {
	Policy string `json:"policy"`
	batch.Metrics
	Skipped int       `json:"skipped"`
	Notes   swf.Notes `json:"notes"`
	Seconds float64   `json:"seconds,omitempty"` // of the simulation; a checked file has none
}

func (a *app) printComparison(problem *batch.Problem, notes swf.Notes, rows []comparison) error {
	if a.json {
		for _, row := range rows {
			row.Skipped, row.Notes = notes.Skipped(), notes
			if err := json.NewEncoder(os.Stdout).Encode(row); err != nil {
				return err
			}
		}
		return nil
	}
	t := newTable()
	t.AppendHeader(table.Row{"policy", "mean wait", "p99 wait", "longest wait", "slowdown", "utilization", "fairness", "seconds"})
	for _, row := range rows {
		t.AppendRow(table.Row{
			printable(row.Policy),
			clock(int64(row.MeanWait + 0.5)), clock(row.P99Wait), clock(row.MaxWait), fmt.Sprintf("%.1f", row.MeanBoundedSlowdown),
			percent(row.Utilization), fmt.Sprintf("%.2f", row.Fairness), fmt.Sprintf("%.3f", row.Seconds),
		})
	}
	var captions []string
	for _, row := range rows {
		if row.Killed+row.BrokenPromises > 0 {
			captions = append(captions, fmt.Sprintf("%s: outages killed %d runs and broke %d promises", printable(row.Policy), row.Killed, row.BrokenPromises))
		}
	}
	t.SetCaption("%s", strings.Join(captions, "\n"))
	var columns []table.ColumnConfig
	for number := 2; number <= 8; number++ {
		columns = append(columns, table.ColumnConfig{
			Number: number, Align: text.AlignRight, AlignHeader: text.AlignRight, Hidden: number == 8 && rows[0].Seconds == 0,
		})
	}
	t.SetColumnConfigs(columns)
	_, err := fmt.Printf("%d jobs on %d processors; waits are hours:minutes:seconds\n%s\n", problem.Jobs.Len(), problem.Clusters.Procs(), t.Render())
	return err
}

// A table for people has at most mostRows, and then says where the rest is.
const mostRows, theRest = 20, "--json or --out gives the rest."

// report prints a result as JSON, or as the text that it gives.
func report[Result *shopLine | *mapLine | *balanceLine | *groupLine | *generated | *routeLine | *erlangLine | *shareLine](a *app, result Result, text func() string) error {
	if a.json {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	_, err := fmt.Println(text())
	return err
}

// effort is what a search took.
type effort struct {
	Iterations int64         `json:"iterations"`
	Stopped    search.Reason `json:"stopped"`
	Seconds    float64       `json:"seconds"`
}

func effortOf(r search.Result) effort { return effort{r.Iterations, r.Stopped, r.Elapsed.Seconds()} }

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
	return fmt.Sprintf("(none is below %s, a gap of %.3g%%)", boundText, 100*(value-bound)/value)
}

func short(value float64) string { return strconv.FormatFloat(value, 'g', 4, 64) }

func long(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 9, 64), 64) // it is a number
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func newTable() table.Writer {
	t := table.NewWriter()
	t.Style().Options = table.OptionsNoBordersAndSeparators
	t.Style().Format.Header = text.FormatDefault
	t.SuppressTrailingSpaces()
	return t
}

// printable escapes the control characters in users' text.
func printable(text string) string {
	if quoted := strconv.Quote(text); strings.ContainsFunc(text, unicode.IsControl) {
		return quoted[1 : len(quoted)-1]
	}
	return text
}

func clock(seconds int64) string {
	return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
}

// progress is a bar on standard error if that is a terminal, and otherwise nothing.
type progress struct{ bar *progressbar.ProgressBar }

func newProgress(total int) progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return progress{}
	}
	return progress{progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))}
}

// part returns the function to which one goroutine reports how much it has done in all.
func (p progress) part() func(done int) {
	if p.bar == nil {
		return nil
	}
	reported := 0
	return func(done int) {
		_ = p.bar.Add(done - reported) // a bar that cannot be drawn is no reason to stop
		reported = done
	}
}

func (p progress) close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
