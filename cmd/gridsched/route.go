package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"
	"gonum.org/v1/gonum/floats"

	"github.com/gridsched/gridsched/bench/queuesim"
	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/format/sitefile"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/coalition"
	"github.com/gridsched/gridsched/search/router"
)

type routeRun struct {
	*app
	columns    columnFlags
	rates      []float64
	size       float64
	simulation simulationFlags

	coalitions, oneQueue bool
	orders               int64
}

// simulationFlags are those of the commands that can check their formulas.
type simulationFlags struct {
	queuesim.Options
	wanted bool
}

func (s *simulationFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&s.wanted, "simulate", false, "check the answer by simulation")
	flags.Float64Var(&s.Confidence, "confidence", 0.95, "of the intervals, as a fraction")
	flags.Uint64Var(&s.Search.Seed, "seed", 1, "seed of the random numbers")
	between(flags, "jobs", "simulate `N` jobs (default: as many as the queues need to settle)", 1, 1<<50, func(n int64) { s.Search.Iterations = n })
}

func (s *simulationFlags) check() error {
	if !(s.Confidence > 0 && s.Confidence < 1) {
		return errors.New("give a --confidence between 0 and 1, as in 0.95 for 95%")
	}
	return nil
}

func (s *simulationFlags) options(a *app) queuesim.Options {
	options := s.Options
	options.Search.Tuning = a.tuning.Tuning
	return options
}

// routeResult is the command's result.
type routeResult struct {
	MeanTime     float64            `json:"mean_time"`
	Proportional float64            `json:"proportional_time"`
	Gain         float64            `json:"gain"`
	Residual     float64            `json:"residual"`
	Seconds      float64            `json:"seconds"`
	Equilibrium  *equilibrium       `json:"equilibrium,omitempty"`
	Simulation   *queuesim.Estimate `json:"simulation,omitempty"`
	Coalition    *pooling           `json:"coalition,omitempty"`
	Sites        []sitefile.Row     `json:"sites"`
}

type equilibrium struct {
	Joint     float64     `json:"joint_time"`
	Settled   bool        `json:"settled"`
	Regret    float64     `json:"regret"`
	Rounds    int         `json:"rounds"`
	MeanTimes []float64   `json:"mean_times"`
	Rates     [][]float64 `json:"rates"`
}

func (r *routeRun) traits() traits {
	return traits{reading: []string{"size", "coalitions"}, ProblemFlags: []string{"rate"}, Score: "mean_time", Extension: ".csv"}
}

func (r *routeRun) command() *cobra.Command {
	command := &cobra.Command{
		Use: "route SITES.csv --rate L", Short: "Split a stream of jobs over M/M/c sites for the least mean time", Args: cobra.ExactArgs(1),
		Example: "  gridsched route sites.csv --rate 40 --simulate\n  gridsched route sites.csv --rate 30 --rate 10\n  gridsched route sites.csv --coalitions",
	}
	flags := command.Flags()
	flags.Func("rate", "jobs in a unit of time; give it again for each further scheduler that minds only its own", func(text string) error {
		rate, err := parseAmount(text)
		r.rates = append(r.rates, rate)
		return err
	})
	r.size = 1
	flags.Func("size", "a job's `SIZE`, in the unit of the bandwidths (default 1)", func(text string) (err error) {
		r.size, err = parseAmount(text)
		return err
	})
	r.simulation.register(flags)
	flags.BoolVar(&r.coalitions, "coalitions", false, "share out what the sites gain by pooling their own streams")
	flags.BoolVar(&r.oneQueue, "one-queue", false, "coalitions pool their servers too, behind one queue")
	between(flags, "orders", "sample `N` orders of joining, beyond 16 sites (default: a few seconds' worth)", 4, 1<<30, func(n int64) { r.orders = n })
	r.columns.register(flags)
	r.addReport(flags)
	flags.String("out", "", "write each site's rate as CSV to a `FILE`")
	return command
}

func (r *routeRun) check(*pflag.FlagSet, []string) error {
	switch {
	case r.rates == nil && !r.coalitions:
		return errors.New("give a --rate, or --coalitions")
	case !r.coalitions && (r.oneQueue || r.orders != 0):
		return errors.New("--one-queue and --orders need --coalitions")
	case r.coalitions && len(r.rates) > 1:
		return errors.New("--coalitions takes one --rate, or none")
	}
	return r.simulation.check()
}

func (r *routeRun) read(ctx context.Context, args []string) (*problem, error) {
	p := new(problem)
	return p, readAll(ctx, input{args[0], func(text io.Reader) (err error) {
		if r.coalitions {
			p.sites, p.streams, err = sitefile.ReadStreams(text, r.size, r.columns.of(args[0], p)...)
		} else {
			p.sites, err = sitefile.Read(text, r.size, r.columns.of(args[0], p)...)
		}
		return err
	}})
}

