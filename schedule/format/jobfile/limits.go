package jobfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/internal/clock"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// each, in place of a name, gives every user, account, partition or QOS a limit of its own.
const each = "*"

// mostLimitRows is far above one for each user of a large site.
const mostLimitRows = 100_000

// Limits are the rows of a table of limits and tiers.
type Limits []limitRow

type limitRow struct {
	line    int
	who     [4]string // the user, account, partition and QOS; empty for any
	limit   batch.Limit
	tier    *int32
	maxTime int32
}

func whoColumns() [4]string { return [4]string{"user", "account", "partition", "qos"} }

// ReadLimits reads a table whose rows choose jobs by user, account, partition and qos. The columns cpus, memory_mb, gpus and jobs
// cap what those jobs hold together, tier gives them a tier, and time_limit bounds their estimates.
func ReadLimits(r io.Reader, options ...table.Option) (limits Limits, err error) {
	who := whoColumns()
	columns := table.Columns{
		Optional: append(who[:], "cpus", "memory_mb", "memory_gb", "gpus", "jobs", "tier", "time_limit"), Strict: true,
		Aliases:     table.Aliases(cpuNames+" max_cpus", memoryNames, gigabyteNames, gpuNames+" max_gpus", "jobs max_jobs running_jobs", "time_limit max_time"),
		Unsupported: map[string]string{"name": "does not say whose limit it is", "team": "does not say whether teams are users or accounts"},
	}
	// No column is needed, so the header is the line that has the first of them that the file has at all.
	top, text, err := table.Peek(r)
	if err != nil {
		return nil, err
	}
	first := max(0, slices.IndexFunc(columns.Optional, func(column string) bool {
		return table.Columns{Required: []string{column}, Aliases: columns.Aliases}.Matches(top, options...) > 0
	}))
	columns.Required = []string{columns.Optional[first]}
	columns.Optional = slices.Delete(columns.Optional, first, first+1)
	err = table.Read(text, columns, func(row *table.Row) error {
		l := limitRow{line: row.Line, limit: batch.Limit{Resources: batch.Resources{}}}
		for i, column := range who {
			l.who[i] = strings.Clone(optionalText(row, column))
		}
		l.read(row)
		if len(l.limit.Resources) == 0 && l.limit.Jobs == nil && l.tier == nil && l.maxTime == 0 && row.Err() == nil {
			return errors.New("the row sets nothing; give it cpus, memory_mb, gpus, jobs, tier or time_limit")
		} else if len(limits) == mostLimitRows {
			return fmt.Errorf("the file has more than %d rows; write %s for rows that are alike", mostLimitRows, each)
		}
		limits = append(limits, l)
		return nil
	}, options...)
	return limits, err
}

func (l *limitRow) read(row *table.Row) {
	has := func(columns ...string) bool {
		text := row.Optional(columns...)
		return text != "" && text != "-1" && !clock.IsUnlimited(text)
	}
	for column, resource := range map[string]string{"cpus": batch.CPU, "gpus": batch.GPU} {
		if has(column) {
			l.limit.Resources[resource] = int64(count(row, column))
		}
	}
	if has("memory_mb", "memory_gb") {
		l.limit.Resources[batch.Memory] = int64(megabytes(row))
	}
	if has("jobs") {
		l.limit.Jobs = new(int(count(row, "jobs")))
	}
	if row.Has("tier") {
		tier := row.Int("tier")
		l.tier = new(int32(tier))
		if max(tier, -tier) > batch.MaxTier {
			row.Fail(fmt.Errorf("tier is %d; give from %d to %d", tier, -batch.MaxTier, batch.MaxTier))
		}
	}
	if has("time_limit") {
		limit := seconds(row, "time_limit")
		l.maxTime = int32(limit)
		if limit < 1 || limit > batch.MaxDuration {
			row.Fail(fmt.Errorf("time_limit is %.40q; give from a second to ten years", row.Optional("time_limit")))
		}
	}
}

// matches returns the name of the limit that the row gives an origin, if it chooses that.
func (l *limitRow) matches(o batch.Origin) (name string, matches bool) {
	name = fmt.Sprint("line ", l.line)
	for i, value := range [4]string{o.User, o.Account, o.Partition, o.QOS} {
		if l.who[i] == each {
			name += fmt.Sprintf(" for %q", value)
		} else if l.who[i] != "" && l.who[i] != value {
			return "", false
		}
	}
	return name, true
}

// Apply adds to a rule the limits of all rows that choose an origin. The last tier and the last time limit among them stand.
func (ls Limits) Apply(o batch.Origin, rule *batch.Rule) {
	for i := range ls {
		l := &ls[i]
		name, matches := l.matches(o)
		if !matches {
			continue
		}
		if l.limit.Jobs != nil || len(l.limit.Resources) > 0 {
			rule.Limits = append(slices.Clip(rule.Limits), batch.Limit{Name: name, Resources: l.limit.Resources, Jobs: l.limit.Jobs})
		}
		if l.tier != nil {
			rule.Tier = *l.tier
		}
		if l.maxTime > 0 {
			rule.MaxTime = l.maxTime
		}
	}
}

// Unused returns the lines of the rows that choose none of the origins, as after a slip in a name.
func (ls Limits) Unused(origins []batch.Origin) (lines []int) {
	for i := range ls {
		if !slices.ContainsFunc(origins, func(o batch.Origin) bool { _, matches := ls[i].matches(o); return matches }) {
			lines = append(lines, ls[i].line)
		}
	}
	return lines
}
