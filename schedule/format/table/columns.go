package table

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Columns names the columns of a format, in lower case.
type Columns struct {
	Required, Optional []string
	// Aliases maps other names of a column to the one above. A header that has both keeps them apart.
	// Fallbacks are aliases that may also mean something else, so they count only where the column has no better name.
	Aliases, Fallbacks map[string]string

	// Strict refuses an unknown column that could change the answer: one of numbers or dates, or one whose values are
	// also in the Keys, which are the columns that name jobs and resources.
	Strict bool
	Keys   []string
	// Unsupported maps names that Strict refuses, if the column has any value, to what to tell the user.
	Unsupported map[string]string
	// Open says that the other columns are data, so that any name is good for them. Row.Others lists them.
	Open bool

	// FreeText, if set, means that a file separated by bars has no quoting, as Slurm writes it. These columns
	// may then hold bars and line breaks, and Shapes tells the values of others from the pieces.
	FreeText []string
	Shapes   map[string]func(value string) bool

	// Small says that no value with a fraction reaches a thousand, so a point never groups digits.
	Small bool
	// Remedy replaces the advice in the error for a missing column.
	Remedy string
}

// Aliases makes the map for Columns from lists of words, each a column's own name and then its others.
func Aliases(lists ...string) map[string]string {
	aliases := map[string]string{}
	for _, list := range lists {
		names := strings.Fields(list)
		for _, name := range names[1:] {
			aliases[name] = names[0]
		}
	}
	return aliases
}

// Key is a column's name without letter case, spaces and punctuation, so that ReleaseDate is release_date.
func Key(name string) string {
	return strings.TrimRight(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`_-.,/()[]"'`+"\ufeff", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name), "#")
}

// claim is a name's meaning, and how sure that is.
type claim struct {
	column   string
	standing standing
}

type standing int

const (
	unknown standing = iota
	fallback
	alias
	proper
	chosen // by the user
)

// vocabulary gives meaning to the names in a header.
type vocabulary struct {
	Columns
	choices
	claims map[string]claim // by Key
}

func newVocabulary(columns Columns, options []Option) *vocabulary {
	v := &vocabulary{Columns: columns, choices: gather(options), claims: map[string]claim{}}
	for name, column := range columns.Fallbacks {
		v.claims[Key(name)] = claim{column, fallback}
	}
	for name, column := range columns.Aliases {
		v.claims[Key(name)] = claim{column, alias}
	}
	for _, column := range v.all() {
		v.claims[Key(column)] = claim{column, proper}
	}
	return v
}

func (c Columns) all() []string { return slices.Concat(c.Required, c.Optional) }

// claim is what a name means in this format. Options serve all files of a command, so one that cannot hold here gives way:
// a role that the format lacks, or leaving out a column that it needs.
func (v *vocabulary) claim(name string) claim {
	key := Key(name)
	own := v.claims[key]
	role, assigned := v.roles[key]
	switch {
	case assigned && v.claims[Key(role)].standing != unknown:
		return claim{v.claims[Key(role)].column, chosen}
	case v.ignored[key] && (own.standing != proper || !slices.Contains(v.Required, own.column)):
		return claim{}
	}
	return own
}

// header is the line that names the columns.
type header struct {
	line, end int // the end is in bytes
	text      string
	separator rune
	spelled   []string
	names     []string // as Row's getters know them
	known     []bool
	missing   []string
}

var underscore = strings.NewReplacer(" ", "_", "-", "_")

// interpret gives each column of the format to the first name with the best claim to it.
func (v *vocabulary) interpret(spelled []string) header {
	h := header{spelled: spelled, names: make([]string, len(spelled)), known: make([]bool, len(spelled))}
	claims := make([]claim, len(spelled))
	for i, name := range spelled {
		claims[i] = v.claim(name)
	}
	if len(v.Required) > 0 && !slices.ContainsFunc(claims, func(c claim) bool { return c.standing != unknown }) { // as most lines are
		return header{missing: v.Required}
	}
	taken := map[string]bool{}
	for standing := chosen; standing > unknown; standing-- {
		for i, c := range claims {
			if c.standing == standing && !taken[c.column] {
				h.names[i], h.known[i], taken[c.column] = c.column, true, true
			}
		}
	}
	for i, name := range spelled {
		plain := underscore.Replace(strings.ToLower(name))
		if !h.known[i] && !taken[plain] && !v.ignored[Key(name)] {
			h.names[i] = plain
		}
	}
	h.missing = slices.DeleteFunc(slices.Clone(v.Required), func(column string) bool { return taken[column] })
	return h
}

