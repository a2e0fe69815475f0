package slurm

import (
	"slices"
	"strings"
)

// mark gives the nodes that pass a test a feature, once, and returns its name.
func (b *builder) mark(feature string, passes func(number int) bool) string {
	if !b.features[feature] {
		b.features[feature] = true
		for number := range b.nodes {
			if n := &b.Snapshot.Nodes[number]; passes(number) {
				n.Features = append(n.Features, feature)
			}
		}
	}
	return feature
}

// satisfies reports whether a node with some features may serve a constraint such as intel&(a100|h100). As in Slurm, & and | are
// read from left to right. Terms with a count, as in [a*1&b*2], are alternatives for any one node, and the count is not kept.
func satisfies(features []string, constraint string) bool {
	const deepest = 32
	type level struct{ value, or, not bool }
	levels, counted := []level{{value: true}}, strings.Contains(constraint, "*")
	combine := func(value bool) {
		top := &levels[len(levels)-1]
		value = value != top.not
		if top.or {
			top.value = top.value || value
		} else {
			top.value = top.value && value
		}
		top.not = false
	}
	for rest := constraint; rest != "" && len(levels) <= deepest; {
		length := strings.IndexAny(rest+"&", "&|,()[]!")
		word, top := rest[:max(length, 1)], &levels[len(levels)-1]
		rest = rest[len(word):]
		switch word {
		case "|", "&", ",":
			top.or = word == "|" || counted && len(levels) == 1+strings.Count(constraint[:1], "[")
		case "!":
			top.not = true
		case "(", "[":
			levels = append(levels, level{value: true})
		case ")", "]":
			if len(levels) > 1 {
				levels = levels[:len(levels)-1]
				combine(top.value)
			}
		default:
			if name, _, _ := strings.Cut(word, "*"); name != "" {
				combine(slices.Contains(features, name))
			}
		}
	}
	return levels[0].value
}
