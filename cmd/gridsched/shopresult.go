package main

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/trp"
)

// shopResult is the command's result. Its times are in the unit of the shop's file.
type shopResult struct {
	Method             string      `json:"method"`
	Objective          string      `json:"objective"`
	Value              json.Number `json:"value"`
	Bound              json.Number `json:"lower_bound"`
	Optimal            bool        `json:"optimal"`
	Makespan           json.Number `json:"makespan"`
	Throughput         float64     `json:"throughput"`
	Utilization        float64     `json:"utilization"`
	MeanWait           float64     `json:"mean_wait"`
	MaxWait            json.Number `json:"max_wait"`
	WeightedCompletion float64     `json:"weighted_completion"`
	WeightedTardiness  float64     `json:"weighted_tardiness"`
	LateJobs           int         `json:"late_jobs"`
	MaxTardiness       json.Number `json:"max_tardiness"`
	Begins             string      `json:"begins,omitempty"`
	Ends               string      `json:"ends,omitempty"`
	Jobs               int         `json:"jobs"`
	Operations         int         `json:"operations"`
	effort
	Rounds    int        `json:"rounds,omitempty"`
	CutRounds int        `json:"cut_rounds,omitempty"`
	Terms     []trpRound `json:"terms,omitempty"`

	verdict, unit string
}

type trpRound struct {
	Time     json.Number `json:"time"`
	Resource string      `json:"resource"`
	Order    []string    `json:"order"`
	trp.Terms
}

func inUnits(clock shop.Clock, ticks int64) json.Number { return json.Number(clock.Length(ticks)) }

// valueClock is the clock by which an objective's value is written.
func valueClock(p *shop.Problem, objective shop.Objective) shop.Clock {
	if objective == shop.LateJobs {
		return shop.Clock{}
	}
	return p.Clock
}

// describe takes an answer that has passed shop.Check.
func (l *shopResult) describe(p *shop.Problem, objective shop.Objective, a shop.Answer) {
	m, clock, ticks := shop.Measure(p, a.Schedule), p.Clock, float64(max(1, p.Clock.Ticks))
	l.Objective, l.Optimal, l.Jobs, l.Operations = objective.String(), a.Optimal(), p.Jobs.Len(), p.Operations.Len()
	l.Value, l.Bound = inUnits(valueClock(p, objective), a.Value), inUnits(valueClock(p, objective), a.Bound)
	l.verdict = verdict(float64(a.Value), float64(a.Bound), brief(l.Bound))
	l.Makespan, l.MaxWait, l.MaxTardiness = inUnits(clock, m.Makespan), inUnits(clock, m.MaxWait), inUnits(clock, m.MaxTardiness)
	l.Throughput, l.Utilization, l.MeanWait, l.LateJobs = m.Throughput*ticks, m.Utilization, m.MeanWait/ticks, m.LateJobs
	l.WeightedCompletion, l.WeightedTardiness = m.WeightedCompletion/ticks, m.WeightedTardiness/ticks
	l.unit = "unit of time"
	if clock.IsDated() {
		l.Begins, l.Ends = clock.Instant(0), clock.Instant(m.Makespan)
		l.unit = map[int64]string{1: "second", 60: "minute", 3600: "hour", 24 * 3600: "day"}[clock.Ticks]
	}
}

// brief cuts a number after three decimals.
func brief(number json.Number) string {
	whole, decimals, _ := strings.Cut(string(number), ".")
	return strings.TrimSuffix(whole+"."+decimals[:min(len(decimals), 3)], ".")
}

func (l *shopResult) tables() []report.Table {
	t := report.Table{Heading: fmt.Sprintf("%d jobs, %d operations; %s %s", l.Jobs, l.Operations, l.Method, l.effort)}
	t.Add(l.Objective, brief(l.Value)+" "+l.verdict)
	if l.Objective != shop.Makespan.String() {
		t.Add("makespan", brief(l.Makespan))
	}
	if l.Begins != "" {
		t.Add("plan", fmt.Sprintf("from %s to %s; times are in %ss", l.Begins, l.Ends, l.unit))
	}
	t.Add("throughput", short(l.Throughput)+" jobs for each "+l.unit)
	t.Add("utilization", percent(l.Utilization))
	t.Add("wait", fmt.Sprintf("mean %.1f, longest %s", l.MeanWait, brief(l.MaxWait)))
	if l.LateJobs > 0 {
		t.Add("late jobs", fmt.Sprintf("%d, by up to %s, with a weighted tardiness of %s", l.LateJobs, brief(l.MaxTardiness), brief(json.Number(digits(l.WeightedTardiness, 15)))))
	}
	if len(l.Terms) == 0 {
		return []report.Table{t}
	}
	rounds := report.Table{Header: []string{"time", "resource", "throughput", "utilization", "execution", "best order"}}
	for _, r := range l.Terms {
		rounds.Add(brief(r.Time), r.Resource, short(r.Throughput), short(r.Utilization), short(r.Execution), strings.Join(r.Order, " "))
	}
	return []report.Table{rounds, t}
}