// findHeader takes the first line that names every required column under one of the separators.
// If there is none, it returns the nearest miss.
func (v *vocabulary) findHeader(text []byte, separators string) header {
	nearest := header{line: 1, missing: v.Required}
	number, end := 0, 0
	for line := range bytes.Lines(text) {
		if end >= headerWithin {
			break
		}
		number, end = number+1, end+len(line)
		if len(v.roles) == 0 && !bytes.ContainsFunc(line, unicode.IsLetter) {
			continue
		}
		for i, separator := range separators {
			if i > 0 && !bytes.ContainsRune(line, separator) {
				continue
			}
			names, _ := newReader(bytes.NewReader(line), separator).Read() // a line that is not CSV has no names
			h := v.interpret(names[:trim(names)])
			h.line, h.end, h.text, h.separator = number, end, string(bytes.TrimSpace(line)), separator
			if len(h.missing) == 0 {
				return h
			}
			if len(h.missing) < len(nearest.missing) {
				nearest = h
			}
		}
	}
	return nearest
}

// Matches is the largest number of the required columns that one line near the top of text names.
// It tells the formats of a file apart.
func (c Columns) Matches(text []byte, options ...Option) int {
	return len(c.Required) - len(newVocabulary(c, options).findHeader(text, separators).missing)
}

// explainMissing says why h, the nearest miss in text, is no header.
func (v *vocabulary) explainMissing(h header, text []byte) (line int, err error) {
	spaced := v.findHeader(text, " ")
	if len(spaced.missing) == 0 || v.FreeText != nil && len(spaced.missing) < len(h.missing) {
		return spaced.line, fmt.Errorf("the columns are separated only by spaces; %s", cmp.Or(v.Remedy, "save the table with commas or tabs between them"))
	}
	remedy := cmp.Or(v.Remedy, fmt.Sprintf("start the table with the line %s, or give --column NAME=%s", strings.Join(v.all(), ","), h.missing[0]))
	return h.line, fmt.Errorf("no header names the column %s; %s", strings.Join(h.missing, " or "), remedy)
}

// check refuses what the names alone show to be wrong.
func (v *vocabulary) check(h header) error {
	for i, name := range h.spelled {
		c := v.claim(name)
		if h.known[i] || v.ignored[Key(name)] {
			continue
		}
		role, assigned := v.roles[Key(name)]
		if assigned && c.standing == unknown {
			return fmt.Errorf("the column %.40q cannot be %.40q; give --column one of %s", name, role, strings.Join(v.all(), ", "))
		}
		if c.standing >= proper && v.claim(h.spelled[slices.Index(h.names, c.column)]).standing == c.standing {
			return fmt.Errorf("the header names the column %s twice; keep one", c.column)
		}
		near := v.nearMiss(name, h)
		if near != "" {
			return fmt.Errorf("the column %.40q is nearly %s; if it is that, in the right unit, give --column %s=%[2]s, and otherwise --ignore %[3]s", name, near, Flag(name))
		}
	}
	return nil
}

// nearMiss returns the optional column that the header lacks, and for which name is a slip or has a unit in brackets.
func (v *vocabulary) nearMiss(name string, h header) string {
	const shortest = 5 // one letter tells many shorter words apart
	ownWords := []string{"notes", "state", "height", "codes", "modes", "spend", "country"}
	if v.Open || v.claims[Key(name)].standing != unknown || slices.Contains(ownWords, Key(name)) {
		return ""
	}
	bare := Key(name[:strings.IndexAny(name+"(", "([")])
	for _, column := range v.Optional {
		if !slices.Contains(h.names, column) && (v.claims[bare].column == column || len(column) >= shortest && oneSlipApart(bare, Key(column))) {
			return column
		}
	}
	return ""
}

// oneSlipApart reports whether a letter added, dropped, changed or swapped with the next turns one word into the other.
func oneSlipApart(a, b string) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) == 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
