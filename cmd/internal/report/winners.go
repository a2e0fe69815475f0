package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/result"
)

// winners shows whose waits each policy shortens and lengthens, if the trace says whose the jobs are. The yardstick is the model of
// Slurm, or else EASY, or else the first policy, and never the record, against which the model's error would pass for a gain.
func (r *replay) winners() (figures []Figure) {
	policies := len(r.runs)
	if r.RecordedWait != nil {
		policies--
	}
	if r.OriginOf == nil || policies < 2 {
		return nil
	}
	base := 0
	for _, name := range []string{"easy", "slurm"} {
		if i := slices.IndexFunc(r.runs, func(run result.Run) bool { return run.Policy == name }); i >= 0 {
			base = i
		}
	}
	for _, kind := range []struct {
		name string
		of   func(batch.Origin) string
	}{
		{"user", func(o batch.Origin) string { return o.User }},
		{"account", func(o batch.Origin) string { return o.Account }},
		{"partition", func(o batch.Origin) string { return o.Partition }},
	} {
		if names, group := r.groupBy(kind.of); len(names) > 1 {
			figures = append(figures, r.changes(kind.name, names, group, base, policies))
		}
	}
	return figures
}

// groupBy numbers each job by a name from its origin.
func (r *replay) groupBy(nameOf func(batch.Origin) string) (names []string, group []int32) {
	numbers := map[string]int32{}
	for job := range r.Jobs.Len() {
		name := cmp.Or(nameOf(r.Origin(job)), "unknown")
		number, seen := numbers[name]
		if !seen {
			number, numbers[name], names = int32(len(names)), int32(len(names)), append(names, name)
		}
		group = append(group, number)
	}
	return names, group
}

// changes draws the groups that gain most and lose most under the last policy other than the yardstick.
func (r *replay) changes(kind string, names []string, group []int32, base, policies int) Figure {
	const eachEnd = 6
	all, unit := r.meanWaits(len(names), group)
	yardstick, others := all[base], slices.Delete(slices.Clone(all[:policies]), base, base+1)
	caption := fmt.Sprintf("Against %s; below 0 is a shorter wait.", yardstick.name)
	for _, s := range others {
		var gain, lose int
		for g := range s.values {
			s.values[g] -= yardstick.values[g]
			if s.values[g] < 0 {
				gain++
			} else if s.values[g] > 0 {
				lose++
			}
		}
		caption += fmt.Sprintf(" Under %s, %d gain and %d lose.", s.name, gain, lose)
	}
	last := others[len(others)-1]
	shown := largest(last.values, len(names))
	slices.Reverse(shown)
	if len(shown) > 2*eachEnd {
		shown = slices.Delete(shown, eachEnd, len(shown)-eachEnd)
		caption += fmt.Sprintf(" Of %d, these gain most and least under %s.", len(names), last.name)
	}
	rows, bars := make([]string, len(shown)), make([]series, len(others))
	for row, g := range shown {
		rows[row] = names[g]
		for i, s := range others {
			bars[i] = series{s.name, append(bars[i].values, s.values[g]), s.ink}
		}
	}
	return Figure{"Who wins and who loses, by " + kind, caption, barChart("change in "+unit, rows, bars...)}
}
