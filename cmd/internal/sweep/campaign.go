// Package sweep runs a campaign, which is inputs × methods × parameters × seeds, on the local cores or on Slurm.
// Each run is stored as it ends, so a campaign goes on from wherever it stopped.
package sweep

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxRuns is the size of the largest campaign.
const maxRuns = 1_000_000

// Campaign is a TOML file. Its values are as a command line would spell them, and the names of flags and methods are folded.
type Campaign struct {
	Slurm Slurm

	command, with          string // with is the second file, for a command that takes two
	inputs, methods, seeds []string
	workers                int                            // of each run
	parameters             map[string]map[string][]string // by method, where "" stands for all, and then by flag
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// set takes the value of a key. bare says that it was not a list.
func (c *Campaign) set(key []string, values []string, bare bool) (err error) {
	name := strings.Join(key, ".")
	texts := map[string]*string{
		"command": &c.command, "with": &c.with,
		"slurm.partition": &c.Slurm.Partition, "slurm.account": &c.Slurm.Account, "slurm.time": &c.Slurm.Time, "slurm.memory": &c.Slurm.Memory,
	}
	count := map[string]*int{"workers": &c.workers, "slurm.runs-per-task": &c.Slurm.RunsPerTask}[name]
	switch {
	case (texts[name] != nil || count != nil) && len(values) > 1:
		return fmt.Errorf("%s has several values; give it one", name)
	case texts[name] != nil:
		*texts[name] = values[0]
	case count != nil:
		*count, err = strconv.Atoi(values[0])
		if err != nil || *count < 1 || *count > 1<<16 {
			return fmt.Errorf("%s is %.40q; give from 1 to 65536", name, values[0])
		}
	case name == "inputs":
		c.inputs = values
	case name == "methods":
		for _, method := range values {
			c.methods = append(c.methods, fold(method))
		}
		c.methods = distinct(c.methods)
	case name == "seeds":
		c.seeds, err = spellSeeds(values, bare)
	case key[0] == "parameters" && len(key) == 2:
		return c.setParameter("", key[1], values)
	case key[0] == "method" && len(key) == 3 && key[1] != "":
		return c.setParameter(key[1], key[2], values)
	default:
		return fmt.Errorf("the key %.60q is unknown; a campaign has command, inputs, with, methods, seeds and workers; flags go under "+
			"[parameters] or [method.NAME], and partition, account, time, memory and runs_per_task under [slurm]", name)
	}
	return err
}

func (c *Campaign) setParameter(method, flag string, values []string) error {
	if slices.Contains([]string{"", "help", "seed", "seeds", "workers", "method", "methods", "policy", "inputs"}, flag) || strings.Contains(flag, "=") {
		return fmt.Errorf("%q cannot be a parameter; inputs, methods, seeds and workers go above the first table", flag)
	}
	if c.parameters[method] == nil {
		c.parameters[method] = map[string][]string{}
	}
	if flag == "ignore" || flag == "column" { // these lists are one setting, not a choice
		values = []string{strings.Join(values, ",")}
	}
	c.parameters[method][flag] = values
	return nil
}

func distinct(list []string) (kept []string) {
	seen := make(map[string]bool, len(list))
	for _, item := range list {
		if !seen[item] {
			seen[item], kept = true, append(kept, item)
		}
	}
	return kept
}

// spellSeeds spells out the ranges.
func spellSeeds(items []string, bare bool) (seeds []string, err error) {
	for _, item := range items {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, err := strconv.ParseUint(strings.TrimSpace(from), 10, 63)
		last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 63)
		switch {
		case err != nil || lastErr != nil || last < first:
			return nil, fmt.Errorf(`the seed %.40q is neither a whole number nor a range such as "1-10"`, item)
		case bare && !isRange && first > 1:
			return nil, fmt.Errorf(`seeds = %d may be one seed or a count; write [%[1]d] or "1-%[1]d"`, first)
		case last-first+uint64(len(seeds)) >= maxRuns:
			return nil, errTooManyRuns
		}
		for seed := first; seed <= last; seed++ {
			seeds = append(seeds, strconv.FormatUint(seed, 10))
		}
	}
	return distinct(seeds), nil
}

var errTooManyRuns = fmt.Errorf("the campaign has more than %d runs; split it", maxRuns)
