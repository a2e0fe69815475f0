package sweep

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/gridsched/gridsched/schedule/format"
)

// Read reads a campaign. A fault in the text is a *format.Error.
func Read(r io.Reader) (*Campaign, error) {
	const maxBytes = 16 << 20
	text, err := format.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the campaign is longer than %d bytes; name the inputs by a pattern, such as *.txt", maxBytes)
	}
	if err == nil {
		err = toml.Unmarshal(text, &struct{}{})
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return nil, format.At(line, fmt.Errorf("%w; write TOML, with text in quotes and each key once", err))
	}
	w := tomlReader{seen: map[string]bool{}, campaign: &Campaign{
		workers: 1, seeds: []string{""}, parameters: map[string]map[string][]string{}, Slurm: Slurm{RunsPerTask: 1},
	}}
	w.Reset(text)
	for table := []string{}; err == nil && w.NextExpression(); {
		if e := w.Expression(); e.Kind == unstable.KeyValue {
			err = w.visit(table, e)
		} else {
			table, _ = keyOf(nil, e)
		}
	}
	if err == nil && len(w.campaign.inputs) == 0 {
		err = errors.New(`the campaign has no input; add a line such as inputs = ["trace.swf"]`)
	}
	return w.campaign, err
}

// tomlReader passes each value of valid TOML to the campaign. Unlike a decoder, it takes a value or a list of any kind, and knows its line.
type tomlReader struct {
	unstable.Parser
	campaign *Campaign
	seen     map[string]bool
}

// keyOf returns an expression's whole key, folded, and where its own part is.
func keyOf(table []string, e *unstable.Node) (key []string, where unstable.Range) {
	key = slices.Clone(table)
	for parts := e.Key(); parts.Next(); where = parts.Node().Raw {
		key = append(key, strings.ReplaceAll(fold(string(parts.Node().Data)), "_", "-"))
	}
	return key, where
}

func (w *tomlReader) visit(table []string, e *unstable.Node) (err error) {
	key, where := keyOf(table, e)
	value, name := e.Value(), strings.Join(key, ".")
	if value.Kind == unstable.InlineTable {
		for inner := value.Children(); err == nil && inner.Next(); {
			err = w.visit(key, inner.Node())
		}
		return err
	}
	switch values := spell(value); {
	case w.seen[name]:
		err = fmt.Errorf("%.60s is set twice; keep one", name)
	case len(values) == 0:
		err = fmt.Errorf("%.60s is an empty list, or holds lists or tables; give it text, numbers, true or false", name)
	default:
		w.seen[name], err = true, w.campaign.set(key, distinct(values), value.Kind != unstable.Array)
	}
	if err != nil {
		return format.At(w.Shape(where).Start.Line, err)
	}
	return nil
}

// spell returns the text of a value or of each item of a list, or nothing if one is not plain.
func spell(value *unstable.Node) (values []string) {
	switch value.Kind {
	case unstable.Integer, unstable.Float:
		return []string{strings.ReplaceAll(string(value.Data), "_", "")}
	case unstable.Array:
		for items := value.Children(); items.Next(); {
			if kind := items.Node().Kind; kind == unstable.Array || kind == unstable.InlineTable {
				return nil
			}
			values = append(values, spell(items.Node())...)
		}
		return values
	}
	return []string{string(value.Data)}
}
