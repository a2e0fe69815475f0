package table

import (
	"encoding/csv"
	"io"
	"iter"
)

// Write writes a header and rows as CSV. Any of users' text in them must have been through Cell.
func Write(w io.Writer, header []string, rows iter.Seq[[]string]) error {
	out := csv.NewWriter(w)
	if err := out.Write(header); err != nil {
		return err
	}
	for row := range rows {
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
