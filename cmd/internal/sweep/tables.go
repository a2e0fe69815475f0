package sweep

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/schedule/format/table"
)

func (s *Sweep) writeTables(summary *Summary) error {
	parameterSet, figureSet := map[string]bool{}, map[string]bool{}
	for _, g := range summary.Groups {
		for name := range g.Parameters {
			parameterSet[name] = true
		}
		for name := range g.Figures {
			figureSet[name] = true
		}
	}
	delete(figureSet, summary.Score)
	parameters, figures := slices.Sorted(maps.Keys(parameterSet)), append([]string{summary.Score}, slices.Sorted(maps.Keys(figureSet))...)
	head := []string{"input", "method"}
	for _, name := range parameters {
		head = append(head, "set_"+name) // a figure may have the same name
	}
	begin := func(setting Setting, more ...string) []string {
		cells := []string{table.Cell(setting.Input), table.Cell(setting.Method)}
		for _, name := range parameters {
			cells = append(cells, table.Cell(setting.Parameters[name]))
		}
		return append(cells, more...)
	}
	if err := s.writeTable("runs.csv", slices.Concat(head, []string{"seed", "status", "error"}, figures, []string{"version"}), len(s.jobs), func(i int) []string {
		j, r := &s.jobs[i], s.records[i]
		if r == nil {
			return append(begin(j.Setting, j.Seed, "missing", ""), make([]string, len(figures)+1)...)
		}
		status := "failed"
		if r.succeeded() {
			status = "done"
		}
		cells := begin(j.Setting, j.Seed, status, table.Cell(r.Error))
		for _, name := range figures {
			value, known := r.figures[name]
			cells = append(cells, number(value, known))
		}
		return append(cells, table.Cell(r.versionName()))
	}); err != nil {
		return err
	}
	head = append(head, "runs", "failed", "best_seed", "best_score", "best_file")
	for _, name := range figures {
		head = append(head, name, name+"_ci95")
	}
	return s.writeTable("summary.csv", append(head, "version"), len(summary.Groups), func(i int) []string {
		g := &summary.Groups[i]
		best := cmp.Or(g.Best, &Best{})
		cells := begin(g.Setting, strconv.Itoa(g.Runs), strconv.Itoa(g.Failed), best.Seed, number(best.Score, g.Best != nil), best.File)
		for _, name := range figures {
			e, known := g.Figures[name]
			cells = append(cells, number(e.Mean, known), number(*cmp.Or(e.Margin, new(0.0)), e.Margin != nil))
		}
		return append(cells, table.Cell(g.Version))
	})
}

func (s *Sweep) writeTable(name string, header []string, rows int, row func(int) []string) error {
	return disk.Write(s.path(name), func(w io.Writer) error { return table.WriteRows(w, header, rows, row) })
}

func number(value float64, known bool) string {
	if !known {
		return ""
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
