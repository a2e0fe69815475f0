package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// columnFlags are what the user says about the columns of a command's tables.
type columnFlags struct{ choices []table.Option }

func (c *columnFlags) register(flags *pflag.FlagSet) {
	flags.Func("ignore", "leave out the columns with these `NAMES` from the tables", func(text string) error {
		c.choices = append(c.choices, table.Ignore(table.Items(text, ",")...))
		return nil
	})
	flags.Func("column", "read a column as one that gridsched knows, as `NAME=ROLE,...`", func(text string) error {
		for pair := range strings.SplitSeq(text, ",") {
			name, role, _ := strings.Cut(pair, "=")
			if name == "" || role == "" {
				return errors.New("give the column's name and what it holds, as in Hours=duration")
			}
			c.choices = append(c.choices, table.Column(name, role))
		}
		return nil
	})
}

// of returns the options for one file. The columns that it has in vain become a remark on the problem.
func (c *columnFlags) of(path string, p *problem) []table.Option {
	return append([]table.Option{table.LeftOut(func(names []string) {
		p.remarks = append(p.remarks, fmt.Sprintf("%s: unknown columns left out: %s", filepath.Base(disk.Label(path)), strings.Join(names, ", ")))
	})}, c.choices...)
}

// remark passes on what was noticed in reading a problem.
func (a *app) remark(p *problem) {
	for _, text := range p.remarks {
		a.note(text)
	}
}
