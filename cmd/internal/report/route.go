package report

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/router"
)

// Route draws a split of a rate, and solves the problem again for other rates.
func Route(ctx context.Context, p *sites.Problem, rate float64, split *router.Split, tuning cpu.Tuning) ([]Figure, error) {
	spare, total := make([]float64, p.Len()), 0.0
	for i := range spare {
		spare[i] = p.Room(i)
		total += spare[i]
	}
	var names []string
	shares := []series{{name: "share of the jobs"}, {name: "share of the spare capacity", ink: 1}}
	for _, i := range largest(split.Share, mostNames/2) {
		names, shares[0].values, shares[1].values = append(names, p.Name[i]), append(shares[0].values, 100*split.Share[i]), append(shares[1].values, 100*spare[i]/total)
	}
	figures := []Figure{{"Shares", "What each site gets, beside what it could take.", barChart("%", names, shares...)}}
	if len(names) < p.Len() {
		figures[0].Caption += fmt.Sprintf(" These are the %d of %d sites that get most.", len(names), p.Len())
		figures = append(figures, Figure{"Shares of all sites", "", rankChart("sites, from the largest share", "share of the jobs", split.Share)})
	}
	r, err := router.New(p, tuning)
	if err != nil {
		return nil, err
	}
	var best, proportional plotter.XYs
	loads := []float64{0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.83, 0.86, 0.88, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, rate / total}
	slices.Sort(loads)
	for _, load := range loads {
		if s, err := r.Solve(ctx, min(load*total, sites.MaxAmount)); err == nil { // Ctrl-C, or saturation, only shortens the curve
			best, proportional = append(best, plotter.XY{X: 100 * load, Y: s.MeanTime}), append(proportional, plotter.XY{X: 100 * load, Y: s.Proportional})
		}
	}
	c := newChart("rate, as a share of the spare capacity (%)", "mean time")
	c.line("best split", ink(0), best)
	c.line("in proportion to spare capacity", ink(1), proportional)
	c.dots(rgb(0), plotter.XYs{{X: 100 * rate / total, Y: split.MeanTime}})
	c.plot.X.Max, c.plot.Y.Min = 100, 0
	return append(figures, Figure{"Mean time against load", "The dot is this run.", c}), nil
}
