// Package sweep runs a campaign, which is inputs × methods × parameters × seeds, on the local cores or on Slurm.
// Each run is stored as it ends, so a campaign goes on from wherever it stopped.
package sweep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gridsched/gridsched/schedule/format"
)

// maxRuns is the size of the largest campaign.
const maxRuns = 1_000_000

// Campaign is a TOML file.
type Campaign struct {
	Command    string
	Inputs     values
	With       string // the second file, for a command that takes two
	Methods    values
	Seeds      values
	Workers    int // of each run
	Parameters map[string]values
	Method     map[string]map[string]values // parameters of one method
	Slurm      Slurm
}

const campaignKeys = "command, inputs, with, methods, seeds and workers; flags go under [parameters] or [method.NAME], " +
	"and partition, account, time, memory and runs_per_task under [slurm]"

// Read reads a campaign. A fault in the text is a *format.Error.
func Read(r io.Reader) (*Campaign, error) {
	const maxBytes = 16 << 20
	text, err := format.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(text) > maxBytes {
		err = fmt.Errorf("the campaign is longer than %d bytes; name the inputs by a pattern, such as *.txt", maxBytes)
	}
	if err != nil {
		return nil, err
	}
	c := &Campaign{Workers: 1, Slurm: Slurm{RunsPerTask: 1}}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().EnableUnmarshalerInterface().Decode(c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, format.At(line, fmt.Errorf("the key %q is unknown; a campaign has %s", strings.Join(unknown.Errors[0].Key(), "."), campaignKeys))
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return nil, format.At(line, fmt.Errorf("%w; write TOML, with text in quotes and lists in brackets", err))
	}
	switch {
	case err != nil:
		return nil, err
	case len(c.Inputs.list) == 0:
		return nil, errors.New(`the campaign has no input; add a line such as inputs = ["trace.swf"]`)
	case c.Workers < 1 || c.Workers > 1<<16 || c.Slurm.RunsPerTask < 1:
		return nil, errors.New("give workers and runs_per_task from 1 to 65536")
	}
	return c, nil
}

// values are a TOML value, or a list of them without repeats, as a command line would spell them.
type values struct {
	list []string
	bare bool // it was not a list
}

// UnmarshalTOML takes the text of the value.
func (v *values) UnmarshalTOML(text []byte) error {
	var parser unstable.Parser
	parser.Reset(append([]byte("v="), text...))
	wrong := fmt.Errorf("%.40q is not text, a number, true or false, or a list of some; see docs/campaigns.md", text)
	if !parser.NextExpression() {
		return wrong
	}
	nodes := []*unstable.Node{parser.Expression().Value()}
	if v.bare = nodes[0].Kind != unstable.Array; !v.bare {
		items := nodes[0].Children()
		for nodes = nil; items.Next(); {
			nodes = append(nodes, items.Node())
		}
	}
	for _, node := range nodes {
		switch node.Kind {
		case unstable.String, unstable.Bool:
			v.list = append(v.list, string(node.Data))
		case unstable.Integer, unstable.Float:
			v.list = append(v.list, strings.ReplaceAll(string(node.Data), "_", ""))
		default:
			return wrong
		}
	}
	if v.list = distinct(v.list); len(v.list) == 0 {
		return errors.New("a list is empty, so there would be no run; fill it or leave it out")
	}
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

// seeds spells out the ranges. A campaign without seeds has one that is empty.
func (c *Campaign) seeds() ([]string, error) {
	if len(c.Seeds.list) == 0 {
		return []string{""}, nil
	}
	var seeds []string
	for _, item := range c.Seeds.list {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, err := strconv.ParseUint(strings.TrimSpace(from), 10, 63)
		last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 63)
		switch {
		case err != nil || lastErr != nil || last < first:
			return nil, fmt.Errorf(`the seed %.40q is neither a whole number nor a range such as "1-10"`, item)
		case c.Seeds.bare && !isRange && first > 1:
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
