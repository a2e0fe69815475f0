// Package shopfile reads shops in the benchmark formats and as tables with names, and reads and writes their schedules.
// A fault in the text is a *format.Error.
package shopfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Options steer Read. The zero value reads any file of one shop.
type Options struct {
	// Instance picks one shop from a file of many, by its name or its place from 1.
	Instance string
	// Flexible rules out the reading of numeric rows as plain pairs. The extension .fjs implies it.
	Flexible bool
}

// Read tells the format from the content.
func Read(r io.Reader, options Options, columns ...table.Option) (*shop.Problem, error) {
	text, err := format.ReadAll(r)
	if err != nil {
		return nil, err
	}
	const all = 3 // of the required columns
	stages, routes := stageColumns().Matches(text, columns...), routeColumns().Matches(text, columns...)
	if max(stages, routes) < all {
		p, err := readNumeric(text, options)
		// Two of a table's names make the file a table with a fault, unless they are a comment on a sound shop.
		if err == nil || options.Instance != "" || max(stages, routes) < all-1 {
			return p, err
		}
	}
	switch {
	case options.Instance != "":
		return nil, errors.New("a table holds one shop; leave out --instance")
	case routes > stages:
		return readRoutes(bytes.NewReader(text), columns)
	}
	return readStages(bytes.NewReader(text), columns)
}
