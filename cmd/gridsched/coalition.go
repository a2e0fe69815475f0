package main

import (
	"context"
	"fmt"
	"io"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/format/sitefile"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/coalition"
)

// pooling is what route --coalitions adds to its result.
type pooling struct {
	Alone      float64           `json:"alone"`
	Pooled     float64           `json:"pooled"`
	Gain       float64           `json:"gain"`
	Exact      bool              `json:"exact"`
	Orders     int               `json:"orders,omitempty"`
	Confidence float64           `json:"confidence,omitempty"`
	Members    []coalitionMember `json:"sites,omitempty"`
}

type coalitionMember struct {
	Name    string  `json:"name"`
	Stream  float64 `json:"stream"`
	Alone   float64 `json:"alone"`
	Shapley float64 `json:"shapley"`
	Low     float64 `json:"low"`
	High    float64 `json:"high"`
}

func (r *routeRun) pool(ctx context.Context, p *sites.Problem, streams []float64) (*pooling, error) {
	options := coalition.Options{Search: r.simulation.options(r.app).Search, Confidence: r.simulation.Confidence, OneQueue: r.oneQueue}
	options.Search.Iterations = r.orders / 2
	found, err := coalition.Solve(ctx, p, streams, options)
	if err != nil {
		return nil, err
	}
	c := &pooling{Alone: found.Pooled + found.Gain, Pooled: found.Pooled, Gain: found.Gain, Exact: found.Margins == nil, Orders: found.Orders}
	for site, share := range found.Shares {
		m := coalitionMember{p.Name[site], streams[site], found.Alone[site], share, share, share}
		if !c.Exact {
			m.Low, m.High, c.Confidence = share-found.Margins[site], share+found.Margins[site], options.Confidence
		}
		c.Members = append(c.Members, m)
	}
	return c, nil
}

func (c *pooling) table() report.Table {
	t := report.Table{Heading: "jobs under way, on average", Header: []string{"site", "own stream", "alone", "share of the gain"}}
	for _, m := range c.Members[:min(len(c.Members), mostRows)] {
		share := short(m.Shapley)
		if !c.Exact {
			share += fmt.Sprintf(" ± %.2g", m.High-m.Shapley)
		}
		t.Add(m.Name, short(m.Stream), short(m.Alone), share)
	}
	if len(c.Members) > mostRows {
		t.Note(theRest)
	}
	t.Note(fmt.Sprintf("%.6g apart and %.6g pooled, so the gain is %.6g", c.Alone, c.Pooled, c.Gain))
	if !c.Exact {
		t.Note(fmt.Sprintf("the shares are sampled from %d orders of joining, with %.10g%% confidence", c.Orders, 100*c.Confidence))
	}
	return t
}

// write adds the members' columns to those of the split.
func (c *pooling) write(w io.Writer, rows []sitefile.Row) error {
	header := []string{"name", "rate", "share", "utilization", "mean_wait", "stream", "alone", "shapley", "low", "high"}
	return sitefile.WriteFigures(w, header, len(rows), func(i int) (string, []float64) {
		r, m := rows[i], c.Members[i]
		return r.Name, []float64{r.Rate, r.Share, r.Utilization, r.MeanWait, m.Stream, m.Alone, m.Shapley, m.Low, m.High}
	})
}
