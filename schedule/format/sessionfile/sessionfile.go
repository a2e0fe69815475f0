// Package sessionfile reads sessions, and writes their cores, as CSV. A fault in the text is a *format.Error.
package sessionfile

import (
	"io"
	"strconv"

	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/sessions"
)

// Read reads the columns name and priority and, optionally, minimum, demand and arrival. An empty demand has no limit.
func Read(r io.Reader, options ...table.Option) (all []sessions.Session, err error) {
	names, columns := table.Names{}, table.Columns{
		Required: []string{"name", "priority"}, Optional: []string{"minimum", "demand", "arrival"},
		Strict: true, Keys: []string{"name"},
		Aliases:   table.Aliases("name session", "minimum min reserved min_cores", "demand max maximum max_cores", "arrival arrival_time"),
		Fallbacks: table.Aliases("name session_name session_id id", "priority weight"),
	}
	err = table.Read(r, columns, func(row *table.Row) error {
		name, err := names.Add(row, sessions.MaxSessions)
		if err != nil {
			return err
		}
		all = append(all, sessions.Session{
			Name: name, Priority: row.Float("priority"), Arrival: row.FloatOr("arrival", 0),
			Minimum: row.IntOr("minimum", 0), Demand: row.IntOr("demand", sessions.MaxCores),
		})
		return all[len(all)-1].Validate()
	}, options...)
	return all, err
}

// Write writes an allocation that has passed sessions.Check.
func Write(w io.Writer, p *sessions.Problem, cores []int64) error {
	return table.WriteRows(w, []string{"name", "cores"}, len(cores), func(i int) []string {
		return []string{table.Cell(p.Sessions[i].Name), strconv.FormatInt(cores[i], 10)}
	})
}
