package taskfile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/format/table"
)

// takeMachines returns the place of each machine's column.
func (d *draft) takeMachines(row *table.Row) (places []int, err error) {
	names, task := row.Header("task")
	seen := map[string]bool{}
	for _, place := range row.Others() {
		name := names[place]
		switch {
		case name == "" && place < task:
			continue
		case name == "" || seen[table.Fold(name)]:
			return nil, fmt.Errorf("the header's column %d is named %.40q; give each machine its own name", place+1, name)
		case isNoMachine(name):
			return nil, fmt.Errorf("the header's column %d is named %.40q, which is no machine; give --ignore %s to solve without, "+
				"or --column %[3]s=ROLE to read it as size or memory, or rename it if it is a machine", place+1, name, table.Flag(name))
		}
		seen[table.Fold(name)], places, d.MachineName = true, append(places, place), append(d.MachineName, name)
	}
	d.Machines = len(places)
	if d.Machines == 0 {
		return nil, errors.New("the header names no machine; add a column of times for each, or the column size")
	}
	return places, nil
}

var (
	wordStart = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	nonWord   = regexp.MustCompile(`[^\pL\pN]+`)
	// noMachine matches the words of a statistic or of a task's property: some anywhere, some first, and some only alone.
	noMachine = regexp.MustCompile(`\b(average|avg|mean|median|totals?|subtotal|sum|stdev|stddev|variance|length|priority|weight|due|deadline|release|arrival)\b` +
		`|^(size|memory|time|runtime|duration|unnamed|task|job)\b` +
		`|^((min|max|minimum|maximum|best|worst|start|end|finish|ready|submit)( (time|date))?|machine|resource|id|index|no|nr|number|order|rank|level|` +
		`std|sd|range|cost|price|count|quantity|qty|prio|mi|work|workload|date|mem( .b)?|ram( .b)?|cores|notes?|comments?|remarks?|description)$`)
)

func isNoMachine(name string) bool {
	words := nonWord.ReplaceAllString(wordStart.ReplaceAllString(name, "$1 $2"), " ")
	return noMachine.MatchString(strings.ToLower(strings.TrimSpace(words)))
}

// counts reports whether n values go up by one from 0 or 1, as the labels of columns or rows do.
func counts(n int, value func(i int) float64) bool {
	for i := range n {
		if value(i) != value(0)+float64(i) {
			return false
		}
	}
	return n > 1 && (value(0) == 0 || value(0) == 1)
}

func wordsCount(words []string) bool {
	return counts(len(words), func(i int) float64 {
		value, err := strconv.Atoi(words[i])
		if err != nil {
			return -1
		}
		return float64(value)
	})
}

func errLabels(part, others string) error {
	return fmt.Errorf("the first %s only numbers the %s; remove it or, if it does hold times, give --columns", part, others)
}
