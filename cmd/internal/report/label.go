package report

import (
	"fmt"
	"slices"
)

// A label has at most labelRunes, which leaves over half of a narrow chart to its data. The last labelTail of a name are kept.
const labelRunes, labelTail = 36, 14

// label is users' text, fit for an axis.
func label(name string) string { return shorten(name, labelRunes) }

// shorten cuts the middle out of a name that has too many runes.
func shorten(name string, most int) string {
	runes := []rune(Printable(name))
	if len(runes) > most {
		return string(runes[:most-labelTail-1]) + "…" + string(runes[len(runes)-labelTail:])
	}
	return string(runes)
}

// countedLabels puts a count after each name. It shortens the names first, or their counts would pass for a difference.
func countedLabels(names []string, counts []float64) []string {
	labels := distinctLabels(names, labelRunes-len(fmt.Sprintf(" (%.0f)", slices.Max(counts))))
	for i, count := range counts {
		labels[i] += fmt.Sprintf(" (%.0f)", count)
	}
	return labels
}

// distinctLabels shortens names. Where that would hide what tells two apart, it keeps that part and drops more of their
// common start.
func distinctLabels(names []string, most int) []string {
	const head, lead = 6, 6 // runes kept of the start, and before the first difference
	labels, alike := make([]string, len(names)), map[string][]int{}
	for i, name := range names {
		labels[i] = shorten(name, most)
		if name != "" {
			alike[labels[i]] = append(alike[labels[i]], i)
		}
	}
	for _, rows := range alike {
		first := []rune(Printable(names[rows[0]]))
		common := len(first)
		for _, row := range rows {
			common = min(common, commonStart(first, []rune(Printable(names[row]))))
		}
		if common == len(first) || common <= head+lead {
			continue
		}
		for _, row := range rows {
			rest := []rune(Printable(names[row]))[common-lead:]
			if room := most - head - 1; len(rest) > room {
				rest = append(rest[:room-1], '…')
			}
			labels[row] = string(first[:head]) + "…" + string(rest)
		}
	}
	return labels
}

func commonStart(a, b []rune) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
