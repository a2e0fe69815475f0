package table

import (
	"encoding/csv"
	"io"
)

// WriteRows writes a header and n rows, in order, as CSV. Any of users' text in them must have been through Cell.
func WriteRows(w io.Writer, header []string, n int, row func(i int) []string) error {
	out := csv.NewWriter(w)
	err := out.Write(header)
	for i := 0; i < n && err == nil; i++ {
		err = out.Write(row(i))
	}
	out.Flush()
	return out.Error()
}
