package table

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Names has the line of each value in the column name so far.
type Names map[string]int

// Add returns the row's name. It refuses one that an earlier row has, and more than the given number of rows.
func (n Names) Add(row *Row, most int) (string, error) {
	name := row.Text("name")
	if line, taken := n[name]; taken {
		return "", fmt.Errorf("%.40q is on line %d too; give each its own name", name, line)
	}
	if n[name] = row.Line; len(n) > most {
		return "", fmt.Errorf("the file has more than %d rows; split it", most)
	}
	return name, nil
}

// Fold is a name without what people vary by accident: letter case, Unicode form and a closing full stop.
func Fold(name string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")
}

// Spellings has the first spelling of each name that rows refer to, by its Fold.
type Spellings map[string]string

// Check refuses a second spelling, which may be a slip or another thing.
func (s Spellings) Check(name string) error {
	key := Fold(name)
	if first, seen := s[key]; !seen {
		s[key] = name
	} else if first != name {
		return fmt.Errorf("%+.40q is nearly the %+.40q of an earlier row; spell them alike, or make them differ more", name, first)
	}
	return nil
}

// nearMiss finds a column that is a slip for an optional one that the header lacks, or has a unit in brackets after it.
// It returns its place and that name, or -1.
func (c Columns) nearMiss(header []string) (int, string) {
	const shortest = 5 // one letter tells many shorter words apart
	ownWords := []string{"notes", "state", "height", "codes", "modes", "spend"}
	for _, name := range c.Optional {
		for i := 0; i < len(header) && !c.Open && !slices.Contains(header, name); i++ {
			_, aliased := c.Aliases[header[i]]
			bare := strings.TrimRight(header[i][:strings.IndexAny(header[i]+"(", "([")], "_")
			if known := aliased || slices.Contains(ownWords, header[i]) || slices.Contains(c.Required, header[i]) || slices.Contains(c.Optional, header[i]); !known &&
				(bare == name || c.Aliases[bare] == name || len(name) >= shortest && oneSlipApart(bare, name)) {
				return i, name
			}
		}
	}
	return -1, ""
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
