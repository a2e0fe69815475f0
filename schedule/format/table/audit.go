package table

import (
	"fmt"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// sampleSize is how many of an unknown column's values are judged.
const sampleSize = 1000

// audit watches the unknown columns of a strict table, and refuses those that could change the answer.
type audit struct {
	*vocabulary
	header
	strangers []stranger
	keys      []int        // the places of the columns that name things
	named     []uint64     // the hash of each value in those
	recent    [1024]uint64 // keeps most repeats out of named
	seed      maphash.Seed
}

// stranger is an unknown column.
type stranger struct {
	place      int
	sample     []string
	quantities int  // in the sample
	differs    bool // in some row from all known columns, so it is no copy of one
}

// newAudit takes the first row, in which the text columns of an open table show. It returns the places of the others.
func newAudit(v *vocabulary, h header, first []string) (a *audit, data []int) {
	a = &audit{vocabulary: v, header: h, seed: maphash.MakeSeed()}
	for place, name := range h.spelled {
		cell := cellAt(first, place)
		switch {
		case h.known[place] && slices.Contains(v.Keys, h.names[place]):
			a.keys = append(a.keys, place)
		case h.known[place] || v.ignored[Key(name)] || place == 0 && labelsRows(name):
		case v.Open && a.unsupported(name) == "" && (isBlank(cell) || isQuantity(cell)):
			data = append(data, place)
		case v.Strict:
			a.strangers = append(a.strangers, stranger{place: place})
		}
	}
	return a, data
}

// labelsRows reports whether a name is what pandas, R or a person puts above the numbers of the rows.
func labelsRows(name string) bool { return Key(name) == "" || Key(name) == "unnamed:0" }

func (v *vocabulary) unsupported(name string) string {
	for other, advice := range v.Unsupported {
		if Key(other) == Key(name) {
			return advice
		}
	}
	return ""
}

func (a *audit) hash(name string) uint64 { return maphash.String(a.seed, strings.ToLower(name)) }

// observe takes a row. It fails as soon as a whole sample condemns its column.
func (a *audit) observe(cells []string) error {
	if len(a.strangers) == 0 {
		return nil
	}
	for _, place := range a.keys {
		hash := a.hash(cellAt(cells, place))
		recent := &a.recent[hash%uint64(len(a.recent))]
		if *recent != hash {
			*recent, a.named = hash, append(a.named, hash)
		}
	}
	for i := range a.strangers {
		s := &a.strangers[i]
		if len(s.sample) == sampleSize {
			continue
		}
		cell := cellAt(cells, s.place)
		s.differs = s.differs || !slices.ContainsFunc(a.keys, func(place int) bool { return cellAt(cells, place) == cell })
		if isBlank(cell) {
			continue
		}
		s.sample = append(s.sample, cell)
		if isQuantity(cell) {
			s.quantities++
		}
		if len(s.sample) == sampleSize && a.holdsQuantities(s) {
			return a.verdict()
		}
	}
	return nil
}

func (a *audit) holdsQuantities(s *stranger) bool {
	return s.differs && 2*s.quantities >= len(s.sample)
}

// verdict judges the rows so far. It names every column at fault, so that one more try is enough.
func (a *audit) verdict() error {
	var causes, flags []string
	for i := range a.strangers {
		s := &a.strangers[i]
		name, cause := a.spelled[s.place], a.objection(s)
		switch {
		case cause == "":
		case Key(name) == "":
			return fmt.Errorf("column %d has no name and %s; name it, or remove it", s.place+1, cause)
		default:
			causes, flags = append(causes, fmt.Sprintf("the column %.40q %s", name, cause)), append(flags, Flag(name))
		}
	}
	if causes == nil {
		return nil
	}
	return fmt.Errorf("%s; give --ignore %s to solve without, or --column %s=ROLE to read it as one of %s",
		strings.Join(causes, ", and "), strings.Join(flags, ","), flags[0], strings.Join(a.all(), ", "))
}

// objection says how a column could change the answer, or is empty.
func (a *audit) objection(s *stranger) string {
	name := a.spelled[s.place]
	rival := a.claim(name)
	switch {
	case len(s.sample) == 0 || !s.differs:
		return ""
	case a.unsupported(name) != "":
		return a.unsupported(name)
	case rival.standing >= alias && a.claim(a.spelled[slices.Index(a.names, rival.column)]).standing != chosen:
		return fmt.Sprintf("could be the %s as well as %.40q", rival.column, a.spelled[slices.Index(a.names, rival.column)])
	case a.holdsQuantities(s):
		return "is unknown, and holds numbers or dates that could change the answer"
	case a.refers(s):
		return "is unknown, and names jobs or resources of this file, which could change the answer"
	}
	return ""
}

// refers reports whether some value is a name from the key columns, or a list of such.
func (a *audit) refers(s *stranger) bool {
	var readings [][]string
	for _, cell := range s.sample {
		readings = append(readings, []string{cell}, Items(cell, listMarks), Items(cell, listMarks+" "))
	}
	found := map[uint64]bool{}
	for _, name := range slices.Concat(readings...) {
		found[a.hash(name)] = false
	}
	for _, hash := range a.named {
		_, wanted := found[hash]
		if wanted {
			found[hash] = true
		}
	}
	return slices.ContainsFunc(readings, func(names []string) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !found[a.hash(name)] })
	})
}

// report tells of the columns that were left out unasked.
func (a *audit) report() {
	var names []string
	for _, s := range a.strangers {
		if Key(a.spelled[s.place]) != "" {
			names = append(names, a.spelled[s.place])
		}
	}
	if names != nil {
		a.leftOut(names)
	}
}

// isBlank reports whether a cell is empty, or has a mark that people put for no value or no limit.
func isBlank(cell string) bool {
	const longest = len("unlimited")
	return len(cell) <= longest && slices.Contains(blanks, strings.ToLower(cell))
}

var blanks = []string{"", "-", "–", "—", "?", "x", "n/a", "#n/a", "na", "nan", "none", "null", "tbd", "[]", "inf", "+inf", "infinity", "∞", "unlimited"}

// quantity matches a number with any sign, currency and unit, a time such as 1h30m or 0:45, and a date.
var quantity = regexp.MustCompile(`(?i)^[-+−(<>~≤≥=\p{Sc}\pZ]*(\.?\d[\d\pZ.,:/'’+tz-]*(e[-+]?\d+)?([\pL%\p{Sc}/]{1,8}\.?\)?|\))?|(\d+ ?(d|days?|h|hrs?|hours?|m|min|s) ?){2,4})$` +
	`|^(\pL+,? )?(\d{1,2}\w{0,2}[ ./-]+)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?[ ./-]+\d`)

func isQuantity(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsDigit) && quantity.MatchString(cell)
}
