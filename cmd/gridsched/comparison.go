package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/result"
	"github.com/gridsched/gridsched/schedule/format/swf"
)

// comparison is one policy's line of output.
type comparison struct {
	Policy string `json:"policy"`
	batch.Metrics
	Skipped int       `json:"skipped"`
	Notes   swf.Notes `json:"notes"`
	Seconds float64   `json:"seconds,omitempty"` // of the simulation; a checked file has none
	*brokerage
}

// assess checks a schedule and measures it.
func assess(ctx context.Context, trace *batch.Problem, notes swf.Notes, run result.Run) (row comparison, err error) {
	err = phase(ctx, "check", func() error {
		if err := batch.Check(trace, run.Schedule); err != nil {
			return fmt.Errorf("the schedule of policy %q is invalid: %w", run.Policy, err)
		}
		row = comparison{Policy: run.Policy, Metrics: batch.Measure(trace, run.Schedule), Skipped: notes.Skipped(), Notes: notes}
		return nil
	})
	return row, err
}

func compare(trace *batch.Problem, rows []comparison) *answer {
	return &answer{json: asJSON(rows...), brief: asJSON(rows[0]), tables: alone(func() report.Table {
		t := report.Table{
			Heading: fmt.Sprintf("%d jobs on %d processors; waits are hours:minutes:seconds", trace.Jobs.Len(), trace.Clusters.Procs()),
			Header:  []string{"policy", "mean wait", "p99 wait", "longest wait", "weighted wait", "slowdown", "utilization", "fairness", "seconds"},
		}
		if rows[0].Seconds == 0 {
			t.Header = t.Header[:len(t.Header)-1]
		}
		for _, row := range rows {
			t.Add([]string{
				row.Policy, clock(int64(row.MeanWait + 0.5)), clock(row.P99Wait), clock(row.MaxWait), clock(int64(row.WeightedWait + 0.5)),
				fmt.Sprintf("%.1f", row.MeanBoundedSlowdown), percent(row.Utilization), fmt.Sprintf("%.2f", row.Fairness), fmt.Sprintf("%.3f", row.Seconds),
			}[:len(t.Header)]...)
			if row.Rejected > 0 {
				t.Note(fmt.Sprintf("%s: %d jobs were rejected, and are not in these figures", row.Policy, row.Rejected))
			}
			if trace.HasTiers() && row.Killed == 0 && row.BrokenPromises > 0 {
				t.Note(fmt.Sprintf("%s: %d promises were broken, as a job of a higher tier may do", row.Policy, row.BrokenPromises))
			} else if row.Killed+row.BrokenPromises > 0 {
				t.Note(fmt.Sprintf("%s: outages killed %d runs and broke %d promises", row.Policy, row.Killed, row.BrokenPromises))
			}
		}
		t.Notes = append(t.Notes, caution(rows)...)
		return t
	})}
}

// faithful is how far the mean wait under slurm may be from the recorded one, as a ratio, for the model to count as near.
// Two runs of a real Slurm on one workload differ by almost as much.
const faithful = 1.25

// caution tells how much of a gain over the recorded waits may be the model's error.
func caution(rows []comparison) []string {
	find := func(policy string) int {
		return slices.IndexFunc(rows, func(row comparison) bool { return row.Policy == policy })
	}
	recorded, model := find("recorded"), find("slurm")
	if recorded < 0 || rows[recorded].MeanWait == 0 && (model < 0 || rows[model].MeanWait == 0) {
		return nil
	} else if model < 0 {
		return []string{"recorded includes causes of waiting that a replay lacks, so a gain over it may be no gain; add --policy slurm, with --slurm-conf, to see how much"}
	}
	const negligible = 60 // seconds; a real scheduler takes some to start a job
	actual, modelled := rows[recorded].MeanWait, rows[model].MeanWait
	if max(actual, modelled) <= faithful*min(actual, modelled) || math.Abs(actual-modelled) < negligible {
		return []string{"slurm, the model of this site, is near recorded in mean wait; compare the other policies with it"}
	}
	return []string{fmt.Sprintf("slurm, the model of this site, is far from recorded: a mean wait of %s against %s. Unless you changed the site, "+
		"that gap is the model's error, and no gain. Compare the other policies with slurm, and not with recorded.", clock(int64(modelled+0.5)), clock(int64(actual+0.5)))}
}