func (r *routeRun) solve(ctx context.Context, p *problem) (*answer, error) {
	var summary routeResult
	var split *router.Split
	rates, streams := r.rates, p.streams
	switch {
	case r.coalitions && (rates == nil) == (streams == nil):
		return nil, errors.New("--coalitions needs either the column arrival_rate or a --rate to spread over the sites; give one")
	case streams != nil:
		rates = []float64{floats.Sum(streams)}
	case r.coalitions:
		streams = coalition.Spread(p.sites, rates[0])
	}
	total := floats.Sum(rates)
	err := phase(ctx, "solve", func() (err error) {
		began := time.Now()
		split, err = r.divide(ctx, p.sites, rates, &summary)
		if err == nil && r.coalitions {
			summary.Coalition, err = r.pool(ctx, p.sites, streams)
		}
		summary.Seconds = time.Since(began).Seconds()
		return err
	})
	if err == nil {
		err = phase(ctx, "check", func() error { return sites.Check(p.sites, total, split.Rate) })
	}
	if err == nil && r.simulation.wanted {
		err = phase(ctx, "simulate", func() error {
			estimate, err := queuesim.Simulate(ctx, p.sites, total, split.Share, r.simulation.options(r.app))
			summary.Simulation = &estimate
			if err == nil && !estimate.Settled {
				r.note("the busiest sites had too few jobs to settle, so the simulated mean may be too low; raise --jobs")
			}
			return err
		})
	}
	brief := summary
	brief.Sites = nil
	found := &answer{
		json: asJSON(summary), brief: asJSON(brief), tables: alone(summary.table), write: func(w io.Writer) error { return sitefile.Write(w, summary.Sites) },
		figures: func() ([]report.Figure, error) { return report.Route(ctx, p.sites, total, split, r.tuning.Tuning) },
	}
	if c := summary.Coalition; c != nil {
		brief.Coalition = &pooling{Alone: c.Alone, Pooled: c.Pooled, Gain: c.Gain, Exact: c.Exact, Orders: c.Orders}
		found.brief, found.write = asJSON(brief), func(w io.Writer) error { return c.write(w, summary.Sites) }
		found.tables = func() []report.Table { return []report.Table{summary.table(), c.table()} }
	}
	return found, err
}

func (r *routeRun) divide(ctx context.Context, p *sites.Problem, rates []float64, summary *routeResult) (split *router.Split, err error) {
	if len(rates) == 1 {
		split, err = router.Solve(ctx, p, rates[0], r.tuning.Tuning)
	} else if e, failed := router.Compete(ctx, p, rates, r.tuning.Tuning); failed == nil {
		split, summary.Equilibrium = &e.Split, &equilibrium{e.Joint, e.Settled, e.Regret, e.Rounds, e.MeanTimes, e.Rates}
	} else {
		err = failed
	}
	if err != nil {
		return nil, err
	}
	summary.MeanTime, summary.Proportional, summary.Residual = split.MeanTime, split.Proportional, split.Residual
	summary.Gain = 1 - summary.MeanTime/summary.Proportional
	for i, rate := range split.Rate {
		summary.Sites = append(summary.Sites, sitefile.Row{
			Name: p.Name[i], Rate: rate, Share: split.Share[i], Utilization: (rate + p.Background[i]) / p.Capacity(i), MeanWait: split.Wait[i],
		})
	}
	return split, nil
}

func (l *routeResult) table() report.Table {
	const proven = 1e-6 // the greatest residual
	t := report.Table{Header: []string{"site", "rate", "share", "utilization", "mean wait"}}
	for _, s := range l.Sites[:min(len(l.Sites), mostRows)] {
		t.Add(s.Name, short(s.Rate), percent(s.Share), percent(s.Utilization), short(s.MeanWait))
	}
	if len(l.Sites) > mostRows {
		t.Note(theRest)
	}
	t.Note(fmt.Sprintf("mean time %s; in proportion to spare capacity it would be %s, so the gain is %s", long(l.MeanTime), long(l.Proportional), percent(l.Gain)))
	if e := l.Equilibrium; e != nil {
		state := "that is the schedulers' equilibrium"
		if !e.Settled {
			state = "the schedulers had not settled when their replies stopped"
		}
		t.Note(fmt.Sprintf("%s (rounds %d, regret %.1g); together they could reach %s", state, e.Rounds, e.Regret, long(e.Joint)))
		for k, time := range e.MeanTimes[:min(len(e.MeanTimes), mostRows)] {
			t.Note(fmt.Sprintf("scheduler %d: mean time %s", k+1, long(time)))
		}
	} else if l.Residual <= proven {
		t.Note(fmt.Sprintf("optimal: the marginal times agree to within %.1g", l.Residual))
	} else {
		t.Note(fmt.Sprintf("not proven: so near saturation, rounding leaves the marginal times %.1g apart", l.Residual))
	}
	if s := l.Simulation; s != nil {
		t.Note(fmt.Sprintf("simulated over %d jobs: %.6g, and from %.6g to %.6g with %.10g%% confidence", s.Jobs, s.Mean, s.Low, s.High, 100*s.Confidence))
	}
	return t
}
