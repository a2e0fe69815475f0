package report

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot/plotter"

	"github.com/gridsched/gridsched/cmd/internal/sweep"
)

// Campaign draws the means of each problem, and of all together.
func Campaign(s *sweep.Summary) (figures []Figure) {
	const mostProblems = 24
	var problems, labels []string
	groups, least := map[string][]*sweep.Group{}, map[string]float64{}
	for i := range s.Groups {
		g := &s.Groups[i]
		if g.Runs == 0 {
			continue
		}
		if groups[g.Problem] == nil {
			problems, least[g.Problem] = append(problems, g.Problem), math.Inf(1)
		}
		groups[g.Problem], least[g.Problem] = append(groups[g.Problem], g), min(least[g.Problem], g.Figures[s.Score].Mean)
	}
	excesses := map[string][]float64{}
	for _, problem := range problems {
		var names []string
		var estimates []sweep.Estimate
		for _, g := range groups[problem] {
			label := g.Label
			if s.Apart {
				label += " " + g.Version
			}
			names, estimates = append(names, g.Label), append(estimates, g.Figures[s.Score])
			if least[problem] > 0 {
				if excesses[label] == nil {
					labels = append(labels, label)
				}
				excesses[label] = append(excesses[label], 100*(g.Figures[s.Score].Mean/least[problem]-1))
			}
		}
		if len(figures) < mostProblems {
			figures = append(figures, intervals(problem, "Means over the seeds, with 95% confidence intervals. Lower is better.", s.Score, names, estimates))
		}
	}
	if len(problems) < 2 || len(labels) == 0 {
		return figures
	}
	means := make([]sweep.Estimate, len(labels))
	for i, label := range labels {
		means[i].Mean = stat.Mean(excesses[label], nil)
	}
	caption := fmt.Sprintf("The mean over %d problems, less any that a method did not solve or whose best is 0.", len(problems))
	if len(problems) > mostProblems {
		caption += fmt.Sprintf(" The first %d follow.", mostProblems)
	}
	return append([]Figure{intervals("All problems", caption, s.Score+", in % above the best mean", labels, means)}, figures...)
}

// intervals draws the lowest estimates, from the lowest.
func intervals(title, caption, axis string, names []string, estimates []sweep.Estimate) Figure {
	c, negated := newChart(axis, ""), make([]float64, len(estimates))
	for i, e := range estimates {
		negated[i] = -e.Mean
	}
	var shown []string
	for row, i := range largest(negated, mostNames) {
		e, y := estimates[i], -float64(row)
		shown = append(shown, names[i])
		if e.Margin != nil {
			c.line("", ink(0), plotter.XYs{{X: e.Mean - *e.Margin, Y: y}, {X: e.Mean + *e.Margin, Y: y}})
		}
		c.dots(ink(0), plotter.XYs{{X: e.Mean, Y: y}})
	}
	c.rows(shown, 13)
	if len(shown) < len(names) {
		caption += fmt.Sprintf(" These are the best %d of %d.", len(shown), len(names))
	}
	return Figure{title, caption, c}
}
